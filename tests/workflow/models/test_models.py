import json
import shutil

import pandas as pd
import pytest

from grading.common import paths
from grading.common.errors import UserError
from grading.common.progress import silent
from grading.model.estimate import seconds_to_train
from grading.scorers import SCORERS
from grading.scorers.tuning_sample import TUNED_ON_A_SAMPLE
from grading.training.encoders.catalogue import Shape
from grading.training.speed import measure, nvidia_advice
from grading.values.settings import LexiconEntry, Settings
from grading.values.speed import Speed
from grading.workflow.exams import exams
from grading.workflow.models import materials, training, transfer
from grading.workflow.policies import thresholds
from grading.workflow.results import result_tables, scores, standings
from tests.support.exams import (
    HEADER,
    add_sitting,
    make_exam,
    marked_csv,
    store_result,
    train_here,
    wait_for_jobs,
)


def load_here(exam, source, name=None):
    finish = transfer.load(
        paths.folder("scratch"),
        silent,
        exam_id=exam.id,
        source=str(source),
        origin="x",
        name=name,
        uploaded=False,
    )
    store_result(finish)
    return training.trained_models(exam)[0]


def predictions(model):
    rows = scores.current(
        exams.sittings(next(e for e in exams.all_exams() if e.id == model.exam_id))[-1], preview=model
    ).rows
    return rows[["suggested_score", "confidence", "hold", "nearest_response"]]


@pytest.mark.parametrize("name", SCORERS)
def test_every_model_trains_scores_and_travels_as_one_file(name, exam, tiny_encoder, tmp_path):
    sitting = add_sitting(exam)
    corpus = [str(paths.SAMPLE_DATA / "teaching.md")] if SCORERS[name].needs_adaptation else []
    model = train_here(exam, tiny_encoder, name, corpus=corpus)
    thresholds.save_policy(model, thresholds.draft(model), [sitting.id], "Staff")
    table = result_tables.response_table(standings.current(sitting))
    assert (table["score"].isna() == (table["status"] == "unmatched")).all()
    assert table["suggested_score"].notna().sum() >= 5

    (tmp_path / "model.smmodel").write_bytes(transfer.export(model))
    elsewhere = make_exam("Elsewhere")
    add_sitting(elsewhere)
    shutil.rmtree(paths.folder("encoders"))
    pd.testing.assert_frame_equal(
        predictions(load_here(elsewhere, tmp_path / "model.smmodel")), predictions(model)
    )


def test_a_loaded_model_is_not_tested_on_examinees_that_it_trained_on(exam):
    original = train_here(exam, None, "exact")
    refit = train_here(exam, None, "exact", refit_of_id=original.id)
    assert len(thresholds.trial(load_here(exam, original.path)).rows) == 8
    assert thresholds.trial(load_here(exam, refit.path)).rows.empty


def test_a_model_for_another_exam_is_refused(exam):
    other = make_exam("Other", marked_csv().replace(",Q", ",Item"))
    with pytest.raises(UserError, match="none of this exam's items"):
        load_here(other, train_here(exam, None, "exact").path)


def test_a_plain_folder_loads_as_an_encoder_but_not_as_a_classifier_without_a_head(exam, tiny_encoder):
    assert load_here(exam, tiny_encoder).name == "acta-untuned"
    with pytest.raises(UserError, match="head"):
        load_here(exam, tiny_encoder, "bert")


def test_a_damaged_upload_is_refused_under_its_own_name_and_not_kept(exam):
    with pytest.raises(UserError, match=r"^mine\.smmodel"):
        transfer.start_loading_file(exam, "mine.smmodel", b"not a model")
    assert list(paths.folder("incoming").iterdir()) == []


def test_models_are_compared_only_on_examinees_held_out_from_all(exam):
    first = train_here(exam, None, "exact")
    add_sitting(exam, HEADER + "X1,Q1,insulin,1\nX2,Q1,aspirin,0\n")
    trials = thresholds.shared_trials([train_here(exam, None, "majority"), first])
    assert [set(trial.rows["examinee_id"]) for trial in trials] == [{"E17", "E18", "E19"}] * 2


def test_an_exams_lexicon_reaches_its_models_and_no_other_exam(exam):
    sitting = add_sitting(exam, HEADER + "N1,Q1,actrapid,\nN1,Q2,actrapid,\n")
    materials.save_lexicon(exam, [LexiconEntry("insulin", "Actrapid", "Q1")])
    assert len(materials.lexicon(make_exam("Other").id)) > 100
    training.start_training(exam, "incite", Settings())
    wait_for_jobs()
    assert scores.for_audit(sitting).rows["status"].tolist() == ["matched", "unmatched"]


def test_dapt_without_teaching_material_is_refused_before_it_starts(exam):
    with pytest.raises(UserError, match="teaching material"):
        training.start_training(exam, "dapt", Settings())


def test_the_estimate_follows_the_machine_and_the_work():
    rows = pd.DataFrame({"item_id": "Q", "question": "Why?", "response": [f"answer {n}" for n in range(100)]})

    def seconds(name, slowness=1, words=0, **settings):
        speed = Speed(
            "CPU", False, "", 0, [slowness * 1e-5, slowness * 4e-5], [slowness * 5e-6, slowness * 2e-5]
        )
        return seconds_to_train(
            speed, name, Settings(**settings), Shape(6, 384), learn=rows, to_score=rows, corpus_words=words
        )

    assert seconds("acta", slowness=3) == pytest.approx(3 * seconds("acta"))
    assert seconds("acta-untuned") < seconds("acta") < seconds("acta", recipe="paper")
    assert seconds("bert") < seconds("dapt", words=1000) < seconds("dapt", words=1000, passes=2)


@pytest.mark.parametrize("name", ["acta", "acta-plus"])
def test_the_estimate_stops_growing_where_a_sample_is_announced(name):
    speed, shape = Speed("CPU", False, "", 0, [1e-5, 4e-5], [5e-6, 2e-5]), Shape(6, 384)
    rows = pd.DataFrame({"item_id": "Q", "answer_id": range(40_000)})
    rows["response"] = rows["answer_id"].map("answer {:05}".format)
    few, many, more = (rows[:count] for count in (3000, 20_000, 40_000))
    seconds = [
        seconds_to_train(speed, name, Settings(), shape, learn=learn, to_score=few)
        for learn in (few, many, more)
    ]
    assert seconds[0] < seconds[1] == pytest.approx(seconds[2])
    notices = [
        training.sample_notice(training.TrainingData(learn, *[rows[:0]] * 3, 0), name, Settings())
        for learn in (few, many)
    ]
    assert notices == ["", TUNED_ON_A_SAMPLE]


def test_the_measured_speed_can_be_stored():
    speed = measure(startup_seconds=1)
    assert Speed(**json.loads(json.dumps(vars(speed)))) == speed
    assert min(*speed.training, *speed.reading) > 0


def test_an_unused_nvidia_card_gets_the_advice_that_fits():
    assert nvidia_advice(False, None) == ""
    assert "built for processors only" in nvidia_advice(True, None)
    assert "driver for CUDA 13.0" in nvidia_advice(True, "13.0")
