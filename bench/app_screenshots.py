"""Photograph each step of the app on the synthetic demo class, at laptop and tablet widths.

python bench/app_screenshots.py FOLDER [--language ja] [--way groups] [--model quick] [--answers 200]

docs/images/app.png is ja-laptop-05-doubtful.png, with --model auto --answers 80.
"""

from __future__ import annotations

import argparse
import csv
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import httpx
from app_server import AUTHORISED, TOKEN, running_server
from class_effort import Browser, corrections, wait_for_learning
from playwright.sync_api import Page, sync_playwright
from public import example_files

from konkyo import read_sheet

SIZES = {"tablet": {"width": 820, "height": 1100}, "laptop": {"width": 1366, "height": 768}}
SHEET, RUBRIC = example_files()
CLASS = read_sheet(SHEET)[:200]
TRUTH = {answer.text: answer for answer in CLASS}
Shot = Callable[[str, str], None]


def mark_stage(api: httpx.Client, stage: str, until: Callable[[Any], object] = lambda found: False) -> None:
    while True:
        found = api.get("questions/1/next", params={"marker": "T"}).json()
        answer, progress = found["answer"], found["progress"]
        if progress["learning"]:
            time.sleep(0.3)
        elif progress["stage"] != stage or answer is None or until(found):
            return
        else:
            truth = TRUTH[answer["text"]]
            marks = {"marker": "T", "scores": truth.scores, "evidence": truth.evidence}
            api.post("marks", json={"answer": answer["id"], "version": answer["version"], **marks}).raise_for_status()


def mark_by_sample(page: Page, api: httpx.Client, shot: Shot) -> None:
    mark_stage(api, "sample", lambda found: len(found["answer"]["similar"]) > 1)
    page.reload()
    page.wait_for_selector(".answer")
    page.keyboard.press("Enter")
    shot("05-sample", ".answer")
    mark_stage(api, "sample")
    page.reload()
    shot("06-review", ".answer")
    mark_stage(api, "review", lambda found: found["progress"]["automatic"] and found["answer"]["similar"])
    page.reload()
    shot("06-review-later", ".answer, .finish")
    mark_stage(api, "review")
    page.reload()
    shot("07-offer", ".finish")
    if page.locator(".finish input").count():
        page.fill(".finish input", "29")
        page.click(".finish button.primary")
        shot("08-audit", ".answer")
        mark_stage(api, "audit")
        page.reload()
        shot("09-result", ".audit-result")


def mark_in_groups(page: Page, api: httpx.Client, shot: Shot) -> None:
    """The first screen of each kind is photographed."""
    hands, kinds = Browser(page), set()
    while shown := hands.look():
        if (kind := page.get_attribute(".tiles", "data-kind")) not in kinds:
            kinds.add(kind)
            shot(f"05-{kind}", ".tile")
        for click in corrections([card.scores for card in shown], [TRUTH[card.text].scores for card in shown]):
            hands.click(click)
        wait_for_learning(api, 1)
        hands.confirm()
    shot("06-last-look", ".look-page .tile")


def photograph(page: Page, url: str, sheet: Path, arguments: argparse.Namespace) -> None:
    def shot(step: str, selector: str) -> None:
        page.wait_for_selector(selector)
        for name, size in SIZES.items():
            page.set_viewport_size(size)
            # The grid fits its cards to the new window, and only then lets them be confirmed.
            page.wait_for_timeout(600)
            page.screenshot(path=arguments.folder / f"{arguments.language}-{name}-{step}.png", animations="disabled")

    page.set_default_timeout(120_000)
    page.goto(f"{url}#/?token={TOKEN}")
    shot("01-home", ".drop")
    page.set_input_files("input[type=file]", sheet)
    shot("02-sheet", "table.sheet")
    page.click("button.primary")
    page.wait_for_selector(".question-form")
    page.set_input_files("input[type=file]", RUBRIC)
    shot("03-rubric", ".rule")
    page.click("button.primary")
    shot("04-settings", "form")
    page.check(f"[name=model][value={arguments.model}]")
    page.check(f"[name=way][value={arguments.way}]")
    page.click("button.primary")
    page.wait_for_selector(".answer, .tile")
    exam = page.url.split("/")[5]
    with httpx.Client(base_url=f"{url}v1/exams/{exam}/", headers=AUTHORISED, trust_env=False, timeout=60) as api:
        (mark_in_groups if arguments.way == "groups" else mark_by_sample)(page, api, shot)
    for step, selector in (("10-overview", ".question"), ("11-answers", ".answers"), ("12-export", ".file")):
        page.click(f"nav a[href*={step[3:]}]")
        shot(step, selector)
    page.goto(f"{url}docs")
    shot("13-api", ".api .card")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--language", choices=("ja", "en"), default="ja")
    parser.add_argument("--way", choices=("groups", "sample"), default="groups")
    parser.add_argument("--model", default="quick")
    parser.add_argument("--answers", type=int, default=len(CLASS), help="fewer than 200 suit only groups")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, running_server(Path(scratch)) as url, sync_playwright() as driver:
        sheet = Path(scratch, "synthetic-class.csv")
        with sheet.open("w", encoding="utf-8-sig", newline="") as file:
            rows = [
                (answer.id, f"生徒{answer.id}", answer.question, answer.text) for answer in CLASS[: arguments.answers]
            ]
            csv.writer(file).writerows([("ID", "氏名", "設問", "解答"), *rows])
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page(locale=arguments.language)
        page.on("pageerror", print)
        page.on("console", lambda message: print(message.text))
        photograph(page, url, sheet, arguments)


if __name__ == "__main__":
    main()
