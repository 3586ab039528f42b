"""The queries on an exam's paper: its plan, the record of each page that has been read, and the account of them."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from typing import Any, Literal

from konkyo._exam.store.rows import AMONG, Tables, to_json

Document = Literal["plan", "account"]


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

    def forget(self, folders: Collection[str]) -> None:
        self._run(f"DELETE FROM pages WHERE folder {AMONG}", (to_json(list(folders)),))
