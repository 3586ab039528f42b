"""Tell which model stands behind a name, by what it writes.

The protocol has no field for that. Ollama lists a date, llama.cpp the sizes of the weights, and LM Studio only the
name. But at a temperature of 0, a model answers an open question in the same words each time, and in other words than
another model. Rounding can change a word, so one equal answer among several is enough.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence

_QUESTIONS = (
    "Invent a strange animal and its name, in one line.",
    "架空の町の名物を考えて、一文で紹介してください。",
    "Write the first sentence of a story about a lost kettle.",
    "List twelve unrelated nouns.",
)
"""Stored identities depend on these, so they never change."""


def identify(ask: Callable[[str], str], known: Sequence[str]) -> str:
    """Return the first of the `known` identities that the model fits, or else a new one. Mostly one request does."""

    def answer_to(question: str) -> str:
        return hashlib.blake2b(ascii(ask(question)).encode(), digest_size=6).hexdigest()

    known, answers = [identity for identity in known if identity], list[str]()
    for question in _QUESTIONS:
        answers.append(answer_to(question))
        if known and answers[-1] in known[0].split():
            return known[0]
    if fitting := [identity for identity in known if set(answers) & set(identity.split())]:
        return fitting[0]
    # A server that never repeats itself cannot be told from another.
    if known and not any(answer_to(question) in answers for question in _QUESTIONS):
        return known[0]
    return " ".join(answers)
