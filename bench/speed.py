"""Time Konkyo beside its peers, in one run, on the distinct answers of any sheet.

    python bench/speed.py SHEET [MORE SHEETS] [--question q1] [--rubric FILE] [--marked 300]
                          [--model standard cascade reader quick | --grader FOLDER] [--release COMMAND]

It prints a JSON line for each model. A ratio above 1 means that Konkyo is the faster.

Marking: `quick` stands beside a scikit-learn character n-gram pipeline that gives scores only; `standard` and `cascade`
beside one length-sorted fp32 pass of the encoder in transformers; and `reader` beside its model in transformers, with
one pair for each answer and claim. Konkyo's time includes evidence, guards and routing. Start-up is left out. The two
take turns, on texts that Konkyo has not learned from, and each turn starts with empty caches.

`cascade` also learns from the answers that are neither marked nor timed, as it would from the rest of a cohort.

Training: the whole `konkyo train` process, and with --release that of another installed version beside it.
"""

import argparse
import functools
import gc
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from public import is_japanese

from konkyo import Answer, Grader, read_sheet

Peer = Callable[[list[str]], object]
_MOST_MODELS_CACHED = 2


def ngram_pipeline(marked: list[Answer]) -> Peer:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline

    texts, criteria = [answer.text for answer in marked], list(marked[0].scores)
    sizes = (1, 4) if is_japanese("".join(texts)) else (2, 6)
    pipeline = make_pipeline(TfidfVectorizer(analyzer="char", ngram_range=sizes, sublinear_tf=True), Ridge())
    return pipeline.fit(texts, [[answer.scores.get(name, 0) for name in criteria] for answer in marked]).predict


def bare_pass(name: str, claims: Sequence[str] = ()) -> Peer:
    """The encoder on each text or, given claims, the entailment model on each text with each claim."""
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    kind = transformers.AutoModelForSequenceClassification if claims else transformers.AutoModel
    model = kind.from_pretrained(name, dtype=torch.float32).eval()

    @torch.inference_mode()
    def read(texts: list[str]) -> None:
        inputs = [(text, claim) for text in texts for claim in claims] or texts
        ids = sorted(tokenizer(inputs, truncation=True, max_length=512)["input_ids"], key=len)
        for start in range(0, len(ids), 32):
            model(**tokenizer.pad({"input_ids": ids[start : start + 32]}, return_tensors="pt"))

    return read


def peer_of(grader: Grader, question: str, marked: list[Answer]) -> Peer:
    if grader.models[question] == "quick":
        return ngram_pipeline(marked)
    # Private, so that the peer has the very files and claims that the model reads.
    scorer = grader.by_question[question].scorer
    if grader.models[question] == "reader":
        claims = dict.fromkeys(claim for criterion in scorer.criteria.values() for claim in criterion.support.claims)
        return bare_pass(str(scorer.reader._folder), list(claims))
    return bare_pass(getattr(scorer, "standard", scorer).base._model.name_or_path)


def empty_caches(scratch: Path) -> None:
    """The reader's on disk, and what Konkyo remembers of words and texts. Loaded models stay."""
    os.environ["KONKYO_CACHE"] = tempfile.mkdtemp(dir=scratch)
    for cached in gc.get_objects():
        is_ours = type(cached) is type(functools.cache(len)) and cached.__module__.startswith("konkyo")
        if is_ours and (cached.cache_info().maxsize or 0) > _MOST_MODELS_CACHED:
            cached.cache_clear()


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def training_seconds(command: Sequence[str], sheet: Path, folder: Path, model: str, flags: list[str]) -> float:
    empty_caches(sheet.parent)
    arguments = [*command, "train", str(sheet), "-o", str(folder), "--model", model, *flags]
    return seconds(lambda: subprocess.run(arguments, check=True, capture_output=True))


def write_sheet(path: Path, answers: list[Answer]) -> Path:
    fields = ("id", "question", "text", "scores", "second_scores", "evidence")
    path.write_text("".join(json.dumps({f: getattr(answer, f) for f in fields}) + "\n" for answer in answers))
    return path


def marking_rates(
    grader: Grader, marked: list[Answer], new: list[str], repeats: int, scratch: Path
) -> dict[str, float]:
    question = marked[0].question
    peer, answers = peer_of(grader, question, marked), [Answer(text=text, question=question) for text in new]
    empty_caches(scratch)
    grader.predict(marked[:20])
    peer([answer.text for answer in marked[:20]])
    times = []
    for _ in range(repeats):
        empty_caches(scratch)
        times.append((seconds(lambda: grader.grade(answers)), seconds(lambda: peer(new))))
    ours, theirs = map(statistics.median, zip(*times, strict=True))
    return {"konkyo_per_s": len(new) / ours, "peer_per_s": len(new) / theirs, "ratio": theirs / ours}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sheets", nargs="+")
    parser.add_argument("--question", help="by default, the first")
    parser.add_argument("--rubric")
    parser.add_argument("--marked", type=int, default=300, help="to learn from; at most half of the answers")
    parser.add_argument("--answers", type=int, help="to time; by default, all the rest")
    parser.add_argument("--model", nargs="+", default=["standard"], choices=["standard", "cascade", "reader", "quick"])
    parser.add_argument("--encoder")
    parser.add_argument("--grader", help="a model folder to time, in place of training one")
    parser.add_argument("--release", type=shlex.split, help="the command of another version, such as old/bin/konkyo")
    parser.add_argument("--repeats", type=int, default=3, help="the median counts")
    options = parser.parse_args()

    answers = [answer for sheet in options.sheets for answer in read_sheet(sheet) if answer.text.strip()]
    question = options.question or answers[0].question
    answers = [answer for answer in answers if answer.question == question]
    marked = [answer for answer in answers if answer.scores][: min(options.marked, len(answers) // 2)]
    learned = {answer.text for answer in marked}
    rest = list(dict.fromkeys(answer.text for answer in answers if answer.text not in learned))
    new = rest[: options.answers]
    unmarked = [Answer(id=f"unmarked-{row}", text=text, question=question) for row, text in enumerate(rest[len(new) :])]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for model in [None] if options.grader else options.model:
            sheet = write_sheet(scratch / "answers.jsonl", marked + unmarked if model == "cascade" else marked)
            figures, folder = {}, options.grader or scratch / model
            flags = ["--rubric", options.rubric] if options.rubric else []
            flags += ["--encoder", options.encoder] if options.encoder and model != "quick" else []
            if model:
                figures["train_s"] = training_seconds([sys.executable, "-m", "konkyo"], sheet, folder, model, flags)
            if options.release and model == "standard":
                figures["release_train_s"] = training_seconds(options.release, sheet, scratch / "old", model, flags)
                figures["train_ratio"] = figures["release_train_s"] / figures["train_s"]
            grader = Grader.load(folder)
            figures |= marking_rates(grader, marked, new, options.repeats, scratch)
            rounded = {key: round(value, 2) for key, value in figures.items()}
            print(json.dumps({"model": grader.models[question], "answers": len(new), **rounded}), flush=True)


if __name__ == "__main__":
    main()
