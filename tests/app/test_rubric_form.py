"""What the rubric form makes of typed text, through its routes. The answers are synthetic and model-labelled."""

import re

import pytest
from app.classroom import Marker, as_csv
from hypothesis import given, settings
from hypothesis import strategies as st

from konkyo._app.rubric_checks import check_form, rubric_in
from konkyo._app.rubric_form import CriterionForm, QuestionForm, RuleForm, question_form, read_form
from konkyo._core.errors import InputError
from konkyo._core.rubric import QuestionRubric, RequiredEnding, RequiredWords
from konkyo._demo import demo_rubric
from konkyo._files.rubrics import parse_rubric, read_rubric
from konkyo._text.wording import bare_ending, fold
from konkyo.decide._keys import NumberKey

ANSWERS = ["気圧が低いから。", "気圧が低いから。", "露点に達するため", "寒いので", ""]
FILE_SYNTAX = re.compile(r"line \d|行目|`|penalty|_length|ends_with|scores:|[{\[]")


def form_with(rule=None, **criterion):
    criteria = [CriterionForm(**{"id": 0, "name": "A", "scores": "0, 1, 2", **criterion})]
    return QuestionForm(name="q", criteria=criteria, rules=[RuleForm(**rule)] if rule else [])


def faults(form):
    return [own for own in check_form(form, []).remarks if own.level == "fault"]


def upload(client, rows):
    return Marker(client, client.post("/v1/exams?file=class.csv", content=as_csv(rows)).json()["id"])


@pytest.fixture
def exam(client):
    return upload(client, [("id", "answer"), *enumerate(ANSWERS)])


def save(exam, change, **more):
    forms = exam.ok("GET", "rubric-form")
    change(forms["questions"][0])
    return exam.call("PUT", "rubric-form", json={**forms, **more})


@pytest.mark.parametrize(
    ("typed", "scores"),
    [
        *(
            (typed, (0, 1, 2, 3))
            for typed in [
                "0〜3",
                "０～３点",
                "0-3",
                "0 - 3",
                "0ー3",
                "0点から3点まで",
                "0 to 3",
                "3、2、1、0",
                "0 1 2 3",
            ]
        ),
        *((typed, (0, 1, 2)) for typed in ["0・1・2", "0／1／2", "0 / 1 / 2", "[0,1,2]", "0点、1点、2点、"]),
        ("−2〜0", (-2, -1, 0)),
        ("0 -1 -2", (-2, -1, 0)),
        ("0, 0.5, 2〜3", (0, 0.5, 2, 3)),
    ],
)
def test_scores_are_understood_and_said_back(typed, scores):
    form = form_with(scores=typed)
    assert rubric_in(form).criteria["A"].scores == scores
    assert [(own.field, own.level) for own in check_form(form, []).remarks] == [("criteria.0.scores", "note")]


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        *(
            (typed, (("気圧",),))
            for typed in ["「気圧」", "『気圧』、", "“気圧”", "”気圧”", "【気圧】", "　気圧 ", "・気圧。"]
        ),
        *(
            (t, (("気圧",), ("露点",)))
            for t in ["気圧、露点", "気圧，露点", "「気圧」「露点」", "「気圧」と「露点」", "「気圧」・「露点」"]
        ),
        *((t, (("膨張", "ふくらむ"),)) for t in ["膨張または ふくらむ", "膨張|ふくらむ", "「膨張」か「ふくらむ」"]),
        ('"dew point", rises or climbs, don\'t', (("dew point",), ("rises", "climbs"), ("don't",))),
    ],
)
def test_required_words_are_understood(typed, words):
    assert rubric_in(form_with({"kind": "required_words", "words": typed})).rules == (RequiredWords(1, words),)


@pytest.mark.parametrize(
    "typed",
    [
        "から・ため",
        "から／ため",
        "から ため",
        "から　ため",
        "「から」「ため」",
        "〜から、〜ため",
        "「から・ため」",
        "からまたはため",
        "からorため",
        "からやため",
    ],
)
def test_endings_are_understood(typed):
    assert rubric_in(form_with({"kind": "ends_with", "words": typed})).rules == (RequiredEnding(1, ("から", "ため")),)


