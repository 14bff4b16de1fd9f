import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense
from transformers import PreTrainedModel

from grading.common.errors import UserError
from grading.training.encoders.backbone import PACKABLE
from grading.training.encoders.batching import batches_by_length, lay_out
from grading.training.encoders.download import fetch
from grading.training.encoders.encoder import Encoder
from grading.values.settings import MINILM
from tests.support.tiny import build_tiny_encoder

TEXTS = ["a", "gout", "acute gouty arthritis", "not septic arthritis, " * 4, "mi", "ab " * 200] * 2


def tokens(encoder, texts=TEXTS):
    return [reading.tokens for reading in encoder.read(texts)]


def assert_embeds_like_stock(folder, **how):
    encoder = Encoder.load(folder)
    expected = SentenceTransformer(str(folder), device="cpu").encode(TEXTS, normalize_embeddings=True, **how)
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


@pytest.mark.parametrize("pooling", ["cls", "max", "lasttoken", "weightedmean", ["cls", "mean"]])
def test_a_folder_saved_by_sentence_transformers_keeps_its_pooling_and_length(tmp_path, pooling):
    stock = SentenceTransformer(str(build_tiny_encoder(tmp_path / "tiny", pooling=pooling)), device="cpu")
    stock.max_seq_length = 20
    stock.save(str(tmp_path / "stock"), create_model_card=False)
    encoder = assert_embeds_like_stock(tmp_path / "stock")
    assert encoder.max_length == 20


@pytest.mark.parametrize("include_prompt", [True, False])
def test_a_models_own_prompt_and_layers_apply_and_are_saved(tiny_encoder, tmp_path, include_prompt):
    stock = SentenceTransformer(
        str(tiny_encoder), device="cpu", prompts={"alike": "say: "}, default_prompt_name="alike"
    )
    stock[1].include_prompt = include_prompt
    stock.append(Dense(32, 8))
    stock.save(str(tmp_path / "stock"), create_model_card=False)
    encoder = assert_embeds_like_stock(tmp_path / "stock")
    encoder.save(tmp_path / "ours")
    saved = assert_embeds_like_stock(tmp_path / "ours")
    np.testing.assert_array_equal(saved.embed(tokens(saved)), encoder.embed(tokens(encoder)))


@pytest.mark.parametrize(
    ("path", "prompts", "expected"),
    [
        ("models--intfloat--e5-small-v2/snapshots/abc", {}, "query: "),
        ("intfloat--multilingual-e5-large", {}, "query: "),
        ("my-e5-small-model/scorer/encoder", {}, ""),
        ("both-sides", {"query": "q: ", "document": "d: "}, "q: "),
        ("queries-only", {"query": "find passages on: "}, ""),
    ],
)
def test_a_model_that_needs_a_prefix_gets_it(tiny_encoder, tmp_path, path, prompts, expected):
    stock = SentenceTransformer(str(tiny_encoder), device="cpu", prompts=prompts)
    stock.save(str(tmp_path / path), create_model_card=False)
    assert_embeds_like_stock(tmp_path / path, prompt=expected).save(tmp_path / "saved")
    assert Encoder.load(tmp_path / "saved").prompt == expected


def test_no_model_may_fetch_code(tiny_encoder, tmp_path, monkeypatch):
    folder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    asking = {"use_kernels": True, "attn_implementation": "someone/kernel", "trust_remote_code": True}
    (folder / "sentence_bert_config.json").write_text(json.dumps({"model_kwargs": asking}))
    asked, original = [], PreTrainedModel.from_pretrained.__func__

    def recorded(cls, *arguments, **options):
        asked.append(
            (options.get("use_kernels"), options["attn_implementation"], options.get("trust_remote_code"))
        )
        return original(cls, *arguments, **options)

    monkeypatch.setattr(PreTrainedModel, "from_pretrained", classmethod(recorded))
    Encoder.load(folder)
    assert asked and all(
        kernels is False and "/" not in attention and not code for kernels, attention, code in asked
    )


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="reads Linux's list of mapped files")
def test_a_loaded_encoder_keeps_no_file_mapped(tiny_encoder, tmp_path):
    encoder = Encoder.load(shutil.copytree(tiny_encoder, tmp_path / "encoder"))
    assert str(tmp_path) not in Path("/proc/self/maps").read_text()
    assert np.isfinite(encoder.embed(tokens(encoder))).all()


def test_a_plain_transformers_folder_reads_up_to_its_last_position(tmp_path):
    folder = build_tiny_encoder(tmp_path, architecture="roberta")
    for name in ("modules.json", "sentence_bert_config.json"):
        (folder / name).unlink()
    shutil.rmtree(folder / "1_Pooling")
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


def with_module(kind):
    def spoil(folder):
        modules = json.loads((folder / "modules.json").read_text())
        (folder / "modules.json").write_text(
            json.dumps([*modules, {"name": "2", "type": kind, "path": "2_More"}])
        )

    return spoil


@pytest.mark.parametrize(
    "spoil",
    [
        only_pickled_weights,
        missing_weights,
        with_module("sentence_transformers.models.Dense"),
        with_module("own_code.Pooling"),
        lambda folder: (folder / "modules.json").unlink(),
        lambda folder: shutil.rmtree(folder / "1_Pooling"),
        lambda folder: (folder / "tokenizer.json").unlink(),
        lambda folder: (folder / "config.json").unlink(),
        lambda folder: (folder / "model.safetensors").write_bytes(b"cut short"),
    ],
)
def test_a_folder_that_would_embed_wrongly_is_refused(tiny_encoder, tmp_path, spoil):
    folder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    spoil(folder)
    with pytest.raises(UserError, match="cannot be used"):
        Encoder.load(folder)


@pytest.mark.parametrize(("padded", "expected"), [(True, [[1, 3], [0], [2]]), (False, [[1, 3, 0], [2]])])
def test_a_batch_keeps_within_its_tokens(padded, expected):
    sequences = [(7,) * length for length in [5, 2, 6, 3]]
    assert list(batches_by_length(sequences, 10, padded=padded)) == expected
