"""Appeals, the history, offers and finalising in Chromium."""

from app.classroom import Marker, sheet, texts, totals, truth, wait_for
from app.test_browser import open_desk
from playwright.sync_api import expect


def go(page, marker, address):
    page.evaluate("address => location.hash = address", f"#/exams/{marker.id}/{address}")


def choose(page, label):
    page.locator("dialog").get_by_role("button", name=label, exact=True).click()


def test_an_appeal_after_finalising_and_its_undoing(page, api):
    marker = Marker.starting(api, sheet(["the air expands"] * 3 + ["it is cold"]))
    marker.group(marker.answers())
    page.get_by_text("日本語").click()
    go(page, marker, "overview")
    page.get_by_role("button", name="確定する").click()
    choose(page, "確定する")
    expect(page.locator(".finalised")).to_contain_text("先生 さんが確定")

    page.get_by_role("link", name="答案一覧").click()
    page.get_by_role("searchbox").fill("pupil001")
    page.keyboard.press("Enter")
    expect(page.locator("a.student")).to_have_text(["s001 Pupil001", "s000 Pupil000", "s002 Pupil002"])
    page.locator("a.student").first.click()
    page.locator("fieldset", has_text="Vapour").get_by_label("2").check()
    page.get_by_role("link", name="履歴").click()
    choose(page, "この画面に戻る")
    page.get_by_label("理由").fill("図に水滴がある")
    page.keyboard.press("Enter")
    expect(page.locator(".changes")).to_contain_text("図に水滴がある")
    expect(page.locator(".same-text a")).to_have_text(["s000 Pupil000", "s002 Pupil002"])
    assert list(totals(marker).values()) == [1, 3, 1, 0]

    page.get_by_role("link", name="履歴").click()
    for label, cells, total in (
        ("取り消す", ["A 1 · B 2", "A 1 · B 0"], 1),
        ("やり直す", ["A 1 · B 0", "A 1 · B 2"], 3),
    ):
        page.get_by_role("button", name=label).click()
        expect(page.locator("dialog td")).to_contain_text(["s001 Pupil001", *cells])
        choose(page, label)
        expect(page.locator(".history .badge")).to_have_count(1 if total == 1 else 0)
        assert totals(marker)["s001"] == total


def test_an_open_desk_takes_up_a_renamed_criterion_before_it_saves(page, api):
    marker = Marker.starting(api, sheet(["the air expands"]))
    open_desk(page, marker)
    marker.rename("A", "Expansion")
    page.keyboard.type("10")
    expect(page.locator("#toast")).to_contain_text("has changed since this page was opened")
    expect(page.locator(".criterion h3")).to_have_text(["Expansion", "B"])
    assert totals(marker) == {}
    page.keyboard.type("10")
    page.wait_for_selector(".finish")
    assert totals(marker) == {"s000": 1}


def test_a_newer_models_marks_are_shown_before_they_replace_any(page, api):
    marker = Marker.starting(api, sheet(texts(60)))
    marker.group([own for own in marker.answers() if own["purpose"] == "sample"])
    wait_for(lambda: marker.progress()["automatic"])
    marker.group(
        [own for own in marker.answers() if own["purpose"] == "sample"][:12],
        lambda text: {**truth(text), "A": 1 - truth(text)["A"]},
    )
    offered, before = wait_for(lambda: marker.progress()["offered"]), totals(marker)
    go(page, marker, "overview")
    page.get_by_text("See whose").click()
    expect(page.locator("dialog tbody tr")).to_have_count(offered)
    choose(page, "Cancel")
    assert totals(marker) == before
    page.get_by_text("See whose").click()
    choose(page, "Replace them")
    expect(page.locator(".offer")).to_have_count(0)
    assert len(before.items() - totals(marker).items()) == offered


def test_a_page_that_is_older_than_the_automatic_marks_warns_before_withdrawing_them(page, api):
    marker = Marker.starting(api, sheet(texts(60)))
    go(page, marker, "overview")
    expect(page.locator("[data-count=automatic]")).to_have_text("0")
    marker.group([own for own in marker.answers() if own["purpose"] == "sample"])
    automatic = wait_for(lambda: marker.progress()["automatic"])
    page.locator(".actions.small button").first.click()
    expect(page.locator("dialog .notice")).to_contain_text(str(automatic))
