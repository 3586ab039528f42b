"""The audit's pages, in Chromium."""

from app.classroom import Marker, sheet, texts, truth, wait_for
from app.test_ledger_pages import go
from playwright.sync_api import expect


def test_an_auditor_is_told_that_another_marker_decides_and_that_marker_sees_both_marks(page, api):
    marker = Marker.starting(api, sheet(texts(60)))
    marker.group([answer for answer in marker.answers() if answer["purpose"] == "sample"])
    wait_for(lambda: marker.progress()["automatic"])
    if left := marker.answers(decision="review"):
        marker.group(left)
    go(page, marker, "mark/1")
    expect(page.get_by_label("Answers to check")).to_have_value(str(marker.progress()["audit_size"]))
    page.get_by_label("Answers to check").fill("1")
    page.get_by_text("Start the audit").click()
    expect(page.locator(".answer")).to_have_attribute("data-purpose", "audit")
    right = truth(marker.ok("GET", f"answers/{page.get_attribute('.answer', 'data-answer')}")["text"])
    page.keyboard.type(f"{1 - right['A']}{right['B']}")
    expect(page.locator(".finish h2")).to_have_text("q1 is waiting for another marker")
    expect(page.locator(".audit-result")).to_contain_text("1 answer on which the auditor differs has no mark")
    waiting = marker.next()
    assert f"The automatic mark was A {right['A']}, B {right['B']}" in waiting["reasons"][0]["message"]
    marker.mark(waiting).raise_for_status()
    page.reload()
    expect(page.locator(".audit-result")).to_contain_text("A second look restored 1")
