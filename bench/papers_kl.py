"""How far the Bayesian CNN's log alphas move from their start, and how far apart, under each weight of the KL term.

python bench/papers_kl.py SHEET [--criterion A] [--epochs 10] [--weights 0.001 0.0001 0.00001]
"""

import argparse
from dataclasses import replace

import torch

from konkyo import read_sheet
from konkyo._text.words import language_of
from konkyo.papers._specs import BAYESIAN_CNN
from konkyo.papers._tokens import Tokens
from konkyo.papers._trained_network import Trainer


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sheet")
    parser.add_argument("--criterion")
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--weights", type=float, nargs="+", default=[1e-3, 1e-4, 1e-5])
    options = parser.parse_args()

    marked = [answer for answer in read_sheet(options.sheet) if answer.scores]
    name = options.criterion or next(iter(marked[0].scores))
    marked = [answer for answer in marked if answer.question == marked[0].question and name in answer.scores][:200]
    language, levels = language_of(a.text for a in marked), tuple(sorted({a.scores[name] for a in marked}))
    tokens = [Tokens.of(answer, language, "juman") for answer in marked]
    for weight in options.weights:
        schedule = replace(BAYESIAN_CNN.schedule, epochs=options.epochs, kl_weight=weight)
        trainer = Trainer(spec=replace(BAYESIAN_CNN, schedule=schedule), criterion=name, levels=levels)
        network = trainer.learn(tokens).network
        for part, layers in (("filters", network.filters), ("output", [network.output])):
            values = torch.cat([layer.log_alpha.detach().flatten() for layer in layers])
            print(f"KL weight {weight:g}, {part}: mean {values.mean():.4f}, standard deviation {values.std():.4f}")


if __name__ == "__main__":
    main()
