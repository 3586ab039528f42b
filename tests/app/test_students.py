"""The roster, absence, late papers, marks alone and copying, through the API. The classes are synthetic."""

import io
import json
import random

import pytest
from app.classroom import Marker, as_csv, sheet, texts, totals, truth
from openpyxl import load_workbook

from konkyo._cli.main import main
from konkyo._core.records import Answer
from konkyo._core.scan import Scan
from konkyo._exam.additions import Incoming, add_answers
from konkyo._exam.similar_answers import similar_to
from konkyo._exam.standing import Signer
from konkyo._exam.students import move_answers, remove_answers

HEADERS = ("組", "番号", "氏名", "問1", "問2")
CLASS = [
    (1, 1, "青木 一郎", "ウ", "気圧が低いから。"),
    (1, 2, "井上 花子", "ア", "寒いから。"),
    (1, 3, "上田 次郎", "欠席", ""),
    (1, 4, "遠藤 桜", "", ""),
]
ROSTER = [HEADERS[:3], *(row[:3] for row in CLASS), (1, 5, "小川 翔")]
QUESTIONS = {
    "問1": {"criteria": {"score": {"scores": [0, 2], "key": {"accept": ["ウ"], "among": list("アイウエ")}}}},
    "問2": {"criteria": {"score": {"scores": [0, 1, 3]}}},
}
DRAWING = {"作図": {"marks_only": True, "criteria": {"score": {"scores": [0, 1, 2, 3, 4, 5]}}}}


def worth(text):
    return {"score": 2 * (text == "ウ") + 3 * ("気圧" in text)}


class Teacher(Marker):
    @classmethod
    def of(cls, client, rows=CLASS, roster=ROSTER, questions=QUESTIONS):
        content = as_csv([HEADERS, *rows])
        made = client.post("/v1/exams?file=1組.csv", content=content) if rows else client.post("/v1/exams/empty?name=x")
        teacher = cls(client, made.json()["id"])
        teacher.ok("PUT", "rubric", json={"questions": questions})
        if roster:
            teacher.ok("PUT", "roster?file=名簿.csv", content=as_csv(roster))
        teacher.call("POST", "grid/start").raise_for_status()
        return teacher

    def students(self):
        return {student["name"].split()[0]: student for student in self.ok("GET", "students")["students"]}

    def standings(self):
        return {name: one["decided"] if one["absent"] else one["total"] for name, one in self.students().items()}

    def mark_the_rest(self):
        for number in (1, 2):
            if cards := self.ok("GET", f"questions/{number}/answers?decision=review")["answers"]:
                assert self.group(cards, worth).is_success

    def send(self, rows, part="sources", headers=HEADERS, **params):
        return self.call("POST", part, params={"file": "late.csv", **params}, content=as_csv([headers, *rows]))

    def outcomes(self, rows):
        return [arrival["outcome"] for arrival in self.send(rows, "sources/preview").json()["arrivals"]]

    def change(self, name, **changes):
        return self.call("PATCH", f"students/{self.students()[name]['number']}", json={"marker": "one", **changes})

    def step(self, verb, kind):
        action = next(action for action in self.ok("GET", "history")["actions"] if action["kind"] == kind)
        return self.signed(f"history/{action['id']}/{verb}")


MARKED = {"青木": 5, "井上": 0, "上田": "stated", "遠藤": "inferred", "小川": "no_paper"}


@pytest.fixture
def teacher(client):
    teacher = Teacher.of(client)
    teacher.mark_the_rest()
    return teacher


def test_an_absent_student_has_no_total_no_card_and_no_place_in_the_mean(teacher):
    assert teacher.standings() == MARKED
    assert teacher.ok("GET", "students")["mean"] == 2.5
    assert [question["answers"] for question in teacher.ok("GET", "")["questions"]] == [2, 2]
    records = list(map(json.loads, teacher.export("marks.jsonl").splitlines()))
    assert {(one["id"], one["total"]) for one in records if one["decision"] == "absent"} == {
        (f"1-{n}", None) for n in (3, 4, 5)
    }
    assert [row["氏名"] for row in teacher.table("marks.csv")] == [row[2] for row in CLASS]


def test_absence_and_an_estimate_are_set_by_hand_taken_back_and_undone(teacher):
    assert teacher.change("青木", estimate=3).status_code == 409
    assert teacher.change("青木", absent=True, estimate=6).status_code == 422
    assert teacher.standings() == MARKED
    teacher.change("青木", absent=True, estimate=4)
    assert (teacher.students()["青木"]["estimate"], teacher.ok("GET", "students")["mean"]) == (4, 0)
    assert teacher.step("undo", "absent").status_code == 409
    assert teacher.step("undo", "estimate").is_success and teacher.step("undo", "absent").is_success
    assert teacher.standings() == MARKED
    teacher.change("遠藤", absent=False)
    teacher.mark_the_rest()
    assert teacher.standings() == MARKED | {"遠藤": 0}


