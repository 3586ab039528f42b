"""What the commands say on standard error: progress, and the closing summary with the next step."""

from __future__ import annotations

import re
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from konkyo._core.earlier import MARKERS_DISAGREE
from konkyo._core.progress import Progress
from konkyo._core.records import Answer, Reason, Result, plain_number
from konkyo._core.rubric import Criterion, QuestionRubric
from konkyo._files.sheets.layout.columns import cell_at, decision_in
from konkyo._files.sheets.sheet import Sheet, SheetStream

if TYPE_CHECKING:
    from konkyo._grading.batches import Finding
    from konkyo._marking.corrections import RubricChange
    from konkyo._marking.record import Marking
    from konkyo._marking.second_markers import Markers


_SECONDS_BETWEEN_LINES = 10
_ENOUGH_TO_FORECAST = 0.15
"""Before this share of the work, start-up and downloads swamp the rate."""
_MOST_NAMED = 10
_MOST_CHANGES_NAMED = 400
"""A school's year group, since each of them may have to be told."""
_DOUBTED = ("audit_failed", "audit_unproven")
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def say(text: str) -> None:
    """Print to standard error, without the control characters that a name from the user's files may hold."""
    print(_CONTROL.sub("\ufffd", text), file=sys.stderr, flush=True)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar with the time left on a terminal; elsewhere, a line now and then."""
    if not sys.stderr.isatty():
        started = last = time.monotonic()

        def write_line(task: str, done: float) -> None:
            nonlocal last
            if (now := time.monotonic()) - last >= _SECONDS_BETWEEN_LINES and 0 < done < 1:
                last = now
                left = (
                    f", about {(now - started) * (1 - done) / done:.0f} s left" if done >= _ENOUGH_TO_FORECAST else ""
                )
                say(f"{task}: {done:.0%}{left}")

        yield write_line
        return

    import rich.console
    import rich.progress

    with rich.progress.Progress(console=rich.console.Console(stderr=True), transient=True) as bar:
        row = bar.add_task("Starting", total=1)
        yield lambda task, done: bar.update(row, description=task, completed=done)


def say_requests(count: int, url: str | None) -> None:
    """Say how many requests the language model will get. `url` is the flag's value."""
    from konkyo.scorers._llm import value_of

    if not value_of("llm_url", url):
        say("No language model's server is named, so nothing is sent.")
        return
    say(f"The language model will get up to {count:,} requests: one for each answer whose reply is not kept already.")


def say_notes(notes: Mapping[str, Sequence[Reason]]) -> None:
    for question, reasons in notes.items():
        for note in reasons:
            say(f"- {question}: {note.message}" if len(notes) > 1 else f"- {note.message}")


class Tally:
    """Counts results, for the closing summary."""

    def __init__(self) -> None:
        self._decisions: Counter[str] = Counter()
        self._guarded = 0
        self._codes: Counter[str] = Counter()

    def add(self, decision: str, codes: Sequence[str], count: int = 1) -> None:
        self._decisions[decision] += count
        self._guarded += count * (bool(codes) and codes[0].startswith("guard."))
        self._codes[codes[0] if codes else ""] += count

    @classmethod
    def of(cls, results: Iterable[Result]) -> Tally:
        tally = cls()
        for result in results:
            tally.add(result.decision, [reason.code for reason in result.reasons[:1]])
        return tally

    @property
    def disputed(self) -> int:
        return self._codes[MARKERS_DISAGREE]

    def say(self) -> None:
        counts = self._decisions
        odd = f" ({self._guarded:,} stopped as unusual)" if self._guarded else ""
        copied = f" ({same:,} from a person's mark for the same text)" if (same := self._codes["same_text"]) else ""
        say(f"\n{counts.total():,} answers:")
        for decision, meaning in (
            ("marked", "already marked by a person"),
            ("auto", f"marked automatically{copied}"),
            ("review", f"need a person; their scores are only suggestions{odd}"),
        ):
            if counts[decision] or decision != "marked":
                say(f"  {counts[decision]:>7,} {meaning}")


def on_markers(markers: Markers, waiting: int, max_gap: float | None) -> Iterator[str]:
    if not markers.gaps:
        if max_gap is not None:
            yield "--max-gap had no effect: no answer has two marks. Name the second's with --second-score-column."
        return
    differing = markers.gaps.total() - markers.gaps[0]
    sizes = ", ".join(f"{count:,} by {plain_number(gap)}" for gap, count in sorted(markers.gaps.items()) if gap)
    sizes = sizes and f" ({sizes})"
    said = [f"Two people marked {markers.gaps.total():,} answers, and differ on {differing:,}{sizes}."]
    if markers.decided:
        said.append(f"A third person has decided {markers.decided:,}.")
    if waiting:
        said.append(f"{waiting:,} await a third person, who types into the empty score cells.")
    if differing > markers.decided + waiting:
        said.append("Otherwise the first mark counts." if said[1:] else "The first mark counts.")
        said += ["--max-gap POINTS sends wider gaps to a third person."] * (max_gap is None)
    yield " ".join(said)


