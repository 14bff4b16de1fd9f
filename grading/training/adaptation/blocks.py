"""Prose cut into blocks of one length, and masked as in Devlin and others (2019), section 3.1."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from grading.common.errors import UserError

BLOCK_TOKENS = 128
MASKED_SHARE = 0.15
HELD_OUT_SHARE = 0.05
_FEWEST_HELD_OUT, _MOST_HELD_OUT = 3, 128
_MOST_UNKNOWN = 0.2


@dataclass(frozen=True)
class Masked:
    """One row a block."""

    token_ids: np.ndarray
    positions: np.ndarray
    """The positions of the tokens to predict. Each block has equally many."""
    targets: np.ndarray

    def __len__(self) -> int:
        return len(self.token_ids)

    def split(self, size: int) -> list["Masked"]:
        parts = (slice(start, start + size) for start in range(0, len(self), size))
        return [Masked(self.token_ids[rows], self.positions[rows], self.targets[rows]) for rows in parts]


@dataclass(frozen=True)
class Blocks:
    """Rows of token ids, each between the encoder's start and end tokens, with no padding."""

    training: np.ndarray
    held_out: np.ndarray
    mask_id: int
    ordinary_ids: np.ndarray
    tokens: int
    """The number of tokens in the whole text, the held-out part included."""

    @classmethod
    def cut(
        cls, paragraphs: Sequence[str], tokenizer: Any, max_length: int, rng: np.random.Generator
    ) -> Self:
        # The leading space is what a byte-level tokenizer would see between two paragraphs.
        rows = tokenizer(
            [f" {paragraph}" for paragraph in paragraphs],
            add_special_tokens=False,
            split_special_tokens=True,
            verbose=False,
        )["input_ids"]
        stream = np.fromiter((token for row in rows for token in row), dtype=np.int64)
        width = min(BLOCK_TOKENS, max_length) - 2
        if (
            len(stream) < 2 * _FEWEST_HELD_OUT * width
            or np.mean(stream == tokenizer.unk_token_id) > _MOST_UNKNOWN
        ):
            raise UserError(
                "The encoder can read too little of the teaching material. Check that the files hold prose, "
                "and choose a multilingual encoder if it is not in English."
            )

        # The last block reaches back to be full, so neither it nor the one that it overlaps is held out.
        starts = np.minimum(np.arange(0, len(stream), width), len(stream) - width)
        blocks = np.empty((len(starts), width + 2), dtype=np.int64)
        blocks[:, 0], blocks[:, -1] = tokenizer.cls_token_id, tokenizer.sep_token_id
        blocks[:, 1:-1] = stream[starts[:, None] + np.arange(width)]
        count = np.clip(round(HELD_OUT_SHARE * len(blocks)), _FEWEST_HELD_OUT, _MOST_HELD_OUT)
        held = rng.choice(len(blocks) - 2, count, replace=False)
        ordinary = np.setdiff1d(np.arange(len(tokenizer)), tokenizer.all_special_ids)
        return cls(
            np.delete(blocks, held, axis=0), blocks[held], tokenizer.mask_token_id, ordinary, len(stream)
        )

    @property
    def held_out_tokens(self) -> int:
        return self.held_out[:, 1:-1].size

    def mask(self, rows: np.ndarray, rng: np.random.Generator) -> Masked:
        """Choose 15% of each block; hide 80% of those, swap 10% for a random token and leave 10%.

        A fixed count, not a coin for each token, means that no batch is without a target.
        """
        width = rows.shape[1] - 2
        count = max(1, round(MASKED_SHARE * width))
        positions = 1 + np.sort(rng.random((len(rows), width)).argsort(axis=1)[:, :count], axis=1)
        targets = np.take_along_axis(rows, positions, axis=1)
        draw, swapped = rng.random(targets.shape), rng.choice(self.ordinary_ids, targets.shape)
        token_ids = rows.copy()
        shown = np.select([draw < 0.8, draw < 0.9], [self.mask_id, swapped], targets)
        np.put_along_axis(token_ids, positions, shown, axis=1)
        return Masked(token_ids, positions, targets)
