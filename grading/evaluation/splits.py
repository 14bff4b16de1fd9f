"""Which examinees a model may learn from."""

import pandas as pd

HELD_OUT_ONE_IN = 5
PSEUDONYM_PREFIX = "Erased "
"""How the name that an erased examinee is given begins."""


def examinees_in_order(responses: pd.DataFrame) -> list[str]:
    """Examinees go by the time of their first response when all have one, else by the file's order.

    An erased examinee's time is gone. They come first, and do not upset the order of the others.
    """
    first = responses.groupby("examinee_id", sort=False)["submitted_at"].min()
    all_timed = (first.notna() | first.index.astype(str).str.startswith(PSEUDONYM_PREFIX)).all()
    return (first.sort_values(kind="stable", na_position="first") if all_timed else first).index.tolist()


def held_out_examinees(marked: pd.DataFrame) -> list[str]:
    """The last fifth, rounded up. A lone examinee is needed for training, so then nobody is held out."""
    ordered = examinees_in_order(marked)
    return ordered[len(ordered) * (HELD_OUT_ONE_IN - 1) // HELD_OUT_ONE_IN :] if len(ordered) > 1 else []
