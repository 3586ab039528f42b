"""What a reading of handwriting may settle, in Python and in a spreadsheet."""

import csv
import json
from dataclasses import replace

import openpyxl
import pytest
from english import english_answers
from PIL import Image

from konkyo import Answer, Budget, Grader, InputError, read_sheet
from konkyo._cli.main import main
from konkyo._core.earlier import Check
from konkyo._core.rubric import QuestionRubric
from konkyo._core.scan import UNREAD, Scan
from konkyo._files.results.audit_sheet import Drawn, read_audit_sheet, write_audit_sheet
from konkyo._files.rubrics import rubric_from_dict
from konkyo._grading.spreadsheet_audit import final_results
from konkyo._marking.results import build_result

KEYS = {
    "choice": {"accept": ["ア"], "among": list("アイウエ")},
    "number": {"number": 2.5},
    "fraction": {"number": 0.75},
    "length": {"number": 50, "unit": "cm"},
    "term": {"accept": ["染色体"]},
    "kana": {"accept": ["やく"], "spelling": "exact"},
}
RUBRIC = {"questions": {name: {"criteria": {"score": {"scores": [0, 1], "key": key}}} for name, key in KEYS.items()}}


def scanned(question, text, id="1", **fields):
    kind = "choice" if question == "choice" else "text" if question in ("term", "kana") else "number"
    fields = {"reading": text, "kind": kind, "confidence": 0.95, "empty": not text, **fields}
    return Answer(id=id, question=question, text=text, scan=Scan(file="pile.pdf", crop="crop.jpg", **fields))


def konkyo(*arguments):
    with pytest.raises(SystemExit) as stopped:
        main(list(map(str, arguments)))
    assert stopped.value.code == 0


@pytest.fixture(scope="module")
def grader():
    return Grader.fit([Answer(question=name, text="x") for name in KEYS], rubric=RUBRIC)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (scanned("choice", "ア"), 1),
        (scanned("number", "2.5"), 1),
        (scanned("number", "7"), 0),
        (scanned("number", "2.6", confidence=0.995), 0),
        (scanned("length", "50cm"), 1),
        (scanned("term", ""), 0),
        (scanned("choice", "ア", confidence=0.85), 1),
        (scanned("choice", "イ", confidence=0.96), 0),
        (scanned("choice", "イ", confidence=0.85), "scan.unsure"),
        (scanned("choice", "ア", confidence=0.6), "scan.unsure"),
        (scanned("choice", "ア", kind="text"), "scan.unsure"),
        (scanned("choice", "ア", doubts=("crossed_out",)), "scan.crossed_out"),
        (scanned("choice", "ア", reading="イ"), "scan.corrected"),
        (scanned("choice", "", empty=False), "scan.unreadable"),
        (scanned("choice", UNREAD, confidence=0), "scan.unsure"),
        (scanned("number", "2.6"), "scan.unsure"),
        (scanned("number", "25", confidence=1), "scan.point"),
        (scanned("number", "025", confidence=1), "scan.unsure"),
        (scanned("fraction", "314", confidence=1), "scan.point"),
        (scanned("length", "50", confidence=1), "scan.unit"),
        (scanned("term", "染色体", confidence=1), "scan.words"),
        (scanned("kana", "かく", confidence=1), "scan.words"),
    ],
)
def test_a_key_settles_only_empty_boxes_and_sure_choices_and_numbers(grader, answer, expected):
    (result,) = grader.grade([answer])
    assert (result.total if result.decision == "auto" else result.reasons[0].code) == expected


def test_a_model_marks_readings_only_if_its_sample_was_read_too(tmp_path):
    typed = english_answers(260)
    read = [replace(one, scan=Scan(file="pile.pdf", page=at, reading=one.text)) for at, one in enumerate(typed)]
    new = [replace(answer, scores={}, evidence={}) for answer in read[220:]]
    options = {"model": "quick", "marks_are_random": True, "budget": Budget(max_error=0.2, max_auto_error=0.3)}
    results = Grader.fit(typed[:220], **options).grade(new)
    assert {result.decision for result in results} == {"review"}
    assert any(reason.code == "scan.untested" for result in results for reason in result.reasons)

    model = Grader.fit(read[:220], **options)
    model.save(tmp_path / "model")
    assert any(result.decision == "auto" for result in Grader.load(tmp_path / "model").grade(new))
    corrected = [replace(answer, text=answer.text + " (corrected)") for answer in read[:220]]
    plain = [replace(answer, evidence={}) for answer in read[:220]]
    assert Grader.fit(corrected, **options).grade(new)[0] == Grader.fit(plain, **options).grade(new)[0]


@pytest.fixture
def folder(tmp_path):
    answers = [scanned("term", "染色体", id=str(id), page=id, characters=((0, 0, 0.5, 1),) * 3) for id in (1, 2)]
    answers += [scanned("choice", "ア", id=str(id), page=id) for id in (1, 2)]
    (tmp_path / "answers.jsonl").write_text("".join(json.dumps(one.to_record()) + "\n" for one in answers))
    (tmp_path / "rubric.json").write_text(json.dumps(RUBRIC))
    Image.new("L", (200, 80), 200).save(tmp_path / "crop.jpg")
    (tmp_path / "out").mkdir()
    return tmp_path


def mark(folder, sheet, output, *more):
    konkyo("mark", folder / sheet, "--rubric", folder / "rubric.json", "-o", folder / output, *more)


