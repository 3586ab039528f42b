"""No mark moves to another student, and what cannot be known is asked. The classes are synthetic."""

import csv
import html
import json
import random
import re

import pytest

from konkyo._cli.main import main
from konkyo._core.records import Mark, Result
from konkyo._core.rubric import Criterion, QuestionRubric, Rubric
from konkyo._files import ReadOptions, load_sheet, read_sheet, write_gradebook, write_results, write_sheet
from konkyo._reports import write_feedback_pages

QUESTIONS = ("問1", "問2", "問3")
LAYOUTS = [
    ("解答ID", "学籍番号", "氏名"),
    ("学籍番号", "No.", "お名前"),
    ("id", "student_id"),
    ("No.", "組", "出席番号", "氏名"),
    ("No.", "email", "name"),
    ("No.", "氏名"),
    ("番号", "学生氏名"),
    ("解答ID", "受験者名"),
    ("氏名（漢字）",),
]
OWN_IDS = {"学籍番号", "student_id", "出席番号", "email"}


def as_marked(sheet):
    marks = [Mark(answer.scores["score"], 1, {}, by_person=True) for answer in sheet]
    return [
        Result(id=answer.id, question=answer.question, total=mark.score, decision="marked", criteria={"score": mark})
        for answer, mark in zip(sheet, marks, strict=True)
    ]


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def gradebook(sheet, tmp_path):
    write_gradebook(tmp_path / "book.csv", sheet, as_marked(sheet))
    return rows_of(tmp_path / "book.csv")


def pages(sheet, tmp_path, **options):
    write_feedback_pages(tmp_path / "pages.html", sheet, as_marked(sheet), **options)
    source = re.sub('<span class="ja">.*?</span>', "", (tmp_path / "pages.html").read_text(encoding="utf-8"))
    articles = re.findall("<article.*?</article>", source, re.S)
    return [" ".join(html.unescape(re.sub("<[^>]*>", " ", article)).split()) for article in articles]


def exam(rng, headers):
    """A sheet in which each mark tells whose it is: student 7 has 71, 72 and 73. Also each student's name."""
    names = {
        number: chr(0x4E00 + 37 * number) + " " + chr(0x5E00 + 41 * number) for number in range(1, rng.randint(4, 9))
    }
    if rng.random() < 0.5:
        names[len(names) + 1] = rng.choice(list(names.values()))
    rows, restarts, count = [], rng.random() < 0.7, 0
    dropped = (rng.choice(list(names)), rng.choice(QUESTIONS)) if rng.random() < 0.6 else None
    for at, question in enumerate(QUESTIONS, 1):
        order = [number for number in names if (number, question) != dropped]
        if rng.random() < 0.5:
            rng.shuffle(order)
        count = 0 if restarts else count
        for number in order:
            count += 1
            own = {"学籍番号": f"s{number}", "student_id": f"s{number}", "email": f"s{number}@example.org"}
            own |= {"組": 1, "出席番号": number} | dict.fromkeys(("解答ID", "No.", "番号", "id"), count)
            name = names[number].replace(" ", rng.choice((" ", "", "　")))
            rows.append([*(own.get(header, name) for header in headers), question, f"by{number}", number * 10 + at])
    if rng.random() < 0.5:
        rng.shuffle(rows)
    return (
        "".join(",".join(map(str, row)) + "\n" for row in [[*headers, "設問", "解答", "得点"], *rows]),
        names,
        dropped,
    )


