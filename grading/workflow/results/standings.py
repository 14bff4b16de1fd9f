"""Where each examinee of a sitting stands, now or as released, and the standard that decides it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import Connection

from grading.common.cache import Cache, derived
from grading.common.errors import UserError
from grading.evaluation import totals
from grading.evaluation.topics import TopicScores, topic_scores
from grading.evaluation.totals import Standard
from grading.policy.thresholds import MATCHED, UNMATCHED
from grading.reports.figures import counted
from grading.scheme.exact import exact_scores
from grading.scheme.rows import with_every_column
from grading.store import exams, history, marks, policies, releases, schemes
from grading.store.database import schema
from grading.store.database.transactions import reading, writing
from grading.store.exams import Sitting
from grading.store.history import Action
from grading.store.policies import Policy
from grading.store.releases import Release
from grading.workflow.access import people
from grading.workflow.access.rights import Role, needs, open_to_all
from grading.workflow.exams import versions
from grading.workflow.results import dangers, scores
from grading.workflow.results.scores import Scores
from grading.workflow.schemes import applied
from grading.workflow.schemes.applied import SchemeOnSitting

NOT_NEEDED = "not needed"
_FROZEN, _NUMBERED = Cache(2), Cache(4)


@dataclass(frozen=True, eq=False)
class Standings:
    sitting: Sitting
    policy: Policy | None
    standard: Standard
    rows: pd.DataFrame
    """`Scores.rows` after `dangers.with_rulings`, the columns of `totals.with_counts`, and whether each `is_exact`.

    That is a blank, or an exact match of the scheme that has the scheme's score. Nobody is asked to check those.
    Of the columns that can change, a release has `releases.FROZEN`.
    """
    items: pd.DataFrame
    """Its columns are item_id, full_marks, weight, treatment, question, topic and share (of examinees given it)."""
    totals: pd.DataFrame
    """Each examinee's total and result, as `evaluation.totals.totals` gives them."""
    reliability: float
    sem: float
    margin: float
    """How far above the pass mark is still near it. Everyone is near while the SEM is undefined."""
    release: Release | None = None

    @property
    def possible(self) -> float:
        """What the totals are out of; or the most that any is, if examinees were given different items."""
        return float(self.totals["out_of"].max()) if len(self.totals) else 0.0

    @cached_property
    def out_of(self) -> pd.Series:
        return self.totals.set_index("examinee_id")["out_of"]

    @cached_property
    def has_repeats(self) -> bool:
        return not self.rows["is_chosen"].all()

    @cached_property
    def statuses(self) -> dict[str, int]:
        """How many responses have each status, as `status_of` gives it."""
        return status_of(self.rows).value_counts().to_dict()

    @cached_property
    def topics(self) -> TopicScores:
        """A release keeps its items' topics, so a later change to the scheme leaves these as they were."""
        return topic_scores(self.rows, self.items)

    @property
    def fresh_margin(self) -> float:
        """What `margin` would be, if worked out from these scores."""
        return _margin(self.standard, self.items, self.sem)

    @property
    def at_risk(self) -> pd.Series:
        """For each total: whether it is below or near the pass mark, whatever its open responses get."""
        if self.standard.pass_mark is None:
            return pd.Series(False, self.totals.index)
        return self.totals["highest"] <= round(self.standard.pass_mark + self.margin, 9)

    @cached_property
    def unchecked(self) -> pd.DataFrame:
        """The machine's scores that a failing or near result rests on, but for exact and confirmed ones."""
        rows = self.rows
        risky = rows["examinee_id"].isin(self.totals.loc[self.at_risk, "examinee_id"])
        is_beyond_doubt = rows["is_exact"] | rows["is_confirmed"]
        return rows[risky & rows["counts"] & (rows["status"] == MATCHED) & ~is_beyond_doubt]

    def with_rows(self, rows: pd.DataFrame) -> "Standings":
        """Other scores under the same standard. The margin stays, or one appeal could bring others near."""
        rows = totals.with_counts(rows, self.items, self.standard.attempt)
        alpha, sem = totals.reliability(rows, self.items)
        table = totals.totals(rows, self.items, self.standard.pass_mark)
        return replace(self, rows=rows, totals=table, reliability=alpha, sem=sem)


@dataclass(frozen=True, eq=False)
class Differences:
    scores: pd.DataFrame
    """Its columns are examinee_id, item_id, response, before, after and reason."""
    totals: pd.DataFrame
    """Its columns are examinee_id, total_before, total_after, result_before and result_after."""

    @property
    def flips(self) -> pd.Series:
        """For each of `totals`: whether its result changes."""
        return self.totals["result_before"].fillna("") != self.totals["result_after"].fillna("")

    @property
    def summary(self) -> str:
        table = self.totals
        if self.scores.empty and table.empty:
            return "No score, total or result changes."
        moved = int((table["total_before"].fillna(-1) != table["total_after"].fillna(-1)).sum())
        flips = table.loc[self.flips, ["result_before", "result_after"]].fillna("").replace("", "no result")
        moves = (flips["result_before"] + " to " + flips["result_after"]).value_counts()
        ways = ", ".join(f"{number:,} from {move}" for move, number in moves.items())
        return (
            f"Differences: {counted(len(self.scores), 'score')}, {counted(moved, 'total')} and "
            f"{counted(len(flips), 'result')}{f' ({ways})' if ways else ''}."
        )


