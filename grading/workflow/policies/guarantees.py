"""Putting a guarantee on a threshold, and noticing when a sitting is unlike the one behind it."""

from dataclasses import replace

import pandas as pd
from sqlalchemy import Connection

from grading.common.cache import Cache, derived
from grading.common.errors import UserError
from grading.evaluation import drift
from grading.evaluation.guarantee import Promise, fewest_marks, find_guarantee
from grading.evaluation.totals import COUNTS
from grading.model.fitted import has_seen
from grading.policy.thresholds import Thresholds, decide
from grading.store import guarantees, history, models, policies, studies
from grading.store.database.schema import now
from grading.store.database.transactions import digest_of_ids, reading, writing
from grading.store.guarantees import GuaranteeTest
from grading.store.models import ModelRecord
from grading.workflow.access.rights import Role, needs, open_to_all
from grading.workflow.models import fair_marks, training
from grading.workflow.policies import thresholds
from grading.workflow.results.scores import Scores

_FRESH = Cache(2)
_TESTED = ["response_id", "answer_id", "examinee_id", "item_id", "response", "mark"]


@needs(Role.ADMINISTRATOR)
def fresh_marks(model: ModelRecord) -> pd.DataFrame:
    with reading() as db:
        # A study writes no line of history.
        as_of = (history.moment(db, model.exam_id), studies.examinees_studied(db, model.exam_id))
        return _FRESH.get(model.folder, lambda: fresh_marks_within(db, model), as_of=as_of)


def fresh_marks_within(db: Connection, model: ModelRecord) -> pd.DataFrame:
    """The marks of examinees that this model did not train on, and that no model's figures or study have shown.

    They are taken as first given: a mark changed after seeing the machine's score is no fair test of it.
    """
    sittings = fair_marks.of_exam(db, model.exam_id)
    fair = [each.rows.dropna(subset="uploaded_mark") for each in sittings]
    # Of marks given at the desk, only those kept from the model count. Others whom it missed are no random few.
    tested_in = models.held_out(db, model.id)["sitting_id"]
    cohorts = fair_marks.whole_cohorts(sittings)
    fair.append(cohorts[cohorts["sitting_id"].isin(tested_in)])
    for each in [] if model.refit_of_id else sittings:
        kept_back = each.drawn.loc[each.drawn["as_of"] <= model.as_of, "examinee_id"]
        fair.append(each.sample[each.sample["examinee_id"].isin(kept_back)])
    rows = pd.concat(fair, ignore_index=True).drop_duplicates("response_id").assign(mark=pd.col("first_mark"))
    shown = rows["examinee_id"].isin(models.examinees_ever_held_out(db, model.exam_id))
    shown |= rows["examinee_id"].isin(studies.examinees_studied(db, model.exam_id))
    return rows[~shown & ~has_seen(models.trained_examinees(db, model.id), rows["examinee_id"])]


@needs(Role.ADMINISTRATOR)
def try_promise(model: ModelRecord, promise: Promise, *, seen: Thresholds | None = None) -> GuaranteeTest:
    """Test the model's draft, which a page showed as `seen`. If a threshold qualifies, the draft moves to it."""
    with reading() as db:
        marks = fresh_marks_within(db, model)
        rows = marks[_TESTED].merge(models.predictions(db, model.id), on="answer_id")
    if marks.empty:
        least = min(promise.limits)
        raise UserError(
            "This model has no fresh marks to be tested on. Train one with examinees sealed, or add a marked "
            f"sitting. It takes at least {fewest_marks(least, 1 - promise.confidence):,.0f} machine-scored responses."
        )
    if len(rows) < len(marks):
        training.start_scoring(model)
        raise UserError("The model is scoring the newest marks first. Test again when it has finished.")

    digest = digest_of_ids(marks["response_id"])
    with writing() as db:
        if seen:
            thresholds.refuse_if_draft_moved(db, model, seen)
        # Every earlier try in the exam counts, since marks that were added to or uploaded again are not new ones.
        rules, earlier = policies.draft(db, model), guarantees.tests(db, model.exam_id)
        same = (
            t.attempt
            for t in earlier
            if (t.model_id, t.marks_digest) == (model.id, digest) and t.is_of(rules)
        )
        attempt = next(same, max((test.attempt for test in earlier), default=0) + 1)
        outcome = find_guarantee(rows, rules, promise, stops=thresholds.stops_for(model), attempt=attempt)
        if outcome.threshold is not None:
            rules = replace(rules, overall=outcome.threshold)
            policies.save_draft(db, model, rules)
        guarantees.add_test(
            db, model, GuaranteeTest(model.id, rules, promise, outcome, attempt, digest, now())
        )
        return guarantees.tests(db, model.exam_id)[0]


@needs(Role.ADMINISTRATOR)
def last_test(model: ModelRecord) -> GuaranteeTest | None:
    return next(iter(_tests_of(model)), None)


@needs(Role.ADMINISTRATOR)
def guarantee(model: ModelRecord, rules: Thresholds) -> GuaranteeTest | None:
    """The tightest guarantee that holds, so that trying a looser promise takes nothing from a saved policy.

    It belongs to this very model, with these guards and items' thresholds. A later failure of it ends it.
    """
    tests = _tests_of(model)
    holding = [
        test
        for place, test in enumerate(tests)
        if test.covers(rules)
        and not any(later.promise == test.promise and _refuses(later, rules) for later in tests[:place])
    ]
    return min(holding, key=lambda test: _looseness(test.promise), default=None)


@open_to_all
def promise_within_reach(marks: int) -> Promise:
    """The usual promise, or a looser one if so few marks could not support it even with no errors."""
    promises = [Promise(), Promise(0.05), Promise(0.1)]
    return next((p for p in promises if marks >= fewest_marks(p.max_error, 1 - p.confidence)), promises[-1])


@needs(Role.ADMINISTRATOR)
@derived
def drift_in(scores: Scores) -> list[str]:
    """How a sitting differs from the held-out examinees of its policy's model."""
    policy = scores.policy
    if policy is None or scores.awaiting_model or scores.sitting.id in policy.model.sitting_ids:
        return []
    held_out = decide(thresholds.trial(policy.model).rows, policy.thresholds)
    left_out = [item for item, treated in scores.sitting.standard.treatments.items() if treated != COUNTS]
    both = held_out, scores.rows.assign(status=scores.rows["machine_status"])
    return drift.differences(*(rows[~rows["item_id"].isin(left_out)] for rows in both))


def _looseness(promise: Promise) -> tuple[float, ...]:
    """A low limit is no tighter if it is held with less than the usual confidence."""
    doubt = max(0, Promise().confidence - promise.confidence)
    return doubt, promise.max_error, promise.max_credited or 1, promise.max_refused or 1, -promise.confidence


def _refuses(test: GuaranteeTest, rules: Thresholds) -> bool:
    found = test.outcome.threshold
    return test.is_of(rules) and (found is None or found > rules.overall)


def _tests_of(model: ModelRecord) -> list[GuaranteeTest]:
    with reading() as db:
        return [test for test in guarantees.tests(db, model.exam_id) if test.model_id == model.id]
