"""An encoder with a head that predicts masked tokens."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
from transformers import AutoModelForMaskedLM

from grading.training.device import Device, seeded
from grading.training.encoder import quiet
from grading.training.mlm_blocks import Masked


@dataclass(frozen=True)
class MaskedModel:
    network: Any
    device: Device
    new_weights: tuple[torch.nn.Parameter, ...]
    """Those of the head that the folder lacked, as a sentence encoder's does."""

    @classmethod
    def load(cls, folder: Path, device: Device) -> Self:
        """Dropout stays off: fresh masks already vary each pass, and on a CPU it is slow."""
        with quiet(), seeded(0, Device("cpu")):
            network, report = AutoModelForMaskedLM.from_pretrained(
                folder,
                dtype=torch.float32,
                attn_implementation="eager",
                use_safetensors=True,
                local_files_only=True,
                trust_remote_code=False,
                output_loading_info=True,
            )
        network.to(device.kind).eval()
        missing = report["missing_keys"]
        return cls(
            network, device, tuple(weight for name, weight in network.named_parameters() if name in missing)
        )

    def loss(self, batch: Masked) -> torch.Tensor:
        """Mean cross-entropy. The head sees only the masked positions, whatever the architecture calls it."""
        token_ids, positions, targets = (
            torch.from_numpy(array).to(self.device.kind)
            for array in (batch.token_ids, batch.positions, batch.targets)
        )

        def keep_masked(module: Any, inputs: Any, output: Any) -> None:
            output.last_hidden_state = output.last_hidden_state.take_along_dim(positions[..., None], dim=1)

        with self.network.base_model.register_forward_hook(keep_masked), self.device.precision():
            logits = self.network(input_ids=token_ids).logits
        return torch.nn.functional.cross_entropy(logits.flatten(0, 1).float(), targets.flatten())

    def perplexity(self, held_out: Masked, size: int) -> float:
        with torch.no_grad():
            total = sum(self.loss(part).item() * len(part) for part in held_out.split(size))
        return math.exp(total / len(held_out))
