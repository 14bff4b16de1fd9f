import os

import pytest
import torch
from typer.testing import CliRunner

from grading import cli
from grading.common.errors import UserError
from grading.training import device, device_choice
from grading.training.device import best_device
from grading.training.device_choice import DEVICE_VARIABLE
from grading.training.speed import best_device_with_advice
from tests.scorers.frames import GOUT


@pytest.fixture
def computer(monkeypatch):
    """Sets up imaginary hardware, and gives the list of devices that took a trial step."""

    def having(*has):
        tried = []

        def trial(candidate):
            tried.append(candidate)
            if "too old" in has or ("bad in 16 bits" in has and candidate.dtype != torch.float32):
                raise RuntimeError("CUDA error: no kernel image is available\nFor debugging consider...")

        monkeypatch.setattr(device, "_take_trial_step", trial)
        monkeypatch.setenv("SECOND_MARKER_FLOAT32", "1" if "override" in has else "")
        monkeypatch.setattr(torch.cuda, "is_available", lambda: "cuda" in has)
        monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: "ampere" in has)
        monkeypatch.setattr(
            torch.cuda, "get_device_capability", lambda: (7, 5) if "turing" in has else (6, 1)
        )
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: "mps" in has)
        monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
        monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: dict.fromkeys(has, True))
        return tried

    monkeypatch.setenv(DEVICE_VARIABLE, "")
    device._find_device.cache_clear()
    yield having
    device._find_device.cache_clear()


@pytest.mark.parametrize(
    ("has", "expected"),
    [
        (["cuda", "ampere", "mps"], "NVIDIA GPU, bfloat16"),
        (["cuda", "turing"], "NVIDIA GPU, float16"),
        (["cuda", "turing", "bad in 16 bits"], "NVIDIA GPU, float32"),
        (["cuda", "ampere", "override"], "NVIDIA GPU, float32"),
        (["cuda", "avx512_bf16"], "NVIDIA GPU, float32"),
        (["mps"], "Apple GPU, float32"),
        (["avx512_bf16"], "CPU, bfloat16"),
        (["avx512_bf16", "override"], "CPU, float32"),
        (["avx512_f"], "CPU, float32"),
    ],
)
def test_the_device_and_precision_follow_the_hardware(computer, has, expected):
    computer(*has)
    assert str(best_device()) == expected


def test_a_card_that_fails_its_trial_gives_way_to_the_processor_and_says_why(computer, caplog):
    tried = computer("cuda", "too old")
    chosen, advice = best_device_with_advice()
    assert str(chosen) == "CPU, float32 (the GPU failed a trial step)"
    assert "no kernel image is available. The card may be too old" in advice
    assert best_device() == chosen
    assert (len(tried), caplog.messages) == (1, [advice])


def test_choosing_the_processor_leaves_the_gpu_untouched(computer, monkeypatch):
    tried = computer("cuda", "ampere")
    device_choice.set_processor_only(True)
    assert (best_device().kind, best_device_with_advice()[1], tried) == ("cpu", "", [])
    monkeypatch.setenv(DEVICE_VARIABLE, "auto")
    assert best_device().kind == "cuda"
    monkeypatch.setenv(DEVICE_VARIABLE, "")
    device_choice.set_processor_only(False)
    assert best_device().kind == "cuda"


@pytest.mark.parametrize(("asked", "said"), [("cuda", "finds no NVIDIA GPU"), ("gpu", "one of: auto, cpu")])
def test_a_device_that_is_not_there_is_refused(computer, monkeypatch, asked, said):
    computer()
    monkeypatch.setenv(DEVICE_VARIABLE, asked)
    with pytest.raises(UserError, match=said):
        best_device()


def test_a_command_takes_the_device(computer, tmp_path):
    GOUT.to_csv(tmp_path / "marked.csv", index=False)
    arguments = ["train", str(tmp_path / "marked.csv"), "--model", "exact", "-o", str(tmp_path / "model")]
    assert CliRunner().invoke(cli.app, [*arguments, "--device", "cpu"]).exit_code == 0
    assert os.environ[DEVICE_VARIABLE] == "cpu"


def test_the_trial_step_is_a_real_one(monkeypatch):
    state = torch.get_rng_state()
    device._take_trial_step(device.Device("cpu"))
    assert torch.equal(state, torch.get_rng_state())
    monkeypatch.setattr(torch, "randn", lambda *shape: torch.full(shape, torch.nan))
    with pytest.raises(RuntimeError, match="not a number"):
        device._take_trial_step(device.Device("cpu"))
