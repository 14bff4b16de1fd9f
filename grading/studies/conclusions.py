"""What a study shows, in plain words. Nothing is claimed of sizes that were not tried."""

import pandas as pd

from grading.reports.figures import counted, percent
from grading.studies.findings import Findings
from grading.studies.plan import CONTROL, MODELS, Unit, info
from grading.studies.statistics import FEWEST_TESTED, Gap, gap

_YARDSTICKS = [model for model in MODELS if info(model).is_yardstick]
_NEVER_RECOMMENDED = [*_YARDSTICKS, CONTROL]


def main_measure(findings: Findings) -> str:
    """Coverage, unless the study follows the DAPT paper or no model keeps to the error rate at all."""
    by_class = findings.plan.unit == Unit.PER_CLASS
    return "accuracy" if by_class or not findings.runs["coverage"].any() else "coverage"


def conclusions_of(findings: Findings) -> dict[str, str]:
    """A paragraph under each heading, from the sizes and seeds that every model has finished."""
    runs = findings.runs[findings.runs["fold"] == 0]
    whole = runs[runs.groupby(["size", "seed"])["model"].transform("size") == len(findings.plan.models)]
    if whole.empty:
        return {}
    if (tested := findings.record.test_examinees) < FEWEST_TESTED:
        return {
            "No conclusion": f"These models were tested on {counted(tested, 'examinee')}, so any difference between "
            f"them, or between sizes, could be chance. It takes at least {FEWEST_TESTED} in the test to say more. "
            "Add marks from more examinees, and run the study again."
        }
    largest = whole[whole["size"] == whole["size"].max()]
    ranked = ranking(findings, largest)
    best = next((model for model in ranked if model not in _NEVER_RECOMMENDED), ranked[0])
    found = {
        "Which model": _which_model(findings, largest, best, ranked),
        "More marking": _more_marking(findings, whole[whole["model"] == best]),
    }
    if adapted := [model for model in ranked if model != CONTROL and info(model).unadapted in ranked]:
        found["Teaching material"] = _adaptation(whole, adapted[0], tested)
    return found | {"Noise": _noise(findings, largest["seed"].nunique())}


def ranking(findings: Findings, runs: pd.DataFrame) -> list[str]:
    """The models in these runs, the best first."""
    means = runs.groupby("model", sort=False)[["coverage", "accuracy"]].mean()
    return list(means.sort_values([main_measure(findings), "accuracy"], ascending=False, kind="stable").index)


def _which_model(findings: Findings, runs: pd.DataFrame, best: str, ranked: list[str]) -> str:
    measure, by_model = main_measure(findings), dict(list(runs.groupby("model")))
    title = MODELS[best]
    does = f"With {_marks(by_model[best])}, {title} {_achieves(findings, by_model[best])}."
    gaps = {
        other: gap(by_model[other], by_model[best], measure, findings.record.test_examinees)
        for other in ranked
        if other != best
    }
    if best in _NEVER_RECOMMENDED or not gaps:
        return f"{does} Add other models to the study to choose between them."
    if any(gaps[other].value <= 0 or gaps[other].is_noise for other in _YARDSTICKS if other in gaps):
        return f"None yet. {does} That is not clearly better than giving everyone the commonest mark."
    rivals = {other: found for other, found in gaps.items() if other not in _NEVER_RECOMMENDED}
    close = [MODELS[other] for other, found in rivals.items() if found.is_noise]
    lead = f"{title} leads, but {' and '.join(close)} may be as good." if close else f"Use {title}."
    against = [f"Against {MODELS[other]}: {_difference(found)}." for other, found in rivals.items()]
    return " ".join([lead, does, *against])


def _more_marking(findings: Findings, runs: pd.DataFrame) -> str:
    *smaller, largest = [rows for _, rows in runs.groupby("size")]
    if not smaller:
        return "It takes two or more training sizes to say what more marking would buy."
    gaps = [gap(rows, largest, main_measure(findings), findings.record.test_examinees) for rows in smaller]
    title = MODELS[largest["model"].iloc[0]]
    step = f"For {title}, going from {_marks(smaller[-1])} to {_marks(largest)} gave {_difference(gaps[-1])}."
    behind = [place for place, found in enumerate(gaps) if found.value > 0 and not found.is_noise]
    enough = max(behind, default=-1) + 1
    if enough == len(smaller):
        return (
            f"{step} It was still improving, so more marking is likely to help, probably by less each time."
        )
    if not behind:
        return (
            f"{step} No size was clearly worse than the largest, not even {_marks(smaller[0])}: either more marking "
            "buys little, or this test is too small to show it."
        )
    return (
        f"{step} With {_marks(smaller[enough])} it {_achieves(findings, smaller[enough])}, which this test cannot "
        f"tell from the largest size. With {_marks(smaller[enough - 1])} it was clearly worse."
    )


def _adaptation(runs: pd.DataFrame, adapted: str, tested: int) -> str:
    by_model, plain = dict(list(runs.groupby("model"))), str(info(adapted).unadapted)
    found = gap(by_model[plain], by_model[adapted], "accuracy", tested)
    verdict = "made no clear difference" if found.is_noise else "helped" if found.value > 0 else "did harm"
    pair = f"{MODELS[adapted]} against {MODELS[plain]}"
    words = f"Reading it {verdict}. In accuracy over all sizes, {pair}: {_difference(found)}."
    if CONTROL not in by_model:
        return f"{words} Add the control to see whether any text would have done the same."
    beyond = gap(by_model[CONTROL], by_model[adapted], "accuracy", tested)
    return f"{words} {MODELS[adapted]} against reading as much unrelated text: {_difference(beyond)}."


def _noise(findings: Findings, seeds: int) -> str:
    examinees = counted(findings.record.test_examinees, "examinee")
    of_seeds = f" and with these {seeds} seeds" if seeds > 1 else ""
    caution = "" if seeds > 1 else " With one seed, it leaves out the luck of training."
    return (
        f"Each ± is a 95% margin, in percentage points, for the luck of testing on these {examinees}{of_seeds}. "
        f"A difference smaller than its margin is within noise.{caution}"
    )


def _marks(runs: pd.DataFrame) -> str:
    marks, examinees = (round(runs[column].mean()) for column in ("training_marks", "training_examinees"))
    return f"{counted(marks, 'mark')} ({counted(examinees, 'examinee')})"


def _achieves(findings: Findings, runs: pd.DataFrame) -> str:
    measure = main_measure(findings)
    share = f"{percent(runs[measure].mean())} of the {findings.record.test_responses:,} test responses"
    if measure == "accuracy":
        return f"agrees with people on {share}"
    return f"can score {share} with at most {100 * findings.plan.error_rate:g} in 100 of those wrong"


def _difference(found: Gap) -> str:
    points = f"{100 * found.value:+z.1f} ± {100 * found.margin:.1f} points".replace("-", "−")
    return f"{points}, within noise" if found.is_noise else points