@open_to_all
def status_of(rows: pd.DataFrame) -> pd.Series:
    """An unmatched response that counts in no total, as on a withdrawn item, is NOT_NEEDED: it needs no human."""
    return rows["status"].mask((rows["status"] == UNMATCHED) & ~rows["counts"], NOT_NEEDED)


@needs(Role.ADMINISTRATOR)
def current(sitting: Sitting) -> Standings:
    with reading() as db:
        return within(db, sitting)


def within(db: Connection, sitting: Sitting) -> Standings:
    """The `current` standings, as this transaction sees them."""
    return of(db, scores.within(db, sitting))


def decisions_behind(shown: Standings) -> pd.DataFrame:
    """The sitting's `marks.decisions`, as they stood at the release if these are a release's standings."""
    with reading() as db:
        return marks.decisions(
            db, shown.sitting, up_to=shown.release.last_decision_id if shown.release else None
        )


@derived
def of(db: Connection, scored: Scores) -> Standings:
    """This follows every mark, so the sums are done on numbers that stand for the examinees and items."""
    sitting, standard = scored.sitting, scored.sitting.standard
    rows = dangers.with_rulings(scored.rows, marks.decisions(db, sitting))
    numbered, item_ids = _NUMBERED.get(sitting.id, lambda: _numbered(rows), as_of=sitting.revision)
    described = schemes.items(db, sitting.exam_id).set_index("item_id")[["question", "topic"]]
    items = marks.items(db, sitting, described.index[described.index.isin(item_ids)].tolist())
    items = items.join(described, on="item_id")
    by_number = items.assign(item_id=item_ids.get_indexer(items["item_id"]))
    numbered = totals.with_counts(numbered.assign(score=rows["score"]), by_number, standard.attempt)
    is_exact = _is_exact(rows, applied.on_sitting(db, sitting))
    rows = rows.assign(is_chosen=numbered["is_chosen"], counts=numbered["counts"], is_exact=is_exact)
    items["share"] = totals.share_given(numbered, by_number)
    alpha, sem = totals.reliability(numbered, by_number)
    margin = _margin(standard, items, sem)
    table = totals.totals(numbered, by_number, standard.pass_mark)
    table["examinee_id"] = rows["examinee_id"].array.take(table["examinee_id"])
    return Standings(sitting, scored.policy, standard, rows, items, table, alpha, sem, margin)


def _numbered(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.Index]:
    """The rows' examinee_id, item_id and attempt; and the items' names.

    An examinee's number is the position of their first row, and an item's is its position among the names.
    """
    examinee, (item, item_ids) = pd.factorize(rows["examinee_id"])[0], pd.factorize(rows["item_id"])
    firsts = np.unique(examinee, return_index=True)[1]
    return rows[["attempt"]].assign(examinee_id=firsts[examinee], item_id=item), item_ids


@needs(Role.ADMINISTRATOR)
def released(sitting: Sitting, release: Release) -> Standings:
    with reading() as db:
        return frozen(db, sitting, release)


def frozen(db: Connection, sitting: Sitting, release: Release) -> Standings:
    sitting = exams.afresh(db, sitting)
    as_of = (sitting, release.created_at)
    return _FROZEN.get(release.id, lambda: _frozen(db, sitting, release), as_of=as_of)


def _frozen(db: Connection, sitting: Sitting, release: Release) -> Standings:
    items = releases.table(db, release, "items")
    items = items if "topic" in items else items.assign(topic="")  # It is from before items had topics.
    rows = exams.responses(db, sitting).drop(columns="uploaded_mark")
    rows = rows.merge(releases.scores(db, release), on="response_id")
    rows = totals.with_counts(rows, items, release.standard.attempt).assign(
        is_confirmed=rows["critical"] != ""
    )
    scheme = releases.table(db, release, "key")
    rows["is_exact"] = _is_exact(rows, applied.on_sitting(db, sitting, with_every_column(scheme)))
    alpha, sem, margin = np.array([release.reliability, release.sem, release.margin], float).tolist()
    policy, table = (
        policies.policy(db, sitting.exam_id, release.policy_id),
        releases.table(db, release, "totals"),
    )
    table = table if "out_of" in table else table.assign(out_of=totals.possible(items))
    return Standings(sitting, policy, release.standard, rows, items, table, alpha, sem, margin, release)


