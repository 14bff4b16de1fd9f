"""The marking desk: which answers wait for a person, in the Mark queue and in the Check queue."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd
from sqlalchemy import Connection

from grading.common.cache import derived
from grading.policy.thresholds import MATCHED, UNMATCHED
from grading.scheme.applied import AppliedScheme, OpenPhrase
from grading.scheme.segments import Segment
from grading.store import marks, schemes
from grading.store.database.transactions import reading
from grading.store.exams import Sitting
from grading.store.marks import Kind
from grading.workflow.access import anonymise
from grading.workflow.access.rights import Role, needs
from grading.workflow.marking import blind_check, conflicts, second_marking
from grading.workflow.marking.blind_check import BlindCheck
from grading.workflow.marking.tasks import CHECKS, Task
from grading.workflow.policies import blind_sample
from grading.workflow.results import dangers, scores, standings
from grading.workflow.results.scores import Scores
from grading.workflow.results.standings import Standings
from grading.workflow.schemes import applied, parts, phrase_queue, phrases
from grading.workflow.schemes.phrase_queue import PhraseQueue

_OF_AN_ANSWER = ["answer_id", "item_id", "response"]
_AT_ONCE_SECONDS, _BREAK_SECONDS = 0.2, 300
"""Marks closer together came in a workbook, and marks further apart had a break between them."""
_PACE_FROM, _PACE_OVER = 3, 50
"""The fewest and the most recent decisions that a pace is taken from."""


@dataclass(frozen=True, eq=False)
class Desk:
    """One person's view of a sitting, at one moment."""

    now: Standings
    made: pd.DataFrame
    who: str
    seen: int
    """The latest decision that this view knows of."""
    scheme_rows: pd.DataFrame
    schemes: Mapping[str, AppliedScheme]
    flagged_phrases: Mapping[int, OpenPhrase]
    """By answer_id, the phrase for which an answer was flagged."""

    @cached_property
    def check(self) -> BlindCheck | None:
        return blind_check.check_of(self.now)

    @cached_property
    def for_sample(self) -> pd.DataFrame:
        """The responses that the blind sample lacks, in its order. No task that hints at a score shows them."""
        lacking = pd.DataFrame({"answer_id": blind_sample.waiting(self.now.sitting)}, dtype=int)
        return lacking.merge(self.now.rows) if len(lacking) else self.now.rows.head(0)

    @cached_property
    def flagged(self) -> list[int]:
        return second_marking.flagged(self.made)

    @cached_property
    def disputed(self) -> list[int]:
        return second_marking.disagreements(self.now.rows[self.now.rows["counts"]], self.made)

    @cached_property
    def mine(self) -> pd.DataFrame:
        """This person's decisions."""
        return self.made[conflicts.by(self.made, self.who)]

    @derived
    def waiting(self, task: Task) -> pd.DataFrame:
        """The answers that this task lacks, by answer_id: item_id, response, examinees, `machine` score and task."""
        rows, due = self.now.rows, self._due(task)[_OF_AN_ANSWER]
        if task != Task.ADJUDICATE:
            due = due[~due["answer_id"].isin(self.flagged)]
        if task.offers_a_score:
            due = due[~due["answer_id"].isin(self.for_sample["answer_id"])]
        answers = due.drop_duplicates("answer_id").set_index("answer_id")[["item_id", "response"]]
        scored = rows.loc[rows["status"] == MATCHED, ["answer_id", "score"]].drop_duplicates("answer_id")
        return answers.assign(
            examinees=rows["answer_id"].value_counts().reindex(answers.index),
            machine=scored.set_index("answer_id")["score"].reindex(answers.index),
            task=task.value,
        )

    @cached_property
    def to_check(self) -> pd.DataFrame:
        """The Check queue, with the columns of `waiting`. An answer is in it once, for its first task."""
        later = pd.concat([self.waiting(task) for task in CHECKS[1:]])
        blind = self.waiting(Task.BLIND_CHECK)
        if self.check:
            # The check may come to need any of its sample, so no score in it is shown before its verdict.
            needed = self.check.waiting.loc[~self.check.waiting["passed_over"], "answer_id"]
            needed = (
                self.check.waiting["answer_id"] if needed.empty else needed.head(self.check.verdict.more or 1)
            )
            blind = blind[blind.index.isin([*self.for_sample["answer_id"], *needed, *later.index])]
        queue = pd.concat([blind, later])
        return queue[~queue.index.duplicated()]

    def held_by_flags(self) -> int:
        """How many answers lack a first mark, though they wait in the Check queue for an adjudicator."""
        return len(set(self._due(Task.MARK)["answer_id"]) & set(self.flagged))

    def _due(self, task: Task) -> pd.DataFrame:
        rows = self.now.rows
        match task:
            case Task.MARK:
                return rows.loc[(rows["status"] == UNMATCHED) & rows["counts"], _OF_AN_ANSWER]
            case Task.NEAR:
                return self.now.unchecked
            case Task.BLIND_CHECK:
                if self.check is None or not blind_check.goes_on(self.check, self.now):
                    return self.for_sample
                return pd.concat([self.for_sample, self.check.waiting], join="inner")
            case Task.SECOND:
                return second_marking.due_for(self.now, self.made, self.who)
            case Task.ADJUDICATE:
                unsettled = rows["counts"] & rows["answer_id"].isin([*self.disputed, *self.flagged])
                return pd.concat([self._unconfirmed, rows[unsettled]])

    def is_in_blind_check(self, answer_id: int) -> bool:
        return answer_id in self._due(Task.BLIND_CHECK)["answer_id"].to_numpy()

    def danger_in(self, answer_id: int) -> pd.DataFrame:
        """The answer's responses, if it is flagged as dangerous and nobody has ruled on that."""
        return self._unconfirmed[self._unconfirmed["answer_id"] == answer_id]

    def critical_in(self, answer_id: int) -> str:
        """The scheme's dangerous answer that `danger_in` is about; empty if there is none."""
        return self._critical.get(answer_id, "")

    @cached_property
    def _unconfirmed(self) -> pd.DataFrame:
        return dangers.unconfirmed(self.now.rows)

    @cached_property
    def _critical(self) -> dict[int, str]:
        return dict(zip(self._unconfirmed["answer_id"], self._unconfirmed["critical"], strict=True))

    @cached_property
    def questions(self) -> dict[str, str]:
        return dict(zip(self.now.items["item_id"], self.now.items["question"], strict=True))

    @derived
    def scheme_of(self, item_id: str, *, is_blind: bool) -> pd.DataFrame:
        """The item's `scheme_rows`. A blind card lacks those that came of markers' decisions."""
        rows = self.scheme_rows
        return rows[(rows["item_id"] == item_id) & (rows["decision_id"].isna() | (not is_blind))]

    @cached_property
    def comments(self) -> pd.DataFrame:
        return self.made[self.made["kind"].isin(marks.COMMENTS)]

    @cached_property
    def phrase_queues(self) -> dict[str, PhraseQueue]:
        waiting = self.waiting(Task.MARK).groupby("item_id").groups
        return {
            item_id: phrase_queue.queue_of(scheme, waiting[item_id].tolist())
            for item_id, scheme in self.schemes.items()
            if item_id in waiting and not scheme.scheme.is_plain_key
        }

    @cached_property
    def asked_phrases(self) -> dict[int, OpenPhrase]:
        """By answer_id, the phrase that is asked about in place of the whole answer."""
        queues = self.phrase_queues.values()
        return {answer_id: queue.first_in[answer_id] for queue in queues for answer_id in queue.asked}

    def open_phrases(self, item_id: str) -> list[OpenPhrase]:
        """Those of the answers that wait for a first mark, the best question first."""
        return self.phrase_queues[item_id].phrases if item_id in self.phrase_queues else []

    def parts_of(self, item_id: str, response: str) -> list[Segment]:
        return parts.found_in(response, self.schemes.get(item_id))

    @derived
    def put_off(self, task: Task) -> dict[int, int]:
        """By answer_id, the decision by which this person last put it off, with a skip or a flag.

        Putting off a phrase puts off each answer that has it. The blind check keeps the order drawn, whatever
        was skipped elsewhere.
        """
        mine = self.mine
        in_check = mine["why"] == blind_check.SKIPPED_IN_CHECK
        skipped = (mine["kind"] == Kind.SKIP) & (in_check == (task == Task.BLIND_CHECK))
        flags = (mine["kind"] == Kind.FLAG) & (
            (task == Task.ADJUDICATE) | (task == Task.MARK) & mine["phrase"].notna()
        )
        own_dispute = mine["score"].notna() & mine["answer_id"].isin(
            self.disputed if task == Task.ADJUDICATE else []
        )
        skips = mine[skipped | flags | own_dispute]
        at = dict(zip(skips["answer_id"], skips["decision_id"], strict=True))
        if task == Task.MARK and len(on_phrases := skips.dropna(subset="phrase")):
            rows = self.now.rows[self.now.rows["answer_id"].isin(on_phrases["answer_id"])]
            item_ids = dict(zip(rows["answer_id"], rows["item_id"], strict=True))
            for skip in on_phrases.to_dict("records"):
                for phrase in self.open_phrases(item_ids.get(skip["answer_id"], "")):
                    if phrases.key_of(phrase) == skip["phrase"]:
                        at |= {
                            other: max(at.get(other, 0), skip["decision_id"]) for other in phrase.answer_ids
                        }
        return at

    @derived
    def seconds_per_answer(self) -> float | None:
        """This person's recent pace, breaks left out. None until they have made a few decisions."""
        scored = self.mine[self.mine["score"].notna() | (self.mine["kind"] == Kind.PHRASE)]
        steps = scored.groupby("batch")["decided_at"].agg(["first", "size"]).tail(_PACE_OVER + 1)
        gaps = pd.to_datetime(steps["first"]).diff().dt.total_seconds()
        working = gaps.between(_AT_ONCE_SECONDS, _BREAK_SECONDS)
        if working.sum() < _PACE_FROM:
            return None
        return float(gaps[working].sum() / steps["size"][working].sum())


