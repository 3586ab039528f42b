"""Marking in groups, through the routes that the grid's pages use."""

import itertools
import json
import shutil
import threading
from collections import Counter
from contextlib import closing, suppress

import httpx
import pytest
from app.classroom import RUBRIC, Class, client_at, server, sheet, texts, truth, wait_for

from konkyo._core.errors import InputError
from konkyo._core.messages import Text
from konkyo._exam import settings, training
from konkyo._exam.ledger import answer_of, criteria_of
from konkyo._exam.store import Exam
from konkyo._exam.training import record_failure

SCALE_ALONE = {"questions": {"q1": {"criteria": {"A": {"scores": [0, 1]}, "B": {"scores": [0, 2]}}}}}
BOILING = {
    "questions": {
        "q1": {
            "model_answers": ["気圧が低く、沸点が下がるから。"],
            "criteria": {"score": {"scores": [0, 1], "claims": ["沸点が下がる。"]}},
        }
    }
}


def suggested(card):
    return {name: own["score"] for name, own in card["suggested"].items()}


@pytest.fixture
def group(client):
    return Class.starting(client, sheet(texts()))


def test_every_answer_is_shown_once_and_none_is_marked_by_the_model(client, learn):
    answers = [*texts(72), *texts(72)[:5], "", " "]
    group, shown, kinds = Class.starting(client, sheet(answers)), Counter(), set()
    while (screen := group.screen())["cards"]:
        assert len(screen["cards"]) <= 12
        assert screen["progress"]["marked"] == shown.total() and screen["progress"]["automatic"] == 2
        shown.update({card["text"].strip(): card["copies"] for card in screen["cards"]})
        kinds.add(screen["kind"])
        assert group.confirm(screen["cards"]).status_code == 201
        learn(group)
    assert shown == Counter(text.strip() for text in answers[:-2])
    assert {"alike", "sure"} <= kinds
    assert group.progress()["stage"] == "done"
    assert {row["how"] for row in group.table("history.csv")} == {"group", "identical", "auto"}
    assert group.call("GET", "exports/report.html").status_code == 200


def test_with_a_scale_alone_the_next_screen_learns_before_any_model_has(client):
    group = Class.starting(client, sheet(texts()), SCALE_ALONE)
    first = group.screen()["cards"]
    assert [card["suggested"] for card in first] == [{}] * 12
    right = []
    while cards := group.screen()["cards"]:
        right += [suggested(card) == truth(card["text"]) for card in cards]
        group.confirm(cards)
    # The commonest pair of scores would be right one time in four.
    assert sum(right[12:]) > 0.7 * len(right[12:])


def test_claims_alone_give_the_first_screen_rough_scores(client):
    criterion = {"scores": [0, 1, 2, 3], "claims": ["空気が膨張する。", {"text": "温度が下がる。", "points": 2}]}
    scores = {"空気が膨張するから。": 1, "温度が下がるから。": 2, "空気が膨張し、温度が下がる。": 3, "風が吹く。": 0}
    group = Class.starting(client, sheet(scores), {"questions": {"q1": {"criteria": {"A": criterion}}}})
    assert {card["text"]: suggested(card)["A"] for card in group.screen()["cards"]} == scores


def test_suggestions_keep_to_the_scores_that_a_guide_s_parts_add_up_to_until_a_person_often_gives_another(client):
    criterion = {"scores": [0, 1, 2, 3, 4], "description": "Says that air expands (2 points). Names dew (2 points)."}
    rubric = {"questions": {"q1": {"model_answers": texts(1), "criteria": {"A": criterion}}}}
    group = Class.starting(client, sheet(texts(40)), rubric)
    assert {suggested(card)["A"] for card in group.screen()["cards"]} <= {0, 2, 4}
    for _ in range(2):
        group.confirm(group.screen()["cards"], lambda text: {"A": 3})
    assert 3 in {suggested(card)["A"] for card in group.screen()["cards"]}


def test_a_sentence_with_one_slip_is_offered_one_step_less_than_full_marks(client):
    criterion = {"scores": [0, 1, 2, 3], "key": {"accept": ["She has lived here since May."]}}
    scores = {"She has livd here since May.": 2, "She is May.": 0}
    group = Class.starting(client, sheet(scores), {"questions": {"q1": {"criteria": {"A": criterion}}}})
    assert {card["text"]: suggested(card)["A"] for card in group.screen()["cards"]} == scores


