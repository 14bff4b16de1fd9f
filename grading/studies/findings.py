"""A study's tables, which hold no response and no examinee's name."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from itertools import combinations
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from grading.common.errors import UserError
from grading.evaluation import comparison, tradeoff
from grading.policy.thresholds import Thresholds
from grading.studies import fingerprints, statistics
from grading.studies.design import Marks, Run
from grading.studies.plan import StudyPlan
from grading.studies.runner import RunResult
from grading.training.adaptation.record import adaptation_in

FORMAT = 1
RUN = ["model", "size", "seed", "fold"]
_TABLES = ("runs", "thresholds", "items", "changes")
_BY_THRESHOLD = ["threshold", "f1", "unmatched", "matched", "wrongly_credited", "wrongly_refused", "kappa"]


@dataclass(frozen=True, kw_only=True)
class StudyRecord:
    """What was studied, and with what."""

    source: str
    digest: str
    items: int
    pool_responses: int
    pool_examinees: int
    test_responses: int
    test_examinees: int
    shared_examinees: int
    key_entries: int
    macro: bool
    """Whether F1 on matched is the mean over score levels."""
    sizes: list[int]
    """The plan's sizes, less those whose subsets repeat."""
    runs: int
    encoders: dict[str, str]
    versions: dict[str, str]
    started_at: str

    @classmethod
    def of(
        cls, source: str, plan: StudyPlan, marks: Marks, runs: list[Run], folders: Mapping[str, Path]
    ) -> Self:
        return cls(
            source=source,
            digest=fingerprints.of_marks(marks),
            items=marks.rows["item_id"].nunique(),
            pool_responses=len(marks.pool),
            pool_examinees=marks.pool["examinee_id"].nunique(),
            test_responses=len(marks.test),
            test_examinees=marks.test["examinee_id"].nunique(),
            shared_examinees=marks.shared_examinees,
            key_entries=0 if marks.key is None else len(marks.key),
            macro=marks.rows["score"].nunique() > 2,
            sizes=sorted({run.size for run in runs if not run.fold}),
            runs=len(runs),
            encoders={model: _describe(plan, model, folder) for model, folder in folders.items()},
            versions=fingerprints.versions() | {"source code": fingerprints.of_code()},
            started_at=datetime.now(UTC).isoformat(),
        )

    @property
    def split(self) -> str:
        if not self.shared_examinees:
            return "by examinee"
        return (
            f"by response: {self.shared_examinees:,} of the {self.test_examinees:,} examinees tested "
            "also have responses in the training data"
        )


@dataclass(frozen=True, eq=False)
class Findings:
    """Every table starts with the `RUN` columns."""

    plan: StudyPlan
    record: StudyRecord
    runs: pd.DataFrame
    """For each run: what it learnt from, its figures that need no threshold, and their bootstrap draws."""
    thresholds: pd.DataFrame
    items: pd.DataFrame
    """item_id, responses and right."""
    changes: pd.DataFrame
    """Against each earlier `baseline` model in the plan: the responses `fixed` and `broken`."""

    @property
    def is_complete(self) -> bool:
        return len(self.runs) == self.record.runs

    def results(self, *, folds: bool = False) -> pd.DataFrame:
        """One row for each model, size, seed and threshold; or, with `folds`, each fold in place of size."""
        per_run = self.runs.drop(columns=[f"{measure}_draws" for measure in statistics.MEASURES])
        rows = self.thresholds.merge(per_run, on=RUN)
        rows = rows[rows["fold"].astype(bool) == folds].drop(columns="size" if folds else "fold")
        split = "by response" if self.record.shared_examinees and not folds else "by examinee"
        return rows.assign(split=split) if folds else rows.assign(unit=self.plan.unit.value, split=split)

    def to_json(self) -> str:
        tables = {name: getattr(self, name).to_dict("list") for name in _TABLES}
        return json.dumps(
            {"format": FORMAT, "plan": asdict(self.plan), "record": asdict(self.record), **tables}
        )

    @classmethod
    def from_json(cls, text: bytes) -> Self:
        try:
            fields = json.loads(text)
        except ValueError as error:
            raise UserError(
                "This study's file is damaged. Start the same study again: its finished runs are reused."
            ) from error
        if fields["format"] > FORMAT:
            raise UserError("This study was made by a newer Second Marker. Update this one to open it.")
        tables = (pd.DataFrame(fields[name]) for name in _TABLES)
        return cls(StudyPlan.from_dict(fields["plan"]), StudyRecord(**fields["record"]), *tables)


