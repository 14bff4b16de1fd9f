"""AdamW, as all three training loops use it: in any precision, and with no waiting for a GPU inside a step."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor

from grading.common.errors import UserError
from grading.training.device import Device

WEIGHT_DECAY = 0.01


class Optimiser:
    def __init__(
        self, groups: Sequence[Iterable[Tensor]], device: Device, *, max_norm: float | None = None
    ) -> None:
        """Each group of weights has a learning rate of its own. Gradients are clipped to `max_norm`."""
        lists: list[Any] = [list(group) for group in groups]
        self.weights = [weight for group in lists for weight in group]
        self.adam = torch.optim.AdamW(
            [{"params": group} for group in lists], weight_decay=WEIGHT_DECAY, fused=True
        )
        self._max_norm = max_norm
        # In float16, small gradients vanish unless the loss is scaled up first.
        self._scaler = torch.amp.GradScaler(
            device.kind, init_scale=2.0**10, enabled=device.dtype == torch.float16
        )
        self._total_loss = self.weights[0].new_zeros(())

    def add_gradients(self, loss: Tensor) -> None:
        self._total_loss += loss.detach()
        self._scaler.scale(loss).backward()

    def clear_gradients(self) -> None:
        self.adam.zero_grad()

    def step(self, *learning_rates: float) -> None:
        for group, rate in zip(self.adam.param_groups, learning_rates, strict=True):
            group["lr"] = rate
        if self._max_norm:
            self._scaler.unscale_(self.adam)
            torch.nn.utils.clip_grad_norm_(self.weights, self._max_norm)
        self._scaler.step(self.adam)
        self._scaler.update()
        self.clear_gradients()

    def check_finite(self, remedy: str = "Try again with a lower learning rate.") -> None:
        """Stop if any loss so far, or any weight, is not a number. This waits for a GPU, so call it seldom."""
        sums = torch.stack([self._total_loss, *(weight.detach().sum() for weight in self.weights)])
        if not sums.isfinite().all():
            raise UserError(f"Training broke down. {remedy}")


def rate_share(step: int, steps: int, warmup_ratio: float) -> float:
    """The share of the full learning rate at a step, counted from 0: up, then down, in straight lines."""
    warmup = int(warmup_ratio * steps)
    return step / warmup if step < warmup else (steps - step) / (steps - warmup)
