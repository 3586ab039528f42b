"""Repeated submissions, an export's zeros, grades and slips are asked about, and each answer gives the right marks."""

import openpyxl
import pytest

from konkyo._core.rubric import Criterion, QuestionRubric
from konkyo._files import AmbiguityError, ReadOptions, read_sheet, write_results
from konkyo._files.sheets.score_checks import check_grades, check_marks

TWICE = (
    "タイムスタンプ,組,名前,なぜ？\n9:00,1,甲野 一,寒いから\n9:01,1,乙川 二,熱いから\n9:05,1,甲野一,気圧が低いから\n"
)
QUIZ = "Timestamp,Name,Why?,Why? [Score],Which?,Which? [Score]\n" + "".join(
    f"9:00,{name},{text},0.00 / 3,{pick},{pick % 2}.00 / 1\n"
    for pick, (name, text) in enumerate(
        [("Ann", "It is cold"), ("Bo", "Thin air"), ("Cy", "Less pressure"), ("Di", "")]
    )
)
CANVAS = "name,id,101: Why?,2.0,n correct\nA,1,Thin air,2.0,1\nB,2,Cold,0.0,0\nC,3,Low pressure,0.0,0\nD,4,Less,1.0,0\n"


def asked(attempt):
    with pytest.raises(AmbiguityError) as caught:
        attempt()
    assert caught.value.question != caught.value.question.ja
    return caught.value


def scores(sheet):
    return [answer.scores.get("score") for answer in sheet]


def scale(*levels):
    return {"q1": QuestionRubric(criteria={"score": Criterion(scores=levels)})}


def marked(*cells, header="score"):
    return f"id,answer,{header}\n" + "".join(f"s{number},some words,{cell}\n" for number, cell in enumerate(cells))


def test_a_form_that_was_sent_twice(read):
    question = asked(lambda: read(TWICE))
    assert '"1 甲野 一" answered more than once (rows 2, 4)' in question.message
    assert [[answer.text for answer in read(TWICE, **choice.options)] for choice in question.choices] == [
        ["熱いから", "気圧が低いから"],
        ["寒いから", "熱いから"],
        ["寒いから", "熱いから", "気圧が低いから"],
    ]


@pytest.mark.parametrize(
    "content",
    [
        "Timestamp,Email Address,Name,Why?\n9:00,a@example.org,Ann,cold\n9:05,a@example.org,ann,thin air\n",
        "ID,Start time,Completion time,Email,Name,Why?\n1,9:00,9:01,anonymous,Ann,ice\n2,9:05,9:06,anonymous,Ann,air\n",
        "name,id,attempt,101: Why?,2.0\nAnn,7,1,cold,1\nAnn,7,2,thin air,2\n",
    ],
)
def test_other_exports_with_a_second_attempt(read, refusal, content):
    assert "--repeats last" in refusal(content)
    assert len(read(content, repeats="last")) == 1


@pytest.mark.parametrize(
    "content",
    [
        TWICE.replace("9:05,1", "9:05,2"),
        "Timestamp,Student ID,Name,Why?\n9:00,s1,Ann,cold\n9:05,s1,Bo,thin air\n",
        "ID,Start time,Completion time,Email,Name,Why?\n1,9:00,9:01,anonymous,,cold\n2,9:05,9:06,anonymous,,air\n",
        "Timestamp,Email Address,Name,Why?\n9:00,a@example.org,Ann,cold\n9:05,a@example.org,Bo,thin air\n",
        "Timestamp,Email Address,Seat number,Why?\n9:00,a@example.org,1,cold\n9:05,b@example.org,1,thin air\n",
        "タイムスタンプ,出席番号,所属を選んでください,なぜ？\n9:00,1,理系,寒い\n9:05,1,文系,熱い\n",
        "タイムスタンプ,出席番号,どちらですか,なぜ？\n9:00,1,1組,寒い\n9:05,1,2組,熱い\n",
        "タイムスタンプ,出席番号,呼ばれたい名前は？,なぜ？\n9:00,1,たろ,寒い\n9:05,1,はな,熱い\n",
        "タイムスタンプ,出席番号,だれですか,なぜ？\n9:00,1,佐藤 太郎,寒い\n9:05,1,鈴木 花子,熱い\n",
        "Timestamp,Seat number,Pick yours,Why?\n9:00,1,Oak,ice\n9:01,2,Oak,air\n9:02,1,Elm,sun\n9:03,2,Elm,wind\n",
    ],
    ids=[
        "namesakes in two classes",
        "a mistyped id",
        "anonymous",
        "a shared account",
        "two accounts",
        "a class by its header",
        "a class by its cells",
        "a name by its header",
        "a name by its cells",
        "each class counts from 1",
    ],
)
def test_different_students_are_never_left_out(read, content):
    assert list(read(content)) == list(read(content, repeats="all"))
    assert len({answer.id for answer in read(content, repeats="last")}) == content.count("\n") - 1


def test_a_second_submission_is_known_within_a_class_that_no_header_names(read):
    content = "タイムスタンプ,出席番号,どちらですか,なぜ？\n9:00,1,1組,寒い\n9:01,1,2組,暗い\n9:05,1,1組,熱い\n"
    assert "(rows 2, 4)" in asked(lambda: read(content)).message
    assert [answer.text for answer in read(content, repeats="last")][1::2] == ["暗い", "熱い"]


