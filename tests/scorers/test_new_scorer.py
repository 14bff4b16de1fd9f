"""A scorer is one class and one line in the registry, and need not search for neighbours."""

import pytest

from grading.model.fitted import Model
from grading.policy.thresholds import MATCHED, UNMATCHED, Thresholds, decide
from grading.scorers import SCORERS, ScorerInfo
from grading.scorers.baseline import Baseline
from grading.values.predictions import Basis, Evidence, Prediction
from tests.scorers.frames import GOUT, asked


class Keyword(Baseline):
    def predict(self, item, texts):
        found = Prediction(
            1.0, 0.9, Basis.CLASSIFIER, "It has the word.", evidence=Evidence(words=(("gout", 1),))
        )
        return [found if "gout" in text else Prediction.none("It lacks the word.") for text in texts]


@pytest.fixture
def model(monkeypatch, tmp_path):
    info = ScorerInfo(
        title="Keyword",
        description="Looks for one word.",
        default_threshold=0.5,
        measure="confidence",
        default_encoder=None,
        class_path=f"{__name__}:Keyword",
    )
    monkeypatch.setitem(SCORERS, "keyword", info)
    Model.fit(GOUT, "keyword").save(tmp_path / "model")
    return Model.load(tmp_path / "model")


def test_its_predictions_carry_its_own_evidence_and_no_neighbours(model):
    row = model.predict(asked("it is gout")).iloc[0]
    assert Evidence.from_json(row["evidence"]) == Evidence(words=(("gout", 1),))
    assert row["nearest_response"] == ""


def test_blanks_guards_and_thresholds_apply_to_it(model):
    predictions = model.predict(asked("it is gout", "not gout", "sprain", ""))
    decided = decide(predictions.assign(item_id="q1"), Thresholds(0.5), "confidence")
    assert list(decided["status"]) == [MATCHED, UNMATCHED, UNMATCHED, MATCHED]
