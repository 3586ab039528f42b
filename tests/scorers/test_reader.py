"""The reader with its real model. The answers are synthetic and model-labelled."""

import os

import pytest

from konkyo import Answer, Grader, InputError, Result
from konkyo.scorers._reader.entailment import READER, load_entailment

CRITERION = {"description": "気圧が低いこと（1点）と、沸点が下がること（1点）を述べている。", "scores": [0, 1, 2]}
RUBRIC = {"questions": {"q1": {"prompt": "山で水が早く沸くのはなぜか。", "criteria": {"A": CRITERION}}}}
RIGHT = "山の上は寒くて、気圧が低くなり、沸点が下がるから。"
CLASS = [RIGHT, "気圧が低いから。", "風が強いから。", "空気がきれいだから。"]


@pytest.fixture(scope="module")
def unmarked():
    try:
        load_entailment(READER.repository, "cpu")
    except InputError:
        if os.environ.get("CI"):
            raise
        pytest.skip("The reader cannot be downloaded here.")
    return Grader.fit(CLASS, model="auto", rubric=RUBRIC, device="cpu")


def mark(grader, text, **options):
    return grader.predict([text], **options)[0].criteria["A"]


def quoted(text, spans):
    return [text[start:end] for start, end in spans]


def test_with_no_marks_it_only_suggests_and_shows_what_it_derived(unmarked):
    results = unmarked.grade(CLASS)
    assert [result.total for result in results] == [2, 1, 0, 0]
    assert {(result.decision, result.reasons[-1].code) for result in results} == {("review", "suggestion")}
    notes = {note.code: note.message_ja for note in unmarked.notes()["q1"]}
    assert unmarked.model == "reader"
    assert "「気圧が低い。」（1 点）「沸点が下がる。」（1 点）" in notes["derived_claims"]


def test_its_evidence_is_whole_phrases(unmarked):
    assert quoted(RIGHT, mark(unmarked, RIGHT).evidence) == ["気圧が低くなり", "沸点が下がるから"]


def test_it_says_which_claim_is_missing_and_which_words_contradict_one(unmarked):
    (missing,) = mark(unmarked, "気圧が低いから。").unmet
    assert (missing.claim, missing.contradicted_by) == ("沸点が下がる。", ())
    text = "気圧が低く、沸点が上がるから。"
    (result,) = unmarked.predict([text])
    (denied,) = result.criteria["A"].unmet
    assert (result.total, denied.claim) == (1, "沸点が下がる。")
    assert "上がる" in "".join(quoted(text, denied.contradicted_by))
    assert [reason.code for reason in result.reasons].count("guard.reversal") == 1
    assert Result.from_record(result.to_record()) == result


def test_marks_teach_it_but_never_to_credit_the_reverse(unmarked):
    places = ["山", "高地", "山頂", "高原", "峠", "富士山"]
    marked = [Answer(text=f"{place}は空気がうすく、沸点が変わるから。", scores={"A": 2}) for place in places]
    marked += [Answer(text=f"{place}は寒いから。", scores={"A": 0}) for place in places]
    taught = Grader.fit(marked, model="reader", rubric=RUBRIC, device="cpu")
    lenient = "高い所は空気がうすく、沸点が変わるから。"
    assert mark(unmarked, lenient).score < mark(taught, lenient).score == 2
    assert mark(taught, "山は気圧が高く、沸点が上がるから。").score == 0


@pytest.mark.parametrize(("other", "is_stopped"), [("売上が減少した。", False), ("社長が交代した。", True)])
def test_the_reverse_of_a_claim_needs_no_person_where_another_criterion_asks_for_it(unmarked, other, is_stopped):
    criteria = {"A": {"claims": ["売上が増加した。"]}, "B": {"claims": [other]}}
    grader = Grader.fit(["売上が減少した。"], model="reader", rubric={"questions": {"q1": {"criteria": criteria}}})
    (result,) = grader.predict(["今期は売上が減少した。"])
    assert result.criteria["A"].score == 0
    assert ("guard.reversal" in [reason.code for reason in result.reasons]) == is_stopped


def test_the_end_of_a_long_answer_is_read(unmarked):
    text = "きのうは家族と電車に乗って、遠くの町まで買い物に行きました。" * 40 + "気圧が低く、沸点が下がるから。"
    found = mark(unmarked, text)
    assert found.score == 2
    assert min(start for start, _ in found.evidence) >= text.index("気圧")


def test_a_saved_model_gives_the_same_results(unmarked, tmp_path, reader_folder):
    unmarked.save(tmp_path / "model")
    loaded = Grader.load(tmp_path / "model", device="cpu")
    assert (loaded.grade(CLASS), loaded.notes()) == (unmarked.grade(CLASS), unmarked.notes())
    with pytest.raises(InputError, match="other weights"):
        Grader.load(tmp_path / "model", reader=reader_folder)


@pytest.mark.parametrize(
    ("guide", "marks"),
    [
        (
            "①堤防が古かった（ダムがなかった）こと（2点）\n②川があふれて家が流されたこと（2点）。「川があふれた」だけなら1点。\n"
            "②は①ができている場合のみ。",
            {"ダムがなかったから。": 2, "堤防が古くて、川があふれた。": 3, "川があふれて家が流された。": 0},
        ),
        (
            "Any two of (1 mark each):\n- wages are low\n- land is cheap\n- a port is near\n"
            "The market is large (2 marks)",
            {"Wages are low, land is cheap and a port is near.": 2, "Land is cheap and the market is large.": 3},
        ),
    ],
    ids=["ja", "en"],
)
def test_it_scores_by_a_guides_wordings_levels_conditions_and_caps(unmarked, guide, marks):
    rubric = {"questions": {"q1": {"criteria": {"A": {"description": guide, "scores": [0, 1, 2, 3, 4]}}}}}
    grader = Grader.fit(list(marks), model="reader", rubric=rubric, device="cpu")
    assert [result.total for result in grader.predict(list(marks))] == list(marks.values())
