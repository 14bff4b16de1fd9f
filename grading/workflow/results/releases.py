"""Freezing a sitting's results, once they can stand."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

import pandas as pd
from sqlalchemy import Connection

from grading.common.cache import derived
from grading.common.errors import UserError
from grading.evaluation.topics import items_by_topic
from grading.policy.thresholds import UNMATCHED
from grading.reports.figures import counted
from grading.store import history, marks, releases, schemes
from grading.store.database import staging
from grading.store.database.staging import Stage
from grading.store.database.transactions import reading
from grading.store.exams import Sitting
from grading.store.history import Action
from grading.store.releases import Release
from grading.workflow.access import people
from grading.workflow.access.rights import Role, needs, open_to_all
from grading.workflow.exams import versions
from grading.workflow.marking import blind_check, second_marking
from grading.workflow.results import dangers, standings
from grading.workflow.results.standings import Differences, Standings

_CHANGES_TO_RESULTS = [
    *versions.MARKS,
    Action.UPLOAD,
    Action.UPLOAD_MARKS,
    Action.REMOVE,
    Action.KEY,
    Action.LEXICON,
    Action.VOCABULARY,
    Action.LANGUAGE,
    Action.DELETE_MODEL,
    Action.POLICY,
    Action.STANDARD,
    Action.RELEASE,
    Action.ERASE,
]


class Rule(Enum):
    UNMATCHED = auto()
    DISAGREEMENTS = auto()
    DANGERS = auto()
    PASS_MARK = auto()
    UNCHECKED = auto()
    SECOND_MARKS = auto()
    FLAGS = auto()
    BLIND_CHECK = auto()


@dataclass(frozen=True)
class Obstacle:
    rule: Rule
    message: str
    can_be_waived: bool = False


@needs(Role.ADMINISTRATOR)
def all_releases(sitting: Sitting) -> list[Release]:
    """The sitting's releases, newest first."""
    with reading() as db:
        return releases.releases(db, sitting.id)


@needs(Role.ADMINISTRATOR)
@derived
def obstacles(now: Standings) -> list[Obstacle]:
    with reading() as db:
        return _obstacles(now, marks.decisions(db, now.sitting))


@needs(Role.ADMINISTRATOR)
@derived
def unfinished(shown: Standings) -> dict[Rule, str]:
    """Review that was asked for and not done, now or when released. It stops no release, but is recorded."""
    return _unfinished(shown, standings.decisions_behind(shown))


@needs(Role.ADMINISTRATOR)
@derived
def since_release_before(shown: Standings) -> Differences | None:
    for earlier in all_releases(shown.sitting):
        if shown.release and earlier.number < shown.release.number:
            return standings.differences(standings.released(shown.sitting, earlier), shown)
    return None


@needs(Role.ADMINISTRATOR)
@derived
def changes_since(now: Standings, made: Release) -> Differences | None:
    """None while a new release would be the same as `made`."""
    released = standings.released(now.sitting, made)
    return None if is_unchanged(released, now) else standings.differences(released, now)


@needs(Role.ADMINISTRATOR)
def release(sitting: Sitting, *, why: str = "", waiver: str = "", seen: int | None = None) -> Release:
    """`waiver` is a formative exam's reason for leaving machine scores unchecked near the pass mark."""
    with staging.stage() as stage:
        with reading() as db:
            now, version = standings.within(db, sitting), history.latest(db)
            bearing = {"sitting_id": sitting.id, "answer_ids": now.rows["answer_id"].unique()}
            versions.refuse_if_changed(db, sitting.exam_id, seen, _CHANGES_TO_RESULTS, **bearing)
            waiver = _check_can_stand(db, now, why, waiver)
            scheme, up_to = schemes.rows(db, sitting.exam_id), marks.latest_id(db)
        publish = freeze(stage, now, scheme, why=why.strip(), waiver=waiver, up_to=up_to)
        with stage.writing() as db:
            versions.refuse_if_changed(db, sitting.exam_id, version, _CHANGES_TO_RESULTS, **bearing)
            return publish(db)


def _check_can_stand(db: Connection, now: Standings, why: str, waiver: str) -> str:
    """Returns the waiver, if the release needs it."""
    found = _obstacles(now, marks.decisions(db, now.sitting))
    waiver = waiver.strip() if any(each.can_be_waived for each in found) else ""
    if standing := [each.message for each in found if not (waiver and each.can_be_waived)]:
        raise UserError(f"The results cannot be released yet. {' '.join(standing)}")
    if earlier := releases.releases(db, now.sitting.id):
        if is_unchanged(standings.frozen(db, now.sitting, earlier[0]), now):
            raise UserError(f"Nothing has changed since release {earlier[0].number}, so it still stands.")
        if not why.strip():
            raise UserError("These results have been released before. Type the reason for a new release.")
    return waiver


