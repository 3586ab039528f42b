"""Time Konkyo's grading beside its peers, in one run, on the distinct answers of any sheet. Start-up is left out.

    python bench/speed.py SHEET [MORE SHEETS] [--question q1] [--marked 300] [--model quick | --grader FOLDER]

`quick` stands beside a scikit-learn character n-gram pipeline that gives scores only. `standard` and `cascade` stand
beside one length-sorted fp32 pass of its encoder in transformers. Konkyo's time includes evidence, guards and
routing.
"""

import argparse
import json
import time
from collections.abc import Callable

from public import is_japanese

from konkyo import Answer, Grader, read_sheet

Peer = Callable[[list[str]], object]


def ngram_pipeline(marked: list[Answer]) -> Peer:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline

    texts, criteria = [answer.text for answer in marked], list(marked[0].scores)
    sizes = (1, 4) if is_japanese("".join(texts)) else (2, 6)
    pipeline = make_pipeline(TfidfVectorizer(analyzer="char", ngram_range=sizes, sublinear_tf=True), Ridge())
    predict: Peer = pipeline.fit(
        texts, [[answer.scores.get(name, 0) for name in criteria] for answer in marked]
    ).predict
    return predict


def encoder_pass(name: str) -> Peer:
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModel.from_pretrained(name).eval()

    @torch.inference_mode()
    def encode(texts: list[str]) -> None:
        ids = sorted(tokenizer(texts, truncation=True, max_length=512)["input_ids"], key=len)
        for start in range(0, len(ids), 32):
            model(**tokenizer.pad({"input_ids": ids[start : start + 32]}, return_tensors="pt"))

    return encode


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sheets", nargs="+")
    parser.add_argument("--question", help="by default, the first")
    parser.add_argument("--marked", type=int, default=300)
    parser.add_argument("--model", default="standard", choices=["standard", "cascade", "quick"])
    parser.add_argument("--encoder", default="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
    parser.add_argument("--grader", help="a model folder to time, in place of training one")
    parser.add_argument("--repeats", type=int, default=3, help="the two take turns, and each keeps its best time")
    options = parser.parse_args()

    answers = [answer for sheet in options.sheets for answer in read_sheet(sheet) if answer.text.strip()]
    question = options.question or answers[0].question
    answers = [answer for answer in answers if answer.question == question]
    marked = [answer for answer in answers if answer.scores][: options.marked]
    own = {} if options.model == "quick" else {"encoder": options.encoder}
    grader = Grader.load(options.grader) if options.grader else Grader.fit(marked, model=options.model, **own)
    texts = list(dict.fromkeys(answer.text for answer in answers))
    unmarked = [Answer(text=text, question=question) for text in texts]
    peer = ngram_pipeline(marked) if grader.model == "quick" else encoder_pass(options.encoder)

    grader.grade(unmarked[:20])
    peer(texts[:20])
    times = [(seconds(lambda: grader.grade(unmarked)), seconds(lambda: peer(texts))) for _ in range(options.repeats)]
    ours, theirs = map(min, zip(*times, strict=True))
    figures = {"konkyo_per_s": len(texts) / ours, "peer_per_s": len(texts) / theirs, "ratio": theirs / ours}
    print(json.dumps({"model": grader.model, "answers": len(texts)} | {k: round(v, 2) for k, v in figures.items()}))


if __name__ == "__main__":
    main()
