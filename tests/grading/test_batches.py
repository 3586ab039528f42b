"""From Python: automatic marks only for answers that are like the sample, and the way on where they are not."""

import json
import pickle
import random
from dataclasses import replace

import pytest
from english import english_answers

from konkyo import Budget, Grader

POOL = list({answer.text: answer for answer in english_answers(3000)}.values())
WEAK = [answer for answer in POOL[200:] if not answer.scores["pressure"]]


def bare(answers):
    return [replace(answer, scores={}) for answer in answers]


def automatic(results):
    return sum(result.decision == "auto" for result in results)


def drawn(results):
    return {result.id for result in results if result.reasons and result.reasons[0].code == "sample"}


def said(results):
    return " ".join(note.message for note in results.notes()["q1"])


def with_marks(answers, ids):
    truth = {answer.id: answer for answer in POOL}
    return [truth[answer.id] if answer.id in ids else answer for answer in answers]


@pytest.fixture(scope="module")
def grader():
    return Grader.fit(POOL[:200], model="quick")


def test_a_first_class_teaches_and_a_drawn_sample_then_allows_automatic_marks():
    sheet = [*POOL[:100], *bare(POOL[100:600])]
    first = Grader.fit(sheet, model="quick")
    results = first.grade(sheet)
    assert (automatic(results), len(drawn(results))) == (0, 90)
    assert "lie together" in said(results)
    assert "at most" not in said(results)
    right = [result.total == sum(answer.scores.values()) for result, answer in zip(results, POOL, strict=False)]
    assert sum(right) > 570
    assert all(result.criteria["pressure"].evidence for result in results[100:] if result.criteria["pressure"].score)
    assert not automatic(first.grade([POOL[700].text]))

    sheet = with_marks(sheet, drawn(results))
    for again, condition in ((first, "fresh random sample"), (Grader.fit(sheet, model="quick"), "lie scattered")):
        results = again.grade(sheet)
        assert automatic(results) > 300
        assert condition in said(results)
        assert "at most 10%" in said(results)


def test_the_users_word_is_taken_unless_the_answers_plainly_contradict_it():
    sheet = [*POOL[:100], *bare(POOL[100:400])]
    results = Grader.fit(sheet, model="quick", marks_are_random=True).grade(sheet)
    assert automatic(results) > 200
    assert "You stated" in said(results)
    sheet = [*WEAK[:100], *bare(POOL[:200])]
    assert not automatic(Grader.fit(sheet, model="quick", marks_are_random=True).grade(sheet))


def test_weak_answers_marked_here_and_there_are_remembered_as_no_sample(tmp_path):
    sheet = [*WEAK[:100], *bare(POOL[:200])]
    Grader.fit(random.Random(0).sample(sheet, 300), model="quick").save(tmp_path)
    loaded = Grader.load(tmp_path)
    assert "no random sample" in loaded.notes()["q1"][0].message
    assert not automatic(loaded.grade(bare(WEAK[100:110])))


def test_a_limit_is_promised_only_for_a_batch_that_is_large_enough_to_compare(grader):
    assert "No limit is promised" in grader.notes()["q1"][0].message
    many, few = grader.grade(bare(POOL[200:400])), grader.grade(bare(POOL[200:299]))
    assert min(automatic(many) / 200, automatic(few) / 99) > 0.8
    assert ("at most 10%" in said(many), "at most 10%" in said(few)) == (True, False)
    assert said(pickle.loads(pickle.dumps(many))) == said(many)


def test_a_drifted_batch_waits_for_a_fresh_sample_which_sets_its_threshold(grader):
    batch = bare(WEAK[:250])
    results = grader.grade(batch)
    assert (automatic(results), len(drawn(results))) == (0, 60)
    assert not automatic(grader.grade(batch[:60]))
    assert not automatic(grader.predict(WEAK[:250]))
    marked = with_marks(batch, drawn(results))
    assert automatic(grader.grade(marked)) > 150
    # The same answers, from a marker who now disagrees with the model.
    stricter = [replace(a, scores={**a.scores, "boiling": 0}) if a.scores else a for a in marked]
    assert not automatic(grader.grade(stricter))


def test_keys_and_blanks_are_settled_whatever_the_sample():
    rubric = {"questions": {"q2": {"criteria": {"score": {"scores": [0, 1], "key": {"accept": ["oxygen"]}}}}}}
    keyed = [replace(POOL[n], question="q2", text="oxygen", scores={"score": 1} if n < 30 else {}) for n in range(90)]
    sheet = [*POOL[:100], *bare(POOL[100:300]), replace(POOL[300], text="", scores={}), *keyed]
    results = Grader.fit(sheet, model="quick", rubric=rubric).grade(sheet)
    assert (automatic(results[:300]), results[300].decision, automatic(results[301:])) == (0, "auto", 60)


def test_a_limit_of_zero_asks_for_no_sample(grader):
    assert not drawn(grader.grade(bare(WEAK[:250]), budget=Budget(max_error=0)))


def test_a_model_with_no_record_of_its_sample_promises_nothing_and_stops_at_evident_drift(grader, tmp_path):
    grader.save(tmp_path)
    manifest = json.loads((tmp_path / "konkyo.json").read_text())
    del manifest["questions"][0]["sample"]
    (tmp_path / "konkyo.json").write_text(json.dumps(manifest | {"version": 2}))
    older = Grader.load(tmp_path)
    results = older.grade(bare(POOL[200:400]))
    assert list(results) == list(grader.grade(bare(POOL[200:400])))
    assert "No limit is promised" in said(results)
    assert not automatic(older.grade(bare(WEAK[:250])))
