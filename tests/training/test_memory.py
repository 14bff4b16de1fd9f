import numpy as np
import pytest
import torch

from grading.common.errors import UserError
from grading.model.fitted import Model
from grading.training import memory
from grading.training.device import FLOAT32_VARIABLE
from grading.training.encoders.encoder import Encoder
from grading.training.memory import with_smaller_batches
from grading.values.settings import Settings
from tests.scorers.frames import GOUT, asked


def test_the_size_halves_until_it_fits():
    tried = []

    def attempt(size):
        tried.append(size)
        if size > 5:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return f"done with {size}"

    assert with_smaller_batches(attempt, 16) == "done with 4"
    assert tried == [16, 8, 4]


def test_a_real_failure_to_allocate_is_explained():
    with pytest.raises(UserError, match=r"ran out of memory.*smaller encoder"):
        with_smaller_batches(lambda size: torch.empty(size * 2**55, dtype=torch.uint8), 2)


def test_a_full_gpu_is_not_called_a_bad_folder(tiny_encoder, monkeypatch):
    def full(*arguments, **options):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 90.00 MiB")

    monkeypatch.setattr(torch.nn.Module, "to", full)
    with pytest.raises(UserError, match=r"^The GPU ran out of memory.*processor"):
        Encoder.load(tiny_encoder)


def test_scoring_gives_the_same_in_little_memory(tiny_encoder, monkeypatch):
    encoder, encode, sizes = Encoder.load(tiny_encoder), Encoder.encode, []
    sequences = [reading.tokens for reading in encoder.read(list(GOUT["response"]))]
    expected = encoder.embed(sequences)

    def cramped(encoder, batch):
        sizes.append(len(batch))
        if len(batch) > 2:
            raise RuntimeError("MPS backend out of memory")
        return encode(encoder, batch)

    monkeypatch.setattr(Encoder, "encode", cramped)
    np.testing.assert_allclose(encoder.embed(sequences), expected, atol=1e-6)
    assert sizes[0] > 2


@pytest.mark.parametrize(("free_gb", "size"), [(0, 100), (0.5, 100), (3, 200), (7.9, 400), (80, 1600)])
def test_batches_grow_with_a_gpus_free_memory(monkeypatch, free_gb, size):
    monkeypatch.setattr(memory, "free_gpu_bytes", lambda device: int(free_gb * 1e9))
    assert memory.sized_to(torch.device("cuda"), 100) == size


def test_other_errors_pass_through():
    with pytest.raises(RuntimeError, match="size"):
        with_smaller_batches(lambda size: torch.ones(2) @ torch.ones(3), 16)


def test_acta_learns_the_same_in_little_memory(tiny_encoder, monkeypatch):
    monkeypatch.setenv(FLOAT32_VARIABLE, "1")
    settings, new = Settings(encoder=str(tiny_encoder)), asked("goutt", "a fracture")
    expected = Model.fit(GOUT, "acta", settings=settings).predict(new)
    forward, refused = Encoder.forward, []

    def cramped(encoder, sequences, **options):
        if torch.is_grad_enabled() and len(sequences) > 4:
            refused.append(len(sequences))
            raise MemoryError
        return forward(encoder, sequences, **options)

    monkeypatch.setattr(Encoder, "forward", cramped)
    found = Model.fit(GOUT, "acta", settings=settings).predict(new)
    assert refused
    np.testing.assert_allclose(found["confidence"], expected["confidence"], atol=1e-4)
