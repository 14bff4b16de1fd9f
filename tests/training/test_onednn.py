import pytest
import torch

from grading.training import onednn
from grading.training.device import Device
from grading.training.encoders.catalogue import Shape
from grading.training.encoders.encoder import Encoder
from grading.training.encoders.random_encoder import write_random_encoder

pytestmark = pytest.mark.skipif(not onednn.IS_USED, reason="oneDNN is used on x86-64 only")


@pytest.mark.parametrize(("bias", "frozen"), [(True, False), (False, False), (True, True)])
def test_a_linear_layer_and_its_gradients_are_those_of_torch(bias, frozen, monkeypatch):
    monkeypatch.setattr(onednn, "TRAINS_FASTER", True)
    layer = torch.nn.Linear(256, 300, bias=bias).requires_grad_(not frozen)
    inputs = torch.randn(3, 5, 512, requires_grad=True)
    learning = [inputs] if frozen else [inputs, *layer.parameters()]
    theirs = layer(inputs[:, 1:, ::2])
    with Device("cpu").precision():
        ours = layer(inputs[:, 1:, ::2])
    assert ours.grad_fn.name() == "_LinearBackward"
    for use in (lambda result: result.sum(), lambda result: result.transpose(0, 2).sin()[7:].sum()):
        found, expected = (
            [result, *torch.autograd.grad(use(result), learning, retain_graph=True)]
            for result in (ours, theirs)
        )
        torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)


def test_training_keeps_to_torchs_own_arithmetic_where_that_is_faster(monkeypatch):
    monkeypatch.setattr(onednn, "TRAINS_FASTER", False)
    with Device("cpu").precision():
        assert torch.nn.Linear(256, 300)(torch.randn(3, 256)).grad_fn.name() == "AddmmBackward0"


def test_embeddings_follow_the_weights_as_they_learn(tmp_path):
    encoder = Encoder.load(write_random_encoder(tmp_path, Shape(1, 384), []), Device("cpu"))
    sequences = [(2, 40, 3), (2, 41, 42, 43, 3)]
    before = encoder.embed(sequences)
    with encoder.learning(dropout=False):
        encoder.network.encoder.layer[0].output.dense.weight.data *= 5
    after = encoder.embed(sequences)
    assert abs(after - before).max() > 0.01
    torch.testing.assert_close(torch.from_numpy(after), encoder.forward(sequences).detach())
