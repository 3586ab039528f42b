"""What the rubric form shows as the teacher types, and saving it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from konkyo._app.key_form import key_form
from konkyo._app.rubric_form import (
    Button,
    ClaimForm,
    CriterionForm,
    QuestionForm,
    Reading,
    Remark,
    RuleForm,
    claim_forms,
    question_form,
    read_form,
    rule_form,
)
from konkyo._core.errors import InputError
from konkyo._core.messages import Text, join, tr
from konkyo._core.rubric import (
    MOST_LEVELS,
    LengthLimit,
    QuestionRubric,
    RequiredEnding,
    RequiredWords,
    Rubric,
    Rule,
)
from konkyo._exam.remarking import Affected
from konkyo._exam.rubric_changes import Renames, likely_renames, present_name
from konkyo._exam.rubric_preview import Effect, breaches, effect_of, mismatch
from konkyo._exam.settings import exam_view
from konkyo._exam.store import ConflictError, Exam, Transaction
from konkyo._exam.upload import Written
from konkyo._files.rubrics import rubric_from_dict, rubric_to_dict
from konkyo._files.rubrics.drafting import key_from_model_answers
from konkyo._files.rubrics.guide_lines import GuideLine, guide_lines
from konkyo._files.rubrics.typed_terms import items_as_typed, terms_as_typed
from konkyo._files.rubrics.typed_values import as_typed
from konkyo._files.rubrics.typed_words import LIST_SEPARATOR
from konkyo._text.claims import claims_for, guide_for, implied_scores, missing_rules, most_points
from konkyo._text.ignored_words import absence, absent_words, doubtful_words
from konkyo._text.words import language_of

_TEXTS_FOR_LANGUAGE = 50
_LIST = re.compile(rf"{LIST_SEPARATOR.pattern}|[→⇒]|(?<=[ぁ-鿿])[・･/／,](?=[ぁ-鿿])")


@dataclass(frozen=True)
class Check:
    """`derived` is by the criterion's row in the form, and `effects` by the rule's."""

    remarks: list[Remark]
    derived: dict[int, list[ClaimForm]]
    effects: dict[int, Effect]
    guides: dict[int, list[GuideLine]]
    """By the criterion's row."""
    offered: list[RuleForm]
    """The guides' rules that the form lacks."""


def check_form(form: QuestionForm, answers: Sequence[Written]) -> Check:
    reading = read_form(form)
    rubric, remarks, derived = reading.rubric, list(reading.faults), {}
    for row, name in reading.names.items():
        remarks += _about_criterion(f"criteria.{row}", form.criteria[row], rubric, name)
        remarks += _about_ignored_words(f"criteria.{row}.ignored", rubric, name, answers)
        if not rubric.criteria[name].claims:
            derived[row] = claim_forms(claims_for(rubric, name))
    for row in reading.rules:
        remarks += _about_rule(row, reading)
    names = {form.criteria[row].saved_as or "": name for row, name in reading.names.items()}
    effects = {row: effect_of(replace(rubric, rules=(rule,)), answers, names) for row, rule in reading.rules.items()}
    guides = {row: guide_lines(rubric, name) for row, name in reading.names.items()}
    ids = {name: form.criteria[row].id for row, name in reading.names.items()}
    return Check(remarks, derived, effects, guides, [rule_form(rule, ids) for _, rule in missing_rules(rubric)])


def _about_criterion(path: str, form: CriterionForm, rubric: QuestionRubric, name: str) -> Iterator[Remark]:
    criterion = rubric.criteria[name]
    if not (scores := criterion.scores):
        return
    if form.scores.strip() != as_typed(scores):
        yield Remark(f"{path}.scores", "note", tr("Scores: {scores}", scores=as_typed(scores)))
    claims = claims_for(rubric, name)
    if claims and (total := most_points(claims)) < scores[-1] - 1e-6:
        earned, top = as_typed([total]), as_typed(scores[-1:])
        yield Remark(
            f"{path}.claims",
            "warning",
            tr("These add up to {earned}, short of the top score of {top}.", earned=earned, top=top),
        )
    if not criterion.claims and (offer := _scores_of_guide(rubric, name)):
        yield Remark(
            f"{path}.scores",
            "warning",
            tr("The guide gives up to {most} points, which is more than the top score.", most=as_typed(offer[-1:])),
            [Button(tr("Use the guide's points"), {"scores": as_typed(offer)})],
        )
    if not criterion.key and not criterion.claims and (key := key_from_model_answers(rubric, name)):
        yield Remark(
            f"{path}.key.kind",
            "note",
            tr("The model answer is a term or a number, so a key can mark it at once."),
            [Button(tr("Make it the key"), dict(key_form(key)))],
        )
    if criterion.key:
        yield Remark(f"{path}.key", "note", tr("Right answer: {key} §form", key=criterion.key.in_words()))
    yield from _about_terms(f"{path}.key.accept", getattr(criterion.key, "accept", ()))
    for number, text in enumerate(rubric.model_answers, start=1):
        if reason := mismatch(criterion, text):
            yield Remark(
                f"{path}.key.kind",
                "warning",
                tr("Model answer {number} does not match this key. {text}", number=number, text=reason.text),
            )


def _scores_of_guide(rubric: QuestionRubric, name: str) -> tuple[float, ...]:
    """The scale that the guide's own marks make, where the criterion's is too short for them."""
    criterion = rubric.criteria[name]
    if most_points(guide_for(rubric, name).claims) <= criterion.scores[-1] + 1e-6:
        return ()
    scores = implied_scores(replace(rubric, criteria={**rubric.criteria, name: replace(criterion, scores=())}), name)
    return scores if criterion.scores[-1] < scores[-1] and len(scores) <= MOST_LEVELS else ()


