"""A marked sheet and its audit sheet, as version 2 of the record stored them. Never remake them."""

import shutil
from pathlib import Path

from cli.spreadsheets import audited, having, marks, rows_of, save, type_reviews


def test_a_stored_sheet_keeps_its_marks_and_limits_and_takes_its_stored_audit(run):
    for name in ("marked", "audit"):
        shutil.copy(Path(__file__).parents[1] / "stored" / f"{name}-record-2.csv", f"{name}.csv")
    first = rows_of("marked.csv")
    type_reviews(first)
    save("audit.csv", audited(rows_of("audit.csv"), wrong=0))
    final = run("mark marked.csv --audit audit.csv -o final.csv", first)
    assert "--max-error 0.2 --max-auto-error 0.3" in run.said
    assert "0 wrong among 15" in run.said
    assert len(having(final, "auto")) == len(having(first, "auto")) - 15
    assert marks(having(final, "auto")).items() <= marks(first).items()
