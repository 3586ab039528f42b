"""The whole flow in Chromium, against a real server."""

import csv
import json

from app.classroom import RUBRIC, Marker, as_csv, sheet, texts, truth, wait_for
from playwright.sync_api import expect

HOSTILE = '𠮟😀 <script>document.title = "run"</script><img src=x onerror="document.title = \'run\'"> it expands'
SELECT = """([start, end]) => {
  const walker = document.createTreeWalker(document.getElementById("answer-text"), NodeFilter.SHOW_TEXT);
  const node = walker.nextNode();
  getSelection().setBaseAndExtent(node, start, node, end);
}"""


def open_desk(page, marker):
    page.evaluate("address => location.hash = address", f"#/exams/{marker.id}/mark/1")
    page.wait_for_selector(".answer")


def mark_by_keyboard(page):
    number = page.get_attribute(".answer", "data-answer")
    scores = truth(page.text_content("#answer-text"))
    for name in page.eval_on_selector_all(".criterion", "cards => cards.map(card => card.dataset.criterion)"):
        page.keyboard.press(str(scores[name]))
    page.wait_for_selector(f'.answer[data-answer="{number}"]', state="detached")
    return number


def download(page, name):
    with page.expect_download() as started:
        page.click(f'[data-file="{name}"]')
    return started.value.path().read_text(encoding="utf-8-sig")


def test_from_a_sheet_with_no_marks_to_a_finished_class(page, api, tmp_path):
    # The guess takes the column of titles for the answers.
    answers = [*texts(), "zzz qqq xxx " * 30]
    rows = [(f"s{n:03}", f"Pupil{n:03}", "Clouds", text) for n, text in enumerate(answers)]
    (tmp_path / "class.csv").write_bytes(as_csv([("id", "name", "answer", "comment"), *rows]))
    (tmp_path / "rubric.json").write_text(json.dumps(RUBRIC))
    page.set_input_files("input[type=file]", tmp_path / "class.csv")
    for header, role in (("comment", "text"), ("answer", "carried")):
        page.get_by_label(header, exact=True).select_option(role)
        expect(page.locator(f"th.role-{role}", has=page.get_by_label(header, exact=True))).to_have_count(1)
    page.get_by_text("Next: the rubric").click()
    page.wait_for_selector(".question-form")
    page.set_input_files("input[type=file]", tmp_path / "rubric.json")
    expect(page.locator(".criterion-form")).to_have_count(2)
    page.get_by_label("What earns the points").first.fill("Says that the air expands.")
    page.get_by_text("Next: settings").click()
    expect(page.locator("[name=model][value=auto]")).to_be_checked()
    page.check("[name=model][value=quick]")
    page.check("[name=way][value=sample]")
    page.get_by_text("Start marking").click()

    expect(page.locator(".criterion").first).to_contain_text("Says that the air expands.")
    assert "Pupil" not in page.content()
    marker, first = Marker(api, page.url.split("/")[5]), mark_by_keyboard(page)
    expect(page.locator("[data-count=left]")).to_have_text("120")
    page.keyboard.press("z")
    expect(page.locator(".answer")).to_have_attribute("data-answer", first)
    expect(page.locator("[data-count=left]")).to_have_text("121")
    marker.ok("PATCH", "questions/1", json={"allow_automatic": False})
    marker.mark_while("sample")
    wait_for(lambda: marker.progress()["model"])

    page.reload()
    expect(page.locator(".answer .badge").first).to_have_text("Needs your decision")
    expect(page.locator(".reasons")).to_be_visible()
    suggested = marker.ok("GET", f"answers/{page.get_attribute('.answer', 'data-answer')}")["suggestion"]["criteria"]
    doubted = page.locator(".criterion", has_text="Least sure").get_attribute("data-criterion")
    assert suggested[doubted]["confidence"] == min(own["confidence"] for own in suggested.values())
    mark_by_keyboard(page)
    marker.ok("PATCH", "questions/1", json={"allow_automatic": True})
    while wait_for(lambda: not (found := marker.progress())["learning"] and found)["left"]:
        marker.mark(marker.next())

    page.reload()
    page.get_by_label("Answers to check").fill("2")
    page.get_by_text("Start the audit").click()
    for _ in range(2):
        expect(page.locator(".answer")).to_have_attribute("data-purpose", "audit")
        expect(page.locator(".suggested, .answer mark")).to_have_count(0)
        mark_by_keyboard(page)
    population = marker.progress()["automatic"] + 2
    expect(page.locator(".bound")).to_contain_text(f"At most 77.7 % of the {population} automatic marks were wrong")

    page.get_by_text("Export the marks").click()
    history = list(csv.DictReader(download(page, "history.csv").splitlines()))
    assert sum(row["status"] == "current" for row in history) == 2 * 121
    assert [row["by"] for row in history if row["how"] == "audit"] == ["Teacher"] * 4
    assert "Pupil120" in download(page, "feedback.html")
    page.get_by_text("日本語").click()
    page.get_by_role("link", name="設定").click()
    page.get_by_text("この試験を削除").click()
    page.get_by_text("完全に削除する").click()
    page.wait_for_selector(".drop")
    assert marker.call("GET", "").status_code == 404


