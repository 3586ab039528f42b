"""Who is named in a simulated team, whose answers and model are made up."""

import numpy as np
import pytest

from konkyo._marking.doubts import doubt_of
from konkyo._marking.markers import PersonsMark, figures_of_markers

LEVELS = np.arange(4)
TEAM = "ABCDE"


def team(seed, faults, *, each=200, strong="", second=False, question="q"):
    """The model sees an answer's worth through noise, and a sound marker through far less."""
    rng, marks = np.random.default_rng(seed), []

    def mark(marker, worth, late):
        score, (fault, share) = int(np.clip(round(worth + rng.normal(0, 0.1)), 0, 3)), faults.get(marker, ("", 0))
        if rng.random() >= share or (fault == "tiring" and not late):
            return score
        return int(rng.integers(4)) if fault == "careless" else int(np.clip(score + (fault != "harsh") * 2 - 1, 0, 3))

    for answer in range(each * len(TEAM)):
        marker = TEAM[answer % len(TEAM)]
        worth = rng.normal(1.5 + 0.7 * (marker == strong), 0.9)
        seen = 1.5 + 0.75 * (worth - 1.5 + rng.normal(0, 0.52))
        weights = np.exp(-(((LEVELS - seen) / 0.54) ** 2) / 2)
        chances = {"score": dict(enumerate((weights / weights.sum()).round(2).tolist()))}
        for who in [marker, *rng.permutation([*TEAM.replace(marker, "")]).tolist()[: int(second)]]:
            marks.append(PersonsMark(who, question, answer, {"score": mark(who, worth, answer > each * 2.5)}, chances))
    return marks


def named(marks):
    return {marker.name: marker.named for marker in figures_of_markers(marks) if marker.named}


def test_the_lenient_and_the_careless_are_named_nine_times_in_ten_and_the_sound_once_in_twenty():
    runs = [named(team(seed, {"A": ("lenient", 0.2), "B": ("careless", 0.1)}, second=True)) for seed in range(20)]
    assert sum(run.get("A") == "lenient" for run in runs) >= 18
    assert sum(run.get("B") == "careless" for run in runs) >= 18
    assert sum(bool(run.keys() - {"A", "B"}) for run in runs) <= 1


def test_a_marker_who_got_the_stronger_answers_is_not_lenient():
    teams = [figures_of_markers(team(seed, {}, strong="A")) for seed in range(10)]
    assert sum(any(marker.named for marker in markers) for markers in teams) <= 1
    own = [marker.leniency for markers in teams for marker in markers if marker.name == "A"]
    assert sum(leniency.interval[0] <= 0 <= leniency.interval[1] for leniency in own) >= 9


def test_a_very_harsh_marker_does_not_make_the_others_lenient():
    harsh, *others = figures_of_markers(team(0, {"C": ("harsh", 0.8)}))
    assert (harsh.name, harsh.named, harsh.leniency.interval[1] < -0.5) == ("C", "harsh", True)
    assert [(marker.named, abs(marker.leniency.points) < 0.12) for marker in others] == [(None, True)] * 4


def test_a_drift_shows_over_time():
    first, _, _, last = figures_of_markers(team(1, {"A": ("tiring", 0.6)}))[0].over_time
    assert first.interval[0] < 0 < first.interval[1] < last.interval[0]


def test_whoever_marks_a_question_alone_or_with_no_model_is_only_counted():
    alone = [mark._replace(marker="Z") for mark in team(0, {"A": ("lenient", 1)}, each=20, question="other")]
    unjudged = [PersonsMark(name, "drawing", 1, {"score": 1}, {}) for name in "XY"]
    found = {marker.name: marker for marker in figures_of_markers([*team(0, {}, each=40), *alone, *unjudged])}
    assert (found["Z"].marks, found["Z"].leniency, found["Z"].named) == (100, None, None)
    assert (found["X"].shared, found["X"].with_others, found["X"].with_model) == (1, 1, None)
    assert [marker.marks for marker in figures_of_markers(unjudged)] == [1, 1]


@pytest.mark.parametrize("levels", [3, 101])
def test_doubt_rises_with_the_distance_from_the_model_and_with_marks_against(levels):
    weights = np.exp(-4 * np.arange(levels) / levels)
    chances = {"score": dict(enumerate(weights / weights.sum()))}
    near, far = (doubt_of({"score": score}, chances) for score in (levels // 4, levels - 1))
    assert near < 0.7 < 0.9 < far
    assert doubt_of({"score": levels - 1}, chances, agreeing=9) == far
    assert doubt_of({"score": levels // 4}, chances, against=3) > 0.9
