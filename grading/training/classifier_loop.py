"""Partial fine-tuning with class-weighted cross-entropy and early stopping (Lade and others, section 3.4)."""

import math
import random
from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from transformers import get_linear_schedule_with_warmup

from grading.errors import UserError
from grading.progress import Progress
from grading.training import classifier_plan as plan
from grading.training.classifier_examples import Example, class_weights, split
from grading.training.classifier_network import LinearOnCls
from grading.training.device import Device, seeded
from grading.training.memory import with_smaller_batches
from grading.training.pairs import Pair

_FORWARD_ONLY = 2
"""Without gradients, this many times as many pairs go through at once."""


@dataclass(frozen=True)
class History:
    """The defaults say: not trained here."""

    epochs_run: int = 0
    epoch_kept: int = 0
    validation_losses: tuple[float, ...] = ()
    """One an epoch; none when there were too few answers to set some aside."""


def weighted_cross_entropy(logits: Tensor, examples: Sequence[Example], weights: Tensor) -> Tensor:
    """The sum over examples of -w[c] log p[c], where c is the score that people gave."""
    shares = logits.new_tensor([example.shares for example in examples])
    impossible = ~torch.tensor([example.possible for example in examples], device=logits.device)
    log_p = logits.masked_fill(impossible, -torch.inf).log_softmax(dim=1).masked_fill(impossible, 0)
    return -(weights * shares * log_p).sum()


class FrozenCache:
    """The frozen layers' output for each distinct pair, for as many as fit in `limit` bytes."""

    def __init__(self, network: LinearOnCls, device: Device, limit: int) -> None:
        self._network, self._device = network, device
        self._room = limit if network.encoder.packs else 0
        self.states: dict[Pair, Tensor] = {}

    def fill(self, pairs: Sequence[Pair], size: int, progress: Progress) -> None:
        token_bytes = 4 * self._network.encoder.network.config.hidden_size
        wanted, room = [], self._room
        for pair in dict.fromkeys(pairs):
            room -= token_bytes * len(pair.tokens)
            if room >= 0 and pair not in self.states:
                wanted.append(pair)
        for start in range(0, len(wanted), size):
            batch = wanted[start : start + size]
            with self._device.precision():
                self.states.update(zip(batch, self._network.frozen_states(batch), strict=True))
            progress("Reading the marked answers", start + len(batch), len(wanted))

    def logits(self, examples: Sequence[Example]) -> Tensor:
        network, pairs = self._network, [example.pair for example in examples]
        with self._device.precision():
            if not network.encoder.packs:
                return network.logits(pairs)
            missing = [pair for pair in pairs if pair not in self.states]
            fresh = dict(zip(missing, network.frozen_states(missing), strict=True)) if missing else {}
            states = ChainMap(self.states, fresh)
            return network.logits_from(pairs, [states[pair] for pair in pairs])


def train(
    network: LinearOnCls,
    examples: Sequence[Example],
    *,
    epochs: int,
    learning_rate: float,
    device: Device,
    seed: int,
    progress: Progress,
) -> History:
    """Change `network` in place, leaving it as it was after the epoch with the lowest validation loss."""
    training, validation = split(examples, seed)
    cache = FrozenCache(network, device, plan.CACHE_BYTES)
    weights = network.trained_weights()
    initial = _copy(weights)

    def attempt(size: int) -> History:
        _restore(weights, initial)
        cache.fill([example.pair for example in examples], _FORWARD_ONLY * size if size > 1 else 1, progress)
        return _Run(network, cache, training, size, epochs, learning_rate).until_stopped(
            validation, random.Random(seed), progress
        )

    try:
        for weight in weights:
            weight.requires_grad_(True)
        with seeded(seed, device), torch.enable_grad():
            return with_smaller_batches(attempt, plan.BATCH_SIZE)
    finally:
        for weight in weights:
            weight.requires_grad_(False).grad = None


class _Run:
    """`size` pairs go through at once. Gradients add up over a whole batch, so it changes no result."""

    def __init__(
        self,
        network: LinearOnCls,
        cache: FrozenCache,
        training: Sequence[Example],
        size: int,
        epochs: int,
        learning_rate: float,
    ) -> None:
        self.cache, self.training, self.size, self.epochs = cache, training, size, epochs
        self.weights = network.trained_weights()
        self.class_weights = network.head.weight.new_tensor(class_weights(training))
        groups = [
            {"params": network.top_weights(), "lr": learning_rate},
            {"params": list(network.head.parameters()), "lr": plan.HEAD_RATE * learning_rate},
        ]
        self.optimiser = torch.optim.AdamW(groups, weight_decay=plan.WEIGHT_DECAY, fused=True)
        self.batches = math.ceil(len(training) / plan.BATCH_SIZE)
        self.steps = epochs * self.batches
        warmup = int(plan.WARMUP_RATIO * self.steps)
        self.schedule = get_linear_schedule_with_warmup(self.optimiser, warmup, self.steps)

    def until_stopped(self, validation: Sequence[Example], rng: random.Random, progress: Progress) -> History:
        losses: list[float] = []
        best, kept = None, self.epochs
        for epoch in range(1, self.epochs + 1):
            shuffled = rng.sample(self.training, len(self.training))
            for batch in range(self.batches):
                progress("Learning from the marks", (epoch - 1) * self.batches + batch, self.steps)
                self._step(shuffled[batch :: self.batches])
            if not validation:
                continue
            losses.append(self._mean_loss(validation))
            if losses[-1] < min(losses[:-1], default=math.inf):
                best, kept = _copy(self.weights), epoch
            elif epoch - kept >= plan.PATIENCE:
                break
        if best is not None:
            _restore(self.weights, best)
        progress("Learning from the marks", self.steps, self.steps)
        return History(epoch, kept, tuple(losses))

    def _step(self, batch: Sequence[Example]) -> None:
        self.optimiser.zero_grad()
        for start in range(0, len(batch), self.size):
            (self._loss(batch[start : start + self.size]) / len(batch)).backward()
        torch.nn.utils.clip_grad_norm_(self.weights, plan.MAX_GRADIENT_NORM)
        self.optimiser.step()
        self.schedule.step()

    @torch.no_grad()
    def _mean_loss(self, examples: Sequence[Example]) -> float:
        starts = range(0, len(examples), self.size)
        return sum(self._loss(examples[start : start + self.size]).item() for start in starts) / len(examples)

    def _loss(self, examples: Sequence[Example]) -> Tensor:
        loss = weighted_cross_entropy(self.cache.logits(examples), examples, self.class_weights)
        if not loss.isfinite():
            raise UserError("Training broke down. Try again with a lower learning rate.")
        return loss


def _copy(weights: Sequence[Tensor]) -> list[Tensor]:
    return [weight.detach().to("cpu", copy=True) for weight in weights]


@torch.no_grad()
def _restore(weights: Sequence[Tensor], values: Sequence[Tensor]) -> None:
    for weight, value in zip(weights, values, strict=True):
        weight.copy_(value)
