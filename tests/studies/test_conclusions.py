"""The plain words, for findings whose meaning is known."""

import numpy as np
import pandas as pd

from grading.evaluation.overall import overall
from grading.reports.lines import LineChart
from grading.studies import design, exhibits, report
from grading.studies.conclusions import conclusions_of
from grading.studies.design import Marks
from grading.studies.findings import FindingsBuilder, StudyRecord
from grading.studies.plan import Split, StudyPlan
from grading.studies.runner import RunResult

ITEM = "<img src=x>"


def findings_of(wrong, *, stop_after=None, each=1):
    """`wrong` gives each model's errors, of 200, at 10, 20 and 40 examinees. They are its least confident."""
    rows = pd.DataFrame(
        {
            "examinee_id": [str(n // each) for n in range(1000)],
            "item_id": ITEM,
            "question": "",
            "response": "a",
        }
    )
    marks = Marks.of(rows.assign(score=rows.index % 2, submitted_at=pd.NaT), Split.EXAMINEE)
    plan, truth = (
        StudyPlan(models=tuple(wrong), sizes=(10, 20, 40), error_rate=0),
        marks.test["score"].to_numpy(),
    )
    runs = [
        design.Run(model, size, 0, 0, np.arange(size), marks.test.index.to_numpy())
        for size in plan.sizes
        for model in wrong
    ]
    builder = FindingsBuilder(plan, StudyRecord.of("<b>finals</b>", plan, marks, runs, {}), marks)
    for run in runs[:stop_after]:
        errors = np.arange(200) < wrong[run.model][plan.sizes.index(run.size)]
        suggested, none = np.where(errors, 1 - truth, truth), [False] * 200
        figures = overall(pd.DataFrame({"mark": truth, "suggested_score": suggested, "basis": ""}))
        outcome = RunResult(
            suggested.tolist(), np.where(errors, 0.5, 1).tolist(), none, none, figures, 1, "CPU"
        )
        builder.add(run, f"{run.model}{run.size}", outcome)
    return builder.findings()


def words(wrong, **options):
    return conclusions_of(findings_of(wrong, **options))


def test_a_clear_winner_that_is_still_improving():
    said = words({"incite": [90, 90, 90], "acta": [80, 50, 20]})
    assert said["Which model"].startswith(
        "Use ACTA. With 40 marks (40 examinees), ACTA can score 90.0% of the 200"
    )
    assert "+35.0 ±" in said["Which model"]
    assert "+15.0 ±" in said["More marking"]
    assert "still improving" in said["More marking"]


def test_a_test_of_one_examinee_supports_no_margin_and_no_conclusion():
    findings = findings_of({"incite": [100, 100, 100], "acta": [80, 50, 0]}, each=200)
    ((heading, said),) = conclusions_of(findings).items()
    assert (heading, "±" in said, "tested on 1 examinee," in said) == ("No conclusion", False, True)
    assert exhibits.comparisons(findings) == []


def test_a_small_lead_and_a_plateau_are_called_noise():
    said = words({"incite": [90, 40, 21], "acta": [80, 21, 20]})
    assert said["Which model"].startswith("ACTA leads, but INCITE-style may be as good.")
    assert "With 20 marks (20 examinees) it can score 89.5%" in said["More marking"]
    assert "With 10 marks (10 examinees) it was clearly worse" in said["More marking"]


def test_a_model_no_better_than_the_yardstick_is_not_recommended():
    assert words({"majority": [50] * 3, "acta": [70] * 3})["Which model"].startswith("None yet.")


def test_harm_and_no_effect_of_teaching_material_are_reported():
    assert "did harm" in words({"bert": [20] * 3, "dapt": [60] * 3})["Teaching material"]
    said = words({"bert": [60] * 3, "dapt": [20] * 3, "control": [21] * 3})["Teaching material"]
    assert "helped" in said
    assert said.endswith("within noise.")


def test_an_unfinished_study_compares_only_like_with_like():
    wrong = {"incite": [90, 5, 5], "acta": [50, 0, 0]}
    assert words(wrong, stop_after=1) == {}
    assert words(wrong, stop_after=3)["Which model"].startswith("Use ACTA. With 10 marks")
    for count in (1, 3):
        assert f"Unfinished: {count} of 6".encode() in report.page(findings_of(wrong, stop_after=count))


def test_tables_hold_the_counts():
    tests, counts = exhibits.comparisons(findings_of({"incite": [90, 90, 10], "acta": [80, 50, 20]}))
    assert counts.cells.iloc[0].tolist() == ["ACTA", "INCITE-style", "50", "10", "600"]
    assert tests.cells["Gain in accuracy"].tolist() == ["0.067"]
    assert "not independent" in tests.note


def test_the_report_stands_alone_and_keeps_text_as_text():
    page = report.page(findings_of({"acta": [3, 2, 1]})).decode()
    assert "&lt;img src=x&gt;" in page
    assert not any(tag in page for tag in ("<img", "<b>finals", "<script", "://", "nan"))
    assert all(fact in page for fact in ("Seeds", "torch", "fingerprint", "by examinee", "<polyline"))


def test_an_axis_encloses_its_points_even_when_they_are_level():
    for values in ([0.0, 0.0], [1.0, 1.0], [0.9902, 0.9994], [12, 663]):
        ticks = LineChart("", "", "", "", pd.DataFrame({"y": values, "spread": 0}), False).y_ticks
        assert ticks[0] <= min(values) <= max(values) <= ticks[-1] + 1e-12
        assert 2 <= len(ticks) <= 8
        assert ticks[0] >= 0
