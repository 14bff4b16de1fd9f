"""The cells of a frame that are not empty, as a file spells them. Empty cells of sparse columns cost nothing."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

_CELLS_AT_ONCE = 500_000
"""A frame is converted in parts, since Python's own values take many times its memory."""

Spelling = Callable[[list[Any]], Sequence[str]]
"""It takes Python's own values, and gives the text that stands for each in the file."""


class Part(NamedTuple):
    """Some whole rows of a frame. The arrays have an entry for each filled cell, in reading order."""

    start: int
    height: int
    rows: np.ndarray
    """These count from `start`."""
    columns: np.ndarray
    texts: np.ndarray


def in_parts(frame: pd.DataFrame, spell: Spelling, most_rows: int | None = None) -> Iterator[Part]:
    by_position = dict(enumerate(column for _, column in frame.items()))
    dense = {at: column for at, column in by_position.items() if not isinstance(column.dtype, pd.SparseDtype)}
    sparse = _stored_cells({at: column.array for at, column in by_position.items() if at not in dense})
    step = max(_CELLS_AT_ONCE * len(frame) // max(len(dense) * len(frame) + len(sparse), 1), 1)
    end = min(len(frame), most_rows or len(frame))
    for start in range(0, end, step):
        height = min(step, end - start)
        few = sparse[sparse["row"].between(start, start + height - 1)]
        groups = [(few["row"].to_numpy() - start, few["column"].to_numpy(), _spelt(few["value"], spell))]
        groups += [
            (np.arange(height), np.full(height, at), _spelt(column.iloc[start : start + height], spell))
            for at, column in dense.items()
        ]
        rows, columns, texts = map(np.concatenate, zip(*groups, strict=True))
        filled = np.flatnonzero(texts.astype(bool))
        order = filled[np.argsort(rows[filled] * frame.shape[1] + columns[filled], kind="stable")]
        yield Part(start, height, rows[order], columns[order], texts[order])


def most_in(frame: pd.DataFrame) -> int:
    """The most filled cells that the frame can have."""
    return sum(getattr(column.array, "npoints", len(frame)) for _, column in frame.items())


def joined(*pieces: np.ndarray) -> bytes:
    """The first text of each array, then the second of each, and so on, in UTF-8."""
    return "".join(np.column_stack(pieces).ravel().tolist()).encode()


def as_text(value: Any) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _stored_cells(arrays: dict[int, Any]) -> pd.DataFrame:
    """Rows of row, column and value, for sparse arrays by their column.

    The fill value plays no part: a stored 0 is a score, and a cell that is not stored is empty.
    """
    cells = {
        "row": np.concatenate([np.empty(0, int), *(each.sp_index.indices for each in arrays.values())]),
        "column": np.fromiter(arrays, int).repeat([each.npoints for each in arrays.values()]),
        "value": np.concatenate([np.empty(0), *(each.sp_values for each in arrays.values())]),
    }
    return pd.DataFrame(cells)


def _spelt(column: pd.Series, spell: Spelling) -> np.ndarray:
    """Each different value is spelt once. Mixed ones are not compared, since True equals 1."""
    if column.dtype == object:
        is_filled = column.notna().to_numpy()
        which, distinct = np.where(is_filled, is_filled.cumsum() - 1, -1), column[is_filled]
    else:
        which, distinct = pd.factorize(column)
    if distinct.dtype == np.float32:
        # Or 0.95 would be written as 0.949999988079071.
        distinct = distinct.to_numpy().astype(str).astype(float)
    return np.array([*spell(distinct.tolist()), ""], dtype=object)[which]
