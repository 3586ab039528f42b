"""Time Integrated Gradients and the removal ratio on the biLSTM beside their peers, on any marked sheet.

    python bench/papers_speed.py SHEET [--question q1] [--criterion A] [--answers 64] [--epochs 10]

It trains on the first 200 marked answers, and times the next ones that it gives credit to: those that get evidence.
Times are processor seconds on one thread.
"""

import argparse
import time

import numpy as np
import torch
from captum.attr import IntegratedGradients

from konkyo import read_sheet
from konkyo._core.records import neutral_level
from konkyo._text.words import is_blank, language_of
from konkyo.metrics._evidence import removal_ratios
from konkyo.papers._specs import spec_for
from konkyo.papers._tokens import Tokens
from konkyo.papers._trained_network import Trainer
from konkyo.papers._training import LOSSES, mask_of, padded
from konkyo.scorers import Settings

CPU = torch.device("cpu")
CAPTUM_BATCH = 8


def timed(function, *arguments):
    started = time.process_time()
    return function(*arguments), time.process_time() - started


def captum_maps(classifier, answers, targets):
    """Captum's defaults, in batches sorted by length so that it pays little for padding."""
    order, maps = np.argsort([len(tokens.words) for tokens in answers]), {}
    for rows in np.split(order, range(CAPTUM_BATCH, len(order), CAPTUM_BATCH)):
        ids = [classifier.vocabulary.ids(answers[row]) for row in rows]
        signed = IntegratedGradients(classifier.network.logits).attribute(
            classifier.network.embed(padded(ids, CPU)).detach(),
            target=torch.tensor(targets[rows]),
            additional_forward_args=(mask_of(ids, CPU),),
        )
        maps |= {row: own[: len(i)].norm(dim=-1).numpy() for row, own, i in zip(rows, signed, ids, strict=True)}
    return [maps[row] for row in range(len(answers))]


@torch.no_grad()
def plain_removal_ratios(classifier, answers, maps, stop_at_change):
    ratios = []
    for tokens, weights in zip(answers, maps, strict=True):
        ids = [classifier.vocabulary.ids(tokens)]
        vectors, mask = classifier.network.embed(padded(ids, CPU)), mask_of(ids, CPU)
        label, ratio = classifier.network.logits(vectors, mask).argmax(), 1.0
        for count, word in enumerate(np.argsort(-weights, kind="stable"), 1):
            vectors[0, word] = 0
            if classifier.network.logits(vectors, mask).argmax() != label:
                ratio = min(ratio, count / len(weights))
                if stop_at_change:
                    break
        ratios.append(ratio)
    return ratios


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sheet")
    parser.add_argument("--question")
    parser.add_argument("--criterion")
    parser.add_argument("--answers", type=int, default=64)
    parser.add_argument("--epochs", type=int, default=10)
    options = parser.parse_args()
    torch.set_num_threads(1)

    marked = [answer for answer in read_sheet(options.sheet) if answer.scores and not is_blank(answer.text)]
    question = options.question or marked[0].question
    name = options.criterion or next(iter(next(a for a in marked if a.question == question).scores))
    marked = list({a.text: a for a in marked if a.question == question and name in a.scores}.values())
    language, levels = language_of(a.text for a in marked), tuple(sorted({a.scores[name] for a in marked}))
    tokens, split = [Tokens.of(answer, language, "unidic") for answer in marked], min(200, len(marked) // 2)
    spec = spec_for("bilstm-attention", Settings(as_published=True, epochs=options.epochs))
    classifier = Trainer(spec=spec, criterion=name, levels=levels, loss=LOSSES["attn"]).learn(tokens[:split])
    chosen = classifier.probabilities(tokens[split:]).argmax(1)
    rows = np.flatnonzero(np.array(levels)[chosen] != neutral_level(levels))[: options.answers]
    if not len(rows):
        parser.error("The model gives no answer credit. Raise --epochs.")
    answers, targets = [tokens[split + row] for row in rows], chosen[rows]
    print(f"{question} / {name}: {len(answers)} answers of {np.mean([len(a.words) for a in answers]):.0f} words")

    ours, our_time = timed(classifier.maps, answers, targets, "integrated-gradients")
    theirs, their_time = timed(captum_maps, classifier, answers, targets)
    cosines = [a @ b / np.linalg.norm(a) / np.linalg.norm(b) for a, b in zip(ours, theirs, strict=True)]
    print(
        f"Integrated Gradients: {our_time:.2f} s; Captum {their_time:.2f} s; "
        f"{their_time / our_time:.1f} times as fast; mean cosine {np.mean(cosines):.4f}, least {min(cosines):.4f}"
    )

    maps = [weights[:-1] for weights in ours]
    ratios, our_time = timed(
        removal_ratios, maps, lambda owners, keeps: classifier.probabilities([answers[i] for i in owners], keeps)
    )
    for stop, peer in ((False, "a pass for each masked word"), (True, "the same, stopping at the change")):
        plain, their_time = timed(plain_removal_ratios, classifier, answers, maps, stop)
        print(
            f"Removal ratio (mean {ratios.mean():.3f}): {our_time:.2f} s; {peer} {their_time:.2f} s; "
            f"{their_time / our_time:.1f} times as fast; {np.sum(ratios == plain)} of {len(plain)} values the same"
        )


if __name__ == "__main__":
    main()
