"""Which answer to put before the marker next."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

RUN = 20
"""Another item is judged by this many of its best cards, so that one stray card does not cause a move."""
CLEARLY_MORE = 1.5


def next_card(open_answers: pd.DataFrame, item_in_view: str | None) -> Hashable:
    """The index label of the answer to ask about. `open_answers` has item_id and worth, and is not empty.

    The marker moves on when a run of cards in another item is worth clearly more, card for card, than the best
    one left here. Ties go to the earlier row, and an unknown worth counts as none.
    """
    worth = np.nan_to_num(open_answers["worth"].to_numpy(dtype=float))
    codes, items = pd.factorize(open_answers["item_id"])
    order = np.lexsort((-worth, codes))
    ranked = np.split(order, np.cumsum(np.bincount(codes))[:-1])
    runs = np.array([worth[rows[:RUN]].sum() / RUN for rows in ranked])
    best = ranked[runs.argmax()][0]
    if item_in_view in items:
        here = ranked[items.get_loc(item_in_view)][0]
        best = here if CLEARLY_MORE * worth[here] >= runs.max() else best
    return open_answers.index[best]
