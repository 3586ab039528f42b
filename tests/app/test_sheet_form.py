"""Settling how a sheet is read, through the sheet screen's routes. The students are synthetic."""

import errno
import io
import json
import os
import re
from pathlib import Path

import openpyxl
import pytest
from app.classroom import Marker, as_csv
from app.uploads import NAMES, PLAIN, TWO_WORKSHEETS, WHY, workbook, zipped

SAMPLES = Path(__file__).parents[1] / "files/sheets/samples"


class Screen(Marker):
    @classmethod
    def of(cls, client, content, file="答案.csv"):
        content = content if isinstance(content, bytes) else as_csv(content)
        reply = client.post("/v1/exams", params={"file": file, "ask": True}, content=content)
        assert reply.status_code == 201, reply.text
        screen = cls(client, reply.json()["id"])
        screen.view = screen.ok("GET", "sheet-form")
        return screen

    def put(self, part, **body):
        self.view = self.ok("PUT", f"sheet-form/{part}", json=body)
        return self

    def asked(self, header, role, **more):
        index = [column["header"] for column in self.view["columns"]].index(header)
        return {"index": index, "header": header, "role": role, **more}

    def use(self, header, role, **more):
        return self.put("column", **self.asked(header, role, **more))

    def read(self, **options):
        return self.put("reading", reading=self.view["reading"] | options, fresh_roles=True)

    def choose(self, words):
        asking = self.view["problem"] or self.view["doubt"]
        (choice,) = [own for own in asking["choices"] if words in own["label"]["message_ja"]]
        return self.put("reading", reading=choice["reading"])

    def write(self, question=0, **fields):
        form = self.ok("GET", "rubric-form")["questions"][question]
        if "criteria" in fields:
            fields["criteria"] = [form["criteria"][0] | own for own in fields["criteria"]]
        self.ok("PUT", "rubric-form", json={"questions": [form | fields], "marks": "keep"})

    @property
    def students(self):
        return [f"{own['id']} {own['name']}".strip() for own in self.view["students"]]

    @property
    def marked(self):
        return {own["name"]: own["marked"] for own in self.view["questions"]}

    @property
    def rubric(self):
        return self.ok("GET", "")["rubric"]["questions"]

    @property
    def prompts(self):
        return {name: own.get("prompt", "") for name, own in self.rubric.items()}


def quiz(*prompts):
    headers = [f"{prompt}{part}" for prompt in prompts for part in ("", " [スコア]", " [フィードバック]")]
    rows = [
        ("2026/06/12 10:00", name, *[text, "-- / 5", ""] * len(prompts)) for name, text in zip(NAMES, WHY, strict=True)
    ]
    rows[0] = tuple(cell.replace("--", "2.00") for cell in rows[0])
    return [("タイムスタンプ", "氏名", *headers), *rows]


def assert_plain(reason):
    assert not re.search(r"--[a-z]|_columns?\b|\bline 1\b", reason["message"] + reason["message_ja"])
    assert not re.search("[a-z]{3,} [a-z]{2,}", re.sub('"[^"]*"', "", reason["message_ja"]))