def test_a_key_marks_the_class_at_once_and_only_its_doubts_are_shown(client):
    rubric = {"questions": {"q1": {"criteria": {"score": {"scores": [0, 1], "key": {"accept": ["光合成"]}}}}}}
    group = Class.starting(client, sheet(["光合成", "光合成", "光合成。", "", "光合成か呼吸"]), rubric)
    screens = {}
    while (screen := group.screen())["cards"]:
        assert not screen["progress"]["learning"]
        screens[screen["kind"]] = screen["cards"]
        group.confirm(screen["cards"], lambda text: {"score": 0})
    assert (list(screens), group.progress()["automatic"]) == (["doubtful"], 4)
    assert [row["Konkyo: total"] for row in group.table("marks.csv")] == ["1", "1", "1", "0", "0"]
    (doubtful,) = screens["doubtful"]
    assert (doubtful["text"], doubtful["reasons"][0]["code"][:4]) == ("光合成か呼吸", "key.")


def test_a_reversed_answer_is_kept_from_its_look_alikes_before_any_model_has_read_it(client):
    right, reversed_ = ["気圧が低く、沸点が下がるから。", "沸点が下がるため。"], "気圧が低く、沸点が下がらないから。"
    group, screens = Class.starting(client, sheet([*right, reversed_]), BOILING), {}
    while (screen := group.screen())["cards"]:
        screens[screen["kind"]] = {card["text"]: [r["code"] for r in card["reasons"]] for card in screen["cards"]}
        group.confirm(screen["cards"], lambda text: {"score": int(text in right)})
    assert screens == {"alike": {text: [] for text in right}, "reversed": {reversed_: ["guard.reversal"]}}


def test_a_reversed_answer_is_offered_full_marks_only_once_its_kind_has_had_them(client):
    denying = [f"山{n}では気圧が低く、沸点が下がらないから。" for n in range(4)]
    group = Class.starting(client, sheet([*denying, "山では気圧が低く、沸点が下がるから。"]), BOILING)
    group.confirm(group.screen()["cards"], lambda text: {"score": 1})
    for offered in (0, 0, 1, 1):
        screen = group.screen()
        assert (screen["kind"], suggested(screen["cards"][0])) == ("reversed", {"score": offered})
        group.confirm(screen["cards"][:1], lambda text: {"score": 1})


def test_suggestions_follow_a_rename_an_undoing_and_a_new_scale(client, learn):
    group = Class.starting(client, sheet(texts(60)))
    action = group.confirm(group.answers()[:30]).json()["id"]
    learn(group)
    assert group.rename("A", "Air").is_success
    screen = group.screen()
    assert screen["kind"] == "sure"
    assert all(suggested(card)["Air"] == truth(card["text"])["A"] for card in screen["cards"])
    assert group.signed(f"history/{action}/undo").is_success and group.progress()["learning"]
    learn(group)
    rubric = group.ok("GET", "")["rubric"]
    rubric["questions"]["q1"]["criteria"]["B"]["scores"] = [0, 5]
    group.ok("PUT", "rubric", content=json.dumps(rubric))
    screen = group.screen()
    assert screen["kind"] == "alike" and {suggested(card)["B"] for card in screen["cards"]} <= {0, 5}


def test_key_phrases_stay_the_evidence_once_a_model_has_learned_from_a_few_marks(client, learn):
    group = Class.starting(client, sheet(texts(60)))
    group.confirm(group.answers()[:30])
    learn(group)
    quoted = set()
    while cards := group.screen()["cards"]:
        quoted |= {card["text"][slice(*span)] for card in cards for span in card["suggested"]["A"]["evidence"]}
        group.confirm(cards)
    assert quoted == {"expands"}


def test_a_learned_criterion_never_quotes_anothers_words(client, learn):
    criteria = {
        n: {k: own[k] for k in ("description", "scores")} for n, own in RUBRIC["questions"]["q1"]["criteria"].items()
    }
    together = [text for text in texts() if ("expands" in text) == ("condenses" in text)]
    group = Class.starting(client, sheet(together), {"questions": {"q1": {"criteria": criteria}}})
    group.confirm(group.answers()[:30])
    learn(group)
    quoted = {"A": "", "B": ""}
    while cards := group.screen()["cards"]:
        for card, name in itertools.product(cards, quoted):
            quoted[name] += " ".join(card["text"][slice(*span)] for span in card["suggested"][name]["evidence"])
        group.confirm(cards)
    assert ("expands" in quoted["A"], "condenses" in quoted["B"]) != (False, False)
    assert "condenses" not in quoted["A"] and "expands" not in quoted["B"]


