"""What one row of a teacher's table means. Every row is synthetic and model-labelled."""

import pytest

from konkyo._files.rubrics.key_fields import key_to_data
from konkyo._files.rubrics.key_table.questions import understand
from konkyo._files.rubrics.key_table.table import KeyTable, TableRow
from konkyo.decide._unread import judge_in

KANA = list("アイウエ")
PERSON = None


def read(answer, note="", prompt="", points="4", **more):
    (found,) = understand(KeyTable([TableRow("問1", prompt=prompt, answer=answer, points=points, note=note, **more)]))
    return found


def key_of(found):
    key = found.question.criteria["score"].key
    return key and key_to_data(key)


@pytest.mark.parametrize(
    ("answer", "note", "prompt", "key"),
    [
        ("ウ", "ア〜エから一つ", "", {"accept": ["ウ"], "among": KANA}),
        ("（ウ）", "", "ア～オから選べ。", {"accept": ["ウ"], "among": [*KANA, "オ"]}),
        ("イ または ウ", "", "", {"accept": ["イ", "ウ"], "among": KANA}),
        ("イ", "ウも可", "", {"accept": ["イ", "ウ"], "among": KANA}),
        ("③", "", "", {"accept": ["③"], "among": list("①②③④")}),
        ("〇", "", "", {"accept": ["○"], "among": ["○", "×"]}),
        ("B", "Choose from A-D", "", {"accept": ["B"], "among": list("ABCD")}),
        ("-2", "", "正しいものを選びなさい。", {"accept": ["2"], "among": list("1234")}),
        ("C", "", "炭素の元素記号を書け。", {"accept": ["C"]}),
        ("ア、エ", "ア〜エ　順不同・完答", "", {"all_of": ["ア", "エ"], "among": KANA}),
        ("ア・エ（完答、順不同）", "", "", {"all_of": ["ア", "エ"], "among": KANA}),
        ("アエ", "順序は問わない。両方できて正解", "", {"all_of": ["ア", "エ"], "among": KANA}),
        ("A, C", "Any order; both required", "", {"all_of": ["A", "C"], "among": list("ABCD")}),
        ("水素、酸素", "順不同・各2点", "", {"all_of": ["水素", "酸素"], "each": 2}),
        ("水素と酸素", "順不同で各２点", "", {"all_of": ["水素", "酸素"], "each": 2}),
        ("iron and sulfur", "2 marks each, either order", "", {"all_of": ["iron", "sulfur"], "each": 2}),
        ("イ→エ→ア→ウ", "完答", "", {"in_order": list("イエアウ"), "among": KANA}),
        ("イエアウ", "", "古い順に並べよ。", {"in_order": list("イエアウ"), "among": KANA}),
        ("ウ、ア", "完答", "", {"in_order": ["ウ", "ア"], "among": KANA}),
        ("3-1-4-2", "", "Put these in order.", {"in_order": list("3142"), "among": list("1234")}),
        ("卵→幼虫→さなぎ", "", "", {"in_order": ["卵", "幼虫", "さなぎ"]}),
        ("専門", "漢字指定", "", {"accept": ["専門"], "spelling": "exact"}),
        ("省略", "", "「ショウリャク」を漢字に直せ。", {"accept": ["省略"], "spelling": "exact"}),
        ("鎖国", "漢字で書くこと", "何というか。", {"accept": ["鎖国"], "reject": ["さこく"]}),
        ("おだ", "ひらがな指定。「おだやか」も可", "", {"accept": ["おだ", "おだやか"], "spelling": "exact"}),
        ("胸の奥が熱くなった", "九字で抜き出し", "", {"accept": ["胸の奥が熱くなった"], "spelling": "exact"}),
        ("光合成", "かな書きは1点", "", {"accept": ["光合成"], "partial": {"こうごうせい": 1}}),
        ("光合成", "漢字指定（ひらがなは－１点）", "", {"accept": ["光合成"], "partial": {"こうごうせい": 3}}),
        ("参勤交代", "平仮名は1点", "", {"accept": ["参勤交代"], "partial": {"さんきんこうたい": 1}}),
        ("光合成", "ひらがな可", "", {"accept": ["光合成", "こうごうせい"]}),
        ("聖徳太子（厩戸皇子も可）", "", "", {"accept": ["聖徳太子", "厩戸皇子"]}),
        ("葉緑体", "葉緑素、クロロフィルは不可", "", {"accept": ["葉緑体"], "reject": ["葉緑素", "クロロフィル"]}),
        ("鎖国", "別解：鎖国政策、海禁", "", {"accept": ["鎖国", "鎖国政策", "海禁"]}),
        ("国際連合", "「国連」は2点", "", {"accept": ["国際連合"], "partial": {"国連": 2}}),
        ("（徳川）家康", "", "", {"accept": ["家康", "徳川家康", "（徳川）家康"]}),
        ("（例）リサイクル", "漢字指定", "", {"accept": ["リサイクル"]}),
        ("三権分立", "教科書p.84", "", {"accept": ["三権分立"]}),
        ("nucleus", "Accept nuclei; do not accept 'brain'", "", {"accept": ["nucleus", "nuclei"], "reject": ["brain"]}),
        ("Paris", "ignore case", "", {"accept": ["Paris"], "spelling": "loose"}),
        ("because", "Spelling must be correct", "", {"accept": ["because"], "spelling": "exact"}),
        ("I like dogs.", "つづり、大文字、ピリオドの誤りは各1点減点", "", {"accept": ["I like dogs."]}),
        ("2.7g/cm3", "単位なし、単位の誤りは2点", "", {"number": 2.7, "unit": "g/cm3", "number_alone": 2}),
        ("15 N", "単位なしは−1", "", {"number": 15, "unit": "N", "number_alone": 3, "review_wrong_unit": True}),
        ("15 N", "Deduct 1 mark for missing or wrong unit", "", {"number": 15, "unit": "N", "number_alone": 3}),
        ("15（cm）", "", "", {"number": 15, "unit": "cm", "number_alone": 4, "review_wrong_unit": True}),
        ("9.8", "有効数字2桁", "", {"number": 9.8, "significant_figures": 2}),
        ("9.8", "accept 9.7-9.9", "", {"number": 9.8, "tolerance": 0.1}),
        ("120", "±5まで可", "", {"number": 120, "tolerance": 5}),
        ("-3", "", "", {"number": -3}),
        ("3/4", "0.75も可", "", {"number": 0.75}),
        ("(x+1)(x-2)", "", "", {"expression": "(x+1)(x-2)"}),
        ("(x+1)(x-2)", "因数の順序は問わない", "", {"expression": "(x+1)(x-2)"}),
        ("36π cm³", "単位のないものは1点減", "", {"expression": "36π", "unit": "cm³"}),
        ("錯角", "漢字で書けていないものは不可", "", {"accept": ["錯角"], "reject": ["さっかく"]}),
        ("bay / cove", "Either term. Ignore capital letters", "", {"accept": ["bay", "cove"], "spelling": "loose"}),
        ("2√3", "", "", {"expression": "2√3"}),
        ("36π cm²", "", "", {"expression": "36π", "unit": "cm²"}),
        ("3a", "", "", {"expression": "3a"}),
        ("x=1, 3", "順不同", "", {"expression": "x=1, 3"}),
        ("EU／ヨーロッパ連合", "どちらでも可", "", {"accept": ["EU", "ヨーロッパ連合"]}),
        ("ウ（光合成）", "", "", {"accept": ["ウ"], "among": KANA}),
        ("went", "スペルミスは不可", "", {"accept": ["went"], "spelling": "exact"}),
        ("蒸留", "", "図に示した方法を何というか。", {"accept": ["蒸留"]}),
        ("アイス", "", "順に答えなさい。", {"accept": ["アイス"]}),
        ("H2O", "", "", {"accept": ["H2O"]}),
        ("2H2+O2→2H2O", "", "", {"accept": ["2H2+O2→2H2O"]}),
        ("3:4", "", "", {"accept": ["3:4"]}),
        ("(2, 3)", "", "", {"accept": ["(2, 3)"]}),
    ],
)
def test_a_usual_row_gives_its_key_with_nothing_left_over(answer, note, prompt, key):
    found = read(answer, note, prompt)
    assert (key_of(found), found.question.unread) == (key, ())


