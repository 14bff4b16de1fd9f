"""ACTA's contrastive fine-tuning (Suen and others, 2023, section 3 and appendix)."""

import random
from collections.abc import Sequence
from functools import partial

import torch
from torch.utils.checkpoint import checkpoint
from transformers import get_linear_schedule_with_warmup

from grading.errors import UserError
from grading.progress import Progress
from grading.training.device import Device, seeded
from grading.training.encoder import Encoder
from grading.training.memory import with_smaller_batches
from grading.training.recipes import BATCH_SIZE, Batch, Example, Lesson, TrainingRecipe

MARGIN = 0.5
WARMUP_RATIO = 0.1
WEIGHT_DECAY = 0.01


def contrastive_loss(similarity: torch.Tensor, label: torch.Tensor, margin: float = MARGIN) -> torch.Tensor:
    """The mean over pairs. `similarity` is their cosine; `label` is 1 where they have the same score."""
    distance = 1 - similarity
    return (label * distance**2 + (1 - label) * (margin - distance).clamp(min=0) ** 2).mean()


def batch_loss(embeddings: torch.Tensor, batch: Batch) -> torch.Tensor:
    """`embeddings` are unit vectors, one for each of the batch's examples."""
    scores = torch.tensor([example.score for example in batch.examples], device=embeddings.device)
    similarity = (embeddings @ embeddings.T)[batch.first, batch.second]
    return contrastive_loss(similarity, label=(scores[batch.first] == scores[batch.second]).float())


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
    network = encoder.network
    network.train(not recipe.shortcuts)
    network.get_input_embeddings().requires_grad_(not recipe.shortcuts)
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(weights, lr=recipe.learning_rate, weight_decay=WEIGHT_DECAY, fused=True)
    steps = recipe.epochs * recipe.steps_per_epoch(lessons)
    schedule = get_linear_schedule_with_warmup(optimiser, int(WARMUP_RATIO * steps), steps)

    rng = random.Random(seed)
    batches = (batch for _ in range(recipe.epochs) for batch in recipe.epoch(lessons, rng))
    progress("Learning from the marks", 0, steps)
    size = 2 * BATCH_SIZE
    with seeded(seed, device), torch.enable_grad():
        for step, batch in enumerate(batches, start=1):
            size = with_smaller_batches(partial(_find_gradients, encoder, batch, recipe, device), size)
            optimiser.step()
            schedule.step()
            progress("Learning from the marks", step, steps)
    network.eval().zero_grad()


def _find_gradients(encoder: Encoder, batch: Batch, recipe: TrainingRecipe, device: Device, size: int) -> int:
    """Hold the activations of `size` texts at a time, and return `size`. The gradients do not depend on it."""

    def encode(examples: Sequence[Example]) -> torch.Tensor:
        with device.precision():
            return encoder.forward([tokens for tokens, _ in examples], pack=recipe.shortcuts)

    encoder.network.zero_grad()
    parts = [batch.examples[start : start + size] for start in range(0, len(batch.examples), size)]
    if len(parts) == 1:
        embeddings = encode(batch.examples)
    else:
        embeddings = torch.cat([checkpoint(encode, part, use_reentrant=False) for part in parts])
    loss = batch_loss(embeddings, batch)
    if not loss.isfinite():
        raise UserError("Training broke down. Try again with a lower learning rate.")
    loss.backward()
    return size