@pytest.mark.parametrize("headers", LAYOUTS, ids="+".join)
def test_shuffles_restarts_gaps_and_namesakes_move_no_mark(read, tmp_path, headers):
    for seed in range(40):
        content, names, dropped = exam(random.Random(seed), headers)
        sheet = read(content)
        namesakes = {number for number, name in names.items() if list(names.values()).count(name) > 1}
        unknowable = set() if OWN_IDS & set(headers) else namesakes
        assert bool(sheet.roster.question) == bool(unknowable), content
        joined = set()
        for row in gradebook(sheet, tmp_path):
            marks = [int(row[question]) for question in QUESTIONS if row[question].isdecimal()]
            (number,) = {mark // 10 for mark in marks}
            for header in set(row) & set(headers) - {"組", "No.", "番号", "解答ID", "id"}:
                assert re.sub(r"\s", "", row[header]) in (
                    names[number].replace(" ", ""), str(number), f"s{number}", f"s{number}@example.org"
                )  # fmt: skip
            total = row.get("合計") or row["total"]
            if number in unknowable:
                assert not total.isdecimal()
                continue
            assert number not in joined
            assert int(total) == sum(marks)
            assert [(number, q) for q in QUESTIONS if row[q] in ("答案なし", "missing")] == [dropped] * (len(marks) < 3)
            joined.add(number)
        assert joined == set(names) - unknowable
        for page in pages(sheet, tmp_path):
            (number,) = set(map(int, re.findall(r"by(\d+)", page)))
            assert "student_id" in headers or names[number].replace(" ", "") in page.replace(" ", "")
            assert number in unknowable or page.count(f"by{number}") + page.count("No answer") == 3
        write_results(tmp_path / "marks.csv", sheet, as_marked(sheet))
        for row in rows_of(tmp_path / "marks.csv"):
            assert row["解答"] == f"by{int(row.get('Konkyo: 合計') or row['Konkyo: total']) // 10}"
        if OWN_IDS & set(headers) - {"email"}:
            # A script that joins the result records by id is right too.
            write_results(tmp_path / "marks.jsonl", sheet, as_marked(sheet))
            records = [json.loads(line) for line in (tmp_path / "marks.jsonl").read_text("utf-8").splitlines()]
            assert len({(r["id"], r["total"] // 10) for r in records}) == len({r["id"] for r in records})


def students(sheet):
    return [(student.label, [sheet[at].text for at in student.answers.values()]) for student in sheet.roster.students]


@pytest.mark.parametrize("suffix", [".jsonl", ".csv"])
def test_a_clean_sheet_has_the_same_students(read, tmp_path, suffix):
    sheet = read("解答ID,学籍番号,氏名,設問,解答\n1,s1,甲,問1,あ\n2,s2,乙,問1,い\n3,s2,乙,問2,う\n4,s1,甲,問2,え\n")
    write_sheet(tmp_path / f"clean{suffix}", sheet)
    wanted = [("s1 甲", ["あ", "え"]), ("s2 乙", ["い", "う"])]
    assert students(read_sheet(tmp_path / f"clean{suffix}")) == students(sheet) == wanted
    assert [answer.id for answer in sheet] == ["1", "2", "3", "4"]
    assert '2 students ("s1 甲", "s2 乙") joined by "学籍番号"' in sheet.description
    assert '生徒 2 人（"s1 甲", "s2 乙"）' in sheet.description.ja


@pytest.mark.parametrize(
    ("content", "readings"),
    [
        ("学籍番号,氏名,設問,解答\ns1,高橋,問1,a\ns1,髙橋,問2,b\n", [["ab"], ["a", "b"]]),
        ("学籍番号,氏名,設問,解答\ns1,甲,問1,a\ns7,甲,問2,b\n", [["ab"], ["a", "b"]]),
        ("学籍番号,氏名,設問,解答\ns1,甲,問1,a\n,甲,問2,b\n", [["ab"], ["a", "b"]]),
        ("No.,氏名,設問,解答\n1,甲,問1,a\n2,甲,問1,b\n1,甲,問2,c\n2,甲,問2,d\n", [["ac", "bd"], [*"abcd"]]),
        ("氏名,設問,解答\n甲,問1,a\n甲,問1,b\n乙,問1,c\n甲,問2,d\n乙,問2,e\n", [["a", "b", "ce", "d"]]),
        ("氏名,設問,解答\n高橋一郎,問1,a\n乙,問1,b\n髙橋一郎,問2,c\n乙,問2,d\n", [["a", "bd", "c"]]),
        ("解答ID,設問,解答\n1,問1,a\n2,問1,b\n1,問2,c\n2,問2,d\n", [["ac", "bd"], [*"abcd"]]),
        ("No.,設問,解答\n1,問1,a\n2,問1,b\n1,問2,c\n", [["ac", "b"], [*"abc"]]),
    ],
    ids=range(8),
)
def test_each_choice_settles_its_question(read, content, readings):
    sheet = read(content)
    question = sheet.roster.question
    assert "--" not in question.question + question.question.ja + "".join(
        c.label + c.label.ja for c in question.choices
    )
    assert "unclear whose" in sheet.description
    for choice, reading in zip(question.choices, readings, strict=True):
        assert choice.flags() in question.message
        settled = load_sheet(sheet.path, choice.applied_to(ReadOptions()))
        assert settled.roster.question is None
        assert ["".join(texts) for _, texts in students(settled)] == reading


def test_the_command_asks_only_before_it_joins(read, tmp_path, capsys):
    rows = "".join(f"{name},{question},気圧が低い,1\n" for question in QUESTIONS for name in "甲甲乙")
    sheet = read(f"氏名,設問,解答,得点\n{rows}".replace("乙,問3,気圧が低い,1", "乙,問3,寒い,0"))

    def status(command, *flags):
        with pytest.raises(SystemExit) as stop:
            main([command, str(sheet.path), "-o", str(tmp_path / "out.csv"), *flags])
        return stop.value.code

    book = ["--model", "quick", "--gradebook", str(tmp_path / "book.csv")]
    assert status("mark", *book) == 2
    assert "--keep-apart" in capsys.readouterr().err
    assert not (tmp_path / "out.csv").exists()
    assert status("convert") == status("mark", *book, "--keep-apart") == 0
    assert [row["合計"] for row in rows_of(tmp_path / "book.csv") if row["氏名"] == "乙"] == ["2"]


@pytest.mark.parametrize(
    ("headers", "cells", "name"),
    [
        *(
            (header, "甲 一", "甲 一")
            for header in ("お名前", "学生氏名", "受験者名", "氏名（漢字）", "Name and surname")
        ),
        ("氏名（カナ）,氏名", "コウ,甲", "甲"),
        ("名,姓", "一,甲", "甲 一"),
        ("Last name,First name", "Lee,Ann", "Ann Lee"),
    ],
)
def test_names(read, headers, cells, name):
    assert students(read(f"{headers},解答\n{cells},気圧が低い\n")) == [(name, ["気圧が低い"])]


def test_a_name_column_can_be_named(read):
    assert students(read("id,Wer,answer\n7,Ann,low air\n", name_columns="B")) == [("7 Ann", ["low air"])]


def test_the_class_comes_before_the_number_however_they_were_named(read):
    assert read("組,番号,解答\n2,1,あ\n", id_columns=["番号", "組"])[0].id == "2-1"


def test_a_page_shows_what_is_missing_the_comment_and_whose_it_is(read, tmp_path):
    sheet = read("id,氏名,設問,解答,得点,コメント\n1,甲,問1,あ,2,よい\n2,乙,問1,い,2,\n1,甲,問2,う,1,\n")
    rubric = Rubric({name: QuestionRubric(criteria={"score": Criterion(scores=(0, 1, 2))}) for name in QUESTIONS[:2]})
    first, second = pages(sheet, tmp_path, rubric=rubric, exam="期末")
    assert first.startswith("Feedback · 期末 1 甲 Total 3 / 4")
    assert "問1 あ ○ 2 / 2 Comment よい 問2" in first
    assert second.startswith("Feedback · 期末 2 乙 Total 2 / 4")
    assert second.endswith("問2 No answer received × 0 / 2")


@pytest.mark.parametrize(
    ("content", "comments"),
    [
        ("id,問1,得点,コメント,問2,得点,コメント\n1,あい,1,x,うえ,2,y\n", ["x", "y"]),
        ("id,問1,問2,問2 コメント,備考\n1,あい,うえ,y,z\n", ["", "y"]),
        ("id,answer,Feedback\n1,low air,x\n", ["x"]),
        ("Timestamp,Why?,Why? [Score],Why? [Feedback]\n11/26,low air,1 / 2,x\n", ["x"]),
        ("Timestamp,Why?,Comments\n11/26,low air,the student's own\n", [""]),
        ('{"text": "low air", "comment": "x"}', ["x"]),
    ],
    ids=range(6),
)
def test_comments_go_to_their_answers_and_survive_conversion(read, tmp_path, content, comments):
    sheet = read(content)
    assert [answer.comment for answer in sheet] == comments
    for suffix in (".jsonl", ".csv"):
        write_sheet(tmp_path / f"clean{suffix}", sheet)
        assert list(read_sheet(tmp_path / f"clean{suffix}")) == list(sheet)
