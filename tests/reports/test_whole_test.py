"""A whole test given back: a sheet for each student, and the class's figures. The answers are synthetic."""

import random
import re
import zipfile
from dataclasses import replace
from pathlib import Path

import pypdfium2
import pytest
from reports.test_pages import articles, browser, english  # noqa: F401

from konkyo import Answer, Result, read_sheet
from konkyo._core.rubric import Criterion, QuestionRubric, Rubric
from konkyo._files import Roster, Student
from konkyo._files.rubrics import key_from_dict, read_rubric
from konkyo._grading.attendance import with_attendance
from konkyo._marking.absence import absent_result
from konkyo._marking.awards import with_award
from konkyo._marking.results import build_result
from konkyo._reports import write_class_page, write_feedback_pages
from konkyo._reports.class_figures import figures_of
from konkyo._reports.student_marks import class_marks

CHOICE = QuestionRubric(
    criteria={"score": Criterion(scores=(0, 2), key=key_from_dict({"accept": ["ウ"], "among": [*"アイウエ"]}))},
    aspect="knowledge",
)
WRITTEN = QuestionRubric(
    "氷水を入れたコップの表面に水滴がつくのはなぜか。「露点」という語を使って説明しなさい。",
    ("コップのまわりの空気が冷やされて露点に達し、空気中の水蒸気が水滴に変わったから。",),
    {name: Criterion("まわりの空気が冷やされることを述べている。", (0, 2)) for name in "ABC"},
    aspect="thinking",
)
SENTENCE = "コップの表面付近の気温が下がり、空気中の水蒸気が結露したから。"


def sitting(rubric, papers, **fields):
    """`papers` has each student's (text, scores) by question, with no scores for an answer that awaits review."""
    answers, results, students = [], [], []
    for number, paper in enumerate(papers):
        positions = {name: len(answers) + at for at, name in enumerate(paper)}
        student = Student(f"s{number:04}", f"Pupil{number:03}", positions, homeroom=f"{number % 2 + 1}組")
        students.append(student := replace(student, **fields.get(f"s{number}", {})))
        for name, (text, scores) in paper.items():
            answers.append(answer := Answer(id=student.id, question=name, text=text, scores=scores))
            waiting = Result(id=answer.id, question=name, total=2, decision="review", criteria={})
            result = with_award(build_result(answer, rubric[name]) if scores else waiting, rubric[name])
            results.append(absent_result(answer) if student.absent else result)
    roster = Roster(students=students, questions=list(rubric), joined_by=(), names=(), details=())
    return {"answers": answers, "results": results, "rubric": Rubric(rubric), "roster": roster}


def choices(*rows):
    """A row such as "ウア?" is right, wrong, and awaiting review."""
    return [
        {
            name: (text, {} if text == "?" else {"score": 2 * (text == "ウ")})
            for name, text in zip(NAMES, row, strict=False)
        }
        for row in rows
    ]


NAMES = ("1(1)", "1(2)", "問2", "3(1)", "3(2)")
THREE = dict.fromkeys(NAMES[:3], CHOICE)
ROWS = ("ウウウ", "ウウア", "ウイア", "アイエ", "ウウウ", "ウイイ")


def sheets(tmp_path, given, **options):
    write_feedback_pages(tmp_path / "pages.html", **given, **options)
    return articles((tmp_path / "pages.html").read_text(encoding="utf-8"))


def test_a_sheet_has_each_question_beside_the_class_and_a_rank_only_if_asked(tmp_path):
    given = sitting(THREE, choices(*ROWS))
    assert sheets(tmp_path, given, right_answers=True)[1] == (
        "Feedback s0001 Pupil001 Total 4 / 6 Knowledge and skills 4 / 6 Section 1 4 / 4 問2 0 / 2 Class mean 3.3 "
        "Question Answer Score Right answer Class right "
        "1(1) ウ ○ 2 / 2 83% 1(2) ウ ○ 2 / 2 50% 問2 ア × 0 / 2 ウ 33%"
    )
    asked = sheets(tmp_path, given, rank=True)[1]
    assert "Rank 3 / 6 Standard score 53.0" in asked and asked.endswith("問2 ア × 0 / 2 33%")


def test_unfinished_marks_never_look_final_and_the_absent_get_no_sheet(tmp_path):
    given = sitting(
        THREE, choices("ウ?ウ", "アアア", "ウウウ", "ウアア", "ウウア"), s1={"absence": "stated", "estimate": 5}
    )
    waiting, *others = sheets(tmp_path, given, rank=True)
    assert "Total Awaiting review Knowledge and skills Awaiting review Section 1 Awaiting review 問2 2 / 2" in waiting
    assert "1(2) ? Awaiting review 50–75%" in waiting
    assert len(others) == 3 and not re.search("Pupil001|Rank|Class mean", " ".join(others))


def test_totals_out_of_different_full_marks_are_not_ranked(tmp_path):
    assert "Rank" not in " ".join(sheets(tmp_path, sitting(THREE, choices("ウウウ", "ウア", "アアア")), rank=True))


def test_a_file_of_one_student_holds_nothing_of_anothers(tmp_path):
    papers = [{"q": (f"words{number}", {"score": 0})} for number in range(3)]
    given = sitting({"q": CHOICE}, papers, s1={"id": "", "name": "../同名"}, s2={"id": "", "name": "../同名"})
    write_feedback_pages(tmp_path / "each.zip", **given)
    with zipfile.ZipFile(tmp_path / "each.zip") as archive:
        assert archive.namelist() == ["1_s0000_Pupil000.html", "2__同名.html", "3__同名.html"]
        pages = [archive.read(name).decode() for name in archive.namelist()]
    assert [re.findall(r"words\d", page) for page in pages] == [["words0"], ["words1"], ["words2"]]
    assert "同名" not in pages[0] and "Pupil" not in pages[1]


