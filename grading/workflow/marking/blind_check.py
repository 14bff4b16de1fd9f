"""Measuring the machine on a sitting. What people chose to mark is a biased sample, and is never used."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from grading.common.errors import UserError
from grading.evaluation import sequential
from grading.evaluation.fairness import Share, share
from grading.model.fitted import has_seen
from grading.policy.thresholds import MATCHED
from grading.reports.figures import counted
from grading.store import exams, history, models, samples
from grading.store.database.transactions import reading, writing
from grading.store.exams import Sitting
from grading.store.history import Action
from grading.store.marks import Kind
from grading.workflow.access import people
from grading.workflow.access.rights import Role, needs, open_to_all
from grading.workflow.results import standings
from grading.workflow.results.standings import Standings

LIMITS = (0.01, 0.02, 0.05, 0.1)
_LARGEST = 5000


@dataclass(frozen=True, eq=False)
class MachineComparison:
    source: str
    rows: pd.DataFrame
    """Rows of response_id, answer_id, examinee_id, item_id, response, mark and machine (NaN if unmatched)."""
    is_sample: bool

    @property
    def agreed(self) -> Share:
        rows = self.rows.dropna(subset="machine")
        return share(rows["machine"] == rows["mark"], rows["examinee_id"])


@dataclass(frozen=True, eq=False)
class BlindCheck:
    sitting: Sitting
    limit: float
    done: MachineComparison
    """The sample up to its first unchecked response. Leaving out a hard one would flatter the machine."""
    waiting: pd.DataFrame
    """The unchecked responses, in the order drawn."""

    @property
    def verdict(self) -> sequential.BlindCheckVerdict:
        wrong = self.done.rows["machine"] != self.done.rows["mark"]
        return sequential.verdict(wrong.to_numpy(), self.limit)


@open_to_all
def fewest_checks(limit: float) -> int:
    """How many checks it takes to show that the machine is within the limit, if it gets every one right."""
    return sequential.verdict(np.array([], bool), limit).more


@open_to_all
def drawn_from(now: Standings) -> pd.DataFrame:
    return now.rows[(now.rows["status"] == MATCHED) & now.rows["counts"]]


@needs(Role.ADMINISTRATOR)
def draw(sitting: Sitting, limit: float) -> None:
    """Draw the sample, once for each policy: drawing again until one looks good would prove nothing."""
    sequential.check_limit(limit)
    with writing() as db:
        now = standings.within(db, sitting)
        scored = drawn_from(now)
        if now.policy is None or scored.empty:
            raise UserError(
                "The machine has scored nothing here that a person has not. There is nothing to check."
            )
        if samples.sample(db, sitting.id, now.policy.id).empty:
            drawn = scored.sample(min(len(scored), _LARGEST))
            rows = drawn[["response_id"]].assign(machine=drawn["score"], error_limit=limit)
            samples.add_sample(db, sitting.id, now.policy.id, rows)
            detail = (
                f"From {len(scored):,} scores of policy {now.policy.number}, to test a limit of {limit:.0%}"
            )
            history.add_for(db, sitting, people.marker_name(), Action.SAMPLE, detail=detail)


@needs(Role.MARKER)
def check_of(now: Standings) -> BlindCheck | None:
    if now.policy is None:
        return None
    with reading() as db:
        drawn = samples.sample(db, now.sitting.id, now.policy.id)
    if drawn.empty:
        return None
    made = standings.decisions_behind(now)
    rows = drawn.merge(now.rows[["response_id", "answer_id", "examinee_id", "item_id", "response"]])
    blind = made[made["kind"] == Kind.CHECK].drop_duplicates("answer_id").set_index("answer_id")["score"]
    rows["mark"] = rows["answer_id"].map(blind).astype(float)
    done = rows[~rows["mark"].isna().cummax()]
    source = f"A blind random sample of {counted(len(done), 'machine score')} that nobody had marked"
    if not _unseen(now)[now.rows["response_id"].isin(rows["response_id"])].all():
        source += (
            ". The model learnt from other responses of the same examinees (a split by response), so it may do "
            "less well on new examinees."
        )
    else:
        source += ", from examinees that the model did not train on."
    limit = float(drawn["error_limit"].iloc[0])
    return BlindCheck(now.sitting, limit, MachineComparison(source, done, True), rows[rows["mark"].isna()])


@needs(Role.MARKER)
def unseen_machine_scores(now: Standings) -> pd.Series:
    """For each row, what the policy gives it; NaN if nothing, or if the model trained on its examinee."""
    return now.rows["suggested_score"].where((now.rows["machine_status"] == MATCHED) & _unseen(now))


@needs(Role.MARKER)
def comparisons(now: Standings) -> list[MachineComparison]:
    """Every fair measure of the machine that this sitting has."""
    check = check_of(now)
    found = [check.done] if check and len(check.done.rows) else []
    rows = now.rows.assign(machine=unseen_machine_scores(now), mark=now.rows["uploaded_mark"])
    rows = rows[_unseen(now) & rows["mark"].notna()]
    if rows["machine"].notna().any():
        source = (
            f"{counted(len(rows), 'uploaded mark')} of {counted(rows['examinee_id'].nunique(), 'examinee')} "
            "that the model did not train on."
        )
        found.append(MachineComparison(source, rows, False))
    return found


def _unseen(now: Standings) -> pd.Series:
    if now.policy is None:
        return pd.Series(False, now.rows.index)
    with reading() as db:
        # A marker's rows hold pseudonyms, which the model would not recognise.
        stored = exams.responses(db, now.sitting)
        seen = has_seen(models.trained_examinees(db, now.policy.model.id), stored["examinee_id"])
    return ~now.rows["response_id"].isin(stored.loc[seen, "response_id"])
