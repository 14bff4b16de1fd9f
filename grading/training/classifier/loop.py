"""Partial fine-tuning with class-weighted cross-entropy and early stopping (Lade and others, section 3.4)."""

import math
import random
from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from grading.common.progress import Progress
from grading.training.classifier import hyperparameters as plan
from grading.training.classifier.examples import Example, class_weights, split
from grading.training.classifier.network import LinearOnCls
from grading.training.device import Device, seeded, to_device
from grading.training.encoders.pairs import Pair
from grading.training.memory import free_gpu_bytes, lack_of_memory_explained, sized_to, with_smaller_batches
from grading.training.optimiser import Optimiser, rate_share

_FORWARD_ONLY = 2
"""Without gradients, this many times as many pairs go through at once."""


@dataclass(frozen=True)
class History:
    """How training went. The defaults describe a classifier that was not trained here."""

    epochs_run: int = 0
    epoch_kept: int = 0
    validation_losses: tuple[float, ...] = ()
    """The loss after each epoch. It is empty when there were too few answers to set some aside."""


def weighted_cross_entropy(logits: Tensor, examples: Sequence[Example], weights: Tensor) -> Tensor:
    """The sum over examples of -w[c] log p[c], where c is the score that people gave."""
    shares = to_device([example.shares for example in examples], logits.device, logits.dtype)
    impossible = ~to_device([example.possible for example in examples], logits.device)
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


@lack_of_memory_explained()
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
    weights, place = network.trained_weights(), network.encoder.device
    initial = _copy(weights)
    room = min(plan.CACHE_BYTES, free_gpu_bytes(place) // 2 or plan.CACHE_BYTES)

    def attempt(size: int) -> History:
        _restore(weights, initial)
        # After a lack of memory, the cache shrinks with the batches.
        cache = FrozenCache(network, device, room * size // plan.BATCH_SIZE)
        at_once = sized_to(place, _FORWARD_ONLY * size) if size == plan.BATCH_SIZE else size
        cache.fill([example.pair for example in examples], at_once, progress)
        run = _Run(network, cache, training, size, epochs, learning_rate, device)
        return run.until_stopped(validation, random.Random(seed), progress)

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
        device: Device,
    ) -> None:
        self.cache, self.training, self.size, self.epochs = cache, training, size, epochs
        self.class_weights = to_device(class_weights(training), network.encoder.device, torch.float32)
        groups = [network.top_weights(), list(network.head.parameters())]
        self.optimiser = Optimiser(groups, device, max_norm=plan.MAX_GRADIENT_NORM)
        self.learning_rates = learning_rate, plan.HEAD_RATE * learning_rate
        self.batches = math.ceil(len(training) / plan.BATCH_SIZE)
        self.steps = epochs * self.batches

    def until_stopped(self, validation: Sequence[Example], rng: random.Random, progress: Progress) -> History:
        losses: list[float] = []
        best, kept = None, self.epochs
        for epoch in range(1, self.epochs + 1):
            shuffled = rng.sample(self.training, len(self.training))
            for batch in range(self.batches):
                step = (epoch - 1) * self.batches + batch
                progress("Learning from the marks", step, self.steps)
                self._step(shuffled[batch :: self.batches], rate_share(step, self.steps, plan.WARMUP_RATIO))
            self.optimiser.check_finite()
            if not validation:
                continue
            losses.append(self._mean_loss(validation))
            if losses[-1] < min(losses[:-1], default=math.inf):
                best, kept = _copy(self.optimiser.weights), epoch
            elif epoch - kept >= plan.PATIENCE:
                break
        if best is not None:
            _restore(self.optimiser.weights, best)
        progress("Learning from the marks", self.steps, self.steps)
        return History(epoch, kept, tuple(losses))

    def _step(self, batch: Sequence[Example], share_of_rate: float) -> None:
        self.optimiser.clear_gradients()
        for start in range(0, len(batch), self.size):
            self.optimiser.add_gradients(self._loss(batch[start : start + self.size]) / len(batch))
        self.optimiser.step(*(rate * share_of_rate for rate in self.learning_rates))

    @torch.no_grad()
    def _mean_loss(self, examples: Sequence[Example]) -> float:
        starts = range(0, len(examples), self.size)
        losses = torch.stack([self._loss(examples[start : start + self.size]) for start in starts])
        return sum(losses.tolist()) / len(examples)

    def _loss(self, examples: Sequence[Example]) -> Tensor:
        return weighted_cross_entropy(self.cache.logits(examples), examples, self.class_weights)


def _copy(weights: Sequence[Tensor]) -> list[Tensor]:
    return [weight.detach().clone() for weight in weights]


@torch.no_grad()
def _restore(weights: Sequence[Tensor], values: Sequence[Tensor]) -> None:
    for weight, value in zip(weights, values, strict=True):
        weight.copy_(value)
