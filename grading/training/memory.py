"""Running out of memory: try again with less at a time, then explain."""

import gc
from collections.abc import Callable
from typing import TypeVar

import torch

from grading.errors import UserError

T = TypeVar("T")

OUT_OF_MEMORY = (
    "This computer ran out of memory, even with one text at a time. "
    "Close other programs, or choose a smaller encoder."
)
# Only CUDA has an exception of its own: elsewhere it is a RuntimeError, known by its words.
_SIGNS = ("out of memory", "can't allocate memory", "not enough memory", "alloc_failed", "bad_alloc")


def with_smaller_batches(attempt: Callable[[int], T], size: int) -> T:
    """Call `attempt(size)`, halving `size` each time memory runs out. It must be safe to start again."""
    while size >= 1:
        try:
            return attempt(size)
        except (MemoryError, RuntimeError) as error:
            if not _is_out_of_memory(error):
                raise
        # Only here, outside the handler, has the traceback let go of the failed attempt's tensors.
        gc.collect()
        if torch.cuda.is_available():
            torch.cuda.empty_cache()
        elif torch.backends.mps.is_available():
            torch.mps.empty_cache()
        size //= 2
    raise UserError(OUT_OF_MEMORY)


def _is_out_of_memory(error: Exception) -> bool:
    known = isinstance(error, MemoryError | torch.OutOfMemoryError)
    return known or any(sign in str(error).lower() for sign in _SIGNS)