def test_an_output_remembers_which_row_counts_however_it_is_sorted(read, results_for, tmp_path):
    sheet = read(TWICE, repeats="last")
    write_results(tmp_path / "out.csv", sheet, results_for(sheet))
    header, *rows = (tmp_path / "out.csv").read_text(encoding="utf-8-sig").splitlines()
    assert len(rows) == 3
    for options in ({}, {"repeats": "last"}):
        assert [a.text for a in read("\n".join([header, *rows[::-1]]), **options)] == ["気圧が低いから", "熱いから"]


def test_a_quiz_whose_every_score_is_zero(read):
    question = asked(lambda: read(QUIZ))
    assert '3 written answers to "Why?" (C) have a score of 0' in question.message
    unmarked, as_marks = (read(QUIZ, **choice.options) for choice in question.choices)
    assert scores(unmarked) == [None, 0, None, 1, None, 0, 0, 1]
    assert unmarked[0].out_of == {"score": 3}
    assert scores(as_marks) == [0, 0, 0, 1, 0, 0, 0, 1]


def test_what_is_left_of_canvass_marks_is_no_random_sample(read, refusal):
    assert "--zeros unmarked" in refusal(CANVAS)
    sheet = read(CANVAS, zeros="unmarked")
    assert (scores(sheet), [answer.picked for answer in sheet]) == ([2, None, None, 1], [True, False, False, True])


@pytest.mark.parametrize("zeros", ["unmarked", "marks"])
def test_an_output_needs_no_flag_and_takes_a_real_zero(workbook, results_for, tmp_path, zeros):
    sheet = read_sheet(workbook(answers=[line.split(",") for line in CANVAS.splitlines()]), zeros=zeros)
    write_results(output := tmp_path / "out.xlsx", sheet, results_for(sheet, doubtful=["2", "3"]))
    assert scores(read_sheet(output)) == scores(sheet)
    book = openpyxl.load_workbook(output)
    book.active["D3"] = book.active["D4"] = 0
    book.save(output)
    assert scores(read_sheet(output, zeros=zeros)) == [2, 0, 0, 1]


def test_ticks_beside_points(read):
    content = "番号,問1,問1_得点,問2,問2_得点\n1,ア,○,寒いから,1\n2,イ,×,気圧が低いから,3\n"
    question = asked(lambda: check_marks(read(content), ReadOptions(), {}))
    assert [scores(read(content, **choice.options)) for choice in question.choices] == [[1, 1, 0, 3], [2, 1, 0, 3]]
    check_marks(read(content, grades="×=0,○=5"), ReadOptions(grades="×=0,○=5"), {})


def test_a_tick_is_worth_the_full_marks_in_its_header(read):
    sheet = read("番号,問1,問1_得点（5点）,問2,問2_得点（3点）\n1,ア,○,ウ,○\n2,イ,×,エ,○\n")
    check_marks(sheet, ReadOptions(), {})
    assert scores(sheet) == [5, 3, 0, 3]
    partly = read(marked("○", "△", header="得点（5点）"))
    assert "out of 5" in asked(lambda: check_marks(partly, ReadOptions(), {})).message


@pytest.mark.parametrize(
    ("cells", "levels", "wanted"),
    [("○×", (0, 1, 2, 3, 4), [4, 0]), ("○×", (0, 1), [1, 0]), ("○△×", (0, 2, 4), [4, 2, 0]), ("AC", (1, 3, 5), [5, 1])],
)
def test_grades_are_offered_the_rubrics_points(read, cells, levels, wanted):
    question = asked(lambda: check_marks(read(marked(*cells)), ReadOptions(), scale(*levels)))
    assert scores(read(marked(*cells), **question.choices[0].options)) == wanted


@pytest.mark.parametrize(("cells", "levels"), [("BCD", (0, 1, 2)), ("ABC", (0, 1, 2, 3)), ("ABD", (0, 1, 2, 3))])
def test_letters_that_a_saved_model_may_have_counted_otherwise(read, cells, levels):
    stream = read(marked(*cells)).stream
    assert "--grades" in asked(lambda: check_grades(stream, ReadOptions(), scale(*levels), of_a_model=True)).message


def test_grades_that_fit_raise_no_question(read):
    for cells, rubrics in [("○×", {}), ("○△", scale(0, 1, 2)), ("AB", scale(1, 2))]:
        check_grades(read(marked(*cells)).stream, ReadOptions(), rubrics, of_a_model=True)


@pytest.mark.parametrize("slip", ["11", "20", "-11"])
def test_a_score_far_beyond_the_others(read, slip):
    sheet = read(marked(0, 1, 2, 1, slip, 2))
    question = asked(lambda: check_marks(sheet, ReadOptions(), {}))
    assert f'answers.csv, row 6: "q1" has a score of {slip}, and otherwise goes up to 2' in question.message
    check_marks(sheet, question.choices[0].applied_to(ReadOptions()), {})
    check_marks(sheet, ReadOptions(), scale(0, 1, 2, int(slip)))


def test_a_score_beyond_the_stated_full_marks(read):
    sheet = read(marked(2, 4, header="得点（3点）"))
    assert "row 3" in asked(lambda: check_marks(sheet, ReadOptions(), {})).message


@pytest.mark.parametrize("cells", [(0, 0, 0, 0, 5), (0, 1, 1, 0, 3), (0, 1, 10, 10, 10, 1), (4, 8, 6, 7, 15)])
def test_sparse_scales_are_no_slips(read, cells):
    check_marks(read(marked(*cells)), ReadOptions(), {})
