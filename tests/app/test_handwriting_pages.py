"""A synthetic pile goes from `konkyo scan` through `konkyo serve` to marks, in a browser."""

import json
import subprocess
import sys

import pytest
from app.classroom import Marker, server
from playwright.sync_api import expect

from konkyo._demo.synthetic_pile import SyntheticTest, scanned, write_pile

TEST = SyntheticTest(rows=1)
CHOICE, DRAWING, TERM = 1, 2, 6
WRITTEN = {"1(1)": "ウ", "1(2)": "ア", "2(1)": "", "2(2)": "", "3(1)": ""}


@pytest.fixture(scope="module")
def link(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pile")
    terms = enumerate(("日光", "日光", "土"), 1)
    pile = write_pile(folder, TEST, [scanned(TEST.filled(n, 1, WRITTEN | {"3(2)": term}), n) for n, term in terms], 3)
    options = "--blank", pile.blank, "--boxes", pile.boxes, "--rubric", pile.rubric, "-o", folder / "answers.jsonl"
    subprocess.run([sys.executable, "-m", "konkyo", "scan", pile.scans, *options], check=True)
    with server(folder, folder / "answers.jsonl") as (_, printed):
        home, page = printed.split("#")
        yield f"{home}#/?{page.split('?')[1]}"


def test_handwriting_is_marked_from_its_crops(page, api, link):
    teacher, rubric = Marker(api, api.get("/v1/exams").json()["exams"][0]["id"]), TEST.rubric()
    rubric["questions"]["1(2)"] = {"marks_only": True, "criteria": {"score": {"scores": [0, 2]}}}
    teacher.ok("PUT", "rubric", content=json.dumps(rubric))
    teacher.call("POST", "grid/start").raise_for_status()
    status, onward, tiles = page.locator(".grid-status"), page.locator("[name=onward]"), page.locator(".tile")

    def go(address):
        page.goto(f"{link.split('#')[0]}#/exams/{teacher.id}/{address}")

    def answers(question):
        return teacher.ok("GET", f"questions/{question}/answers")["answers"]

    def confirm():
        expect(onward).to_be_enabled()
        page.keyboard.press("Enter")

    # A kanji term waits for a person, who cannot confirm it while its picture is not there.
    page.route("**/crop", lambda route: route.abort())
    go(f"mark/{TERM}")
    expect(page.locator(".crop[data-state=failed]")).to_have_count(3)
    confirm()
    expect(status).to_contain_text("has not loaded")
    page.unroute("**/crop")
    page.reload()
    expect(page.locator(".crop.seen img")).to_have_count(3)
    expect(page.locator(".screen-head")).to_contain_text("stroke by stroke")
    expect(tiles.first.locator(".lights span")).to_have_count(2)

    page.keyboard.press("ArrowDown")
    page.keyboard.press("v")
    expect(page.locator(".whole-page .box")).to_be_visible()
    page.wait_for_function("() => document.querySelector('.whole-page img').naturalHeight > 1000")
    page.keyboard.press("v")
    expect(page.locator("dialog")).to_have_count(0)

    # The Enter that ends an input method's conversion saves nothing. The suggestion follows the correction.
    page.keyboard.press("w")
    page.locator("dialog textarea").fill("日米")
    page.locator("dialog textarea").dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    expect(page.locator("dialog .primary")).to_be_enabled()
    page.keyboard.press("Enter")
    expect(status).to_contain_text("The reading is corrected")
    expect(page.locator(".tile.none", has_text="日米")).to_have_count(1)
    page.keyboard.press("z")
    expect(page.locator(".tile.full", has_text="日光")).to_have_count(2)
    confirm()
    expect(page.locator(".look-page .total .crop img")).to_have_count(3)
    assert sorted(answer["total"] for answer in answers(TERM)) == [0, 2, 2]

    # Overruling one automatic mark leaves the crops with the same reading as they were.
    assert {answer["decision"] for answer in answers(CHOICE)} == {"auto"}
    go("glance")
    page.locator(f"[data-question='{CHOICE}'] .answer-count:has(.crop.seen)").first.click()
    page.locator("dialog [data-score='0']").click()
    expect(status).to_contain_text("Saved the marks of 1 student")
    assert sorted(answer["total"] for answer in answers(CHOICE)) == [0, 2, 2]

    go(f"answers/{CHOICE}")
    expect(page.locator(".answers .crop img")).to_have_count(3)
    page.locator(".answers a.card").first.click()
    expect(page.locator(".answer .crop.seen")).to_be_visible()

    # A score that is not saved yet outlasts a correction of the reading.
    opened = int(page.locator(".answer").get_attribute("data-answer"))
    wanted = 2 - next(answer["total"] for answer in answers(CHOICE) if answer["id"] == opened)
    page.keyboard.press(f"{wanted:g}"), page.keyboard.press("w")
    page.locator("dialog textarea").fill("ウ？"), page.keyboard.press("Enter")
    expect(page.locator(".desk-header .status")).to_contain_text("The reading is corrected")
    page.keyboard.press("Enter")
    expect(page.locator(".answers .crop img")).to_have_count(3)
    assert [answer["total"] for answer in answers(CHOICE) if answer["id"] == opened] == [wanted]
    go(f"student/{CHOICE}/{answers(CHOICE)[0]['handwriting']['copy']}")
    expect(page.locator(".student-page .crop.seen")).to_be_visible()

    go(f"mark/{DRAWING}")
    for done, score in enumerate("202", 1):
        expect(page.locator(".drawing .crop.seen")).to_be_visible()
        page.keyboard.press(score)
        expect(page.locator(".actions.sticky")).to_contain_text(f"{done} of 3")
    expect(page.locator(".actions.sticky")).not_to_contain_text("Saving")
    assert sorted(answer["total"] for answer in answers(DRAWING)) == [0, 2, 2]
