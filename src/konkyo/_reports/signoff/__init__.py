"""The sign-off report: how a model's marks compare with a person's."""

from konkyo._reports.signoff.groups import find_group_column
from konkyo._reports.signoff.report import Report, build_report
from konkyo._reports.signoff.writing import REPORT_SUFFIXES, summary_lines, write_report

__all__ = ["REPORT_SUFFIXES", "Report", "build_report", "find_group_column", "summary_lines", "write_report"]
