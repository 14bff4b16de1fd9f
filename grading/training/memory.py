"""Fitting work into memory: batches sized to the device, smaller ones when it runs out, and then an explanation."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import torch

from grading.common.errors import UserError

T = TypeVar("T")

OUT_OF_MEMORY = (
    "This computer ran out of memory, even with one text at a time. "
    "Close other programs, or choose a smaller encoder."
)
OUT_OF_GPU_MEMORY = (
    "The GPU ran out of memory, even with one text at a time. Close other programs that use it, "
    "choose a smaller encoder, or use the processor instead."
)
# Only CUDA's allocator has an exception of its own. Elsewhere it is a RuntimeError, known by its words.
_SIGNS = ("out of memory", "can't allocate memory", "not enough memory", "alloc_failed", "bad_alloc")
_GPU_SIGNS = ("cuda", "cublas", "cudnn", "mps backend")
_BYTES_A_PROCESSOR_BATCH = 10**9
"""Ample for a batch of the processor's size in BERT, with its gradients."""
_MOST_PROCESSOR_BATCHES = 16


def free_gpu_bytes(device: torch.device) -> int:
    """What torch could still use of a GPU's memory; 0 for the processor."""
    if device.type == "cuda":
        unused = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] + unused
    if device.type == "mps":
        return torch.mps.recommended_max_memory() - torch.mps.current_allocated_memory()
    return 0


def sized_to(device: torch.device, on_a_processor: int) -> int:
    """Scale up a batch size for work that changes no weights, as far as a GPU's memory allows."""
    times = min(max(free_gpu_bytes(device) // _BYTES_A_PROCESSOR_BATCH, 1), _MOST_PROCESSOR_BATCHES)
    # A power of two, so that a small change in free memory seldom changes the batches, and so the rounding.
    return on_a_processor * 2 ** (times.bit_length() - 1)


def with_smaller_batches(attempt: Callable[[int], T], size: int) -> T:
    """Call `attempt(size)`, halving `size` each time memory runs out. It must be safe to start again."""
    while size > 1:
        try:
            return attempt(size)
        except (MemoryError, RuntimeError) as error:
            if not is_out_of_memory(error):
                raise
        # Only here, outside the handler, has the traceback let go of the failed attempt's tensors.
        # torch then gives their memory to the next attempt.
        gc.collect()
        size //= 2
    with lack_of_memory_explained():
        return attempt(1)


@contextmanager
def lack_of_memory_explained() -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        on_gpu = any(sign in str(error).lower() for sign in _GPU_SIGNS)
        raise UserError(OUT_OF_GPU_MEMORY if on_gpu else OUT_OF_MEMORY) from error


def is_out_of_memory(error: Exception) -> bool:
    known = isinstance(error, MemoryError | torch.OutOfMemoryError)
    return known or any(sign in str(error).lower() for sign in _SIGNS)