def test_a_mark_does_not_come_back_under_a_rubric_that_changed_during_the_absence(teacher):
    teacher.change("青木", absent=True)
    rescaled = QUESTIONS | {"問2": {"criteria": {"score": {"scores": [0, 2, 4]}}}}
    teacher.ok("PUT", "rubric?marks=remark", json={"questions": rescaled})
    teacher.change("青木", absent=False)
    assert (teacher.students()["青木"]["total"], teacher.students()["青木"]["left"]) == (None, 1)


def test_a_late_paper_takes_earlier_decisions_and_moves_no_other_mark(teacher):
    late = [(1, 3, "上田 次郎", "ウ", "気圧が低いから。"), (1, 5, "小川 翔", "ア", "風が吹くから。")]
    assert teacher.outcomes(late) == ["matched", "matched"]
    assert teacher.send(late).status_code == 201
    assert teacher.standings() == MARKED | {"上田": 5, "小川": None}
    assert (teacher.outcomes(late), teacher.send(late).status_code) == (["same", "same"], 409)
    assert teacher.step("undo", "added").is_success
    assert teacher.standings() == MARKED
    assert teacher.step("redo", "added").is_success
    assert teacher.standings() == MARKED | {"上田": 5, "小川": None}


def test_a_paper_in_conflict_or_under_a_doubtful_name_waits_for_a_person(teacher):
    late = [(1, 2, "井上 花子", "ウ", "寒いから。"), (1, 5, "渡辺 蓮", "ウ", "気圧が低いから。"), CLASS[0], CLASS[2]]
    assert teacher.outcomes(late) == ["conflict", "unknown", "same", "absent"]
    for choices in ({}, {"choices": "add,skip,skip,skip"}, {"choices": "skip,add,skip,skip"}):
        assert teacher.send(late, **choices).status_code == 409
    assert teacher.standings() == MARKED
    assert teacher.send(late, choices=f"replace,{teacher.students()['遠藤']['number']},skip,skip").is_success
    assert teacher.standings() == MARKED | {"井上": 2, "遠藤": 5}


def test_a_mistyped_name_has_no_total_until_its_answers_are_moved(client):
    teacher = Teacher.of(client, [*CLASS, (1, 5, "大川 翔", "ウ", "寒いから。")])
    teacher.mark_the_rest()
    students = teacher.students()
    assert (teacher.standings(), students["大川"]["in_doubt"]) == (MARKED | {"大川": None}, True)
    assert (
        teacher.signed(f"students/{students['大川']['number']}/move", to=students["青木"]["number"]).status_code == 409
    )
    teacher.signed(f"students/{students['大川']['number']}/move", to=students["小川"]["number"])
    assert teacher.standings() == MARKED | {"小川": 2}
    teacher.signed(f"students/{students['青木']['number']}/move", to=students["井上"]["number"], exchange=True)
    assert teacher.standings() == MARKED | {"小川": 2, "青木": 0, "井上": 5}
    assert [row["氏名"] for row in teacher.table("marks.csv") if "気圧" in row["text"]] == ["井上 花子"]


def test_a_roster_comes_late_or_is_replaced_and_no_answer_changes_hands(client):
    teacher = Teacher.of(client, roster=None)
    teacher.mark_the_rest()
    for roster in (ROSTER, [ROSTER[0], (1, 1, "別人 太郎")], [ROSTER[0], *ROSTER[:0:-1]]):
        teacher.ok("PUT", "roster?file=名簿.csv", content=as_csv(roster))
    assert list(teacher.standings().items()) == list(MARKED.items())[::-1]


def test_a_finalised_question_takes_a_paper_only_by_being_reopened(teacher):
    teacher.signed("finalise")
    paper = {"student": teacher.students()["小川"]["number"], "answers": {"問1": "ウ", "問2": "寒いから。"}}
    assert teacher.signed("papers", **paper).json()["error"]["code"] == "finalised"
    assert teacher.change("青木", absent=True).status_code == 409
    assert teacher.signed("papers", **paper, reopening="追試のため").is_success
    assert [question["finalised"] for question in teacher.ok("GET", "")["questions"]] == [None, None]
    assert "追試のため" in teacher.export("report.html").decode()


def type_marks(teacher, marks):
    rows = {row["name"].split()[0]: row for row in teacher.ok("GET", "questions/3/roster")}
    answers = [
        {"answer": rows[name]["card"], "version": rows[name]["version"], "scores": {"score": score}}
        for name, score in marks.items()
    ]
    teacher.signed("groups", answers=answers).raise_for_status()
    return [name for name, row in rows.items() if row["card"]]


