"""Late examinees and later marks, added to a sitting that is already stored."""

from dataclasses import dataclass, replace

import pandas as pd
from sqlalchemy import Connection

from grading.common.cache import derived
from grading.common.errors import UserError
from grading.files import Choices, Reading, Table
from grading.files.reading.account import FIELDS
from grading.files.reading.grades import join_grades
from grading.files.reading.marks import by_people
from grading.reports.figures import counted
from grading.store import exams, history, intake, marks
from grading.store.database import staging
from grading.store.database.staging import Stage
from grading.store.database.transactions import reading
from grading.store.exams import Sitting
from grading.store.history import Action
from grading.store.office import redaction
from grading.workflow.access import people
from grading.workflow.access.rights import Role, needs
from grading.workflow.exams import carrying_over, pairing, uploaded_scores, versions
from grading.workflow.exams.exams import digest_of
from grading.workflow.marking import possible_scores

_WHO_AND_WHAT = ["examinee_id", "item_id"]
_CHANGES_TO_MARKS = [Action.UPLOAD, Action.UPLOAD_MARKS, *marks.OPINIONS, *marks.REVISIONS]


@dataclass(frozen=True, eq=False)
class Merge:
    """How an upload differs from a sitting. Each frame has rows of the upload, under the upload's index.

    All but `new` have the stored response's response_id, answer_id and mark, and its text as `stored`.
    """

    new: pd.DataFrame
    new_marks: pd.DataFrame
    other_marks: pd.DataFrame
    """These differ from an uploaded mark, which the user may choose to replace."""
    overruled: pd.DataFrame
    """These differ from a mark that a person gave in this sitting, which no file replaces."""
    other_responses: pd.DataFrame
    unchanged: int
    newcomers: list[str]
    erased: int
    """How many of the sitting's examinees were erased. Nothing can tell whether a newcomer is one of them."""


@needs(Role.ADMINISTRATOR)
def compare(sitting: Sitting, upload: Reading) -> Merge:
    with reading() as db:
        return _compare(db, upload, sitting, history.moment(db, sitting.exam_id))


@needs(Role.ADMINISTRATOR)
def grades_for(sitting: Sitting, report: Table, choices: Choices) -> Reading:
    """The sitting's own responses, with the scores of Moodle's grades report."""
    with reading() as db:
        rows = exams.responses(db, sitting).assign(place=exams.places(db, sitting.id))
    joined = join_grades(rows, report, choices, source=f'the sitting "{sitting.name}"')
    responses = rows.assign(question="", score=by_people(joined.scores, False, choices))[list(FIELDS)]
    return Reading(responses, joined.account, joined.warnings, report.name, sitting.layout, rows["place"])


@needs(Role.ADMINISTRATOR)
def merge(
    sitting: Sitting,
    upload: Reading,
    shown: Merge,
    *,
    replace_marks: bool = False,
    add_attempts: bool = False,
    seen: int | None = None,
) -> str:
    """Store what was `shown`, or nothing. No stored response is changed or removed. Says what was done."""
    with staging.stage() as stage:
        with reading() as db:
            sitting, version = exams.afresh(db, sitting), history.latest(db)
            versions.refuse_if_changed(db, sitting.exam_id, seen, _CHANGES_TO_MARKS, sitting_id=sitting.id)
            found = _compare(db, upload, sitting, history.moment(db, sitting.exam_id))
            held, limits = exams.responses(db, sitting), possible_scores.limits(db, sitting.exam_id)
        same_marks = found.other_marks.equals(shown.other_marks)
        if not (same_marks and found.other_responses.equals(shown.other_responses)):
            raise UserError(f'"{sitting.name}" has changed meanwhile. Look at the differences again.')
        arriving = _arriving(held, upload, found, add_attempts=add_attempts)
        added, replaced = (
            arriving.responses,
            found.other_marks if replace_marks else found.other_marks.head(0),
        )
        given = pd.concat([found.new_marks, replaced])
        if added.empty and given.empty:
            raise UserError(f'{upload.file} adds nothing to "{sitting.name}".')
        scores = uploaded_scores.distinct(upload.responses.loc[added.index.union(given.index)])
        uploaded_scores.check(limits, scores, upload.file)

        intake.stage_responses(stage, sitting.exam_id, sitting.id, arriving)
        _stage_marks(stage, sitting, given, replaced, upload.file)
        conflicts = len(found.other_marks) + len(found.overruled) + len(found.other_responses)
        standing = conflicts - len(replaced) - (len(found.other_responses) if add_attempts else 0)
        done = (
            f"Merged {upload.file}: {counted(len(added), 'response')} added, "
            f"{counted(len(found.new_marks), 'mark')} added, {len(replaced):,} replaced, "
            f"{counted(standing, 'conflict')} left as stored"
        )
        answers, items, digest = (
            given["answer_id"].unique(),
            added.drop_duplicates("item_id"),
            digest_of(upload),
        )
        with reading() as db:
            inherited = carrying_over.find(db, sitting.exam_id)

        with stage.writing() as db:
            versions.refuse_if_changed(db, sitting.exam_id, version, _CHANGES_TO_MARKS, answer_ids=answers)
            uploaded_scores.check(possible_scores.limits(db, sitting.exam_id), scores, upload.file)
            staging.publish(db)
            intake.add_items(db, sitting.exam_id, items)
            exams.note_merge(db, sitting, digest)
            action = Action.UPLOAD_MARKS if len(scores) else Action.UPLOAD
            history.add_for(db, sitting, people.marker_name(), action, detail=done)
            carrying_over.carry_over(db, sitting, inherited)
    return f"{done}."


