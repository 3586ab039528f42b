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
from konkyo._core.messages import Figure, Text, for_terminal, join, tr
from konkyo._core.progress import Progress
from konkyo._core.records import Answer, Reason, Result, plain_number
from konkyo._core.rubric import Criterion, QuestionRubric
from konkyo._files.sheets.layout.columns import cell_at, decision_in, short_name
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
    """Print to standard error in the terminal's language, without control characters from the user's files."""
    print(_CONTROL.sub("\ufffd", for_terminal(text)), file=sys.stderr, flush=True)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar with the time left on a terminal; elsewhere, a line now and then."""
    if not sys.stderr.isatty():
        started = last = time.monotonic()

        def write_line(task: str, done: float) -> None:
            nonlocal last
            if (now := time.monotonic()) - last >= _SECONDS_BETWEEN_LINES and 0 < done < 1:
                last = now
                left = tr(", about {seconds:.0f} s left", seconds=(now - started) * (1 - done) / done)
                say(join([task, f": {Figure(done):.0%}", left if done >= _ENOUGH_TO_FORECAST else ""], ""))

        yield write_line
        return

    import rich.console
    import rich.progress

    with rich.progress.Progress(console=rich.console.Console(stderr=True), transient=True) as bar:
        row = bar.add_task(for_terminal(tr("Starting §progress")), total=1)
        yield lambda task, done: bar.update(row, description=for_terminal(task), completed=done)


def say_requests(count: int, url: str | None) -> None:
    """Say how many requests the language model will get. `url` is the flag's value."""
    from konkyo.scorers._llm import value_of

    if not value_of("llm_url", url):
        say(tr("No language model's server is named, so nothing is sent."))
        return
    say(
        tr(
            "The language model will get up to {count:,} requests: one for each answer whose reply is not "
            "kept already.",
            count=count,
        )
    )


def say_remark(remark: str) -> None:
    say(join(["- ", remark], ""))


def say_notes(notes: Mapping[str, Sequence[Reason]]) -> None:
    """Say each note once, after the questions that it is about."""
    questions: dict[Reason, list[str]] = {}
    for question, reasons in notes.items():
        for note in dict.fromkeys(reasons):
            questions.setdefault(note, []).append(question)
    for note, names in questions.items():
        say_remark(join([join(names, ", ", "、") if len(notes) > 1 else "", note.text], ": ", ": "))


class Tally:
    """Counts results, for the closing summary."""

    def __init__(self) -> None:
        self._decisions: Counter[str] = Counter()
        self._by_question: dict[str, Counter[str]] = {}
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
            tally._by_question.setdefault(result.question, Counter())[result.decision] += 1
        return tally

    @property
    def disputed(self) -> int:
        return self._codes[MARKERS_DISAGREE]

    def say(self) -> None:
        counts = self._decisions
        odd = tr(" ({count:,} stopped as unusual)", count=self._guarded) if self._guarded else ""
        same = self._codes["same_text"]
        copied = tr(" ({count:,} from a person's mark for the same text)", count=same) if same else ""
        say(tr("\n{count:,} answers:", count=counts.total()))
        for decision, meaning in (
            ("marked", tr("already marked by a person")),
            ("auto", tr("marked automatically{copied}", copied=copied)),
            ("review", tr("need a person; their scores are only suggestions{odd}", odd=odd)),
            ("absent", tr("are absent students', and have no mark")),
        ):
            if counts[decision] or decision in ("auto", "review"):
                say(join([f"  {counts[decision]:>7,} ", meaning], ""))
        if len(self._by_question) > 1:
            say(tr("   by a person  automatic  to review  question"))
            for question, of_it in self._by_question.items():
                say(f"{of_it['marked']:>14,}{of_it['auto']:>11,}{of_it['review']:>11,}  {short_name(question)}")


def on_markers(markers: Markers, waiting: int, max_gap: float | None) -> Iterator[str]:
    if not markers.gaps:
        if max_gap is not None:
            yield tr("--max-gap had no effect: no answer has two marks. Name the second's with --second-score-column.")
        return
    differing = markers.gaps.total() - markers.gaps[0]
    sizes = [
        tr("{count:,} by {gap}", count=count, gap=plain_number(gap))
        for gap, count in sorted(markers.gaps.items())
        if gap
    ]
    said = [
        tr(
            "Two people marked {count:,} answers, and differ on {differing:,}{sizes}.",
            count=markers.gaps.total(),
            differing=differing,
            sizes=tr(" ({sizes})", sizes=join(sizes, ", ", "、")) if sizes else "",
        )
    ]
    if markers.decided:
        said.append(tr("A third person has decided {count:,}.", count=markers.decided))
    if waiting:
        said.append(tr("{count:,} await a third person, who types into the empty score cells.", count=waiting))
    if differing > markers.decided + waiting:
        said.append(tr("Otherwise the first mark counts.") if said[1:] else tr("The first mark counts."))
        said += [tr("--max-gap POINTS sends wider gaps to a third person.")] * (max_gap is None)
    yield join(said)


