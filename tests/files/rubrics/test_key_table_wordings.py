"""The marks that notes lead to, in wordings that teachers use. Every row is synthetic and model-labelled."""

import pytest

from konkyo._files.rubrics.key_table.questions import understand
from konkyo._files.rubrics.key_table.table import KeyTable, TableRow
from konkyo.decide._unread import judge_in

PERSON = None


def marks(question, answers):
    found = {text: judge_in(question, "score", text) for text in answers}
    return {text: one.score if one.settled else PERSON for text, one in found.items()}


def read(answer, note):
    row = TableRow("1", answer=answer, points="4", note=note)
    return understand(KeyTable([row], language="en" if note and note.isascii() else "ja"))[0].question


@pytest.mark.parametrize(
    "note",
    [
        "リスニング",
        "時差の計算",
        "雨温図",
        "一次方程式",
        "グラフを正しく読めるか",
        "資料の読み取り",
        "教科書p.12 例題3",
        "共通テスト2021改",
        "難易度A",
        "See Chapter 4, Section 2",
        "AO1",
    ],
)
def test_an_aside_holds_nothing_back(note):
    assert marks(read("ウ", note), "ウア") == {"ウ": 4, "ア": 0}


@pytest.mark.parametrize(
    "note",
    ["山田先生に確認", "別紙参照", "Bonus", "単位と途中式の両方", "前問と順序が逆でも可", "漢字も書けていれば加点"],
)
def test_a_note_that_may_change_any_mark_holds_back_even_the_model_answer(note):
    assert marks(read("15", note), ["15"]) == {"15": PERSON}


@pytest.mark.parametrize(
    ("answer", "note", "expected"),
    [
        ("イ・オ", "順不同、一つ正解で２点", {"オ、イ": 4, "イ、ウ": 2, "ア、ウ": 0}),
        ("①・⑤", "解答の順序は問わない（各2）", {"⑤①": 4, "①③": 2}),
        ("ア、ウ、オ", "すべて選んで正解（過不足は0点）", {"オウア": 4, "ア、ウ": 0}),
        ("ウ－ア－イ", "年代の古い順。全部できて４点", {"ウアイ": 4, "アウイ": 0}),
        ("Ａ：ウ　Ｂ：ア", "各２点", {"ウア": 4, "ア、ウ": 0, "B:ア A:ウ": PERSON}),
        ("A and D", "two marks per correct letter, max 4", {"D, A": 4, "A, B": 2}),
        ("清少納言", "漢字で正しく書けていること", {"清少納言": 4, "せいしょうなごん": 0}),
        ("上方置換法", "「法」はなくても可", {"上方置換": 4}),
        ("イ、ウ", "順不同、1つにつき2点、3つ以上は0点", {"ウ、イ": 4, "イ、エ": 2, "ア、イ、ウ": PERSON}),
        ("25%", "％がなくても正解とする", {"25": 4, "30%": 0}),
        ("維管束", "漢字でもひらがなでもよい", {"いかんそく": 4}),
        ("露点", "漢字でなくてもよい", {"ろてん": 4}),
        ("二酸化炭素", "化学式（CO2）も可", {"CO2": 4, "化学式": PERSON}),
        ("伊藤博文", "姓のみも可", {"伊藤博文": 4, "姓": PERSON, "伊藤": PERSON}),
        ("I am Ken.", "文頭の小文字、ピリオド忘れは各１点減点", {"I am Ken.": 4, "i am Ken": PERSON}),
        ("exothermic", "correct spelling only", {"Exothermic": 4, "exothermik": 0}),
        ("0.4A", "400mAも正解", {"400mA": 4, "4A": 0}),
        ("15Ω", "単位は解答用紙に記載済み", {"15": 4, "20": 0}),
        ("25cm/s", "24～26の範囲であれば正解", {"24cm/s": 4, "30cm/s": 0}),
        ("9.8", "accept answers in the range 9.7 to 9.9", {"9.75": 4, "10.5": 0}),
        ("5/6", "約分していないものは１点", {"6分の5": 4, "10/12": PERSON, "1/6": 0}),
        ("3/8", "小数は不可", {"3 / 8": 4, "0.375": PERSON, "1/2": 0}),
        ("340m/s", "誤差が5を超えるものは不可", {"343m/s": PERSON}),
        ("340", "近い値のものも可", {"340.0": 4, "350": PERSON}),
        ("ア・オ", "順不同。片方のみ正解は2点", {"オア": 4, "ア、イ": 2, "イ、ウ": 0}),
        ("エ→イ→ア", "隣どうしの順序の違いは2点", {"エイア": 4, "イエア": PERSON}),
        ("葉緑体", "漢字指定。葉緑素", {"葉緑素": PERSON}),
        ("2√3", "根号の中を簡単にしていないものは不可", {"√12": PERSON, "3√2": 0}),
        ("3a－2b", "項の順序が違っても可", {"-2b+3a": 4, "3a+2b": 0}),
        ("3a－2b", "符号の誤りは2点", {"3a+2b": PERSON}),
        ("∠x＝40°", "", {"40°": 4, "50°": 0}),
    ],
)
def test_a_usual_wording_gives_the_marks_that_its_teacher_meant(answer, note, expected):
    assert marks(read(answer, note), expected) == expected


@pytest.mark.parametrize(("answer", "note"), [("5/6", "約分していないものは１点"), ("寒冷前線", "誤字は1点")])
def test_a_person_can_give_the_part_score_that_a_note_names(answer, note):
    assert 1 in read(answer, note).criteria["score"].scores


def test_a_note_with_exceptions_is_about_the_questions_that_it_does_not_name():
    rows = [
        TableRow(f"問{at}", answer=answer, points="2", note=note)
        for at, (answer, note) in enumerate([("library", "つづりの誤りは不可"), ("Monday", ""), ("ウ", "")], 1)
    ]
    first, _, choice = understand(KeyTable(rows, notes=["※大文字・小文字の誤りは問わない（問2を除く）"]))
    assert marks(first.question, ["library", "Library"]) == {"library": 2, "Library": PERSON}
    assert marks(choice.question, "ア") == {"ア": 0}
