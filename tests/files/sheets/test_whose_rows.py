"""Only students become students, and each question keeps its own answers, marks and comments."""

import pytest

from konkyo._files.sheets.layout.headers import meaning_of

STUDENTS = "1,1,甲野,気圧が低いから。,2\n1,2,乙川,寒いから。,0\n"
HEADER = "組,番号,氏名,解答,得点\n"


@pytest.mark.parametrize(
    "row",
    [
        "Class,No.,Name,Answer,Score",
        "組,番号,名前,記述,点",
        ",,,山の上で水が早く沸く理由を書きなさい。（2点）,",
        ",,模範解答,気圧が低く、沸点が下がるため、水は低い温度で沸く。,2",
        ",例,,ここに書きます,",
    ],
)
def test_a_further_row_of_headers_is_no_student(read, row):
    sheet = read(f"{HEADER}{row}\n{STUDENTS}")
    assert [(answer.id, answer.scores["score"]) for answer in sheet] == [("1-1", 2), ("1-2", 0)]


@pytest.mark.parametrize(
    "row",
    [
        "1組 平均点,,,,1.5",
        "1組のまとめ,,,,1.5",
        "1,,平均,,1.5",
        "1,平均,,,1",
        "1,,,平均,1",
        ",,平均（1組）,,1",
        ",,Class A average,,1",
        "1,,小計,2,2",
    ],
)
def test_a_classs_mean_is_no_student_and_is_named(read, row):
    sheet = read(f"{HEADER}{STUDENTS}{row}\n2,1,丙田,空気がうすいから。,1\n")
    assert [answer.id for answer in sheet] == ["1-1", "1-2", "2-1"]
    assert "rows not read: 4;" in sheet.description


@pytest.mark.parametrize(
    "row",
    [
        "1,3,丙田,平均,1",
        "1,3,Sok Mean,,0",
        "1,,丙田,平均,1",
        "1,3,丙田,なぜ沸くのですか？,0",
        ",,,the mean,1",
        "1,3,No,例,0",
    ],
)
def test_a_student_who_looks_like_such_a_row_stays(read, row):
    assert len(read(f"{HEADER}{row}\n{STUDENTS}")) == 3


def test_another_questions_marks_are_not_taken(read):
    content = "番号,問1,問1_得点,問2_得点\n1,気圧が低いから。,2,0\n2,寒いから。,0,1\n"
    found = [(answer.question, answer.text, answer.scores["score"]) for answer in read(content)]
    assert found == [("問1", "気圧が低いから。", 2), ("問2", "", 0), ("問1", "寒いから。", 0), ("問2", "", 1)]
    assert [answer.scores for answer in read(content, ignore_columns=["問2_得点"])] == [{"score": 2}, {"score": 0}]
    assert read(content.replace("問1_", "問1(1)_").replace("問2_", "問1(2)_"))[0].scores == {"問1(1)": 2, "問1(2)": 0}


@pytest.mark.parametrize(
    ("header", "kind"),
    [
        *((header, "name") for header in ("名前は？", "あなたの名前は何ですか", "年組番・氏名", "学籍番号と氏名")),
        *((header, "name") for header in ("What's your name?", "Name and class", "クラス・名前を入力してください")),
        *(
            (header, "class")
            for header in ("何組ですか？", "何年何組？", "クラスはどこですか", "Which class are you in?")
        ),
        *((header, "number") for header in ("出席番号は？", "出席番号は何番ですか？", "クラス・出席番号")),
        *((header, "unknown") for header in ("この岩石の名前は？", "理由は？", "鎌倉幕府ができたのは何年ですか？")),
    ],
)
def test_a_form_may_ask_who_the_student_is(header, kind):
    assert meaning_of(header).kind == kind


def test_a_form_with_such_questions_has_students(read):
    sheet = read(
        "タイムスタンプ,何組ですか？,名前は？,何が起きた？,何年ですか？ [スコア],何年ですか？\n"
        "9:00,1組,甲野 一,大政奉還,1,1867\n"
    )
    assert [(answer.text, answer.scores) for answer in sheet] == [("1867", {"score": 1})]
    assert sheet.roster.students[0].name == "甲野 一"


PIECES = (
    "甲,筆者は考える力が弱まると述べている。,地図を見ずに歩いたことがある。\n"
    "乙,道具にたよると町を覚えないという話。,毎日使うが困ったことはない。\n"
)


@pytest.mark.parametrize("titles", ["要約,作文", "課題,振り返り", "解答,感想"])
def test_a_forms_questions_may_have_short_titles(read, titles):
    sheet = read(f"タイムスタンプ,名前,{titles}\n" + "".join(f"9:00,{row}\n" for row in PIECES.splitlines()))
    assert [answer.question for answer in sheet] == titles.split(",") * 2


def test_other_writing_beside_an_essay_is_asked_about(refusal):
    assert "--text-column 要約 --text-column 作文" in refusal(f"名前,要約,作文\n{PIECES}")


@pytest.mark.parametrize("names", [["問1=C"], ["問1=C", "問2=F"]])
def test_a_renamed_question_keeps_its_feedback(read, names):
    sheet = read(
        "Timestamp,Name,Why?,Why? [Score],Why? [Feedback],How?,How? [Score],How? [Feedback]\n"
        "9:00,Ann,It is cold,1 / 2,Think of pressure,By heat,2 / 2,Good\n",
        text_columns=names,
    )
    assert [(a.question, a.comment) for a in sheet] == [("問1", "Think of pressure"), ("問2", "Good")][: len(names)]
