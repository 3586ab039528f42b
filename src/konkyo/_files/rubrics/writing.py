"""Write a rubric as plain data, as YAML, or as a commented draft for a teacher to fill in."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import yaml

from konkyo._core.messages import tr
from konkyo._core.records import LONE_CRITERION, plain_number
from konkyo._core.rubric import (
    FORMAT_VERSION,
    Claim,
    Criterion,
    FullStop,
    LengthLimit,
    OnlyIf,
    QuestionRubric,
    RequiredEnding,
    RequiredWords,
    Rubric,
    Rule,
)
from konkyo._files.rubrics.drafting import Source
from konkyo._files.rubrics.key_fields import key_to_data
from konkyo._files.rubrics.typed_terms import is_plain_term
from konkyo._files.rubrics.typed_words import LIST_SEPARATOR, ONE_OR_SEVERAL, is_plain_word

_OTHER_LINE_BREAKS = re.compile("[\r\x85\u2028\u2029\ufeff]")
_LONGEST_PLAIN_KEY = 1000
_COMMENTS = {
    "top": tr(
        "# A rubric for Konkyo, drafted from your sheet. Fill in what you can; anything may stay empty.\n"
        '# Indent with spaces. Put text that holds ": " or " #" in quotes.'
    ),
    "prompt": tr("The question as the students saw it."),
    "model_answers": tr("One full-mark answer after each dash."),
    "no_criteria": tr("The sheet has no marks for this question yet. To name a criterion, delete the # below."),
    "description": tr("What earns the points. Students see this in their feedback."),
    "scores": tr("Every allowed score. Add any that are missing."),
    "no_scores": tr("Every allowed score, as in [0, 1, 2]. Empty takes the scale from the marks."),
    "key_phrases": tr("Words that often earn the points."),
    "aspect": tr("For subtotals: knowledge, thinking or attitude."),
    "claims": tr("One plain statement that a right answer makes after each dash. Each earns 1 unless it has points."),
    "key": tr("The right answer. A match gets the top score with no person."),
    "spelling": tr("Other spellings go to a person. Add spelling: exact to fail them, or loose to allow capitals."),
    "no_key": tr("For a term, {{accept: [photosynthesis]}}; for a number, {{number: 2.5, unit: g/cm3}}."),
    "from_description": tr("CHECK: drafted from the description, and used in its place. Correct it, or delete it."),
    "from_model_answers": tr("CHECK: drafted from the model answers. Correct it, or delete it."),
    "from_marks": tr("CHECK: drafted from answers that were given full marks. Correct it, or delete it."),
    "unread": tr("CHECK: not understood, so a person marks what it may affect. Put it into the key, and delete it."),
    "rules": tr("To use a rule, delete its #. The penalty is the points off, or zero for no points at all."),
    "example_rules": tr(
        "{{min_length: 20, max_length: 100, count: words, penalty: 1}}\n"
        "{{required_words: [pressure, dew point], penalty: zero}}\n"
        "{{full_stop: true, penalty: 1}}"
    ),
    "only_if": tr(" §only_if"),
}


def rubric_to_dict(rubric: Rubric) -> dict[str, Any]:
    """Write the rubric as JSON-ready data in the file format, without the keys that are at their defaults."""
    questions = {name: _question(question) for name, question in rubric.questions.items()}
    total = None if rubric.total is None else plain_number(rubric.total)
    return {"version": FORMAT_VERSION, **_filled(total=total), "questions": questions}


def rubric_to_yaml(rubric: Rubric) -> str:
    return yaml.dump(rubric_to_dict(rubric), Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=sys.maxsize)


def _filled(**fields: object) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value not in (None, "", [], {})}


def _question(question: QuestionRubric) -> dict[str, Any]:
    return _filled(
        prompt=question.prompt,
        model_answers=list(question.model_answers),
        criteria={name: _criterion(criterion) for name, criterion in question.criteria.items()},
        rules=[_rule_to_data(rule) for rule in question.rules],
        aspect=question.aspect,
        **_place_in_test(question),
    )


def _place_in_test(question: QuestionRubric) -> dict[str, Any]:
    """The keys that come from the teacher's table. A draft writes them only where they are set."""
    return _filled(
        section=question.section,
        marks_only=question.marks_only or None,
        award=question.award,
        description=question.description,
        note=question.note,
        unread=[
            note.text if note.affects == "all" else {"text": note.text, "affects": note.affects}
            for note in question.unread
        ],
    )


