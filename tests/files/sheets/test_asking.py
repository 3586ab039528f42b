"""Where a sheet has two readings, the reader asks, and each choice gives its reading. The sheets are synthetic."""

import json
import pickle
import shlex

import pytest

from konkyo._cli.main import main
from konkyo._files import AmbiguityError, ReadOptions, load_sheet, read_sheet, write_sheet


def asked(read, content, name="answers.csv", **overrides):
    with pytest.raises(AmbiguityError) as caught:
        read(content, name, **overrides)
    question = pickle.loads(pickle.dumps(caught.value))
    words = [question.question, question.question.ja, *(c.label + c.label.ja for c in question.choices)]
    assert "--" not in "".join(words)
    assert question.question != question.question.ja
    return question


def readings(read, tmp_path, content, view, name="answers.csv"):
    """What each choice gives, by its options and by the flags that the message prints."""
    found = []
    for choice in asked(read, content, name).choices:
        sheet = load_sheet(tmp_path / name, choice.applied_to(ReadOptions()))
        with pytest.raises(SystemExit) as stop:
            main(["convert", str(sheet.path), "-o", str(tmp_path / "clean.jsonl"), *shlex.split(choice.flags())])
        assert stop.value.code == 0
        write_sheet(tmp_path / "clean.csv", sheet)
        assert view(read_sheet(tmp_path / "clean.jsonl")) == view(read_sheet(tmp_path / "clean.csv")) == view(sheet)
        found.append(view(sheet))
    return found


def first_marks(sheet):
    return sheet[0].scores, sheet[0].second_scores


MARKERS = ({"score": 2}, {"score": 1})


@pytest.mark.parametrize(
    ("headers", "first", "second"),
    [
        ("rater_a_score,rater_b_score", "rater_a", "rater_b"),
        ("Score (Mr Lee),Score (Ms Ito)", "Mr Lee", "Ms Ito"),
        ("田中_得点,佐藤_得点", "田中", "佐藤"),
        ("一次得点,二次得点", "一次", "二次"),
        ("山口先生,森先生", "山口先生", "森先生"),
        ("Score 1,Score 2", "1", "2"),
        ("Alice score,Zbigniew score", "Alice", "Zbigniew"),
        ("score_smith,score_jones", "smith", "jones"),
        ("担任_得点,副担任_得点", "担任", "副担任"),
    ],
)
def test_columns_headed_like_people(read, tmp_path, headers, first, second):
    found = readings(read, tmp_path, f"id,answer,{headers}\n1,thin air,2,1\n2,cold,0,0\n", first_marks)
    assert found == [MARKERS, ({first: 2, second: 1}, {})]


@pytest.mark.parametrize("headers", ["ann_score,bo_score,score", "ann_score,bo_score,平均", "ann,bo,agreed"])
def test_columns_beside_their_own_mean(read, tmp_path, headers):
    content = f"answer,{headers}\nthin air,2,1,1.5\ncold,0,0,0\nlow air,3,1,2\nsalt,1,2,1.5\n"
    assert readings(read, tmp_path, content, first_marks) == [MARKERS, ({"score": 1.5}, {}), ({"ann": 2, "bo": 1}, {})]


@pytest.mark.parametrize(
    ("headers", "other"), [("自己採点_得点,教員_得点", "自己採点"), ("gpt_score,human_score", "gpt")]
)
def test_a_column_that_mostly_agrees_with_the_score_does_not_replace_it(read, tmp_path, headers, other):
    content = f"answer,{headers}\nthin air,2,1\ncold,0,0\nlow air,2,2\n"
    assert readings(read, tmp_path, content, first_marks) == [({"score": 1}, {}), ({other: 2}, {})]


def test_markers_in_json(read, tmp_path):
    content = json.dumps({"answer": "thin air", "score_me": 2, "score_other": 1})
    assert readings(read, tmp_path, content, first_marks, "a.jsonl") == [MARKERS, ({"me": 2, "other": 1}, {})]


def test_criteria_that_agree_are_still_criteria(read):
    assert read("answer,内容_得点,表現_得点\nthin air,2,2\ncold,0,0\nlow,1,1\n")[0].scores == {"内容": 2, "表現": 2}