def test_markup_stays_text_and_evidence_counts_code_points(page, api):
    marker = Marker.starting(api, sheet([HOSTILE]))
    open_desk(page, marker)
    assert page.text_content("#answer-text") == HOSTILE
    # Keys that belong to an input method, or that are held down, give no score.
    for event in ({"isComposing": True}, {"keyCode": 229}, {"repeat": True}):
        page.dispatch_event("body", "keydown", {"key": "1", **event})
    page.get_by_label("Marking as").press("1")
    page.get_by_label("Marking as").press("Enter")
    expect(page.locator("[aria-pressed=true]")).to_have_count(0)

    page.evaluate(SELECT, [2, 13])  # In UTF-16 units: "😀 <script>".
    page.keyboard.press("1")
    expect(page.locator(".quotation span")).to_have_text("😀 <script>")
    for key in ("e", "Shift+ArrowRight", "Enter", "2"):
        page.keyboard.press(key)
    page.wait_for_selector(".finish")
    marks = marker.answers()[0]["marks"]
    assert [(own["score"], own["evidence"]) for own in marks.values()] == [(1, [[1, 11]]), (2, [[0, 2]])]
    page.get_by_role("link", name="Answers").click()
    expect(page.locator(".answers .text")).to_have_text(HOSTILE)
    assert (page.locator("main script, main img").count(), page.title()) == (0, "class – Konkyo")
    assert "<script>document" not in marker.export("feedback.html").decode()


def test_a_group_is_marked_together_and_a_clash_is_shown(page, api):
    near = "Well the air expands as it rises up over the top of the hill."
    marker = Marker.starting(api, sheet([near, near.replace("Well ", "")]))
    open_desk(page, marker)
    for key in ("g", "Enter", "Enter"):
        page.keyboard.press(key)
    page.wait_for_selector(".finish")
    assert sorted(own["marks"]["A"]["how"] for own in marker.answers()) == ["group", "sample"]

    page.keyboard.press("z")
    answer = marker.ok("GET", f"answers/{page.get_attribute('.answer', 'data-answer')}")
    marker.mark(answer, {"A": 0, "B": 2}, marker="second marker")
    for key in "10":
        page.keyboard.press(key)
    expect(page.locator("dialog tr").first).to_contain_text("second marker")
    expect(page.locator("dialog td")).to_have_text(["A 0 · B 2", "A 1 · B 0"])
    expect(page.locator(".status")).to_have_text("Not saved")
    page.get_by_text("Replace with mine").click()
    expect(page.locator(".status")).to_contain_text("Saved")
    assert marker.ok("GET", f"answers/{answer['id']}")["total"] == 1


def test_the_example_and_the_api_reference_open(page, link):
    page.get_by_text("Try a synthetic example").click()
    expect(page.locator(".figure b")).to_have_text(["300", "1", "300", "0"])
    page.goto(f"{link.split('#')[0]}docs")
    expect(page.locator("h3", has_text="/v1/grade")).to_be_visible()