def _criterion(criterion: Criterion) -> dict[str, Any]:
    return _filled(
        description=criterion.description,
        scores=[plain_number(score) for score in criterion.scores],
        key_phrases=list(criterion.key_phrases),
        claims=[_claim_to_data(claim) for claim in criterion.claims],
        key=criterion.key and key_to_data(criterion.key),
        aspect=criterion.aspect,
        ignore_words=list(criterion.ignore_words),
    )


def _claim_to_data(claim: Claim) -> str | dict[str, Any]:
    terms = _filled(
        points=None if claim.points == 1 else plain_number(claim.points),
        also=list(claim.also),
        partly=[{"text": level.text, "points": plain_number(level.points)} for level in claim.partly],
        reject=list(claim.reject),
        only_if=list(claim.only_if),
        group=claim.group,
        at_most=claim.at_most and plain_number(claim.at_most),
    )
    return {"text": claim.text, **terms} if terms else claim.text


def _rule_to_data(rule: Rule) -> dict[str, Any]:
    match rule:
        case OnlyIf():
            at_least = None if rule.at_least is None else plain_number(rule.at_least)
            return {"criterion": rule.criterion, **_filled(only_if=list(rule.requires), at_least=at_least)}
        case LengthLimit():
            check = _filled(min_length=rule.minimum, max_length=rule.maximum, count=rule.count)
        case RequiredWords():
            words = [list(spellings) if len(spellings) > 1 else spellings[0] for spellings in rule.words]
            check = _filled(required_words=words, each=rule.each or None)
        case RequiredEnding():
            check = {"ends_with": list(rule.endings)}
        case FullStop():
            check = {"full_stop": True}
    return check | {"penalty": "zero" if rule.penalty == "zero" else plain_number(rule.penalty)}


# YAML, quoted so that it is read back the same.


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        """Indent lists under their key, as people do."""
        super().increase_indent(flow, False)


def _represent_text(dumper: yaml.SafeDumper, text: str) -> yaml.ScalarNode:
    style: str | None
    if _OTHER_LINE_BREAKS.search(text) or text != text.strip():
        style = '"'
    elif "\n" in text:
        style = "|"
    else:
        style = "'" if _needs_quotes(text) else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", str(text), style)


def _represent_list(dumper: yaml.SafeDumper, items: list[object]) -> yaml.SequenceNode:
    on_one_line = all(isinstance(item, int | float) or (isinstance(item, str) and len(item) < 12) for item in items)
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=on_one_line)


class _Quoted(str):
    """A word that would be read as something else without quotes."""


_IS_PLAIN: dict[str, Callable[[str], bool]] = {
    **dict.fromkeys(("required_words", "ends_with"), is_plain_word),
    **dict.fromkeys(("accept", "reject"), is_plain_term),
    **dict.fromkeys(("among", "all_of", "in_order"), lambda term: is_plain_term(term, in_a_list=True)),
}


def _marked(words: object, is_plain: Callable[[str], bool]) -> object:
    if isinstance(words, list):
        return [_marked(word, is_plain) for word in words]
    return _Quoted(words) if isinstance(words, str) and not is_plain(words) else words


def _represent_mapping(dumper: yaml.SafeDumper, data: dict[str, object]) -> yaml.MappingNode:
    marked = {key: _marked(value, _IS_PLAIN[key]) if key in _IS_PLAIN else value for key, value in data.items()}
    return dumper.represent_mapping("tag:yaml.org,2002:map", marked)


class _InlineDumper(yaml.SafeDumper):
    """For a value on one line of a draft."""


def _represent_inline_text(dumper: yaml.SafeDumper, text: str) -> yaml.ScalarNode:
    return dumper.represent_scalar(
        "tag:yaml.org,2002:str", str(text), None if text.isprintable() and not _needs_quotes(text) else '"'
    )


def _needs_quotes(text: str) -> bool:
    """Quotes keep a word whole where the reader would take it for several."""
    return isinstance(text, _Quoted) or bool(LIST_SEPARATOR.search(text) or ONE_OR_SEVERAL.search(text))


for _dumper, _represent in ((_Dumper, _represent_text), (_InlineDumper, _represent_inline_text)):
    _dumper.add_representer(str, _represent)
    _dumper.add_multi_representer(str, _represent)
    _dumper.add_representer(dict, _represent_mapping)
