"""The queries on the uploaded sheet, on its students and their answers, and on comments."""

from __future__ import annotations

from konkyo._exam.store.rows import Tables


class Sources(Tables):
    """The uploaded sheet, as it was read."""


class Students(Tables):
    """The students, and the questions and cards that their answers make."""


class Comments(Tables):
    """Comments, and whom they reach."""


class Sketches(Tables):
    """The hashes by which similar answers are found."""
