"""Token sequences laid out in rows: packed several to a row, or padded one to a row."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

Tokens = tuple[int, ...]

ROW_TOKENS = 96
"""Attention costs the square of a row's length, so rows stay short."""


@dataclass(frozen=True, slots=True)
class Reading:
    """How much of a text a scorer took in. The defaults describe a text that was read whole."""

    tokens: Tokens = ()
    too_long: bool = False
    unread: tuple[str, ...] = ()
    """The pieces that it has no token for, in order."""


@dataclass(frozen=True)
class Layout:
    """Three arrays of rows by columns, and two of sequences by the longest's length."""

    token_ids: np.ndarray
    positions: np.ndarray
    """Each token's position in its own sequence, counted from 0."""
    owners: np.ndarray
    """The sequence that each cell belongs to; -1 for padding."""
    cells: np.ndarray
    """Where each sequence's tokens are, in the flattened rows."""
    present: np.ndarray
    """Which of those cells are real."""


def lay_out(sequences: Sequence[Tokens], *, pad_id: int, pack: bool) -> Layout:
    lengths = np.array([len(sequence) for sequence in sequences])
    row_count = math.ceil(lengths.sum() / max(ROW_TOKENS, lengths.max())) if pack else len(sequences)

    # Longest first, each into the emptiest row, leaves the rows nearly level.
    filled = np.zeros(row_count, dtype=np.int64)
    rows, starts = np.empty_like(lengths), np.empty_like(lengths)
    for index in np.argsort(-lengths, kind="stable"):
        rows[index] = row = filled.argmin()
        starts[index] = filled[row]
        filled[row] += lengths[index]

    # torch builds and keeps a bfloat16 kernel for each shape that it meets, so meet fewer.
    width = 4 * math.ceil(filled.max() / 4) if pack else filled.max()
    steps = np.arange(lengths.max())
    present = steps < lengths[:, None]
    cells = np.where(present, (rows * width + starts)[:, None] + steps, 0)
    token_ids, positions, owners = (np.full((row_count, width), empty) for empty in (pad_id, 0, -1))
    token_ids.flat[cells[present]] = np.concatenate(sequences)
    owners.flat[cells[present]], positions.flat[cells[present]] = np.nonzero(present)
    return Layout(token_ids, positions, owners, cells, present)


def batches_by_length(
    sequences: Sequence[Tokens], max_tokens: int, *, padded: bool = True
) -> Iterator[list[int]]:
    """Group the indices of sequences of like length, so that a batch and any padding stay within `max_tokens`."""
    batch: list[int] = []
    tokens = 0
    for index in sorted(range(len(sequences)), key=lambda index: len(sequences[index])):
        length = len(sequences[index])
        tokens = (len(batch) + 1) * length if padded else tokens + length
        if batch and tokens > max_tokens:
            yield batch
            batch, tokens = [], length
        batch.append(index)
    if batch:
        yield batch
