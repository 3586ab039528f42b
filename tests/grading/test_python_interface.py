import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from english import english_answers

from konkyo import Answer, Budget, Grader, InputError, decide, metrics, read_sheet
from konkyo._demo import demo_sheet

MARKED = english_answers(80)


@pytest.fixture(scope="module")
def grader():
    return Grader.fit(MARKED, model="quick")


@pytest.mark.parametrize("options", [{}, {"dtype_backend": "numpy_nullable"}, {"dtype": str}, {"index_col": "ID"}])
def test_a_frame_reads_as_its_file(options, demo_answers):
    frame = pd.read_csv(demo_sheet(), **({"dtype": {"ID": str}} | options))
    assert list(read_sheet(frame)) == demo_answers


def test_a_frame_of_json_records_reads_as_its_file(tmp_path, demo_answers):
    path = tmp_path / "answers.jsonl"
    path.write_text("".join(json.dumps(answer.to_record()) + "\n" for answer in demo_answers))
    assert list(read_sheet(pd.read_json(path, lines=True, dtype=False))) == demo_answers


def test_results_join_to_the_rows_that_they_came_from(grader):
    texts = ["the air pressure is lower", None, "it is very cold there", np.nan]
    frame = pd.DataFrame({"id": ["a", None, "c", "d"], "answer": texts}, index=[30, 20, 10, 0])
    joined = frame[["answer"]].join(grader.grade(frame).to_frame(), how="inner")
    assert joined[["id", "pressure_score"]].to_dict("index") == {
        30: {"id": "a", "pressure_score": 1},
        10: {"id": "c", "pressure_score": 0},
        0: {"id": "d", "pressure_score": 0},
    }
    assert all(quote in texts[0] for quote in joined["pressure_evidence"][30])


def test_a_reordered_list_refuses_to_become_a_frame(grader):
    results = grader.predict(MARKED[:5])
    results.reverse()
    with pytest.raises(InputError, match="to_frame first"):
        results.to_frame()


def test_predict_ignores_marks_and_takes_strings(grader):
    contrary = [replace(a, scores={name: 1 - score for name, score in a.scores.items()}) for a in MARKED[:9]]
    from_strings = grader.predict(pd.Series([answer.text for answer in contrary]))
    assert [r.criteria for r in grader.predict(contrary)] == [r.criteria for r in from_strings]
    assert [r.total for r in from_strings] == [sum(answer.scores.values()) for answer in MARKED[:9]]


def test_an_explanation_draws_a_students_markup_as_text(grader):
    picture = grader.explain("<script>alert(1)</script> the air pressure is lower")._repr_html_()
    assert "<script" not in picture
    assert picture.count(">pressure</span>") == 2


@pytest.mark.parametrize("text", ["", "anything"])
def test_what_was_not_learned_rests_on_no_word(text):
    grader = Grader.fit([replace(a, scores={**a.scores, "same": 1}) for a in MARKED], model="quick")
    explanation = grader.explain(text)["same"]
    assert (explanation.top(), metrics.removal_ratio(explanation)) == ([], 1)


@pytest.mark.parametrize(
    ("call", "mend"),
    [
        (lambda g: Grader.fit("answers.csv"), "read_sheet"),
        (lambda g: Grader.fit(MARKED, model=3), "Give a name"),
        (lambda g: Grader.fit(MARKED, model="quick", rubric=[1]), "a dict"),
        (lambda g: Grader.fit(MARKED, model="quick", rubric={"criteria": {}}), "Move it under"),
        (lambda g: Grader.fit(MARKED, model="quick", budget=0.05), "Budget"),
        (lambda g: Grader.fit(MARKED, model="quick", seed="1"), "whole number"),
        (lambda g: Grader.fit([Answer(text="a", scores={"A": "two"})], model="quick"), "Give a number"),
        (lambda g: g.predict("one answer"), "a list"),
        (lambda g: g.predict([3]), "as a string"),
        (lambda g: g.explain(["a"]), "as a string"),
        (lambda g: g.explain("a", method="attention"), "contribution"),
        (lambda g: g.save(None), "Give a path"),
        (lambda g: read_sheet([1]), "Give a path"),
        (lambda g: Budget(max_error="5%"), "0.05"),
        (lambda g: metrics.qwk([1], [1, 2]), "one score an answer"),
        (lambda g: metrics.qwk([1, None], [1, 2]), "Leave out"),
        (lambda g: metrics.span_f1([(0, 1)], [(0, 1)]), "one list of spans an answer"),
        (lambda g: metrics.sufficiency(g.explain("a")), "one criterion's"),
        (lambda g: decide.threshold([0.5, 2], [0, 1]), "from 0 to 1"),
        (lambda g: decide.threshold([0.5], [0], 0.05), "Budget"),
    ],
)
def test_a_bad_argument_is_refused_with_its_mend(grader, call, mend):
    with pytest.raises(InputError, match=mend):
        call(grader)


def test_describing_every_model_and_marking_with_quick_load_no_torch_or_pandas():
    code = (
        "import sys, konkyo; from konkyo.scorers._registry import model_names, scorer_class;"
        "[scorer_class(name).info for name in model_names()]; konkyo.metrics.qwk; konkyo.explain.occlusion;"
        "konkyo.Grader.fit([konkyo.Answer(text='ab'[n % 2], scores={'A': n % 2}) for n in range(9)], model='quick');"
        "print({'torch', 'pandas'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
