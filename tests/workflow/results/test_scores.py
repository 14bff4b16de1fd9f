import pandas as pd
import pytest

from grading.common.errors import UserError
from grading.model.fitted import Model
from grading.policy.thresholds import Thresholds
from grading.workflow.exams import exams
from grading.workflow.marking import audit, decisions
from grading.workflow.marking.audit import Filter
from grading.workflow.models import training
from grading.workflow.policies import thresholds
from grading.workflow.results import result_tables, scores, standings
from tests.support import keys
from tests.support.exams import HEADER, add_sitting, train_here, wait_for_jobs
from tests.workflow import cohort
from tests.workflow.cohort import unscored


def outcomes(sitting):
    table = result_tables.response_table(standings.current(sitting))
    return [(row.status, None if pd.isna(row.score) else row.score) for row in table.itertuples()]


def mark(sitting, text, score, why=""):
    cohort.audit_mark(scores.for_audit(sitting), text, score, who="Physician", why=why)


def undo(sitting):
    decisions.undo(sitting, decisions.last_step(sitting, "Physician"), "Physician")


def test_a_policy_scores_what_it_can_and_leaves_the_rest_without_a_score(scored):
    matched = [("matched", 1), ("matched", 0), ("matched", 1)]
    assert outcomes(scored) == [*matched, ("unmatched", None), ("matched", 0), ("matched", 1)]
    assert result_tables.response_table(standings.current(scored)).loc[
        0, ["nearest_mark", "nearest_similarity"]
    ].tolist() == [1, 1]


def test_without_a_policy_or_a_scheme_only_blanks_are_scored(exam, tiny_encoder):
    sitting = add_sitting(exam)
    train_here(exam, tiny_encoder)
    rows = scores.current(sitting).rows
    assert set(outcomes(sitting)) == {("unmatched", None), ("matched", 0)}
    assert list(rows["status"] == "matched") == list(rows["response"].str.strip() == "")


def test_a_total_with_an_unmatched_response_is_empty_and_says_so(scored):
    totals = result_tables.totals(standings.current(scored)).set_index("examinee_id")
    assert totals["status"].tolist() == ["complete", "incomplete", "complete"]
    assert pd.isna(totals.loc["N2", "total"])
    assert totals.loc["N2", "lowest"] == 1
    mark(scored, "zzz 123 ?!", 0.5)
    assert result_tables.totals(standings.current(scored))["total"].tolist() == [1, 1.5, 1]


def test_a_repeated_item_counts_once(exam):
    sitting = add_sitting(exam, HEADER + "A,Q1,first,1\nA,Q1,second,0.5\n")
    total = result_tables.totals(standings.current(sitting)).iloc[0]
    assert total["total"] == 0.5
    assert "more than once" in total["note"]


def test_an_overruling_covers_identical_responses_and_undoes_in_order(scored):
    before = outcomes(scored)
    mark(scored, "INSULIN", 0, "Needs a dose")
    assert (
        result_tables.response_table(standings.current(scored))["reason"][[0, 2]].tolist()
        == ["Marked by Physician: Needs a dose"] * 2
    )
    mark(scored, "INSULIN", 0.5)
    assert outcomes(scored)[2] == ("marked", 0.5)
    undo(scored)
    assert outcomes(scored)[2] == ("marked", 0)
    undo(scored)
    assert outcomes(scored) == before
    assert decisions.last_step(scored, "Physician") is None


def test_no_threshold_or_retraining_changes_a_mark(exam, scored, tiny_encoder):
    mark(scored, "INSULIN", 0)
    for name, threshold in [("acta-untuned", 0), ("acta", 1)]:
        model = train_here(exam, tiny_encoder, name)
        thresholds.save_policy(model, Thresholds(threshold), [scored.id], "Staff")
        assert outcomes(exams.sittings(exam)[-1])[0] == ("marked", 0)


def test_a_decision_reaches_other_sittings_only_where_they_have_no_mark(exam, scored):
    last_year = exams.sittings(exam)[0]
    before = outcomes(last_year)
    mark(scored, "INSULIN", 0)
    assert outcomes(last_year) == before
    later = add_sitting(exam, HEADER + "L1,Q1,insulin,\nL2,Q1,insulin,1\nL3,Q2,insulin,\n", "Next year")
    assert outcomes(later) == [("marked", 0), ("marked", 1), ("unmatched", None)]
    assert (
        result_tables.response_table(standings.current(later))["reason"][1] == "Marked in the uploaded file."
    )
    with pytest.raises(UserError, match="given marks"):
        exams.remove_sitting(scored)


