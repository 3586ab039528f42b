"""The grid and the last look in Chromium. The app runs in this process, so it learns only when it is waited for."""

import json
from urllib.parse import urlsplit

import pytest
from app.classroom import RUBRIC, Class, sheet, texts, totals, truth
from class_effort import WINDOW, Browser, Requests, play, start_exam
from playwright.sync_api import expect

from konkyo import Answer

ORIGIN = "http://127.0.0.1"
COUNTING = """window.actions = 0;
for (const kind of ["keydown", "click"]) addEventListener(kind, (event) => (actions += event.isTrusted), true);"""


def rubric_of(scores, **more):
    return {"questions": {"q1": {"criteria": {"score": {"scores": scores, **more}}}}}


@pytest.fixture
def visit(browser, client):
    pages, faults = [], []

    def forward(route, request):
        address = urlsplit(request.url)._replace(scheme="", netloc="").geturl()
        reply = client.request(
            request.method, ORIGIN + address, content=request.post_data_buffer, headers=request.headers
        )
        route.fulfill(status=reply.status_code, content_type=reply.headers.get("content-type"), body=reply.content)

    def open_at(exam, **options):
        pages.append(page := browser.new_page(**{"locale": "en", "viewport": WINDOW, **options}))
        page.on("pageerror", lambda error: faults.append(error.message))
        page.route("**/*", forward)
        page.goto(f"{ORIGIN}/#/exams/{exam}/mark/1")
        page.wait_for_selector("[name=onward]:enabled")
        return page

    yield open_at
    for page in pages:
        page.close()
    assert faults == []


def press(page, *keys):
    for key in keys:
        page.wait_for_selector("[name=onward]:enabled")
        page.keyboard.press(key)


def in_view(page):
    return page.locator(".tile .text").all_text_contents()


def test_the_benchmark_counts_the_very_keys_and_clicks_that_the_page_needs(client, visit, learn):
    terms = {"光合成": 1, "こうごうせい": 1, "光合性": 0, "光合成か呼吸": 0, "": 0}
    answers = [
        *(Answer(id=f"s{n}", question="q1", text=text, scores=truth(text)) for n, text in enumerate(texts(40))),
        *(Answer(id=f"s{n}", question="q2", text=t, scores={"score": terms[t]}) for n, t in enumerate([*terms] * 2)),
    ]
    bare = {
        "criteria": {name: {"scores": own["scores"]} for name, own in RUBRIC["questions"]["q1"]["criteria"].items()}
    }
    keyed = rubric_of([0, 1], key={"accept": ["光合成"]})["questions"]["q1"]
    rubric = json.dumps({"questions": {"q1": bare, "q2": keyed}}).encode()

    def played(hands):
        client.base_url = ORIGIN
        path = start_exam(client, answers, rubric, "quick")
        group = Class(client, path.rpartition("/")[2])
        client.base_url = ORIGIN + path
        own = hands(group)
        return own, play(client, own, answers, lambda api, question: learn(group, question))

    def in_chromium(group):
        (page := visit(group.id)).evaluate(COUNTING)
        return Browser(page)

    (_, counted), (hands, pressed) = played(lambda group: Requests(client)), played(in_chromium)
    assert pressed == counted and counted["wrong"] == 0
    assert hands.page.evaluate("actions") == counted["actions"] > counted["screens"] + 1


def test_keys_correct_confirm_undo_and_redo_and_a_clicked_button_keeps_no_focus(client, visit):
    group = Class.starting(client, sheet(texts(30)), rubric_of(list(range(13))))
    page = visit(group.id)
    first, status = in_view(page), page.locator(".grid-status")
    press(page, "Enter")
    expect(status).to_contain_text("Not saved: give every answer a score")
    press(page, "3", "a", "1", "0", "b", "1", "7")
    expect(status).to_contain_text("The scale has no 17")
    press(page, "Backspace", "c", "s", "Enter")
    expect(status).to_have_text("✓ Saved the marks of 11 students")
    saved = {card["text"]: card["total"] for card in group.answers(decision="marked")}
    assert saved == {text: 10 if text == first[0] else 3 for text in first if text != first[2]}

    page.click("[name=undo]")
    expect(status).to_contain_text("11 students are unmarked again")
    assert (in_view(page), totals(group)) == ([text for text in first if text in saved], {})
    press(page, "y")
    expect(status).to_have_text("✓ Saved the marks of 11 students again")
    page.click("[name=undo]")
    expect(status).to_contain_text("unmarked again")
    press(page, "Enter")
    expect(status).to_have_text("✓ Saved the marks of 11 students")
    assert {card["text"]: card["total"] for card in group.answers(decision="marked")} == saved


