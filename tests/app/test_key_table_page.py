"""A teacher's table in Chromium, from dropping it in to correcting it later. All is synthetic and model-labelled."""

from app.classroom import Marker
from playwright.sync_api import expect

ANSWERS = "氏名,問1-1,問1-2,問3\n青木,ウ,酸素と水素,2.7\n井上,イ,水素,2.7g/cm3\n上田,イ,水素、酸素,3g/cm3\n"
TABLE = """大問,小問,正答,配点,観点,備考
1,(1),ウ,2,知,
,(2),水素、酸素,4,知,順不同・各2点
2,,2.7g/cm3,3,思,<b>よく見る</b>
合計,,,10,,
"""


def test_a_table_is_corrected_accepted_and_later_replaced(page, api):
    exam = Marker(api, api.post("/v1/exams?file=class.csv", content=ANSWERS.encode()).json()["id"])
    exam.ok("PATCH", "", json={"model": "quick"})

    def open_rubric():
        page.evaluate("address => location.hash = address", f"#/exams/{exam.id}/rubric")
        page.wait_for_selector(".question-form")

    def keys():
        return [each["criteria"]["score"]["key"] for each in exam.ok("GET", "")["rubric"]["questions"].values()]

    open_rubric()
    page.set_input_files("input[type=file]", {"name": "key.csv", "mimeType": "text/csv", "buffer": TABLE.encode()})
    expect(page.locator(".key-table mark")).to_have_text("<b>よく見る</b>")
    expect(page.get_by_text("add up to 9, but the stated total is 10")).to_be_visible()
    page.get_by_label("2 Question in the sheet").select_option("問3")
    page.get_by_label("2 Points", exact=True).fill("4")
    page.get_by_label("2 Note", exact=True).fill("単位なし・誤りは1点")
    expect(page.locator(".notice")).to_have_count(0)
    page.reload()
    page.get_by_text("Accept and start marking").click()
    expect(page.locator("nav [aria-current]")).to_have_text("Progress")
    expect(page.locator(".question-form")).to_have_count(0)
    assert exam.ok("GET", "")["started"]
    assert keys()[1:] == [{"all_of": ["水素", "酸素"], "each": 2}, {"number": 2.7, "unit": "g/cm3", "number_alone": 1}]

    open_rubric()
    paste = """text => {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", text);
      document.body.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true}));
    }"""
    page.evaluate(paste, "1(1)\tイ\t2\n1(2)\t窒素\t4")
    expect(page.get_by_text("Until now: ウ")).to_be_visible()
    page.get_by_text("Keep that").last.click()
    expect(page.get_by_text("Use this row")).to_be_visible()
    page.get_by_role("button", name="Accept", exact=True).click()
    expect(page.locator("dialog")).to_contain_text("井上")
    page.locator("dialog button.primary").click()
    page.wait_for_selector(".question-form")
    assert (keys()[0]["accept"], keys()[1]["all_of"]) == (["イ"], ["水素", "酸素"])
