import os

import pytest

from grading.model.fitted import Model
from grading.scorers import classifier
from grading.training.device_choice import DEVICE_VARIABLE
from grading.workflow.models import device_check


def test_every_neural_model_passes_and_the_data_folder_is_left_alone(home):
    assert device_check.short_check() == []
    assert list(home.iterdir()) == []


def test_a_fault_and_a_wrong_score_are_both_reported(monkeypatch):
    predict = Model.predict

    def off_on_the_device(model, responses):
        error = 0 if os.environ.get(DEVICE_VARIABLE) == "cpu" else 0.01
        found = predict(model, responses)
        return found.assign(confidence=found["confidence"] + error)

    monkeypatch.setenv(DEVICE_VARIABLE, "auto")
    monkeypatch.setattr(device_check, "CHECKED_MODELS", ("bert", "acta"))
    monkeypatch.setattr(classifier, "judge", lambda *_: 1 / 0)
    monkeypatch.setattr(Model, "predict", off_on_the_device)
    assert device_check.short_check() == [
        "BERT failed (ZeroDivisionError: division by zero).",
        "ACTA scores differently from the processor, by up to 0.010.",
    ]


@pytest.mark.parametrize("differences", [(float("nan"), 0), (0, float("nan")), (0, 0.2)])
def test_a_difference_that_is_large_or_not_a_number_fails(differences):
    assert "differently" in device_check.DeviceComparison("acta", *differences).failure
