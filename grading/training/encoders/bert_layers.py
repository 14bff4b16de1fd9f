"""The one forward pass of BERT's and RoBERTa's layers that is written here, and the two layouts that it runs on.

transformers' own pass cannot skip padding, start at a middle layer or compute [CLS] alone. The tests compare
this one with it.
"""

import copy
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding, scaled_dot_product_attention

from grading.training import onednn
from grading.training.device import to_device
from grading.training.encoders.backbone import Backbone
from grading.training.encoders.batching import Tokens, lay_out
from grading.training.encoders.pairs import Pair

Attention = Callable[[Tensor, Tensor, Tensor], Tensor]
"""From queries, keys and values, which end in heads by features, to one vector a query."""

_TOKEN_STEP = 32
"""oneDNN builds and keeps a kernel for each number of tokens that it meets, so it meets only multiples of this."""


def through_layer(layer: Any, queries: Tensor, states: Tensor, attend: Attention) -> Tensor:
    """The layer's output at `queries`, which are some or all of `states`."""
    attention = layer.attention.self
    query, key, value = (
        projected.unflatten(-1, (attention.num_attention_heads, -1))
        for projected in (attention.query(queries), attention.key(states), attention.value(states))
    )
    attended = layer.attention.output(attend(query, key, value), queries)
    return layer.output(layer.intermediate(attended), attended)


def _attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None = None) -> Tensor:
    """Attend within each row. The three inputs are rows by tokens by heads by features."""
    context = scaled_dot_product_attention(
        query.transpose(1, 2), key.transpose(1, 2), value.transpose(1, 2), mask
    )
    return context.transpose(1, 2).flatten(2)


def for_embedding(layer: Any) -> Any:
    """A faster copy of a layer, which cannot learn. Where oneDNN does not suit, it is the layer itself."""
    if not onednn.suits(layer.attention.self.query.weight):
        return layer
    replacements: dict[int, Any] = {
        id(part): onednn.FixedLinear(part) for part in layer.modules() if isinstance(part, torch.nn.Linear)
    }
    if layer.attention.self.config.hidden_act == "gelu":
        replacements[id(layer.intermediate)] = onednn.FixedLinear(layer.intermediate.dense, then_gelu=True)
    return copy.deepcopy(layer, replacements)


def unpadded_states(backbone: Backbone, layers: Sequence[Any], sequences: Sequence[Tokens]) -> list[Tensor]:
    """The last layer's output for each run of sequences of one length: sequences by tokens by features.

    Only attention needs to know where a sequence ends, so it takes those of one length together. Every other
    step takes all the tokens as one list, with no mask. One sequence of filler rounds off the length of the list.
    """
    shapes = [(len(list(run)), length) for length, run in groupby(map(len, sequences))]
    filler = -sum(map(len, sequences)) % _TOKEN_STEP
    if filler:
        shapes.append((1, filler))

    def in_runs(states: Tensor) -> list[Tensor]:
        runs = states.split([count * length for count, length in shapes])
        return [run.unflatten(0, shape) for run, shape in zip(runs, shapes, strict=True)]

    def attend_in_runs(*projections: Tensor) -> Tensor:
        return torch.cat([context.flatten(0, 1) for context in map(_attend, *map(in_runs, projections))])

    token_ids = to_device([[*chain(*sequences), *[backbone.pad_id] * filler]], backbone.device)
    places = [place for tokens in sequences for place in range(len(tokens))]
    positions = to_device([places + [0] * filler], backbone.device)
    states = backbone.network.embeddings(
        input_ids=token_ids,
        token_type_ids=torch.zeros_like(token_ids),
        position_ids=positions + backbone.first_position,
    )[0]
    for layer in layers:
        states = through_layer(layer, states, states, attend_in_runs)
    return in_runs(states)[: -1 if filler else None]


class PackedBatch:
    """Several pairs to a row, each attending only to itself. States are rows by columns by features."""

    def __init__(self, backbone: Backbone, pairs: Sequence[Pair], bias: Tensor | None = None) -> None:
        """`bias`, pairs by tokens, is added to every attention score for that token."""
        self._backbone, self._pairs = backbone, pairs
        self._layout = layout = lay_out([pair.tokens for pair in pairs], pad_id=backbone.pad_id, pack=True)
        self._cells = layout.cells[layout.present]
        """Where each token is, in the flattened rows."""
        self._owners = self._tensor(layout.owners)
        if bias is None:
            self._bias = torch.zeros(layout.owners.shape, device=backbone.device)
        else:
            self._bias = self._look_up(self._spread(np.flatnonzero(layout.present)), bias.reshape(-1, 1))[
                ..., 0
            ]

    def embed(self) -> Tensor:
        segments = self._spread(np.concatenate([pair.segments for pair in self._pairs]))
        return self._backbone.network.embeddings(
            input_ids=self._tensor(self._layout.token_ids),
            token_type_ids=self._tensor(segments.clip(max=self._backbone.network.config.type_vocab_size - 1)),
            position_ids=self._tensor(self._layout.positions + self._backbone.first_position),
        )

    def through(self, layers: Sequence[Any], states: Tensor) -> Tensor:
        together = self._owners[:, None, :, None] == self._owners[:, None, None, :]
        attend = partial(_attend, mask=torch.where(together, self._bias[:, None, None, :], -torch.inf))
        for layer in layers:
            states = through_layer(layer, states, states, attend)
        return states

    def first_tokens(self, layers: Sequence[Any], states: Tensor) -> Tensor:
        """Return each pair's [CLS] after `layers`. The last of them computes nothing else."""
        states = self.through(layers[:-1], states).flatten(0, 1)
        own = self._owners.flatten() == torch.arange(len(self._pairs), device=states.device)[:, None]
        attend = partial(_attend, mask=torch.where(own, self._bias.flatten(), -torch.inf)[None, None])
        firsts = self._look_up(self._layout.cells[:, 0], states)
        return through_layer(layers[-1], firsts[None], states[None], attend)[0]

    def unpack(self, states: Tensor) -> list[Tensor]:
        """Return one tensor for each pair."""
        tokens = self._look_up(self._cells, states.flatten(0, 1)).float()
        return [part.clone() for part in tokens.split([len(pair.tokens) for pair in self._pairs])]

    def pack(self, states: Sequence[Tensor]) -> Tensor:
        return self._look_up(self._spread(np.arange(len(self._cells))), torch.cat(list(states)))

    def _spread(self, values: np.ndarray) -> np.ndarray:
        """Turn one entry a token into one a cell. Padding gets 0, and no token attends to it."""
        cells = np.zeros_like(self._layout.owners)
        cells.flat[self._cells] = values
        return cells

    def _look_up(self, places: np.ndarray, table: Tensor) -> Tensor:
        """Plain indexing would add its gradient up in no fixed order."""
        return embedding(self._tensor(places), table)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return to_device(array, self._backbone.device)
