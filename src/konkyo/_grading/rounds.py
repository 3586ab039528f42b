from konkyo._grading.spreadsheet_marking import Policy, regraded, stays

__all__ = ["Policy", "regraded", "stays"]
