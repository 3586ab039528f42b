"""From a file to the first mark in Chromium, in Japanese. The students are synthetic."""

import json
import re

import pytest
from app.classroom import Marker, as_csv, sheet, texts
from app.uploads import NAMES, PLAIN, TWO_WORKSHEETS, WHY, zipped
from playwright.sync_api import expect

PROPER_NAMES = (
    "Konkyo|English|Excel|CSV|csv|JSON|API|Google Forms|UTF|Shift_JIS|EUC|ISO|Windows|Mac Roman|Big|zip"
    "|Enter|Shift|Esc|Tab"
)
PASTE = """text => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  document.activeElement.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
}"""


@pytest.fixture
def locale():
    return "ja"


def give(page, **files):
    payloads = [{"name": name, "mimeType": "application/octet-stream", "buffer": data} for name, data in files.items()]
    page.set_input_files("input[type=file]", payloads)


def set_role(page, header, role):
    page.get_by_label(header, exact=True).select_option(label=role)
    page.wait_for_selector("[aria-busy=true]", state="detached")


def no_english(page):
    typed = page.eval_on_selector_all("input:not([type]), textarea", "fields => fields.map(({ value }) => value)")
    assert re.findall("[A-Za-z]{3,}|--[a-z]", re.sub(PROPER_NAMES, "", f"{page.inner_text('body')} {typed}")) == []


def exam_on(page, api):
    return Marker(api, page.url.split("/")[5])


def test_a_forms_export_reaches_its_first_mark_with_no_english(page, api):
    # A form asks for the class and the name as it asks its questions, and these words for them are unknown.
    headers = (
        "タイムスタンプ",
        "出席番号",
        "所属を選んでください",
        "呼ばれたい名前は？",
        "雲ができる理由を書きなさい",
        "授業の感想",
    )
    people = zip([(1, "1組"), (2, "1組"), (1, "2組"), (2, "2組")], NAMES, WHY, strict=True)
    rows = [("2026/06/12 10:00:00", *seat, name, text, "楽しかった。") for seat, name, text in people]
    no_english(page)
    give(page, **{"小テスト.csv.zip": zipped(**{"小テスト.csv": as_csv([headers, *rows])})})
    expect(page.locator(".figure b")).to_have_text(["4", "4", "16", "0"])
    expect(page.get_by_text("同じ生徒かもしれない行があります")).to_be_visible()
    no_english(page)
    set_role(page, "所属を選んでください", "生徒の ID")
    set_role(page, "授業の感想", "使わない")

    page.get_by_text("次へ：採点基準").click()
    form = page.locator(".question-form", has_text="雲ができる理由")
    form.locator("summary").first.click()
    form.get_by_label("解答例").fill("空気が膨張して冷えるから。")
    form.get_by_label("配点").fill("0〜3")
    no_english(page)
    page.get_by_role("link", name="答案ファイル").click()
    set_role(page, "呼ばれたい名前は？", "氏名")
    expect(page.locator(".roster li")).to_have_text(
        ["1組-1佐藤 太郎", "1組-2鈴木 花子", "2組-1高橋 一郎", "2組-2田中 二郎"]
    )
    page.get_by_text("次へ：採点基準").click()
    expect(page.get_by_label("配点")).to_have_value("0, 1, 2, 3")
    page.get_by_text("次へ：設定").click()

    page.check("[name=model][value=quick]")
    no_english(page)
    page.get_by_text("採点を始める", exact=True).click()
    page.wait_for_selector("[name=onward]:enabled")
    no_english(page)
    page.keyboard.press("3")
    page.keyboard.press("Enter")
    expect(page.get_by_text("点を保存しました")).to_be_visible()
    (marked, *_) = [own for own in exam_on(page, api).answers(students=True) if own["total"] == 3]
    assert marked["students"][0]["name"] == NAMES[WHY.index(marked["text"])]


def test_pasted_cells_are_read_as_they_stood(page, api):
    answers = ['"気圧"が低い, から', '一行目\n「二」"行"目', '"寒い"', ""]
    page.evaluate(PASTE, "一つのセル\r\n")
    expect(page.get_by_text("1 行しかありません")).to_be_visible()
    page.evaluate(
        PASTE, '番号\t解答\r\n01\t"気圧"が低い, から\r\n02\t"一行目\n「二」""行""目"\r\n03\t"寒い"\r\n04\t\r\n'
    )
    expect(page.locator(".roster li")).to_have_text(["01", "02", "03", "04"])
    exam_on(page, api).ok("POST", "start")
    assert sorted(own["text"] for own in exam_on(page, api).answers()) == sorted(answers)


