"""One answer at a time, in Chromium: no key or click may lose a mark, or give one to an answer that was not read."""

import pytest
from app.classroom import Marker, sheet, texts, totals, wait_for
from app.test_browser import mark_by_keyboard, open_desk
from app.test_ledger_pages import choose, go
from playwright.sync_api import expect

NEAR = "Well the air expands as it rises up over the top of the hill."
THREE_ALIKE = [NEAR, NEAR.replace("Well ", ""), NEAR.replace("Well ", "So ")]


def on_scale(*scores, **more):
    return {"questions": {"q1": {"criteria": {"score": {"scores": list(scores), **more}}}}}


def in_view(page):
    expect(page.locator(".desk")).not_to_have_attribute("aria-busy", "true")
    return int(page.get_attribute(".answer", "data-answer"))


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        expect(page.locator(".desk[aria-busy=true]")).to_have_count(0)


def saved(marker):
    return {own["id"]: own["total"] for own in marker.answers(decision="marked")}


def test_enter_never_repeats_a_clicked_control_and_undo_has_a_redo(page, api):
    marker = Marker.starting(api, sheet(texts(5)))
    open_desk(page, marker)
    *_, last = (int(mark_by_keyboard(page)) for _ in range(3))
    before = saved(marker)
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".status")).to_contain_text(f"Undid no. {last}: A ")
    assert (in_view(page), saved(marker).keys()) == (last, before.keys() - {last})
    press(page, "y")
    assert saved(marker) == before
    page.get_by_role("button", name="Undo").focus()
    press(page, "Enter")
    page.locator(".question-text summary").click()
    press(page, "Enter", "Enter")
    assert saved(marker) == before
    expect(page.get_by_role("button", name="Redo")).to_be_disabled()


def test_z_asks_before_it_undoes_a_save_that_is_not_in_view(page, api):
    marker = Marker.starting(api, sheet(texts(3)))
    open_desk(page, marker)
    first, text = in_view(page), page.text_content("#answer-text")
    mark_by_keyboard(page)
    go(page, marker, f"mark/1/{first + 2}")
    expect(page.locator(".answer")).to_have_attribute("data-answer", str(first + 2))
    page.keyboard.press("z")
    expect(page.locator("dialog")).to_contain_text(text)
    page.keyboard.press("Enter")
    choose(page, "Cancel")
    assert (in_view(page), list(saved(marker))) == (first + 2, [first])
    page.keyboard.press("z")
    choose(page, "Undo")
    expect(page.locator(".answer")).to_have_attribute("data-answer", str(first))
    assert saved(marker) == {}


def test_a_marker_can_type_a_name_and_tab_on(page, api):
    marker = Marker.starting(api, sheet(texts(2)))
    open_desk(page, marker)
    page.get_by_label("Marking as").select_text()
    page.keyboard.type("Sato 12")
    press(page, "Backspace", "Tab")
    expect(page.get_by_role("button", name="日本語")).to_be_focused()
    mark_by_keyboard(page)
    assert marker.answers(decision="marked")[0]["marks"]["A"]["marker"] == "Sato 1"


@pytest.mark.parametrize(
    ("scale", "typed"),
    [
        (range(13), {10: ["1", "0"], 1: ["1", "Enter"], 12: ["1", "3", "0", "Enter", "Backspace", "1", "2"], 7: ["7"]}),
        ((0, 0.5, 1, 1.5), {0.5: [".", "5"], 1.5: ["1", ".", "5"], 0: ["0", "Enter"]}),
        ((-2, -1, 0), {-2: ["2"], -1: ["-", "1"]}),
    ],
)
def test_a_typed_score_goes_whole_to_the_answer_in_view(page, api, scale, typed):
    marker = Marker.starting(api, sheet(texts(6)), on_scale(*scale))
    open_desk(page, marker)
    given = {}
    for score, keys in typed.items():
        given[in_view(page)] = score
        press(page, *keys)
    marks = {own["id"]: own["marks"]["score"]["score"] for own in marker.answers(decision="marked")}
    assert marks == given


