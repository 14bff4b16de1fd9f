import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from grading.model.fitted import Model
from grading.model.references import gather_items
from grading.policy.thresholds import Thresholds, decide
from grading.scorers.exact import NOT_IDENTICAL
from grading.scorers.spelling import compare_spelling
from tests.scorers.frames import GOUT, asked, marks


def test_the_ratio_is_that_of_a_worked_example():
    [item] = gather_items(marks(("sitting", 1)))
    # "ittn" is common to both, which leaves 5 of their 13 letters to insert or delete.
    assert compare_spelling(item, ["kitten"]).similarity[0, 0] == pytest.approx(1 - 5 / 13)


def test_a_place_does_not_depend_on_the_other_texts_and_a_slip_lies_near_its_answer():
    [item] = gather_items(GOUT)
    slip, answer, other = compare_spelling(item, ["gout atack", "gout attack", "septic arthritis"]).map_points
    assert compare_spelling(item, ["gout atack"]).map_points[0] == pytest.approx(slip)
    assert np.linalg.norm(slip - answer) < np.linalg.norm(slip - other) / 3


def test_one_reference_spans_no_map():
    [item] = gather_items(marks(("gout", 1)))
    assert not compare_spelling(item, ["gout", "fracture"]).map_points.any()


def test_another_process_finds_the_same_places_without_torch():
    code = (
        "import sys; from grading.model.fitted import Model; from tests.scorers.frames import GOUT, asked;"
        "rows = [Model.fit(GOUT, name).predict(asked('gouty')) for name in ('majority', 'exact', 'incite')];"
        "assert 'torch' not in sys.modules; print(rows[0].map_x[0], rows[0].map_y[0])"
    )
    there = [float(value) for value in subprocess.check_output([sys.executable, "-c", code]).split()]
    assert there == pytest.approx(compare_spelling(gather_items(GOUT)[0], ["gouty"]).map_points[0])


def test_exact_scores_only_identical_texts_even_at_threshold_zero():
    new = asked(" Acute  GOUT.", "fracture", "acute goutt")
    decided = decide(Model.fit(GOUT, "exact").predict(new).assign(item_id="q1"), Thresholds(0))
    assert decided["score"].tolist()[:2] == [1, 0]
    slip = decided.iloc[2]
    assert (slip.status, slip.reason, slip.nearest_response) == ("unmatched", NOT_IDENTICAL, "acute gout")
    assert np.isnan(slip.suggested_score)


def test_majority_counts_every_mark_of_every_item():
    marked = pd.concat([marks(("a", 0), ("b", 0), ("c", 1)), marks(*[("d", 1)] * 4, ("e", 0), item="q2")])
    predictions = Model.fit(marked, "majority").predict(asked("a", "anything"))
    assert predictions[["suggested_score", "confidence", "basis", "hold"]].to_numpy().tolist() == (
        [[1, 5 / 8, "majority", ""]] * 2
    )


def test_majority_never_gives_a_score_that_the_item_does_not_have():
    marked = pd.concat([marks(("a", 0), ("b", 1), ("c", 1)), marks(*[("d", 2)] * 5, item="q2")])
    [prediction] = Model.fit(marked, "majority").predict(asked("anything")).itertuples()
    assert (prediction.suggested_score, prediction.confidence) == (1, 2 / 8)


def test_majority_of_an_answer_key_alone():
    model = Model.fit(asked("a"), "majority", key=marks(("a", 1), ("b", 1), ("c", 0)))
    assert model.predict(asked("anything"))["suggested_score"].tolist() == [1]
