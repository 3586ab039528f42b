"""Count the key presses and clicks that a careful teacher needs to mark a class in groups, from no marks.

python bench/class_effort.py SHEET [--rubric FILE]
python bench/class_effort.py FOLDER

The teacher knows each true score and nothing else. On each screen they press "All of these" for a criterion where
that leaves fewer to correct, click each score that is still wrong, wait for any learning to end, and press Enter.
They put right any wrong mark at the glance over the short answers. One more Enter leads from there, and from each
question's last look, to the next thing to do. A sheet's rows with no marks are left out.

A folder holds a whole test: answers.xlsx, the teacher's key-table.xlsx, and intended.csv with the `total` of each
`question` and `text`. Setting it up counts too. A mark is then one present student's total on one question.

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
from contextlib import contextmanager, nullcontext
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import httpx
from app_server import AUTHORISED, TOKEN, running_server

from konkyo import Answer, read_sheet
from konkyo._core.rubric import QuestionRubric
from konkyo._files.rubrics import rubric_from_dict
from konkyo.decide._rules import apply_rules

Scores = Mapping[str, float | None]
WINDOW = {"width": 1440, "height": 900}
MOST_BUTTONS = 16
"""A longer scale is a list, which takes one click to open and another to choose."""
MOST_LEFT_OVER = 16
"""So many short answers fill a screen. A question that has no more shares its screens with others."""


class Shown(NamedTuple):
    text: str
    scores: Scores
    question: int


class Place(NamedTuple):
    """A page, as its address names it."""

    page: str
    question: int = 0


FIRST_QUESTION = Place("mark", 1)


class Click(NamedTuple):
    """With no card, on "All of these"."""

    card: int | None
    criterion: str
    score: float


def corrections(shown: Sequence[Scores], wanted: Sequence[Scores], *, has_all: bool = True) -> Iterator[Click]:
    """The fewest clicks. A screen that mixes questions has no "All of these"."""
    if not has_all:
        for card, (now, right) in enumerate(zip(shown, wanted, strict=True)):
            yield from (Click(card, name, score) for name, score in right.items() if now[name] != score)
        return
    for name in wanted[0]:
        now, right = [own[name] for own in shown], [own[name] for own in wanted]
        commonest, count = Counter(right).most_common(1)[0]
        if 1 + len(right) - count < sum(a != b for a, b in zip(now, right, strict=True)):
            yield Click(None, name, commonest)
            now = [commonest] * len(now)
        yield from (Click(card, name, score) for card, score in enumerate(right) if now[card] != score)


class Hands(Protocol):
    def place(self) -> Place: ...

    def look(self) -> list[Shown]:
        """The cards of the screen, or at the glance the answers that have a mark."""

    def click(self, click: Click) -> None: ...
    def confirm(self) -> None: ...

    def go_on(self) -> bool:
        """Press Enter where it only leads to another page, unless nothing is left but to give the marks back."""


def wait_for_learning(api: httpx.Client, question: int) -> None:
    while api.get(f"questions/{question}").raise_for_status().json()["learning"]:
        time.sleep(0.2)


def exam_at(api: httpx.Client) -> Any:
    return api.get(str(api.base_url).rstrip("/")).raise_for_status().json()


class Requests:
    """Sends what the pages would send, and goes where `next-step.js` would lead."""

    def __init__(self, api: httpx.Client, first: Place = FIRST_QUESTION) -> None:
        self.api, self.exam, self.has_glanced = api, exam_at(api), False
        self.cards: list[dict[str, Any]] = []
        self._open(first)

    def _get(self, path: str, **query: Any) -> Any:
        return self.api.get(path, params=query).raise_for_status().json()

    def _criteria(self, question: int) -> list[str]:
        return list(self.exam["criteria_order"][self.exam["questions"][question - 1]["name"]])

    def _with_left_overs(self) -> list[int]:
        keyed = [question for question in self.exam["questions"] if question["by_keys"]]
        few = (one["number"] for one in keyed if keyed[1:] and 0 < one["left_distinct"] <= MOST_LEFT_OVER)
        return [number for number in few if len(self._criteria(number)) == 1]

    def _open(self, place: Place) -> None:
        self.at, self.exam = place, exam_at(self.api)
        if place.page == "mark":
            cards = self._get(f"grid/{place.question}/screen")["cards"]
            self.cards = [card | {"question": place.question} for card in cards]
        elif place.page == "short":
            groups = self._get("short/left", question=numbers) if (numbers := self._with_left_overs()) else []
            cards = [card | {"question": group["question"]} for group in groups for card in group["cards"]]
            self.cards = cards[:MOST_LEFT_OVER]
        elif place.page == "glance":
            counted = ((one["number"], answer) for one in self._get("short/counts") for answer in one["answers"])
            self.cards = [answer | {"question": number} for number, answer in counted if answer["total"] is not None]
            self.has_glanced = True
        if place.page in ("mark", "short"):
            for card in self.cards:
                names = self._criteria(card["question"])
                card["scores"] = {name: card["suggested"].get(name, {}).get("score") for name in names}
            if not self.cards:
                self._open(Place("look", place.question) if place.page == "mark" else Place("glance"))

    def place(self) -> Place:
        return self.at

    def look(self) -> list[Shown]:
        return [Shown(card["text"], dict(card["scores"]), card["question"]) for card in self.cards]

    def click(self, click: Click) -> None:
        for card in self.cards if click.card is None else [self.cards[click.card]]:
            card["scores"][click.criterion] = click.score
        if self.at.page == "glance":
            body = {"marker": "T", "answer": card["id"], "version": card["version"], "scores": card["scores"]}
            card["version"] = self.api.post("marks", json=body).raise_for_status().json()["id"]

    def confirm(self) -> None:
        groups: dict[int, dict[str, Any]] = {}
        for card in self.cards:
            version = self.exam["questions"][card["question"] - 1]["rubric_version"]
            group = groups.setdefault(card["question"], {"rubric_version": version, "cards": []})
            group["cards"].append({"answer": card["id"]} | {k: card[k] for k in ("version", "scores", "suggested")})
        if self.at.page == "short":
            questions = [group | {"question": number} for number, group in groups.items()]
            self.api.post("short/marks", json={"marker": "T", "questions": questions}).raise_for_status()
        else:
            self.api.post(f"grid/{self.at.question}/marks", json={"marker": "T", **group}).raise_for_status()
        self._open(self.at)

    def go_on(self) -> bool:
        after = self.at.question
        others = [question for question in self.exam["questions"] if question["number"] != after]
        waiting = sorted((one["number"] for one in others if one["stage"] != "done"), key=lambda n: n < after)
        if set(self._with_left_overs()) - {after}:
            self._open(Place("short"))
        elif not self.has_glanced and any(one["by_keys"] and one["automatic"] for one in others):
            self._open(Place("glance"))
        elif waiting:
            self._open(Place("mark", waiting[0]))
        else:
            return False
        return True


_READ_THE_CARDS = """tiles => tiles.map(tile => [
  tile.querySelector(".text .soft") ? "" : tile.querySelector(".text").textContent,
  Object.fromEntries([...tile.querySelectorAll(".picker")].map(scale => {
    const score = scale.querySelector("[aria-pressed=true]")?.dataset.score ?? scale.querySelector("select")?.value;
    return [scale.dataset.criterion, score ? Number(score) : null];
  })),
  Number(tile.dataset.question ?? location.hash.split("/")[4]),
])"""
_COUNTED = ".answer-count:not(.unscored)"
_READ_THE_COUNTS = """chips => chips.map(chip => [
  chip.title, JSON.parse(chip.dataset.scores), Number(chip.closest("section").dataset.question),
])"""
_READY = "[name=onward]:enabled"


class Browser:
    """Presses the pages' own keys and buttons, from wherever `page` is open."""

    def __init__(self, page: Any) -> None:
        self.page = page

    def place(self) -> Place:
        self.page.wait_for_selector(_READY)
        name, question, *_ = [*self.page.evaluate("location.hash").split("/")[3:], "", ""]
        return Place(name or "overview", int(question or 0))

    def look(self) -> list[Shown]:
        if (page := self.place().page) == "look":
            return []
        cards = (_COUNTED, _READ_THE_COUNTS) if page == "glance" else (".tile", _READ_THE_CARDS)
        return [Shown(*card) for card in self.page.eval_on_selector_all(*cards)]

    def click(self, click: Click) -> None:
        place = self.page.locator(".all") if click.card is None else self.page.locator(".tile").nth(click.card)
        if self.place().page == "glance":
            # Its marks put the answers in order, so they are found as they first stood.
            self.page.locator(f'.answer-count[data-answer="{self._counted[click.card or 0]}"]').click()
            place = self.page.locator("dialog")
        scale = place.locator(f".picker[data-criterion={json.dumps(click.criterion, ensure_ascii=False)}]")
        if scale.locator("select").count():
            scale.locator("select").select_option(f"{click.score:g}")
        else:
            scale.locator(f'[data-score="{click.score:g}"]').click()

    @cached_property
    def _counted(self) -> list[str]:
        return list(self.page.eval_on_selector_all(_COUNTED, "chips => chips.map(chip => chip.dataset.answer)"))

    def confirm(self) -> None:
        first = self.page.get_attribute(".tile", "data-answer")
        self.page.keyboard.press("Enter")
        self.page.wait_for_selector(f'.grid-page .tile[data-answer="{first}"]', state="detached")

    def go_on(self) -> bool:
        button = self.page.wait_for_selector(_READY)
        if button.inner_text().startswith("Export the marks"):
            return False
        self.page.keyboard.press("Enter")
        button.wait_for_element_state("hidden")
        return True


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


