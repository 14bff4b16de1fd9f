"""Where to compute, at what precision, and how to get the same result twice."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch.nn.attention import SDPBackend, sdpa_kernel

from grading.common.errors import UserError
from grading.training import onednn
from grading.training.device_choice import DeviceChoice, chosen_device

FLOAT32_VARIABLE = "SECOND_MARKER_FLOAT32"
_NAMES = {"cuda": "NVIDIA GPU", "mps": "Apple GPU", "cpu": "CPU"}
_FIRST_WITH_FLOAT16_CORES = (7, 0)
"""NVIDIA's compute capability. Earlier cards are no faster in float16."""


@dataclass(frozen=True)
class Device:
    kind: str
    dtype: torch.dtype = torch.float32
    """The precision of the arithmetic in training. The weights stay float32."""
    gpu_fault: str = ""
    """Why a GPU that torch found is not used, as a sentence."""

    def __str__(self) -> str:
        described = f"{_NAMES[self.kind]}, {str(self.dtype).removeprefix('torch.')}"
        return f"{described} (the GPU failed a trial step)" if self.gpu_fault else described

    @contextmanager
    def precision(self) -> Iterator[None]:
        """Wrap a forward pass of training in this."""
        if self.kind == "cpu" and self.dtype == torch.float32:
            with onednn.LinearLayers() if onednn.TRAINS_FASTER else nullcontext():
                yield
            return
        autocast = nullcontext() if self.dtype == torch.float32 else torch.autocast(self.kind, self.dtype)
        # Fused attention's gradient is slow in bfloat16 on a CPU, and added up in no fixed order on a GPU.
        with autocast, sdpa_kernel(SDPBackend.MATH):
            yield


def best_device() -> Device:
    """Choose the GPU, unless staff chose the processor or it fails a trial step. Each process tries it once."""
    return _find_device(chosen_device(), float32=os.environ.get(FLOAT32_VARIABLE) == "1")


@cache
def _find_device(choice: DeviceChoice, *, float32: bool) -> Device:
    processor = Device("cpu", torch.float32 if float32 else _fastest_dtype("cpu"))
    if choice == "cpu":
        return processor
    # An old card or driver gives pages of warnings, and the trial below says what matters.
    with warnings.catch_warnings(action="ignore"):
        present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
        kind = next((kind for kind in present if present[kind] and choice in (kind, "auto")), None)
        if kind is None and choice != "auto":
            raise UserError(
                f"PyTorch finds no {_NAMES[choice]} on this computer. Choose the device auto or cpu."
            )
        if kind is None:
            return processor
        try:
            return _tried_gpu(kind, float32=float32)
        except Exception as error:  # Drivers and their libraries raise many kinds.
            cause = str(error).strip().partition("\n")[0].rstrip(".")
    fault = (
        f"The {_NAMES[kind]} failed a trial step, so the processor is used instead. PyTorch {torch.__version__} "
        f"said: {cause}. The card may be too old for this PyTorch, need a newer driver, or be in use by "
        "another program."
    )
    logging.getLogger(__name__).warning(fault)
    return replace(processor, gpu_fault=fault)


def _tried_gpu(kind: str, *, float32: bool) -> Device:
    """Some cards work in float32 and give nonsense in 16 bits, so each precision has a trial of its own."""
    plain = Device(kind)
    _take_trial_step(plain)
    fast = plain if float32 else Device(kind, _fastest_dtype(kind))
    try:
        _take_trial_step(fast)
    except RuntimeError:
        return plain
    return fast


def _fastest_dtype(kind: str) -> torch.dtype:
    """16 bits are used only where they are native: emulated, they are many times slower than float32."""
    if kind == "cuda":
        if torch.cuda.is_bf16_supported(including_emulation=False):
            return torch.bfloat16
        return (
            torch.float16
            if torch.cuda.get_device_capability() >= _FIRST_WITH_FLOAT16_CORES
            else torch.float32
        )
    if kind == "cpu" and torch.backends.mkldnn.is_available():
        features = torch.cpu.get_capabilities()
        if features.get("avx512_bf16") or features.get("amx_bf16"):
            return torch.bfloat16
    return torch.float32


def _take_trial_step(device: Device) -> None:
    """Train one small transformer layer for one step, with the kinds of operation that real training uses."""
    with seeded(0, device), torch.inference_mode(False), torch.enable_grad():
        layer = torch.nn.TransformerEncoderLayer(64, 4, 128, 0.0, "gelu", batch_first=True).to(device.kind)
        optimiser = torch.optim.AdamW(layer.parameters(), fused=True)
        with device.precision():
            loss = layer(torch.randn(2, 8, 64).to(device.kind)).float().square().mean()
        loss.backward()
        optimiser.step()
        if not all(weight.isfinite().all() for weight in layer.parameters()):
            raise RuntimeError("the result was not a number")


def to_device(values: ArrayLike, device: torch.device, dtype: torch.dtype | None = None) -> torch.Tensor:
    """Send numbers to the device. `torch.tensor(..., device=...)` would wait for a GPU to finish all its work."""
    tensor = torch.as_tensor(np.ascontiguousarray(values), dtype=dtype)
    if device.type == "cuda":
        tensor = tensor.pin_memory()
    # On an Apple GPU, a copy that is not waited for can outlive its source.
    return tensor.to(device, non_blocking=device.type != "mps")


@contextmanager
def seeded(seed: int, device: Device) -> Iterator[None]:
    """Make torch repeatable inside, and leave the caller's random state as it was."""
    seed %= 2**63
    on_gpu = device.kind in ("cuda", "mps")
    with ExitStack() as stack:
        stack.enter_context(torch.random.fork_rng([0] if on_gpu else [], device_type=device.kind))
        torch.default_generator.manual_seed(seed)
        if on_gpu:
            torch.get_device_module(device.kind).manual_seed(seed)
        if device.kind == "cuda":
            stack.enter_context(_deterministic_algorithms())
        yield


@contextmanager
def _deterministic_algorithms() -> Iterator[None]:
    enabled = torch.are_deterministic_algorithms_enabled()
    warn_only = torch.is_deterministic_algorithms_warn_only_enabled()
    options: Any = torch.utils.deterministic
    filled = options.fill_uninitialized_memory
    torch.use_deterministic_algorithms(True, warn_only=True)
    # Filling would add a GPU call for every new tensor, and nothing here reads one before writing it.
    options.fill_uninitialized_memory = False
    try:
        yield
    finally:
        options.fill_uninitialized_memory = filled
        torch.use_deterministic_algorithms(enabled, warn_only=warn_only)
