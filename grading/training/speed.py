"""Timing this machine, to estimate how long a model or a study will take."""

import shutil
import time
from collections.abc import Callable
from pathlib import Path

import torch

from grading.training import onednn
from grading.training.device import Device, best_device
from grading.training.device_choice import chosen_device
from grading.values.speed import TIMED_WIDTHS, Speed

_SECONDS = 0.5
_NVIDIA_VENDOR = "0x10de"


def measure(startup_seconds: float) -> Speed:
    device, advice = best_device_with_advice()
    timings = [_time_layer(width, device) for width in TIMED_WIDTHS]
    return Speed(
        device=str(device),
        has_gpu=device.kind != "cpu",
        advice=advice,
        startup_seconds=startup_seconds,
        training=[training for training, _ in timings],
        reading=[reading for _, reading in timings],
    )


def best_device_with_advice() -> tuple[Device, str]:
    """The advice says why a GPU is present but unused. It is empty when staff chose the processor."""
    device = best_device()
    if device.gpu_fault or device.kind != "cpu" or chosen_device() == "cpu":
        return device, device.gpu_fault
    return device, nvidia_advice(_has_nvidia_card(), torch.version.cuda)


def nvidia_advice(has_card: bool, built_for_cuda: str | None) -> str:
    """Say how to mend an NVIDIA card that torch does not find."""
    if not has_card:
        return ""
    if built_for_cuda is None:
        return (
            "This computer has an NVIDIA card, but the installed PyTorch was built for processors only. Ask whoever "
            "looks after it to install NVIDIA's driver, delete Second Marker's .venv folder and start it again."
        )
    return (
        f"This computer has an NVIDIA card, but PyTorch cannot use it. Install NVIDIA's driver for CUDA "
        f"{built_for_cuda} or later, check that CUDA_VISIBLE_DEVICES does not hide the card, and restart."
    )


def _has_nvidia_card() -> bool:
    """The driver's own program shows one on any system; Linux also lists a card that has no driver."""
    vendors = Path("/sys/bus/pci/devices").glob("*/vendor")
    return bool(shutil.which("nvidia-smi")) or any(
        file.read_text().strip() == _NVIDIA_VENDOR for file in vendors
    )


def _time_layer(width: int, device: Device) -> tuple[float, float]:
    """Measure the seconds that a token takes in one layer, in training and in reading."""
    layer = torch.nn.TransformerEncoderLayer(width, 12, 4 * width, 0.0, "gelu", batch_first=True).to(
        device.kind
    )
    optimiser = torch.optim.AdamW(layer.parameters(), fused=True)
    states = torch.randn(5, 96, width, device=device.kind, requires_grad=True)

    def train() -> torch.Tensor:
        with device.precision():
            loss = layer(states).float().square().mean()
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        return loss

    def read() -> torch.Tensor:
        with torch.inference_mode(), onednn.LinearLayers():
            return layer(states).mean()

    tokens = states.shape[0] * states.shape[1]
    return _seconds_each(train) / tokens, _seconds_each(read) / tokens


def _seconds_each(step: Callable[[], torch.Tensor]) -> float:
    step().item()
    count, start = 0, time.perf_counter()
    while count < 3 or time.perf_counter() - start < _SECONDS:
        step().item()  # Waits for a GPU to catch up.
        count += 1
    return (time.perf_counter() - start) / count