def _arriving(held: pd.DataFrame, upload: Reading, found: Merge, *, add_attempts: bool) -> Reading:
    """The upload, with only the responses that are to be added to those `held`."""
    further = _whole_attempts(upload, found.other_responses.index if add_attempts else found.new.index[:0])
    added = found.new.index.union(further)
    places = None if upload.places is None else upload.places[added]
    attempts = _attempts_in(held, upload, further)
    return replace(upload, responses=upload.responses.loc[added], places=places, attempts=attempts)


def _stage_marks(
    stage: Stage, sitting: Sitting, given: pd.DataFrame, replaced: pd.DataFrame, file: str
) -> None:
    """Each mark that is `replaced` gets a line of history."""
    by_response = given.set_index("response_id").sort_index()
    stage.set_uploaded_marks(by_response["uploaded_mark"], by_response["score"])
    details = [f"Was {mark:g}; replaced from {file}" for mark in replaced["mark"].tolist()]
    lines = replaced[[*_WHO_AND_WHAT, "response", "answer_id", "score"]].assign(detail=details)
    history.stage_for(stage, sitting, people.marker_name(), Action.UPLOAD_MARKS, lines)


@derived
def _compare(db: Connection, upload: Reading, sitting: Sitting, moment: object) -> Merge:
    held = marks.marked_responses(db, sitting).rename(columns={"response": "stored"})
    given = upload.responses[[*_WHO_AND_WHAT, "response", "score"]]
    at = _keys(held, "stored").get_indexer(_keys(given, "response"))
    facts = held[["response_id", "answer_id", "stored", "mark", "uploaded_mark", "decision_id"]]
    same = given[at >= 0].join(facts.iloc[at[at >= 0]].set_axis(given.index[at >= 0]))
    news = same["score"].notna() & (same["score"] != same["mark"]) & (same["score"] != same["uploaded_mark"])
    unmarked = same["mark"].isna()
    decided_here = same["decision_id"].isin(marks.decisions(db, sitting)["decision_id"])

    latest = held.drop_duplicates(_WHO_AND_WHAT, keep="last").set_index(_WHO_AND_WHAT)
    others = given[at < 0].join(latest[["response_id", "answer_id", "stored", "mark"]], on=_WHO_AND_WHAT)
    examinees = set(held["examinee_id"].unique())
    is_new = others["response_id"].isna() & ~_is_further_attempt(held, upload)[others.index]
    return Merge(
        new=given.loc[others.index[is_new]],
        new_marks=same[news & unmarked],
        other_marks=same[news & ~unmarked & ~decided_here],
        overruled=same[news & decided_here],
        other_responses=others[~is_new],
        unchanged=int((~news).sum()),
        newcomers=sorted(set(given["examinee_id"].unique()) - examinees),
        erased=len(examinees.difference(redaction.examinees(db, sitting.exam_id))),
    )


def _is_further_attempt(held: pd.DataFrame, upload: Reading) -> pd.Series:
    """For each response: whether its examinee is here with another time. From a bank, they may have new items."""
    given = upload.responses
    if upload.attempts is None:
        return pd.Series(False, given.index)
    timed = held[held["submitted_at"].notna() & held["attempt"].notna()]
    times = ["examinee_id", "submitted_at"]
    is_later = given["examinee_id"].isin(timed["examinee_id"]) & given["submitted_at"].notna()
    is_later &= ~pd.MultiIndex.from_frame(given[times]).isin(pd.MultiIndex.from_frame(timed[times]))
    # A file with none of the sitting's items is another part of the paper.
    return is_later & given["item_id"].isin(held["item_id"].unique()).any()


def _whole_attempts(upload: Reading, some: pd.Index) -> pd.Index:
    """These responses, and the others of their attempts, since only one attempt counts."""
    if upload.attempts is None:
        return some
    attempts = pd.MultiIndex.from_arrays([upload.responses["examinee_id"], upload.attempts])
    return upload.responses.index[attempts.isin(attempts[upload.responses.index.isin(some)])]


def _attempts_in(held: pd.DataFrame, upload: Reading, further: pd.Index) -> pd.Series | None:
    """`further` attempts follow the stored ones. Any other response of a stored examinee stands by itself."""
    if upload.attempts is None:
        return None
    examinees = upload.responses["examinee_id"]
    later = (
        examinees.map(held.groupby("examinee_id")["attempt"].max())
        + upload.attempts
        - upload.attempts.min()
        + 1
    )
    is_known = examinees.isin(held["examinee_id"].unique())
    return upload.attempts.mask(is_known, later.where(examinees.index.isin(further)))


def _keys(rows: pd.DataFrame, text: str) -> pd.MultiIndex:
    keys = rows[_WHO_AND_WHAT].assign(text=pairing.comparable(rows[text]))
    return pd.MultiIndex.from_frame(keys.assign(copy=keys.groupby(list(keys)).cumcount()))
