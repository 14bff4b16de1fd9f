"""acta-plus on each data set: its default policy, gamed answers, and what it scores at equal error.

SECOND_MARKER_SETS, a list with commas, keeps to some of the data sets.
"""

import os
import sys
import time
from pathlib import Path

from grading.evaluation import comparison, gaming, tradeoff
from grading.evaluation.overall import overall
from grading.files import read_responses
from grading.model.fitted import Model
from grading.values.settings import MINILM, Settings
from grading.workflow.models import batch

ERROR_RATES = {"powergrading-142": 0.01, "powergrading": 0.01, "beetle": 0.05, "mindca": 0.05}


def run(data: Path, seed: int) -> dict[str, float | str]:
    figures: dict[str, float | str] = {"seed": seed}
    for name in os.environ.get("SECOND_MARKER_SETS", ",".join(ERROR_RATES)).split(","):
        print(f"Training on {name}", file=sys.stderr)
        figures |= {f"{name}_{key}": round(value, 4) for key, value in measure(data / name, seed).items()}
    return figures


def measure(folder: Path, seed: int) -> dict[str, float]:
    train, test = (read_responses(folder / name).responses for name in ("train.csv", "test.csv"))
    start = time.perf_counter()
    model = Model.fit(train, "acta-plus", settings=Settings(encoder=MINILM, seed=seed))
    seconds = time.perf_counter() - start
    rows = batch.predict_held_out(model, test)
    guarded, unguarded = (batch.thresholds_for(model.name, None, guards=guards) for guards in (True, False))
    default, whole = tradeoff.figures(rows, guarded), overall(rows)
    answers = gaming.gamed_answers(model.items, seed)
    gamed = answers.join(model.predict(answers))
    return {
        "seconds": seconds,
        "responses": len(rows),
        "default_scored": default.matched / len(rows),
        "default_agreement": default.agreement,
        "gamed": len(gamed),
        "gamed_credited": int(gaming.judge(gamed, guarded)["credited"].sum()),
        "gamed_credited_unguarded": int(gaming.judge(gamed, unguarded)["credited"].sum()),
        "best_scored": comparison.at_equal_error(rows, ERROR_RATES[folder.name], guards=False)[
            "scored"
        ].mean(),
        "weighted_f1": whole.weighted_f1,
        "quadratic_kappa": whole.quadratic_kappa,
    }
