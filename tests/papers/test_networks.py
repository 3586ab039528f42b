import math

import numpy as np
import pytest
import torch
from torch import nn

from konkyo.papers._networks import BayesianLayer, FrozenEmbedding, LearnedEmbedding, Network, NetworkOutput, shifts
from konkyo.papers._specs import SPECS
from konkyo.papers._training import (
    LOSSES,
    Batch,
    Example,
    Loss,
    Schedule,
    accumulate_gradient,
    folds_of,
    length_buckets,
    summed_loss,
    train,
    train_dev_test,
)

CPU = torch.device("cpu")
EXAMPLES = [
    Example(np.array([2, 3, 4, 1]), 1, np.array([False, True, True])),
    Example(np.array([5, 1]), 0, np.array([False])),
    Example(np.array([4, 2, 1]), 1),
]


def untrained(name="bilstm-attention"):
    torch.manual_seed(0)
    return SPECS[name].network(LearnedEmbedding(5, 4), 4, 2).double().eval()


@pytest.mark.parametrize("name", SPECS)
def test_padding_changes_nothing(name):
    network, vectors = untrained(name), torch.randn(2, 7, 4, dtype=torch.double)
    mask = torch.arange(7) < torch.tensor([[7], [2]])
    together, alone = network.read(vectors, mask), network.read(vectors[1:, :2], mask[1:, :2])
    torch.testing.assert_close(together.logits[1:], alone.logits)
    torch.testing.assert_close(
        network.draws(vectors, mask, [1, 2])[1:], network.draws(vectors[1:, :2], mask[1:, :2], [2])
    )
    assert (together.attention is not None) == network.attends
    if network.attends:
        torch.testing.assert_close(together.attention[1:], nn.functional.pad(alone.attention, (0, 5)))


def test_the_two_lstms_are_a_bidirectional_one_summed():
    network, vectors = untrained(), torch.randn(1, 5, 4, dtype=torch.double)
    both = nn.LSTM(4, 300, batch_first=True, bidirectional=True).double()
    backwards = {f"{name}_reverse": weights for name, weights in network.backwards.state_dict().items()}
    both.load_state_dict(network.forwards.state_dict() | backwards)
    mask = torch.ones(1, 5, dtype=torch.bool)
    pooled, _ = network.attention(sum(both(vectors)[0].chunk(2, -1)), mask)
    torch.testing.assert_close(network.logits(vectors, mask), network.output(pooled))


@pytest.mark.parametrize("convolution", [True, False])
def test_local_reparameterisation_matches_weight_sampling(convolution):
    torch.manual_seed(0)
    layer, count = BayesianLayer(nn.Conv1d(2, 3, 2) if convolution else nn.Linear(4, 3)).requires_grad_(False), 40_000
    layer.log_alpha.uniform_(-2, 1)
    inputs, means = torch.randn(1, *layer.log_alpha.shape[1:]), layer.mean.weight
    local = layer(inputs.expand(count, *inputs.shape[1:])).flatten(1)
    weights = means + means.abs() * (layer.log_alpha / 2).exp() * torch.randn(count, *means.shape)
    sampled = (weights * inputs).flatten(2).sum(2) + layer.mean.bias
    torch.testing.assert_close(local.mean(0), sampled.mean(0), atol=0.03, rtol=0)
    torch.testing.assert_close(local.var(0), sampled.var(0), atol=0, rtol=0.04)


def test_the_kl_term():
    layer = BayesianLayer(nn.Linear(4, 3))
    assert layer.divergence().item() == pytest.approx(12 / 2 * math.log(1 + math.exp(5)))


def test_the_bayesian_cnn_draws_in_eval_mode_what_it_samples_in_training():
    network, vectors, mask = untrained("bayesian-cnn"), torch.randn(1, 3, 4).double(), torch.ones(1, 3).bool()
    with torch.no_grad():
        for layer in network.filters:
            layer.log_alpha.fill_(3)
        drawn = network.draws(vectors.expand(40, -1, -1), mask.expand(40, -1), range(40))
        sampled = network.train().logits(vectors.expand(1200, -1, -1), mask.expand(1200, -1))
    assert drawn.shape == (40, 30, 2)
    torch.testing.assert_close(drawn.mean((0, 1)), sampled.mean(0), atol=0.2 * sampled.std(0).max(), rtol=0)
    torch.testing.assert_close(drawn.std((0, 1)), sampled.std(0), atol=0, rtol=0.1)


def test_gold_maps():
    assert [example.gold.tolist() for example in EXAMPLES] == [[0, 0.5, 0.5, 0], [0, 1], [0, 0, 0]]


