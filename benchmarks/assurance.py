"""How often a guarantee is broken, with the rest of Powergrading's examinees as the population."""

from pathlib import Path

import numpy as np
import pandas as pd

from grading.evaluation import tradeoff
from grading.evaluation.guarantee import STOPS, Promise, assure
from grading.files import read_responses
from grading.model.fitted import Model
from grading.values.settings import MINILM, Settings
from grading.workflow.models import batch

TRAINING_EXAMINEES = 142
DRAWN_EXAMINEES = 140
DRAWS = 400


def run(data: Path, seed: int) -> dict[str, float | str]:
    parts = [read_responses(data / "powergrading" / name).responses for name in ("train.csv", "test.csv")]
    rows = pd.concat(parts, ignore_index=True)
    learn = rows["examinee_id"].isin(rows["examinee_id"].unique()[:TRAINING_EXAMINEES])
    model = Model.fit(rows[learn], "acta-plus", settings=Settings(encoder=MINILM, seed=seed))
    population = batch.predict_held_out(model, rows[~learn])
    figures = measure(population, seed, guards=True)
    unguarded = {
        f"unguarded_{name}": value for name, value in measure(population, seed, guards=False).items()
    }
    return figures | unguarded | {"draws": DRAWS, "population": len(population), "seed": seed}


def measure(population: pd.DataFrame, seed: int, *, guards: bool) -> dict[str, float | str]:
    """A draw in which no threshold qualifies scores nothing and breaks no promise."""
    rules, promise, rng = (
        batch.thresholds_for("acta-plus", None, guards=guards),
        Promise(),
        np.random.default_rng(seed),
    )
    truth = tradeoff.curve(population, STOPS, rules).set_index("threshold")
    by_examinee = list(population.groupby("examinee_id").indices.values())
    found = []
    for _ in range(DRAWS):
        drawn = [
            by_examinee[number] for number in rng.choice(len(by_examinee), DRAWN_EXAMINEES, replace=False)
        ]
        found.append(assure(population.iloc[np.concatenate(drawn)], rules, promise).threshold)
    reached = truth.loc[[threshold for threshold in found if threshold is not None]]
    return {
        "violation_rate": float((1 - reached["agreement"] > promise.max_error).sum() / DRAWS),
        "coverage": round(float((reached["matched"] / len(population)).sum() / DRAWS), 4),
        "no_threshold_rate": found.count(None) / DRAWS,
        "error_with_no_threshold": round(float(1 - truth["agreement"].iloc[0]), 4),
    }