Truth = Callable[[str, Shown], Mapping[str, float]]
"""The scores that the teacher wants for a card of the question with this name."""
Wait = Callable[[httpx.Client, int], None]


class Effort(NamedTuple):
    actions: int
    screens: int


def mark_everything(api: httpx.Client, hands: Hands, truth: Truth, wait: Wait) -> Effort:
    """Follow Enter until nothing is left but to give the marks back."""
    exam, actions, screens = exam_at(api), Counter[str](), 0
    names = {question["number"]: question["name"] for question in exam["questions"]}
    while True:
        page, number = hands.place()
        shown = hands.look() if page in ("mark", "short", "glance") else []
        wanted, part = [truth(names[card.question], card) for card in shown], names.get(number, page)
        for click in corrections([card.scores for card in shown], wanted, has_all=page == "mark"):
            hands.click(click)
            criteria = exam["rubric"]["questions"][names[shown[click.card or 0].question]]["criteria"]
            actions[part] += 1 + (len(criteria[click.criterion]["scores"]) > MOST_BUTTONS) + (page == "glance")
        for question in [number] if page == "mark" else names:
            wait(api, question)
        if page in ("mark", "short"):
            hands.confirm()
            screens += 1
        elif not hands.go_on():
            break
        actions[part] += 1
    print(", ".join(f"{part}: {count}" for part, count in actions.items()), flush=True)
    return Effort(actions.total(), screens)


