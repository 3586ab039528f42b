"""Keep the awards that a sheet's records carry through a run of `mark`, unless `--count-again` takes them back."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.question_names import match_names
from konkyo._core.records import Answer
from konkyo._core.rubric import Award, QuestionRubric
from konkyo._marking.awards import recorded_awards


def standing_awards(
    answers: Sequence[Answer], rubrics: Mapping[str, QuestionRubric], count_again: Sequence[str]
) -> dict[str, Award]:
    """The recorded awards that are not taken back, and that the rubric does not state itself."""
    awards = {name: award for name, award in recorded_awards(answers).items() if not rubrics[name].award}
    for asked in count_again:
        if (name := match_names([asked], rubrics).get(asked)) is None:
            raise InputError(tr("--count-again: the sheet has no question {name}. Check its name.", name=asked))
        if rubrics[name].award:
            raise InputError(
                tr("--count-again: the rubric drops {name} or gives it to everyone. Remove that too.", name=name)
            )
        awards.pop(name, None)
    for name, award in awards.items():
        criteria = rubrics[name].criteria.values()
        if award == "everyone" and not (criteria and all(criterion.scores for criterion in criteria)):
            raise InputError(tr("{name} was given to everyone. Give a --rubric that states its full marks.", name=name))
    return awards


def on_awards(awards: Mapping[str, Award]) -> Iterator[str]:
    for name, award in awards.items():
        if award == "everyone":
            yield tr('{name} is still given to everyone. To take that back, add --count-again "{name}".', name=name)
        else:
            yield tr('{name} is still dropped. To take that back, add --count-again "{name}".', name=name)
