import numpy as np
import pytest
import torch
from transformers import AutoTokenizer

from grading.common.errors import UserError
from grading.training.adaptation import loop
from grading.training.adaptation.blocks import Blocks
from grading.training.adaptation.network import MaskedModel
from grading.training.device import Device
from tests.support.tiny import build_tiny_encoder

PARAGRAPHS = [f"Note {number}: the sixth nerve abducts the eye. [SEP]" for number in range(150)]
CPU = Device("cpu")


@pytest.fixture(scope="module")
def tokenizer(tiny_encoder):
    return AutoTokenizer.from_pretrained(tiny_encoder)


@pytest.fixture(scope="module")
def blocks(tokenizer):
    return Blocks.cut(PARAGRAPHS, tokenizer, 128, np.random.default_rng(0))


@pytest.mark.parametrize("seed", range(8))
def test_every_token_is_trained_on_or_held_out_and_never_both(seed):
    class Numbering:
        cls_token_id, sep_token_id, mask_token_id, unk_token_id = all_special_ids = (0, 1, 2, 3)

        def __call__(self, texts, **options):
            return {"input_ids": [range(4, 60), range(60, 87)]}

        def __len__(self):
            return 87

    blocks = Blocks.cut(["a", "b"], Numbering(), 12, np.random.default_rng(seed))
    trained, held = set(blocks.training[:, 1:-1].flat), set(blocks.held_out[:, 1:-1].flat)
    assert trained | held == set(range(4, 87))
    assert held and not trained & held
    assert blocks.tokens - blocks.held_out_tokens == len(trained)


def test_control_tokens_stand_only_at_the_ends(blocks, tokenizer):
    assert set(blocks.training[:, 0]) == {tokenizer.cls_token_id}
    assert set(blocks.training[:, -1]) == {tokenizer.sep_token_id}
    assert not np.isin(blocks.training[:, 1:-1], tokenizer.all_special_ids).any()


def test_masking_follows_the_bert_paper(blocks):
    rows = np.tile(blocks.training, (20, 1))
    masked = blocks.mask(rows, np.random.default_rng(0))
    chosen = np.zeros(rows.shape, dtype=bool)
    np.put_along_axis(chosen, masked.positions, True, axis=1)
    assert chosen[:, 1:-1].mean(axis=1) == pytest.approx(0.15, abs=0.005)
    assert not chosen[:, [0, -1]].any()
    assert (masked.token_ids[~chosen] == rows[~chosen]).all()
    assert (masked.token_ids[chosen] == blocks.mask_id).mean() == pytest.approx(0.8, abs=0.01)
    assert (masked.token_ids[chosen] == rows[chosen]).mean() == pytest.approx(0.1, abs=0.01)


def test_text_that_the_encoder_cannot_read_is_refused(tokenizer):
    with pytest.raises(UserError, match="multilingual"):
        Blocks.cut(["низкий сахар"] * 2000, tokenizer, 128, np.random.default_rng(0))


@pytest.mark.parametrize("architecture", ["bert", "roberta", "xlm-roberta", "distilbert", "mpnet"])
def test_the_loss_and_its_gradient_are_those_of_transformers(architecture, blocks, tmp_path):
    model = MaskedModel.load(build_tiny_encoder(tmp_path, architecture=architecture), CPU)
    rows = blocks.training[:3]
    batch = blocks.mask(rows, np.random.default_rng(0))
    labels = np.full_like(rows, -100)
    for row, positions in enumerate(batch.positions):
        labels[row, positions] = rows[row, positions]
    projected = []
    model.network.get_output_embeddings().register_forward_hook(
        lambda module, inputs, output: projected.append(output.shape[1])
    )

    ours = model.loss(batch)
    theirs = model.network(input_ids=torch.tensor(batch.token_ids), labels=torch.tensor(labels)).loss
    weights = list(model.network.parameters())
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(torch.autograd.grad(ours, weights), torch.autograd.grad(theirs, weights))
    assert projected == [19, 128]


def test_before_is_measured_with_a_trained_head_on_an_unchanged_encoder(tiny_encoder, blocks, tmp_path):
    model, untouched = MaskedModel.load(tiny_encoder, CPU), MaskedModel.load(tiny_encoder, CPU)
    compared = []

    def compare(stage, done, total):
        if "before adapting" in stage:
            parts = (each.network.base_model.state_dict() for each in (model, untouched))
            compared.append(torch.testing.assert_close(*parts, rtol=0, atol=0))

    outcome = loop.train(model, blocks, passes=1, size=8, checkpoint=tmp_path / "none", progress=compare)
    with_random_head = untouched.perplexity(blocks.mask(blocks.held_out, np.random.default_rng(0)), 8)
    assert compared
    assert outcome.perplexity_before < 0.7 * with_random_head