def _some(names: Sequence[str], most: int = _MOST_NAMED) -> Text:
    more = tr("and {count:,} more §names", count=len(names) - most) if names[most:] else ""
    return join([*names[:most], more], "; ", "、")


def _counted(what: Text, names: Sequence[str], most: int = _MOST_NAMED) -> Text:
    return tr("{what}: {count:,}. They are {names}.", what=what, count=len(names), names=_some(names, most))


def _moved(name: str, before: float | None, after: float | None) -> Text:
    """Word a change of total. None stands for an answer that awaits review."""
    was, now = (tr("review §total") if total is None else plain_number(total) for total in (before, after))
    return tr("{name} ({was} to {now})", name=name, was=was, now=now)


def _naming(answers: Sequence[Answer]) -> Callable[[Answer], str]:
    if len({answer.question for answer in answers}) == 1:
        return lambda answer: answer.id
    return lambda answer: tr("{id} on {question}", id=answer.id, question=answer.question)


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
            parts = join([*change.criteria, *[tr("the rules §corrected")] * change.has_other_rules], ", ", "、")
            yield tr(
                "The rubric has been corrected for {question} ({parts}). What rested on it is decided afresh.",
                question=question,
                parts=parts,
            )
    settled, ruled, contradicted, withdrawn = [], [], [], []
    for answer, result in zip(answers, results, strict=True):
        if not (earlier := answer.earlier):
            continue
        change, total = changes[answer.question], plain_number(result.total)
        if earlier.person and earlier.person.keys() - answer.scores.keys():
            withdrawn.append(name(answer))
        elif change and earlier.total is None and earlier.result and result.decision == "auto":
            settled.append(_moved(name(answer), None, total))
        elif result.decision == "marked" and change.has_other_rules and earlier.total not in (None, result.total):
            ruled.append(_moved(name(answer), earlier.total, total))
        for criterion, score in change.contradictions(answer).items():
            given = f"{f'{criterion} ' * (len(result.criteria) > 1)}{plain_number(answer.scores[criterion])}"
            contradicted.append(
                tr(
                    "{name} ({given}; the key suggests {score})",
                    name=name(answer),
                    given=given,
                    score=plain_number(score),
                )
            )
    for what, names in (
        (tr("Answers that awaited review, and now have a mark"), settled),
        (tr("Totals that the corrected rules change, where a person gave the scores"), ruled),
        (tr("Marks by a person that the corrected key contradicts, and that stand"), contradicted),
    ):
        if names:
            yield _counted(what, names, _MOST_CHANGES_NAMED)
    if withdrawn:
        what = tr("Marks by a person whose cells were emptied, and that are withdrawn")
        yield join(
            [_counted(what, withdrawn), tr("Automatic marks that a model learned from them stay, until --learn-again.")]
        )


def _on_unasked(sheet: SheetStream) -> Iterator[str]:
    """Count the marks that an earlier run gave to blank answers, and that `--blanks unasked` takes away."""
    if not (sheet.layout and sheet.layout.blanks_are_absent):
        return
    columns = [question.decision for question in sheet.layout.questions]
    cells = (cell_at(entry.cells, at) for entry in sheet.entries() for n in entry.not_asked if (at := columns[n]))
    if count := sum(decision_in(cell) == "auto" for cell in cells):
        yield tr("Automatic marks that no longer count, since their questions were not asked: {count:,}.", count=count)


def on_replaced_marks(answers: Iterable[Answer], results: Iterable[Result]) -> str:
    """What `grade --replace-automatic` did, counted in one pass, since the sheet may be a stream."""
    changed = removed = 0
    for answer, result in zip(answers, results, strict=True):
        if answer.earlier and answer.earlier.is_automatic and answer.earlier.result and result.decision != "marked":
            removed += result.decision == "review"
            changed += result.decision == "auto" and result.total != answer.earlier.result.total
    return tr(
        "Of the earlier automatic marks, {changed:,} now have another total, and {removed:,} go to review.",
        changed=changed,
        removed=removed,
    )


