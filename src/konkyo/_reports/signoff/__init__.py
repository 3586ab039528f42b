"""The sign-off report: how an exam's marks were given, and how a model's compare with a person's."""

from konkyo._reports.signoff.measures import find_group_column
from konkyo._reports.signoff.report import (
    REPORT_SUFFIXES,
    Report,
    build_report,
    joined_reports,
    save_report,
    summary_lines,
    write_report,
)

__all__ = [
    "REPORT_SUFFIXES",
    "Report",
    "build_report",
    "find_group_column",
    "joined_reports",
    "save_report",
    "summary_lines",
    "write_report",
]
