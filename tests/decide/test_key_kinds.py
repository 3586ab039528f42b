"""Choices, lists, listed scores and significant figures, as pupils write them. The answers are synthetic."""

import pytest
import yaml

from konkyo import Answer, Grader, InputError
from konkyo._app.rubric_form import question_form, read_form
from konkyo._core.rubric import Criterion
from konkyo._files.rubrics import draft_to_yaml, key_from_dict, parse_rubric, rubric_to_yaml
from konkyo._marking.corrections import Correction
from konkyo.decide._keys import judge

PERSON = None
CASES = {
    "{accept: [ウ], among: ア〜エ, partial: {イ: 1}}": {
        2: ["ウ", "ｳ", "う", "㋒", "（ウ）", "「ウ」", "ウ.", "答え：ウ", "ウです", "[う]"],
        1: ["イ", "(い)"],
        0: ["ア", "イ、ウ", "イウ", "ウとエ", "わかりません"],
        PERSON: ["オ", "工", "ウ、ウ", "ウ？", "ウかエ", "ウ 光合成", "ウ以外", "ウー"],
    },
    "{accept: [イ, ウ], among: ア〜エ}": {2: ["イ", "ウ"], 0: ["ア、イ"], PERSON: ["イ、ウ"]},
    "{accept: [B], among: A-D}": {2: ["b", "Ｂ", "(b)", "Ⓑ", "B."], 0: ["a", "A and B"], PERSON: ["E", "B or C"]},
    "{accept: [a], among: [a, A, b]}": {2: ["a"], 0: ["A", "B"]},
    "{accept: [②], among: ①〜④}": {2: ["②", "2", "（２）"], 0: ["①", "①②", "3"], PERSON: ["5", "-2", "1.2", "1/2"]},
    "{accept: [12], among: 1-12}": {2: ["12", "⑫"], 0: ["1", "1、2"], PERSON: ["123"]},
    "{accept: [○], among: [○, ×]}": {2: ["〇", "⭕", "まる", "o"], 0: ["✕", "x", "バツ", "❌"], PERSON: ["△", "0"]},
    "{accept: [CO2], among: [CO2, O2, N2]}": {2: ["CO2", "ＣＯ２"], 0: ["O2", "CO2、O2"], PERSON: ["co2", "H2"]},
    "{all_of: [ア, エ], among: ア〜カ}": {
        2: ["ア・エ", "エ,ア", "アとエ", "アエ", "(ア)(エ)", "ｱ ｴ", "あ、え", "㋐㋓", "ア\nエ", "答え：ア、エです。"],
        0: ["ア", "ア、ア", "イ、エ", "アイエ"],
        PERSON: ["アかエ", "ア、エ、エ", "ア〜エ", "ア-エ", "ア→エ", "ア、工", "ア、エ以外"],
    },
    "{all_of: [イ, ト], among: イ〜ト}": {2: ["イト", "と、い"], PERSON: ["イとト", "イと"]},
    "{all_of: [ア, エ], each: 1}": {2: ["エア"], 1: ["ア", "ア、イ"], 0: ["イ、ウ"], PERSON: ["ア、ア", "アイウエ"]},
    "{all_of: [C, H]}": {2: ["H, C", "C and H"], PERSON: ["c, h", "C, O"]},
    "{all_of: [2, 3]}": {2: ["3, 2", "2と3"], 0: ["2, 5"], PERSON: ["23", "2.3", "2/3", "-2, 3"]},
    "{all_of: [水素, [酸素, O2]], each: 1}": {
        2: ["酸素と水素", "水素・Ｏ２", "水素　酸素。", "「水素」「酸素」"],
        1: ["水素", "O2"],
        PERSON: ["酸素、O2", "水素、窒素", "水素、酸素、窒素", "水素か酸素", "過酸化水素", "すいそ、酸素", "水素酸素"],
    },
    "{all_of: [carbon, water], each: 1, spelling: exact}": {
        2: ["water and carbon"],
        1: ["water, carbun"],
        0: ["salt"],
        PERSON: ["carbon dioxide", "water, not salt"],
    },
    "{all_of: ['マルコ・ポーロ', ひとで], spelling: loose}": {2: ["ヒトデ、マルコ・ポーロです"], 0: ["ひとで"]},
    "{in_order: イ→エ→ア→ウ}": {
        2: ["イ→エ→ア→ウ", "イエアウ", "イ-エ-ア-ウ", "イ->エ->ア->ウ", "(イ)➡(エ)➡(ア)➡(ウ)", "イ、エ、ア、ウの順"],
        0: ["イアエウ", "イエア", "イエアウウ"],
        PERSON: ["イ←エ←ア←ウ", "イ>エ>ア>ウ", "イ→工→ア→ウ"],
    },
    "{in_order: [○, ×, ○], each: 0.5}": {2: ["〇✕〇"], 1: ["○○○"], PERSON: ["○×", "○×○×"]},
    "{in_order: [卵, 幼虫, 成虫]}": {2: ["卵→幼虫→成虫"], 0: ["幼虫、卵、成虫"], PERSON: ["たまご→幼虫→成虫"]},
    "{accept: [参勤交代], partial: {さんきんこうたい: 1}, reject: [武家諸法度]}": {
        1: ["さんきんこうたい。"],
        0: ["武家諸法度", "武家諸法度です"],
        PERSON: ["サンキンコウタイ", "武家諸法度の参勤交代"],
    },
    "{accept: [ガラス], partial: {がらす: 1}, spelling: loose}": {2: ["ガラス"], 1: ["がらす"], PERSON: ["がらスです"]},
    "{accept: [専門], partial: {せんもん: 1}, spelling: exact}": {1: ["せんもん"], 0: ["センモン", "専問"]},
    "{number: 3e8, unit: m/s, significant_figures: 2}": {
        2: ["3.0×10^8 m/s", "3.0×10⁸m/s", "3.0e8 m/s", "0.30×10^9 m/s"],
        0: ["3×10^8 m/s", "3.00×10^8 m/s", "4.0×10^8 m/s"],
        PERSON: ["300000000 m/s", "3.0×10^8", "三億m/s"],
    },
    "{number: 1/8, significant_figures: 2, other_figures: 1}": {2: ["0.13"], 1: ["0.130"], PERSON: ["1/8", "0.125"]},
    "{number: 20, significant_figures: 2}": {2: ["20", "2.0×10^1", "5×4=20"], 0: ["20.0"]},
}
SCORES = (0, 0.5, 1, 2)