@pytest.mark.parametrize(
    ("file", "content", "settle", "answers"),
    [
        ("a.xlsx", TWO_WORKSHEETS, lambda screen: screen.choose("後期"), 1),
        ("a.xlsx", TWO_WORKSHEETS, lambda screen: screen.read(worksheet=screen.view["worksheets"][0]), 4),
        ("a.xlsx", workbook(前=PLAIN, 後=PLAIN), lambda screen: screen.choose("別の設問"), 8),
        ("a.zip", zipped(**{"a.csv": as_csv(PLAIN), "b.csv": as_csv(PLAIN[:2])}), lambda s: s.choose("b.csv"), 1),
        ("a.csv", [*PLAIN, (1, WHY[1])], lambda screen: screen.choose("別の答案"), 5),
        ("a.csv", [(text,) for text in WHY], lambda screen: screen.choose("見出しの行はない"), 4),
        ("a.csv", [("甲", "乙"), *enumerate(WHY)], lambda screen: screen.use("乙", "text"), 4),
        ("a.csv", [("解答", "得点"), *zip(WHY, ["よい", "だめ"] * 2, strict=True)],
         lambda screen: screen.read(grades="よい=2,だめ=0"), 4),
        ("a.csv", [("解答", "田中_得点", "鈴木_得点"), (WHY[0], 1, 2)], lambda screen: screen.choose("採点者ごと"), 1),
        ("a.csv", b"answer\n" + "Å é ê ç".encode("mac-roman"), lambda s: s.read(encoding="mac-roman"), 1),
        ("a.jsonl", json.dumps({"no": 1, "body": WHY[0]}).encode(), lambda screen: screen.use("body", "text"), 1),
    ],
    ids=range(11),
)  # fmt: skip
def test_what_a_flag_settles_the_screen_settles_without_naming_one(client, file, content, settle, answers):
    screen = Screen.of(client, content, file)
    problem = screen.view["problem"]
    for reason in (
        problem["question"],
        screen.ok("GET", "")["preview"]["problem"],
        *(c["label"] for c in problem["choices"]),
    ):
        assert_plain(reason)
    assert_plain(screen.call("POST", "start").json()["error"])
    assert settle(screen).view["problem"] is None
    assert sum(question["answers"] for question in screen.ok("POST", "start")["questions"]) == answers


@pytest.mark.parametrize(
    "options",
    [
        {"worksheet": "x"},
        {"encoding": "x"},
        {"delimiter": "xx"},
        {"header_row": 99},
        {"grades": "="},
        {"id_columns": ["x"]},
    ],
)
def test_an_option_that_does_not_fit_is_explained_without_its_flag(client, options):
    screen = Screen.of(client, *((TWO_WORKSHEETS, "a.xlsx") if "worksheet" in options else (PLAIN,)))
    problem = screen.put("reading", reading=options).view["problem"]
    assert_plain(problem["question"])
    assert problem["fields"] == list(options)


@pytest.mark.parametrize(
    ("file", "content", "word"),
    [
        ("a.docx", zipped(**{"word/document.xml": ""}), "Word"),
        ("a.heic", b"\0\0\0\x18ftypheic", "画像"),
        ("a.csv", b"", "空"),
    ],
    ids=["docx", "heic", "empty"],
)
def test_a_file_that_is_no_sheet_is_named_for_what_it_is_and_replaces_nothing(client, library, file, content, word):
    screen = Screen.of(client, PLAIN)
    new = client.post("/v1/exams", params={"file": file, "ask": True}, content=content)
    for reply in (new, screen.call("PUT", "sheet-form/file", params={"file": file}, content=content)):
        assert word in reply.json()["error"]["message_ja"]
        assert_plain(reply.json()["error"])
    assert (library.ids(), screen.ok("GET", "sheet-form")) == ([screen.id], screen.view)


def test_the_api_still_refuses_a_file_with_no_rows_to_show_unless_asked(client):
    assert client.post("/v1/exams?file=a.xlsx", content=TWO_WORKSHEETS).status_code == 422


def test_the_grades_that_need_points_are_listed(client):
    screen = Screen.of(client, [("解答", "得点"), *zip(WHY, ["よい", "だめ", "1", ""], strict=True)])
    assert screen.view["grades"] == [["よい", None], ["だめ", None]]
    assert dict(screen.read(grades="よい=2").view["grades"]) == {"よい": 2, "だめ": None}
    assert screen.read(grades="よい=2,だめ=0").marked == {"q1": 3}


def test_roles_chosen_under_other_headers_are_guessed_again(client):
    screen = Screen.of(client, TWO_WORKSHEETS, "a.xlsx").choose("前期").use("番号", "carried")
    assert screen.read(blanks="answers").view["reading"]["ignore_columns"] == ["番号"]
    assert screen.read(worksheet="後期").students == ["a1"]
    assert (
        screen.call("PUT", "sheet-form/column", json={"index": 0, "header": "番号", "role": "name"}).status_code == 409
    )


