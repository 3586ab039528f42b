"""Comments in Chromium: in the grid, the last look, the desk and their own page."""

from app.classroom import Class, Marker, sheet, totals
from app.test_browser import open_desk
from app.test_comments import give, write
from app.test_ledger_pages import choose, go
from playwright.sync_api import expect

ALIKE = [f"the air expands as it rises {end}" for end in ("up", "high", "fast", "slowly")]


def holders(marker):
    listed = marker.ok("GET", "questions/1/comments")
    return {own["text"]: [student for _, student in own["given"]] for own in listed}


def comment(page, *keys, text=""):
    page.keyboard.press("m")
    page.wait_for_selector("dialog.comment")
    for key in keys:
        page.keyboard.press(key)
    if text:
        page.keyboard.type(f"{text}\n")
    expect(page.locator("dialog, .desk[aria-busy=true], [name=onward]:disabled")).to_have_count(0)


def test_a_groups_comment_leaves_out_its_exceptions_and_is_reused_with_a_key(page, api):
    group = Class.starting(api, sheet(ALIKE), model="quick")
    go(page, group, "mark/1")
    page.wait_for_selector("[name=onward]:enabled")
    expect(page.locator(".tile")).to_have_count(4)
    odd = ALIKE.index(page.locator(".tile .text").first.text_content())
    rest = [student for student in range(4) if student != odd]
    for key in ("a", "0", "Escape"):
        page.keyboard.press(key)
    comment(page, text="1 more step, zy")
    assert (holders(group), totals(group)) == ({"1 more step, zy": rest}, {})
    expect(page.locator(".tile .commented")).to_have_count(3)
    page.keyboard.press("z")
    expect(page.get_by_role("status")).to_contain_text("Comment taken off 3")
    expect(page.locator(".tile.corrected")).to_have_count(1)
    page.wait_for_selector("[name=onward]:enabled")
    page.keyboard.press("y")
    expect(page.locator(".tile .commented")).to_have_count(3)

    page.wait_for_selector("[name=onward]:enabled")
    page.keyboard.press("a")
    comment(page, "1")
    assert holders(group) == {"1 more step, zy": [0, 1, 2, 3]}
    comment(page, "1")
    comment(page, "Enter", text="Look again.")
    assert holders(group) == {"1 more step, zy": rest, "Look again.": [odd]}

    page.keyboard.press("Enter")
    page.get_by_role("searchbox").fill("slowly")
    page.locator(".found").get_by_role("button", name="Comment").click()
    page.get_by_label("Or a new one").fill("Why slowly?")
    choose(page, "Give it Enter")
    expect(page.get_by_role("status")).to_contain_text("Comment given to 1")
    assert holders(group)["Why slowly?"] == [3]


def test_a_comment_at_the_desk_keeps_the_scores_and_survives_a_lost_reply(page, api):
    marker = Marker.starting(api, sheet(["it expands"] * 2))
    open_desk(page, marker)
    for key in "1m":
        page.keyboard.press(key)
    page.get_by_label("A new comment").fill("Say more.")
    page.route("**/students", lambda route: (route.fetch(), route.abort()), times=1)
    page.keyboard.press("Enter")
    expect(page.locator("dialog .bad")).to_contain_text("not confirmed")
    page.keyboard.press("Enter")
    expect(page.locator(".given-comments li")).to_have_text(["Say more."])
    page.keyboard.press("0")
    page.wait_for_selector(".finish")
    assert (holders(marker), totals(marker)) == ({"Say more.": [0, 1]}, {"s000": 1, "s001": 1})

    go(page, marker, "student/1/1")
    page.get_by_text("Comment to this student alone").click()
    page.wait_for_selector("dialog.comment")
    page.keyboard.press("1")
    expect(page.locator(".given-comments")).to_have_count(0)
    assert holders(marker) == {"Say more.": [0]}


def test_the_comments_page_rewords_lists_and_loses_no_typing(page, api):
    marker = Marker.starting(api, sheet(["it expands", "it is cold"]))
    marker.group(marker.answers())
    give(marker, write(marker, "First."), students=[0, 1])
    go(page, marker, "comments/1")
    card = page.locator("[data-comment='1']")
    card.get_by_role("textbox").fill("Mine.")
    page.get_by_label("A new comment").fill("Does it expand?")
    page.get_by_role("combobox").select_option(label="Everybody with 0 on A")
    page.get_by_role("button", name="Add").click()
    page.get_by_text("Reaches 1 student").click()
    expect(page.locator("a.student")).to_have_text(["s001 Pupil001"])

    page.get_by_role("link", name="History").click()
    choose(page, "Stay")
    marker.call("PUT", "comments/1", json={"seen": "First.", "text": "Theirs."})
    with page.expect_response("**/questions/1/comments"):
        card.get_by_role("textbox").press("Enter")
    expect(card.get_by_role("status")).to_contain_text("Theirs.")
    card.get_by_role("textbox").press("Enter")
    expect(card.get_by_role("status")).to_have_text("✓ Saved, for 2 students")
    card.get_by_text("Reaches 2 students").click()
    card.get_by_role("button", name="Take off").first.click()
    expect(card.locator("summary")).to_have_text("Reaches 1 student")
    assert holders(marker)["Mine."] == [1]
    card.get_by_role("button", name="Delete").click()
    choose(page, "Delete")
    expect(card).to_have_count(0)
