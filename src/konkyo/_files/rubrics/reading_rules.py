"""The entries under `rules:` to rules."""

from __future__ import annotations

from collections.abc import Mapping
from typing import get_args

from konkyo._core.rubric import (
    Counting,
    Criterion,
    FullStop,
    LengthLimit,
    OnlyIf,
    Penalty,
    RequiredEnding,
    RequiredWords,
    Rule,
)
from konkyo._files.rubrics.nodes import Node, shown
from konkyo._files.rubrics.schema import HOMES, RULE_KEYS, RULE_KINDS
from konkyo._files.rubrics.word_lists import read_words
from konkyo._text.wording import bare_ending


def read_rule(node: Node, criteria: Mapping[str, Criterion]) -> Rule:
    fields = node.fields("a rule", RULE_KEYS, HOMES)
    _check_one_kind(node, fields)
    if "only_if" in fields:
        return _only_if(node, fields, criteria)
    penalty = _penalty(node, fields.get("penalty"))
    if "required_words" in fields:
        each = "each" in fields and fields["each"].yes_or_no("each")
        return RequiredWords(penalty, _required_words(fields["required_words"]), each)
    if "ends_with" in fields:
        return RequiredEnding(penalty, _endings(fields["ends_with"]))
    if "full_stop" in fields:
        if not fields["full_stop"].yes_or_no("full_stop"):
            raise node.place.refusal(
                "full_stop is false, which checks nothing. Write true, or delete the rule.",
                "full_stop が false では何も確かめません。true にするか、このルールを消してください。",
            )
        return FullStop(penalty)
    return _length_limit(node, fields, penalty)


def _check_one_kind(node: Node, fields: Mapping[str, Node]) -> None:
    for naming, others in RULE_KINDS.items():
        if kind := next((key for key in naming if key in fields), None):
            if stray := next((key for key in fields if key not in naming + others), None):
                raise fields[stray].place.refusal(
                    f"{stray} does not go with {kind}. Delete it, or begin a new rule with a dash.",
                    f"{stray} は {kind} と一緒には書けません。消すか、行頭に - を付けて別のルールにしてください。",
                )
            return
    kinds = ", ".join(key for naming in RULE_KINDS for key in naming)
    raise node.place.refusal(
        f"the rule does not say what to check. Give a value to one of {kinds}.",
        f"ルールに確かめる内容がありません。{kinds} のどれかに値を書いてください。",
    )


def _penalty(rule: Node, node: Node | None) -> Penalty:
    if node is not None and node.keyword("penalty") == "zero":
        return "zero"
    # 0 is refused because it could mean "take nothing off" or "score 0".
    if node is None or not node.as_number() or not node.number("penalty"):
        raise (node or rule).place.refusal(
            "the rule needs its penalty. Write `penalty: 1` to take 1 point off, or `penalty: zero` for no points.",
            "減点の指定が必要です。1 点減点なら `penalty: 1`、答案を 0 点にするなら `penalty: zero` と書いてください。",
        )
    return abs(node.number("penalty"))


def _length_limit(node: Node, fields: Mapping[str, Node], penalty: Penalty) -> LengthLimit:
    minimum, maximum = (
        fields[key].whole_number(key) if key in fields else None for key in ("min_length", "max_length")
    )
    if minimum is not None and maximum is not None and minimum > maximum:
        raise node.place.refusal(
            f"min_length ({minimum}) is above max_length ({maximum}). Swap them.",
            f"min_length（{minimum}）が max_length（{maximum}）より大きくなっています。入れ替えてください。",
        )
    if "count" not in fields:
        return LengthLimit(penalty, minimum, maximum)
    ways: tuple[Counting, ...] = get_args(Counting)
    for way in ways:
        if fields["count"].keyword("count") == way:
            return LengthLimit(penalty, minimum, maximum, way)
    raise fields["count"].place.refusal(
        f"count must be one of {', '.join(ways)}.", f"count には {', '.join(ways)} のどれかを書いてください。"
    )


def _required_words(node: Node) -> tuple[tuple[str, ...], ...]:
    required: list[tuple[str, ...]] = []
    for item in node.items() or [node]:
        words = read_words(item, "required_words")
        required += [words] if isinstance(item.value, list) else [(word,) for word in words]
    return tuple(dict.fromkeys(required))


def _endings(node: Node) -> tuple[str, ...]:
    endings = read_words(node, "ends_with")
    if not all(bare_ending(ending) for ending in endings):
        raise node.place.refusal(
            "ends_with needs words, such as から. To require a full stop, write `full_stop: true`.",
            "ends_with には「から」などの語を書きます。句点を求めるには `full_stop: true` と書いてください。",
        )
    return endings


def _only_if(node: Node, fields: Mapping[str, Node], criteria: Mapping[str, Criterion]) -> OnlyIf:
    requires = read_words(fields["only_if"], "only_if", criteria)
    criterion = fields["criterion"].text("criterion") if "criterion" in fields else None
    if criterion is None or criterion in requires:
        raise node.place.refusal(
            "only_if needs another criterion that depends on it, as in `criterion: B` with `only_if: A`.",
            "`criterion: B` と `only_if: A` のように、条件を付ける観点と前提になる別の観点を書いてください。",
        )
    for name in (criterion, *requires):
        if name not in criteria:
            raise node.place.refusal(
                f"the rule names {shown(name)}, which is not under this question's criteria. "
                "Correct the name, or list it there.",
                f"{shown(name)} はこの設問の criteria にありません。名前を直すか、criteria に加えてください。",
            )
    at_least = fields["at_least"].number("at_least") if "at_least" in fields else None
    for name in requires:
        if at_least is not None and criteria[name].scores and at_least > criteria[name].scores[-1]:
            raise fields["at_least"].place.refusal(
                f"at_least is {at_least:g}, above the top score of {shown(name)}. Lower it.",
                f"at_least（{at_least:g}）が {shown(name)} の満点を超えています。小さくしてください。",
            )
    return OnlyIf(criterion, requires, at_least)