@pytest.mark.parametrize(
    "file",
    ["criteria.csv", "google-zero-point.csv", "forms-prompt-words.csv", "sheet-a-class.xlsx", "question-hash.tsv"],
)
def test_any_column_goes_out_of_use_and_comes_back(client, file):
    screen = Screen.of(client, (SAMPLES / file).read_bytes(), file)
    first = {key: screen.view[key] for key in ("columns", "questions", "students")}
    for index, column in enumerate(first["columns"]):
        for role in ("carried" if column["role"] != "carried" else "name", column["role"]):
            reply = screen.call(
                "PUT", "sheet-form/column", json={"index": index, "header": column["header"], "role": role}
            )
        assert {key: reply.json()[key] for key in first} == first, column


def test_a_quizs_question_comes_back_with_its_marks_and_its_scale(client):
    screen = Screen.of(client, quiz("なぜ雲ができるか", "なぜ雨が降るか", "x=2 のときはどうか"))
    screen.use("なぜ雲ができるか", "text", question="問1")
    assert screen.use("なぜ雨が降るか", "carried").marked == {"問1": 1, "x＝2 のときはどうか": 1}
    assert screen.use("なぜ雨が降るか", "text").marked == {"問1": 1, "なぜ雨が降るか": 1, "x＝2 のときはどうか": 1}
    assert [own["criteria"] for own in screen.rubric.values()] == [{"score": {"scores": [0, 1, 2, 3, 4, 5]}}] * 3
    assert (
        screen.call("PUT", "sheet-form/column", json=screen.asked("なぜ雨が降るか", "text", question="問1")).status_code
        == 422
    )


def test_a_column_of_marks_can_be_given_to_any_question(client):
    screen = Screen.of(client, [("問1", "問2", "備考", "メモ"), *((text, text, 1, 0) for text in WHY)])
    assert screen.use("備考", "score").marked == {"問1": 0, "問2": 4}
    assert screen.use("備考", "score", question="問1").marked == {"問1": 4, "問2": 0}
    column = screen.use("メモ", "second_score", question="問1", criterion="score").view["columns"][3]
    assert (column["role"], column["question"], column["criterion"]) == ("second_score", "問1", "score")


@pytest.mark.parametrize("clicks", [("席", "所属"), ("所属", "席")])
@pytest.mark.parametrize("questions", [["問1"], ["問1", "問2"]])
def test_ids_are_joined_class_then_number_in_any_order_of_clicks(client, clicks, questions):
    people = zip([(1, 1), (1, 2), (2, 1), (2, 2)], NAMES, WHY, strict=True)
    rows = [(*seat, name, question, text) for seat, name, text in people for question in questions]
    screen = Screen.of(client, [("所属", "席", "呼び名", "設問", "解答"), *rows]).use("呼び名", "name")
    for header in clicks:
        screen.use(header, "student")
    assert screen.students == ["1-1 佐藤 太郎", "1-2 鈴木 花子", "2-1 高橋 一郎", "2-2 田中 二郎"]
    screen.ok("POST", "start")
    assert [own["students"][0]["name"] for own in screen.answers(search="2-1", students=True)] == ["高橋 一郎"]


def test_a_class_to_the_right_of_the_number_still_comes_first(client):
    screen = Screen.of(client, [("番号", "所属", "解答"), (1, 2, WHY[0]), (2, 1, WHY[1])])
    assert screen.use("所属", "student").students == ["2-1", "1-2"]


@pytest.mark.parametrize("header", ["お名前", "学生氏名", "受験者名", "氏名（漢字）"])
def test_a_name_is_shown_and_can_be_put_out_of_use(client, header):
    screen = Screen.of(client, [(header, "解答"), (NAMES[0], WHY[0])])
    assert (screen.view["columns"][0]["role"], screen.students) == ("name", [NAMES[0]])
    assert screen.use(header, "carried").students == ["1"]


