"""Which responses each run learns from, and which it is tested on. Both are positions in `Marks.rows`."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from grading.common.errors import UserError
from grading.evaluation.splits import HELD_OUT_ONE_IN, examinees_in_order, held_out_examinees
from grading.studies.plan import Split, StudyPlan, Unit

_COLUMNS = ["examinee_id", "item_id", "question", "response", "score"]
_SPLIT_SEED = 0


@dataclass(frozen=True, eq=False)
class Marks:
    rows: pd.DataFrame
    """examinee_id, item_id, question, response, score and is_test. Examinees are numbers, in order of time."""
    key: pd.DataFrame | None

    @classmethod
    def of(
        cls,
        marked: pd.DataFrame,
        split: Split,
        *,
        test: pd.DataFrame | None = None,
        key: pd.DataFrame | None = None,
    ) -> Self:
        """`test`, if given, takes the place of a split."""
        rows = marked.dropna(subset="score").reset_index(drop=True)
        if test is not None:
            rows = pd.concat([rows.assign(is_test=False), test.dropna(subset="score").assign(is_test=True)])
        elif split == Split.EXAMINEE:
            rows = rows.assign(is_test=rows["examinee_id"].isin(held_out_examinees(rows)))
        else:
            rows = rows.assign(is_test=_fifth_of_each_item(rows))
        if rows["is_test"].all() or not rows["is_test"].any():
            raise UserError(
                "A study needs marked responses both to learn from and to test on. Add more marks."
            )
        order = [name for _, part in rows.groupby("is_test") for name in examinees_in_order(part)]
        numbers = {name: f"{number:08}" for number, name in enumerate(dict.fromkeys(order))}
        rows = rows.assign(examinee_id=rows["examinee_id"].map(numbers))
        return cls(rows[[*_COLUMNS, "is_test"]].reset_index(drop=True), key)

    @property
    def pool(self) -> pd.DataFrame:
        return self.rows[~self.rows["is_test"]]

    @property
    def test(self) -> pd.DataFrame:
        return self.rows[self.rows["is_test"]]

    @property
    def shared_examinees(self) -> int:
        """The number of examinees who are both tested and in the training pool."""
        return len(set(self.pool["examinee_id"]) & set(self.test["examinee_id"]))


@dataclass(frozen=True, eq=False)
class Run:
    model: str
    size: int
    """The size is 0 in cross-validation."""
    seed: int
    fold: int
    """Folds count from 1. A run outside cross-validation has 0."""
    learn: np.ndarray
    test: np.ndarray


def runs_of(plan: StudyPlan, marks: Marks) -> list[Run]:
    """The runs go seed by seed, so that whole curves appear early. Every model gets the same subsets."""
    plan.check()
    pool, test = marks.pool, marks.test.index.to_numpy()
    sizes = distinct_sizes(plan, pool)
    parts = [
        (size, seed, 0, subset(pool, size, plan.unit, seed), test) for seed in plan.seeds for size in sizes
    ]
    parts += [(0, plan.seeds[0], n, *fold) for n, fold in enumerate(folds(marks.rows, plan.folds), start=1)]
    return [Run(model, *part) for part in parts for model in plan.models]


def distinct_sizes(plan: StudyPlan, pool: pd.DataFrame) -> list[int]:
    """The sizes that do not repeat a smaller one. Subsets are nested, so equal length means equal subset."""
    examinees = pool["examinee_id"].nunique()
    if plan.unit == Unit.EXAMINEES and max(plan.sizes) > examinees:
        raise UserError(
            f"A training size of {max(plan.sizes):,} is too large: there are {examinees:,} examinees to learn "
            "from, once those for the test are set aside. Choose smaller sizes."
        )
    by_length = {len(subset(pool, size, plan.unit, 0)): size for size in sorted(plan.sizes, reverse=True)}
    return sorted(by_length.values())


def subset(pool: pd.DataFrame, size: int, unit: Unit, seed: int) -> np.ndarray:
    if unit == Unit.PER_CLASS:
        return _balanced(pool, size, seed)
    examinees = np.unique(pool["examinee_id"])
    count = size if unit == Unit.EXAMINEES else math.ceil(size * len(examinees) / 100)
    return pool.index[pool["examinee_id"].isin(examinees[:count])].to_numpy()


def folds(rows: pd.DataFrame, count: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """What to learn from and to test on. Each fold is a stretch of examinees, in order of time."""
    examinees = np.unique(rows["examinee_id"])
    if count > len(examinees):
        raise UserError(
            f"{count} folds need {count} examinees, and there are {len(examinees)}. Use fewer folds."
        )
    tested = [rows["examinee_id"].isin(part) for part in np.array_split(examinees, count)] if count else []
    return [(rows.index[~chosen].to_numpy(), rows.index[chosen].to_numpy()) for chosen in tested]


def _balanced(pool: pd.DataFrame, x: int, seed: int) -> np.ndarray:
    """d_x (Lade and others, section 3.5): up to x of each class, and no more than the smaller class has."""
    shuffled = pool.sample(frac=1, random_state=np.random.default_rng(seed))
    by_class = shuffled.groupby([shuffled["item_id"], _is_correct(shuffled)])
    smaller = by_class["score"].transform("size").groupby(shuffled["item_id"]).transform("min")
    return np.sort(shuffled.index[by_class.cumcount() < np.minimum(x, smaller)].to_numpy())


def _fifth_of_each_item(rows: pd.DataFrame) -> pd.Series:
    """Whether each row is tested. The choice is the same for every seed, with each class in proportion."""
    shuffled = rows.sample(frac=1, random_state=np.random.default_rng(_SPLIT_SEED))
    place = shuffled.iloc[np.argsort(_is_correct(shuffled), kind="stable")].groupby("item_id").cumcount()
    return place % HELD_OUT_ONE_IN == HELD_OUT_ONE_IN // 2


def _is_correct(rows: pd.DataFrame) -> pd.Series:
    return rows["score"] == rows.groupby("item_id")["score"].transform("max")