def test_a_slip_an_early_key_or_a_double_click_shifts_no_score(page, api):
    marker = Marker.starting(api, sheet(texts(4)))
    open_desk(page, marker)
    press(page, "2", "1", "0", "Enter")
    expect(page.locator(".slip")).to_contain_text("210 is not on this scale (0, 1)")
    assert saved(marker) == {}

    held = []
    page.route("**/marks", lambda route: held.append(route), times=1)
    press(page, "Backspace", "1")
    page.keyboard.type("01")
    wait_for(lambda: page.wait_for_timeout(1) or held)[0].continue_()
    expect(page.locator(".slip")).to_contain_text("1 was typed before this answer appeared")
    press(page, "0", "0")
    assert list(saved(marker).values()) == [1]

    press(page, "Backspace", "1")
    level = page.locator("[data-criterion=B] .level").last
    level.click()
    expect(page.locator("[data-count=marked]")).to_have_text("2")
    level.dispatch_event("click", {"detail": 2})
    expect(page.locator("[aria-pressed=true]")).to_have_count(0)


def test_an_answer_that_is_put_off_keeps_its_scores_and_the_last_says_so(page, api):
    marker = Marker.starting(api, sheet(texts(2)))
    open_desk(page, marker)
    first = in_view(page)
    press(page, "1", "s")
    assert in_view(page) != first
    press(page, "0", "0", "s")
    expect(page.locator(".status")).to_have_text("No other answer is left at this stage.")
    expect(page.locator("[aria-pressed=true]")).to_have_text(["1"])
    press(page, "2")
    assert saved(marker)[first] == 3


@pytest.mark.parametrize(
    ("clashing", "choice", "expected"),
    [(0, "Replace with mine", [1, 1, 1]), (1, "Replace with mine", [1, 1, 1]), (1, "Keep theirs", [1, 2, 1]),
     (0, "Keep theirs", [2, None, None])],
)  # fmt: skip
def test_a_clash_loses_neither_the_scores_nor_the_ticks(page, api, clashing, choice, expected):
    marker = Marker.starting(api, sheet(THREE_ALIKE))
    open_desk(page, marker)
    press(page, "g", "1")
    answers = sorted(marker.answers(), key=lambda own: own["id"])
    marker.mark(answers[clashing], {"A": 0, "B": 2}, marker="second marker")
    page.keyboard.press("0")
    expect(page.locator("dialog td")).to_have_text(["A 0 · B 2", "A 1 · B 0"])
    page.keyboard.press("Enter")
    choose(page, "Cancel")
    expect(page.locator("dialog, .desk[aria-busy=true]")).to_have_count(0)
    expect(page.locator(".similar input:checked")).to_have_count(2)
    page.keyboard.press("Enter")
    choose(page, choice)
    expect(page.locator(".status")).to_contain_text("2 ticked are still to be marked" if None in expected else "Saved")
    assert [saved(marker).get(own["id"]) for own in answers] == expected


def test_a_save_is_reported_truly_when_a_reply_is_lost(page, api):
    marker = Marker.starting(api, sheet(texts(3)))
    open_desk(page, marker)
    page.route("**/next?*", lambda route: route.abort(), times=1)
    press(page, "1", "0")
    expect(page.locator(".status")).to_contain_text("Saved")
    expect(page.locator(".answer")).to_have_count(0)
    page.get_by_text("Try again").click()

    second = in_view(page)
    page.route("**/marks", lambda route: (route.fetch(), route.abort()), times=1)
    press(page, "1", "2")
    expect(page.locator(".status")).to_contain_text("not confirmed")
    press(page, "Enter")
    expect(page.locator(".status")).to_contain_text(f"Saved no. {second}")
    press(page, "z")
    assert list(saved(marker).values()) == [1]


def test_a_correction_from_the_list_is_saved_or_asked_about_and_keeps_the_search(page, api):
    marker = Marker.starting(api, sheet(texts(12)))
    marker.group(marker.answers(), lambda text: {"A": 0, "B": 0})
    go(page, marker, "answers/1")
    page.get_by_role("searchbox").fill("Ｓ０１０")
    expect(page.locator("a.student.sought")).to_have_text(["s010 Pupil010"])
    page.locator(".answers a.card").click()
    page.locator("[data-criterion=A] .level").last.click()
    page.get_by_role("link", name="History").click()
    choose(page, "Stay")
    page.locator("[data-criterion=A] h3").click()
    press(page, "1", "2", "Enter")
    expect(page.get_by_role("status")).to_contain_text("A 1 · B 2")
    expect(page.get_by_role("searchbox")).to_have_value("Ｓ０１０")
    expect(page.locator(".scores b")).to_have_text(["3"])
    assert totals(marker)["s010"] == 3