def test_a_running_number_is_shown_as_no_students(client):
    rows = [(1, "a", "問1"), (2, "b", "問1"), (3, "b", "問2"), (4, "c", "問2")]
    screen = Screen.of(client, [("解答ID", "学籍番号", "設問", "解答"), *((*row, WHY[0]) for row in rows)])
    assert [column["role"] for column in screen.view["columns"]] == ["id", "student", "question", "text"]
    assert {own["id"]: own["missing"] for own in screen.view["students"]} == {"a": ["問2"], "b": [], "c": ["問1"]}


def test_a_form_that_was_sent_twice_is_pointed_out(client):
    rows = [("10:00", 1, number, WHY[0]) for number in (1, 2, 1)]
    screen = Screen.of(client, [("タイムスタンプ", "組", "出席番号", "なぜですか"), *rows])
    screen.choose("すべて採点する")
    assert [own["repeated"] for own in screen.view["students"]] == [True, False, True]


@pytest.mark.parametrize(
    ("steps", "prompts"),
    [
        ([("理由", "text"), ("問1", "carried")], {"理由": "一"}),
        ([("問1", "carried"), ("理由", "text")], {"q1": "一"}),
        ([("理由", "text")], {"問1": "一", "理由": ""}),
        ([("呼び名", "name"), ("番号", "carried")], {"問1": "一"}),
    ],
)
def test_the_rubric_stays_with_its_question(client, steps, prompts):
    screen = Screen.of(client, [("番号", "呼び名", "問1", "理由", "得点"), (1, "甲", WHY[0], WHY[1], 1)])
    screen.write(prompt="一", criteria=[{"name": "内容"}])
    for step in steps:
        screen.use(*step)
    assert screen.prompts == prompts
    assert list(screen.rubric[next(iter(prompts))]["criteria"]) == ["内容"]


def test_a_question_keeps_its_name_without_the_column_that_gave_it(client):
    screen = Screen.of(client, [("設問", "解答", "得点"), ("問3", WHY[0], 1)])
    screen.write(prompt="一")
    assert (screen.use("設問", "carried").prompts, screen.marked) == ({"問3": "一"}, {"問3": 1})
    assert (screen.use("設問", "question").prompts, screen.marked) == ({"問3": "一"}, {"問3": 1})


def test_criteria_that_replace_the_sheets_score_stay_as_they_are_when_a_column_is_corrected(client):
    screen = Screen.of(client, [("呼び名", "解答", "得点"), ("甲", WHY[0], 1)])
    screen.write(criteria=[{"name": name, "saved_as": None} for name in "ABC"])
    assert list(screen.use("呼び名", "name").rubric["q1"]["criteria"]) == list("ABC")


RESTARTING = [("解答ID", "学籍番号", "氏名"), (1, "a", "甲"), (2, "b", "乙"), (1, "b", "乙"), (2, "a", "甲")]
GAP = [("No.", "氏名"), (1, "甲"), (2, "乙"), (1, "乙")]
NAMESAKES = [("氏名",), ("甲",), ("甲",), ("甲",), ("甲",)]
SPACED = [("学籍番号", "氏名"), ("a", "佐藤 太郎"), ("b", "乙"), ("a", "佐藤太郎"), ("b", "乙")]
MISTYPED = [("学籍番号", "氏名"), ("a", "斉藤"), ("b", "渡辺"), ("a", "斎藤"), ("b", "渡邊")]


