from collections import Counter
from collections.abc import Iterable

from konkyo._core.earlier import Signature
from konkyo._core.records import Result
from konkyo._marking.audit import source_of
from konkyo._marking.record import Marking, QuestionMarking, Verdict, judge_marking, rounded_up, without_failed_marks

__all__ = ["Marking", "QuestionMarking", "Signature", "Verdict", "judge_marking", "rounded_up", "without_failed_marks"]


def sources_of(results: Iterable[Result]) -> tuple[int, int, int, int]:
    counts = Counter(map(source_of, results))
    return counts["by_person"], counts["by_key"], counts["automatic"], counts["unmarked"]
