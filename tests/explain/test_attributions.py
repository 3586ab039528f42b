import captum.attr
import numpy as np
import pytest
import torch

from konkyo.explain._attributions import (
    attributions,
    checked_integrated_map,
    feature_map,
    normalised_norms,
    sampled_path,
)
from konkyo.explain._explanation import best_threshold, flagged, threshold_for_share
from konkyo.papers._networks import LearnedEmbedding
from konkyo.papers._specs import SPECS

MASK = torch.tensor([[True] * 4, [True, True, False, False]])
TARGETS = torch.tensor([2, 0])
IG = "integrated-gradients"


def network_and_vectors(name="bilstm-attention"):
    torch.manual_seed(0)
    network = SPECS[name].network(LearnedEmbedding(5, 3), 3, 3).double().eval()
    return network, 3 * torch.randn(2, 4, 3, dtype=torch.double)


@pytest.mark.parametrize("name", SPECS)
@pytest.mark.parametrize(
    ("method", "peer", "options"),
    [
        ("saliency", captum.attr.Saliency, {"abs": False}),
        ("input-x-gradient", captum.attr.InputXGradient, {}),
        (IG, captum.attr.IntegratedGradients, {}),
    ],
)
def test_attributions_agree_with_captum(name, method, peer, options):
    network, vectors = network_and_vectors(name)
    theirs = peer(network.logits).attribute(
        vectors.clone().requires_grad_(), target=TARGETS, additional_forward_args=(MASK,), **options
    )
    torch.testing.assert_close(attributions(network.logits, vectors, MASK, TARGETS, method), theirs.detach())
    norms = theirs.detach().norm(dim=-1)
    found = feature_map(network.logits, vectors, MASK, TARGETS, method)
    torch.testing.assert_close(found, norms / norms.sum(1, keepdim=True))
    assert found[1, 2:].tolist() == [0, 0]


@pytest.mark.parametrize("objective", ["logit", "loss"])
def test_signed_integrated_gradients_are_complete(objective):
    network, vectors = network_and_vectors()

    def value(inputs):
        logits = network.logits(inputs, MASK).detach()
        return (logits if objective == "logit" else -logits.log_softmax(1))[[0, 1], TARGETS]

    signed = attributions(network.logits, vectors, MASK, TARGETS, IG, objective=objective)
    torch.testing.assert_close(signed.sum((1, 2)), value(vectors) - value(0 * vectors), rtol=1e-6, atol=1e-10)


def test_only_an_answer_whose_integral_is_rough_takes_every_point():
    def read(inputs, mask):
        return torch.tanh(inputs.sum(2) - 20).sum(1, keepdim=True) + inputs.sum((1, 2))[:, None] / 100

    # The second row passes through tanh's step, which falls between 12 points.
    vectors, targets = torch.tensor([[[1.0], [2.0]], [[40.0], [3.0]]], dtype=torch.float64), torch.zeros(2, dtype=int)
    mask = torch.ones(2, 2, dtype=torch.bool)
    few, many = (feature_map(read, vectors, mask, targets, IG, points=points) for points in (12, 50))
    assert not torch.allclose(few[1], many[1], atol=1e-3)
    torch.testing.assert_close(checked_integrated_map(read, vectors, mask, targets), torch.stack([few[0], many[1]]))


def test_a_memory_limit_changes_nothing():
    network, vectors = network_and_vectors()
    sizes = []

    def read(inputs, mask):
        sizes.append(mask.numel())
        return network.logits(inputs, mask)

    limited = feature_map(read, vectors, MASK, TARGETS, IG, points=7, tokens_at_once=12)
    torch.testing.assert_close(limited, feature_map(network.logits, vectors, MASK, TARGETS, IG, points=7))
    assert max(sizes) == 12


def test_sampled_points_give_the_integral_on_average():
    torch.manual_seed(0)
    vectors, mask = torch.full((4000, 1, 1), 2.0), torch.ones(4000, 1, dtype=torch.bool)
    targets, path = torch.zeros(4000, dtype=torch.long), sampled_path(1, 4000)
    signed = attributions(lambda inputs, _: inputs[:, 0] ** 3, vectors, mask, targets, IG, points=path)
    assert signed.mean().item() == pytest.approx(2**3, abs=0.3)


def test_the_second_derivative_passes_a_gradient_check():
    network, vectors = network_and_vectors()

    def found(inputs):
        return feature_map(network.logits, inputs, MASK, TARGETS, IG, points=3, differentiable=True)

    assert torch.autograd.gradcheck(found, vectors.requires_grad_(), fast_mode=True)


def test_a_zero_vector_has_a_finite_derivative():
    signed = torch.zeros(1, 2, 3, requires_grad=True)
    normalised_norms(signed, torch.ones(1, 2, dtype=torch.bool))[0, 0].backward()
    assert signed.grad.isfinite().all()


def test_the_span_rule_is_absolute_and_strict():
    weights = np.array([0.5, 0.25, 0.25, 0])
    assert flagged(weights, 0.25).tolist() == [True, False, False, False]
    assert flagged(weights, 0.251).tolist() == [True, True, True, False]
    assert flagged(weights, 1).tolist() == [True, True, True, False]


def test_the_threshold_is_tuned_with_the_dummy_token_in_the_maximum():
    # The second answer has no evidence, and its dummy token, which comes last, keeps its words from being flagged.
    maps = [np.array([0.5, 0.3995, 0.1, 0.0005]), np.array([0.1, 0.1, 0.8])]
    assert best_threshold(maps, [np.array([1, 1, 0]), np.array([0, 0])]) == 0.101
    assert threshold_for_share(maps[:1], 0.75) == 0.401