def scores_in_view(page):
    return [list(card.scores.values()) for card in Browser(page).look()]


def test_a_slip_stops_the_keys_so_that_no_digit_shifts_and_nothing_is_saved(client, visit):
    criteria = {"A": {"scores": [0, 1]}, "B": {"scores": [0, 1, 1.5, 2]}}
    group = Class.starting(client, sheet(texts(2)), {"questions": {"q1": {"criteria": criteria}}})
    page = visit(group.id)
    status = page.locator(".grid-status")
    press(page, "0", "0", "a", "3", "1", "b", "1", "Enter")
    expect(status).to_contain_text("The scale has no 3")
    assert (scores_in_view(page), totals(group)) == ([[0, 0], [0, 0]], {})
    press(page, "Backspace", "1", "1", ".", "Enter")
    expect(status).to_contain_text("The scale has no 1.")
    assert (scores_in_view(page), totals(group)) == ([[1, 0], [0, 0]], {})
    press(page, "Backspace", "1", ".", "5", "z")
    assert scores_in_view(page) == [[1, 0], [0, 0]]
    press(page, "y", "Enter")
    expect(page.locator(".look-page .grid-status")).to_contain_text("Saved")
    assert sorted(totals(group).values()) == [0, 2.5]
    press(page, "z")
    page.wait_for_selector(".grid-page")
    press(page, "y")
    expect(page.locator(".look-page .grid-status")).to_contain_text("students again")


def test_a_save_is_reported_truly_whichever_request_or_reply_is_lost(client, visit):
    group = Class.starting(client, sheet(texts(30)), rubric_of([0, 1]))
    page = visit(group.id)
    first, status = in_view(page), page.locator(".grid-status")
    page.route("**/marks", lambda route: route.abort(), times=1)
    press(page, "0", "b", "Enter")
    expect(status).to_have_text("Not saved")
    assert (in_view(page), totals(group)) == (first, {})

    def die_after_saving(route, request):
        client.post(request.url, json=request.post_data_json).raise_for_status()
        route.abort()

    page.route("**/marks", die_after_saving, times=1)
    page.route("**/questions/1", lambda route: route.abort())
    press(page, "Enter")
    expect(status).to_contain_text("not confirmed")
    page.unroute("**/questions/1")
    page.route("**/screen?*", lambda route: route.abort(), times=1)
    press(page, "Enter")
    expect(page.locator(".grid-page > .notice")).to_contain_text("The next screen could not be loaded")
    expect(status).to_have_text("✓ Saved the marks of 12 students")
    assert {card["text"] for card in group.answers(decision="marked") if card["total"]} == {first[1]}
    press(page, "z")
    expect(status).to_contain_text("12 students are unmarked again")
    assert (in_view(page), totals(group)) == (first, {})


@pytest.mark.parametrize(("choice", "standing", "kept"), [("Keep theirs", 1, 2), ("Replace with mine", 0, 1)])
def test_a_clash_shows_both_scores_and_loses_no_correction(client, visit, choice, standing, kept):
    group = Class.starting(client, sheet(texts(30)), rubric_of([0, 1]))
    page = visit(group.id)
    first, status = in_view(page), page.locator(".grid-status")
    for text in first[:2]:
        group.mark(group.answers(search=text)[0], {"score": 1}, marker="Ito")
    press(page, "0", "b", "c", "Enter")
    expect(page.locator("dialog tbody td")).to_have_text([first[0], "Score 1Ito", "Score 0"])
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Cancel").click()
    expect(status).to_have_text("Not saved")
    assert (in_view(page), len(totals(group))) == (first, 2)

    press(page, "Enter")
    page.get_by_role("button", name=choice).click()
    expect(status).to_contain_text(f"Saved the marks of {12 - kept} students · {kept} student")
    saved = {card["text"]: card["total"] for card in group.answers(decision="marked")}
    assert [saved[text] for text in first] == [standing, 1, 1, *[0] * 9]
    press(page, "z")
    expect(status).to_contain_text("Undone")
    assert list(totals(group).values()) == [1, 1]


