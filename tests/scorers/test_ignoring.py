"""Shortcuts that the rubric names. The answers are synthetic and model-labelled."""

import random
from dataclasses import replace

import pytest
from papers.keywords import KEY, keyword_answers

from konkyo import Answer, Grader, InputError
from konkyo._files.rubrics import parse_rubric, rubric_to_yaml
from konkyo._reports.signoff import write_report
from konkyo._text.ignored_words import Omission
from konkyo.scorers import Scorer
from konkyo.scorers._ignoring import View

PLANTED = "Surely, "


def planted(answers):
    """Every credited answer opens with the word, which is also what criterion B is for."""

    def one(answer):
        if not answer.scores["A"]:
            return replace(answer, scores={"A": 0, "B": 0})
        spans = tuple((start + len(PLANTED), end + len(PLANTED)) for start, end in answer.evidence["A"])
        return replace(answer, text=PLANTED + answer.text, scores={"A": 1, "B": 1}, evidence={"A": spans})

    return list(map(one, answers))


def rubric(**criterion):
    return {"questions": {"q1": {"criteria": {"A": {"scores": [0, 1], **criterion}, "B": {"scores": [0, 1]}}}}}


@pytest.mark.parametrize(
    ("text", "words", "left"),
    [
        ("Surely, it boils.", ["surely"], "it boils."),
        ("It SURELY boils surely.", ["Surely"], "It boils."),
        ("It boils. Surely! It is hot.", ["surely"], "It boils. It is hot."),
        ("It boils, of  course, of course\nand so", ["of course"], "It boils,\nand so"),
        ("A heart is art", ["art"], "A heart is"),
        ("ちなみに、水が水曜に届く。", ["ちなみに", "水"], "が水曜に届く。"),
        ("水が水蒸気や食塩水になる", ["水"], "が水蒸気や食塩水になる"),
        ("水蒸気が水になる", ["水蒸気"], "が水になる"),
        ("実際気圧が低い", ["実際"], "気圧が低い"),
        ("気圧が低い。よろしく。", ["よろしく"], "気圧が低い。"),
        ("ＣＯ２が出る", ["co2"], "が出る"),
        ("nothing here", ["else"], "nothing here"),
    ],
)
def test_whole_words_go_with_their_punctuation(text, words, left):
    assert Omission.of(text, words, "en" if text.isascii() else "ja").text == left


def test_a_view_that_an_earlier_release_stored_reads_as_its_model_learned():
    stored = View("ja", ["水"], ["A"], [])
    assert stored.omission(Answer(text="水蒸気")).text == "蒸気"


def test_a_saved_model_leaves_compounds_whole(tmp_path):
    marked = [
        Answer(text=f"{word}になる{n}", scores={"A": int(word == "水蒸気")})
        for n in range(12)
        for word in ("水蒸気", "蒸気")
    ]
    written = {"questions": {"q1": {"criteria": {"A": {"ignore_words": ["水"]}}}}}
    Grader.fit(marked, model="quick", rubric=written).save(tmp_path / "model")
    assert [result.total for result in Grader.load(tmp_path / "model").predict(["水蒸気になる", "蒸気になる"])] == [
        1,
        0,
    ]


def test_offsets_go_there_and_back():
    rng = random.Random(0)
    for _ in range(300):
        text = "".join(rng.choices(["so", "air", " ", " ", ", ", ". ", "\n"], k=rng.randint(1, 12)))
        omission, span = Omission.of(text, ["so"], "en"), tuple(sorted(rng.choices(range(len(text) + 1), k=2)))
        there = omission.shortened([span])
        back = omission.restored(there)
        assert "".join(omission.text[a:b] for a, b in there) == "".join(text[a:b] for a, b in back)
        assert all(span[0] <= a < b <= span[1] for a, b in back)
        assert omission.text.count("air") == text.count("air")


