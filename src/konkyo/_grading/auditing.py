from konkyo._grading.spreadsheet_audit import changes_since, draw_audit, is_covered, was_drawn_from, with_populations

__all__ = ["changes_since", "draw_audit", "is_covered", "was_drawn_from", "with_populations"]