def final_results(api: httpx.Client) -> list[Any]:
    return [json.loads(line) for line in api.get("exports/marks.jsonl").raise_for_status().text.split("\n") if line]


def figures(api: httpx.Client, effort: Effort, answers: int, marks: int, distinct: int, wrong: int) -> dict[str, Any]:
    if failures := [question["failure"] for question in exam_at(api)["questions"] if question["failure"]]:
        print(f"The model gave way to quick: {failures[0]['message']}", file=sys.stderr)
    return {
        "answers": answers,
        "marks": marks,
        "screens": effort.screens,
        "actions": effort.actions,
        "actions_per_mark": round(effort.actions / marks, 4),
        "identical_alone": round(distinct / marks, 4),
        "wrong": wrong,
        "fell_back_to_quick": len(failures),
    }


def play(api: httpx.Client, hands: Hands, answers: Sequence[Answer], wait: Wait = wait_for_learning) -> dict[str, Any]:
    """Where identical answers have different true scores, the teacher gives the commonest, and the rest are wrong."""
    votes: dict[tuple[str, str], Counter[Any]] = {}
    for answer in answers:
        votes.setdefault((answer.question, answer.text.strip()), Counter())[tuple(answer.scores.items())] += 1
    truth = {key: dict(given.most_common(1)[0][0]) for key, given in votes.items()}
    effort = mark_everything(api, hands, lambda question, card: truth[question, card.text.strip()], wait)
    # A student who answered nothing is taken to be absent, and has no mark where the sheet has a 0.
    wrong = sum(
        result["decision"] == "review" or result["criteria"].get(name, {"score": 0})["score"] != score
        for answer, result in zip(answers, final_results(api), strict=True)
        for name, score in answer.scores.items()
    )
    marks = sum(len(answer.scores) for answer in answers)
    return figures(api, effort, len(answers), marks, sum(map(len, truth.values())), wrong)


@contextmanager
def served() -> Iterator[httpx.Client]:
    """A client of a server of its own."""
    with (
        tempfile.TemporaryDirectory() as folder,
        running_server(Path(folder)) as url,
        httpx.Client(base_url=url, headers=AUTHORISED, trust_env=False, timeout=300) as api,
    ):
        yield api


@contextmanager
def served_class(answers: Sequence[Answer], rubric: bytes, model: str) -> Iterator[httpx.Client]:
    """A client whose base is the exam."""
    with served() as api:
        api.base_url = api.base_url.join(start_exam(api, answers, rubric, model))
        yield api


# A whole test, from its two files.

SETTING_UP = 3
"""Each file is dropped in, and one press accepts the table and starts marking. `--model` is not counted."""


def files_of(folder: Path) -> tuple[Path, Path]:
    return folder / "answers.xlsx", next(folder.glob("key-table.*"))