def test_a_screen_that_the_model_has_since_read_is_rearranged_only_on_request(client, visit, learn):
    group = Class.starting(client, sheet(texts(40)))
    group.confirm(group.answers()[:20])
    page = visit(group.id)
    press(page, "a", "1", "2", "r")
    first, scores = in_view(page), scores_in_view(page)
    expect(page.locator(".kind")).to_have_text("Alike in wording")
    learn(group)
    expect(page.get_by_role("button", name="Use the model's suggestions")).to_be_visible()
    assert (in_view(page), scores_in_view(page)) == (first, scores)
    press(page, "r")
    expect(page.locator(".kind")).not_to_have_text("Alike in wording")
    assert len(totals(group)) == 20


def test_the_marker_sees_the_key_and_the_claims(client, visit):
    density = {"scores": [0, 1], "key": {"number": 2.5, "unit": "g/cm3", "tolerance": 0.1}}
    criteria = {"A": density, "B": {"scores": [0, 1], "claims": ["It sinks."]}}
    page = visit(Class.starting(client, sheet(["2.5"]), {"questions": {"q1": {"criteria": criteria}}}).id)
    expect(page.locator(".rubric-strip p")).to_have_text(["A Right answer: 2.5 ± 0.1 g/cm3", "B It sinks."])


def test_on_a_phone_only_the_answers_that_were_wholly_in_view_are_marked(client, visit):
    answers = [f"<img src=x onerror=alert(1)> {text}" for text in texts(14)]
    group = Class.starting(client, sheet(answers), rubric_of([0, 1]))
    page = visit(group.id, viewport={"width": 390, "height": 700}, has_touch=True, is_mobile=True)
    shown = in_view(page)
    assert 1 < len(shown) < 12 and set(shown) < set(answers)
    expect(page.locator(".tile").last).to_be_in_viewport(ratio=1)
    page.tap(".all [data-score='1']")
    page.tap("[name=onward]")
    expect(page.locator(".grid-status")).to_contain_text("Saved")
    assert {card["text"] for card in group.answers(decision="marked")} == set(shown)


def test_a_long_answer_is_read_to_its_end_before_it_is_saved(client, visit):
    group = Class.starting(client, sheet(["A line.\n" * 45]), rubric_of([0, 1]))
    page = visit(group.id)
    press(page, "1", "Enter")
    expect(page.locator(".grid-status")).to_contain_text("read to the end")
    assert totals(group) == {}
    press(page, "Enter")
    expect(page.locator(".look-page .grid-status")).to_contain_text("Saved")


def test_a_last_look_that_is_out_of_date_says_so_and_catches_up(client, visit):
    group = Class.starting(client, sheet(texts(2)))
    action = group.confirm(group.answers()).json()["id"]
    page = visit(group.id)
    group.signed(f"history/{action}/undo").raise_for_status()
    page.locator(".tile [aria-pressed=false]").first.click()
    expect(page.get_by_role("alert").first).to_contain_text("reopened since")
    expect(page.get_by_text("2 students are not marked yet")).to_be_visible()


def test_a_change_of_mind_shows_whom_it_affects_and_can_be_undone(client, visit):
    scores = {"沸点が変わるから。": 0, "山では沸点が変わり、早く沸く。": 0, "沸点が変わらない。": 0, "寒いから。": 0}
    scores["気圧が低く、沸点が変わるから。"] = 2
    group = Class.starting(client, sheet([*scores, "沸点が変わるから。"]), rubric_of([0, 1, 2]))
    group.confirm(group.answers(), lambda text: {"score": scores[text]})
    page = visit(group.id, locale="ja")
    page.get_by_role("searchbox").fill("沸点が変わる")
    page.click(".found .all [data-score='1']")
    expect(page.locator(".kindred:has(:checked) small")).to_have_text(["s000 Pupil000、s005 Pupil005", "s001 Pupil001"])
    page.get_by_role("button", name="3 人の点を変える").click()
    expect(page.locator(".grid-status")).to_contain_text("3 人分の点を保存しました")
    assert list(totals(group).values()) == [1, 1, 0, 0, 2, 1]
    press(page, "/", "Escape", "z")
    expect(page.locator(".grid-status")).to_contain_text("3 人分を前の点に戻しました")
    assert list(totals(group).values()) == [0, 0, 0, 0, 2, 0]