@pytest.mark.parametrize("between", ["・", "／", " ", "　", "と", "や", "＆", " + ", "or", "②"])
def test_words_that_may_be_one_or_two_are_asked_about(between):
    (fault,) = faults(form_with({"kind": "required_words", "words": f"水、「気圧{between}露点」"}))
    mended = [rubric_in(form_with({"kind": "required_words", **mend.changes})).rules[0].words for mend in fault.mends]
    assert [words[1:] for words in mended] == [(("気圧",), ("露点",)), (("気圧", "露点"),), ((f"気圧{between}露点",),)]


@pytest.mark.parametrize(
    ("form", "field"),
    [
        *(
            (form_with(scores=s), "criteria.0.scores")
            for s in ["", "3", "0〜", "0,0,5", "0〜999", "A", "0, 1/2", "0〜2.5"]
        ),
        (form_with(name=" "), "criteria.0.name"),
        (form_with(claims=[{"text": "a", "points": "0"}]), "criteria.0.claims.0.points"),
        (form_with(claims=[{"text": "a"}, {"text": "a "}]), "criteria.0.claims.1.text"),
        (form_with(key={"kind": "term"}), "criteria.0.key.accept"),
        *(
            (form_with(key={"kind": "number", "number": n}), "criteria.0.key.number")
            for n in ["", "2〜3", "2.5g", "2,5"]
        ),
        (form_with(key={"kind": "number", "number": "2", "tolerance": "-1"}), "criteria.0.key.tolerance"),
        (
            form_with(key={"kind": "number", "number": "2", "unit": "g", "number_alone": "5"}),
            "criteria.0.key.number_alone",
        ),
        *((form_with({"kind": "ends_with", "words": words}), "rules.0.words") for words in ["", "、", "。", "「」"]),
        *(
            (form_with({"kind": "required_words", "words": words}), "rules.0.words")
            for words in ["", "「気圧", "「気圧」という語", "膨張（ふくらむ）", "dew point"]
        ),
        *((form_with({"kind": "full_stop", "penalty": points}), "rules.0.penalty") for points in ["0", "", "少し"]),
        (form_with({"kind": "length", "minimum": "60", "maximum": "40"}), "rules.0.maximum"),
        (form_with({"kind": "length", "minimum": "2.5"}), "rules.0.minimum"),
        (form_with({"kind": "length"}), "rules.0.maximum"),
        (form_with({"kind": "only_if", "criterion": 0, "requires": [0, 7]}), "rules.0.requires"),
    ],
)
def test_a_fault_stands_at_its_field_in_plain_words_and_stops_the_save(form, field):
    (fault,) = faults(form)
    assert fault.field == field
    assert not FILE_SYNTAX.search(fault.message + fault.message_ja)
    with pytest.raises(InputError, match=re.escape(fault.message)):
        rubric_in(form)


@pytest.mark.parametrize(
    ("scores", "required", "endings"),
    [
        ("0〜3", "気圧または露点", "から・ため"),
        ("0点から2点まで", "「気圧」と「露点」", "「から」「ため」"),
        ("0 / 1", "up or down", "it / so"),
    ],
)
def test_typed_values_mean_the_same_in_a_file_and_in_the_form(scores, required, endings):
    form = form_with({"kind": "required_words", "words": required}, scores=scores)
    form.rules += [RuleForm(kind="ends_with", words=endings), RuleForm(kind="length", maximum="50字以内")]
    text = f"""
    version: 3
    questions:
      q:
        criteria: {{A: {{scores: {scores}}}}}
        rules:
          - {{required_words: {required}, penalty: 1}}
          - {{ends_with: {endings}, penalty: 1}}
          - {{max_length: 50字以内, penalty: 1}}
    """
    assert parse_rubric(text).questions["q"] == rubric_in(form)


def test_every_fault_of_a_criterion_is_shown_and_the_rest_is_read():
    form = form_with(scores="A", claims=[{"text": "a", "points": "0"}, {"text": "b"}, {"text": "c", "points": "x"}])
    reading = read_form(form)
    fields = [fault.field.removeprefix("criteria.0.") for fault in reading.faults]
    assert fields == ["scores", "claims.0.points", "claims.2.points"]
    assert [claim.text for claim in reading.rubric.criteria["A"].claims] == ["b"]


