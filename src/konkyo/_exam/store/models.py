"""The queries on models and their predictions, on the random sample, and on audits."""

from __future__ import annotations

from konkyo._exam.store.rows import Tables


class Models(Tables):
    """Each run of a model, and what it predicted."""


class Suggestions(Tables):
    """What a model suggests in the grid, and its grounds for the scores that a person confirmed."""


class Samples(Tables):
    """Each question's random sample."""


class Audits(Tables):
    """Audits, the cards that they drew, and the disputes that they left."""