_Dumper.add_representer(list, _represent_list)


# A draft, with comments that say what to check and what to fill in.


def draft_to_yaml(draft: Rubric, language: str, sources: Mapping[tuple[str, str], Source] | None = None) -> str:
    """Write a draft with the empty keys and example rules that a teacher fills in. `sources` are a `Draft`'s."""
    lines = [_COMMENTS["top"].in_language(language), f"version: {FORMAT_VERSION}"]
    lines += ["questions:"] if draft.total is None else [f"total: {plain_number(draft.total)}", "questions:"]
    for name, question in draft.questions.items():
        drafted = {criterion: source for (of, criterion), source in (sources or {}).items() if of == name}
        lines += [*_key(name, "  "), *_question_lines(question, language, drafted), ""]
    return "\n".join(lines)


def _inline(value: object) -> str:
    listed = yaml.dump(
        [value], Dumper=_InlineDumper, default_flow_style=True, allow_unicode=True, sort_keys=False, width=sys.maxsize
    )
    return "" if value == "" else listed.strip()[1:-1]


def _key(name: str, indent: str) -> list[str]:
    key = _inline(name) or '""'
    # A form's export names a question by its whole text, which can pass YAML's limit for a plain key.
    return [f"{indent}{key}:"] if len(key) < _LONGEST_PLAIN_KEY else [f"{indent}? {key}", f"{indent}:"]


def _question_lines(question: QuestionRubric, language: str, sources: Mapping[str, Source]) -> Iterator[str]:
    comments = {key: comment.in_language(language) for key, comment in _COMMENTS.items()}
    yield from (f"    # {comments['prompt']}", f"    prompt: {_inline(question.prompt)}")
    yield from (f"    # {comments['model_answers']}", "    model_answers:")
    yield from (f"      - {_inline(text)}" for text in question.model_answers or [""])
    yield from (f"    # {comments['aspect']}", f"    aspect: {question.aspect or ''}")
    for key, value in _place_in_test(question).items():
        if key == "unread":
            yield f"    # {comments['unread']}"
        yield f"    {key}: {_inline(value)}"
    yield "    criteria:"
    if not question.criteria:
        yield from (f"      # {comments['no_criteria']}", f"      # {LONE_CRITERION}: {{scores: [0, 1, 2]}}")
    for name, criterion in question.criteria.items():
        yield from _key(name, "      ")
        yield from (f"        {line}" for line in _criterion_lines(criterion, comments, sources.get(name)))
    yield from (f"    # {comments['rules']}", "    rules:")
    yield from (f"      - {_inline(_rule_to_data(rule))}" for rule in question.rules)
    yield from (f"      # - {rule}" for rule in comments["example_rules"].splitlines())
    if len(question.criteria) > 1:
        first, second = map(_inline, list(question.criteria)[:2])
        yield f"      # - {{criterion: {second}, only_if: {first}}}{comments['only_if']}"


def _criterion_lines(criterion: Criterion, comments: Mapping[str, str], source: Source | None) -> Iterator[str]:
    yield from (f"# {comments['description']}", f"description: {_inline(criterion.description)}")
    yield f"# {comments['scores' if criterion.scores else 'no_scores']}"
    yield f"scores: {_inline([plain_number(score) for score in criterion.scores])}"
    yield from (f"# {comments['key_phrases']}", f"key_phrases: {_inline(list(criterion.key_phrases))}")
    if criterion.aspect:
        yield f"aspect: {criterion.aspect}"
    if criterion.ignore_words:
        yield f"ignore_words: {_inline(list(criterion.ignore_words))}"
    drafted = [f"# {comments[f'from_{source}']}"] if source else []
    if criterion.claims or not criterion.key:
        yield from (f"# {comments['claims']}", *drafted, "claims:")
        for data in list(map(_claim_to_data, criterion.claims)) or [""]:
            if isinstance(data, dict) and data.keys() - {"text", "points"}:
                yield from (f"  {'-' if key == 'text' else ' '} {key}: {_inline(value)}" for key, value in data.items())
            else:
                yield f"  - {_inline(data)}"
    if criterion.key:
        spelling = [f"# {comments['spelling']}"] * (getattr(criterion.key, "spelling", "") is None)
        yield from (f"# {comments['key']}", *spelling, *drafted, f"key: {_inline(key_to_data(criterion.key))}")
    elif not criterion.claims:
        yield from (f"# {comments['no_key']}", "key: ")
