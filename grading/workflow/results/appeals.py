"""Changing one examinee's released mark, which makes a new release."""

import pandas as pd
from sqlalchemy import Connection

from grading.common.errors import UserError
from grading.policy.thresholds import MATCHED
from grading.reports.figures import counted
from grading.store import exams, marks, releases
from grading.store.database import schema, staging
from grading.store.database.transactions import reading
from grading.store.exams import Sitting
from grading.store.history import Action
from grading.store.marks import Kind
from grading.store.releases import Release
from grading.workflow.access import people
from grading.workflow.access.rights import Role, needs, open_to_all
from grading.workflow.exams import versions
from grading.workflow.marking import possible_scores
from grading.workflow.results import scores, standings
from grading.workflow.results.releases import freeze


@open_to_all
def identical_to(rows: pd.DataFrame, response_id: int) -> pd.DataFrame:
    """Other examinees' responses with the same text and score, which fairness may want changed alike."""
    appealed = rows.loc[rows["response_id"] == response_id, ["answer_id", "score"]]
    return rows[rows["response_id"] != response_id].merge(appealed)


@needs(Role.ADMINISTRATOR)
def decide(
    sitting: Sitting,
    release: Release,
    response_id: int,
    score: float,
    *,
    why: str,
    identical_too: bool = False,
    confirm_others: bool = False,
    not_dangerous: bool = False,
    seen: int | None = None,
) -> Release:
    """The new release is `release` with this change alone, whatever else has been marked or trained since.

    With `confirm_others`, the person has read the examinee's other machine scores, and makes them their marks.
    With `not_dangerous`, the responses that change leave the list of dangerous answers.
    """
    why, who = why.strip(), people.marker_name()
    if not why:
        raise UserError("An appeal needs a reason. Type why the mark changes.")
    with staging.stage() as stage:
        with reading() as db:
            sitting = exams.afresh(db, sitting)
            if (newest := releases.releases(db, sitting.id)[0]).id != release.id:
                raise UserError(
                    f"Release {newest.number} has replaced this one, and was made by {newest.who}. "
                    "Open it, and hear the appeal there."
                )
            before, scheme = standings.frozen(db, sitting, release), releases.table(db, release, "key")
            limits = possible_scores.limits(db, sitting.exam_id)
        rows = before.rows
        if response_id not in rows["response_id"].to_numpy():
            raise UserError("That response is not in this release. Reload the page, and choose it again.")
        appealed = rows[rows["response_id"] == response_id].iloc[0]
        limits.check(appealed["item_id"], score)
        full = before.items.set_index("item_id").loc[appealed["item_id"], "full_marks"]
        if score > full:
            raise UserError(f"{score:g} is above the full marks of this item, which are {full:g}. Give less.")
        not_dangerous = not_dangerous and appealed["is_confirmed"]
        if score == appealed["score"] and appealed["status"] != MATCHED and not not_dangerous:
            raise UserError(f"A person has already given this response {score:g}. Choose another score.")

        alike = identical_to(rows, response_id)["response_id"].tolist() if identical_too else []
        changed = rows["response_id"].isin([response_id, *alike])
        others = (rows["examinee_id"] == appealed["examinee_id"]) & (rows["status"] == MATCHED) & ~changed
        new = rows[changed | (others & confirm_others)].assign(
            score=rows["score"].mask(changed, score),
            why=changed.map({True: why, False: marks.CONFIRMED_ON_APPEAL}).astype("str"),
            who=who,
            kind=Kind.APPEAL.value,
        )
        new = new.assign(
            mark=new["score"], status=scores.MARKED, reason=scores.reason_for(new), decided_at=schema.now()
        )
        cleared = new[changed[new.index] & new["is_confirmed"] & not_dangerous]
        new.loc[cleared.index, ["critical", "is_confirmed"]] = "", False
        # The points that the scheme found no longer add up to a score that a person has changed.
        new["points"] = new["points"].where(new["score"] == rows.loc[new.index, "score"], "")
        after = before.with_rows(pd.concat([rows.drop(index=new.index), new[list(rows)]]).sort_index())
        if not release.waiver and len(unchecked := after.unchecked):
            raise UserError(
                f"This would leave {counted(unchecked['examinee_id'].nunique(), 'examinee')} below or near the pass "
                f"mark, on {counted(len(unchecked), 'machine score')} that nobody has checked. Confirm this "
                "examinee's other scores too. To lower several examinees' marks, use Audit and release again."
            )
        up_to, by_machine = release.last_decision_id, rows.loc[rows["status"] == MATCHED, "score"]
        publish = freeze(stage, after, scheme, why=f"Appeal: {why}", waiver=release.waiver, up_to=up_to)
        with stage.writing() as db:
            possible_scores.limits(db, sitting.exam_id).check(appealed["item_id"], score)
            versions.refuse_if_changed(
                db,
                sitting.exam_id,
                seen,
                [*versions.MARKS, Action.ERASE],
                answer_ids=new["answer_id"].tolist(),
            )
            _add_decisions(db, sitting, new, cleared, by_machine)
            return publish(db)


def _add_decisions(
    db: Connection, sitting: Sitting, new: pd.DataFrame, cleared: pd.DataFrame, by_machine: pd.Series
) -> None:
    """`new` are the responses with their new scores, and `cleared` those of them that are no longer dangerous."""
    for row in new.itertuples():
        facts = {
            "who": row.who,
            "why": row.why,
            "response_id": row.response_id,
            "machine_score": by_machine.get(row.Index),
        }
        marks.add_decisions(db, sitting, [row.answer_id], Kind.APPEAL, row.score, **facts)
    for row in cleared.itertuples():
        facts = {"who": row.who, "why": row.critical, "response_id": row.response_id}
        marks.add_decisions(db, sitting, [row.answer_id], Kind.DISMISS_DANGER, None, **facts)