def _on_earlier_marks(answers: Sequence[Answer], results: Sequence[Result], learned_again: bool) -> Iterator[str]:
    from konkyo._marking.results import is_final, is_overwritten, scores_in

    name, rows = _naming(answers), list(zip(answers, results, strict=True))
    if final := list(dict.fromkeys(answer.question for answer in answers if is_final(answer))):
        yield tr(
            "{questions} {have} been finalised, so only an appeal changes a mark there.",
            questions=_some(final),
            have="have" if final[1:] else "has",
        )
    kept, changed = 0, []
    for answer, result in rows:
        earlier = answer.earlier
        if earlier and earlier.automatic and earlier.result and earlier.is_automatic and result.decision != "marked":
            is_same = (scores_in(result), result.total) == (earlier.automatic.scores, earlier.result.total)
            if result.decision == "auto" and is_same:
                kept += 1
            else:
                now = None if result.decision == "review" else result.total
                changed.append(_moved(name(answer), earlier.result.total, now))
    if kept:
        again = tr("--learn-again decides them afresh, learning from the reviews too.")
        is_settled = learned_again or all(map(is_final, answers))
        yield join([tr("Earlier automatic marks that stay: {count:,}.", count=kept), "" if is_settled else again])
    if changed:
        yield _counted(tr("Earlier automatic marks that change in this output"), changed, _MOST_CHANGES_NAMED)
    overwritten = [
        tr("{name} (now {total})", name=name(answer), total=plain_number(result.total))
        for answer, result in rows
        if is_overwritten(answer, result)
    ]
    if overwritten:
        yield _counted(tr("Automatic marks that a person has overwritten"), overwritten)
    if twins := [name(answer) for answer in _unlike_a_persons(rows)]:
        yield tr(
            "A person gave the same text another mark, so these automatic ones are worth a look: {names}.",
            names=_some(twins),
        )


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
        tr("{score} in {where}", score=plain_number(score), where=answer.where)
        for answer in answers
        for criterion, score in answer.scores.items()
        if (span := ranges.get((answer.question, criterion))) and not span[0] <= score <= span[1]
    ]
    if slips:
        yield tr(
            "New scores that lie beyond all the earlier ones count, but may be slips: {slips}.", slips=_some(slips)
        )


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
    from konkyo._marking.doubtful_keys import doubtful_keys, papers_in
    from konkyo._marking.second_markers import Markers

    papers = papers_in(sheet, results, (student.answers for student in sheet.roster.students))
    doubts = doubtful_keys(papers, rubrics)
    answers = [answer for answer in sheet if not answer.absent]
    results = [result for result in results if result.decision != "absent"]
    yield from _on_corrections(answers, results, changes)
    yield from _on_unasked(sheet.stream)
    yield from _on_earlier_marks(answers, results, learned_again)
    yield from on_markers(Markers.of(sheet), tally.disputed, max_gap)
    yield from _on_likely_slips(sheet, rubrics)
    for question, doubt in doubts.items():
        yield tr("{question}: {warning}", question=question, warning=doubt.warning)


def on_the_draw(findings: Mapping[str, Finding], command: str, output: Path) -> Iterator[str]:
    """The next step, where Konkyo has drawn answers for a person to mark."""
    if not (count := sum(len(finding.drawn) for finding in findings.values())):
        return
    if output.suffix.lower() in (".xlsx", ".csv"):
        yield tr(
            "Next: in {output}, type scores for the {count:,} answers whose reasons begin with MARK NEXT or "
            "【次に採点】. Then run `{command} {output}` with the same options and another -o.",
            output=output,
            count=count,
            command=command,
        )
    else:
        yield tr(
            "Next: repeat this with an -o that ends in .xlsx or .csv, and type scores for the {count:,} drawn there.",
            count=count,
        )


def on_what_is_left(marking: Marking, output: Path, is_reported: bool) -> Iterator[str]:
    """The audits' results, unless the report's summary has given them, and the next step."""
    open_questions = {name: question for name, question in marking.questions.items() if not question.finalised}
    questions = open_questions.values()
    if not is_reported and marking.has_audits:
        yield from ("", marking.headline.text, *(join(["  ", finding.text], "") for finding in marking.findings))
    if output.suffix.lower() not in (".xlsx", ".csv"):
        return
    if any(question.unmarked for question in questions):
        yield tr(
            "Next: type the missing scores into {output}, and run `konkyo mark` on it (with any --rubric).",
            output=output,
        )
        return
    audit = f"konkyo audit {output} -o audit{output.suffix}"
    if any(question.standing == "unaudited" or question.failed_before for question in questions):
        yield tr("Every answer has a mark. To check the automatic ones: {command}", command=audit)
    if doubted := [
        name
        for name, question in open_questions.items()
        if question.standing in _DOUBTED and not question.failed_before
    ]:
        yield tr(
            "Next, for {questions}: have a person overwrite or confirm the automatic rows, or run this again "
            "with --learn-again, which decides every question's afresh.",
            questions=_some(doubted),
        )
    if any(question.standing == "audit_unproven" and question.audit and question.audit.later for question in questions):
        yield tr("Or audit them together with the later marks: {command}", command=audit)
