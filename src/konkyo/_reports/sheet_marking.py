from konkyo._grading.spreadsheet_audit import final_results

__all__ = ["final_results"]