def test_two_students_quotation_marks_do_not_join_their_pasted_rows(page):
    page.evaluate(PASTE, '番号\t解答\n01\t"寒いから\n02\t暑いから"\n03\t"一\t二"\n')
    expect(page.locator(".roster li")).to_have_text(["01", "02", "03"])
    expect(page.locator("td.role-text")).to_have_text(['"寒いから', '暑いから"', "一 二"])


def test_a_questions_name_survives_the_back_button(page):
    give(page, **{"a.csv": as_csv([("問1", "問2"), WHY[:2]])})
    page.get_by_label("設問名").first.fill("雲")
    page.go_back()
    page.wait_for_selector(".drop")
    page.go_forward()
    expect(page.locator(".question-names .badge")).to_have_text(["雲", "問2"])


def test_a_question_that_is_answered_in_numbers_is_read_and_can_be_found(page):
    headers = ("番号", "問1", *(f"欄{letter}" for letter in "あいうえおかきくけこ"), "問2")
    give(page, **{"a.csv": as_csv([headers, (1, WHY[0], *[""] * 10, 2.4), (2, WHY[1], *[""] * 10, 25)])})
    expect(page.locator(".question-names .badge")).to_have_text(["問1", "問2"])
    page.locator(".question-names").get_by_text("問2").click()
    expect(page.get_by_label("問2", exact=True)).to_be_in_viewport()
    expect(page.locator(".asking")).to_have_count(0)


def test_cells_with_no_header_lose_no_student_and_can_be_replaced(page):
    page.locator(".paste").focus()
    page.evaluate(PASTE, "\n".join(WHY))
    page.get_by_text("見出しの行はない").click()
    expect(page.locator("td.role-text")).to_have_text(WHY)
    page.get_by_text("ファイルを差し替える").first.click()
    page.evaluate(PASTE, "氏名\t解答\n甲\t寒いから\n")
    expect(page.locator(".roster li")).to_have_text(["甲"])