def _some(names: Sequence[str], most: int = _MOST_NAMED) -> str:
    return "; ".join(names[:most]) + (f"; and {len(names) - most:,} more" if names[most:] else "")


def _naming(answers: Sequence[Answer]) -> Callable[[Answer], str]:
    is_one_question = len({answer.question for answer in answers}) == 1
    return lambda answer: answer.id if is_one_question else f"{answer.id} on {answer.question}"


def _unlike_a_persons(rows: Sequence[tuple[Answer, Result]]) -> Iterator[Answer]:
    from konkyo._marking.results import scores_in

    by_people: dict[tuple[str, str], set[frozenset[tuple[str, float]]]] = {}
    for answer, result in rows:
        if result.decision == "marked":
            by_people.setdefault((answer.question, answer.text), set()).add(frozenset(scores_in(result).items()))
    for answer, result in rows:
        given = by_people.get((answer.question, answer.text))
        if given and result.decision == "auto" and given != {frozenset(scores_in(result).items())}:
            yield answer


def _on_corrections(
    answers: Sequence[Answer], results: Sequence[Result], changes: Mapping[str, RubricChange]
) -> Iterator[str]:
    """Whom a corrected rubric touches, besides the automatic marks that change, and which marks were withdrawn."""
    name = _naming(answers)
    for question, change in changes.items():
        if change:
            parts = ", ".join([*change.criteria, *["the rules"] * change.has_other_rules])
            yield f"The rubric has been corrected for {question} ({parts}). What rested on it is decided afresh."
    settled, ruled, contradicted, withdrawn = [], [], [], []
    for answer, result in zip(answers, results, strict=True):
        if not (earlier := answer.earlier):
            continue
        change, total = changes[answer.question], plain_number(result.total)
        if earlier.person and earlier.person.keys() - answer.scores.keys():
            withdrawn.append(name(answer))
        elif change and earlier.total is None and earlier.result and result.decision == "auto":
            settled.append(f"{name(answer)} (review to {total})")
        elif result.decision == "marked" and change.has_other_rules and earlier.total not in (None, result.total):
            ruled.append(f"{name(answer)} ({plain_number(earlier.total or 0)} to {total})")
        for criterion, score in change.contradictions(answer).items():
            given = f"{f'{criterion} ' * (len(result.criteria) > 1)}{plain_number(answer.scores[criterion])}"
            contradicted.append(f"{name(answer)} ({given}; the key suggests {plain_number(score)})")
    for what, names in (
        ("Answers that awaited review, and now have a mark", settled),
        ("Totals that the corrected rules change, where a person gave the scores", ruled),
        ("Marks by a person that the corrected key contradicts, and that stand", contradicted),
    ):
        if names:
            yield f"{what}: {len(names):,}. They are {_some(names, _MOST_CHANGES_NAMED)}."
    if withdrawn:
        yield (
            f"Marks by a person whose cells were emptied, and that are withdrawn: {len(withdrawn):,}. They are "
            f"{_some(withdrawn)}. Automatic marks that a model learned from them stay, until --learn-again."
        )


def _on_absences(sheet: SheetStream) -> Iterator[str]:
    """Count the marks that an earlier run gave to blank answers, and that `--blanks absent` takes away."""
    if not (sheet.layout and sheet.layout.blanks_are_absent):
        return
    columns = [question.decision for question in sheet.layout.questions]
    cells = (cell_at(entry.cells, at) for entry in sheet.entries() for n in entry.not_asked if (at := columns[n]))
    if count := sum(decision_in(cell) == "auto" for cell in cells):
        yield f"Automatic marks that no longer count, since their blank answers now mean absence: {count:,}."


def on_replaced_marks(answers: Iterable[Answer], results: Iterable[Result]) -> str:
    """What `grade --replace-automatic` did, counted in one pass, since the sheet may be a stream."""
    changed = removed = 0
    for answer, result in zip(answers, results, strict=True):
        if answer.earlier and answer.earlier.is_automatic and answer.earlier.result and result.decision != "marked":
            removed += result.decision == "review"
            changed += result.decision == "auto" and result.total != answer.earlier.result.total
    return f"Of the earlier automatic marks, {changed:,} now have another total, and {removed:,} go to review."