@needs(Role.MARKER)
def is_released(sitting: Sitting) -> bool:
    with reading() as db:
        return bool(releases.releases(db, sitting.id))


@open_to_all
def is_unchanged(released: Standings, now: Standings) -> bool:
    if (released.standard.pass_mark, released.possible) != (now.standard.pass_mark, now.possible):
        return False
    if items_by_topic(released.items) != items_by_topic(now.items):
        return False
    for column in ("status", "critical", "is_confirmed"):
        if not released.rows[column].astype("str").array.equals(now.rows[column].astype("str").array):
            return False
    # A release from before there were points has none, and is not out of date for that.
    if released.rows["points"].any() and released.rows["points"].tolist() != now.rows["points"].tolist():
        return False
    changes = standings.differences(released, now)
    return changes.scores.empty and changes.totals.empty


def freeze(
    stage: Stage, final: Standings, scheme: pd.DataFrame, *, why: str, waiver: str, up_to: int
) -> Callable[[Connection], Release]:
    """Stage `final` as a release, and return what publishes it. `up_to` is the last decision that it takes in."""
    who, sitting = people.marker_name(), final.sitting
    with reading() as db:
        number = len(releases.releases(db, sitting.id)) + 1
        left = _unfinished(final, marks.decisions(db, sitting, up_to=up_to))
    releases.stage_release(
        stage,
        sitting.id,
        final.standard,
        final.rows,
        {"items": final.items, "totals": final.totals, "key": scheme},
        number=number,
        policy_id=final.policy and final.policy.id,
        last_decision_id=up_to,
        reliability=final.reliability,
        sem=final.sem,
        margin=final.margin,
        who=who,
        why=why,
        waiver=waiver,
    )
    detail = [f"Release {number}"]
    if left:
        detail.append(f"Made with {' and '.join(left.values())}")
    if waiver:
        detail.append(f"Waived the check of failing and near results: {waiver}")

    def publish(db: Connection) -> Release:
        staging.publish(db)
        history.add_for(db, sitting, who, Action.RELEASE, detail=". ".join(detail), why=why)
        return releases.releases(db, sitting.id)[0]

    return publish


def _unfinished(shown: Standings, made: pd.DataFrame) -> dict[Rule, str]:
    found, rows = {}, shown.rows[shown.rows["counts"]]
    if due := second_marking.due(shown, made)["answer_id"].nunique():
        found[Rule.SECOND_MARKS] = f"a second mark still due on {counted(due, 'answer')}"
    if flags := len(set(second_marking.flagged(made)) & set(rows["answer_id"])):
        found[Rule.FLAGS] = f"{counted(flags, 'flagged answer')} not yet adjudicated"
    return found


def _obstacles(now: Standings, made: pd.DataFrame) -> list[Obstacle]:
    found, rows = [], now.rows[now.rows["counts"]]
    if waiting := int((rows["status"] == UNMATCHED).sum()):
        found.append(Obstacle(Rule.UNMATCHED, f"A person must still mark {counted(waiting, 'response')}."))
    if disputed := len(second_marking.disagreements(rows, made)):
        message = f"Markers disagree on {counted(disputed, 'answer')}, which an adjudicator must settle."
        found.append(Obstacle(Rule.DISAGREEMENTS, message))
    if flagged := dangers.unconfirmed(now.rows)["answer_id"].nunique():
        message = f"A person must confirm or dismiss {counted(flagged, 'answer')} flagged as dangerous."
        found.append(Obstacle(Rule.DANGERS, message))
    if blind_check.holds_up_release(now):
        found.append(Obstacle(Rule.BLIND_CHECK, "What the machine took over has not passed its blind check."))
    if now.standard.pass_mark is None:
        found.append(Obstacle(Rule.PASS_MARK, "No pass mark is set.", can_be_waived=True))
    elif now.standard.pass_mark > now.possible:
        message = (
            f"The pass mark of {now.standard.pass_mark:g} is above the {now.possible:g} available. Lower it."
        )
        found.append(Obstacle(Rule.PASS_MARK, message))
    if len(unchecked := now.unchecked):
        message = (
            f"A person must check {counted(len(unchecked), 'machine score')} of "
            f"{counted(unchecked['examinee_id'].nunique(), 'examinee')} below or near the pass mark."
        )
        found.append(Obstacle(Rule.UNCHECKED, message, can_be_waived=True))
    return found
