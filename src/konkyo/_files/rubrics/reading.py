"""Rubric files to rubrics."""

from __future__ import annotations

import os
import re
from pathlib import Path

from konkyo._core.rubric import ASPECT_NAMES, Aspect, Criterion, QuestionRubric, Rubric
from konkyo._files.rubrics.file_text import file_text
from konkyo._files.rubrics.nodes import Node, shown
from konkyo._files.rubrics.reading_keys import read_claims, read_key
from konkyo._files.rubrics.reading_rules import read_rule
from konkyo._files.rubrics.schema import CRITERION_KEYS, FORMAT_VERSION, HOMES, QUESTION_KEYS, TOP_KEYS
from konkyo._files.rubrics.syntax import parse_data, parse_text
from konkyo._files.rubrics.word_lists import read_words
from konkyo._text.wording import fold

_ASPECT_SHORT_NAMES: dict[Aspect, tuple[str, ...]] = {
    "knowledge": ("知", "知技", "知識"),
    "thinking": ("思", "思判表", "思考"),
    "attitude": ("主", "態", "態度", "主体", "主体性", "主体的"),
}


def read_rubric(path: str | os.PathLike[str]) -> Rubric:
    """Read a YAML or JSON rubric, in any of the usual encodings."""
    return parse_rubric(file_text(Path(path)), str(path))


def parse_rubric(text: str, origin: str = "rubric") -> Rubric:
    """Read YAML or JSON text. `origin` names it in messages."""
    return _rubric(parse_text(text, origin))


def rubric_from_dict(data: object, origin: str = "rubric") -> Rubric:
    """The inverse of `rubric_to_dict`, with the same checks as for a file."""
    return _rubric(parse_data(data, origin))


def _rubric(node: Node) -> Rubric:
    # The version comes first: a newer format's keys are not misspellings.
    if isinstance(node.value, dict) and "version" in node.value:
        _check_version(node.value["version"][1])
    fields = node.fields("the rubric", TOP_KEYS, HOMES)
    questions = _named(fields.get("questions"), "questions", "q1:")
    return Rubric({name: _question(name, question) for name, question in questions.items()})


def _check_version(node: Node) -> None:
    if not node.is_empty and (version := node.whole_number("version")) > FORMAT_VERSION:
        raise node.place.refusal(
            f"the rubric is in format version {version}, but this Konkyo reads version {FORMAT_VERSION}. "
            "Upgrade Konkyo.",
            f"この採点基準は新しい形式（version {version}）です。Konkyo を更新してください。",
        )


def _named(node: Node | None, name: str, example: str) -> dict[str, Node]:
    entries = node.entries(name, example) if node else {}
    for key, (place, child) in entries.items():
        # A key of the format with text or a list under it has lost its name line, or its indentation.
        if key in HOMES and not child.is_empty and not isinstance(child.value, dict):
            raise place.refusal(
                f"{key} stands where a name is expected. Move it under `{HOMES[key]}`.",
                f"名前を書く位置に {key} があります。字下げを直して `{HOMES[key]}` の下に移してください。",
            )
    return {key: child for key, (_, child) in entries.items()}


def _texts(node: Node | None, name: str) -> tuple[str, ...]:
    return tuple(item.text(f"each of {name}") for item in node.items()) if node else ()


def _question(name: str, node: Node) -> QuestionRubric:
    fields = node.fields(f"question {shown(name)}", QUESTION_KEYS, HOMES)
    listed = _named(fields.get("criteria"), "criteria", "A:")
    criteria = {key: _criterion(key, criterion) for key, criterion in listed.items()}
    rules = fields["rules"].items() if "rules" in fields else []
    return QuestionRubric(
        prompt=fields["prompt"].text("prompt") if "prompt" in fields else "",
        model_answers=_texts(fields.get("model_answers"), "model_answers"),
        criteria=criteria,
        rules=tuple(read_rule(rule, criteria) for rule in rules),
        aspect=_aspect(fields["aspect"]) if "aspect" in fields else None,
    )


def _criterion(name: str, node: Node) -> Criterion:
    fields = node.fields(f"criterion {shown(name)}", CRITERION_KEYS, HOMES)
    scores = _scores(fields["scores"]) if "scores" in fields else ()
    ignored = fields.get("ignore_words")
    return Criterion(
        description=fields["description"].text("description") if "description" in fields else "",
        scores=scores,
        key_phrases=_texts(fields.get("key_phrases"), "key_phrases"),
        claims=read_claims(fields["claims"]) if "claims" in fields else (),
        key=read_key(fields["key"], scores) if "key" in fields else None,
        aspect=_aspect(fields["aspect"]) if "aspect" in fields else None,
        ignore_words=read_words(ignored, "ignore_words") if ignored and ignored.items() else (),
    )


def _aspect(node: Node) -> Aspect:
    def letters(text: str) -> str:
        return "".join(filter(str.isalpha, fold(text)))

    for aspect, names in ASPECT_NAMES.items():
        if letters(node.text("aspect")) in map(letters, (aspect, *names, *_ASPECT_SHORT_NAMES[aspect])):
            return aspect
    in_japanese = "、".join(name for _, name in ASPECT_NAMES.values())
    raise node.place.refusal(
        f"aspect is {shown(node.text('aspect'))}. Write one of {', '.join(ASPECT_NAMES)}, or its Japanese name.",
        f"aspect には {in_japanese} のどれか 1 つを書いてください。",
    )


def _scores(node: Node) -> tuple[float, ...]:
    scores = [
        Node(item.place, part).number("each of scores")
        for item in (node.value if isinstance(node.value, list) else [node])
        for part in re.split("[、，]|, ", item.text("each of scores"))
    ]
    if len(scores) == 1 and not isinstance(node.value, list):
        raise node.place.refusal(
            "scores must list every allowed score, as in `scores: [0, 1, 2]`.",
            "scores には `scores: [0, 1, 2]` のように、付けてよい点をすべて並べてください。",
        )
    if len(set(scores)) < len(scores):
        raise node.place.refusal(
            "scores lists a score twice. List each once, and write a half as 0.5, not 0,5.",
            "scores に同じ点が 2 回あります。1 回ずつ書いてください（小数は 0.5 のように書きます）。",
        )
    return tuple(sorted(scores))
