"""From a teacher's three files to a late paper and marks typed down the roster, in Chromium. The class is synthetic."""

import pytest
from app.classroom import as_csv
from app.test_students import CLASS, HEADERS, ROSTER, Teacher
from playwright.sync_api import expect

TABLE = [
    ("問題番号", "正答", "配点", "備考"),
    ("問1", "ウ", 2, ""),
    ("問2", "気圧が低いから。", 3, ""),
    ("問3", "", 10, "作図"),
]


@pytest.fixture
def locale():
    return "ja"


def file(name, rows):
    return {"name": name, "mimeType": "text/csv", "buffer": as_csv(rows)}


def paste(page, text):
    page.evaluate(
        """text => {
            const clipboardData = new DataTransfer();
            clipboardData.setData("text/plain", text);
            dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
        }""",
        text,
    )


def test_three_files_a_late_paper_and_marks_alone(page, api):
    drop = page.locator(".drop input[type=file]")
    drop.set_input_files(file("名簿.csv", ROSTER))
    expect(page.get_by_text("名簿.csv を名簿として使います。")).to_be_visible()
    sheets = [file("前半.csv", [HEADERS, CLASS[0], *CLASS[2:]]), file("後半.csv", [HEADERS, CLASS[1]])]
    drop.set_input_files([*sheets, file("正答.csv", TABLE)])
    page.get_by_role("button", name="この内容で採点を始める").click()
    page.wait_for_selector(".overview")
    teacher = Teacher(api, page.url.split("/")[-1])

    page.get_by_role("link", name="生徒", exact=True).click()
    expect(page.locator("tr.away")).to_have_count(3)
    page.get_by_label("1-5 小川 翔 の見込点").fill("１２")
    page.keyboard.press("Tab")
    page.get_by_role("button", name="追試の答案・別のクラスを追加").click()
    late = [HEADERS, (1, 4, "遠藤 桜", "ウ", "寒いから。"), (1, 2, "井上 花子", "ウ", "")]
    page.locator("dialog input[type=file]").set_input_files(file("追試.csv", late))
    page.get_by_role("button", name="1 人分を追加").click()
    expect(page.locator("tr.away")).to_have_count(2)
    assert teacher.students()["小川"]["estimate"] == 12

    def marks():
        return [row["scores"].get("score") for row in teacher.ok("GET", "questions/3/roster")]

    page.goto(page.url.replace("/students", "/mark/3"))
    expect(page.locator(".cell[aria-current]")).to_be_visible()
    # A spreadsheet's habit, which must skip nobody.
    for key in ("7", "Enter", "1", "0", "ArrowDown"):
        page.keyboard.press(key)
    page.evaluate("dispatchEvent(new KeyboardEvent('keydown', { key: '４', code: 'Digit4' }))")
    expect(page.get_by_text("3 人中 3 人入力済み")).to_be_visible()
    for key in ("Enter", "2", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_text("生徒の人数より多く")).to_be_visible()
    page.keyboard.press("Backspace")
    page.keyboard.press("z")
    expect(page.get_by_text("3 人中 2 人入力済み")).to_be_visible()
    assert marks() == [7, 10, None, None, None]
    page.locator(".cell").first.click()
    paste(page, "1\n2\n3\n4\n")
    expect(page.locator("#toast")).to_contain_text("上田 次郎: この生徒は欠席です。")
    paste(page, "1\n2\n欠席\n４\n\n")
    page.get_by_role("button", name="3 人分を保存").click()
    expect(page.get_by_text("3 人中 3 人入力済み")).to_be_visible()
    page.get_by_role("link", name="生徒", exact=True).click()
    expect(page.locator("tr.away")).to_have_count(2)
    assert marks() == [1, 2, None, 4, None]
