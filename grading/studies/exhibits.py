"""A study's tables and charts, as plain values that the page and the report both draw."""

from dataclasses import dataclass
from functools import partial
from itertools import combinations

import pandas as pd

from grading.reports.figures import number, percent
from grading.reports.lines import LineChart
from grading.studies import statistics
from grading.studies.findings import Findings
from grading.studies.plan import MODELS, Unit

_TESTS = (
    "These compare accuracy, where a model must answer everything. One can lose here and still lead in coverage, by "
    "knowing when it is unsure. Wilcoxon asks whether a gain is consistent; Spearman, whether it rises (+1) or falls "
    "(−1) with something else. Larger sizes contain the smaller and share their test, so runs are not independent: "
    "the p-values are smaller than they should be."
)
_FIGURES = {
    "accuracy": "Accuracy",
    "macro_f1": "Macro F1",
    "weighted_f1": "Weighted F1",
    "balanced_accuracy": "Balanced accuracy",
    "overall_kappa": "Kappa",
    "brier": "Brier score",
    "ece": "Calibration error",
}
_SPREAD = "Mean ± standard deviation, where seeds differ."
_FOLDS = "Each part of the study's examinees is tested in turn. Mean ± standard deviation over the parts."
_MARKS = {"training_marks": "Marks"}
_PLACES = {"unmatched": 0, "wrong": 1, "responses": 0, "training_marks": 0}
_SIZES = {Unit.EXAMINEES: "{:,} examinees", Unit.PERCENT: "{}%", Unit.PER_CLASS: "{:,} a class"}
_AXES = {
    Unit.EXAMINEES: "Examinees learnt from",
    Unit.PERCENT: "Per cent of the training examinees",
    Unit.PER_CLASS: "Right (and as many wrong) responses an item, at most",
}


@dataclass(frozen=True, eq=False)
class StudyTable:
    title: str
    note: str
    cells: pd.DataFrame


def usual_threshold(findings: Findings) -> float:
    """The study's threshold that is nearest to that of the ACTA paper's Table 1."""
    return min(findings.plan.thresholds, key=lambda threshold: abs(threshold - 0.95))


def learning_curves(findings: Findings) -> list[LineChart]:
    runs, total, wrong = _sized(findings.runs), findings.record.test_responses, 100 * findings.plan.error_rate
    equal = (
        f"The most that each model can score with at most {wrong:g} in 100 of its scores wrong. Each threshold is "
        "chosen on the test itself, which flatters every model alike."
    )
    plain = "How often a model's suggestion is the person's mark, with no threshold."
    return [
        _chart(findings, runs, "coverage", "Coverage at equal error", equal, f"Share scored, of {total:,}"),
        _chart(findings, runs, "accuracy", "Accuracy", plain, f"Share right, of {total:,}"),
    ]


def by_threshold(findings: Findings, model: str) -> list[LineChart]:
    """The ACTA paper's Figures 1 to 4."""
    rows = _sized(findings.thresholds).query("model == @model")
    rows = rows.assign(line=rows["threshold"].map("{:g}".format))
    note = "One line a threshold. A higher one makes fewer errors, and leaves more for people."
    name, total = MODELS[model], findings.record.test_responses
    return [
        _chart(findings, rows, "f1", f"{name}: F1", note, f"{_f1(findings)} on matched"),
        _chart(findings, rows, "unmatched", f"{name}: unmatched", note, f"Need a human, of {total:,}"),
    ]


def at_threshold(findings: Findings, threshold: float) -> list[StudyTable]:
    """The ACTA paper's Table 1, and its cross-validation."""
    rows, folds = (
        findings.results(folds=crossed)
        .loc[lambda rows: rows["threshold"] == threshold]
        .assign(wrong=lambda rows: rows["wrongly_credited"] + rows["wrongly_refused"])
        for crossed in (False, True)
    )
    columns = _MARKS | {"f1": _f1(findings), "wrong": "Wrong scores", "unmatched": "Unmatched"}
    note = (
        f"Of {findings.record.test_responses:,} test responses, by the threshold alone. The unmatched need a human. "
        "F1 is on the rest, and is 1 when none of their scores is wrong."
    )
    if most := rows["held_for_one_score"].max():
        note += f" In use, up to {most:,} more would go to people, as their item's marks show only one score."
    cells = _summary(findings, rows, columns)
    tables = [StudyTable(f"At a threshold of {threshold:g}", f"{note} {_SPREAD}", cells)]
    if len(folds):
        cells = _summary(findings, folds, columns | {"responses": "Responses tested"}, by_size=False)
        tables.append(StudyTable(f"{findings.plan.folds}-fold cross-validation", _FOLDS, cells))
    return tables


def at_equal_error(findings: Findings) -> StudyTable:
    note = f"The share of {findings.record.test_responses:,} scored, each at its own best threshold."
    cells = _summary(findings, _sized(findings.runs), _MARKS | {"coverage": "Coverage"})
    return StudyTable("Coverage by size", f"{note} {_SPREAD}", cells)