def rubric_with(key, version="version: 3"):
    return parse_rubric(f"{version}\nquestions: {{q1: {{criteria: {{A: {{scores: {list(SCORES)}, key: {key}}}}}}}}}")


def key_in(text, version="version: 3"):
    return rubric_with(text, version).questions["q1"].criteria["A"].key


@pytest.mark.parametrize("text", CASES)
def test_only_what_is_certain_is_settled(text):
    key, wanted = key_in(text), {answer: score for score, answers in CASES[text].items() for answer in answers}
    judged = {answer: judge(key, SCORES, answer) for answer in wanted}
    assert {answer: found.score if found.settled else PERSON for answer, found in judged.items()} == wanted
    assert all(found.reason for found in judged.values() if not found.settled or found.score < 2)
    assert judge(key, SCORES, key.right_answer()).score == 2


@pytest.mark.parametrize(
    "text",
    [
        *CASES,
        "{all_of: ['a, b', 'ア〜エ', '光合成（こうごうせい）', 'x または y']}",
        "{accept: ['茶（ちゃ）', 'tea or coffee'], among: [], reject: [], partial: {'a: 1': 1}}",
    ],
)
def test_a_key_survives_a_file_and_the_form(text):
    rubric = rubric_with(text)
    assert parse_rubric(rubric_to_yaml(rubric)) == parse_rubric(draft_to_yaml(rubric, "ja")) == rubric
    assert read_form(question_form("q1", rubric.questions["q1"])).rubric == rubric.questions["q1"]


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("{accept: [オ], among: ア〜エ}", "not among the choices"),
        ("{accept: [ア], among: アイウエ}", "List every choice"),
        ("{all_of: [ア]}", "two or more"),
        ("{all_of: [ア, ア]}", "twice"),
        ("{all_of: [ア, イ], each: 3}", "must be 0, 3, 6"),
        ("{all_of: [ア, イ], accept: [ア]}", "does not go with"),
        ("{accept: [a], partial: {b: 3}}", "add that to the scores"),
        ("{accept: [a], reject: [ａ]}", "twice"),
        ("{accept: [光合成（こうごうせい）]}", "one term, or two spellings"),
        ("{accept: [光合成またはこうごうせい]}", "one term, or two spellings"),
        ("{all_of: [水素, 酸素（O2も可）]}", "one term, or two spellings"),
        ("{expression: sin x}", "cannot be read as a formula"),
        ("{expression: 12π cm²}", "ends in a unit"),
        ("{number: 1, other_figures: 1}", "needs significant_figures"),
    ],
)
def test_a_key_that_cannot_be_meant_is_refused(text, says):
    with pytest.raises(InputError, match=says):
        key_in(text)


