"""The encoder's own layers, with transformers as the oracle, and the int8 in which they may work."""

import json

import pytest
import torch
import transformers
from english import english_answers

from konkyo import Grader, InputError
from konkyo.scorers import _layers as arithmetic
from konkyo.scorers._layers import stack_of

TINY = {"vocab_size": 50, "hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 64}


def network(kind):
    torch.manual_seed(0)
    model = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(kind, initializer_range=0.1, **TINY))
    return model.eval().requires_grad_(False)


def texts(model):
    return [model.get_input_embeddings()(torch.arange(2, 2 + length)) for length in (3, 7, 7, 20)]


@pytest.mark.parametrize(("kind", "can_be_cut"), [("bert", True), ("xlm-roberta", True), ("electra", False)])
def test_unpadded_texts_give_the_states_of_transformers(kind, can_be_cut):
    model = network(kind)
    stack = stack_of(model)
    assert stack.can_be_cut == can_be_cut
    for vectors, found in zip(texts(model), stack.run(texts(model), 0, [2, 3]), strict=True):
        expected = model(inputs_embeds=vectors[None], output_hidden_states=True).hidden_states
        assert torch.allclose(found, torch.stack(expected[2:], dim=2)[0], atol=1e-4)


@pytest.mark.parametrize("how", ["float32", "int8"])
def test_a_pass_may_stop_and_go_on_and_no_text_affects_another(how):
    model = network("bert")
    stack = stack_of(model).variant(how)
    whole, lower = stack.run(texts(model), 0, [3]), stack.run(texts(model), 0, [1])
    for together, states in zip(whole, lower, strict=True):
        assert torch.allclose(stack.run([states[:, 0]], 1, [3])[0], together, atol=1e-5)


def test_int8_survives_a_huge_channel_and_gives_the_same_without_the_instructions(monkeypatch):
    torch.manual_seed(0)
    gain, shift = torch.ones(64), torch.zeros(64)
    gain[5], shift[9] = 80, 200
    rows, matrix, bias = torch.randn(40, 64) * gain + shift, torch.randn(16, 64) / gain, torch.randn(16)
    matrix[:, 9] /= 200
    exact, rounded = rows @ matrix.T + bias, arithmetic.affine([(matrix, bias)], "int8", (gain, shift))(rows)
    assert 0 < (rounded - exact).norm() < 0.02 * exact.norm()
    monkeypatch.setattr(arithmetic, "_has_exact_integers", lambda: False)
    assert torch.equal(arithmetic.affine([(matrix, bias)], "int8", (gain, shift))(rows), rounded)


def test_bfloat16_gives_each_weight_nearly_the_gradient_that_floats_give():
    model, gradients = network("bert"), {}
    for how in ("float32", "bfloat16"):
        own = {name: weight.clone().requires_grad_() for name, weight in stack_of(model).weights(0, 3).items()}
        states = torch.cat(stack_of(model).variant(how, own).run(texts(model), 0, [3]))
        assert states.dtype == torch.float32
        gradients[how] = torch.cat([g.flatten() for g in torch.autograd.grad(states[..., 0].sum(), [*own.values()])])
    assert 0 < (gradients["bfloat16"] - gradients["float32"]).norm() < 0.02 * gradients["float32"].norm()


def test_a_model_marks_in_the_arithmetic_that_calibrated_it(encoder_folder, tmp_path, monkeypatch):
    new, results = [answer.text for answer in english_answers(10, seed=3)], {}
    monkeypatch.setattr("konkyo.scorers._standard.pooling.best_arithmetic", lambda device: how)
    for how in ("int8", "float32"):
        grader = Grader.fit(english_answers(40), encoder=encoder_folder)
        grader.save(tmp_path / how)
        results[how] = json.dumps([result.to_record() for result in grader.predict(new)])
    assert results["int8"] != results["float32"]
    assert json.dumps([result.to_record() for result in Grader.load(tmp_path / "int8").predict(new)]) == results["int8"]


def test_the_user_may_ask_for_float32(monkeypatch):
    monkeypatch.setenv("KONKYO_ARITHMETIC", "float32")
    assert arithmetic.best_arithmetic(torch.device("cpu")) == "float32"
    assert arithmetic.learning_arithmetic(torch.device("cpu")) == "float32"
    monkeypatch.setenv("KONKYO_ARITHMETIC", "fp32")
    with pytest.raises(InputError, match="auto or float32"):
        arithmetic.best_arithmetic(torch.device("cpu"))
