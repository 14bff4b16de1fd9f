"""acta-plus on each data set: its default policy, gamed answers, and what it scores at equal error.

SECOND_MARKER_SETS, a list with commas, keeps to some of the data sets. SECOND_MARKER_VOCABULARY names a
vocabulary file to add to each of them.
"""

import os
import sys
import time
from pathlib import Path

from grading.evaluation import comparison, gaming, tradeoff
from grading.evaluation.overall import overall
from grading.files import read_responses
from grading.model.fitted import Model
from grading.policy.thresholds import decide
from grading.values.settings import MINILM, Settings
from grading.workflow.models import batch

ERROR_RATES = {"powergrading-142": 0.01, "powergrading": 0.01, "beetle": 0.05, "mindca": 0.05}
DATA_SETS = [*ERROR_RATES, "beetle-new", "diseases"]
CASES = {name: Path(__file__).parents[1] / "tests/scorers" / name for name in ("meaning", "clinical")}
"""These small sets are invented and model-labelled, and are the tests' own."""


def run(data: Path, seed: int) -> dict[str, float | str]:
    folders = {name: data / name for name in DATA_SETS} | CASES
    figures: dict[str, float | str] = {"seed": seed}
    for name in os.environ.get("SECOND_MARKER_SETS", ",".join(folders)).split(","):
        print(f"Training on {name}", file=sys.stderr)
        figures |= {f"{name}_{key}": round(value, 4) for key, value in measure(folders[name], seed).items()}
    return figures


def measure(folder: Path, seed: int) -> dict[str, float]:
    train, test = (read_responses(folder / name).responses for name in ("train.csv", "test.csv"))
    start = time.perf_counter()
    settings = Settings(encoder=MINILM, seed=seed)
    if vocabulary := os.environ.get("SECOND_MARKER_VOCABULARY"):
        settings = batch.with_vocabulary_files(settings, [vocabulary], train)
    model = Model.fit(train, "acta-plus", settings=settings)
    seconds = time.perf_counter() - start
    rows = batch.predict_held_out(model, test)
    guarded, unguarded = (batch.thresholds_for(model.name, None, guards=guards) for guards in (True, False))
    default, whole = tradeoff.figures(rows, guarded), overall(rows)
    scores, is_right = decide(rows, guarded)["score"], rows["mark"] == rows["item_id"].map(model.full_credit)
    answers = gaming.gamed_answers(model.items, seed)
    gamed = answers.join(model.predict(answers))
    return {
        "seconds": seconds,
        "responses": len(rows),
        "default_scored": default.matched / len(rows),
        "default_agreement": default.agreement,
        "right": int(is_right.sum()),
        "right_credited": int((is_right & (scores == rows["mark"])).sum()),
        "right_given_zero": int((is_right & (scores == 0)).sum()),
        "wrongly_refused": default.wrongly_refused,
        "wrongly_credited": default.wrongly_credited,
        "gamed": len(gamed),
        "gamed_credited": int(gaming.judge(gamed, guarded)["credited"].sum()),
        "gamed_credited_unguarded": int(gaming.judge(gamed, unguarded)["credited"].sum()),
        "best_scored": comparison.at_equal_error(rows, ERROR_RATES.get(folder.name, 0.05), guards=False)[
            "scored"
        ].mean(),
        "weighted_f1": whole.weighted_f1,
        "quadratic_kappa": whole.quadratic_kappa,
    }
