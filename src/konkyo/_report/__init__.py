"""Self-contained HTML pages in Japanese and English."""

from konkyo._report.feedback_pages import write_feedback_pages
from konkyo._report.results_page import write_results_page

__all__ = ["write_feedback_pages", "write_results_page"]