def set_up_by_requests(api: httpx.Client, folder: Path, model: str) -> str:
    """Send what the pages would send. Returns the exam's path."""

    def post(path: str, **options: Any) -> Any:
        return api.post(path, **options).raise_for_status().json()

    answers, table = files_of(folder)
    rows = post("/v1/key-tables", params={"file": table.name}, content=table.read_bytes())["table"]
    path = "/v1/exams/" + post("/v1/exams", params={"file": answers.name}, content=answers.read_bytes())["id"]
    api.patch(path, json={"model": model}).raise_for_status()
    api.put(f"{path}/rubric", content=post(f"{path}/rubric-form/table", json=rows)["rubric"]).raise_for_status()
    api.post(f"{path}/grid/start").raise_for_status()
    return path


def set_up_in_browser(api: httpx.Client, page: Any, folder: Path, model: str) -> str:
    page.goto(f"{api.base_url}#/?token={TOKEN}")
    page.locator(".drop input[type=file]").set_input_files(files_of(folder))
    page.wait_for_selector(".key-table")
    path = "/v1/exams/" + page.evaluate("location.hash").split("/")[2]
    api.patch(path, json={"model": model}).raise_for_status()
    page.get_by_role("button", name="Accept and start marking").click()
    page.wait_for_selector(".overview")
    return path


def _scores_for(rubric: QuestionRubric, card: Shown, total: float) -> dict[str, float]:
    """The scores that come to a total. Of several, the teacher takes those that are nearest to the suggestion."""
    every = (dict(zip(rubric.criteria, s, strict=True)) for s in product(*(c.scores for c in rubric.criteria.values())))

    def cost(scores: dict[str, float]) -> tuple[float, int]:
        gap = abs(apply_rules(rubric, card.text, scores).total - total)
        return gap, sum(card.scores[name] != score for name, score in scores.items())

    return min(every, key=cost)


def play_test(api: httpx.Client, hands: Hands, folder: Path, wait: Wait = wait_for_learning) -> dict[str, Any]:
    """Mark a test that has been set up. A mark for a student who answered nothing counts as wrong."""
    with (folder / "intended.csv").open(encoding="utf-8-sig", newline="") as file:
        intended = {(row["question"], row["text"].strip()): float(row["total"]) for row in csv.DictReader(file)}
    rubrics = rubric_from_dict(exam_at(api)["rubric"]).questions

    def truth(question: str, card: Shown) -> dict[str, float]:
        return _scores_for(rubrics[question], card, intended.get((question, card.text.strip()), 0))

    effort, answers = mark_everything(api, hands, truth, wait), read_sheet(files_of(folder)[0])
    totals = {(r["id"], r["question"]): r["total"] for r in final_results(api) if r["decision"] in ("auto", "marked")}
    present = {answer.id for answer in answers if answer.text and (answer.question, answer.text.strip()) in intended}
    marks = {(a.id, a.question): (a.question, a.text.strip()) for a in answers if a.id in present}
    wrong = sum(totals.get(key) != intended.get(text, 0) for key, text in marks.items()) + len(totals.keys() - marks)
    effort = effort._replace(actions=SETTING_UP + effort.actions)
    return figures(api, effort, len(marks), len(marks), len(set(marks.values())), wrong)


@contextmanager
def chromium_page(**options: Any) -> Iterator[Any]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium")).new_page(viewport=WINDOW, **options)


def first_screen(api: httpx.Client) -> str:
    return str(api.base_url).replace("/v1/", "/#/") + f"mark/1?token={TOKEN}"


def _whole_test(folder: Path, model: str, page: Any) -> dict[str, Any]:
    with served() as api:
        path = set_up_in_browser(api, page, folder, model) if page else set_up_by_requests(api, folder, model)
        api.base_url = api.base_url.join(path)
        return play_test(api, Browser(page) if page else Requests(api, Place("overview")), folder)


def _marked_sheet(sheet: Path, rubric: Path | None, model: str, page: Any) -> dict[str, Any]:
    answers = [answer for answer in read_sheet(sheet) if answer.scores]
    with served_class(answers, rubric.read_bytes() if rubric else scales_alone(answers), model) as api:
        if page:
            page.goto(first_screen(api))
        return play(api, Browser(page) if page else Requests(api), answers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sheet", type=Path, help="or the folder of a whole test")
    parser.add_argument("--rubric", type=Path, help="with none, each criterion has only its scale")
    parser.add_argument("--model", default="auto")
    parser.add_argument("--browser", action="store_true", help="play in Chromium, in a window of 1440 by 900")
    arguments = parser.parse_args()
    with chromium_page(locale="en") if arguments.browser else nullcontext() as page:
        if arguments.sheet.is_dir():
            print(json.dumps(_whole_test(arguments.sheet, arguments.model, page)))
        else:
            print(json.dumps(_marked_sheet(arguments.sheet, arguments.rubric, arguments.model, page)))


if __name__ == "__main__":
    main()