def test_held_out_examinees_never_reach_the_model(exam, scored, tiny_encoder):
    mark(scored, "zzz 123 ?!", 0)
    model = train_here(exam, tiny_encoder)
    trial = thresholds.trial(model)
    assert set(trial.rows["examinee_id"]) == {"E16", "E17", "E18", "E19"}
    asked = pd.DataFrame({"item_id": ["Q1", "Q2"], "response": ["give insulinx", "zzz 123 ?!"]})
    assert Model.load(model.path).predict(asked)["basis"].tolist() == ["nearest", "identical"]


def test_correcting_a_disputed_mark_does_not_flatter_the_model(exam, tiny_encoder):
    model = train_here(exam, tiny_encoder)
    assert thresholds.trial(model).figures(Thresholds(0.5, guards=False)).wrongly_credited == 1
    mark(exams.sittings(exam)[0], "give insulinx", 1)
    assert thresholds.trial(model).figures(Thresholds(0.5, guards=False)).wrongly_credited == 1


def test_a_refitted_model_shows_the_figures_of_its_original(exam, tiny_encoder):
    original = train_here(exam, tiny_encoder)
    refit = train_here(exam, tiny_encoder, refit_of_id=original.id)
    assert (original.examinees, refit.examinees) == (16, 20)
    assert thresholds.trial(refit).tested == original
    assert thresholds.comparable(original) == []


def test_a_saved_policy_scores_a_later_sitting_in_the_background(exam, scored):
    later = add_sitting(exam, HEADER + "L1,Q1,give insulins,\nL1,Q7,unseen item,\n", "Next year")
    model = training.trained_models(exam)[0]
    thresholds.save_policy(model, Thresholds(1, {"Q1": 0.5}), [later.id], "Staff")
    wait_for_jobs()
    assert outcomes(exams.sittings(exam)[-1]) == [("matched", 1), ("unmatched", None)]
    assert exams.sittings(exam)[1].policy_id == scored.policy_id


@pytest.mark.parametrize(
    ("wanted", "responses"),
    [
        (Filter(item_id="Q1"), {"INSULIN", ""}),
        (Filter(status="unmatched"), {"zzz 123 ?!"}),
        (Filter(confidence=(0, 0.999)), {"zzz 123 ?!"}),
        (Filter(disagreement=True), {"aorta"}),
        (Filter(examinee=" n2"), {"insulin", "zzz 123 ?!"}),
        (Filter(examinee="3"), {"", "left ventricle"}),
        (Filter(examinee="n."), set()),
        (Filter(text="VENT"), {"left ventricle"}),
        (Filter(text="(.*"), set()),
    ],
)
def test_filters(scored, wanted, responses):
    mark(scored, "aorta", 1)
    mark(scored, "left ventricle", 1)
    assert set(audit.cards(scores.current(scored), wanted)["response"]) == responses


def test_the_audit_ranks_zeros_and_partial_scores_with_credits_and_counts_errors_both_ways():
    exam, sitting = unscored(
        {"A": ["insulins?"], "B": ["paracetamols?"], "C": ["sulfonylureas?"], "D": ["gliclazides?"]}
    )
    known = {"insulin": 1, "paracetamol": 0, "sulfonylurea": 0.5, "gliclazide": 0}
    keys.replace_key(
        exam,
        pd.DataFrame({"item_id": "Q1", "question": "", "response": list(known), "score": known.values()}),
    )
    thresholds.save_policy(
        train_here(exam, None, "incite"), Thresholds(0.5, guards=False), [sitting.id], "Staff"
    )

    def listed(**wanted):
        return audit.cards(scores.for_audit(sitting), Filter(**wanted))

    assert listed()["confidence"].is_monotonic_increasing
    assert listed()["score"].tolist() == [1, 0, 0, 0.5]
    assert listed(status=audit.REFUSED)["score"].tolist() == [0, 0, 0.5]
    assert listed(status=audit.CREDITED)["score"].tolist() == [1, 0.5]
    for text, score in {"insulins?": 0, "gliclazides?": 0.5, "sulfonylureas?": 1, "paracetamols?": 0}.items():
        mark(sitting, text, score)
    done = audit.progress(scores.for_audit(sitting))
    assert (done.checked, done.overruled, done.wrongly_credited, done.wrongly_refused) == (4, 3, 1, 2)
