"""Real key presses in Chromium: a key means one thing on every marking screen, and never acts on the wrong answer."""

import pytest
from app.classroom import Class, Marker, sheet, texts, totals, wait_for
from app.test_comment_pages import holders
from app.test_comments import write
from app.test_ledger_pages import choose, go
from class_effort import WINDOW
from playwright.sync_api import expect

AT_REST = ".desk[aria-busy=false], [name=onward]:enabled"
STATUS = ".grid-status, .status"
READ_SCORES = "tiles => tiles.map((tile) => [...tile.querySelectorAll('.picker [aria-pressed=true]')].map((on) => +on.dataset.score))"  # noqa: E501


def rubric_of(**scales):
    return {"questions": {"q1": {"criteria": {name: {"scores": scale} for name, scale in scales.items()}}}}


def in_groups(api, answers, **scales):
    return Class.starting(api, sheet(answers), rubric_of(**scales), model="quick")


def show(page, exam, address="mark/1"):
    page.set_viewport_size(WINDOW)
    go(page, exam, address)
    page.wait_for_selector(AT_REST)
    return page


def press(page, *keys):
    """Each key, once the page has dealt with the one before."""
    for key in keys:
        page.wait_for_selector(AT_REST)
        page.keyboard.press(key)
    page.wait_for_selector(f"{AT_REST}, dialog")


def comment(page, key):
    press(page, "m")
    page.wait_for_selector("dialog.comment")
    page.keyboard.press(key)
    expect(page.locator("dialog")).to_have_count(0)


def scores_in_view(page):
    return page.eval_on_selector_all(".tile", READ_SCORES)


def saved(exam):
    return [{name: mark["score"] for name, mark in one["marks"].items()} for one in exam.answers(decision="marked")]


def hold(page, address):
    """Keep the next request back. Returns how to let it go."""
    held = []
    page.route(address, lambda route: held.append(route), times=1)
    return lambda: wait_for(lambda: page.wait_for_timeout(1) or held)[0].continue_()


@pytest.fixture
def namesake(browser, link):
    """A second browser, whose marker has kept the default name too."""
    page = browser.new_page(locale="en")
    page.goto(link)
    page.wait_for_selector(".drop")
    yield page
    page.close()


def test_a_letter_before_s_or_m_only_picks_the_card(page, api):
    exam = in_groups(api, texts(4), score=[0, 1])
    write(exam, "Look again.")
    show(page, exam)
    press(page, "1", "a", "s", "b", "m")
    expect(page.locator("dialog")).to_contain_text("Its score stays 1")
    page.keyboard.press("1")
    press(page, "c", "d", "1")
    assert scores_in_view(page) == [[1], [1], [0], [1]]
    expect(page.locator(".tile").first).to_contain_class("put-off")
    expect(page.locator(".tile").nth(1).locator(".commented")).to_be_visible()
    press(page, "z", "z", "z", "z")
    assert scores_in_view(page) == [[1]] * 4
    expect(page.locator(".put-off, .commented")).to_have_count(0)
    press(page, "y", "y", "y", "Enter")
    assert sorted(totals(exam).values()) == [0, 1, 1]


@pytest.mark.parametrize("is_grid", [True, False])
@pytest.mark.parametrize("is_request_lost", [True, False])
def test_a_namesakes_save_is_already_marked_and_not_ours_to_undo(page, namesake, api, is_grid, is_request_lost):
    exam = (Class if is_grid else Marker).starting(api, sheet(texts(1)), rubric_of(score=[0, 1]), model="quick")
    keys = ["1", "Enter"] if is_grid else ["1"]
    show(page, exam), show(namesake, exam)
    if is_request_lost:
        namesake.route("**/v1/**", lambda route: route.abort())
        press(namesake, *keys)
        expect(namesake.locator(STATUS)).to_contain_text("not confirmed")
        namesake.unroute("**/v1/**")
    press(page, *keys)
    press(namesake, *(["Enter"] if is_request_lost else keys))
    expect(namesake.locator(STATUS)).to_contain_text("already marked")
    expect(namesake.get_by_role("button", name="Undo")).to_be_disabled()
    press(namesake, "z")
    assert saved(exam) == [{"score": 1}]


def test_z_after_a_screen_that_was_already_marked_spares_the_screen_before(page, api):
    exam = in_groups(api, texts(30), score=[0, 1])
    press(show(page, exam), "0", "Enter", "1")
    ids = page.eval_on_selector_all(".tile", "tiles => tiles.map((tile) => +tile.dataset.answer)")
    exam.confirm([one for one in exam.answers() if one["id"] in ids], lambda text: {"score": 1})
    press(page, "Enter", "z")
    expect(page.locator(STATUS)).to_contain_text("changed nothing")
    assert len(totals(exam)) == 12 + len(ids)