@pytest.mark.parametrize("lost", [None, "Konkyo scan", "Konkyo image|Konkyo scan"])
def test_equal_readings_never_share_a_mark_in_a_rerun(folder, lost):
    mark(folder, "answers.jsonl", "out/first.csv")
    with (folder / "out/first.csv").open(encoding="utf-8-sig") as file:
        header, *rows = csv.reader(file)
    rows[0][next(at for at, name in enumerate(header) if name.endswith("得点"))] = "1"
    kept = [at for at, name in enumerate(header) if name.removesuffix(" (carried)") not in (lost or "").split("|")]
    with (folder / "out/first.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([row[at] for at in kept] for row in [header, *rows])
    mark(folder, "out/first.csv", "second.jsonl")
    decisions = [json.loads(line)["decision"] for line in (folder / "second.jsonl").read_text().splitlines()]
    assert decisions == ["marked", "review", "auto", "auto"]


def test_a_workbook_shows_the_crops_that_wait_and_keeps_every_scan(folder):
    mark(folder, "answers.jsonl", "out/first.xlsx")
    mark(folder, "out/first.xlsx", "out/second.xlsx")
    again = read_sheet(folder / "out/second.xlsx")
    assert [one.scan for one in again] == [one.scan for one in read_sheet(folder / "answers.jsonl")]
    assert again[0].scan.crop_path == folder / "crop.jpg" and not again[0].extra
    worksheet = openpyxl.load_workbook(folder / "out/second.xlsx").active
    assert [image.anchor._from.row for image in worksheet._images] == [1, 2]
    assert worksheet["D5"].hyperlink.target == (folder / "crop.jpg").as_uri()
    assert worksheet.row_dimensions[2].height > 60


def test_a_damaged_scan_is_refused_with_its_line_and_a_note_of_that_name_is_carried(tmp_path):
    path = tmp_path / "answers.jsonl"
    path.write_text('{"text": "a", "scan": "12.png"}\n')
    assert read_sheet(path)[0].extra == {"scan": "12.png"}
    path.write_text('{"text": "a", "scan": {"file": "a.pdf", "confidence": "high"}}\n')
    with pytest.raises(InputError, match=r"record 1.*confidence"):
        read_sheet(path)


def test_an_auditor_sees_the_image_and_not_the_reading(folder):
    sheet = read_sheet(folder / "answers.jsonl")
    drawn = Drawn("row", "quick-1", Check(1, "2026-04-01", "quick-1", 4, 1), ["score"], sheet[0])
    write_audit_sheet(folder / "audit.xlsx", [drawn], "ja")
    worksheet = openpyxl.load_workbook(folder / "audit.xlsx").active
    assert len(worksheet._images) == 1 and "染色体" not in str(list(worksheet.values))
    assert [one.row for one in read_audit_sheet(folder / "audit.xlsx", sheet)] == ["row"]


def test_the_results_page_shows_the_crops_that_wait(folder):
    mark(folder, "answers.jsonl", "out/results.html")
    assert (folder / "out/results.html").read_text(encoding="utf-8").count("data:image/jpeg") == 2


@pytest.mark.parametrize(("by_auditor", "standing"), [(1, "auto"), (0, "review")])
def test_an_audit_draws_a_keys_marks_on_readings_and_withdraws_them_if_it_fails(folder, by_auditor, standing):
    scan = scanned("choice", "ア").scan.to_record()
    records = [{"id": f"s{at}", "question": "choice", "text": "ア", "scan": scan} for at in range(12)]
    typed = {"id": "typed", "question": "choice", "text": "ア"}
    (folder / "answers.jsonl").write_text("\n".join(map(json.dumps, [*records, typed])))
    mark(folder, "answers.jsonl", "first.xlsx")
    konkyo("audit", folder / "first.xlsx", "--size", 5, "-o", folder / "audit.xlsx")
    workbook = openpyxl.load_workbook(folder / "audit.xlsx")
    assert workbook.active.max_row == 6
    for row in range(2, 7):
        workbook.active.cell(row, 4, by_auditor)
    workbook.save(folder / "audit.xlsx")
    mark(folder, "first.xlsx", "second.xlsx", "--audit", folder / "audit.xlsx")
    sheet = read_sheet(folder / "second.xlsx")
    unseen = [answer for answer in sheet if not answer.earlier.check]
    results = final_results(
        sheet, [answer.earlier.result or build_result(answer, QuestionRubric()) for answer in sheet]
    )
    assert [result.decision for result in results if result.id in {one.id for one in unseen}] == [
        *[standing] * 7,
        "auto",
    ]


def test_a_rule_takes_nothing_off_a_reading_until_a_person_has_checked_it():
    question = {"criteria": {"score": {"scores": [0, 3]}}, "rules": [{"max_length": 4, "penalty": 1}]}
    texts = [
        ("寒いからだ", "寒いからだ"),
        ("寒いからだ＊", "寒いからだ"),
        ("寒いから", "寒いからだ"),
        ("寒いから *", "寒いから"),
    ]
    answers = [replace(scanned("q", text, reading=read), scores={"score": 3}) for text, read in texts]
    rubric = rubric_from_dict({"questions": {"q": question}}).questions["q"]
    results = [build_result(answer, rubric) for answer in answers]
    assert [result.total for result in results] == [3, 2, 3, 3]
    assert [reason.code for reason in results[0].reasons] == ["rule.unchecked"]