def test_the_attention_loss_is_squared_error_on_annotated_answers():
    network, batch = untrained(), Batch.of(EXAMPLES, CPU)
    nn.init.zeros_(network.attention.rate[2].weight)
    added = summed_loss(network, batch, LOSSES["attn"]) - summed_loss(network, batch, LOSSES["uns"])
    assert added.item() == pytest.approx(4 * 0.25**2 + 2 * 0.5**2)


@pytest.mark.parametrize("name", ["bilstm-attention", "lstm-attention", "bayesian-cnn"])
def test_the_gradient_loss_back_propagates_to_the_weights(name):
    network, batch = untrained(name), Batch.of(EXAMPLES, CPU)

    def term():
        return summed_loss(network, batch, Loss(points=3, sampled=False)) - summed_loss(network, batch, Loss())

    term().backward()
    moved = [weights for weights in network.parameters() if weights.grad is not None]
    length = math.sqrt(sum(weights.grad.square().sum() for weights in moved))
    values = []
    for step in (1e-7, -2e-7):
        for weights in moved:
            weights.data += step * weights.grad / length
        values.append(term().item())
    assert length > 0.01
    assert (values[0] - values[1]) / 2e-7 == pytest.approx(length, rel=1e-3)


def test_length_buckets_leave_the_gradient_as_it_is():
    network, examples = untrained(), [Example(np.arange(1, 7), 0)] * 10 + EXAMPLES[1:] * 5
    assert len(list(length_buckets([len(example.ids) for example in examples], 4096))) == 2
    accumulate_gradient(network, examples, LOSSES["attn"])
    whole = summed_loss(network, Batch.of(examples, CPU), LOSSES["attn"]) / len(examples)
    expected = torch.autograd.grad(whole, list(network.parameters()))
    torch.testing.assert_close(tuple(weights.grad for weights in network.parameters()), expected)


def test_length_buckets_keep_to_their_limit():
    assert list(length_buckets([5, 100, 5, 5], most_tokens=20, copies=2)) == [[1], [0, 2], [3]]


def test_training_keeps_the_best_epoch():
    network, ratings, seen = untrained(), iter([0.1, 0.7, 0.7, 0.3]), []

    def judge():
        seen.append(network.output.bias.tolist())
        return next(ratings)

    train(network, EXAMPLES, Loss(), Schedule(optimiser="rmsprop", epochs=4, batch_size=2), judge)
    assert network.output.bias.tolist() == seen[2] != seen[3]


def test_pretrained_vectors_are_frozen_and_not_stored():
    embedding = FrozenEmbedding(torch.tensor([[1.0, 2], [3, 4]]))
    assert embedding(torch.tensor([3, 0, 1])).tolist() == [[3, 4], [0, 0], embedding.dummy.tolist()]
    assert list(embedding.state_dict()) == ["dummy"]


@pytest.mark.parametrize(("count", "sizes"), [(900, [200, 100, 200]), (500, [200, 100, 200]), (50, [20, 10, 20])])
def test_the_split(count, sizes):
    parts = train_dev_test(count, 0)
    assert [len(part) for part in parts] == sizes
    assert len(set(np.concatenate(parts))) == sum(sizes)


def test_folds_share_the_rare_scores():
    folds = folds_of([0] * 20 + [1] * 5, 5, seed=3)
    assert sorted(folds[20:]) == [0, 1, 2, 3, 4]
    assert np.bincount(folds).tolist() == [5] * 5


def test_doubt_about_words_matches_sampling_their_vectors():
    class Bag(Network):
        def read(self, vectors, mask):
            return NetworkOutput(((vectors * mask[..., None]) @ slopes).sum(1), None)

    torch.manual_seed(0)
    slopes, vectors, widths = torch.randn(4, 3), torch.randn(1, 3, 4), torch.tensor([[2.0, 0.5, 0]])
    network, mask = Bag(nn.Identity()), torch.ones(1, 3).bool()
    drawn = shifts(network, vectors, mask, widths, [0], (20_000, 3))[0]
    sampled = network.logits(torch.randn(20_000, 3, 4) * widths[..., None], mask)
    unit = network.logits(torch.randn(20_000, 3, 4), mask)
    sampled, unit = (logits - logits.mean(1, keepdim=True) for logits in (sampled, unit))
    torch.testing.assert_close(drawn.T.cov(), sampled.T.cov() / unit.var(), atol=0.08, rtol=0.05)
    assert drawn.mean(0).abs().max() < 1e-5
