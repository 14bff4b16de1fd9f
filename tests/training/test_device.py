import pytest
import torch

from grading.training.device import best_device


@pytest.mark.parametrize(
    ("has", "expected"),
    [
        ({"cuda", "cuda_bf16", "mps"}, "NVIDIA GPU, bfloat16"),
        ({"cuda", "avx512_bf16"}, "NVIDIA GPU, float32"),
        ({"mps"}, "Apple GPU, float32"),
        ({"avx512_bf16"}, "CPU, bfloat16"),
        ({"avx512_bf16", "override"}, "CPU, float32"),
        ({"avx512_f"}, "CPU, float32"),
    ],
)
def test_the_device_and_precision_follow_the_hardware(monkeypatch, has, expected):
    monkeypatch.setenv("SECOND_MARKER_FLOAT32", "1" if "override" in has else "")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: "cuda" in has)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: "cuda_bf16" in has)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: "mps" in has)
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: dict.fromkeys(has, True))
    assert str(best_device()) == expected