@pytest.mark.parametrize(
    ("people", "answer", "marks"),
    [
        (RESTARTING, None, [("a 甲", "0", "3"), ("b 乙", "1", "2")]),
        (GAP, None, [("甲", "0", ""), ("乙", "1", "2")]),
        (NAMESAKES, "別々", [("甲", "0", ""), ("甲", "1", ""), ("甲", "", "2"), ("甲", "", "3")]),
        (SPACED, None, [("a 佐藤 太郎", "0", "2"), ("b 乙", "1", "3")]),
        (MISTYPED, "同じ生徒", [("a 斉藤", "0", "2"), ("b 渡辺", "1", "3")]),
        (MISTYPED, "別の生徒", [("a 斉藤", "0", ""), ("b 渡辺", "1", ""), ("a 斎藤", "", "2"), ("b 渡邊", "", "3")]),
    ],
)
def test_the_students_on_the_screen_are_those_who_get_the_marks(client, people, answer, marks):
    rows = [(*who, f"問{1 + at // 2}", WHY[at], at) for at, who in enumerate(people[1:])]
    screen = Screen.of(client, [(*people[0], "設問", "解答", "得点"), *rows])
    assert bool(screen.view["doubt"]) == bool(screen.ok("GET", "")["preview"]["doubt"]) == bool(answer)
    if answer:
        assert_plain(screen.view["doubt"]["question"])
        assert len(screen.view["doubt"]["further"]) == (people is MISTYPED)
        assert screen.call("POST", "grid/start?way=groups").json()["error"]["code"] == "students"
        assert screen.choose(answer).view["doubt"] is None
    assert screen.students == [who for who, *_ in marks]
    screen.ok("POST", "start")
    header, *table = openpyxl.load_workbook(io.BytesIO(screen.export("gradebook.xlsx"))).active.values
    given = [[row[header.index(question)] for question in ("問1", "問2")] for row in table]
    assert [[str(own) * isinstance(own, int) for own in row] for row in given] == [own for _, *own in marks]
    assert [row[header.index("氏名")] for row in table] == [own["name"] for own in screen.view["students"]]


def test_a_rubric_follows_a_new_name_and_can_be_given_to_another_question(client):
    screen = Screen.of(client, [("問1", "問2", "問3"), WHY[:3]])
    screen.write(prompt="一")
    assert screen.use("問1", "text", question="雲").prompts == {"雲": "一", "問2": "", "問3": ""}
    assert screen.use("問1", "carried").view["spare_rubrics"] == ["雲"]
    assert screen.put("rubric", spare="雲", question="問3").prompts == {"問2": "", "問3": "一"}


def test_a_corrected_file_keeps_the_rubric_and_the_roles(client, library):
    def rows(score):
        return as_csv([("呼び名", "解答", "得点"), ("甲", WHY[0], score), ("乙", WHY[1], 0)])

    screen = Screen.of(client, rows(3)).use("呼び名", "name")
    screen.write(prompt="一", criteria=[{"scores": "0〜2"}])
    refusal = screen.call("POST", "start").json()["error"]
    assert_plain(refusal)
    assert '"甲"' in refusal["message_ja"] and "scores" not in refusal["message_ja"]
    for name in ("答案.csv", "直した.csv"):
        screen.view = screen.ok("PUT", "sheet-form/file", params={"file": name}, content=rows(2))
        assert (screen.students, screen.prompts) == (["甲", "乙"], {"q1": "一"})
        assert [path.name for path in (library.folder / screen.id / "sheet").iterdir()] == [name]
    screen.ok("POST", "start")
    assert screen.call("PUT", "sheet-form/file?file=a.csv", content=rows(1)).json()["error"]["code"] == "started"


def test_a_disk_that_fills_while_a_sheet_is_unpacked_or_replaced_is_507(client, monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    screen = Screen.of(client, PLAIN)
    monkeypatch.setattr("shutil.copyfileobj", full)
    assert client.post("/v1/exams?file=a.zip", content=zipped(**{"a.csv": as_csv(PLAIN)})).status_code == 507
    monkeypatch.setattr(os, "fsync", full)
    assert screen.call("PUT", "sheet-form/file?file=b.csv", content=as_csv(PLAIN[:2])).status_code == 507
    assert screen.ok("GET", "sheet-form") == screen.view


@pytest.mark.parametrize(
    ("size", "words"), [(0, "件数: 1 以上にしてください。"), (2.5, "件数: 整数で入力してください。")]
)
def test_a_field_that_the_server_refuses_is_explained_in_japanese(marker, size, words):
    assert marker.call("POST", "questions/1/audit", json={"size": size}).json()["error"]["message_ja"] == words
