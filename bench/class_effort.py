"""Count the key presses and clicks that a careful teacher needs to mark a class in groups, from no marks.

python bench/class_effort.py SHEET [--rubric FILE]

The teacher knows each true score and nothing else. On each screen they press "All of these" for a criterion where
that leaves fewer to correct, click each score that is still wrong, and press Enter. One more Enter leads from a
question's last look to the next question. Rows with no marks are left out. The last line is JSON.
"""

from __future__ import annotations

import argparse
import csv
import io
import json
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import httpx
from app_server import running_server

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

    def __init__(self, api: httpx.Client, patient: bool = True) -> None:
        self.api, self.patient, self.exam = api, patient, api.get(str(api.base_url).rstrip("/")).json()
        self.cards: list[dict[str, Any]] = []
        self.seconds: dict[str, list[float]] = {"screen": [], "save": []}

    def _timed(self, what: str, method: str, path: str, **options: Any) -> Any:
        started = time.perf_counter()
        reply = self.api.request(method, f"grid/{self.question}/{path}", **options).raise_for_status().json()
        self.seconds[what].append(time.perf_counter() - started)
        return reply

    def look(self, question: int) -> list[Shown]:
        self.question = question
        screen = self._timed("screen", "GET", "screen")
        if screen["progress"]["learning"] and self.patient:
            wait_for_learning(self.api, question)
            screen = self._timed("screen", "GET", "screen")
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
        self._timed("save", "POST", "marks", json=body)

    def go_on(self) -> None:
        """The last look asks nothing of the server that a mark depends on."""


_READ_THE_CARDS = """tiles => tiles.map(tile => [
  tile.querySelector(".text .soft") ? "" : tile.querySelector(".text").textContent,
  Object.fromEntries([...tile.querySelectorAll(".scale")].map(scale => {
    const score = scale.querySelector("[aria-pressed=true]")?.dataset.score ?? scale.querySelector("select")?.value;
    return [scale.dataset.criterion, score ? Number(score) : null];
  })),
])"""


class Browser:
    """Presses the page's own keys and buttons. `page` must be open at the first question."""

    def __init__(self, api: httpx.Client, page: Any) -> None:
        self.api, self.page = api, page

    def look(self, question: int) -> list[Shown]:
        self.page.wait_for_selector("[name=onward]:enabled")
        if self.page.locator(".look-page").count():
            return []
        # As if the model had been quick enough: a screen in view never changes by itself.
        wait_for_learning(self.api, question)
        self.page.reload()
        self.page.wait_for_selector(".grid-page [name=onward]:enabled")
        return [Shown(*own) for own in self.page.eval_on_selector_all(".tile", _READ_THE_CARDS)]

    def click(self, click: Click) -> None:
        place = self.page.locator(".all") if click.card is None else self.page.locator(".tile").nth(click.card)
        scale = place.locator(f".scale[data-criterion={json.dumps(click.criterion, ensure_ascii=False)}]")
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


def play(api: httpx.Client, hands: Hands, answers: Sequence[Answer]) -> dict[str, Any]:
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
            hands.confirm()
            actions, screens = actions + 1, screens + 1
        print(f"{name}: {actions - before} actions for {question['answers'] * len(criteria)} marks", flush=True)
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
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sheet", type=Path)
    parser.add_argument("--rubric", type=Path, help="with none, each criterion has only its scale")
    parser.add_argument("--model", default="auto")
    parser.add_argument("--browser", action="store_true", help="play in Chromium, in a window of 1440 by 900")
    arguments = parser.parse_args()
    answers = [answer for answer in read_sheet(arguments.sheet) if answer.scores]
    rubric = arguments.rubric.read_bytes() if arguments.rubric else scales_alone(answers)
    with ExitStack() as stack:
        url = stack.enter_context(running_server(Path(stack.enter_context(tempfile.TemporaryDirectory()))))
        api = stack.enter_context(httpx.Client(base_url=url, trust_env=False, timeout=300))
        path = start_exam(api, answers, rubric, arguments.model)
        api.base_url = api.base_url.join(path)
        hands: Hands = Requests(api)
        if arguments.browser:
            from playwright.sync_api import sync_playwright

            chromium = stack.enter_context(sync_playwright()).chromium.launch(executable_path=shutil.which("chromium"))
            page = chromium.new_page(viewport=WINDOW)
            page.goto(f"{url}#{path.removeprefix('/v1')}/mark/1")
            hands = Browser(api, page)
        print(json.dumps(play(api, hands, answers)))


if __name__ == "__main__":
    main()