def _on_earlier_marks(answers: Sequence[Answer], results: Sequence[Result], learned_again: bool) -> Iterator[str]:
    from konkyo._marking.results import is_final, is_overwritten, scores_in

    name, rows = _naming(answers), list(zip(answers, results, strict=True))
    if final := list(dict.fromkeys(answer.question for answer in answers if is_final(answer))):
        yield f"{_some(final)} {'have' if final[1:] else 'has'} been finalised, so only an appeal changes a mark there."
    kept, changed = 0, []
    for answer, result in rows:
        earlier = answer.earlier
        if earlier and earlier.automatic and earlier.result and earlier.is_automatic and result.decision != "marked":
            is_same = (scores_in(result), result.total) == (earlier.automatic.scores, earlier.result.total)
            if result.decision == "auto" and is_same:
                kept += 1
            else:
                now = "review" if result.decision == "review" else plain_number(result.total)
                changed.append(f"{name(answer)} ({plain_number(earlier.result.total)} to {now})")
    if kept:
        again = (
            ""
            if learned_again or all(map(is_final, answers))
            else " --learn-again decides them afresh, learning from the reviews too."
        )
        yield f"Earlier automatic marks that stay: {kept:,}.{again}"
    if changed:
        named = _some(changed, _MOST_CHANGES_NAMED)
        yield f"Earlier automatic marks that change in this output: {len(changed):,}. They are {named}."
    if overwritten := [f"{name(a)} (now {plain_number(r.total)})" for a, r in rows if is_overwritten(a, r)]:
        yield f"Automatic marks that a person has overwritten: {len(overwritten):,}. They are {_some(overwritten)}."
    if twins := [name(answer) for answer in _unlike_a_persons(rows)]:
        yield f"A person gave the same text another mark, so these automatic ones are worth a look: {_some(twins)}."


def _on_likely_slips(answers: Sequence[Answer], rubrics: Mapping[str, QuestionRubric]) -> Iterator[str]:
    """Name new scores that lie beyond the earlier ones: with no scale, nothing refuses an 11 typed for a 1."""
    known: dict[tuple[str, str], list[float]] = {}
    for answer in answers:
        for criterion, score in ((answer.earlier and answer.earlier.person) or {}).items():
            known.setdefault((answer.question, criterion), []).append(score)
    ranges = {
        (question, name): (min(scores), max(scores))
        for (question, name), scores in known.items()
        if not rubrics[question].criteria.get(name, Criterion()).scores
    }
    slips = [
        f"{plain_number(score)} in {answer.where}"
        for answer in answers
        for criterion, score in answer.scores.items()
        if (span := ranges.get((answer.question, criterion))) and not span[0] <= score <= span[1]
    ]
    if slips:
        yield f"New scores that lie beyond all the earlier ones count, but may be slips: {_some(slips)}."


def on_the_round(
    sheet: Sheet,
    results: Sequence[Result],
    rubrics: Mapping[str, QuestionRubric],
    changes: Mapping[str, RubricChange],
    tally: Tally,
    learned_again: bool,
    max_gap: float | None,
) -> Iterator[str]:
    """All the remarks on a run of `mark`."""
    from konkyo._marking.second_markers import Markers

    yield from _on_corrections(sheet, results, changes)
    yield from _on_absences(sheet.stream)
    yield from _on_earlier_marks(sheet, results, learned_again)
    yield from on_markers(Markers.of(sheet), tally.disputed, max_gap)
    yield from _on_likely_slips(sheet, rubrics)


def on_the_draw(findings: Mapping[str, Finding], command: str, output: Path) -> Iterator[str]:
    """The next step, where Konkyo has drawn answers for a person to mark."""
    if not (count := sum(len(finding.drawn) for finding in findings.values())):
        return
    if output.suffix.lower() in (".xlsx", ".csv"):
        yield (
            f"Next: in {output}, type scores for the {count:,} answers whose reasons begin with MARK NEXT or "
            f"【次に採点】. Then run `{command} {output}` with the same options and another -o."
        )
    else:
        yield f"Next: repeat this with an -o that ends in .xlsx or .csv, and type scores for the {count:,} drawn there."


def on_what_is_left(marking: Marking, output: Path, is_reported: bool) -> Iterator[str]:
    """The audits' results, unless the report's summary has given them, and the next step."""
    open_questions = {name: question for name, question in marking.questions.items() if not question.finalised}
    questions = open_questions.values()
    if not is_reported and marking.has_audits:
        yield from ("", marking.headline.message, *(f"  {finding.message}" for finding in marking.findings))
    if output.suffix.lower() not in (".xlsx", ".csv"):
        return
    if any(question.unmarked for question in questions):
        yield f"Next: type the missing scores into {output}, and run `konkyo mark` on it (with any --rubric)."
        return
    audit = f"konkyo audit {output} -o audit{output.suffix}"
    if any(question.standing == "unaudited" or question.failed_before for question in questions):
        yield f"Every answer has a mark. To check the automatic ones: {audit}"
    if doubted := [
        name
        for name, question in open_questions.items()
        if question.standing in _DOUBTED and not question.failed_before
    ]:
        yield (
            f"Next, for {_some(doubted)}: have a person overwrite or confirm the automatic rows, or run this again "
            "with --learn-again, which decides every question's afresh."
        )
    if any(question.standing == "audit_unproven" and question.audit and question.audit.later for question in questions):
        yield f"Or audit them together with the later marks: {audit}"