def test_a_minimum_above_another_rules_maximum_is_a_fault():
    form = form_with({"kind": "length", "maximum": "40"})
    form.rules.append(RuleForm(kind="length", minimum="60"))
    assert [own.field for own in faults(form)] == ["rules.1.minimum"]


def test_a_number_key_is_read_as_typed():
    key = {"kind": "number", "number": "６．０×10²³", "unit": "個", "tolerance": "±１％", "number_alone": "１点"}
    assert rubric_in(form_with(key=key)).criteria["A"].key == NumberKey(6e23, "個", 6e21, 1)


def test_a_rubric_passes_through_its_form_unchanged():
    text = """questions: {q: {aspect: knowledge, criteria: {
      内容: {scores: [0, 0.5, 1], claims: [a, {text: b, points: 0.25}], aspect: thinking},
      2: {scores: [0, 1], key: {accept: ["ア、ウ"]}},
      1: {scores: [-1, 0], key: {number: 1/3, unit: m, tolerance: 1.6e-19, number_alone: -1, any_unit: true}}},
      rules: [{min_length: 4, max_length: 9, count: words, penalty: zero},
        {criterion: 1, only_if: [2], at_least: 1}]}}"""
    for question in (parse_rubric(text).questions["q"], *read_rubric(demo_rubric()).questions.values()):
        back = rubric_in(question_form("q", question))
        assert (back, list(back.criteria)) == (question, list(question.criteria))


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from([*'気a"「」・、| 〜(', "または", "or"]), min_size=1).map("".join), min_size=1))
def test_any_words_pass_through_the_form_unchanged(words):
    words = tuple(dict.fromkeys(word for word in words if fold(word) and bare_ending(word))) or ("a",)
    rules = (RequiredWords(1, (words, ("b",))), RequiredEnding(1, words))
    form = question_form("q", QuestionRubric(criteria=rubric_in(form_with()).criteria, rules=rules))
    assert read_form(form).rubric.rules == rules


def test_claims_and_a_key_are_offered_where_none_are_written():
    derived = check_form(form_with(description="沸点が下がることを述べている（2点）"), []).derived
    assert [(claim.text, claim.points) for claim in derived[0]] == [("沸点が下がる。", "2")]
    (offer,) = check_form(form_with().model_copy(update={"model_answers": ["2.5g/cm3"]}), []).remarks
    assert rubric_in(form_with(key=offer.mends[0].changes)).criteria["A"].key == NumberKey(2.5, "g/cm3")


@pytest.mark.parametrize("started", [False, True])
def test_a_rule_shows_the_answers_that_it_would_affect(exam, started):
    if started:
        exam.ok("POST", "start")
    (form,) = exam.ok("GET", "rubric-form")["questions"]
    form["rules"] = [{"kind": "ends_with", "words": "から・ため"}, {"kind": "required_words", "words": "「露点」"}]
    effects = exam.ok("POST", "rubric-form/check", json=form)["effects"]
    shown = [
        (own["count"], own["total"], {(a["text"], a["copies"]) for a in own["answers"]}) for own in effects.values()
    ]
    assert shown == [(1, 4, {("寒いので", 1)}), (3, 4, {("気圧が低いから。", 2), ("寒いので", 1)})]


def test_renamed_criteria_keep_their_marks_and_their_condition(marker):
    marker.mark(answer := marker.next(), {"A": 0, "B": 2})

    def swap_names(form):
        form["criteria"][0]["name"], form["criteria"][1]["name"] = "B", "A"
        form["rules"] = [{"kind": "only_if", "criterion": 1, "requires": [0]}]
        (effect,) = marker.ok("POST", "rubric-form/check", json=form)["effects"].values()
        assert (effect["count"], effect["total"]) == (1, 1)

    assert save(marker, swap_names).json()["error"]["code"] == "marks_affected"
    assert save(marker, swap_names, marks="keep").status_code == 200
    marked = marker.ok("GET", f"answers/{answer['id']}")
    assert ({name: own["score"] for name, own in marked["marks"].items()}, marked["total"]) == ({"B": 0, "A": 2}, 0)


def test_an_aspect_withdraws_no_mark(reviewed):
    before = reviewed.progress()["automatic"]
    assert save(reviewed, lambda form: form.update(aspect="thinking")).json()["questions"][0]["aspect"] == "thinking"
    assert reviewed.progress()["automatic"] == before