def _is_exact(rows: pd.DataFrame, scheme: SchemeOnSitting) -> pd.Series:
    return rows["answer_id"].isin(scheme.blanks) | (
        rows["answer_id"].map(_exact_scores(scheme)) == rows["score"]
    )


@derived
def _exact_scores(scheme: SchemeOnSitting) -> pd.Series:
    by_answer = dict(pair for item in scheme.by_item.values() for pair in exact_scores(item).items())
    return pd.Series(list(by_answer.values()), pd.Index(list(by_answer), dtype="int64"), float)


@open_to_all
def differences(before: Standings, after: Standings) -> Differences:
    earlier = before.rows.set_index("response_id")["score"]
    rows = after.rows.assign(before=after.rows["response_id"].map(earlier), after=after.rows["score"])
    rows = rows[rows["before"].fillna(-1) != rows["after"].fillna(-1)]
    sides = [side.totals[["examinee_id", "total", "result"]] for side in (before, after)]
    both = sides[0].merge(sides[1], how="right", on="examinee_id", suffixes=("_before", "_after"))
    moved = both["total_before"].fillna(-1) != both["total_after"].fillna(-1)
    moved |= both["result_before"] != both["result_after"]
    return Differences(
        rows[["examinee_id", "item_id", "response", "before", "after", "reason"]],
        both.loc[moved, ["examinee_id", "total_before", "total_after", "result_before", "result_after"]],
    )


@needs(Role.ADMINISTRATOR)
def under_standard(sitting: Sitting, **changes: Any) -> Standings:
    """What `change_standard` would lead to."""
    with reading() as db:
        return _changed(db, sitting, changes)


@needs(Role.ADMINISTRATOR)
def change_standard(sitting: Sitting, *, why: str = "", seen: int | None = None, **changes: Any) -> None:
    """`changes` are fields of `Standard`. The others stay as they are."""
    with writing() as db:
        save_standard(db, sitting, changes, why=why, seen=seen)


def save_standard(
    db: Connection, sitting: Sitting, changes: dict[str, Any], *, why: str, seen: int | None
) -> None:
    versions.refuse_if_changed(db, sitting.exam_id, seen, [Action.STANDARD], sitting_id=sitting.id)
    before, after = exams.afresh(db, sitting).standard, _changed(db, sitting, changes).standard
    if after == before:
        return
    said, when = _in_words(before, after), schema.now()
    if "method" in changes or after.pass_mark != before.pass_mark:
        how = {name: changes.get(name, "") for name in ("method", "workings")}
        after = replace(after, **how, set_at=when.isoformat())
        was, now = _shown(before.pass_mark, "none"), _shown(after.pass_mark, "none")
        adopted = f" ({after.method}. {after.workings})" if after.method else ""
        said.insert(0, f"{history.PASS_MARK_DETAIL}{was} to {now}{adopted}")
    exams.save_standard(db, sitting.id, after)
    facts = {"detail": "; ".join(said), "why": why.strip(), "created_at": when}
    history.add_for(db, sitting, people.marker_name(), Action.STANDARD, **facts)


def _margin(standard: Standard, items: pd.DataFrame, sem: float) -> float:
    usual = totals.possible(items) if math.isnan(sem) else sem
    return usual if standard.margin is None else standard.margin


def _changed(db: Connection, sitting: Sitting, changes: dict[str, Any]) -> Standings:
    scored = scores.within(db, sitting)
    standard = replace(scored.sitting.standard, **changes)
    levels = marks.score_levels(db, sitting.exam_id)
    in_force = scored.rows.groupby("item_id")["score"].max().fillna(0)
    for item_id, full in changes.get("full_marks", {}).items():
        if full < (highest := max([in_force.get(item_id, 0), *levels.get(item_id, ())])):
            raise UserError(
                f"Item {item_id} has been given a score of {highest:g}, so its full marks cannot be {full:g}. "
                f"Set them to {highest:g} or more, or first lower that score, in the marks or the key."
            )
    return of(db, replace(scored, sitting=replace(scored.sitting, standard=standard)))


def _in_words(before: Standard, after: Standard) -> list[str]:
    """What changed, apart from the pass mark."""
    said = []
    for name in ("margin", "weights", "full_marks", "treatments", "attempt", "second_share"):
        what, old, new = name.replace("_", " "), getattr(before, name), getattr(after, name)
        if isinstance(old, dict):
            pairs = [(f"{what} of {item}", old.get(item), new.get(item)) for item in old | new]
        else:
            pairs = [(what, old, new)]
        said += [
            f"{what}: {_shown(was, 'default')} to {_shown(now, 'default')}"
            for what, was, now in pairs
            if was != now
        ]
    return said


def _shown(value: float | str | None, unset: str) -> str:
    return unset if value is None else value if isinstance(value, str) else f"{value:g}"