@pytest.mark.parametrize(
    ("answer", "note", "marks"),
    [
        ("12", "途中式がなければ0点", {"12": PERSON, "13": PERSON}),
        ("12", "(1)が正解の場合のみ得点", {"12": PERSON}),
        ("12", "(1)の誤答を用いて正しく計算していれば可", {"13": PERSON}),
        ("12", "要相談", {"12": PERSON, "": PERSON}),
        ("1/2", "小数は不可", {"1/2": 4, "0.5": PERSON}),
        ("5/6", "約分していないものは1点", {"5/6": 4, "10/12": PERSON}),
        ("36π cm³", "単位のないものは1点減", {"36πcm3": 4, "36π": PERSON}),
        ("3, 1, 4, 2", "Must be in this order", {"3,1,4,2": 4, "1,3,4,2": 0}),
        ("TRUE", "True or false", {"True": 4, "False": 0}),
        ("12", "符号のミスは1点", {"12": 4, "-12": PERSON}),
        ("15 N", "単位なしは2点、単位の誤りは0点", {"15 N": 4, "15": 2, "15 g": PERSON}),
        ("15 N", "単位がなければ1点減点", {"15": 3, "15 g": PERSON, "16 N": 0}),
        ("6.0", "有効数字2桁以外は1点減点", {"6.0": 4, "6": 3}),
        ("①ア　②ウ", "各2点", {"①ア　②ウ": 4, "ア、ウ": 4, "ウ、ア": 0}),
        ("フランシスコ・ザビエル", "完答", {"フランシスコ・ザビエル": 4, "ザビエル": PERSON}),
        ("卑弥呼", "漢字でなければ1点減点", {"ひみこ": 3, "卑み呼": PERSON}),
        ("ウ", "エは部分点1点", {"ウ": 4, "エ": 1, "ア": 0}),
        ("ア、エ", "", {"ア、エ": 4, "エ、ア": PERSON, "イ、ウ": 0}),
        ("ア、エ", "順不同ではない", {"ア、エ": 4, "エ、ア": 0}),
        ("ア、エ", "順不同。片方のみは1点", {"ア、エ": 4, "ア": PERSON}),
        ("水素、酸素", "", {"水素、酸素": 4, "水素": PERSON}),
        ("専門", "漢字指定。旧字体も可", {"専門": 4, "專門": PERSON}),
        ("専門", "漢字指定。誤字は1点減点", {"専門": 4, "専問": PERSON}),
        ("専門", "漢字指定なし", {"せんもん": PERSON}),
        ("鎖国", "「海禁」も可、ただし1点減点", {"海禁": PERSON}),
        ("鎖国", "「海禁」も可。ただし1点減点", {"海禁": PERSON}),
        ("2x+3", "符号の誤りは1点", {"2x+3": 4, "2x-3": PERSON}),
        ("24", "allow ecf from part (a)", {"25": PERSON}),
        ("24", "1 mark for correct working", {"25": PERSON, "24": PERSON}),
    ],
)
def test_a_person_marks_whatever_a_note_leaves_open(answer, note, marks):
    question = read(answer, note).question
    judged = {text: judge_in(question, "score", text) for text in marks}
    assert {text: found.score if found.settled else PERSON for text, found in judged.items()} == marks


