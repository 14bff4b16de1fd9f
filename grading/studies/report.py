"""A study as files: its tables as CSV, and one self-contained page."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import PurePath

from grading.files import to_csv
from grading.reports.figures import counted, moment
from grading.reports.page import render
from grading.studies import exhibits
from grading.studies.conclusions import conclusions_of
from grading.studies.findings import Findings
from grading.studies.plan import MODELS

TABLES = ("results.csv", "by-item.csv", "fixed-and-broken.csv", "cross-validation.csv")


def tables(findings: Findings) -> dict[str, bytes]:
    """The CSV files, of those named in `TABLES`, that have rows."""
    frames = (findings.results(), findings.items, findings.changes, findings.results(folds=True))
    return {name: to_csv(frame) for name, frame in zip(TABLES, frames, strict=True) if len(frame)}


def describe_test(findings: Findings) -> str:
    record = findings.record
    return (
        f"Tested on {counted(record.test_responses, 'response')} of {counted(record.test_examinees, 'examinee')}. "
        f"The split is {record.split}."
    )


def facts(findings: Findings) -> dict[str, str]:
    """What it would take to repeat the study."""
    plan, record, settings = findings.plan, findings.record, findings.plan.settings
    dropped, lexicon = sorted(set(plan.sizes) - set(record.sizes)), settings.lexicon
    listed = {
        "Data": f"{record.source}: {counted(record.items, 'item')}; fingerprint {record.digest}",
        "Training pool": f"{counted(record.pool_responses, 'mark')} of {counted(record.pool_examinees, 'examinee')}",
        "Answer key": counted(record.key_entries, "entry", "entries") if record.key_entries else "Not used",
        "Test": describe_test(findings),
        "Models": "; ".join(MODELS[model] for model in plan.models),
        "Sizes": f"{_list(record.sizes)} ({plan.unit.words})",
        "Sizes left out": dropped and f"{_list(dropped)}: each would repeat a smaller one's responses",
        "Seeds": f"{counted(len(plan.seeds), 'random start')}, numbered {_list(plan.seeds)}",
        "Thresholds": f"{_list(plan.thresholds)}, with no guards",
        "Equal error": f"{100 * plan.error_rate:g} in 100",
        "Cross-validation": plan.folds and f"{plan.folds} folds by examinee, with seed {plan.seeds[0]}",
        **{f"Encoder of {MODELS[model]}": encoder for model, encoder in record.encoders.items()},
        "Teaching material": _list([PurePath(file).name for file in settings.corpus]),
        "Training": f"Recipe: {settings.recipe}. Epochs: {settings.epochs or 'automatic'}. "
        f"Learning rate: {settings.learning_rate or 'automatic'}.",
        "INCITE-style threshold": settings.length_dependent and "Depends on length",
        "Lexicon": "As shipped" if lexicon is None else counted(len(lexicon), "entry", "entries"),
        "Runs": f"{len(findings.runs):,} of {record.runs:,}, on: {'; '.join(findings.runs['device'].unique())}",
        "Started": moment(datetime.fromisoformat(record.started_at)),
        "Versions": ", ".join(f"{name} {version}" for name, version in record.versions.items()),
    }
    return {name: str(value) for name, value in listed.items() if value}


def page(findings: Findings) -> bytes:
    models = findings.runs.loc[findings.runs["fold"] == 0, "model"].unique()
    return render(
        "study.html",
        findings=findings,
        test=describe_test(findings),
        conclusions=conclusions_of(findings),
        curves=exhibits.learning_curves(findings),
        coverage=exhibits.at_equal_error(findings),
        at_threshold=exhibits.at_threshold(findings, exhibits.usual_threshold(findings)),
        by_threshold=[chart for model in models for chart in exhibits.by_threshold(findings, model)],
        agreement=[*exhibits.without_threshold(findings), exhibits.by_item(findings)],
        comparisons=exhibits.comparisons(findings),
        facts=facts(findings),
    )


def _list(values: Iterable[object]) -> str:
    return ", ".join(map(str, values))
