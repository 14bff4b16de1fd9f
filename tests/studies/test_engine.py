import shutil
from collections import Counter
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
import pytest

from grading.common.errors import UserError
from grading.evaluation import tradeoff
from grading.files.corpus import read_corpus
from grading.model.fitted import Model
from grading.studies import encoders, engine, fingerprints
from grading.studies.design import Marks, runs_of
from grading.studies.findings import Findings
from grading.studies.plan import Split, StudyPlan, Unit
from grading.training.adaptation.record import adaptation_in, saved_adaptations
from grading.training.classifier.network import LinearOnCls
from grading.training.encoders.encoder import Encoder
from grading.training.encoders.study_memo import Memo
from grading.values.judge import JUDGE_VARIABLE
from grading.values.settings import LexiconEntry, Settings
from grading.workflow.models import batch
from tests.support.exams import HEADER, reading_of
from tests.support.tiny import build_tiny_encoder


@pytest.fixture
def fits(monkeypatch):
    """What each model was given to train, validate and calibrate on, with what it was then asked."""
    seen, fit, predict = [], Model.fit, Model.predict

    def fitting(marked, name, **options):
        seen.append([name, marked])
        return fit(marked, name, **options)

    def predicting(self, responses):
        seen[-1].append(responses)
        return predict(self, responses)

    monkeypatch.setattr(Model, "fit", fitting)
    monkeypatch.setattr(Model, "predict", predicting)
    return seen


@pytest.fixture
def settings(tiny_encoder):
    return Settings(encoder=str(tiny_encoder), epochs=1)


def whole(plan, marks, folder):
    return list(engine.run_study(plan, marks, folder, source="marked.csv"))[-1]


def figures(findings):
    return findings.results().drop(columns="seconds")


@pytest.mark.parametrize("unit", Unit)
@pytest.mark.parametrize("split", Split)
def test_nothing_that_is_tested_reaches_a_model(split, unit, fits, tmp_path):
    text = "".join(f"E{n},Q{q},by{n}for{q} E{n},{(n + q) % 2}\n" for n in range(30) for q in range(3))
    plan = StudyPlan(models=("exact",), sizes=(3, 20), unit=unit, split=split, seeds=(0, 1), folds=3)
    findings = whole(plan, Marks.of(reading_of(HEADER + text).responses, split), tmp_path)
    assert len(fits) >= 5
    for number, (_, learnt, asked) in enumerate(fits):
        assert list(asked) == ["item_id", "response"]
        assert not set(learnt["response"]) & set(asked["response"])
        writers = [set(rows["response"].str.split().str[1]) for rows in (learnt, asked)]
        if split == Split.EXAMINEE or number >= len(fits) - 3:
            assert not writers[0] & writers[1]
    assert set(findings.results()["split"]) == {f"by {split}"}


def test_the_tests_marks_change_no_suggestion_or_confidence(marks, settings, tmp_path):
    """So they played no part in training, early stopping or calibration, by any route."""
    plan = StudyPlan(models=("acta-plus", "bert"), sizes=(32,), settings=settings)
    flipped = Marks(
        marks.rows.assign(score=marks.rows["score"].mask(marks.rows["is_test"], 1 - marks.rows["score"])),
        None,
    )
    one, other = whole(plan, marks, tmp_path), whole(plan, flipped, tmp_path)
    assert (one.runs["accuracy"] + other.runs["accuracy"]).tolist() == pytest.approx([1, 1])
    for names in zip(one.runs["run"], other.runs["run"], strict=True):
        first, second = (engine._stored(tmp_path / f"{name}.json") for name in names)
        assert (first.suggested, first.confidence) == (second.suggested, second.confidence)


def test_figures_are_those_of_the_model_on_its_own(responses, marks, settings, tmp_path):
    plan = StudyPlan(
        models=("majority", "acta-untuned"), sizes=(32,), thresholds=(0.9, 0.999), settings=settings
    )
    findings = whole(plan, marks, tmp_path)
    learn, held_out = batch.split(responses)
    rows = batch.predict_held_out(Model.fit(learn, "acta-untuned", settings=settings), held_out)
    alone = [tradeoff.figures(rows, batch.thresholds_for("acta", t, guards=False)) for t in plan.thresholds]
    results = findings.results()
    assert results["unmatched"].tolist() == [0, 0, *(each.unmatched for each in alone)]
    assert results["f1"][2:].tolist() == [each.f1 for each in alone]
    right = rows["suggested_score"] == rows["mark"]
    assert findings.changes[["fixed", "broken"]].to_numpy().tolist() == [
        [(right & (rows["mark"] == 0)).sum(), (~right & (rows["mark"] == 1)).sum()]
    ]
    assert figures(Findings.from_json(findings.to_json())).equals(figures(findings))
    assert "insulin" not in findings.to_json() + "".join(path.read_text() for path in tmp_path.glob("*.json"))


def test_an_item_with_one_score_is_matched_as_in_the_papers_and_counted(settings, tmp_path):
    text = HEADER + "".join(f"E{n},Q1,give insulin{'!' * (n == 4)},1\n" for n in range(5))
    plan = StudyPlan(models=("acta-untuned",), sizes=(4,), thresholds=(0.5,), settings=settings)
    results = whole(plan, Marks.of(reading_of(text).responses, Split.EXAMINEE), tmp_path).results()
    assert results[["unmatched", "held_for_one_score", "coverage"]].to_numpy().tolist() == [[0, 1, 0]]


