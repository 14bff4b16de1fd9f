"""ACTA's contrastive fine-tuning (Suen and others, 2023, section 3 and appendix)."""

import random
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch.utils.checkpoint import checkpoint

from grading.common.progress import Progress
from grading.training.contrastive.recipes import BATCH_SIZE, Batch, Example, Lesson, TrainingRecipe
from grading.training.device import Device, seeded, to_device
from grading.training.encoders.encoder import Encoder
from grading.training.memory import lack_of_memory_explained, with_smaller_batches
from grading.training.optimiser import Optimiser, rate_share

MARGIN = 0.5
WARMUP_RATIO = 0.1
_STEPS_BETWEEN_CHECKS = 100


def contrastive_loss(similarity: torch.Tensor, label: torch.Tensor, margin: float = MARGIN) -> torch.Tensor:
    """The loss is the mean over pairs. `similarity` is their cosine; `label` is 1 where their scores agree."""
    distance = 1 - similarity
    return (label * distance**2 + (1 - label) * (margin - distance).clamp(min=0) ** 2).mean()


def batch_loss(embeddings: torch.Tensor, batch: Batch) -> torch.Tensor:
    """`embeddings` are unit vectors, one for each of the batch's examples."""
    scores = np.array([example.score for example in batch.examples])
    places = to_device(batch.first * len(scores) + batch.second, embeddings.device)
    similarity = torch.nn.functional.embedding(places, (embeddings @ embeddings.T).reshape(-1, 1))[:, 0]
    same = to_device(scores[batch.first] == scores[batch.second], embeddings.device, torch.float32)
    return contrastive_loss(similarity, label=same)


@lack_of_memory_explained()
def fine_tune(
    encoder: Encoder,
    lessons: Sequence[Lesson],
    recipe: TrainingRecipe,
    *,
    device: Device,
    seed: int,
    progress: Progress,
) -> None:
    """Change `encoder` in place."""
    encoder.network.get_input_embeddings().requires_grad_(not recipe.shortcuts)
    optimiser = Optimiser([[weight for weight in encoder.model.parameters() if weight.requires_grad]], device)
    steps = recipe.epochs * recipe.steps_per_epoch(lessons)

    def find_gradients(batch: Batch, size: int) -> int:
        optimiser.clear_gradients()
        optimiser.add_gradients(batch_loss(_encode(encoder, batch.examples, recipe, device, size), batch))
        return size

    rng = random.Random(seed)
    batches = (batch for _ in range(recipe.epochs) for batch in recipe.epoch(lessons, rng))
    progress("Learning from the marks", 0, steps)
    size = 2 * BATCH_SIZE
    with seeded(seed, device), torch.enable_grad(), encoder.learning(dropout=not recipe.shortcuts):
        for step, batch in enumerate(batches, start=1):
            size = with_smaller_batches(partial(find_gradients, batch), size)
            optimiser.step(recipe.learning_rate * rate_share(step - 1, steps, WARMUP_RATIO))
            if step % _STEPS_BETWEEN_CHECKS == 0 or step == steps:
                optimiser.check_finite()
            progress("Learning from the marks", step, steps)


def _encode(
    encoder: Encoder, examples: Sequence[Example], recipe: TrainingRecipe, device: Device, size: int
) -> torch.Tensor:
    """Hold the activations of `size` texts at a time. The gradients do not depend on it."""

    def encode(part: Sequence[Example]) -> torch.Tensor:
        with device.precision():
            return encoder.forward([tokens for tokens, _ in part], pack=recipe.shortcuts)

    if len(examples) <= size:
        return encode(examples)
    # The recomputed pass must draw the same dropout, and `checkpoint` finds the GPU only through a tensor argument.
    anchor = torch.empty(0, device=encoder.device)
    parts = [examples[start : start + size] for start in range(0, len(examples), size)]
    return torch.cat(
        [checkpoint(lambda part, _: encode(part), part, anchor, use_reentrant=False) for part in parts]
    )
