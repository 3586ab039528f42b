"""Marking guides, from their words to claims, rules and results. They are synthetic and model-labelled."""

from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from konkyo import Answer, InputError
from konkyo._app.rubric_checks import check_form, rubric_in
from konkyo._app.rubric_form import question_form
from konkyo._cli.rubric_table import say_guides
from konkyo._core.records import Mark
from konkyo._core.rubric import Claim, Criterion, LengthLimit, OnlyIf, QuestionRubric, Rubric, UnreadNote
from konkyo._files.rubrics import draft_to_yaml, parse_rubric, propose_rubric, rubric_from_dict, rubric_to_dict
from konkyo._files.rubrics.key_table.questions import understand
from konkyo._files.rubrics.key_table.table import KeyTable, TableRow
from konkyo._marking.corrections import correction_of
from konkyo._marking.results import Verdict, build_result
from konkyo._text.claims import claims_for, implied_scores, unread_notes, with_guide_rules
from konkyo._text.guides import read_guide

GUIDES = yaml.safe_load(Path(__file__).with_name("guides.yaml").read_text(encoding="utf-8"))
GUIDE = "①空気が冷える（冷やされる）こと（2点）。「寒い」だけなら1点。\n"
GUIDE += "②水滴ができること（1点）\n②は①ができている場合のみ。"
TOO_LONG, ODD = "20字を超えたものは1点減点", "図を使った場合は別途協議する"


def question(guide, **fields):
    return QuestionRubric(criteria={"score": Criterion(guide, (0, 1, 2, 3), **fields)})


def written(claims=(), rules=()):
    data = {"version": 3, "questions": {"q": {"criteria": {"score": {"claims": list(claims)}}, "rules": list(rules)}}}
    return rubric_from_dict(data).questions["q"]


def decision(rubric, text):
    return build_result(Answer(text=text), rubric, Verdict({"score": Mark(3, 1.0, {3: 1.0})}, 1.0, (), True))


@pytest.mark.parametrize("case", GUIDES, ids=range(len(GUIDES)))
def test_a_guide_gives_its_claims_and_rules_and_says_what_is_left(case):
    found = read_guide(case["guide"], case.get("top"), tuple(case.get("model_answers", ())), case.get("prompt", ""))
    meant = written(case.get("claims", ()), case.get("rules", ()))
    assert found.claims == meant.criteria["score"].claims
    assert tuple(rule for _, rule in found.rules) == meant.rules
    assert (list(found.judged), list(found.unread)) == (case.get("judged", []), case.get("unread", []))


PIECES = [piece for case in GUIDES for line in case["guide"].splitlines() for piece in line.split("。")]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, *"。\n()「」①② :/"]), max_size=7).map("".join), st.sampled_from([None, 1, 4]))
def test_whatever_a_muddled_guide_gives_can_be_saved(guide, top):
    found = read_guide(guide, top)
    rules = tuple(rule for _, rule in found.rules)
    rubric = Rubric({"q": QuestionRubric(criteria={"A": Criterion(claims=found.claims)}, rules=rules)})
    assert rubric_from_dict(rubric_to_dict(rubric)) == rubric


def test_a_questions_guide_is_shared_out_among_the_criteria_that_exist():
    rubric = QuestionRubric(
        criteria={"A": Criterion(scores=(0, 1, 2)), "B": Criterion(scores=(0, 1))}, description=GUIDE
    )
    assert [claims_for(rubric, name)[0].text for name in "AB"] == ["空気が冷える。", "水滴ができる。"]
    assert with_guide_rules(rubric).rules == (OnlyIf("B", ("A",)),)
    assert [decision(each, "冷える").decision for each in (rubric, with_guide_rules(rubric))] == ["review", "auto"]
    (offer,) = check_form(question_form("q", rubric), []).offered
    assert (offer.criterion, offer.requires) == (1, [0])
    assert UnreadNote("雲ができること") in unread_notes(replace(rubric, description=GUIDE + "③雲ができること"))
    assert implied_scores(QuestionRubric(description=GUIDE), "score") == (0, 1, 2, 3)
    assert implied_scores(QuestionRubric(description="Any two of:\n- it rains\n- it snows\n- it hails"), "score") == (
        0,
        1,
        2,
    )


