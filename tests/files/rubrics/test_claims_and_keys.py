import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from konkyo._core.errors import InputError
from konkyo._core.rubric import Claim, Criterion, QuestionRubric, Rubric
from konkyo._files.rubrics import parse_rubric, read_rubric, rubric_from_dict, rubric_to_dict, rubric_to_yaml
from konkyo.decide._keys import NumberKey, TermKey

STORED = Path(__file__).parents[2] / "stored" / "rubric-version-2.yaml"


def criterion(text):
    return parse_rubric(f"questions:\n q1:\n  criteria:\n   A:\n    {text}", "r.yaml").questions["q1"].criteria["A"]


def rubric_of(**fields):
    return Rubric({"q1": QuestionRubric(criteria={"A": Criterion(**fields)})})


def test_a_stored_rubric_of_version_2_means_what_it_meant():
    criteria = read_rubric(STORED).questions["問1"].criteria
    assert criteria["B"].claims == (Claim("空気が膨張する。", 1), Claim("温度が下がる。", 2))
    assert criteria["term"].key == TermKey(("光合成", "こうごうせい"))
    assert criteria["density"].key == NumberKey(2.5, "g/cm3", 0.05, 1, any_unit=True)
    assert criteria["chance"].key == NumberKey(1 / 3)
    assert list(map(read_rubric(STORED).questions["問1"].aspect_of, ["B", "term"])) == ["thinking", "knowledge"]


def test_a_stored_rubric_of_version_3_means_what_it_meant():
    rubric = read_rubric(STORED.with_name("rubric-version-3.yaml"))
    assert [criterion.key.spelling for criterion in rubric.questions["問1"].criteria.values()] == [
        "exact",
        "loose",
        None,
    ]
    assert rubric_to_dict(rubric)["version"] == 3


@pytest.mark.parametrize(
    "typed", ["thinking", "思考・判断・表現", "思考･判断･表現", "思・判・表", "思考、判断、表現", "思"]
)
def test_an_aspect_goes_by_any_usual_name(typed):
    assert criterion(f"aspect: {typed}").aspect == "thinking"


@pytest.mark.parametrize("rubric", [rubric_of(aspect="attitude"), Rubric({"q": QuestionRubric(aspect="knowledge")})])
def test_an_aspect_survives_being_written(rubric):
    assert parse_rubric(rubric_to_yaml(rubric)) == rubric


def test_every_rubric_is_written_in_the_current_version():
    assert rubric_to_dict(rubric_of(description="x"))["version"] == 3


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("{accept: 光合成、こうごうせい}", TermKey(("光合成", "こうごうせい"))),
        ("{accept: [no, 010, CO, Co]}", TermKey(("no", "010", "CO", "Co"))),
        ("{number: 10³}", NumberKey(1000)),
        ("{number: 1 000}", NumberKey(1000)),
        ("{number: 1 1/2}", NumberKey(1.5)),
        ("{number: －２．５}", NumberKey(-2.5)),
        ("{number: 6.02×10^23, unit: /mol}", NumberKey(6.02e23, "/mol")),
        ("{number: 1.6e-19, unit: C}", NumberKey(1.6e-19, "C")),
        ("{number: -50, tolerance: ±2%}", NumberKey(-50, tolerance=1)),
        ("{number: 0, unit: ℃, number_alone: 0}", NumberKey(0, "℃", number_alone=0)),
        ("{accept: 専門, spelling: Exact}", TermKey(("専門",), "exact")),
        ("{accept: 専門, spelling: }", TermKey(("専門",))),
        ("{accept: , number: }", None),
    ],
)
def test_keys_as_people_type_them(text, key):
    assert criterion(f"key: {text}").key == key


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("key: 光合成", "`key: {accept:"),
        ("key: {acept: x}", "Did you mean accept?"),
        ("aspect: 知識と思考", "one of knowledge, thinking, attitude"),
        ("key: {accept: ア、ウ}", "all of these, or for any one"),
        ("key: {accept: []}", "is empty"),
        ("key: {accept: 光合成・炭酸同化}", "one word or several"),
        ("key: {accept: x, spelling: strict}", "Write exact if"),
        ("key: {number: 1, spelling: exact}", "spelling does not go with number"),
        ("key: {accept: x, unit: g}", "does not go with accept"),
        ("key: {unit: g}", "Add `number"),
        ("key: {number: 2.5g}", "A unit goes under `unit`"),
        ("key: {number: 1/0}", "must be a number"),
        ("key: {number: 2 5}", "must be a number"),
        ("key: {number: 1e999}", "must be a number"),
        ("key: {number: 1, tolerance: -1}", "0 or more"),
        ("key: {number: 1, number_alone: 1}", "needs a unit"),
        ("{scores: [0, 2], key: {number: 1, unit: g, number_alone: 1}}", "not one of the scores (0, 2)"),
        ("number: 2.5", "Move it under `key:`"),
        ("claims: [{points: 2}]", "has no text"),
        ("claims: [{text: x, points: 0}]", "above 0"),
        ("claims: [{text: x, point: 2}]", "Did you mean points?"),
        ("claims: [x, x]", "given twice"),
        ("claims: [[x]]", "must be text"),
    ],
)
def test_a_refusal_names_the_file_the_line_and_the_mend(text, says):
    with pytest.raises(InputError) as refusal:
        criterion(text)
    assert refusal.value.message.startswith("r.yaml, line 5: ") and says in refusal.value.message
    assert refusal.value.message_ja.startswith("r.yaml 5行目: ")


WORDS = st.text("光合成、・/ aC2:#'", min_size=1, max_size=8).filter(str.strip)
NUMBERS = st.floats(allow_nan=False, allow_infinity=False) | st.fractions(-9, 9, max_denominator=30).map(float)
KEYS = st.builds(
    TermKey, st.lists(WORDS, min_size=1, unique=True).map(tuple), st.sampled_from([None, "exact", "loose"])
) | st.builds(
    NumberKey, NUMBERS, st.sampled_from(["g/cm3", "%"]), NUMBERS.map(abs), st.sampled_from([None, 0, 1]), st.booleans()
)
CLAIMS = st.lists(st.builds(Claim, WORDS, st.sampled_from([0.5, 1, 2])), unique_by=lambda claim: claim.text)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(CLAIMS, KEYS)
def test_claims_and_keys_survive_being_written(claims, key):
    rubric = rubric_of(claims=tuple(claims), key=key)
    assert rubric_from_dict(rubric_to_dict(rubric)) == rubric
    assert parse_rubric(json.dumps(rubric_to_dict(rubric))) == rubric
    assert parse_rubric(rubric_to_yaml(rubric)) == rubric
