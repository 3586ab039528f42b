"""Say what a valid rule of a rubric is. Each class is one kind, and `record` checks its keys against each other."""

from __future__ import annotations

from abc import abstractmethod
from typing import Annotated, ClassVar

from konkyo._core.messages import tr
from konkyo._core.rubric import (
    Counting,
    FullStop,
    LengthLimit,
    OnlyIf,
    Penalty,
    RequiredEnding,
    RequiredWords,
    Rule,
)
from konkyo._files.rubrics.schema_parts import Part, Scope, read_by, read_in_scope
from konkyo._files.rubrics.syntax import Mend, Node, escaped
from konkyo._files.rubrics.typed_values import (
    read_counting,
    read_penalty,
    read_score,
    read_text,
    read_whole_number,
    read_yes_or_no,
)
from konkyo._files.rubrics.typed_words import Words, read_endings, read_required_words, read_words

_CHOOSE_CRITERIA = tr("Choose a criterion, and another that it needs.")
_Penalty = Annotated[Penalty, read_by(read_penalty)]


class _Rule(Part):
    named_by: ClassVar[tuple[str, ...]]
    """The keys of the format that say which rule this is."""

    @abstractmethod
    def record(self, node: Node, scope: Scope) -> Rule: ...


class _LengthLimit(_Rule):
    named_by = ("max_length", "min_length")
    max_length: Annotated[int | None, read_by(read_whole_number)] = None
    min_length: Annotated[int | None, read_by(read_whole_number)] = None
    count: Annotated[Counting, read_by(read_counting)] = "characters"
    penalty: _Penalty

    def record(self, node: Node, scope: Scope) -> Rule:
        minimum, maximum = self.min_length, self.max_length
        if minimum and maximum and minimum > maximum:
            raise node.place.refusal(
                tr(
                    "min_length ({minimum}) is above max_length ({maximum}). Swap them.",
                    minimum=minimum,
                    maximum=maximum,
                ),
                tr("The minimum is above the maximum."),
                Mend(tr("Swap them"), {"minimum": str(maximum), "maximum": str(minimum)}),
            )
        return LengthLimit(self.penalty, minimum, maximum, self.count)


class _RequiredWords(_Rule):
    named_by = ("required_words",)
    required_words: Annotated[Words, read_in_scope(lambda node, scope: read_required_words(node, scope.version))]
    each: Annotated[bool, read_by(read_yes_or_no)] = False
    penalty: _Penalty

    def record(self, node: Node, scope: Scope) -> Rule:
        return RequiredWords(self.penalty, self.required_words, self.each)


class _RequiredEnding(_Rule):
    named_by = ("ends_with",)
    ends_with: Annotated[tuple[str, ...], read_in_scope(lambda node, scope: read_endings(node, scope.version))]
    penalty: _Penalty

    def record(self, node: Node, scope: Scope) -> Rule:
        return RequiredEnding(self.penalty, self.ends_with)


class _FullStop(_Rule):
    named_by = ("full_stop",)
    full_stop: Annotated[bool, read_by(read_yes_or_no)]
    penalty: _Penalty

    def record(self, node: Node, scope: Scope) -> Rule:
        if not self.full_stop:
            raise node.place.refusal(tr("full_stop is false, which checks nothing. Write true, or delete the rule."))
        return FullStop(self.penalty)


class _OnlyIf(_Rule):
    named_by = ("only_if",)
    only_if: Annotated[
        tuple[str, ...],
        read_in_scope(lambda node, scope: read_words(node, "only_if", scope.criteria, _CHOOSE_CRITERIA)),
    ]
    criterion: Annotated[str | None, read_by(read_text)] = None
    at_least: Annotated[float | None, read_by(read_score)] = None

    def record(self, node: Node, scope: Scope) -> Rule:
        if self.criterion is None or self.criterion in self.only_if:
            raise node.place.refusal(
                tr("only_if needs another criterion that depends on it, as in `criterion: B` with `only_if: A`."),
                _CHOOSE_CRITERIA,
            )
        for name in (self.criterion, *self.only_if):
            if name not in scope.criteria:
                raise node.place.refusal(
                    tr(
                        "the rule names {name}, which is not under this question's criteria. Correct the name, or "
                        "list it there.",
                        name=escaped(name),
                    )
                )
        for name in self.only_if:
            if self.at_least is not None and self.at_least > max(scope.criteria[name].scores, default=self.at_least):
                raise node.place_of("at_least").refusal(
                    tr(
                        "at_least is {at_least:g}, above the top score of {name}. Lower it.",
                        at_least=self.at_least,
                        name=escaped(name),
                    ),
                    tr("That is above the top score of {name}.", name=name),
                )
        return OnlyIf(self.criterion, self.only_if, self.at_least)


RULE_KINDS: tuple[type[_Rule], ...] = (_LengthLimit, _RequiredWords, _RequiredEnding, _FullStop, _OnlyIf)
