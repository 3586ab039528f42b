"""The sign-off report: how an exam's marks were given, and how a model's compare with a person's."""

from konkyo._reports.signoff.groups import find_group_column
from konkyo._reports.signoff.report import Report, build_report, joined_reports
from konkyo._reports.signoff.writing import REPORT_SUFFIXES, save_report, summary_lines, write_report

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