def test_an_interrupted_study_repeats_nothing_and_ends_the_same(marks, settings, fits, tmp_path):
    plan = StudyPlan(models=("bert", "acta-untuned"), sizes=(8, 32), settings=settings)
    *_, partial = islice(engine.run_study(plan, marks, tmp_path / "cut", source=""), 2)
    assert (len(fits), partial.is_complete) == (2, False)
    resumed = whole(plan, marks, tmp_path / "cut")
    assert (len(fits), resumed.is_complete) == (4, True)
    pd.testing.assert_frame_equal(figures(resumed), figures(whole(plan, marks, tmp_path / "whole")))


def test_only_what_a_result_rests_on_makes_it_run_again(marks, settings, fits, tmp_path):
    folder = shutil.copytree(settings.encoder, tmp_path / "encoder")
    plan = StudyPlan(models=("acta",), sizes=(8,), settings=replace(settings, encoder=str(folder)))

    def runs_again(plan, marks=marks):
        before = len(fits)
        whole(plan, marks, tmp_path / "runs")
        return len(fits) - before

    assert runs_again(plan) == 1
    assert runs_again(replace(plan, thresholds=(0.5,), error_rate=0.2)) == 0
    assert runs_again(replace(plan, sizes=(8, 9))) == 1
    assert runs_again(replace(plan, seeds=(0, 1))) == 1
    assert runs_again(replace(plan, models=("exact",), seeds=(0, 1, 2))) == 1
    for change in [{"epochs": 2}, {"learning_rate": 1e-3}, {"lexicon": (LexiconEntry("aorta", "Ao"),)}]:
        assert runs_again(replace(plan, settings=replace(plan.settings, **change))) == 1
    for column, value in [("score", 0.5), ("response", "other"), ("question", "Why?")]:
        rows = marks.rows.copy()
        rows.loc[0, column] = value
        assert runs_again(plan, Marks(rows, None)) == 1
    key = pd.DataFrame({"item_id": ["Q1"], "question": "", "response": "glucagon", "score": 0.0})
    assert runs_again(plan, Marks(marks.rows, key)) == 1
    build_tiny_encoder(folder, pooling="cls")
    assert runs_again(plan) == 1
    for path in (tmp_path / "runs").glob("*.json"):
        path.write_text(path.read_text()[:50])
    assert runs_again(plan) == 1


def test_another_judge_repeats_only_the_runs_that_may_ask_it(marks, monkeypatch):
    runs = runs_of(StudyPlan(models=("acta-plus", "acta"), sizes=(8,)), marks)

    def names_with(judge):
        monkeypatch.setenv(JUDGE_VARIABLE, judge)
        return fingerprints.of_runs(runs, marks, Settings(), {})

    assert [a == b for a, b in zip(names_with("none"), names_with("other"), strict=True)] == [False, True]


def test_a_key_counts_by_what_bears_on_scores(marks):
    key = pd.DataFrame({"item_id": ["Q1"], "question": "", "response": "glucagon", "score": 0.0})

    def digest(**columns):
        return fingerprints.of_marks(Marks(marks.rows, key.assign(**columns)))

    assert digest() == digest(feedback="Wrong hormone.") == digest(decision_id=np.nan)
    assert digest() != digest(question="Why?")
    assert digest() != digest(decision_id=1) == digest(decision_id=2)


def test_an_untuned_encoder_and_frozen_layers_read_each_text_once(marks, settings, monkeypatch, tmp_path):
    monkeypatch.setenv("SECOND_MARKER_FLOAT32", "1")
    read = Counter()
    for owner, name in [(Encoder, "_embed"), (LinearOnCls, "_through_frozen")]:

        def counting(self, inputs, real=getattr(owner, name)):  # noqa: B008
            read.update(inputs)
            return real(self, inputs)

        monkeypatch.setattr(owner, name, counting)
    whole(
        StudyPlan(models=("acta-untuned", "bert"), sizes=(8, 32), seeds=(0, 1), settings=settings),
        marks,
        tmp_path,
    )
    assert len(read) > 20
    assert set(read.values()) == {1}


def test_damaged_findings_say_what_to_do():
    with pytest.raises(UserError, match="Start the same study again"):
        Findings.from_json(b"")


def test_a_full_memo_still_answers():
    memo, asked = Memo(limit=8), []

    def compute(numbers):
        asked.extend(numbers)
        return [np.array([number], dtype=np.int64) for number in numbers]

    assert [memo.get("table", [1, 2, 1], compute) for _ in range(2)] == [[1, 2, 1]] * 2
    assert asked == [1, 2, 2]


def test_the_control_reads_as_many_tokens_and_each_text_is_read_once(marks, settings, texts, tmp_path):
    settings = replace(settings, corpus=texts[0])
    plan = StudyPlan(models=("bert", "dapt", "control"), sizes=(8, 32), settings=settings, control=texts[1])
    findings = whole(plan, marks, tmp_path)
    assert findings.runs.query("size == 32")["brier"].nunique() == 3
    assert len(saved_adaptations()) == 2
    folders = encoders.prepare(plan, lambda *_: pytest.fail("adapted again"))
    assert adaptation_in(str(folders["bert"])) is None
    assert adaptation_in(str(folders["dapt"])).tokens == adaptation_in(str(folders["control"])).tokens
    with pytest.raises(UserError, match="Add more unrelated text"):
        encoders.as_long_as(
            read_corpus(texts[1]), read_corpus(texts[0]), Encoder.load(folders["bert"]).tokenizer
        )