def test_z_takes_off_each_comment_before_it_undoes_a_screen(page, api):
    exam = in_groups(api, texts(30), score=[0, 1, 2])
    write(exam, "Look again.")
    press(show(page, exam), "0", "Enter")
    for letter in "ab":
        press(page, letter)
        comment(page, "1")
    press(page, "c", "2")
    page.reload()
    press(page, "z")
    assert (scores_in_view(page)[2], len(holders(exam)["Look again."])) == ([0], 2)
    release = hold(page, "**/students")
    page.keyboard.type("zz")
    release()
    expect(page.locator(".commented")).to_have_count(0)
    assert (holders(exam), len(totals(exam))) == ({"Look again.": []}, 12)
    press(page, "z")
    assert totals(exam) == {}


def test_z_at_the_desk_goes_back_through_comments_scores_and_saves_in_order(page, api):
    exam = Marker.starting(api, sheet(texts(3)))
    write(exam, "One."), write(exam, "Two.")
    press(show(page, exam), "1", "0")
    comment(page, "1")
    press(page, "1")
    comment(page, "2")
    press(page, "m")
    page.get_by_label("Or a new one").fill("For all with none.")
    page.locator("dialog select").select_option(label="Everybody with 0 on A")
    choose(page, "Give it Enter")
    press(page, "z", "z")
    expect(page.locator(".given-comments li")).to_have_text(["One."])
    expect(page.locator(".level[aria-pressed=true]")).to_have_count(1)
    press(page, "z", "z")
    assert (holders(exam), len(totals(exam))) == ({"One.": [], "Two.": []}, 1)
    press(page, *"yyyy")
    assert [len(students) for students in holders(exam).values()] == [1, 1, 0]


@pytest.mark.parametrize(("scale", "keys"), [([0, 1], "c"), ([0, 1, 2], "cs")])
def test_a_flip_or_a_putting_off_during_a_save_stops_the_keys(page, api, scale, keys):
    exam = in_groups(api, texts(40), score=scale)
    press(show(page, exam), "0")
    release = hold(page, "**/marks")
    page.keyboard.type(f"\n{keys}")
    release()
    expect(page.locator(STATUS)).to_contain_text(f"{keys[-1].upper()} was typed before these answers appeared")
    press(page, "Enter")
    assert len(totals(exam)) == 12
    press(page, "Backspace", "1")
    assert scores_in_view(page) == [[0], [0], [1], *[[0]] * 9]


def test_a_putting_off_during_a_save_stops_the_keys_on_the_desk(page, api):
    exam = Marker.starting(api, sheet(texts(40)), rubric_of(score=[0, 1]))
    show(page, exam)
    release = hold(page, "**/marks")
    page.keyboard.type("1s")
    release()
    expect(page.locator(".typed.slip")).to_contain_text("S was typed before this answer appeared")
    press(page, "1")
    assert len(totals(exam)) == 1


def test_a_letter_pressed_during_a_save_still_aims_the_next_digit(page, api):
    exam = in_groups(api, texts(40), score=[0, 1, 2])
    press(show(page, exam), "0")
    release = hold(page, "**/marks")
    page.keyboard.press("Enter")
    page.keyboard.press("c")
    release()
    press(page, "1")
    assert scores_in_view(page) == [[0], [0], [1], *[[0]] * 9]

    release = hold(page, "**/marks")
    page.keyboard.type("\nb1")
    release()
    expect(page.locator(STATUS)).to_contain_text("1 was typed before these answers appeared")
    before = scores_in_view(page)
    press(page, "1", "Enter")
    assert (scores_in_view(page), len(totals(exam))) == (before, 24)
    expect(page.locator(".tile").nth(1)).to_have_attribute("aria-current", "true")


def test_no_digit_goes_astray_after_a_missing_card_or_while_a_comment_is_sent(page, api):
    exam = in_groups(api, texts(6), score=[0, 1, 2])
    write(exam, "Look again.")
    press(show(page, exam), "0", "k", "2", "Enter")
    expect(page.locator(STATUS)).to_contain_text("No answer k is in view")
    press(page, "Backspace", "a", "m")
    page.wait_for_selector("dialog.comment")
    release = hold(page, "**/students")
    page.keyboard.type("1f")
    release()
    press(page, "2")
    assert (scores_in_view(page), totals(exam)) == ([*[[0]] * 5, [2]], {})

    page.set_viewport_size({"width": 600, "height": 500})
    expect(page.locator(STATUS)).to_contain_text("No answer f is in view")
    press(page, "1")
    assert {score for (score,) in scores_in_view(page)} == {0}


