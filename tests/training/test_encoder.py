import json
import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from sentence_transformers import SentenceTransformer

from grading.errors import UserError
from grading.settings import MINILM
from grading.training.batching import lay_out
from grading.training.download import fetch
from grading.training.encoder import PACKABLE, Encoder
from tests.tiny import build_tiny_encoder

TEXTS = ["a", "gout", "acute gouty arthritis", "not septic arthritis, " * 4, "mi", "ab " * 200] * 2


def tokens(encoder, texts=TEXTS):
    return [reading.tokens for reading in encoder.read(texts)]


def assert_embeds_like_stock(folder):
    encoder = Encoder.load(folder)
    expected = SentenceTransformer(str(folder), device="cpu").encode(TEXTS, normalize_embeddings=True)
    np.testing.assert_allclose(encoder.embed(tokens(encoder)), expected, atol=1e-5)
    for pack in (True, False):
        trained_on = encoder.forward(tokens(encoder), pack=pack).detach().cpu()
        np.testing.assert_allclose(trained_on, expected, atol=1e-5)
    return encoder


@pytest.mark.parametrize("architecture", [*sorted(PACKABLE), "mpnet", "distilbert"])
def test_packed_and_padded_embeddings_are_those_of_sentence_transformers(tmp_path, architecture):
    encoder = assert_embeds_like_stock(build_tiny_encoder(tmp_path, architecture=architecture))
    assert encoder.packs == (architecture in PACKABLE)


def test_minilm_packs_and_reads_as_much_as_its_folder_says():
    encoder = assert_embeds_like_stock(fetch(MINILM))
    assert encoder.packs and encoder.max_length == 256


@pytest.mark.parametrize("pooling", ["cls", "max"])
def test_a_folder_saved_by_sentence_transformers_keeps_its_pooling_and_length(tmp_path, pooling):
    stock = SentenceTransformer(str(build_tiny_encoder(tmp_path / "tiny", pooling=pooling)), device="cpu")
    stock.max_seq_length = 20
    stock.save(str(tmp_path / "stock"), create_model_card=False)
    encoder = assert_embeds_like_stock(tmp_path / "stock")
    assert (encoder.pooling, encoder.max_length) == (pooling, 20)


def test_a_plain_transformers_folder_reads_up_to_its_last_position(tmp_path):
    folder = build_tiny_encoder(tmp_path, architecture="roberta")
    for name in ("modules.json", "sentence_bert_config.json"):
        (folder / name).unlink()
    encoder = Encoder.load(folder)
    assert encoder.max_length == encoder.network.config.max_position_embeddings - 2
    assert np.isfinite(encoder.embed(tokens(encoder))).all()


def test_packed_gradients_equal_padded_ones(tiny_encoder):
    encoder = Encoder.load(tiny_encoder)
    weight = encoder.network.encoder.layer[0].attention.self.value.weight
    packed, padded = (
        torch.autograd.grad(encoder.forward(tokens(encoder), pack=pack)[:, 0].sum(), weight)[0]
        for pack in (True, False)
    )
    torch.testing.assert_close(packed, padded)


def test_packing_leaves_little_padding():
    sequences = [(7,) * length for length in [3, 4, 5, 6, 9, 12, 20, 40] * 4]
    assert (lay_out(sequences, pad_id=0, pack=True).owners < 0).mean() < 0.1


def test_a_spelt_out_control_token_is_plain_text(tiny_encoder):
    encoder = Encoder.load(tiny_encoder)
    assert tokens(encoder, ["a [SEP] b"])[0].count(encoder.tokenizer.sep_token_id) == 1


def only_pickled_weights(folder):
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()


def missing_weights(folder):
    weights = load_file(folder / "model.safetensors")
    save_file({name: weights[name].clone() for name in weights if ".1." not in name}, folder / "fewer")
    (folder / "fewer").replace(folder / "model.safetensors")


def dense_layer(folder):
    (folder / "modules.json").write_text(json.dumps([{"type": "models.Dense", "path": "2_Dense"}]))


@pytest.mark.parametrize(
    "spoil",
    [
        only_pickled_weights,
        missing_weights,
        dense_layer,
        lambda folder: (folder / "tokenizer.json").unlink(),
        lambda folder: (folder / "config.json").unlink(),
        lambda folder: (folder / "model.safetensors").write_bytes(b"cut short"),
        lambda folder: (folder / "1_Pooling/config.json").write_text('{"pooling_mode": "lasttoken"}'),
    ],
)
def test_a_folder_that_would_embed_wrongly_is_refused(tiny_encoder, tmp_path, spoil):
    folder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    spoil(folder)
    with pytest.raises(UserError, match="cannot be used"):
        Encoder.load(folder)
