"""How long the grid keeps a teacher waiting, in Chromium, while the model is at work on the same computer.

    python bench/class_speed.py [--answers 400] [--model auto]

The class is the synthetic example. The reader starts with an empty cache, and the teacher never waits for it.
"""

from __future__ import annotations

import argparse
import json
import os
import tempfile
import time

import numpy as np
from app_load import enlarged
from class_effort import Browser, chromium_page, first_screen, play, served_class
from public import example_files

from konkyo import Answer, read_sheet

# From the key press to the frame after the next screen is drawn, which spans the save and the screen's request.
_STOPWATCH = """
window.waits = [];
performance.setResourceTimingBufferSize(10000);
addEventListener("keydown", ({ timeStamp }) => {
  const first = () => document.querySelector(".grid-page .tile")?.dataset.answer;
  const before = first();
  const watcher = new MutationObserver(() => {
    if (first() === before) return;
    watcher.disconnect();
    if (first()) requestAnimationFrame(() => setTimeout(() => waits.push(performance.now() - timeStamp)));
  });
  watcher.observe(document.body, { childList: true, subtree: true });
}, true);
"""
_REQUESTS = "part => performance.getEntriesByType('resource').filter(e => e.name.includes(part)).map(e => e.duration)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--answers", type=int, default=400)
    parser.add_argument("--model", default="auto")
    parser.add_argument("--seconds", type=float, default=3, help="spent reading each screen")
    arguments = parser.parse_args()
    sheet, rubric = example_files()
    texts = enlarged([answer for answer in read_sheet(sheet) if answer.scores], arguments.answers)
    answers = [
        Answer(id=str(n), question=own.question, text=text, scores=own.scores)
        for n, (text, own) in enumerate(texts.items())
    ]
    busy, loads = [], []

    def read_the_screen(*_: object) -> None:
        time.sleep(arguments.seconds)
        busy.append(api.get("questions/1").json()["learning"])
        loads.append(os.getloadavg()[0] if hasattr(os, "getloadavg") else 0)

    with tempfile.TemporaryDirectory() as cache, chromium_page() as page:
        os.environ["KONKYO_CACHE"] = cache
        with served_class(answers, rubric.read_bytes(), arguments.model) as api:
            page.add_init_script(_STOPWATCH)
            page.goto(first_screen(api))
            played = play(api, Browser(page), answers, read_the_screen)
            times = {name: page.evaluate(_REQUESTS, f"/grid/1/{name}") for name in ("screen", "marks", "class")}
            times["from_enter_to_next_screen"] = page.evaluate("waits")
    figures = {name: np.percentile(own, [50, 95, 100]).round().tolist() for name, own in times.items()}
    context = {"screens": len(busy), "model_at_work": sum(busy), "load_average": round(float(np.mean(loads)), 1)}
    context |= {key: played[key] for key in ("wrong", "fell_back_to_quick")}
    print(json.dumps({"ms_median_p95_most": figures, **context}))


if __name__ == "__main__":
    main()