@pytest.mark.parametrize("is_grid", [True, False])
def test_typed_scores_and_redo_read_the_same_on_both_screens(page, api, is_grid):
    halves = [0, 0.5, 1, 1.5]
    scales = {"A": halves, "B": [-2, -1, 0, 2], "C": halves, "D": list(range(11)), "E": [0, 1]}
    exam = (Class if is_grid else Marker).starting(api, sheet(texts(1)), rubric_of(**scales), model="quick")
    session = show(page, exam).context.new_cdp_session(page)

    def by_input_method(key, code, number=0):
        for kind in ("rawKeyDown", "keyUp"):
            event = {"type": kind, "key": key, "code": code, "windowsVirtualKeyCode": number}
            session.send("Input.dispatchKeyEvent", event)

    press(page, ".", "5", "1")
    for key, code in (("１", "Digit1"), ("。", "Period"), ("５", "Digit5")):
        by_input_method(key, code)
    by_input_method("Process", "Digit1", 229)
    by_input_method("わ", "Digit0")
    press(page, "1", *(["Enter"] if is_grid else []))
    given = [{"A": 0.5, "B": -1, "C": 1.5, "D": 10, "E": 1}]
    assert saved(exam) == given
    for undo, redo in (("z", "Shift+Z"), ("Control+z", "Control+Shift+Z"), ("Z", "Control+y")):
        press(page, undo)
        assert saved(exam) == []
        press(page, redo)
        assert saved(exam) == given


def test_the_criteria_keep_their_order_whichever_is_doubtful(page, api):
    exam = Marker.starting(api, sheet(texts(3)), rubric_of(A=[0, 1, 2], B=[0, 1, 2], C=[0, 1, 2]))
    doubtful = iter("CBAA")

    def as_a_model_would(route):
        reply, least_sure = route.fetch().json(), next(doubtful)
        sure = {name: 0.4 if name == least_sure else 0.9 for name in "ABC"}
        criteria = {name: {"score": 0, "evidence": [], "unmet": [], "confidence": sure[name]} for name in "ABC"}
        if reply["answer"]:
            reply["answer"]["suggestion"] = {"source": "quick", "criteria": criteria}
        route.fulfill(json=reply)

    page.route("**/next?*", as_a_model_would)
    show(page, exam)
    for name in "CBA":
        expect(page.locator(".criterion h3")).to_have_text(["A", "B", "C"])
        expect(page.locator(".criterion", has_text="Least sure")).to_have_attribute("data-criterion", name)
        press(page, "0", "1", "2")
    assert saved(exam) == [{"A": 0, "B": 1, "C": 2}] * 3


def searched(page, api):
    exam = in_groups(api, [*(f"it expands, says number {n}" for n in range(68)), "it is cold"], score=[0, 1])
    exam.confirm(exam.answers(), lambda text: {"score": 0})
    write(exam, "Look again.")
    press(show(page, exam, "look/1"), "/")
    page.keyboard.type("expands")
    expect(page.locator(".found .tile")).to_have_count(68)
    return exam


