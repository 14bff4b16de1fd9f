"""Where to compute, at what precision, and how to get the same result twice."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

FLOAT32_VARIABLE = "SECOND_MARKER_FLOAT32"
_NAMES = {"cuda": "NVIDIA GPU", "mps": "Apple GPU", "cpu": "CPU"}


@dataclass(frozen=True)
class Device:
    kind: str
    bfloat16: bool = False

    def __str__(self) -> str:
        return f"{_NAMES[self.kind]}, {'bfloat16' if self.bfloat16 else 'float32'}"

    @contextmanager
    def precision(self) -> Iterator[None]:
        """For a forward pass in training. The weights stay float32."""
        autocast = torch.autocast(self.kind, torch.bfloat16) if self.bfloat16 else nullcontext()
        # Fused attention's gradient is slow in bfloat16 on a CPU, and added up in no fixed order on a GPU.
        with autocast, sdpa_kernel(SDPBackend.MATH):
            yield


def best_device() -> Device:
    """bfloat16 only where it is native: emulated, it is many times slower than float32."""
    if torch.cuda.is_available():
        kind, native = "cuda", torch.cuda.is_bf16_supported(including_emulation=False)
    elif torch.backends.mps.is_available():
        kind, native = "mps", False
    else:
        features = torch.cpu.get_capabilities()
        has_instructions = features.get("avx512_bf16") or features.get("amx_bf16")
        kind, native = "cpu", bool(has_instructions and torch.backends.mkldnn.is_available())
    return Device(kind, bfloat16=native and os.environ.get(FLOAT32_VARIABLE) != "1")


@contextmanager
def seeded(seed: int, device: Device) -> Iterator[None]:
    """Make torch repeatable inside, and leave the caller's random state as it was."""
    seed %= 2**63
    on_cpu = device.kind == "cpu"
    with ExitStack() as stack:
        stack.enter_context(torch.random.fork_rng([] if on_cpu else [0], device_type=device.kind))
        torch.default_generator.manual_seed(seed)
        if not on_cpu:
            torch.get_device_module(device.kind).manual_seed(seed)
        if device.kind == "cuda":
            stack.enter_context(_deterministic_cuda())
        yield


@contextmanager
def _deterministic_cuda() -> Iterator[None]:
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    enabled = torch.are_deterministic_algorithms_enabled()
    warn_only = torch.is_deterministic_algorithms_warn_only_enabled()
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(enabled, warn_only=warn_only)
