"""An encoder with a head that predicts masked tokens."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
from transformers import AutoModelForMaskedLM

from grading.training.adaptation.blocks import Masked
from grading.training.device import Device, to_device
from grading.training.encoders.pretrained import load_network, loading, placed_on


@dataclass(frozen=True)
class MaskedModel:
    network: Any
    device: Device
    new_weights: tuple[torch.nn.Parameter, ...]
    """The head's weights that were not in the folder, and so start at random. A sentence encoder has no head."""

    @classmethod
    def load(cls, folder: Path, device: Device) -> Self:
        """Dropout stays off: fresh masks already vary each pass, and on a CPU it is slow."""
        with loading("encoder", folder, "transformers"):
            network, missing = load_network(folder, AutoModelForMaskedLM, attn_implementation="eager")
        placed_on(device, network)
        return cls(
            network, device, tuple(weight for name, weight in network.named_parameters() if name in missing)
        )

    def loss(self, batch: Masked) -> torch.Tensor:
        """Mean cross-entropy. The head sees only the masked positions, whatever the architecture calls it."""
        token_ids, positions, targets = (
            to_device(array, self.network.device)
            for array in (batch.token_ids, batch.positions, batch.targets)
        )

        def keep_masked(module: Any, inputs: Any, output: Any) -> None:
            output.last_hidden_state = output.last_hidden_state.take_along_dim(positions[..., None], dim=1)

        with self.network.base_model.register_forward_hook(keep_masked), self.device.precision():
            logits = self.network(input_ids=token_ids).logits
        return torch.nn.functional.cross_entropy(logits.flatten(0, 1).float(), targets.flatten())

    def perplexity(self, held_out: Masked, size: int) -> float:
        with torch.no_grad():
            parts = held_out.split(size)
            losses = torch.stack([self.loss(part) for part in parts]).tolist()
        total = sum(loss * len(part) for loss, part in zip(losses, parts, strict=True))
        return math.exp(total / len(held_out))
