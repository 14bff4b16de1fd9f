"""Imitating the processors that most offices have: AVX2, with neither AVX-512 nor bfloat16."""

import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar
from unittest.mock import patch

from grading.training import onednn
from grading.training.device import FLOAT32_VARIABLE, best_device

T = TypeVar("T")

_AVX2_ONLY = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    FLOAT32_VARIABLE: "1",
}


def can_imitate() -> bool:
    return onednn.IS_USED and best_device().kind == "cpu"


def with_avx2_only(work: Callable[[], T]) -> T:
    """The libraries choose their instructions once, so the work gets a process of its own."""
    spawn = multiprocessing.get_context("spawn")
    with patch.dict(os.environ, _AVX2_ONLY), ProcessPoolExecutor(1, spawn) as process:
        return process.submit(work).result()
