"""Which answer to put before the marker next."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

RUN = 10
"""Items are compared by their best cards, this many of each, so that one stray card does not cause a move."""
CLEARLY_MORE = 2.0


def next_card(open_answers: pd.DataFrame, item_in_view: str | None) -> Hashable:
    """The index label of the answer to ask about. `open_answers` has item_id and worth, and is not empty.

    Ties go to the earlier row, and an unknown worth counts as none.
    """
    worth = np.nan_to_num(open_answers["worth"].to_numpy(dtype=float))
    codes, items = pd.factorize(open_answers["item_id"])
    runs = np.array([np.sort(worth[codes == code])[-RUN:].sum() for code in range(len(items))])
    chosen = int(runs.argmax())
    if item_in_view in items and CLEARLY_MORE * runs[items.get_loc(item_in_view)] >= runs[chosen]:
        chosen = items.get_loc(item_in_view)
    return open_answers.index[np.where(codes == chosen, worth, -np.inf).argmax()]