def test_alternatives_are_read_as_in_the_form_unless_the_file_is_of_an_older_version():
    for version in ("version: 3", ""):
        assert key_in("{accept: 光合成 または こうごうせい}", version).accept == ("光合成", "こうごうせい")
    assert key_in("{accept: 光合成（こうごうせい）}", "version: 2").accept == ("光合成（こうごうせい）",)
    assert key_in("{accept: [酸化銅(II), Ca(OH)2, len()]}").accept == ("酸化銅(II)", "Ca(OH)2", "len()")
    (question,) = parse_rubric(
        "questions: {q: {rules: [{required_words: 気圧または露点, penalty: 1}]}}"
    ).questions.values()
    assert question.rules[0].words == (("気圧", "露点"),)


def test_a_key_is_worded_in_both_languages():
    words = key_in("{all_of: [水素, [酸素, O2]], each: 1}").in_words()
    assert (words, words.ja) == ("水素, 酸素 or O2 (in any order; 1 for each)", "水素、酸素 または O2（順不同・各1点）")
    assert key_in("{number: 3e8, unit: m/s, significant_figures: 2}").right_answer() == "3.0×10^8 m/s"


def test_a_stored_model_keeps_every_kind_and_the_scale_that_it_implies(tmp_path):
    keys = yaml.safe_load(
        "{a: {all_of: [水素, [酸素, O2]], each: 2}, b: {in_order: [イ, ア], among: [ア, イ]}, c: {expression: 2x+3},"
        " d: {accept: [専門], partial: {せんもん: 1}}, e: {number: 2, significant_figures: 2}}"
    )
    texts = {"a": "O2", "b": "イア", "c": "3+2x", "d": "せんもん", "e": "2"}
    answers = [Answer(text=text, id=name, question=name) for name, text in texts.items()]
    rubric = {"questions": {name: {"criteria": {"score": {"key": key}}} for name, key in keys.items()}}
    Grader.fit(answers, rubric=rubric).save(tmp_path / "model")
    results = Grader.load(tmp_path / "model").grade(answers)
    assert [(result.decision, result.total) for result in results] == [("auto", total) for total in (2, 1, 1, 1, 0)]


@pytest.mark.parametrize(
    ("old", "new", "marks"),
    [
        ({"all_of": ["ア", "エ"]}, {"all_of": ["ア", "ウ"]}, [("アエ", 2, 0), ("ウ、ア", 0, 2), ("ア、工", 2, None)]),
        ({"all_of": ["鉄", "銅"]}, {"all_of": [["銅", "Cu"], "鉄"]}, [("鉄、Cu", 0, 2), ("てつ、どう", 2, 2)]),
        ({"in_order": ["ア", "イ"]}, {"in_order": ["イ", "ア"]}, [("イア", 0, 2), ("ア>イ", 2, None)]),
        ({"expression": "2x+3"}, {"expression": "2x-3"}, [("2x+3", 2, 0), ("2X+3", 2, None)]),
        ({"expression": "2x+3"}, {"expression": "3 + 2x"}, [("2X+3", 2, 2)]),
        ({"accept": ["専門"]}, {"accept": ["専門"], "partial": {"せんもん": 1}}, [("せんもん", 2, 1), ("専問", 0, 0)]),
    ],
)
def test_a_corrected_key_re_marks_what_is_certain_and_reopens_the_rest(old, new, marks):
    correction = Correction(*(Criterion(scores=SCORES, key=key_from_dict(key)) for key in (old, new)))
    assert [(text, was, correction.score_for(text, was)) for text, was, _ in marks] == marks
