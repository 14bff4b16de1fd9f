"""Letting the machine score the rest of the items that have had enough marking, and giving them back to people."""

import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from sqlalchemy import Connection

from grading.common.errors import UserError
from grading.common.progress import Progress
from grading.jobs import queue
from grading.jobs.queue import StagedFinish
from grading.language.vocabulary import scored_answers, with_vocabulary
from grading.model.fitted import Model
from grading.policy.thresholds import UNMATCHED, Thresholds
from grading.reports.figures import counted
from grading.scorers import LEARNT_AT_THE_DESK, SCORERS
from grading.store import exams, history, models, policies, wording
from grading.store.database.transactions import reading, writing
from grading.store.exams import Sitting
from grading.store.history import Action
from grading.values.settings import Settings
from grading.workflow.access import people
from grading.workflow.access.rights import Role, needs
from grading.workflow.exams import versions
from grading.workflow.marking import blind_check
from grading.workflow.marking.suggestions import Advice
from grading.workflow.models import tasks, training
from grading.workflow.models.wording import reading_settings
from grading.workflow.results import standings
from grading.workflow.results.standings import Standings

LIMIT = 0.05
"""The share of wrong scores that its blind check tests for."""


@dataclass(frozen=True, eq=False)
class Offer:
    item_ids: list[str]
    """The items that have had enough marking, including any that the machine already scores."""
    answers: pd.DataFrame
    """The waiting answers that it would score, by answer_id: item_id, response, examinees and score."""
    left: int
    """How many answers, of any item, would still wait for a person."""
    given_back: int
    """How many answers that it scores now would wait again, since later marks have put them in doubt."""


@needs(Role.ADMINISTRATOR)
def offer(now: Standings, advice: Advice) -> Offer | None:
    """None until it would save more decisions than its blind check takes, or if staff chose another model."""
    if now.policy and not now.policy.is_takeover:
        return None
    rows = now.rows[now.rows["counts"]]
    share = advice.rows.loc[advice.rows["has_had_enough"] == 1, "machine_score"].dropna()
    shared, waits = rows["answer_id"].isin(share.index), rows["status"] == UNMATCHED
    answers = (
        rows[shared & waits]
        .groupby("answer_id")
        .agg(item_id=("item_id", "first"), response=("response", "first"), examinees=("response", "size"))
    )
    if len(answers) <= blind_check.fewest_checks(LIMIT) or _has_learnt_all(now, set(answers["item_id"])):
        return None
    scored = blind_check.drawn_from(now) if now.policy else rows[:0]
    return Offer(
        rows.loc[shared, "item_id"].unique().tolist(),
        answers.assign(score=share),
        rows.loc[waits & ~shared, "answer_id"].nunique(),
        scored.loc[~scored["answer_id"].isin(share.index), "answer_id"].nunique(),
    )


def _has_learnt_all(now: Standings, item_ids: set[str]) -> bool:
    """The model may hold back an answer that the desk expected it to score, such as a very long one."""
    if now.policy is None or not item_ids <= set(now.policy.thresholds.by_item):
        return False
    with reading() as db:
        return not history.count_since(db, now.sitting.exam_id, now.policy.model.as_of)


@needs(Role.ADMINISTRATOR)
def start(now: Standings, offered: Offer) -> int:
    """Start the job that stores the model, applies its policy and draws its blind check, all or none."""
    with reading() as db:
        settings = reading_settings(db, now.sitting.exam_id)
    arguments = {
        "exam_id": now.sitting.exam_id,
        "sitting_id": now.sitting.id,
        "policy_id": now.sitting.policy_id,
        "item_ids": offered.item_ids,
        "settings": asdict(settings),
        "who": people.marker_name(),
    }
    title = f"Scoring the rest of {counted(len(offered.item_ids), 'item')}"
    return queue.submit(now.sitting.exam_id, title, f"{__name__}:score_the_rest", arguments)


def score_the_rest(
    scratch: Path,
    progress: Progress,
    *,
    exam_id: int,
    sitting_id: int,
    policy_id: int | None,
    item_ids: list[str],
    settings: dict[str, Any],
    who: str,
) -> StagedFinish:
    """A worker runs this. `policy_id` is the policy that the sitting had when the offer was accepted."""
    started = time.monotonic()
    with reading() as db:
        data = training.gather(db, exam_id, hold_out=False)
        vocabulary = wording.vocabulary(db, exam_id)
    chosen = with_vocabulary(Settings.from_dict(settings), vocabulary, scored_answers(data.learn, data.key))
    model = Model.fit(data.learn, LEARNT_AT_THE_DESK, settings=chosen, key=data.key, progress=progress)
    store_model = tasks.finish_model(model, exam_id, data, scratch, progress, started=started)
    # At a threshold of 1, the other items keep only the scores that need no model.
    limits = Thresholds(1, dict.fromkeys(item_ids, SCORERS[LEARNT_AT_THE_DESK].default_threshold))

    def finish(db: Connection) -> None:
        sitting = next((each for each in exams.sittings(db, exam_id) if each.id == sitting_id), None)
        if sitting is None or sitting.policy_id != policy_id:
            raise UserError(
                "The sitting or its policy changed meanwhile. Dismiss this, and look at Marking again."
            )
        if history.last_retractions(db, exam_id, data.as_of).keys() & set(item_ids):
            raise UserError("A mark or the scheme that it learnt from changed meanwhile. Try again.")
        store_model.finish(db)
        record = models.models(db, exam_id)[0]
        policies.save_draft(db, record, limits)
        policies.apply_policy(db, policies.add_policy(db, record, limits, who), sitting.id)
        history.add_for(db, sitting, who, Action.POLICY, detail=policies.policies(db, exam_id)[0].label)
        now = standings.within(db, sitting)
        if len(blind_check.drawn_from(now)):
            blind_check.draw_within(db, now, LIMIT, who)

    return StagedFinish(store_model.stage_rows, finish)


@needs(Role.ADMINISTRATOR)
def give_back(sitting: Sitting, *, seen: int | None = None) -> None:
    """All that the machine took over waits for people again. Its model stays, and so does any release."""
    with writing() as db:
        versions.refuse_if_changed(db, sitting.exam_id, seen, [Action.POLICY], sitting_id=sitting.id)
        blind_check.withdraw_takeover(db, sitting, people.marker_name())