def test_nothing_is_automatic_that_an_unread_part_or_an_unapplied_rule_may_affect():
    assert decision(question(GUIDE), "冷える").decision == decision(question("内容"), "冷える").decision == "auto"
    held = decision(question(f"{GUIDE}{ODD}。"), "冷える")
    assert (held.decision, ODD in held.reasons[0].message) == ("review", True)
    limited = question(f"{GUIDE}{TOO_LONG}。")
    results = [decision(limited, "冷" * length) for length in (20, 21)]
    assert [(result.decision, result.total) for result in results] == [("auto", 3), ("review", 3)]


def test_a_draft_writes_down_all_that_was_understood_and_all_that_was_not(capsys):
    given_rubric = question(f"{GUIDE}{TOO_LONG}。{ODD}。誤字は1点減点。")
    draft = propose_rubric([Answer(text="冷える", question="q")], Rubric({"q": given_rubric}))
    read = parse_rubric(draft_to_yaml(draft.rubric, "ja", draft.sources)).questions["q"]
    assert read.criteria["score"].claims == claims_for(given_rubric, "score")
    assert (read.rules, read.unread) == ((LengthLimit(1, maximum=20),), (UnreadNote(ODD),))
    say_guides("q", given_rubric, "en")
    printed = "".join(capsys.readouterr())
    for words in (
        "「寒い」だけなら1点",
        "1 point for only: “寒い”",
        "Only with statement 1",
        "You judge",
        "Not understood",
    ):
        assert words in printed


def test_a_tables_guide_gives_rules_and_its_unread_part_can_be_waved_away():
    row = TableRow("1", answer="空気が冷えて、水滴ができるから。", points="3", note=f"{GUIDE}{TOO_LONG}。{ODD}。")
    (before,) = understand(KeyTable([row]))
    row.ignored = [ODD]
    (after,) = understand(KeyTable([row]))
    assert (before.question.rules, before.question.unread) == ((LengthLimit(1, maximum=20),), (UnreadNote(ODD),))
    assert [decision(found.question, "冷える").decision for found in (before, after)] == ["review", "auto"]
    assert claims_for(after.question, "score") == claims_for(before.question, "score")


def test_the_form_keeps_every_part_of_a_claim():
    rubric = question(GUIDE, claims=read_guide(GUIDE + "「湯気」は不可。").claims)
    form = question_form("q", rubric)
    assert rubric_in(form) == rubric
    form.criteria[0].claims[1].only_if = "3"
    assert [remark.field for remark in check_form(form, []).remarks if remark.level == "fault"] == [
        "criteria.0.claims.1.only_if"
    ]


@pytest.mark.parametrize(
    ("claim", "mend"),
    [
        ({"text": "It cools.", "partly": ["It is cold."]}, "part marks must be less"),
        ({"text": "It cools.", "only_if": [1]}, "another claim"),
        ({"text": "It cools.", "group": "A"}, "one limit"),
    ],
)
def test_a_claim_that_cannot_be_scored_is_refused(claim, mend):
    with pytest.raises(InputError, match=mend):
        written([claim])


def test_a_new_wording_reopens_the_marks_that_it_may_change():
    old, new = (question("", claims=(Claim("It cools.", 3, also=also),)) for also in ((), ("It chills.",)))
    assert correction_of(old, "score", new, "score").score_for("It chills.", 0) is None


def test_the_form_offers_the_guides_scale_and_leaves_the_teachers_alone():
    form = question_form("q", QuestionRubric(criteria={"score": Criterion(GUIDE, (0, 1))}))
    (remark,) = check_form(form, []).remarks
    assert (remark.mends[0].changes, rubric_in(form).full_marks) == ({"scores": "0, 1, 2, 3"}, 1)