@derived
def _concealed(desk: Desk) -> Desk:
    now = desk.now
    unnamed = replace(
        now,
        sitting=anonymise.sitting(now.sitting),
        rows=scores.without_identities(now.rows, now.sitting.exam_id),
        totals=now.totals.assign(examinee_id=anonymise.pseudonyms(now.totals["examinee_id"])),
    )
    why = anonymise.reasons(desk.made, now.sitting.exam_id)
    return replace(desk, now=unnamed, made=desk.made.assign(why=why))


@needs(Role.MARKER, conceal=_concealed)
def open_desk(sitting: Sitting, who: str) -> Desk:
    with reading() as db:
        return _desk(db, scores.within(db, sitting), who)


@derived
def _desk(db: Connection, scored: Scores, who: str) -> Desk:
    sitting, made = scored.sitting, marks.decisions(db, scored.sitting)
    rows, by_item = schemes.rows(db, sitting.exam_id), applied.by_item(db, sitting)
    flagged = _flagged_phrases(db, scored, made)
    return Desk(standings.of(db, scored), made, who, scored.seen, rows, by_item, flagged)


def _flagged_phrases(db: Connection, scored: Scores, made: pd.DataFrame) -> dict[int, OpenPhrase]:
    found, rows = {}, scored.rows
    for flag in second_marking.open_flags(made).dropna(subset="phrase").to_dict("records"):
        answer_id = flag["answer_id"]
        item_id = rows.loc[rows["answer_id"] == answer_id, "item_id"].iloc[0]
        if phrase := phrases.reopened(db, scored.sitting, item_id, flag["phrase"]):
            found[answer_id] = phrase_queue.shown_in(phrase, answer_id)
    return found