def test_every_export_covers_every_source_and_passes_back_through_mark(client, tmp_path):
    teacher = Teacher.of(client, questions=QUESTIONS | DRAWING)
    other = [("森 葵", 2, 1, "気圧が下がる。", "ウ"), ("林 蓮", 2, 2, "寒いから。", "イ")]
    assert teacher.send(other, headers=("氏名", "組", "番号", "問２", "問１"), choices="new,new").is_success
    teacher.mark_the_rest()
    assert type_marks(teacher, {"青木": 5, "井上": 1, "森": 2, "林": 0}) == ["青木", "井上", "森", "林"]
    teacher.change("小川", estimate=7)
    assert teacher.standings() == MARKED | {"青木": 10, "井上": 1, "森": 7, "林": 0}
    for name in ("feedback.html", "marks.html", "history.csv"):
        assert "森 葵" in teacher.export(name).decode()
    assert teacher.export("class.html") and "late.csv" in teacher.export("report.html").decode()
    for name in ("marks.xlsx", "rubric.yaml"):
        (tmp_path / name).write_bytes(teacher.export(name))
    arguments = ["mark", tmp_path / "marks.xlsx", "--rubric", tmp_path / "rubric.yaml", "--model", "quick"]
    arguments += ["-o", tmp_path / "again.jsonl", "--gradebook", tmp_path / "gradebook.xlsx"]
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    assert not stop.value.code

    def marks(content):
        return [(one["id"], one["question"], one["total"]) for one in map(json.loads, content.splitlines())]

    def by_name(content):
        header, *rows = load_workbook(io.BytesIO(content)).active.values
        total = next(at for at, cell in enumerate(header) if cell in ("合計", "total"))
        return [(row[header.index("氏名")].split()[0], row[total]) for row in rows if row[header.index("氏名")]]

    assert marks((tmp_path / "again.jsonl").read_bytes()) == marks(teacher.export("marks.jsonl"))
    ours = by_name(teacher.export("gradebook.xlsx"))
    assert [name for name, _ in ours] == [*MARKED, "森", "林"]
    assert {name: total for name, total in ours if name in ("青木", "森", "林")} == {"青木": 10, "森": 7, "林": 0}
    assert by_name((tmp_path / "gradebook.xlsx").read_bytes()) == ours


def test_scans_come_in_small_batches_to_an_exam_with_no_sheet_and_share_no_card(client, library):
    teacher = Teacher.of(client, rows=[])
    assert set(teacher.standings().values()) == {"no_paper"}
    numbers, exam = [student["number"] for student in teacher.students().values()], library.exam(teacher.id)

    def box(student, question, text):
        scan = Scan(file="pile.pdf", page=student, reading=text, empty=not text)
        return Incoming(student, Answer(id=str(student), question=question, text=text, scan=scan))

    with exam.writing() as db:
        source = db.sources.add("scans", "pile.pdf")
    for student, text in zip(numbers, ("気圧が低いから。", "気圧が低いから。", "", ""), strict=False):
        with exam.writing() as db:
            add_answers(db, source, [box(student, "問2", text)])
        assert len(teacher.ok("GET", "grid/2/screen")["cards"]) == min(student, 2)
    with exam.writing() as db:
        assert [(card.copies, card.by_hand) for card in db.cards.of(2)] == [(1, False)] * 4
        move_answers(db, numbers[0], numbers[4], Signer(), source=source)
        assert {copy.name for copy in db.copies.all()} == {row[2] for row in ROSTER[2:]}
        remove_answers(db, Signer(), source=source)
        assert db.cards.of(2) == []
    assert set(teacher.standings().values()) == {"no_paper"}


@pytest.mark.parametrize("rows", [CLASS, []], ids=["a sheet", "no answers"])
def test_a_student_with_no_row_is_in_every_export(client, rows):
    teacher = Teacher.of(client, rows, questions=QUESTIONS | DRAWING)
    teacher.change("小川", absent=False)
    assert teacher.ok("GET", "grid/2/class")["cards"] == []
    type_marks(teacher, {"小川": 4})
    assert (teacher.students()["小川"]["total"], teacher.students()["小川"]["missing"]) == (4, ["問1", "問2"])
    assert "小川 翔" in [row["氏名"] for row in teacher.table("marks.csv")]
    assert "小川 翔" in teacher.export("feedback.html").decode()
    assert all(map(teacher.export, ("gradebook.xlsx", "marks.html", "class.html", "report.html", "marks.jsonl")))


def late_class(answers):
    return {"rows": [(f"t{n}", "", text) for n, text in enumerate(answers)], "headers": ("id", "name", "answer")}