def test_one_choice_settles_all_questions_and_keeps_the_others_marks(read, tmp_path):
    content = (
        "id,問1,問1 田中 得点,問1 佐藤 得点,問2,問2_A_得点,問2_B_得点,問3,問3 田中 得点,問3 佐藤 得点\n"
        "1,気圧,2,1,沸点,3,4,凝結,5,6\n"
    )
    as_markers, as_criteria = readings(
        read, tmp_path, content, lambda sheet: [(a.scores, a.second_scores) for a in sheet]
    )
    assert as_markers == [MARKERS, ({"A": 3, "B": 4}, {}), ({"score": 5}, {"score": 6})]
    assert [scores for scores, _ in as_criteria] == [{"田中": 2, "佐藤": 1}, {"A": 3, "B": 4}, {"田中": 5, "佐藤": 6}]


@pytest.mark.parametrize(
    ("content", "wanted"),
    [
        ("id,answer,correctness\n1,thin air,2\n2,cold,\n", [{"score": 2}, {}]),
        ("id,解答,出来\n1,気圧,○\n2,寒い,×\n", [{"score": 2}, {}]),
        ("id,解答,内容,表現\n1,気圧,2,1\n", [{"内容": 2, "表現": 1}, {"score": 2}, {}]),
        ("id,answer,score,A_score\n1,thin air,5,2\n", [{"score": 5}, {"A": 2}]),
        ("id,answer,score,mark\n1,thin air,5,2\n", [{"score": 5}, {"score": 2}]),
        ("id,answer,score\n1,thin air,1/2\n2,cold,1\n", [{"score": 0.5}, {"score": 1}]),
        ("id,answer,score,evidence\n1,thin air,2,well done\n", [{"score": 2}]),
    ],
    ids=range(7),
)
def test_which_columns_are_the_marks(read, tmp_path, content, wanted):
    assert readings(read, tmp_path, content, lambda sheet: sheet[0].scores) == wanted


def test_which_columns_are_the_answers(read, tmp_path):
    found = readings(read, tmp_path, "id,foo,bar\n1,thin air,cold\n", lambda sheet: [answer.text for answer in sheet])
    assert found == [["thin air"], ["cold"], ["thin air", "cold"]]


def ids(sheet):
    return " ".join(f"{answer.question}:{answer.id}" for answer in sheet)


@pytest.mark.parametrize(
    ("content", "wanted"),
    [
        (
            "id,part,answer\n7,a,w\n8,a,x\n7,b,y\n8,b,z\n",
            ["a:7 a:8 b:7 b:8", "q1:7-a q1:8-a q1:7-b q1:8-b", "q1:1 q1:2 q1:3 q1:4"],
        ),
        ("id,answer\n1.1,w\n1.1,x\n1.2,y\n1.2,z\n", ["1.1:1 1.1:2 1.2:3 1.2:4", "q1:1 q1:2 q1:3 q1:4"]),
        ("name,Teil,answer\nAnn,1,w\nBo,1,x\nAnn,2,y\nBo,2,z\n", ["1:1 1:2 2:3 2:4", "q1:1 q1:2 q1:3 q1:4"]),
        (
            "reference answer,answer\nair,w\nair,x\nsalt,y\nsalt,z\n",
            ["air:1 air:2 salt:3 salt:4", "q1:1 q1:2 q1:3 q1:4"],
        ),
    ],
    ids=range(4),
)
def test_what_tells_rows_apart(read, tmp_path, content, wanted):
    assert readings(read, tmp_path, content, ids) == wanted


def test_questions_to_choose_from(read, tmp_path):
    rows = "".join(f"s{n},why,{'cold,' if n % 2 else ',salt'}\n" for n in range(10))
    assert readings(read, tmp_path, f"id,Q1,Q2,Q3\n{rows}", len) == [20, 30]
    assert len(read(f"id,Q1,Q2,Q3\n{rows}s10,why,cold,salt\n")) == 33


def test_choices_add_up(read, tmp_path):
    content, options = "id,answer,score,mark,points\n1,thin air,1,2,3\n", ReadOptions()
    for _ in range(2):
        options = asked(read, content, ignore_columns=options.ignore_columns).choices[0].applied_to(options)
    assert load_sheet(tmp_path / "answers.csv", options)[0].scores == {"score": 1}


@pytest.mark.parametrize(
    ("content", "field"),
    [
        ("id,answer,score\n1,thin air,good\n", "grades"),
        ("id,answer\n1,thin,air,cold\n", "delimiter"),
        ("1,2\n3,4\n", "header_row"),
        (bytes(range(128, 256)) * 4, "encoding"),
    ],
    ids=range(4),
)
def test_an_open_question_names_the_option_that_answers_it(read, content, field):
    assert field in asked(read, content).fields
