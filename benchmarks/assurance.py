"""How often a guarantee is broken, with the rest of Powergrading's examinees as the population.

With guards the population is within the default 2% at any threshold, so no choice of threshold could break that
promise. Its errors are also too few for a draw to show any lower limit. So the `binding_` figures repeat the draws with
guards on every other item only, at a limit that the population then does not meet.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from grading.evaluation import comparison, tradeoff
from grading.evaluation.guarantee import Promise, find_guarantee
from grading.files import read_responses
from grading.model.fitted import Model
from grading.policy.thresholds import Thresholds
from grading.values.settings import MINILM, Settings
from grading.workflow.models import batch

TRAINING_EXAMINEES = 142
DRAWN_EXAMINEES = 140
DRAWS = 400
BINDING_SHARE = 0.5
"""The binding limit is this share of the population's error with no threshold."""


def run(data: Path, seed: int) -> dict[str, float]:
    parts = [read_responses(data / "powergrading" / name).responses for name in ("train.csv", "test.csv")]
    rows = pd.concat(parts, ignore_index=True)
    learn = rows["examinee_id"].isin(rows["examinee_id"].unique()[:TRAINING_EXAMINEES])
    model = Model.fit(rows[learn], "acta-plus", settings=Settings(encoder=MINILM, seed=seed))
    population = batch.predict_held_out(model, rows[~learn])
    return measure_all(population, seed) | {"draws": DRAWS, "population": len(population), "seed": seed}


def measure_all(population: pd.DataFrame, seed: int) -> dict[str, float]:
    usual = Promise().max_error
    half_guarded = population.assign(
        guard=population["guard"].mask(pd.factorize(population["item_id"])[0] % 2 == 1, "")
    )
    binding = BINDING_SHARE * (1 - tradeoff.figures(half_guarded, Thresholds(0, guards=True)).agreement)
    cases = {
        "": (population, usual, True),
        "unguarded_": (population, usual, False),
        "binding_": (half_guarded, binding, True),
    }
    return {
        prefix + name: round(float(value), 5)
        for prefix, (rows, limit, guards) in cases.items()
        for name, value in measure(rows, seed, limit, guards=guards).items()
    }


def measure(population: pd.DataFrame, seed: int, limit: float, *, guards: bool) -> dict[str, float]:
    """The naive choice is the lowest threshold at which the draw itself is within the limit, with no margin."""
    rules, rng = Thresholds(0, guards=guards), np.random.default_rng(seed)
    by_examinee = list(population.groupby("examinee_id").indices.values())
    guaranteed, naive = [], []
    for _ in range(DRAWS):
        drawn = rng.choice(len(by_examinee), DRAWN_EXAMINEES, replace=False)
        sample = population.iloc[np.concatenate([by_examinee[number] for number in drawn])]
        guaranteed.append(find_guarantee(sample, rules, Promise(limit)).threshold)
        naive.append(comparison.lowest_threshold(sample, limit, guards=guards))
    return {
        **judge(guaranteed, population, rules, limit),
        **{f"naive_{name}": value for name, value in judge(naive, population, rules, limit).items()},
        "limit": limit,
        "error_with_no_threshold": 1 - tradeoff.figures(population, rules).agreement,
    }


def judge(
    chosen: list[float | None], population: pd.DataFrame, rules: Thresholds, limit: float
) -> dict[str, float]:
    """A draw in which no threshold qualifies scores nothing and breaks no promise."""
    thresholds = np.sort([threshold for threshold in chosen if threshold is not None])
    truth = tradeoff.curve(population, thresholds, rules)
    return {
        "violation_rate": (1 - truth["agreement"] > limit).sum() / len(chosen),
        "coverage": (truth["matched"] / len(population)).sum() / len(chosen),
        "no_threshold_rate": chosen.count(None) / len(chosen),
    }