def test_the_change_dialog_works_by_keyboard_and_goes_with_its_page(page, api):
    exam = searched(page, api)
    page.click(".found .all [data-score='1']")
    expect(page.locator("dialog")).to_contain_text("Scroll to the last one first")
    page.keyboard.press("Enter")
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_have_count(0)
    assert sum(totals(exam).values()) == 0

    page.click(".found .all [data-score='1']")
    expect(page.locator(".kindred-list")).to_be_focused()
    page.keyboard.press("End")
    expect(page.get_by_role("button", name="Change 68 students")).to_be_enabled()
    for key in ("Tab", "Space", "Shift+Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(STATUS)).to_contain_text("Saved the marks of 67 students")

    page.click(".found .all [data-score='0']")
    page.wait_for_selector("dialog")
    page.go_back()
    page.wait_for_selector(".drop")
    expect(page.locator("dialog")).to_have_count(0)
    assert sum(totals(exam).values()) == 67


def test_a_comment_from_a_search_reaches_only_answers_that_were_in_view(page, api):
    exam = searched(page, api)
    page.locator(".found .all").get_by_role("button", name="Comment").click()
    expect(page.locator("dialog mark")).to_have_text(["expands"] * 68)
    page.keyboard.press("1")
    expect(page.locator("dialog")).to_contain_text("Scroll to the last one first")
    assert holders(exam) == {"Look again.": []}
    choose_all, choose_none = (page.get_by_role("button", name=name, exact=True) for name in ("Tick all", "Untick all"))
    choose_none.click()
    page.locator("dialog input").first.check()
    expect(page.locator("dialog h2")).to_have_text("A comment for 1 student")
    expect(page.locator(".comment-choices button")).to_be_enabled()
    choose_all.click()
    expect(page.locator(".comment-choices button")).to_be_disabled()
    page.keyboard.press("End")
    expect(page.locator(".comment-choices button")).to_be_enabled()
    page.keyboard.press("1")
    expect(page.locator(STATUS)).to_contain_text("Comment given to 68")


def marked_once(api):
    exam = in_groups(api, texts(1), A=[0, 1, 2], B=[0, 1, 2])
    exam.confirm(exam.answers(), lambda text: {"A": 0, "B": 0})
    return exam


@pytest.mark.parametrize("is_page_outdated", [True, False])
@pytest.mark.parametrize(
    ("theirs", "choice", "standing"),
    [({"A": 0, "B": 2}, None, {"A": 1, "B": 2}), ({"A": 2, "B": 2}, "Replace with mine", {"A": 1, "B": 2}),
     ({"A": 2, "B": 2}, "Keep theirs", {"A": 2, "B": 2})],
)  # fmt: skip
def test_the_last_look_keeps_the_other_markers_change(page, api, is_page_outdated, theirs, choice, standing):
    show(page, exam := marked_once(api), "look/1")
    if is_page_outdated:
        exam.mark(exam.answers()[0], theirs, marker="Ito")
    page.click(".total [data-criterion=A] [data-score='1']")
    expect(page.get_by_role("button", name="Change 1 student")).to_be_enabled()
    if not is_page_outdated:
        exam.mark(exam.answers()[0], theirs, marker="Ito")
    page.keyboard.press("Enter")
    if choice:
        expect(page.locator("dialog tbody td")).to_contain_text(["A 2 · B 2Ito", "A 1 · B 2"])
        choose(page, choice)
    expect(page.locator(STATUS)).to_contain_text("already marked" if standing == theirs else "has changed B")
    assert (saved(exam), exam.answers()[0]["marks"]["B"]["marker"]) == ([standing], "Ito")


def test_a_correction_at_the_desk_keeps_the_other_markers_change(page, api):
    exam = marked_once(api)
    (answer,) = exam.answers()
    show(page, exam, f"mark/1/{answer['id']}")
    exam.mark(answer, {"A": 0, "B": 2}, marker="Ito", evidence={"B": [[0, 2]]})
    page.keyboard.type("1\n")
    expect(page.get_by_role("status")).to_contain_text("has changed B")
    marks = exam.answers()[0]["marks"]
    assert (marks["A"]["score"], marks["B"]["score"], marks["B"]["evidence"]) == (1, 2, [[0, 2]])


def test_the_last_look_shows_a_rules_deduction_and_an_upheld_appeal(page, api):
    rubric = rubric_of(score=[0, 1, 2])
    rubric["questions"]["q1"]["rules"] = [{"min_length": 20, "penalty": 1}]
    exam = Class.starting(api, sheet(["too short"] * 3), rubric, model="quick")
    exam.confirm(exam.answers(), lambda text: {"score": 1})
    exam.appeal("s001", {"score": 2}).raise_for_status()
    show(page, exam, "look/1")
    expect(page.locator(".total > .title")).to_have_text(["1 point1 student", "0 points2 students"])
    expect(page.locator(".total .tile").first).to_contain_text("Pupil001")
    expect(page.locator(".total .tile").last.locator(".why")).to_contain_text("20")


def test_a_save_that_is_sent_again_under_its_id_is_the_same_save(marker):
    answer = marker.next()
    first = marker.mark(answer, request_id="mine").json()
    assert marker.mark(answer, request_id="mine").json() == first
    assert marker.mark(answer, request_id="theirs").status_code == marker.mark(answer).status_code == 409


def test_a_comments_digit_gives_no_score_when_its_m_came_during_a_save(page, api):
    exam = in_groups(api, texts(30), score=[0, 1, 2])
    press(show(page, exam), "0")
    release = hold(page, "**/marks")
    page.keyboard.press("Enter")
    page.keyboard.press("m")
    release()
    expect(page.locator(STATUS)).to_contain_text("M was typed before")
    before = scores_in_view(page)
    press(page, "2")
    assert scores_in_view(page) == before


def test_a_comment_comes_off_a_card_that_stands_for_several_spellings(page, api):
    exam = in_groups(api, ["光合性", "光合性。"], score=[0, 1, 2])
    write(exam, "Look again.")
    comment(show(page, exam), "1")
    assert len(holders(exam)["Look again."]) == 2
    comment(page, "1")
    assert holders(exam)["Look again."] == []
