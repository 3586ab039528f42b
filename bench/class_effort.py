"""Count the key presses and clicks that a careful teacher needs to mark a class in groups, from no marks.

python bench/class_effort.py SHEET [--rubric FILE]

The teacher knows each true score and nothing else. On each screen they press "All of these" for a criterion where
that leaves fewer to correct, click each score that is still wrong, wait for any learning to end, and press Enter.
One more Enter leads from a question's last look to the next question. Rows with no marks are left out.
The last line is JSON, where `identical_alone` is the cost of marking each different answer once, and
`fell_back_to_quick` counts the questions whose model could not be had.
"""

from __future__ import annotations

import argparse
import csv
import io
import json
import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import httpx
from app_server import AUTHORISED, TOKEN, running_server

from konkyo import Answer, read_sheet

Scores = Mapping[str, float | None]
WINDOW = {"width": 1440, "height": 900}
MOST_BUTTONS = 16
"""A longer scale is a list, which takes one click to open and another to choose."""


class Shown(NamedTuple):
    text: str
    scores: Scores


class Click(NamedTuple):
    """With no card, on "All of these"."""

    card: int | None
    criterion: str
    score: float


def corrections(shown: Sequence[Scores], wanted: Sequence[Scores]) -> Iterator[Click]:
    for name in wanted[0]:
        now, right = [own[name] for own in shown], [own[name] for own in wanted]
        commonest, count = Counter(right).most_common(1)[0]
        if 1 + len(right) - count < sum(a != b for a, b in zip(now, right, strict=True)):
            yield Click(None, name, commonest)
            now = [commonest] * len(now)
        yield from (Click(card, name, score) for card, score in enumerate(right) if now[card] != score)


class Hands(Protocol):
    def look(self, question: int) -> list[Shown]:
        """The screen; empty once the question's last look is showing."""

    def click(self, click: Click) -> None: ...
    def confirm(self) -> None: ...
    def go_on(self) -> None: ...


def wait_for_learning(api: httpx.Client, question: int) -> None:
    while api.get(f"questions/{question}").raise_for_status().json()["learning"]:
        time.sleep(0.2)


class Requests:
    """Sends what the page would send."""

    def __init__(self, api: httpx.Client) -> None:
        self.api, self.exam = api, api.get(str(api.base_url).rstrip("/")).json()
        self.cards: list[dict[str, Any]] = []

    def look(self, question: int) -> list[Shown]:
        self.question = question
        screen = self.api.get(f"grid/{question}/screen").raise_for_status().json()
        self.progress, self.cards = screen["progress"], screen["cards"]
        for card in self.cards:
            names = self.exam["criteria_order"][self.progress["name"]]
            card["scores"] = {name: card["suggested"].get(name, {}).get("score") for name in names}
        return [Shown(card["text"], dict(card["scores"])) for card in self.cards]

    def click(self, click: Click) -> None:
        for card in self.cards if click.card is None else [self.cards[click.card]]:
            card["scores"][click.criterion] = click.score

    def confirm(self) -> None:
        cards = [{"answer": c["id"], **{key: c[key] for key in ("version", "scores", "suggested")}} for c in self.cards]
        body = {"marker": "T", "rubric_version": self.progress["rubric_version"], "cards": cards}
        self.api.post(f"grid/{self.question}/marks", json=body).raise_for_status()

    def go_on(self) -> None:
        """The last look asks nothing of the server that a mark depends on."""


_READ_THE_CARDS = """tiles => tiles.map(tile => [
  tile.querySelector(".text .soft") ? "" : tile.querySelector(".text").textContent,
  Object.fromEntries([...tile.querySelectorAll(".picker")].map(scale => {
    const score = scale.querySelector("[aria-pressed=true]")?.dataset.score ?? scale.querySelector("select")?.value;
    return [scale.dataset.criterion, score ? Number(score) : null];
  })),
])"""


class Browser:
    """Presses the page's own keys and buttons. `page` must be open at the first question."""

    def __init__(self, page: Any) -> None:
        self.page = page

    def look(self, question: int) -> list[Shown]:
        self.page.wait_for_selector("[name=onward]:enabled")
        if self.page.locator(".look-page").count():
            return []
        return [Shown(*own) for own in self.page.eval_on_selector_all(".tile", _READ_THE_CARDS)]

    def click(self, click: Click) -> None:
        place = self.page.locator(".all") if click.card is None else self.page.locator(".tile").nth(click.card)
        scale = place.locator(f".picker[data-criterion={json.dumps(click.criterion, ensure_ascii=False)}]")
        if scale.locator("select").count():
            scale.locator("select").select_option(f"{click.score:g}")
        else:
            scale.locator(f'[data-score="{click.score:g}"]').click()

    def confirm(self) -> None:
        first = self.page.get_attribute(".tile", "data-answer")
        self.page.keyboard.press("Enter")
        self.page.wait_for_selector(f'.grid-page .tile[data-answer="{first}"]', state="detached")

    def go_on(self) -> None:
        self.page.keyboard.press("Enter")
        self.page.wait_for_selector(".grid-page")


