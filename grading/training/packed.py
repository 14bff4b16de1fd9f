"""BERT's and RoBERTa's layers over packed rows, so that the frozen ones can be run apart from the rest."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from grading.training.batching import lay_out
from grading.training.encoder import Encoder
from grading.training.pairs import Pair


class PackedBatch:
    """Several pairs to a row, each attending only to itself. States are rows by columns by features."""

    def __init__(self, encoder: Encoder, pairs: Sequence[Pair], bias: Tensor | None = None) -> None:
        """`bias`, pairs by tokens, is added to every attention score for that token."""
        self._encoder, self._pairs = encoder, pairs
        pad_id = encoder.tokenizer.pad_token_id or 0
        self._layout = layout = lay_out([pair.tokens for pair in pairs], pad_id=pad_id, pack=True)
        self._cells = self._tensor(layout.cells[layout.present])
        self._owners = self._tensor(layout.owners)
        if bias is None:
            self._bias = torch.zeros(layout.owners.shape, device=encoder.device)
        else:
            self._bias = self._spread(bias[self._tensor(layout.present)])

    def embed(self) -> Tensor:
        segments = self._spread(self._tensor(np.concatenate([pair.segments for pair in self._pairs])))
        return self._encoder.network.embeddings(
            input_ids=self._tensor(self._layout.token_ids),
            token_type_ids=segments.clamp(max=self._encoder.network.config.type_vocab_size - 1),
            position_ids=self._tensor(self._layout.positions) + self._encoder.first_position,
        )

    def through(self, layers: Sequence[Any], states: Tensor) -> Tensor:
        together = self._owners[:, None, :, None] == self._owners[:, None, None, :]
        mask = torch.where(together, self._bias[:, None, None, :], -torch.inf)
        for layer in layers:
            states = _layer(layer, states, states, mask)
        return states

    def first_tokens(self, layers: Sequence[Any], states: Tensor) -> Tensor:
        """Each pair's [CLS] after `layers`. The last of them computes nothing else."""
        states = self.through(layers[:-1], states).flatten(0, 1)[None]
        own = self._owners.flatten() == torch.arange(len(self._pairs), device=states.device)[:, None]
        mask = torch.where(own, self._bias.flatten(), -torch.inf)
        firsts = states.index_select(1, self._tensor(self._layout.cells[:, 0]))
        return _layer(layers[-1], firsts, states, mask[None, None])[0]

    def unpack(self, states: Tensor) -> list[Tensor]:
        """One tensor a pair, in main memory."""
        tokens = states.flatten(0, 1)[self._cells].float().cpu()
        return [part.clone() for part in tokens.split([len(pair.tokens) for pair in self._pairs])]

    def pack(self, states: Sequence[Tensor]) -> Tensor:
        return self._spread(torch.cat(list(states)).to(self._encoder.device))

    def _spread(self, values: Tensor) -> Tensor:
        """From one entry a token to one a cell."""
        cells = values.new_zeros(self._owners.numel(), *values.shape[1:])
        return cells.index_copy(0, self._cells, values).unflatten(0, self._owners.shape)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(array)).to(self._encoder.device)


def _layer(layer: Any, queries: Tensor, states: Tensor, mask: Tensor) -> Tensor:
    """The layer's output at `queries`, which are some or all of `states`."""
    attention = layer.attention.self
    query, key, value = (
        projected.unflatten(-1, (attention.num_attention_heads, -1)).transpose(1, 2)
        for projected in (attention.query(queries), attention.key(states), attention.value(states))
    )
    context = scaled_dot_product_attention(query, key, value, mask).transpose(1, 2).flatten(2)
    attended = layer.attention.output(context, queries)
    return layer.output(layer.intermediate(attended), attended)
