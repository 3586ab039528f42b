"""An answer against a number and its unit."""

from __future__ import annotations

from collections.abc import Iterator

from konkyo._core.rubric import NumberKey
from konkyo.decide._keys.comparing import Target, compare
from konkyo.decide._keys.findings import Finding, doubtful
from konkyo.decide._keys.framing import core, doubt_in
from konkyo.decide._keys.plain import Plain
from konkyo.decide._keys.values import Value, numbers_in, read_value
from konkyo.decide._keys.working import Step, objection, steps_of

_LONGEST_UNIT = 30


def find_quantity(key: NumberKey, answer: Plain) -> Finding:
    target, answer = Target.of(key), core(answer)
    steps = steps_of(answer, target.label)
    if not any(step.numbers or step.value for step in steps):
        return doubtful("no_number", "none")
    last = steps[-1]
    # The key's own unit may be 以上.
    if doubt := doubt_in(answer.text.removesuffix(target.label)):
        return doubtful(doubt, "none", answer)
    if last.kind != "value" or last.value is None:
        return _without_clear_result(target, answer, steps)
    finding = compare(target, last.value)
    if last.value.numeral.unreduced:
        return doubtful("unreduced", "none", last.words)
    if code := objection(steps):
        return doubtful(code, "none" if code in ("two_results", "two_readings") else finding.credit, last.words)
    # The right number, and then a slip in copying it out or one step too many.
    if finding.credit == "none" and any(target.is_met(number) for step in steps[:-1] for number in step.numbers):
        return doubtful("two_results", "none", last.words)
    if finding.credit == "number" and any(target.label in step.words.text for step in steps if step.kind == "name"):
        return doubtful("unclear_unit", "number", answer)
    return finding


def _without_clear_result(target: Target, answer: Plain, steps: list[Step]) -> Finding:
    last = steps[-1]
    if last.kind == "arithmetic" and not any(step.kind == "value" for step in steps):
        return doubtful("no_result", "none", last.words)
    findings = [compare(target, value) for value in _values_within(answer, target.label)]
    best = max(reversed(findings), key=lambda found: ("none", "number", "full").index(found.credit), default=None)
    if last.value and len(findings) == 1 and last.value.label.isalpha() and best and best.credit != "full":
        return doubtful("unclear_unit", best.credit, last.words)
    return doubtful("extra_words", best.credit, best.words) if best else doubtful("no_number", "none")


def _values_within(answer: Plain, unit: str) -> Iterator[Value]:
    """Each number in running text, with the longest unit that follows it."""
    for start, numeral in numbers_in(answer.text):
        ends = range(min(numeral.end + _LONGEST_UNIT, len(answer.text)), numeral.end - 1, -1)
        values = (read_value(answer[start:end].strip()) for end in ends)
        if found := next((value for value in values if value and (value.unit or value.is_labelled(unit))), None):
            yield found
