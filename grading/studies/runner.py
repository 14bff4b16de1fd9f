"""Performing one run, here or on a worker."""

import json
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from grading.evaluation.overall import Overall, overall
from grading.model.fitted import Model
from grading.scorers.holds import ONE_LEVEL
from grading.studies.design import Marks, Run
from grading.studies.plan import SCORER_OF, info
from grading.training.encoders.study_memo import Memo, sharing
from grading.values.settings import Settings


@dataclass(frozen=True)
class RunResult:
    """The lists have one entry for each response tested. None of it is anyone's text."""

    suggested: list[float]
    confidence: list[float]
    held: list[bool]
    one_level: list[bool]
    """Whether it was held only for its item's marks showing one score: a caution that the papers lack."""
    overall: Overall
    seconds: float
    device: str

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: bytes) -> Self:
        fields = json.loads(text)
        return cls(**fields | {"overall": Overall(**fields["overall"])})

    def beside(self, tested: pd.DataFrame) -> pd.DataFrame:
        """The frame that `grading.evaluation` takes."""
        return tested[["examinee_id", "item_id"]].assign(
            mark=tested["score"],
            suggested_score=self.suggested,
            confidence=self.confidence,
            hold=np.where(self.held, "held", ""),
            guard="",
        )


@dataclass(frozen=True, eq=False)
class Runner:
    """Everything that the runs of one study need."""

    marks: Marks
    settings: Settings
    encoders: Mapping[str, Path]
    runs: Mapping[str, Run]
    """The runs, by the name that each one's result is stored under."""
    memo: Memo = field(default_factory=Memo)

    def perform(self, name: str) -> tuple[str, RunResult]:
        run, started = self.runs[name], time.monotonic()
        folder = self.encoders.get(run.model)
        settings = replace(self.settings, seed=run.seed, corpus=(), encoder=str(folder) if folder else None)
        learn, tested = self.marks.rows.loc[run.learn], self.marks.rows.loc[run.test]
        with sharing(self.memo):
            model = Model.fit(learn, SCORER_OF[run.model], settings=settings, key=self.marks.key)
            rows = model.predict(tested[["item_id", "response"]])
        return name, RunResult(
            suggested=rows["suggested_score"].tolist(),
            # The papers give their yardstick no threshold.
            confidence=[1.0] * len(rows) if info(run.model).is_yardstick else rows["confidence"].tolist(),
            held=rows["hold"].ne("").tolist(),
            one_level=rows["hold"].eq(ONE_LEVEL).tolist(),
            overall=overall(rows.assign(mark=tested["score"])),
            seconds=time.monotonic() - started,
            device=model.device,
        )