def test_credit_with_no_words_to_show_for_it_is_never_likely(client, learn, monkeypatch):
    monkeypatch.setattr("konkyo._exam.training.without_strays", lambda *_: ())
    group = Class.starting(client, sheet(text.replace("expands", "swells") for text in texts()))
    group.confirm(group.answers()[:60], lambda text: truth(text.replace("swells", "expands")))
    learn(group)
    kinds = {0: set(), 1: set()}
    while (screen := group.screen())["cards"]:
        for card in screen["cards"]:
            kinds[suggested(card)["A"]].add(screen["kind"])
        group.confirm(screen["cards"], lambda text: truth(text.replace("swells", "expands")))
    assert "sure" in kinds[0] and kinds[1] == {"doubtful"}


def test_cards_that_are_put_off_come_last_and_a_screen_can_be_had_again(group):
    first = [card["id"] for card in group.screen()["cards"]]
    while not {card["id"] for card in group.screen(later=first[:2])["cards"]} & set(first[:2]):
        assert [card["id"] for card in group.screen(card=first[1::-1])["cards"]] == first[1::-1]
        group.confirm(group.screen(later=first[:2])["cards"])
    assert group.progress()["left"] == 2


def test_two_markers_get_different_screens_until_nothing_else_is_left(client):
    group = Class.starting(client, sheet(texts(24)))
    one, other = (group.screen(marker=name)["cards"] for name in ("one", "other"))
    assert len({card["id"] for card in (*one, *other)}) == 24
    assert group.screen(marker="one")["cards"] == one
    assert group.confirm(one).status_code == 201
    assert {card["id"] for card in group.screen(marker="one")["cards"]} == {card["id"] for card in other}


def test_a_screen_is_saved_whole_or_not_at_all(group):
    cards = group.screen()["cards"]
    assert group.mark(cards[-1], marker="other").status_code == 201
    refused = group.confirm(cards)
    assert (refused.status_code, "other" in refused.text, group.progress()["marked"]) == (409, True, 1)
    assert group.confirm(cards[:-1], lambda text: {"A": 0, "B": int(text == cards[-2]["text"])}).status_code == 422
    assert group.progress()["marked"] == 1


def test_confirmed_groups_survive_a_kill_in_the_midst_of_saving(tmp_path):
    acknowledged, sent = [], []
    with server(tmp_path) as (process, link), client_at(link) as client:
        group = Class.starting(client, sheet(texts()))
        cards = group.answers()

        def save_without_pause():
            with suppress(httpx.TransportError):
                for start in range(0, len(cards), 4):
                    sent.append({card["id"] for card in cards[start : start + 4]})
                    acknowledged.append(group.confirm(cards[start : start + 4]).status_code)

        saving = threading.Thread(target=save_without_pause)
        saving.start()
        wait_for(lambda: len(acknowledged) >= 2)
        process.kill()
        saving.join()
    with server(tmp_path) as (_, link), client_at(link) as client:
        group = Class(client, group.id)
        saved = {card["id"] for card in group.answers(decision="marked")}
        assert set(acknowledged) == {201}
        assert saved in (set().union(*sent[: len(acknowledged)]), set().union(*sent))
        assert not saved & {card["id"] for card in group.screen()["cards"]}


def test_a_kill_between_any_two_statements_leaves_the_whole_group_or_none(group, library, monkeypatch, tmp_path):
    """A killed server leaves its files as they are at that moment, so each moment's files are copied and opened."""
    exam, moments, connect = library.exam(group.id), [], Exam._connect

    def copy_the_files(statement=""):
        moments.append(tmp_path / f"moment{len(moments)}")
        shutil.copytree(exam.folder, moments[-1], ignore=shutil.ignore_patterns("*-shm"))

    def traced(self):
        (connection := connect(self)).set_trace_callback(copy_the_files)
        return connection

    def stored(folder):
        with closing(Exam(folder)) as survivor, survivor.snapshot() as db:
            counts = "SELECT sum(done), (SELECT count(*) FROM actions), (SELECT count(*) FROM agreed) FROM cards"
            return tuple(db._one(counts))

    cards = group.screen()["cards"][:3]
    with monkeypatch.context() as patch:
        patch.setattr(Exam, "_connect", traced)
        assert group.confirm(cards).status_code == 201
    copy_the_files()
    found = list(map(stored, moments))
    assert len(found) > 20 and (found[0][0], found[-1][0]) == (0, 3)
    assert set(found) == {found[0], found[-1]}


