"""Every network's forward and backward pass on torch's meta device, under the rules of a GPU.

Meta tensors have no values, so reading one back to the host, which would wait for a GPU, raises too.
"""

import numpy as np
import pytest
import torch
from torch.nn.functional import scaled_dot_product_attention
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from grading.common.progress import silent
from grading.model.references import gather_items
from grading.training.adaptation import loop as mlm
from grading.training.adaptation.blocks import Blocks
from grading.training.adaptation.network import MaskedModel
from grading.training.classifier import adopted, loop
from grading.training.classifier.examples import gather_examples
from grading.training.classifier.influence import weigh
from grading.training.classifier.network import LinearOnCls
from grading.training.contrastive import loop as contrastive
from grading.training.contrastive.recipes import RECIPES
from grading.training.device import Device
from grading.training.encoders.encoder import Encoder
from grading.training.encoders.pairs import read_pairs
from grading.training.optimiser import Optimiser
from tests.scorers.frames import GOUT
from tests.support.tiny import build_tiny_encoder

META = Device("meta")
ITEMS = gather_items(GOUT)


class OneDevice(TorchDispatchMode):
    """Refuses a mix of devices, and a copy from the host that waits."""

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        options = options or {}
        tensors = [leaf for leaf in tree_leaves((arguments, options)) if isinstance(leaf, torch.Tensor)]
        devices = {tensor.device.type for tensor in tensors if tensor.dim() or tensor.is_meta}
        assert len(devices) < 2, f"{operation} mixes devices"
        if devices == {"cpu"} and str(options.get("device")) == "meta":
            assert options.get("non_blocking"), f"{operation} waits for the device"
        return operation(*arguments, **options)


class GpuHabits(TorchFunctionMode):
    def __torch_function__(self, function, types, arguments=(), options=None):
        options = options or {}
        if function is scaled_dot_product_attention:
            mask = arguments[3] if len(arguments) > 3 else options.get("attn_mask")
            alone = mask is not None and mask.requires_grad and not arguments[0].requires_grad
            assert not alone, "fused attention has no gradient for the mask alone"
        if function is torch.tensor and np.ndim(arguments[0]):
            assert str(options.get("device")) != "meta", "torch.tensor waits for the device"
        return function(*arguments, **options)


@pytest.fixture(scope="module", params=["bert", "roberta", "mpnet", "distilbert"])
def folder(request, tmp_path_factory):
    return build_tiny_encoder(tmp_path_factory.mktemp("encoder"), architecture=request.param)


@pytest.fixture(autouse=True)
def steps(monkeypatch):
    """The weights that had a gradient at each step. Fused AdamW and autocast do not take the meta device."""
    taken, adam, autocast = [], torch.optim.AdamW, torch.autocast

    def unfused(groups, **options):
        optimiser = adam(groups, **options | {"fused": False})
        weights = [weight for group in optimiser.param_groups for weight in group["params"]]
        optimiser.step = lambda: taken.append([weight for weight in weights if weight.grad is not None])
        return optimiser

    monkeypatch.setattr(torch.optim, "AdamW", unfused)
    monkeypatch.setattr(torch, "autocast", lambda kind, **options: autocast("cpu", **options))
    monkeypatch.setattr(Optimiser, "check_finite", lambda self: None)
    return taken


def assert_learnt(steps):
    assert steps and all(
        weights and all(weight.grad is None and weight.is_meta for weight in weights) for weights in steps
    )


def test_the_rules_catch_what_a_gpu_would():
    there = torch.ones(1, 1, 2, 2, device="meta")
    for fault in (
        lambda: there[torch.tensor([0])],
        lambda: torch.ones(2).to("meta"),
        lambda: torch.tensor([1, 2], device="meta"),
        lambda: scaled_dot_product_attention(there, there, there, there.clone().requires_grad_()),
    ):
        with pytest.raises(AssertionError), OneDevice(), GpuHabits():
            fault()


@pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)
def test_fine_tuning_and_embedding(folder, steps, recipe):
    encoder = Encoder.load(folder, META)
    lessons = [lesson[:2] + lesson[-2:] for lesson in recipe.lessons(ITEMS, encoder.read)]
    with OneDevice(), GpuHabits():
        contrastive.fine_tune(encoder, lessons, type(recipe)(1, 1e-4), device=META, seed=0, progress=silent)
        assert encoder.encode([example.tokens for example in lessons[0]]).shape == (4, 32)
    assert_learnt(steps)


def test_a_classifier_learning_and_explaining(folder, steps):
    network = LinearOnCls.start(Encoder.load(folder, META), 2)
    examples = gather_examples(network.encoder, ITEMS)
    with OneDevice(), GpuHabits():
        loop.train(network, examples, epochs=1, learning_rate=1e-4, device=META, seed=0, progress=silent)
        pairs = [example.pair for example in examples]
        influence = weigh(network, pairs, [True, True], [True, True])[2]
    assert influence.shape == (len(pairs), max(len(pair.tokens) for pair in pairs))
    assert_learnt(steps)


def test_an_adopted_classifier_explaining(folder, monkeypatch):
    monkeypatch.setattr(adopted, "best_device", lambda: META)
    model = AutoModelForSequenceClassification.from_pretrained(folder)
    network = adopted.Adopted(model, AutoTokenizer.from_pretrained(folder))
    pairs = read_pairs(network.encoder, "what is it?", ["gout", "not gout"])
    with OneDevice(), GpuHabits():
        assert all(result.is_meta for result in weigh(network, pairs, [True, True], [True, True]))


def test_adapting(folder, steps):
    model, rng = MaskedModel.load(folder, META), np.random.default_rng(0)
    blocks = Blocks.cut(["gout is an arthritis"] * 20, AutoTokenizer.from_pretrained(folder), 32, rng)
    with OneDevice(), GpuHabits():
        optimiser = Optimiser([model.network.parameters()], META, max_norm=1.0)
        mlm._learn(model, blocks.mask(blocks.training[:4], rng), optimiser, 1e-4, size=2)
    assert_learnt(steps)