class FindingsBuilder:
    """It gathers results as they arrive, in any order, into tables in the order of the design."""

    def __init__(self, plan: StudyPlan, record: StudyRecord, marks: Marks) -> None:
        self._plan, self._record, self._marks = plan, record, marks
        self._rows: dict[str, list[dict[str, Any]]] = {name: [] for name in _TABLES}
        self._right: dict[tuple[int, int, int], dict[str, np.ndarray]] = {}

    def add(self, run: Run, name: str, result: RunResult) -> None:
        plan, learn = self._plan, self._marks.rows.loc[run.learn]
        rows = result.beside(self._marks.rows.loc[run.test])
        equal = comparison.at_equal_error(rows, plan.error_rate, guards=False)
        stops, rules = np.array(sorted(plan.thresholds)), Thresholds(0, guards=False)
        curve = tradeoff.curve(rows.assign(hold=rows["hold"].mask(result.one_level, "")), stops, rules)
        held = tradeoff.curve(rows, stops, rules)["unmatched"] - curve["unmatched"]
        by_threshold = curve[_BY_THRESHOLD].assign(held_for_one_score=held)
        by_item = equal.groupby("item_id", sort=False)["right"].agg(responses="size", right="sum")
        draws = statistics.draws(rows, plan.error_rate)
        figures = {
            "responses": len(rows),
            "training_examinees": learn["examinee_id"].nunique(),
            "training_marks": len(learn),
            "coverage": float(equal["scored"].mean()),
            **asdict(result.overall),
            **{f"{measure}_draws": drawn for measure, drawn in draws.items()},
            "seconds": round(result.seconds, 1),
            "device": result.device,
            "run": name,
        }
        which = {column: getattr(run, column) for column in RUN}
        self._rows["runs"].append(which | figures)
        self._rows["thresholds"] += [which | row for row in by_threshold.to_dict("records")]
        self._rows["items"] += [which | row for row in by_item.reset_index().to_dict("records")]

        right = self._right.setdefault((run.size, run.seed, run.fold), {})
        right[run.model] = equal["right"].to_numpy()
        for before, after in combinations(plan.models, 2):
            if run.model in (before, after) and before in right and after in right:
                fixed, broken = (right[after] & ~right[before]).sum(), (right[before] & ~right[after]).sum()
                self._rows["changes"].append(
                    which | {"model": after, "baseline": before, "fixed": int(fixed), "broken": int(broken)}
                )

    def findings(self) -> Findings:
        """At least one result must have been added."""
        place = {model: number for number, model in enumerate(self._plan.models)}

        def order(row: dict[str, Any]) -> tuple[int, ...]:
            baseline = place.get(row.get("baseline", ""), 0)
            return place[row["model"]], row["fold"], row["size"], row["seed"], baseline

        tables = (pd.DataFrame(sorted(self._rows[name], key=order)) for name in _TABLES)
        return Findings(self._plan, self._record, *tables)


def _describe(plan: StudyPlan, model: str, folder: Path) -> str:
    adapted = adaptation_in(str(folder))
    if adapted is None:
        return str(plan.encoder(model))
    return (
        f"{adapted.base}, adapted on {adapted.tokens:,} tokens of {', '.join(adapted.files)}; "
        f"passes: {adapted.passes}; held-out perplexity {adapted.perplexity_before:.2f} before "
        f"and {adapted.perplexity_after:.2f} after"
    )
