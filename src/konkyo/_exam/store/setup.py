"""The queries that set an exam up: its own row, its questions, and their criteria's keys."""

from __future__ import annotations

import json
from collections.abc import Mapping

from konkyo._core.error_budget import Budget
from konkyo._core.marked_paper_style import PaperStyle
from konkyo._exam.store.rows import Tables, now
from konkyo._files import ReadOptions


class Setup(Tables):
    """The rows that an exam is given when it is made and when its marking starts."""

    def create_exam(self, name: str, file: str, seed: int, model: str, options: ReadOptions, budget: Budget) -> None:
        self._insert(
            "exam", name=name, created=now(), file=file, seed=seed, model=model, reading=options, budget=budget
        )

    def add_question(self, name: str, language: str) -> int:
        return self._insert("questions", name=name, language=language)

    def move_criteria(self, moves: Mapping[str, str]) -> None:
        """Move criteria's keys from each question's old name to its new one. Two may change places."""
        rows = self._all("SELECT * FROM criteria")
        self._run("DELETE FROM criteria")
        moved = [(moves.get(question, question), *rest) for question, *rest in rows]
        self._run_many("INSERT INTO criteria VALUES (?, ?, ?, ?)", moved)

    def free_key(self, question: str, key: str) -> None:
        """Forget the removed criterion that had this key, and any other that has been renamed to it."""
        self._run(
            "DELETE FROM criteria WHERE question = :question AND iif(retired, key = :key, name = :key AND key != name)",
            {"question": question, "key": key},
        )

    def paper_style(self) -> PaperStyle:
        return PaperStyle.from_record(json.loads(self._one("SELECT paper_style FROM exam")[0]))

    def keep_paper_style(self, style: PaperStyle) -> None:
        self._run("UPDATE exam SET paper_style = ?", (json.dumps(style.to_record()),))

    def has_scans(self) -> bool:
        return self._one("SELECT 1 FROM scans JOIN answers ON position = answer LIMIT 1") is not None