def test_the_absent_and_questions_dropped_or_given_move_no_statistic(tmp_path):
    plain = figures_of(class_marks(**sitting(THREE, choices(*ROWS))))
    rubric = THREE | {"3(1)": replace(CHOICE, award="dropped"), "3(2)": replace(CHOICE, award="everyone")}
    papers = choices(*(row + more for row, more in zip(ROWS, ("ウア", "??", "アウ") * 2, strict=True)), "アアアアア")
    given = sitting(rubric, papers, s6={"absence": "inferred", "estimate": 1})
    figures = figures_of(class_marks(**given))
    assert (figures.alpha, figures.questions[:3]) == (plain.alpha, [
        replace(before, question=now.question) for before, now in zip(plain.questions, figures.questions, strict=False)
    ])  # fmt: skip
    assert (figures.everybody.summary.mean, figures.full_marks) == (pytest.approx(plain.everybody.summary.mean + 2), 8)
    second = sheets(tmp_path, given)[1]
    assert "Total 6 / 8 Knowledge and skills 6 / 8" in second
    assert second.endswith("3(1) ? – Not counted 3(2) ? ○ 2 / 2 Given to everyone")

    write_class_page(tmp_path / "class.html", **given)
    source = (tmp_path / "class.html").read_text(encoding="utf-8")
    for expected in (
        "Students counted 6 Absent 1 Mean 5.3 / 8",
        "問2 33% 0.7 / 2 0.63 ア 2 イ 1 ○ウ 2 エ 1",
        "1組 2組 Everybody Students counted 3 3 6 Mean 6.7 4.0 5.3",
    ):
        assert expected in english(source)
    assert not re.search(r"Pupil|s000\d", source)


def test_while_a_question_is_unmarked_the_totals_are_everybodys_on_the_others():
    figures = figures_of(class_marks(**sitting(THREE, choices("ウウウ", "ウア?", "アア?", "アウ?"))))
    assert (figures.everybody.summary.students, figures.everybody.summary.mean, figures.full_marks) == (4, 2, 4)
    last = figures.questions[-1]
    assert (figures.questions_left_out, last.rate, last.mean, last.discrimination) == (["問2"], (0.25, 1), None, None)


def test_the_class_page_warns_of_a_key_that_the_strongest_reject(tmp_path):
    given = sitting(dict.fromkeys(NAMES, CHOICE), choices(*["ウウウウイ"] * 6, *["アアアアウ"] * 6))
    write_class_page(tmp_path / "class.html", **given)
    assert re.findall(r"(\S+): Check the key", english((tmp_path / "class.html").read_text(encoding="utf-8"))) == [
        "3(2)"
    ]


def whole_test(short, lengths):
    rng = random.Random(0)
    rubric = {f"{n // 6 + 1}({n % 6 + 1})": CHOICE for n in range(short)} | {f"問{n}": WRITTEN for n in (10, 11, 12)}
    papers = [
        {
            name: (rng.choice(["ウ", "参勤交代"]), {"score": rng.choice((0, 2))})
            if question is CHOICE
            else (f"{SENTENCE * length}end{number}", {"A": 2, "B": 0, "C": 2})
            for name, question in rubric.items()
        }
        for number, length in enumerate(lengths)
    ]
    return sitting(rubric, papers)


def print_out(tab):
    return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(tab.pdf(prefer_css_page_size=True))]


def test_the_synthetic_term_test_prints_a_page_for_each_student_who_sat_it(browser, tmp_path):  # noqa: F811
    folder = Path(__file__).with_name("synthetic-term")
    rubric = read_rubric(folder / "key-table.xlsx")
    sheet = with_attendance(read_sheet(folder / "answers.xlsx"), None, rubric.questions)

    def with_no_points(answer):  # The longest sheet, since it has every right answer too.
        question = rubric.questions[answer.question]
        return build_result(replace(answer, scores=dict.fromkeys(question.criteria, 0)), question)

    results = [absent_result(answer) if answer.absent else with_no_points(answer) for answer in sheet]
    write_feedback_pages(tmp_path / "term.html", sheet, results, rubric=rubric, rank=True)
    (tab := browser.new_page()).goto((tmp_path / "term.html").as_uri())
    owners = [re.search(r"\d-\d+", page)[0] for page in print_out(tab)]
    assert owners == [f"{homeroom}-{number}" for homeroom in (1, 2) for number in range(1, 21)]


def test_fifty_questions_print_on_a_page_and_who_runs_over_shares_no_sheet(browser, tmp_path):  # noqa: F811
    tab = browser.new_page()

    def owners(pages):
        return "".join(re.findall(r"Pupil00(\d)", page)[0] for page in pages)

    write_feedback_pages(tmp_path / "fits.html", **whole_test(47, [2, 2]))
    tab.goto((tmp_path / "fits.html").as_uri())
    assert owners(print_out(tab)) == "01"
    tab.check("#two-sided")
    assert owners(print_out(tab)) == "0011"

    write_feedback_pages(tmp_path / "long.html", **whole_test(12, [1, 60, 25, 1]))
    tab.goto((tmp_path / "long.html").as_uri())
    assert owners(pages := print_out(tab)) == "0011112233"
    assert ["".join("".join(pages).split()).count(f"end{number}") for number in range(4)] == [3] * 4
    tab.uncheck("#two-sided")
    assert owners(print_out(tab)) == "0111223"
