"""Answer keys in a grader: alone, beside a learned criterion, and against a person's marks."""

from dataclasses import replace

from papers.keywords import KEY, keyword_answers

from konkyo import Answer, Budget, Grader

TERM = {"scores": [0, 2], "key": {"accept": ["光合成"], "spelling": "loose"}}
DENSITY = {"scores": [0, 1], "key": {"number": 2.5, "unit": "g/cm3"}}


def fit(answers, **criteria):
    return Grader.fit(answers, model="quick", rubric={"questions": {"q1": {"criteria": criteria}}})


def outcomes(grader, texts, **options):
    return [(result.total, result.decision) for result in grader.grade(texts, **options)]


def test_a_key_needs_no_marks_and_hands_over_what_it_cannot_settle(tmp_path):
    texts = ["光合成です。", "光合性", "光合成か呼吸", ""]
    fit(texts, term=TERM).save(tmp_path / "model")
    grader = Grader.load(tmp_path / "model")
    results = grader.grade(texts, method="saliency")
    assert [result.decision for result in results] == ["auto", "review", "review", "auto"]
    assert (grader.model, results[0].total, results[0].criteria["term"].by_key) == ("key", 2, True)
    assert all(result.reasons[0].code.startswith("key.") for result in results[1:3])
    assert outcomes(grader, texts[:1], budget=Budget(max_error=0)) == [(2, "review")]
    assert grader.explain(texts[0])["term"].top(1)[0][0] in "光合成"


def test_a_saved_key_keeps_how_strict_it_is(tmp_path):
    found = []
    for spelling in (None, "exact", "loose"):
        fit(["おだ"], term={"key": {"accept": ["おだ"], "spelling": spelling}}).save(tmp_path / "model")
        found += outcomes(Grader.load(tmp_path / "model"), ["オダ"])
    assert found == [(1, "review"), (0, "auto"), (1, "auto")]


def test_a_key_with_no_scores_is_worth_one_point():
    assert outcomes(fit(["光合成"], term={"key": TERM["key"]}), ["光合成"]) == [(1, "auto")]


def test_an_answer_that_a_person_marked_otherwise_is_not_left_to_the_key():
    grader = fit([Answer(text="2.4 g/cm3", scores={"A": 1})], A=DENSITY)
    assert outcomes(grader, ["2.4 g/cm3", "2.5 g/cm3"]) == [(0, "review"), (1, "auto")]
    assert "key.disputed" in [note.code for note in grader.notes()["q1"]]


def test_a_key_that_the_marks_keep_contradicting_settles_nothing():
    marked = [Answer(text=f"{value} g/cm3", scores={"A": int(value == 25)}) for value in (25, 2.5, 3, 4)]
    assert outcomes(fit(marked, A=DENSITY), ["7 g/cm3"]) == [(0, "review")]


def test_a_key_and_a_learned_criterion_mix():
    marked = [replace(answer, evidence={}) for answer in keyword_answers(64)]
    grader = fit(marked, A={"scores": [0, 1]}, B=DENSITY)
    sentence, known = grader.grade([f"cold wind {KEY} snow peak", Answer(text="2.5 g/cm3", scores={"A": 0})])
    assert (sentence.criteria["A"].score, sentence.criteria["B"].by_key, sentence.decision) == (1, True, "review")
    assert (known.total, known.decision, known.criteria["A"].by_person) == (1, "auto", True)