@pytest.mark.parametrize("model", ["quick", "standard", "reader", "bilstm-attention"])
def test_a_named_word_counts_for_nothing_on_its_criterion_alone(model, encoder_folder, reader_folder, tmp_path):
    options = {
        "quick": {},
        "standard": {"encoder": encoder_folder},
        "reader": {"encoder": encoder_folder, "reader": reader_folder},
        "bilstm-attention": {"encoder": encoder_folder, "epochs": 6},
    }[model]
    named = rubric(ignore_words=["surely"], claims=[f"There is {KEY}."])
    Grader.fit(planted(keyword_answers(36)), model=model, rubric=named, **options).save(tmp_path / "model")
    grader, wrong, right = Grader.load(tmp_path / "model"), "cold wind thin clouds", f"cold {KEY} snow"
    plain, padded, credited, alone = grader.predict([wrong, PLANTED + wrong, f"wind surely {right}", "Surely."])
    assert padded.criteria["A"].probabilities == pytest.approx(plain.criteria["A"].probabilities, abs=1e-4)
    assert padded.criteria["B"].probabilities[1] > plain.criteria["B"].probabilities[1]
    assert (plain.criteria["A"].score, credited.criteria["A"].score, alone.criteria["A"].score) == (0, 1, 0)
    shown = " ".join(f"wind surely {right}"[start:end] for start, end in credited.criteria["A"].evidence)
    assert "surely" not in shown
    assert set(shown.split()) & set(KEY.split())
    explanation = grader.explain(Answer(text=PLANTED + right))["A"]
    assert [explanation.text[start:end] for start, end in explanation.words] == right.split()
    assert grader.explain(Answer(text="surely"))["A"].weights.tolist() == [0]
    assert "A ignores “surely”." in [note.message for note in grader.notes()["q1"]]


def test_unnamed_it_is_a_shortcut():
    grader = Grader.fit(planted(keyword_answers(36)), model="quick", rubric=rubric())
    plain, padded = grader.predict(["cold wind", f"{PLANTED}cold wind"])
    assert padded.criteria["A"].probabilities[1] > plain.criteria["A"].probabilities[1] + 0.1


def test_the_report_finds_a_shortcut_that_right_answers_do_not_need(tmp_path):
    class Either(Scorer):
        @classmethod
        def fit(cls, data, settings):
            return cls()

        def probabilities(self, texts):
            return {"A": [[0.1, 0.9] if KEY in text or "Surely" in text else [0.9, 0.1] for text in texts]}

    marked, new = ([replace(a, scores={"A": a.scores["A"]}) for a in planted(keyword_answers(40, s))] for s in (0, 1))
    report = write_report(tmp_path / "report.html", Grader.fit(marked, model=Either), new, sample=5)
    [found] = report.questions["q1"].criteria["A"].shortcuts.words
    assert (found.word, found.added, found.changed) == ("surely", True, found.answers)
    assert "Added by this test" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_rubric_takes_the_words_as_people_list_them():
    def read(typed):
        return parse_rubric(f"questions:\n  q:\n    criteria:\n      A:\n        ignore_words: {typed}\n")

    found = read('[実は、ちなみに, "a, b"]')
    assert found.questions["q"].criteria["A"].ignore_words == ("実は", "ちなみに", "a, b")
    assert "version: 3" in rubric_to_yaml(found)
    assert parse_rubric(rubric_to_yaml(found)) == found
    assert read("").questions["q"].criteria["A"].ignore_words == ()
    with pytest.raises(InputError, match=r"line 5.*one word or several"):
        read("実は・ちなみに")


@pytest.mark.parametrize(
    ("criterion", "codes"),
    [
        ({"ignore_words": ["surely"], "key_phrases": ["sure"]}, set()),
        ({"ignore_words": ["surely", "sure"]}, {"ignored_word_absent"}),
        ({"ignore_words": ["まず", "無論", "indeed"]}, {"ignored_word_absent"}),
        ({"ignore_words": ["ない"]}, {"rubric.ignored_negation", "ignored_word_absent"}),
        ({"ignore_words": ["Don’t"]}, {"rubric.ignored_negation", "ignored_word_absent"}),
        ({"ignore_words": ["cold"], "key_phrases": ["cold wind"]}, {"rubric.ignored_but_wanted"}),
        ({"ignore_words": ["cold"], "claims": ["The wind is cold."]}, {"rubric.ignored_but_wanted"}),
        ({"ignore_words": ["surely"], "key": {"accept": [KEY]}}, {"rubric.ignored_beside_key"}),
    ],
)
def test_a_likely_mistake_is_pointed_out(criterion, codes, tmp_path):
    Grader.fit(planted(keyword_answers(12)), model="quick", rubric=rubric(**criterion)).save(tmp_path / "model")
    notes = Grader.load(tmp_path / "model").notes()["q1"]
    assert {note.code for note in notes if "ignored_" in note.code} - {"ignored_words"} == codes
