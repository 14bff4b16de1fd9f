"""Beetle (Dzikovska and others, 2013), whose official split is by response: examinees are on both sides."""

from pathlib import Path

import pandas as pd

from grading.files import read_responses

SPLIT = "by response (unseen answers)"


def read_beetle(data: Path, *, every: int = 1) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The training and test responses to every so many items, in order of id."""
    train, test = (read_responses(data / "beetle" / name).responses for name in ("train.csv", "test.csv"))
    items = sorted(set(train["item_id"]))[::every]
    return train[train["item_id"].isin(items)], test[test["item_id"].isin(items)]
