"""BERT's and RoBERTa's layers with no padding and no mask, for scoring.

Only attention needs to know where a sequence ends, so it takes those of one length together. Every other step takes
all the tokens as one list.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from grading.training.batching import Tokens


def last_states(network: Any, sequences: Sequence[Tokens], first_position: int) -> list[Tensor]:
    """For each run of sequences of one length: sequences by tokens by features."""
    shapes = [(len(list(run)), length) for length, run in groupby(map(len, sequences))]

    def in_runs(states: Tensor) -> list[Tensor]:
        runs = states.split([count * length for count, length in shapes])
        return [run.unflatten(0, shape) for run, shape in zip(runs, shapes, strict=True)]

    token_ids = torch.tensor([[token for tokens in sequences for token in tokens]], device=network.device)
    positions = token_ids.new_tensor([[place for tokens in sequences for place in range(len(tokens))]])
    states = network.embeddings(
        input_ids=token_ids,
        token_type_ids=torch.zeros_like(token_ids),
        position_ids=positions + first_position,
    )[0]
    for layer in network.encoder.layer:
        attention = layer.attention.self
        projections = (
            in_runs(project(states).unflatten(-1, (attention.num_attention_heads, -1)))
            for project in (attention.query, attention.key, attention.value)
        )
        attended = layer.attention.output(torch.cat(list(map(_attend, *projections))), states)
        states = layer.output(layer.intermediate(attended), attended)
    return in_runs(states)


def _attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """From sequences by tokens by heads by features, to one row a token."""
    context = scaled_dot_product_attention(query.transpose(1, 2), key.transpose(1, 2), value.transpose(1, 2))
    return context.transpose(1, 2).flatten(2).flatten(0, 1)
