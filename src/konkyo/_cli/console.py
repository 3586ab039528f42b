"""What the commands say while they work. All of it goes to standard error."""

from __future__ import annotations

import re
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from konkyo._core.earlier import MARKERS_DISAGREE
from konkyo._core.progress import Progress
from konkyo._core.records import Reason, Result

_SECONDS_BETWEEN_LINES = 10
_ENOUGH_TO_FORECAST = 0.15
"""Before this share of the work, start-up and downloads swamp the rate."""
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def say(text: str) -> None:
    """Names come from the user's files, so they must not steer the terminal."""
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
    """`url` is the flag's value."""
    from konkyo.scorers._llm.address import value_of

    if not value_of("llm_url", url):
        say("No language model's server is named, so nothing is sent.")
        return
    say(f"The language model will get up to {count:,} requests: one for each answer whose reply is not kept already.")


def say_notes(notes: Mapping[str, Sequence[Reason]]) -> None:
    for question, own in notes.items():
        for note in own:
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
