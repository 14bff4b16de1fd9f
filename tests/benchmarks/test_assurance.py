import numpy as np
import pandas as pd

from benchmarks import assurance


def test_the_binding_limit_catches_a_naive_threshold_where_the_usual_one_cannot(monkeypatch):
    monkeypatch.setattr(assurance, "DRAWS", 40)
    rng, size = np.random.default_rng(0), 6000
    confidence = rng.random(size)
    wrong = rng.random(size) < 0.045 * (1 - confidence) ** 2
    population = pd.DataFrame({"examinee_id": np.arange(size) // 10, "confidence": confidence}).assign(
        item_id="Q1", suggested_score=1.0, mark=np.where(wrong, 0.0, 1.0), hold="", guard=""
    )
    figures = assurance.measure_all(population, seed=0)
    assert figures["binding_limit"] < figures["error_with_no_threshold"] < figures["limit"] == 0.02
    assert figures["naive_violation_rate"] == 0
    assert figures["binding_violation_rate"] <= 0.05 < figures["binding_naive_violation_rate"]
    assert figures["binding_coverage"] > 0