def test_the_grounds_of_a_confirmed_suggestion_reach_the_feedback_and_never_teach(client, library):
    group = Class.starting(client, sheet(["The air expands.", "Ice expands, it condenses."]))
    while cards := group.screen()["cards"]:
        assert all(card["suggested"]["A"]["evidence"] for card in cards)
        group.confirm(cards, lambda text: {"A": int(text.startswith("The")), "B": 0})
    feedback = group.export("feedback.html?language=en").decode()
    assert (feedback.count("<q>expands</q>"), feedback.count("<q>condenses</q>")) == (1, 0)
    assert feedback.count("Konkyo found the grounds") == 1
    assert group.export("marks.html?language=en").decode().count("Konkyo found the grounds") == 1
    assert [mark["evidence"] for card in group.answers() for mark in card["marks"].values()] == [None] * 4
    records = map(json.loads, group.export("marks.jsonl").splitlines())
    assert not any(mark["evidence"] for record in records for mark in record["criteria"].values())
    with library.exam(group.id).snapshot() as db:
        assert [answer_of(card, "q1", criteria_of(db, "q1")).evidence for card in db.cards.of(1)] == [{}, {}]


def test_a_change_of_score_keeps_what_a_person_underlined_on_other_criteria(group):
    card = group.screen()["cards"][0]
    group.mark(card, {"A": 1, "B": 0}, evidence={"A": [[0, 4]]})
    group.confirm([group.ok("GET", f"answers/{card['id']}")], lambda text: {"A": 1, "B": 2})
    marks = group.ok("GET", f"answers/{card['id']}")["marks"]
    assert (marks["A"]["evidence"], marks["A"]["marker"], marks["B"]["score"]) == ([[0, 4]], "one", 2)


def test_the_last_look_finds_like_answers_marked_differently_and_those_of_a_kind(client):
    scores = {
        "山では気圧が低く、水の沸点が変わるから。": 1,
        "山では気圧が低く、水の沸点が変わるから": 0,
        "沸点が変わり、早く沸く。": 0,
        "寒いから。": 0,
        "沸点が変わらないから。": 0,
    }
    group = Class.starting(client, sheet([*scores, "沸点が変わり、早く沸く。"]), BOILING)
    group.confirm(group.answers(), lambda text: {"score": scores[text]})
    look = group.ok("GET", "grid/1/class")
    by_id = {card["id"]: card["text"] for card in look["cards"]}
    assert [card["total"] for card in look["cards"]] == [1, 0, 0, 0, 0]
    assert [[by_id[card] for card in own["cards"]] for own in look["mismatches"]] == [list(scores)[:2]]
    found = group.ok("GET", "grid/1/with", params={"words": "沸点が変わる"})
    certain = {student["name"]: own["is_certain"] for own in found for student in own["students"]}
    assert certain == {f"Pupil00{n}": n != 4 for n in (0, 1, 2, 4, 5)}
    like = group.ok("GET", f"grid/1/like/{look['cards'][0]['id']}")
    assert [(own["card"]["text"], own["is_certain"]) for own in like] == list(zip(scores, (True, False), strict=False))


def test_a_model_that_cannot_be_had_gives_way_to_the_lightest(client, library, learn, monkeypatch):
    def offline(answers, *, model, **rest):
        if model != "quick":
            raise InputError("No network.")
        return real(answers, model=model, **rest)

    real, group = training.learn, Class.starting(client, sheet(texts()), model="auto")
    monkeypatch.setattr(training, "learn", offline)
    learn(group)
    assert group.progress()["failure"] is None
    group.confirm(group.answers()[:24])
    with pytest.raises(InputError):
        learn(group)
    with library.exam(group.id).snapshot() as db:
        record_failure(library.exam(group.id), db.question(1), Text("No network."))
    assert not group.progress()["learning"]
    group.confirm(group.screen()["cards"])
    learn(group)
    assert group.screen()["kind"] == "sure"


def test_the_way_follows_the_size_and_can_be_changed_with_no_mark_lost(client, reviewed, monkeypatch):
    before = reviewed.progress()
    assert not before["in_groups"] and reviewed.call("GET", "grid/1/screen").status_code == 409
    assert reviewed.call("PUT", "grid/1/way?groups=true").is_success
    after = Class(client, reviewed.id).screen()["progress"]
    assert (after["marked"], after["automatic"], after["stage"]) == (before["marked"], 0, "review")
    assert reviewed.call("PUT", "grid/1/way?groups=false").is_success
    assert [reviewed.progress()[key] for key in ("marked", "sample_size")] == [before["marked"], before["sample_size"]]
    monkeypatch.setattr(settings, "LARGEST_CLASS", 50)
    small, large = (Class.starting(client, sheet(texts(n) * 2), way="by_size").progress() for n in (50, 51))
    assert (small["in_groups"], small["sample_left"], large["in_groups"], large["sample_left"]) == (True, 0, False, 40)
