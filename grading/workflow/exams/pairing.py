"""Finding the stored response that each row of an upload stands for, even if one of its columns was corrected."""

import pandas as pd

IDENTITY = ["examinee_id", "item_id", "response"]
"""The columns that say whose response to what a row is."""
_NEARLY_ALL = 0.9


def comparable(texts: pd.Series) -> pd.Series:
    """Saving a file again may change the line ends in a response, and the spaces around it."""
    return texts.str.replace(r"\r\n?", "\n", regex=True).str.strip()


def pair(given: pd.DataFrame, held: pd.DataFrame) -> pd.Series:
    """The label in `held` for each label in `given` that has a pair. Both have `IDENTITY` and submitted_at.

    A pair agrees in all of `IDENTITY`, or else differs in one of those columns and not in its time.
    """
    same_time = ["submitted_at"] if all(side["submitted_at"].notna().any() for side in (given, held)) else []
    given, held = _with_digests(given), _with_digests(held)

    def extended(pairs: pd.Series, columns: list[str], among: pd.DataFrame = given) -> pd.Series:
        left, right = among[~among.index.isin(pairs.index)], held[~held.index.isin(pairs)]
        sides = [_numbered(side[columns]) for side in (left, right)]
        found = sides[0].merge(sides[1], on=[*columns, "copy"])
        return pd.concat([pairs, found.set_index("label_x")["label_y"]])

    reworded = ["examinee_id", "item_id", *same_time]
    identical = extended(pd.Series(index=pd.Index([], dtype="int64"), dtype="int64"), IDENTITY)
    pairs = identical
    for columns in (["script", "item_id"], ["examinee_id", "answers_to_item"]):
        pairs = extended(pairs, [*columns, "response", *same_time])
    pairs = extended(extended(pairs, reworded), ["examinee_id", "response", *same_time])
    known = given[given["examinee_id"].isin(held["examinee_id"].unique())]
    pairs = extended(pairs, ["item_id", "response", *same_time], known)
    # Two people may write the same. Other names mean a correction only if the file repeats the whole sitting.
    is_repeat = len(pairs) >= _NEARLY_ALL * len(held) and len(pairs) > len(given) / 2
    return (pairs if is_repeat else extended(identical, reworded)).sort_index()


def _with_digests(rows: pd.DataFrame) -> pd.DataFrame:
    """Adds `script`, a digest of all that the examinee wrote, and `answers_to_item`, the same for the item."""
    rows = rows[IDENTITY].assign(
        response=comparable(rows["response"]), submitted_at=rows["submitted_at"].astype("datetime64[s]")
    )

    def digest(owner: str, other: str) -> pd.Series:
        hashes = pd.util.hash_pandas_object(rows[[other, "response"]], index=False)
        return hashes.groupby(rows[owner]).transform("sum")

    return rows.assign(
        script=digest("examinee_id", "item_id"), answers_to_item=digest("item_id", "examinee_id")
    )


def _numbered(keys: pd.DataFrame) -> pd.DataFrame:
    """Rows with equal keys pair off in the order of their files."""
    return keys.assign(copy=keys.groupby(list(keys), dropna=False).cumcount(), label=keys.index)