def test_several_files_are_each_accounted_for(page):
    give(
        page,
        **{"甲.csv": as_csv(PLAIN), "乙.xlsx": TWO_WORKSHEETS, "丙.xls": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"},
    )
    expect(page.locator(".notice")).to_contain_text(["2 個のファイル", "丙.xls"])
    page.locator(".exams a", has_text="乙").click()
    expect(page.get_by_text("次へ：採点基準")).to_be_disabled()
    page.get_by_text('"後期" だけを読む').click()
    expect(page.locator(".roster li")).to_have_text(["a1"])
    page.get_by_label("読むシート").select_option(label="前期")
    expect(page.locator(".roster li")).to_have_count(4)
    page.get_by_text("元に戻す").click()
    expect(page.locator(".roster li")).to_have_text(["a1"])


def test_grades_are_given_points_one_after_another(page):
    give(page, **{"a.csv": as_csv([("解答", "得点"), *zip(WHY, ["よい", "だめ"] * 2, strict=True)])})
    page.get_by_role("spinbutton", name="よい").focus()
    for key in ("2", "Tab", "0", "Tab"):
        page.keyboard.press(key)
    expect(page.locator(".figure b").last).to_have_text("4")
    expect(page.get_by_role("spinbutton", name="よい")).to_have_value("2")


def test_a_quizs_zeros_and_a_second_submission_are_asked_about_in_turn(page):
    rows = [("10:00", name, text, "0.00 / 3") for name, text in zip([*NAMES[:3], NAMES[0]], WHY, strict=True)]
    give(page, **{"a.csv": as_csv([("タイムスタンプ", "名前は？", "なぜ？", "なぜ？ [スコア]"), *rows])})
    page.get_by_role("button", name="いちばん下の行だけを採点する").click()
    page.get_by_role("button", name="未採点のものがある").click()
    expect(page.locator(".figure b")).to_have_text(["3", "1", "3", "0"])
    page.get_by_label("書き出された 0 点").select_option(label="採点した結果")
    expect(page.locator(".figure b").last).to_have_text("3")


def test_changing_a_role_leaves_the_view_and_the_focus_where_they_were(page):
    give(
        page,
        **{
            "a.csv": as_csv(
                [("解答", *(f"欄{letter}" for letter in "あいうえおかきくけこさしすせそ")), (WHY[0], *"甲" * 15)]
            )
        },
    )
    chooser = page.get_by_label("欄そ", exact=True)
    chooser.focus()
    before = chooser.bounding_box()
    set_role(page, "欄そ", "氏名")
    expect(page.locator(".roster li")).to_have_text(["甲"])
    expect(chooser).to_be_focused()
    assert (chooser.bounding_box(), page.evaluate("document.querySelector('.scroll').scrollLeft") > 0) == (before, True)


def test_marking_waits_for_an_answer_about_the_students(page):
    rows = [("a", "斉藤", "問1", WHY[0]), ("a", "斎藤", "問2", WHY[1])]
    give(page, **{"a.csv": as_csv([("学籍番号", "氏名", "設問", "解答"), *rows])})
    expect(page.get_by_text("次へ：採点基準")).to_be_disabled()
    page.get_by_role("link", name="設定").click()
    expect(page.get_by_text("採点を始める", exact=True)).to_be_disabled()
    page.get_by_text("答案ファイルの画面へ").click()
    page.get_by_role("button", name="同じ生徒").click()
    expect(page.locator(".roster li")).to_have_text(["a斉藤"])
    expect(page.get_by_text("次へ：採点基準")).to_be_enabled()


def test_an_unfinished_rubric_waits_while_its_column_is_renamed_or_out_of_use(page):
    def to_the_sheet():
        page.get_by_role("link", name="答案ファイル").click()
        page.get_by_text("あとで直す").click()

    give(page, **{"a.csv": as_csv([("問1", "問2"), WHY[:2]])})
    page.get_by_text("次へ：採点基準").click()
    page.get_by_label("配点").first.fill("0〜")
    to_the_sheet()
    set_role(page, "問1", "使わない")
    page.get_by_text("次へ：採点基準").click()
    expect(page.get_by_label("配点")).to_have_value("0, 1, 2")
    page.go_back()
    set_role(page, "問1", "解答")
    page.get_by_text("次へ：採点基準").click()
    expect(page.get_by_label("配点").first).to_have_value("0〜")
    to_the_sheet()
    page.get_by_label("設問名").first.fill("雲")
    page.get_by_text("次へ：採点基準").click()
    expect(page.locator(".question-form", has_text="雲").get_by_label("配点")).to_have_value("0〜")


def test_enter_starts_nothing_and_settings_survive_going_back(page, api):
    give(page, **{"a.csv": as_csv(PLAIN)})
    page.get_by_role("link", name="設定").click()
    page.check("[name=way][value=sample]")
    page.get_by_label("試験の名前").fill("中間試験")
    page.keyboard.press("Enter")
    page.go_back()
    page.wait_for_selector(".sheet")
    page.go_forward()
    expect(page.get_by_label("試験の名前")).to_have_value("中間試験")
    expect(page.locator("[name=way][value=sample]")).to_be_checked()
    assert not exam_on(page, api).ok("GET", "")["started"]


def test_leaving_a_started_exams_changed_settings_asks(page, api):
    exam = Marker.starting(api, sheet(texts(3)))
    page.evaluate("address => location.hash = address", f"#/exams/{exam.id}/settings")
    page.get_by_label("全答案のうち").fill("2")
    for choice in ("この画面に残る", "保存"):
        expect(page.get_by_label("全答案のうち")).to_have_value("2")
        page.get_by_role("link", name="採点基準").click()
        page.locator("dialog").get_by_role("button", name=choice, exact=True).click()
    page.wait_for_selector(".question-form")
    assert exam.ok("GET", "")["budget"]["max_error"] == 0.02


def test_the_references_example_can_be_pasted(page, link):
    origin = link.split("#")[0]
    page.goto(f"{origin}docs")
    command = page.locator("section", has_text="/v1/grade").locator("pre").inner_text()
    assert command.startswith(f"curl {origin}v1/grade") and "Authorization: Bearer" in command
    route = page.request.get(f"{origin}openapi.json").json()["paths"]["/v1/grade"]["post"]
    assert json.loads(command.split("'")[1]) == route["requestBody"]["content"]["application/json"]["example"]
