"""What the grid shows as one card, finds by words, and lists in order. The answers are synthetic."""

import json

import pytest
from app.classroom import Class, sheet, totals

VARIANTS = ["光合性", "光合性 ", "　光合性。"]
KEYED = {"scores": [0, 1], "key": {"accept": ["光合成"]}}


def rubric(criterion=KEYED, **question):
    return {"questions": {"q1": {"criteria": {"score": criterion}, **question}}}


def mark_all(group, score=1):
    """Returns the cards that were shown."""
    shown = []
    while cards := group.screen()["cards"]:
        assert group.confirm(cards, lambda text: {"score": score}).status_code == 201
        shown += cards
    return shown


def copies(cards):
    return sorted(card["copies"] for card in cards)


@pytest.mark.parametrize("criterion", [KEYED, {"scores": [0, 1]}])
def test_variants_are_marked_changed_and_commented_on_as_one_card(client, criterion):
    group = Class.starting(client, sheet(VARIANTS), rubric(criterion))
    assert [(card["text"], card["copies"]) for card in mark_all(group)] == [("光合性", 3)]
    assert list(totals(group).values()) == [1, 1, 1]

    (found,) = group.ok("GET", "grid/1/with", params={"words": "光合性"})
    assert (len(found["students"]), group.ok("GET", "grid/1/class")["cards"]) == (3, [found["card"]])
    comment = group.ok("POST", "questions/1/comments", json={"text": "漢字に注意"})["id"]
    given = group.ok("POST", f"comments/{comment}/students", json={"given": True, "cards": [found["card"]["id"]]})
    assert len(given) == 3

    action = group.confirm([found["card"]], lambda text: {"score": 0}).json()["id"]
    assert list(totals(group).values()) == [0, 0, 0]
    assert group.signed(f"history/{action}/undo").is_success
    assert list(totals(group).values()) == [1, 1, 1]


@pytest.mark.parametrize(
    "written",
    [
        rubric(rules=[{"full_stop": True, "penalty": 1}]),
        rubric(rules=[{"max_length": 3, "penalty": "zero"}]),
        rubric(prompt="句読点も含めて答えなさい。"),
        rubric({"scores": [-1, 0, 1]}),
    ],
)
def test_a_full_stop_that_may_count_is_seen_apart(client, written):
    assert copies(mark_all(Class.starting(client, sheet(VARIANTS), written))) == [1, 2]


def test_a_sentence_is_seen_with_and_without_its_full_stop(client):
    answers = ["気圧が低いから", "気圧が低いから ", "気圧が低いから。"]
    assert copies(mark_all(Class.starting(client, sheet(answers), rubric({"scores": [0, 1]})))) == [1, 2]


def test_a_rule_that_is_added_later_is_applied_to_what_each_student_typed(client):
    group = Class.starting(client, sheet(VARIANTS), rubric())
    mark_all(group)
    group.ok("PUT", "rubric?marks=keep", content=json.dumps(rubric(rules=[{"full_stop": True, "penalty": 1}])))
    assert list(totals(group).values()) == [0, 0, 1]
    assert copies(group.ok("GET", "grid/1/class")["cards"]) == [1, 2]


def test_a_variant_that_a_person_marked_otherwise_keeps_its_mark(client):
    group = Class.starting(client, sheet(VARIANTS), rubric())
    cards = sorted(group.answers(), key=lambda card: card["text"].endswith("。"))
    group.confirm(cards, lambda text: {"score": int(text.endswith("。"))})
    (unearned,) = (card for card in group.ok("GET", "grid/1/class")["cards"] if card["total"] == 0)
    assert unearned["copies"] == 2
    assert list(totals(group).values()) == [0, 0, 1]


def test_agreed_evidence_points_into_each_students_text(client):
    group = Class.starting(client, sheet(["光合成", "　 光合成。"]), rubric())
    mark_all(group)
    group.ok("PUT", "rubric", content=json.dumps(rubric(prompt="句点も書くこと")))
    cards = group.ok("GET", "grid/1/class")["cards"]
    assert [card["text"][slice(*card["evidence"]["score"][0])] for card in cards] == ["光合成"] * 2


def test_a_search_ticks_only_those_who_wrote_the_words(client):
    answers = ["水が水蒸気になる", "水蒸気が水滴になる", "空気は膨張せず縮む", "空気が膨張して冷える"]
    group = Class.starting(client, sheet(answers), rubric({"scores": [0, 1]}))
    mark_all(group)

    def search(words):
        found = group.ok("GET", "grid/1/with", params={"words": words})
        return [(answers.index(each["card"]["text"]), each["is_certain"]) for each in found]

    assert (search("水蒸気に"), search("膨張しない")) == ([(0, True)], [(2, True)])
    assert search("膨張する") == [(3, True), (2, False)]


def test_questions_come_in_the_sheets_order(client):
    names = [f"問{number}" for number in range(1, 13)]
    content = "".join(json.dumps({"id": "s1", "question": name, "text": "答え"}) + "\n" for name in names)
    written = {"questions": {name: {"criteria": {"score": KEYED}} for name in names}}
    group = Class.starting(client, content.encode(), written, file="class.jsonl")
    assert [question["name"] for question in group.ok("GET", "")["questions"]] == names
