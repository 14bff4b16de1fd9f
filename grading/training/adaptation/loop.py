"""Continued masked-language-model training (Gururangan and others, 2020), which can be resumed."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from grading.common.progress import Progress
from grading.training.adaptation.blocks import Blocks, Masked
from grading.training.adaptation.checkpoint import Position, restore_checkpoint, save_checkpoint
from grading.training.adaptation.network import MaskedModel
from grading.training.optimiser import Optimiser

SEED = 0
BATCH_BLOCKS = 8
LEARNING_RATE = 5e-5
WARMUP_RATIO = 0.06
MAX_GRADIENT_NORM = 1.0
CHECKPOINT_SECONDS = 120.0
HEAD_LEARNING_RATE = 2e-3
HEAD_PASSES = 4
HEAD_STEPS = 200
_REMEDY = "This encoder cannot be adapted, so choose another."
_FEWEST_STEPS = 24
"""A short text is taken in smaller batches, so that a pass has this many steps."""
_FEWEST_MEASURED = 32
"""With fewer held-out blocks than this, each is masked in several ways, to steady the perplexity."""


@dataclass(frozen=True)
class AdaptationResult:
    perplexity_before: float
    perplexity_after: float
    seconds: float
    """A resumed run counts the time before its checkpoint too."""


def train(
    model: MaskedModel, blocks: Blocks, *, passes: int, size: int, checkpoint: Path, progress: Progress
) -> AdaptationResult:
    """Change `model` in place. `size` blocks go through it at once, which does not alter the batches."""
    started = time.monotonic()
    repeats = math.ceil(_FEWEST_MEASURED / len(blocks.held_out))
    held_out = blocks.mask(np.tile(blocks.held_out, (repeats, 1)), np.random.default_rng(SEED))
    optimiser = Optimiser([model.network.parameters()], model.device, max_norm=MAX_GRADIENT_NORM)
    if place := restore_checkpoint(checkpoint, optimiser.adam):
        started -= place.seconds
    else:
        if model.new_weights:
            _train_head(model, blocks, size, progress)
        progress("Measuring the encoder before adapting", 0, 0)
        place = Position(0, model.perplexity(held_out, size), 0)

    stage = "Resuming adaptation from its checkpoint" if place.step else "Adapting to the teaching material"
    steps = passes * _steps_in_a_pass(blocks)
    saved = time.monotonic()
    progress(stage, 0, steps - place.step)
    for step, batch in islice(enumerate(_batches(blocks, passes, SEED + 1)), place.step, None):
        _learn(model, batch, optimiser, LEARNING_RATE * _rate_share(step, steps), size)
        if time.monotonic() - saved >= CHECKPOINT_SECONDS:
            optimiser.check_finite(_REMEDY)
            reached = Position(step + 1, place.perplexity_before, time.monotonic() - started)
            save_checkpoint(checkpoint, reached, optimiser.adam)
            saved = time.monotonic()
        progress(stage, step + 1 - place.step, steps - place.step)
    optimiser.check_finite(_REMEDY)
    progress("Measuring the adapted encoder", 0, 0)
    return AdaptationResult(
        place.perplexity_before, model.perplexity(held_out, size), time.monotonic() - started
    )


def _train_head(model: MaskedModel, blocks: Blocks, size: int, progress: Progress) -> None:
    """The encoder stays frozen. Against a random head, any training would look like a vast gain."""
    model.network.requires_grad_(False)
    for weight in model.new_weights:
        weight.requires_grad_(True)
    optimiser = Optimiser([model.new_weights], model.device, max_norm=MAX_GRADIENT_NORM)
    steps = min(HEAD_STEPS, HEAD_PASSES * _steps_in_a_pass(blocks))
    for step, batch in enumerate(islice(_batches(blocks, HEAD_PASSES, SEED + 2), steps)):
        _learn(model, batch, optimiser, HEAD_LEARNING_RATE * _rate_share(step, steps), size)
        progress("Teaching the encoder to predict hidden words", step + 1, steps)
    optimiser.check_finite(_REMEDY)
    model.network.requires_grad_(True)


def _learn(model: MaskedModel, batch: Masked, optimiser: Optimiser, rate: float, size: int) -> None:
    for part in batch.split(size):
        optimiser.add_gradients(model.loss(part) * len(part) / len(batch))
    optimiser.step(rate)


def _batch_blocks(blocks: Blocks) -> int:
    return max(1, min(BATCH_BLOCKS, len(blocks.training) // _FEWEST_STEPS))


def _steps_in_a_pass(blocks: Blocks) -> int:
    return math.ceil(len(blocks.training) / _batch_blocks(blocks))


def _batches(blocks: Blocks, passes: int, seed: int) -> Iterator[Masked]:
    """Yield every block once a pass, in a new order and with new masks. A resumed run replays them."""
    rng = np.random.default_rng(seed)
    for _ in range(passes):
        yield from blocks.mask(rng.permutation(blocks.training), rng).split(_batch_blocks(blocks))


def _rate_share(step: int, steps: int) -> float:
    """The rate rises and then falls in straight lines. It is never 0, which would waste a batch."""
    warmup = math.ceil(WARMUP_RATIO * steps)
    return min((step + 1) / warmup, (steps - step) / (steps - warmup + 1))
