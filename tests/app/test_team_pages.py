"""The Markers page and the second marking, in Chromium."""

from app.classroom import Marker, sheet, texts, totals, truth
from app.test_ledger_pages import go
from app.test_team import share_out, wrong
from playwright.sync_api import expect


def test_a_slip_is_marked_blind_and_decided_and_a_marker_s_work_is_withdrawn_and_put_back(page, api):
    exam = Marker.starting(api, sheet(texts(60)))
    slip, *rest = exam.answers()
    exam.mark(slip, wrong(slip["text"]), "Ann")
    share_out(exam, rest)
    go(page, exam, "markers/1")
    page.get_by_text("Mark others' answers blind").click()
    expect(page.locator(".answer")).to_have_attribute("data-answer", str(slip["id"]))
    page.keyboard.type("".join(map(str, truth(slip["text"]).values())))
    expect(page.locator(".answer")).not_to_have_attribute("data-answer", str(slip["id"]))
    page.get_by_text("← Markers").click()
    expect(page.locator(".disputed li")).to_contain_text("Teacher: A")
    page.locator(".disputed").get_by_text("Keep the mark").click()
    expect(page.locator(".disputed")).to_have_count(0)

    page.locator("[data-marker=Bo]").get_by_text("Withdraw").click()
    page.get_by_label("Reason, for the report").fill("Too kind")
    page.locator("dialog .danger").click()
    expect(page.locator("[data-marker=Bo]")).to_have_count(0)
    assert len(totals(exam)) == 40
    go(page, exam, "history")
    page.locator("li", has_text="A marker's marks withdrawn").get_by_text("Undo").click()
    page.locator("dialog .primary").click()
    expect(page.locator("#toast")).to_have_text("Undone")
    assert len(totals(exam)) == 60