def test_late_answers_get_no_mark_from_an_audited_model(reviewed, train):
    teacher = Teacher(reviewed.client, reviewed.id)
    teacher.ok("POST", "questions/1/audit", json={"size": 30})
    teacher.mark_while("audit")
    before, audit = totals(teacher), teacher.progress()["audit"]
    automatic, by_person = (teacher.answers(decision=decision)[0]["text"] for decision in ("auto", "marked"))
    assert teacher.send(**late_class([automatic, by_person, f"Yes. {automatic}"])).is_success
    teacher.ok("POST", "questions/1/model")
    train(teacher)
    assert totals(teacher) == before | {"t1": sum(truth(by_person).values())}
    assert (teacher.progress()["left"], teacher.progress()["offered"] > 3) == (2, False)
    assert {key: teacher.progress()["audit"][key] for key in ("population", "bound", "later")} == {
        key: audit[key] for key in ("population", "bound", "later")
    }


def test_answers_that_come_before_there_is_a_model_share_the_sample_and_are_found_as_similar(client, library):
    teacher = Teacher.starting(client, sheet(texts()[:60]))
    assert teacher.send(**late_class(texts()[60:])).is_success
    with library.exam(teacher.id).snapshot() as db:
        cards = db.cards.of(1)
        late = [card for card in cards if card.id > 60]
        assert sum(card.sampled for card in cards) == 40 and 12 < sum(card.sampled for card in late) < 28
        assert any(other.id <= 60 for card in late[:10] for other in similar_to(db, card))
        assert any(other.id > 60 for card in cards[:10] for other in similar_to(db, card))


@pytest.mark.parametrize("seed", range(2))
def test_random_changes_keep_each_mark_with_its_answer_and_are_all_undone(client, seed):
    teacher, rng, done = Teacher.of(client, questions=QUESTIONS | DRAWING), random.Random(seed), []
    teacher.mark_the_rest()
    type_marks(teacher, {"青木": 0, "井上": 0})
    first = teacher.ok("GET", "students")
    for _ in range(12):
        one, other = rng.sample(teacher.ok("GET", "students")["students"], 2)
        path, answers = f"students/{one['number']}", {"問1": rng.choice("ウア"), "問2": rng.choice(CLASS)[4]}
        reply = rng.choice(
            [
                lambda: teacher.call("PATCH", path, json={"marker": "one", "absent": not one["absent"]}),  # noqa: B023
                lambda: teacher.signed("papers", student=one["number"], answers=answers),  # noqa: B023
                lambda: teacher.signed(f"{path}/move", to=other["number"], exchange=other["has_paper"]),  # noqa: B023
                lambda: teacher.signed(f"{path}/remove"),  # noqa: B023
            ]
        )()
        assert reply.status_code in (200, 201, 404, 409), reply.text
        done += (
            [next(a for a in teacher.ok("GET", "history")["actions"] if a["names"])["id"]] if reply.is_success else []
        )
        present = sum(not student["absent"] for student in teacher.ok("GET", "students")["students"])
        assert teacher.ok("GET", "questions/3")["answers"] == present
    for row in teacher.table("marks.csv"):
        assert row.get("Konkyo: 合計", "") in ("", str(worth(row["text"])["score"]))
    for action in reversed(done):
        assert teacher.signed(f"history/{action}/undo").is_success
    assert teacher.ok("GET", "students") == first


def test_a_copy_has_the_rubric_and_comments_and_nothing_of_the_students(client, library):
    rows = [(*row, "井上さんだけへの一言" if row[1] == 2 else "") for row in CLASS]
    rows[0] = (1, 1, "青木 一郎", "ウ", "山の上の空気は軽いから。", "")
    content = as_csv([(*HEADERS, "問2_コメント"), *rows])
    teacher = Teacher.starting(client, content, {"questions": QUESTIONS}, budget={"max_error": 0.02})
    for text in ("気圧にふれよう", "青木さん、惜しい", "「山の上の空気は軽い」はなぜ？"):
        teacher.ok("POST", "questions/2/comments", json={"text": text, "audience": {"criterion": "score", "score": 0}})
    copy = Teacher(client, teacher.ok("POST", "copy?name=来年")["id"])
    kept = [(exam["rubric"], exam["model"], exam["budget"]) for exam in (teacher.ok("GET", ""), copy.ok("GET", ""))]
    assert kept[0] == kept[1]
    stored = b"".join(path.read_bytes() for path in library.exam(copy.id).folder.rglob("*") if path.is_file())
    assert [word for word in ("青木", "井上", "山の上", "寒い", "気圧にふれよう") if word.encode() in stored] == [
        "気圧にふれよう"
    ]
    copy.ok("PUT", "sheet-form/file?file=new.csv", content=as_csv([(*HEADERS[:3], "問１", "問２"), *CLASS[:2]]))
    copy.ok("POST", "start")
    (comment,) = copy.ok("GET", "questions/2/comments")
    assert (comment["text"], comment["audience"]) == ("気圧にふれよう", {"criterion": "score", "score": 0})
