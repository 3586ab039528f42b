"""What looks like a mistake among a criterion's words to ignore."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from konkyo._core.records import Reason
from konkyo._core.rubric import QuestionRubric
from konkyo._text.claims import claims_for
from konkyo._text.omission import Omission
from konkyo._text.wording import fold
from konkyo._text.words import language_of

# Narrower than the reversal guard's cues, which also match such fillers as まず, 無論 and "indeed".
_NEGATION = re.compile(
    r"^[ずぬん不無非未]$|^ずに$|[な無](?:い|く|かっ|けれ)[てたば]?$|ません|\b(?:no|not|never|none|nor|neither|cannot|without)\b|n't\b"
)


def _holds(text: str, word: str) -> bool:
    return Omission.of(text, [word], language_of([text])).text != text


def doubtful_words(rubric: QuestionRubric, name: str) -> Iterator[Reason]:
    """Those that the rubric alone shows."""
    criterion = rubric.criteria[name]
    if criterion.key and criterion.ignore_words:
        yield Reason(
            "rubric.ignored_beside_key",
            "An answer key reads the whole answer, so the words to ignore have no effect.",
            "正答との照合は答案全体で行うため、「採点に使わない語」は働きません。",
        )
        return
    for word in criterion.ignore_words:
        wanted = (*criterion.key_phrases, *(claim.text for claim in claims_for(rubric, name)))
        if _NEGATION.search(fold(word)):
            yield Reason(
                "rubric.ignored_negation",
                f"“{word}” looks like a negation. Without it, an answer may be marked as if it said the opposite.",
                f"「{word}」は否定の語のようです。採点に使わないと、逆の意味の答案として採点されるおそれがあります。",
            )
        elif text := next((text for text in wanted if _holds(text, word)), None):
            yield Reason(
                "rubric.ignored_but_wanted",
                f"“{word}” is ignored, but is part of “{text}”, which earns points. Right answers may lose them.",
                f"「{word}」は得点になる内容「{text}」に含まれます。採点に使わないと、正答を見落とすおそれがあります。",
            )


def absent_words(words: Iterable[str], texts: Sequence[str], language: str) -> list[str]:
    return [word for word in words if all(Omission.of(text, [word], language).text == text for text in texts)]


def absence(word: str) -> Reason:
    return Reason(
        "ignored_word_absent",
        f"No answer has “{word}” as a whole word. Check how it is typed.",
        f"「{word}」という語を含む答案はありません。表記と語の区切りを確かめてください。",
    )
