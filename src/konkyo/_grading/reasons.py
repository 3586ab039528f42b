"""The grader's words: why an answer needs a person, and what to know about a question."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import lru_cache

from konkyo._core import earlier
from konkyo._core.records import Reason, plain_number
from konkyo._grading.scales import Scale

FEWEST_EXAMPLES = 3
"""A score given fewer times than this is never given automatically."""

BLANK = Reason("blank", "The answer is blank.", "白紙の答案です。")
NOTHING_LEARNED = Reason(
    "not_learned",
    "The marked answers are too few or too alike to learn from.",
    "採点済みの答案が少なすぎるか、得点がすべて同じため、学習できません。",
)
SUGGESTED = Reason(
    "suggestion",
    "Suggested from the rubric alone, with no marks to check it against.",
    "採点基準だけから提案した得点です。採点済みの答案による確認はできていません。",
)
NONE_AUTOMATIC = Reason(
    "budget",
    "The marked answers cannot show that any automatic mark would stay within the error budget.",
    "採点済みの答案からは、自動採点の誤りが許容範囲に収まることを確かめられません。",
)
DRAWN = Reason(
    earlier.SAMPLE,
    "MARK NEXT: Konkyo drew this answer at random, to test the model on.",
    "【次に採点】モデルを確かめるために、無作為に選ばれた答案です。",
)
HELD_BACK = Reason(
    earlier.HELD_BACK,
    "The marked answers do not stand for these, so nothing is automatic until a random sample of them is marked.",
    "採点済みの答案がこれらの答案を代表していないため、無作為に選んだ答案を採点するまで、自動では確定しません。",
)


@lru_cache(maxsize=4096)
def doubtful(criterion: str, percent: int) -> Reason:
    return Reason(
        "low_confidence",
        f"Not sure enough to mark alone. The most doubtful criterion is {criterion} ({percent} % sure).",
        f"自動で確定できるほどの確信がありません。最も不確かな項目は {criterion}（確信度 {percent} %）です。",
    )


def rare_score(criterion: str, score: float, count: int) -> Reason:
    times = "once" if count == 1 else f"{count} times"
    return Reason(
        "rare_score",
        f"The score {plain_number(score)} on {criterion} was given only {times}, too seldom to give automatically.",
        f"{criterion} の {plain_number(score)} 点は {count} 件しか例がないため、自動では確定しません。",
    )


def unmarked_criterion(criterion: str) -> Reason:
    return Reason(
        "not_learned",
        f"No answer is marked on {criterion}, so a person must mark it.",
        f"{criterion} を採点した答案がないため、人が採点する必要があります。",
    )


def scale_notes(scales: Mapping[str, Scale]) -> Iterator[Reason]:
    for name, scale in scales.items():
        if not scale.seen:
            yield unmarked_criterion(name)
        elif len(scale.seen) == 1:
            score = plain_number(scale.seen[0])
            yield Reason(
                "one_score",
                f"Every marked answer has {score} on {name}, so no other score can be learned or given. "
                "Mark some answers that deserve another.",
                f"{name} は採点済みの答案がすべて {score} 点のため、ほかの得点は学習も付与もできません。"
                "別の得点に当たる答案も採点してください。",
            )
        else:
            pairs = zip(scale.levels, scale.counts, strict=True)
            if rare := ", ".join(str(plain_number(level)) for level, count in pairs if count < FEWEST_EXAMPLES):
                yield Reason(
                    "rare_score",
                    f"On {name}, fewer than {FEWEST_EXAMPLES} marked answers have the score {rare}. "
                    "Such a score is never given automatically.",
                    f"{name} の {rare} 点は採点例が {FEWEST_EXAMPLES} 件未満のため、自動では確定しません。",
                )
