"""Join a student's rows in a sheet that has a row an answer, asking where two students could be one, or one two.

The order of the rows is never evidence.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from difflib import SequenceMatcher
from itertools import combinations
from typing import TYPE_CHECKING, TypeVar

from konkyo._core.messages import Text, tr
from konkyo._core.records import Answer
from konkyo._files.refusals import AmbiguityError, Choice, shown
from konkyo._files.sheets.layout.headers import may_number_answers, numbers_answers

if TYPE_CHECKING:
    from konkyo._files.sheets.students import StudentColumns

_APART = Choice(tr("To leave those answers unjoined"), {"keep_apart": True})

Group = list[int]
"""The positions of some answers."""

_Item = TypeVar("_Item")
_MOST_NAMES_COMPARED = 200
_LIKE_SPELLING = 0.75


def _by(columns: Sequence[str], label: Text) -> Choice:
    return Choice(label, {"student_columns": tuple(columns)})


def _ask_about_namesakes(who: str, question: str, numbers: Sequence[str]) -> AmbiguityError:
    choices = [_APART]
    if numbers:
        column = shown(numbers[-1])
        choices.insert(0, _by(numbers, tr("If {column} is each student's own", column=column)))
    return AmbiguityError(
        tr(
            "{who} has two answers to {question}, so they may be two students, and their questions cannot be joined. "
            "Add a column of student ids, or remove the row that does not count.",
            who=shown(who),
            question=shown(question),
        ),
        choices,
    )


def _ask_about_two_names(
    identifier: str, names: Sequence[str], ids: Sequence[str], both: Sequence[str]
) -> AmbiguityError:
    first, second = map(shown, names[:2])
    return AmbiguityError(
        tr(
            "the id {identifier} stands beside both {first} and {second}. Are they one student?",
            identifier=shown(identifier),
            first=first,
            second=second,
        ),
        [_by(ids, tr("If they are one")), _by(both, tr("If they are two"))],
    )


def _ask_about_two_ids(
    name: str, identifiers: Sequence[str], ids: Sequence[str], names: Sequence[str]
) -> AmbiguityError:
    first, second = map(shown, identifiers[:2])
    return AmbiguityError(
        tr(
            "{name} answers some questions under the id {first} and others under {second}. Is that one student?",
            name=shown(name),
            first=first,
            second=second,
        ),
        [
            _by(names, tr("If they are one, to go by names")),
            _by(ids, tr("If they are two")),
        ],
    )


def _ask_about_like_names(first: str, second: str, names: Sequence[str]) -> AmbiguityError:
    return AmbiguityError(
        tr(
            "{first} and {second} each lack the other's questions. If they are one student, spell the name alike on "
            "every row.",
            first=shown(first),
            second=shown(second),
        ),
        [_by(names, tr("If they are two"))],
    )


def _ask_about_running_number(numbers: Sequence[str]) -> AmbiguityError:
    column = shown(numbers[-1])
    return AmbiguityError(
        tr(
            "{column} may only count each question's answers, and no other column says who wrote them. Does a student "
            "keep one number in every question?",
            column=column,
        ),
        [_by(numbers, tr("If each keeps one number")), _APART],
    )


def grouped(items: Iterable[_Item], key: Callable[[_Item], Hashable]) -> list[list[_Item]]:
    groups: dict[Hashable, list[_Item]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


class Joining:
    """`groups` holds each student's answers. Those in doubt are left apart, and `questions` asks about them."""

    def __init__(self, answers: Sequence[Answer], columns: StudentColumns, chosen: Sequence[str]) -> None:
        self._answers, self._columns = answers, columns
        self._everyone = range(len(answers))
        self._by_name = columns.classes + columns.names if columns.names else []
        self._names = self._keys(self._by_name)
        self.questions: dict[str, AmbiguityError] = {}
        self.in_doubt: set[int] = set()
        self._parted: set[int] = set()
        self.by = list(chosen) or columns.personal_id() or self._steady_number() or columns.account or self._by_name
        keys = self._keys(self.by)
        self.groups = grouped(self._everyone, lambda at: keys[at] or (("", self._names[at]) if self._names[at] else at))
        if not chosen and self.by != self._by_name:
            self._check_ids_against_names()
            if self.by != columns.personal_id() and self.by != columns.account:
                self._check_number()
        self._part_repeats()
        if not chosen and self.by == self._by_name:
            self._check_spellings()
        self.groups.sort()

    def _keys(self, headers: Sequence[str]) -> list[tuple[str, ...]]:
        return [self._columns.key(answer, headers) for answer in self._answers]

    def _questions(self, group: Iterable[int]) -> Counter[str]:
        return Counter(self._answers[at].question for at in group)

    def _repeated(self, group: Iterable[int]) -> str | None:
        """A question that has two answers among these."""
        return next((question for question, count in self._questions(group).items() if count > 1), None)

    def _name(self, group: Group) -> str:
        return self._columns.name(self._answers[group[0]])

    def _id(self, group: Group) -> str:
        return self._columns.id(self._answers[group[0]], self.by)

    def _ask(self, question: AmbiguityError, about: Iterable[int]) -> None:
        self.questions.setdefault(question.question, question)
        self.in_doubt.update(about)

    def _steady_number(self) -> list[str]:
        """A number that recurs across questions, unless the addresses or names show that it starts afresh in each."""
        people = self._keys(self._columns.account) if self._columns.account else self._names
        known = [at for at in self._everyone if people[at]]
        unique = [group for group in grouped(known, people.__getitem__) if self._repeated(group) is None]
        for headers in self._columns.numbers():
            keys = self._keys(headers)
            numbered = grouped(filter(keys.__getitem__, self._everyone), keys.__getitem__)
            if all(len(self._questions(group)) == 1 for group in numbered):
                continue
            is_shared = any(len({people[at] for at in group}) > 1 for group in grouped(known, keys.__getitem__))
            changes = any(len({keys[at] for at in group} - {()}) > 1 for group in unique)
            if not ((is_shared or changes) if self._columns.account else (is_shared and changes)):
                return headers
        return []

    def _check_ids_against_names(self) -> None:
        checked = []
        for group in self.groups:
            named = grouped(filter(self._names.__getitem__, group), self._names.__getitem__)
            if len(named) > 1:
                both = list(dict.fromkeys(self.by + self._by_name))
                self._ask(_ask_about_two_names(self._id(group), [*map(self._name, named)], self.by, both), group)
            checked += grouped(group, self._names.__getitem__) if len(named) > 1 else [group]
        self.groups = checked
        for alike in self._namesakes():
            for pair in combinations(self._incomplete(alike), 2):
                if self._repeated(pair[0] + pair[1]) is None:
                    question = _ask_about_two_ids(self._name(pair[0]), [*map(self._id, pair)], self.by, self._by_name)
                    self._ask(question, pair[0] + pair[1])

    def _namesakes(self) -> list[list[Group]]:
        named = [group for group in self.groups if self._names[group[0]]]
        return [alike for alike in grouped(named, lambda group: self._names[group[0]]) if alike[1:]]

    def _incomplete(self, groups: Sequence[Group]) -> list[Group]:
        most = len(self._questions(at for group in groups for at in group))
        return [group for group in groups if len(group) < most][:_MOST_NAMES_COMPARED]

    def _check_number(self) -> None:
        """Names confirm a number, except among namesakes; and a sheet may have no names."""
        header, answers = self.by[-1], self._answers
        if self._columns.account:
            return
        runs = grouped(answers, lambda answer: (answer.question, self._columns.key(answer, self.by)[:-1]))
        are_counts = all(
            {self._columns.key(answer, [header]) for answer in run} == {(str(n + 1),) for n in range(len(run))}
            for run in runs
        )
        closes_gaps = are_counts and len(set(self._questions(self._everyone).values())) > 1
        if not self._by_name:
            if numbers_answers(header) or (may_number_answers(header) and closes_gaps):
                self._part(_ask_about_running_number(self.by), self._everyone)
        elif may_number_answers(header) or closes_gaps:
            for alike in self._namesakes():
                positions = [at for group in alike for at in group]
                if question := self._repeated(positions):
                    self._part(_ask_about_namesakes(self._name(alike[0]), question, self.by), positions)

    def _part(self, question: AmbiguityError, positions: Iterable[int]) -> None:
        parted = set(positions)
        self._ask(question, parted)
        self._parted |= parted

    def _part_repeats(self) -> None:
        for group in self.groups:
            if question := self._repeated(group):
                self._part(_ask_about_namesakes(self._name(group) or self._id(group), question, ()), group)
        whole = [group for group in self.groups if group[0] not in self._parted]
        self.groups = whole + [[at] for at in self._parted]

    def _check_spellings(self) -> None:
        named = [group for group in self.groups if self._names[group[0]] and group[0] not in self.in_doubt]
        if all(len(group) == 1 for group in named):
            return
        for first, second in combinations(self._incomplete(named), 2):
            one, other = sorted(self._columns.comparable_name(self._answers[group[0]]) for group in (first, second))
            if self._repeated(first + second) is None and SequenceMatcher(None, one, other).ratio() >= _LIKE_SPELLING:
                self._ask(_ask_about_like_names(self._name(first), self._name(second), self.by), first + second)
