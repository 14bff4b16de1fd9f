"""An encoder with a linear head on [CLS] (Lade and others, section 3.3.1)."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol, Self

import torch
from safetensors.torch import load, save
from torch import Tensor, nn

from grading.training.classifier.hyperparameters import frozen_layers
from grading.training.device import to_device
from grading.training.encoders import study_memo
from grading.training.encoders.backbone import Backbone
from grading.training.encoders.bert_layers import PackedBatch
from grading.training.encoders.encoder import Encoder
from grading.training.encoders.pairs import Pair


class Network(Protocol):
    @property
    def encoder(self) -> Backbone: ...

    def logits(self, pairs: Sequence[Pair], bias: Tensor | None = None) -> Tensor:
        """The result is pairs by score levels. `bias`, pairs by tokens, is added to each token's attention scores."""

    def save(self, folder: Path) -> None: ...


class LinearOnCls:
    """Every weight is frozen, except during training."""

    def __init__(self, encoder: Encoder, head: nn.Linear) -> None:
        self.encoder = encoder
        self.head = head.to(encoder.device).requires_grad_(False)
        self._depth = encoder.network.requires_grad_(False).config.num_hidden_layers
        self._frozen = frozen_layers(self._depth)
        self.origin: str | None = None
        """The folder that the frozen layers came from, so that a study's runs can share their work."""

    @classmethod
    def start(cls, encoder: Encoder, levels: int) -> Self:
        """The head starts at zero, with every score as likely as any other."""
        head = nn.utils.skip_init(nn.Linear, encoder.network.config.hidden_size, levels)
        nn.init.zeros_(head.weight)
        nn.init.zeros_(head.bias)
        return cls(encoder, head)

    @classmethod
    def load(cls, folder: Path, levels: int) -> Self:
        network = cls.start(Encoder.load(folder / "encoder"), levels)
        network.head.load_state_dict(load((folder / "head.safetensors").read_bytes()))
        return network

    def save(self, folder: Path) -> None:
        self.encoder.save(folder / "encoder")
        head = {name: weight.cpu() for name, weight in self.head.state_dict().items()}
        (folder / "head.safetensors").write_bytes(save(head))

    def trained_weights(self) -> list[nn.Parameter]:
        return [*self.top_weights(), *self.head.parameters()]

    def top_weights(self) -> list[nn.Parameter]:
        """List the weights of the layers that are not frozen."""
        stacks = [module for module in self.encoder.network.modules() if isinstance(module, nn.ModuleList)]
        layers = [layer for stack in stacks if len(stack) == self._depth for layer in stack[self._frozen :]]
        # Where all layers share one set of weights, as in ALBERT, there is no top third to set apart.
        return list(nn.ModuleList(layers or stacks).parameters())

    def logits(self, pairs: Sequence[Pair], bias: Tensor | None = None) -> Tensor:
        body = self.encoder.network
        if not self.encoder.packs:
            return self._classify(body(**padded_inputs(self.encoder, pairs, bias)).last_hidden_state[:, 0])
        if bias is None and self.origin and study_memo.memo():
            return self.logits_from(pairs, self.frozen_states(pairs))
        batch = PackedBatch(self.encoder, pairs, bias)
        return self._classify(batch.first_tokens(body.encoder.layer, batch.embed()))

    def frozen_states(self, pairs: Sequence[Pair]) -> list[Tensor]:
        """Run each pair through the frozen layers. The encoder must be one that packs."""
        if self.origin and (memo := study_memo.memo()):
            table = ("frozen", self.origin, torch.is_autocast_enabled(self.encoder.device.type))
            # One at a time: rounding depends on the batch, and no run may depend on which ran before it.
            kept = memo.get(table, pairs, lambda new: [self._through_frozen([pair])[0].cpu() for pair in new])
            return [states.to(self.encoder.device) for states in kept]
        return self._through_frozen(pairs)

    def _through_frozen(self, pairs: Sequence[Pair]) -> list[Tensor]:
        batch = PackedBatch(self.encoder, pairs)
        return batch.unpack(batch.through(self.encoder.network.encoder.layer[: self._frozen], batch.embed()))

    def logits_from(self, pairs: Sequence[Pair], frozen_states: Sequence[Tensor]) -> Tensor:
        batch = PackedBatch(self.encoder, pairs)
        layers = self.encoder.network.encoder.layer[self._frozen :]
        return self._classify(batch.first_tokens(layers, batch.pack(frozen_states)))

    def _classify(self, first_tokens: Tensor) -> Tensor:
        with torch.autocast(first_tokens.device.type, enabled=False):
            return self.head(first_tokens.float())


def padded_inputs(encoder: Backbone, pairs: Sequence[Pair], bias: Tensor | None = None) -> dict[str, Tensor]:
    """The arguments of a stock transformers forward pass."""

    def padded(rows: list[tuple[int, ...]], padding: int = 0) -> Tensor:
        longest = max(map(len, rows))
        return to_device([row + (padding,) * (longest - len(row)) for row in rows], encoder.device)

    mask = encoder.attention_mask(padded([(1,) * len(pair.tokens) for pair in pairs]).bool(), bias)
    token_ids = padded([pair.tokens for pair in pairs], encoder.pad_id)
    inputs = {"input_ids": token_ids, "attention_mask": mask}
    if getattr(encoder.network.config, "type_vocab_size", 0) > 1:
        inputs["token_type_ids"] = padded([pair.segments for pair in pairs])
    return inputs