def without_threshold(findings: Findings) -> list[StudyTable]:
    runs = _sized(findings.runs)
    columns = {column: title for column, title in _FIGURES.items() if runs[column].notna().any()}
    note = (
        f"On all {findings.record.test_responses:,} test responses. One with no suggestion counts as wrong, but is "
        "left out of kappa (agreement beyond chance). Macro F1 and balanced accuracy weigh each score alike, however "
        "rare. The Brier score and calibration error judge probabilities; lower is better. Mean ± standard deviation."
    )
    return [
        StudyTable("Over all sizes and seeds", note, _summary(findings, runs, columns, by_size=False)),
        StudyTable("By size", _SPREAD, _summary(findings, runs, _MARKS | columns)),
    ]


def comparisons(findings: Findings) -> list[StudyTable]:
    runs, items, tests, counts = _sized(findings.runs), _sized(findings.items), [], []
    for baseline, model in combinations(findings.plan.models, 2):
        gains = statistics.gains(runs, baseline, model)
        if gains.empty:
            continue
        by_size, by_item = (
            gains.groupby("size")["gain"].mean(),
            statistics.gains_by_item(items, baseline, model),
        )
        with_size = statistics.spearman(by_size.index.to_series(), by_size)
        with_baseline = statistics.spearman(by_item["baseline"], by_item["gain"])
        changes = _sized(findings.changes).query("model == @model and baseline == @baseline")
        pair = {"Model": MODELS[model], "Against": MODELS[baseline]}
        figures = {
            "Gain in accuracy": number(gains["gain"].mean(), 3),
            "Wilcoxon W": _test(statistics.wilcoxon(gains["gain"]), 1, "pairs"),
            "Spearman ρ, size and gain": _test(with_size, 2, "sizes"),
            "Spearman ρ, item's baseline and gain": _test(with_baseline, 2, "items"),
        }
        tests.append(pair | figures)
        sums = {"Fixed": changes["fixed"].sum(), "Broken": changes["broken"].sum()}
        sums["Of suggestions"] = len(changes) * findings.record.test_responses
        counts.append(pair | {name: f"{count:,}" for name, count in sums.items()})
    ceiling = "An item that is already easy has little to gain, which by itself makes the last correlation negative."
    repeats = "Suggestions made right, and made wrong. The same responses count again in each run, so this is no test."
    tables = [
        StudyTable("Tests", f"{_TESTS} {ceiling}", pd.DataFrame(tests)),
        StudyTable("Fixed and broken", repeats, pd.DataFrame(counts)),
    ]
    return tables if tests and findings.record.test_examinees >= statistics.FEWEST_TESTED else []


def by_item(findings: Findings) -> StudyTable:
    items = _sized(findings.items)
    means = items.assign(accuracy=items["right"] / items["responses"]).pivot_table(
        "accuracy", ["item_id", "responses"], "model", sort=False
    )
    names = {"item_id": "Item", "responses": "Test responses"}
    cells = means.map(percent).rename(columns=MODELS).reset_index().rename(columns=names).astype(str)
    return StudyTable("By item", "Accuracy with no threshold, averaged over sizes and seeds.", cells)


def _sized(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep the runs at the plan's training sizes, and leave out cross-validation."""
    return rows[rows["fold"] == 0]


def _f1(findings: Findings) -> str:
    return "Macro F1" if findings.record.macro else "F1"


def _chart(
    findings: Findings, rows: pd.DataFrame, column: str, title: str, note: str, y_title: str
) -> LineChart:
    lines = rows["line"] if "line" in rows else rows["model"].map(MODELS)
    points = rows.groupby([lines.rename("line"), rows["size"].rename("x")], sort=False)[column]
    table = points.agg(y="mean", spread="std").dropna(subset="y").fillna(0).reset_index()
    bars = " Bars show one standard deviation over seeds." if table["spread"].any() else ""
    shares = column in statistics.MEASURES
    return LineChart(title, note + bars, _AXES[findings.plan.unit], y_title, table, percentages=shares)


def _summary(
    findings: Findings, rows: pd.DataFrame, columns: dict[str, str], *, by_size: bool = True
) -> pd.DataFrame:
    """A row for each model, or for each model and size. `columns` gives the heading of each figure."""
    lines = []
    for (model, *size), group in rows.groupby(["model", "size"] if by_size else ["model"], sort=False):
        sizes = {"Size": _SIZES[findings.plan.unit].format(*size)} if by_size else {}
        lines.append({"Model": MODELS[model], **sizes, **{columns[c]: _mean(group[c]) for c in columns}})
    return pd.DataFrame(lines)


def _mean(values: pd.Series) -> str:
    """The mean, with the standard deviation if the values differ."""
    differ = values.nunique() > 1
    places = 0 if values.name == "wrong" and not differ else _PLACES.get(str(values.name), 3)
    shown = percent if values.name == "coverage" else partial(number, places=places)
    return shown(values.mean()) + (f" ± {shown(values.std())}" if differ else "")


def _test(test: statistics.TestResult, places: int, noun: str) -> str:
    if pd.isna(test.p):
        return number(None)
    p = "p < 0.001" if test.p < 0.001 else f"p = {test.p:.3f}"
    return f"{number(test.statistic, places)} ({p}; {test.count:,} {noun})"