def _about_ignored_words(path: str, rubric: QuestionRubric, name: str, answers: Sequence[Written]) -> list[Remark]:
    doubts = list(doubtful_words(rubric, name))
    if (words := rubric.criteria[name].ignore_words) and (texts := [answer.text for answer in answers]):
        doubts += map(absence, absent_words(words, texts, language_of(texts[:_TEXTS_FOR_LANGUAGE])))
    return [Remark(path, "warning", doubt.text) for doubt in doubts]


def _about_terms(path: str, terms: Sequence[str]) -> Iterator[Remark]:
    """Point out a term that may be a list, and offer each thing that the list may mean."""
    if listed := next((term for term in terms if _LIST.search(term)), None):
        parts = [part.strip() for part in _LIST.split(listed) if part.strip()]
        any_one = [part for term in terms for part in (parts if term == listed else [term])]
        mends = [Button(tr("Any one will do §term"), {"accept": terms_as_typed(any_one)})]
        if len(terms) == 1 and len(parts) > 1:
            items = items_as_typed(tuple(zip(parts)))
            mends.append(Button(tr("All, in any order"), {"kind": "all_of", "all_of": items}))
            mends.append(Button(tr("All, in this order"), {"kind": "in_order", "in_order": items}))
        yield Remark(path, "warning", tr("An answer must give all of “{listed}”.", listed=listed), mends)


def _about_rule(row: int, reading: Reading) -> Iterator[Remark]:
    rule, rubric = reading.rules[row], reading.rubric
    if understood := _understood(rule):
        yield Remark(f"rules.{row}.words", "note", understood)
    if isinstance(rule, LengthLimit) and rule.minimum:
        limits = (limit for limit in rubric.rules if isinstance(limit, LengthLimit) and limit.count == rule.count)
        if any(limit.maximum and limit.maximum < rule.minimum for limit in limits):
            yield Remark(
                f"rules.{row}.minimum",
                "fault",
                tr("The minimum is above another rule's maximum, so every answer would lose points."),
            )
    for number, text in enumerate(rubric.model_answers, start=1):
        for reason in breaches(replace(rubric, rules=(rule,)), text):
            yield Remark(
                f"rules.{row}",
                "warning",
                tr("Model answer {number} breaks this rule. {text}", number=number, text=reason.text),
            )


def _understood(rule: Rule) -> Text | None:
    def either(words: Sequence[str]) -> Text:
        return join((tr("“{word}”", word=word) for word in words), " or ", "か")

    if isinstance(rule, RequiredEnding):
        return tr("An answer must end with {endings}.", endings=either(rule.endings))
    if isinstance(rule, RequiredWords):
        return tr("An answer must use {words}.", words=join(map(either, rule.words), ", and ", "と、"))
    return None


@dataclass(frozen=True)
class Forms:
    questions: list[QuestionForm]
    version: int


def forms_of(exam: Exam) -> Forms:
    view = exam_view(exam)
    questions = rubric_from_dict(view.rubric).questions
    # An exam on paper has no sheet, and any exam may have questions that its sheet lacks.
    names = [one.name for one in view.questions] or (view.preview.questions if view.file else questions)
    return Forms([question_form(name, questions[name]) for name in names], view.version)


def rubric_in(form: QuestionForm) -> QuestionRubric:
    if fault := next((remark for remark in check_form(form, []).remarks if remark.level == "fault"), None):
        raise InputError(join([form.name, fault.message], ": ", ": "))
    # What could not be read back must never be stored.
    return rubric_from_dict(rubric_to_dict(Rubric({"q": read_form(form).rubric})), form.name).questions["q"]


def _renamed(
    db: Transaction, form: QuestionForm, new: QuestionRubric, marks: Affected | None, version: int | None
) -> dict[str, str]:
    """Map each criterion's present name to the form's, even if another page has renamed it since `version`.

    To keep the marks, a criterion that was deleted and then typed in again is taken for the same one.
    """
    old, rows = db.rubric.questions[form.name].criteria, dict(zip(new.criteria, form.criteria, strict=True))
    renamed = {
        present: name
        for name, row in rows.items()
        if row.saved_as is not None and (present := present_name(db, form.name, row.saved_as, version)) is not None
    }
    if marks != "keep":
        return renamed
    gone = {name: old[name] for name in old if name not in renamed and name not in rows}
    added = {name: new.criteria[name] for name, row in rows.items() if row.saved_as is None and name not in old}
    return renamed | likely_renames(QuestionRubric(criteria=gone), QuestionRubric(criteria=added))


def rubric_of_forms(
    exam: Exam, forms: Sequence[QuestionForm], marks: Affected | None, version: int | None
) -> tuple[Rubric, Renames]:
    """Read the rubric that the forms hold, and its renamings. `version` is the exam's when the forms were filled."""
    questions = {form.name: rubric_in(form) for form in forms}
    with exam.snapshot() as db:
        if gone := next((name for name in questions if name not in db.rubric.questions), None):
            raise ConflictError(
                "no_question", tr("The sheet no longer has the question {gone}. Check its columns.", gone=gone)
            )
        renamed = {form.name: _renamed(db, form, questions[form.name], marks, version) for form in forms}
    return Rubric(questions), renamed
