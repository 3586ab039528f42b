"""Hold back for a person the answers that a note in the rubric may affect, where Konkyo did not understand it."""

from __future__ import annotations

import re
from dataclasses import replace
from unicodedata import normalize

from konkyo._core.keys import Key
from konkyo._core.messages import join, tr
from konkyo._core.records import Reason
from konkyo._core.rubric import OnlyIf, QuestionRubric, UnreadNote
from konkyo._text.claims import missing_rules, unread_notes
from konkyo._text.wording import fold, in_one_width
from konkyo._text.words import is_blank
from konkyo.decide._keys import Judgement, judge
from konkyo.decide._keys.answer_text import in_hiragana
from konkyo.decide._rules import apply_rules

UNREAD = "unread_note"


def _as_written(text: str) -> str:
    return " ".join(in_one_width(text).split()).removesuffix("。")


def _is_written_as(model_answer: str, text: str, key: Key | None) -> bool:
    """Whether only the typing differs: the separators of choices, or the spacing and powers of a value."""
    if key and (picks := key.picks(text)) and picks == key.picks(model_answer):
        return True
    if key and key.answer_type in ("number", "expression"):
        model_answer, text = (re.sub(r"[\s^]", "", normalize("NFKC", one)) for one in (model_answer, text))
    return _as_written(text) == _as_written(model_answer)


def _is_reordered(model_answer: str, text: str) -> bool:
    """Whether the text has some of the model answer's items in another order."""
    items, given = re.findall(r"\w+", in_hiragana(fold(model_answer))), in_hiragana(fold(text))
    places = [given.find(item) for item in items if item in given]
    return places != sorted(places)


def _may_affect(note: UnreadNote, question: QuestionRubric, text: str) -> bool:
    if note.affects == "all":
        return True
    keyed = [(each.key, each.scores) for each in question.criteria.values() if each.key]
    key, scores = keyed[0] if len(keyed) == len(question.criteria) == 1 else (None, ())
    if is_blank(text) or any(_is_written_as(model, text, key) for model in question.model_answers):
        return False
    if note.affects in ("credited", "uncredited") and key and scores and (found := judge(key, scores, text)).settled:
        return found.score != (min(scores) if note.affects == "credited" else max(scores))
    if note.affects == "order" and question.model_answers:
        return _is_reordered(question.model_answers[0], text)
    return True


def unread_reason(question: QuestionRubric, text: str) -> Reason | None:
    """Say why a person must mark this answer, if a note that is not acted on may affect it."""
    notes = [note.text for note in unread_notes(question) if _may_affect(note, question, text)]
    for words, rule in missing_rules(question):
        if isinstance(rule, OnlyIf) or apply_rules(QuestionRubric(rules=(rule,)), text, {}).reasons:
            notes.append(words)
    if notes := list(dict.fromkeys(notes)):
        return Reason(UNREAD, tr("Mark this with the note in mind: {notes}", notes=join(notes, " / ", "／")))
    return None


def judge_in(question: QuestionRubric, name: str, text: str) -> Judgement:
    """Mark an answer against the key of one of a question's criteria, and leave open what a note may affect."""
    criterion = question.criteria[name]
    assert criterion.key is not None
    found = judge(criterion.key, criterion.scores, text)
    reason = unread_reason(question, text) if found.settled else None
    return replace(found, settled=False, reason=reason) if reason else found
