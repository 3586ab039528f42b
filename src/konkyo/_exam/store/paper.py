"""The queries on an exam's paper: its plan, the record of each page that has been read, and the account of them."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from pathlib import PurePosixPath
from typing import Any, Literal

from konkyo._exam.store.rows import AMONG, Tables, to_json

Document = Literal["plan", "account"]


def key_of_picture(image: str) -> str:
    """The key of the page that a stored picture shows."""
    return PurePosixPath(image).parent.name


class PaperTables(Tables):
    """A page's record is known by its picture's folder, which differs for each way of reading it."""

    def document(self, name: Document) -> str | None:
        row = self._one("SELECT document FROM paper WHERE name = ?", name)
        return str(row[0]) if row else None

    def keep(self, name: Document, document: str) -> None:
        self._run("INSERT OR REPLACE INTO paper VALUES (?, ?)", (name, document))

    def read_among(self, folders: Collection[str]) -> set[str]:
        return {row[0] for row in self._all(f"SELECT folder FROM pages WHERE folder {AMONG}", to_json(list(folders)))}

    def records(self, folders: Collection[str]) -> dict[str, dict[str, Any]]:
        rows = self._all(f"SELECT folder, record FROM pages WHERE folder {AMONG}", to_json(list(folders)))
        return {folder: json.loads(record) for folder, record in rows}

    def add_record(self, folder: str, record: Mapping[str, Any]) -> None:
        self._run("INSERT OR REPLACE INTO pages VALUES (?, ?)", (folder, json.dumps(record)))

    def ownership(self) -> tuple[float, ...]:
        """Figures that change whenever an answer comes, goes or changes hands."""
        return tuple(self._one("SELECT count(*), total(position), total(writer * (position + 1)) FROM answers"))

    def holders(self) -> dict[str, dict[int, bool]]:
        """By a page's key, each student who has an answer from it, and whether all of those have been removed."""
        rows = self._all(
            "SELECT json_extract(scan, '$.image') AS image, writer, min(removed) FROM (SELECT position, writer,"
            " 0 AS removed FROM answers UNION ALL SELECT position, writer, removed FROM answers_aside)"
            " JOIN scans ON answer = position WHERE image IS NOT NULL GROUP BY image, writer ORDER BY min(position)"
        )
        holders: dict[str, dict[int, bool]] = {}
        for image, writer, removed in rows:
            of_page = holders.setdefault(key_of_picture(image), {})
            of_page[writer] = of_page.get(writer, True) and bool(removed)
        return holders

    def with_answers(self, but_for: int | None) -> set[int]:
        """The students who have an answer from any source but that one."""
        query = (
            "SELECT number FROM students WHERE EXISTS (SELECT 1 FROM answers WHERE writer = number AND source IS NOT ?)"
            " OR EXISTS (SELECT 1 FROM answers_aside WHERE writer = number AND source IS NOT ? AND NOT removed)"
        )
        return {number for (number,) in self._all(query, but_for, but_for)}

    def answered_from(self, sources: Collection[int], questions: Collection[int]) -> set[int]:
        """The students who have a counting answer to one of these questions from one of these sources."""
        wanted = f"source {AMONG} AND question {AMONG}"
        query = f"SELECT DISTINCT writer FROM answers JOIN cards ON cards.id = card WHERE {wanted}"
        rows = self._all(query, to_json(list(sources)), to_json(list(questions))) if sources else []
        return {writer for (writer,) in rows}

    def forget(self, folders: Collection[str]) -> None:
        self._run(f"DELETE FROM pages WHERE folder {AMONG}", (to_json(list(folders)),))