def test_a_written_question_keeps_its_guide_whole_and_takes_only_stated_penalties():
    guide = "①空気が冷えること（2点）\n②水滴になること（2点）\n40字以内。字数超過は0点。指定語句：露点、水蒸気"
    found = read("（例）空気が冷えて露点に達し、水蒸気が水滴になるから。", guide)
    question, criterion = found.question, found.question.criteria["score"]
    assert (criterion.description, criterion.key, criterion.scores) == (guide, None, (0, 1, 2, 3, 4))
    assert question.model_answers == ("空気が冷えて露点に達し、水蒸気が水滴になるから。",)
    assert [(rule.maximum, rule.penalty) for rule in question.rules] == [(40, "zero")]
    assert read("Because the air cools down.", "", "Explain why.").kind == "written"


@pytest.mark.parametrize(
    ("answer", "prompt"), [("略", ""), ("（作図）", ""), ("右図参照", ""), ("", "Draw the graph.")]
)
def test_a_drawing_has_marks_only(answer, prompt):
    assert read(answer, prompt=prompt).question.marks_only


def test_a_note_on_the_whole_test_reaches_only_the_questions_that_it_may_be_about():
    rows = [
        TableRow(f"問{at}", answer=answer, points="2")
        for at, answer in enumerate(["ウ", "鎖国", "12cm", "空気が冷えて水滴になるから。"], 1)
    ]
    notes = ["※漢字指定のないものはひらがなも可。単位なしは1点", "※記述問題は、同意であれば可"]
    choice, term, number, written = (found.question for found in understand(KeyTable(rows, notes=notes)))
    assert [len(question.unread) for question in (choice, term, number, written)] == [0, 1, 0, 0]
    assert (number.criteria["score"].key.number_alone, written.criteria["score"].description) == (1, "同意であれば可")
    assert all(found.question.unread for found in understand(KeyTable(rows[:3], notes=["※追って指示する"])))


def test_awards_and_the_teachers_corrections_are_obeyed():
    assert read("ウ", "出題ミスのため全員正解").question.award == "everyone"
    assert read("採点対象外").question.award == "dropped"
    assert key_of(read("12", kind="exact")) == {"accept": ["12"], "spelling": "exact"}
    assert read("12", "要相談", ignored=["要相談"]).question.unread == ()
    assert read("光合成", kind="number").fault
    assert read("光合成", points="多め").fault
