"""Self-contained HTML pages in Japanese and English."""

from konkyo._reports.class_page import write_class_page
from konkyo._reports.feedback import write_feedback_pages
from konkyo._reports.results_page import write_results_page

__all__ = ["write_class_page", "write_feedback_pages", "write_results_page"]
