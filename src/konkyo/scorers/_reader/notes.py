"""Telling the teacher which claims were taken from the rubric's wording, so that they can be corrected."""

from __future__ import annotations

from collections.abc import Iterator

from konkyo._core.records import Reason, plain_number
from konkyo._core.rubric import QuestionRubric
from konkyo._text.claims import claims_by_criterion, model_statements


def derived_claims(rubric: QuestionRubric) -> Iterator[Reason]:
    for name, claims in claims_by_criterion(rubric).items():
        if rubric.criteria[name].claims:
            continue
        if tuple(claim.text for claim in claims) == model_statements(rubric):
            english = f"{name} has no claims, so an answer gets full marks for saying what a model answer says."
            japanese = f"{name} には要点がないため、模範解答と同じ内容を述べた答案を満点とします。"
        else:
            priced = [(claim.text, plain_number(round(claim.points, 2))) for claim in claims]
            listed = ", ".join(f"“{text}” ({points})" for text, points in priced)
            listed_ja = "".join(f"「{text}」（{points} 点）" for text, points in priced)
            english = f"The description of {name} was read as these claims, with their points: {listed}."
            japanese = f"{name} の説明から、次の要点を読み取りました: {listed_ja}。"
        yield Reason(
            "derived_claims",
            f"{english} If that is not what you mean, write its claims in the rubric.",
            f"{japanese}意図と違う場合は、採点基準に要点（claims）を書いてください。",
        )
