"""`bert` and `dapt` on all of beetle: what reading a textbook on circuits first does for the scores."""

import sys
import time
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from sklearn.metrics import f1_score

from benchmarks.support.beetle import SPLIT, read_beetle
from benchmarks.support.memory import peak_gb
from grading.evaluation.calibration import calibration
from grading.model.fitted import Model
from grading.values.settings import BERT, Settings


def run(data: Path, seed: int, names: Sequence[str] = ("bert", "dapt")) -> dict[str, float | str]:
    train, test = read_beetle(data)
    figures: dict[str, float | str] = {}
    right: dict[str, pd.Series] = {}
    for name in names:
        print(f"Training {name}", file=sys.stderr)
        corpus = (str(data / "corpora" / "circuits.txt"),) if name == "dapt" else ()
        start = time.perf_counter()
        model = Model.fit(train, name, settings=Settings(encoder=BERT, corpus=corpus, seed=seed))
        figures[f"{name}_seconds"] = round(time.perf_counter() - start)
        held_out = model.predict(test).assign(mark=test["score"])
        f1 = f1_score(held_out["mark"], held_out["suggested_score"], average="weighted")
        figures[f"{name}_weighted_f1"] = round(float(f1), 4)
        if calibrated := calibration(held_out):
            figures |= {f"{name}_brier": round(calibrated.brier, 4), f"{name}_ece": round(calibrated.ece, 4)}
        figures["device"] = model.device
        right[name] = held_out["mark"] == held_out["suggested_score"]
        print(figures, file=sys.stderr)
    if len(right) == 2:
        figures["dapt_fixed"] = int((right["dapt"] & ~right["bert"]).sum())
        figures["dapt_broke"] = int((right["bert"] & ~right["dapt"]).sum())
    return figures | {"responses": len(test), "split": SPLIT, "peak_gb": round(peak_gb(), 2), "seed": seed}
