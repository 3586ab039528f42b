"""From one PDF to marking, in Chromium."""

from app.test_paper import TEST, foreign, needs_recogniser, saved, sheet_of
from playwright.sync_api import expect

from konkyo._demo.synthetic_pile import NAMES, write_pile


def see_the_names(page):
    """Wait until all three have loaded and been drawn, since the page confirms no name that was not seen."""
    expect(page.locator(".name-crop[style*='--ratio']")).to_have_count(3)
    for _ in range(3):
        page.evaluate("() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")


@needs_recogniser
def test_a_teacher_goes_from_a_pile_to_marking(page, api, tmp_path):
    files = write_pile(tmp_path, TEST, [sheet_of(1), foreign(), sheet_of(2, is_named=False), sheet_of(3)], 4)
    page.set_input_files(".drop input", [files.scans, files.blank, files.rubric, files.roster])
    boxes, summary = page.locator(".blank .box"), page.locator("aside .notice")
    expect(summary).to_have_text("6 answer boxes for 6 questions.")
    expect(boxes.nth(2)).to_contain_text("1(1)")

    boxes.nth(2).click()
    page.keyboard.press("j")
    expect(page.locator(".questions-list .question", has_text="No box")).to_contain_text("1(2)")
    page.keyboard.press("s")
    expect(summary).to_contain_text("1 has no question.")
    page.keyboard.press("Control+z"), page.keyboard.press("Control+z")
    place = boxes.nth(3).bounding_box()
    boxes.nth(3).click(), page.keyboard.press("Delete")
    page.mouse.move(place["x"] + place["width"], place["y"] + place["height"] / 2 + 7), page.mouse.down()
    page.mouse.move(place["x"] + 9, place["y"]), page.mouse.up()
    page.keyboard.press("o")
    expect(boxes.nth(3)).to_contain_text("1(2)")
    page.get_by_role("button", name="Accept the boxes").click()

    card = page.locator(".page-card[data-fate=foreign]")
    expect(card.locator("img")).not_to_have_js_property("naturalHeight", 0)
    card.get_by_role("button", name="Leave it out").click()
    expect(page.locator("[data-fate=skipped]")).to_contain_text("Take that back")

    # A name that the machine read is not confirmed while its writing cannot be seen.
    names = page.locator(".name-row input")
    page.route("**/paper/pages/*", lambda route: route.abort())
    page.get_by_role("button", name="Confirm the names").click()
    expect(names.nth(1)).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("has not loaded")
    page.unroute("**/paper/pages/*")
    page.reload()
    expect(page.locator(".verdict").first).to_have_text("Read surely")
    expect(names.nth(0)).to_have_value(f"1 {NAMES[0]}")
    see_the_names(page)
    expect(names.nth(1)).to_have_value("")
    expect(names.nth(1)).to_be_focused()
    page.keyboard.type("３"), page.keyboard.press("Enter")
    expect(page.locator("dialog")).to_contain_text(f"{NAMES[2]} has this other paper")
    page.get_by_role("button", name="Cancel").click()

    # Another tab gives the last paper to somebody else, which this one must not take back unseen.
    paper = f"/v1/exams/{page.url.split('/')[5]}/paper"
    last = api.get(paper).json()["papers"][2]
    word = {"pages": last["pages"], "student": last["student"] + 1}
    api.post(f"{paper}/decisions", json={"decisions": [word], "marker": "T"}).raise_for_status()
    names.nth(1).fill("2"), page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("have changed since")
    expect(names.nth(2)).to_have_value(f"4 {NAMES[3]}")
    expect(names.nth(1)).to_have_value(f"2 {NAMES[1]}")
    see_the_names(page)
    page.keyboard.press("Enter")
    expect(page.locator(".overview [name=onward]")).to_contain_text("Mark")

    students = api.get(f"/v1/exams/{page.url.split('/')[5]}/students").json()["students"]
    assert [(one["id"], one["absent"], one["in_doubt"]) for one in students] == [
        (number, number == "3", False) for number in "1234"
    ]

    # A late scan is taken where any late paper is. Until it is in a paper, the export does not claim to be whole.
    page.get_by_role("link", name="Students", exact=True).click()
    page.get_by_role("button", name="Add a late paper").click()
    page.set_input_files(
        "dialog input", {"name": "late.png", "mimeType": "image/png", "buffer": saved([foreign()[::-1, :900]], "PNG")}
    )
    expect(page.locator("h1")).to_contain_text("5 pages")
    page.get_by_role("link", name="Export").click()
    expect(page.locator("main")).to_contain_text("may lack somebody's answers")


def test_with_no_table_the_boxes_are_numbered(page, tmp_path):
    (sheet := tmp_path / "sheet.png").write_bytes(saved([TEST.blank()], "PNG"))
    page.set_input_files(".drop input", sheet)
    page.get_by_role("checkbox", name="sheet.png").check()
    page.get_by_role("button", name="Use as the blank").click()
    expect(page.locator("aside")).to_contain_text("There is no table of right answers.")
    expect(page.locator(".blank .box b").first).to_be_visible()
    page.get_by_role("button", name="Accept the boxes").click()
    expect(page.locator("main")).to_contain_text("Drop the scans on this page")