def test_a_save_from_an_older_page_is_refused(exam):
    version = exam.ok("GET", "rubric-form")["version"]
    save(exam, lambda form: form.update(prompt="first"))
    assert save(exam, lambda form: form.update(prompt="second"), version=version).json()["error"]["code"] == "conflict"


def test_the_rubric_stays_when_the_columns_are_corrected(client):
    def prompts(exam, **reading):
        exam.ok("PATCH", "", json={"reading": reading})
        return {form["name"]: form["prompt"] for form in exam.ok("GET", "rubric-form")["questions"]}

    lone = upload(client, [("id", "設問", "解答"), (1, "問1", "気圧が低い")])
    save(lone, lambda form: form.update(prompt="なぜか"))
    assert prompts(lone, ignore_columns=["設問"]) == {"q1": "なぜか"}

    three = upload(client, [("id", "問1", "問2", "問3"), (1, "気圧が低い", "露点に達する", "雲ができる")])
    prompts(three, text_columns=["問1", "問2", "問3"])
    save(three, lambda form: form.update(prompt="一"))
    prompts(three, text_columns=["問2", "問3"])
    save(three, lambda form: form.update(prompt="二"))
    assert prompts(three, text_columns=["問1", "問2", "問3"]) == {"問1": "一", "問2": "二", "問3": ""}


def test_an_answer_is_tried_against_a_key_that_is_not_saved(exam):
    key = {"kind": "number", "number": "2.5", "unit": "g/cm3", "number_alone": "1"}
    question = form_with({"kind": "length", "maximum": "12"}, key=key).model_dump()

    def tried(text):
        found = exam.ok("POST", "rubric-form/try", json={"question": question, "text": text})
        return found["total"], found["automatic"], [reason["code"] for reason in found["reasons"]]

    assert tried("2.5 g/cm³") == (2, True, [])
    assert tried("50÷20") == (0, False, ["key.no_result"])
    assert tried("50÷20=2.5g/cm3") == (1, True, ["rule.too_long"])


@pytest.mark.parametrize(("keyed", "score"), [(False, None), (True, 2)])
def test_a_trial_gives_no_score_where_the_rubric_says_nothing(exam, keyed, score):
    form = form_with({"kind": "full_stop"}, key={"kind": "term", "accept": "光合成"} if keyed else {})
    form.criteria.append(CriterionForm(id=1, name="誤字", scores="-1, 0"))
    found = exam.ok("POST", "rubric-form/try", json={"question": form.model_dump(), "text": "光合成"})
    assert ([own["score"] for own in found["criteria"]], found["total"]) == ([score, None], None)
    assert (found["automatic"], found["reasons"][-1]["code"]) == (False, "rule.full_stop")


def test_a_key_gives_the_suggestion_for_the_first_answer(client):
    exam = upload(client, [("id", "answer"), (1, "２．５ｇ"), (2, "25g")])
    save(exam, lambda form: form["criteria"][0].update(key={"kind": "number", "number": "2.5", "unit": "g"}))
    exam.ok("POST", "start")
    shown = [exam.ok("GET", f"answers/{own['id']}") for own in exam.answers()]
    assert {own["text"]: own["suggestion"]["criteria"]["score"]["score"] for own in shown} == {"２．５ｇ": 2, "25g": 0}


def test_a_length_may_be_typed_as_the_question_words_it():
    (rule,) = rubric_in(form_with({"kind": "length", "minimum": "２０字以上", "maximum": "50字以内"})).rules
    assert (rule.minimum, rule.maximum) == (20, 50)


def test_derived_claims_that_cannot_reach_the_top_score_are_pointed_out():
    remarks = check_form(form_with(description="温度が下がること（1点）"), []).remarks
    assert [(own.field, own.level) for own in remarks] == [("criteria.0.claims", "warning")]


def test_a_remark_and_its_button_reach_the_page_in_both_languages(exam):
    form = form_with({"kind": "length", "minimum": "60", "maximum": "40"}).model_dump()
    (remark,) = exam.ok("POST", "rubric-form/check", json=form | {"name": "q1"})["remarks"]
    assert [(said["message"], said["message_ja"]) for said in (remark, *remark["mends"])] == [
        ("The minimum is above the maximum.", "下限が上限より大きくなっています。"),
        ("Swap them", "入れ替える"),
    ]