def test_a_long_answer_scrolls_by_keyboard(page, api):
    open_desk(page, Marker.starting(api, sheet(["空気が膨張して温度が下がる。" * 120])))
    text = page.locator("#answer-text")
    press(page, " ", "1")
    assert text.evaluate("text => text.scrollTop") > 100
    press(page, "End")
    assert text.evaluate("text => text.scrollHeight - text.scrollTop - text.clientHeight") < 2


def test_an_audit_starts_once_and_only_with_a_whole_size(page, api):
    marker = Marker.starting(api, sheet(texts(60)))
    marker.group([own for own in marker.answers() if own["purpose"] == "sample"])
    wait_for(lambda: marker.progress()["automatic"])
    if left := marker.answers(decision="review"):
        marker.group(left)
    page.get_by_text("日本語").click()
    go(page, marker, "mark/1")
    for size in ("0", "2.5", ""):
        page.get_by_label("検査する件数").fill(size)
        page.get_by_text("検査を始める", exact=True).click()
        expect(page.locator(".finish .bad")).to_contain_text("までの整数を入力してください")
    page.get_by_label("検査する件数").fill("3")
    page.keyboard.press("Tab")
    expect(page.get_by_text("検査を始める", exact=True)).to_be_focused()
    page.get_by_text("検査を始める", exact=True).dblclick()
    expect(page.locator(".answer")).to_have_attribute("data-purpose", "audit")
    expect(page.locator("#toast")).to_be_hidden()
    assert (marker.progress()["audit"]["size"], marker.progress()["audit"]["earlier_audits"]) == (3, 0)


def test_a_missing_or_contradicted_claim_is_shown_with_its_words(page, api):
    marker = Marker.starting(api, sheet(["the air shrinks"]))
    unmet = [{"claim": "It expands.", "contradicted_by": [[8, 15]]}, {"claim": "It cools.", "contradicted_by": []}]

    def as_the_reader_would(route):
        reply = route.fetch().json()
        reply["answer"]["suggestion"]["criteria"]["A"]["unmet"] = unmet
        route.fulfill(json=reply)

    page.route("**/next?*", as_the_reader_would)
    open_desk(page, marker)
    expect(page.locator(".unmet")).to_have_text(["“shrinks” goes against: It expands.", "Not found: It cools."])
    expect(page.locator("mark.contradicts")).to_have_text("shrinks")
    press(page, "1")
    expect(page.locator(".unmet")).to_have_count(0)


NARROWEST = """() => Math.min(...[...document.querySelectorAll("main :is(p, h1, h2, h3, small, .label)")]
  .filter((own) => own.checkVisibility() && own.textContent.length > 5)
  .map((own) => own.getBoundingClientRect().width / parseFloat(getComputedStyle(own).fontSize))
  .filter(Boolean))"""


def test_every_page_can_be_read_at_a_phones_width(page, api):
    marker = Marker.starting(api, sheet(texts(3)))
    marker.group(marker.answers()[:2])
    page.set_viewport_size({"width": 360, "height": 740})
    page.get_by_text("日本語").click()
    for name, landmark in {"export": ".file", "rubric": ".rule, .criterion-form", "answers": ".answers",
                           "mark": ".answer", "history": ".history", "overview": ".question"}.items():  # fmt: skip
        go(page, marker, name)
        page.wait_for_selector(landmark)
        assert page.evaluate(NARROWEST) > 2.5, name
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, name


def test_keys_alone_need_no_sample_and_no_audit(page, api):
    marker = Marker.starting(api, sheet(["光合成", "光合成。", "呼吸"]), on_scale(0, 1, key={"accept": ["光合成"]}))
    go(page, marker, "mark/1")
    page.wait_for_selector(".finish, .answer")
    assert (totals(marker)["s000"], totals(marker)["s001"]) == (1, 1)
    expect(page.locator(".stages li")).to_have_text(["Doubtful answers", "Done"])
    page.get_by_role("link", name="Export").click()
    page.wait_for_selector(".file")
    expect(page.get_by_text("not been audited")).to_have_count(0)