def start_exam(client: httpx.Client, answers: Sequence[Answer], rubric: bytes, model: str) -> str:
    """The class with its marks left out. Returns the exam's path."""
    sheet = io.StringIO()
    csv.writer(sheet).writerows([("id", "question", "answer"), *((a.id, a.question, a.text) for a in answers)])
    exam = client.post("/v1/exams?file=class.csv", content=sheet.getvalue().encode()).raise_for_status().json()
    path = f"/v1/exams/{exam['id']}"
    client.put(f"{path}/rubric", content=rubric).raise_for_status()
    client.patch(path, json={"model": model}).raise_for_status()
    client.post(f"{path}/grid/start?way=groups").raise_for_status()
    return path


def scales_alone(answers: Sequence[Answer]) -> bytes:
    questions: dict[str, Any] = {}
    for answer in answers:
        for name, score in answer.scores.items():
            own = questions.setdefault(answer.question, {"criteria": {}})["criteria"].setdefault(name, {"scores": [0]})
            own["scores"] = sorted({*own["scores"], score})
    return json.dumps({"questions": questions}).encode()


def play(
    api: httpx.Client,
    hands: Hands,
    answers: Sequence[Answer],
    wait: Callable[[httpx.Client, int], None] = wait_for_learning,
) -> dict[str, Any]:
    """Where identical answers have different true scores, the teacher gives the commonest, and the rest are wrong."""
    exam, votes = api.get(str(api.base_url).rstrip("/")).json(), {}
    for answer in answers:
        votes.setdefault((answer.question, answer.text.strip()), Counter())[tuple(answer.scores.items())] += 1
    truth = {key: dict(own.most_common(1)[0][0]) for key, own in votes.items()}
    actions, screens = 0, 0
    for question in exam["questions"]:
        name, before = question["name"], actions
        criteria = exam["rubric"]["questions"][name]["criteria"]
        if question is not exam["questions"][0]:
            hands.go_on()
            actions += 1
        while shown := hands.look(question["number"]):
            wanted = [truth[name, card.text.strip()] for card in shown]
            for click in corrections([card.scores for card in shown], wanted):
                hands.click(click)
                actions += 1 + (len(criteria[click.criterion]["scores"]) > MOST_BUTTONS)
            wait(api, question["number"])
            hands.confirm()
            actions, screens = actions + 1, screens + 1
        print(f"{name}: {actions - before} actions for {question['answers'] * len(criteria)} marks", flush=True)
    ended = (api.get(f"questions/{own['number']}").json() for own in exam["questions"])
    if failures := [own["failure"] for own in ended if own["failure"]]:
        print(f"The model gave way to quick: {failures[0]['message']}", file=sys.stderr)
    final = [json.loads(line) for line in api.get("exports/marks.jsonl").raise_for_status().text.split("\n") if line]
    marks = sum(len(answer.scores) for answer in answers)
    wrong = sum(
        result["decision"] != "marked" or result["criteria"][name]["score"] != score
        for answer, result in zip(answers, final, strict=True)
        for name, score in answer.scores.items()
    )
    return {
        "answers": len(answers),
        "marks": marks,
        "screens": screens,
        "actions": actions,
        "actions_per_mark": round(actions / marks, 4),
        "identical_alone": round(sum(map(len, truth.values())) / marks, 4),
        "wrong": wrong,
        "fell_back_to_quick": len(failures),
    }


@contextmanager
def served_class(answers: Sequence[Answer], rubric: bytes, model: str) -> Iterator[httpx.Client]:
    """A client whose base is the exam, on a server of its own."""
    with (
        tempfile.TemporaryDirectory() as folder,
        running_server(Path(folder)) as url,
        httpx.Client(base_url=url, headers=AUTHORISED, trust_env=False, timeout=300) as api,
    ):
        api.base_url = api.base_url.join(start_exam(api, answers, rubric, model))
        yield api


@contextmanager
def chromium_page(**options: Any) -> Iterator[Any]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium")).new_page(viewport=WINDOW, **options)


def first_screen(api: httpx.Client) -> str:
    return str(api.base_url).replace("/v1/", "/#/") + f"mark/1?token={TOKEN}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sheet", type=Path)
    parser.add_argument("--rubric", type=Path, help="with none, each criterion has only its scale")
    parser.add_argument("--model", default="auto")
    parser.add_argument("--browser", action="store_true", help="play in Chromium, in a window of 1440 by 900")
    arguments = parser.parse_args()
    answers = [answer for answer in read_sheet(arguments.sheet) if answer.scores]
    rubric = arguments.rubric.read_bytes() if arguments.rubric else scales_alone(answers)
    with served_class(answers, rubric, arguments.model) as api, ExitStack() as stack:
        hands: Hands = Requests(api)
        if arguments.browser:
            (page := stack.enter_context(chromium_page())).goto(first_screen(api))
            hands = Browser(page)
        print(json.dumps(play(api, hands, answers)))


if __name__ == "__main__":
    main()
