"""From a scheme and no marks to a score that counts for every response, through the real marking desk."""

import os
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.support.marker import PAPER_PHRASES, Marker
from grading import files
from grading.common.errors import UserError
from grading.files.scheme import read_scheme
from grading.jobs import resident
from grading.store.exams import Sitting
from grading.store.marks import Kind
from grading.workflow.exams import background_jobs, exams
from grading.workflow.marking import blind_check, dealing, decisions, suggestions, takeover
from grading.workflow.marking.cards import Card
from grading.workflow.marking.desk import Desk, open_desk
from grading.workflow.marking.tasks import Task
from grading.workflow.results import scores, standings
from grading.workflow.schemes import phrases
from tests.support import keys

WHO = "Marker"
SETS_VARIABLE = "SECOND_MARKER_SETS"
_MANY_WAITING, _CARDS_A_REFRESH = 500, 4
"""While so many answers wait, the suggestions catch up only after so many cards. It keeps the run to minutes."""
_POLL_SECONDS = 0.02

Figures = dict[str, float | None]


def run(data: Path, seed: int) -> Figures:
    """Only the blind check's sample is random, and the seed does not fix it."""
    paper, powergrading = data.resolve().parent / "cases" / "paper", data / "powergrading"
    sets = {
        "paper": ([paper / "test.csv"], paper / "key.csv", PAPER_PHRASES),
        "powergrading": (
            [powergrading / "train.csv", powergrading / "test.csv"],
            powergrading / "key.csv",
            None,
        ),
    }
    figures: Figures = {}
    for name in os.environ.get(SETS_VARIABLE, ",".join(sets)).split(","):
        marked, key, table = sets[name]
        rows = pd.concat([files.read_responses(file).responses for file in marked], ignore_index=True)
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
            patch.dict(os.environ, SECOND_MARKER_HOME=home),
        ):
            try:
                found = mark_paper(rows, read_scheme(key).rows, table)
            finally:
                resident.stop()
        figures |= {f"{name}_{figure}": value for figure, value in found.items()}
    return figures


def mark_paper(rows: pd.DataFrame, key: pd.DataFrame, table: Path | None = None) -> Figures:
    """`rows` are responses with their true scores, which the product is never given."""
    unmarked = files.to_csv(rows[["examinee_id", "item_id", "question", "response"]])
    upload = files.understand(files.read_table("paper.csv", unmarked))
    exams.create_exam("New paper", upload, sitting_name="First", file_name="paper.csv")
    (exam,) = exams.all_exams()
    (sitting,) = exams.sittings(exam)
    keys.replace_key(exam, key)
    truth = rows[["examinee_id", "item_id"]].assign(true_score=rows["score"])
    session = _Session(sitting, Marker(scores.current(sitting).rows.merge(truth), table))
    session.mark_until_all_are_scored()

    final = scores.current(sitting).rows.merge(truth)
    undecided = final[final["status"] != scores.MARKED]
    wrong = undecided["score"] != undecided["true_score"]
    return {
        "decisions": session.whole + session.phrases,
        "errors": int(wrong.sum()),
        "wrongly_credited": int((undecided["score"] > undecided["true_score"]).sum()),
        "responses": len(final),
        "distinct_answers": final["answer_id"].nunique(),
        "phrase_decisions": session.phrases,
        "key_presses": session.key_presses,
        "responses_taken_over": session.taken_over,
        "suggestions_shown": session.shown,
        "suggestions_wrong": session.wrong,
        "suggestions_crediting_critical": session.credited_critical,
        "advice_seconds_median": round(float(np.median(session.seconds or [0])), 2),
        "advice_seconds_most": round(max(session.seconds, default=0), 2),
        **session.check_for_release(),
    }


@dataclass
class _Session:
    sitting: Sitting
    marker: Marker
    whole: int = 0
    phrases: int = 0
    key_presses: int = 0
    taken_over: int = 0
    shown: int = 0
    wrong: int = 0
    credited_critical: int = 0
    seconds: list[float] = field(default_factory=list)
    """From a decision until the suggestions had taken it in."""

    def mark_until_all_are_scored(self) -> None:
        """The marker takes each card as it is dealt, and accepts the machine's offer once it leaves nothing."""
        item_id, advice = None, self._advice(None)
        while len(waiting := (desk := open_desk(self.sitting, WHO)).waiting(Task.MARK)):
            if (offered := takeover.offer(desk.now, advice)) and not offered.left:
                self._accept(desk, offered)
                continue
            card = dealing.take_card(desk, waiting, advice, item_in_view=item_id)
            assert card is not None  # No colleague holds a card.
            self._decide(desk, card)
            started, item_id = time.perf_counter(), card.item_id
            if len(waiting) > _MANY_WAITING and (self.whole + self.phrases) % _CARDS_A_REFRESH:
                continue
            advice = self._advice(item_id)
            self.seconds.append(time.perf_counter() - started)

    def check_for_release(self) -> Figures:
        """Do the blind check, and count what else a release would ask for with a pass mark of half the marks."""
        checks = 0
        while blind_check.holds_up_release((desk := open_desk(self.sitting, WHO)).now):
            (answer_id,) = dealing.next_answers(
                desk, desk.waiting(Task.BLIND_CHECK), suggestions.NONE, None, grouped=False
            )
            decisions.decide(self.sitting, [answer_id], Kind.CHECK, self.marker.marks[answer_id], who=WHO)
            checks += 1
        standings.change_standard(self.sitting, pass_mark=desk.now.possible / 2)
        desk = open_desk(self.sitting, WHO)
        rows = desk.now.rows
        flagged = rows.loc[(rows["critical"] != "") & (rows["status"] != scores.MARKED), "answer_id"]
        near = set(desk.waiting(Task.NEAR).index) - set(flagged)
        return {
            "blind_checks": checks,
            "given_back_by_the_check": len(desk.waiting(Task.MARK)),
            "dangerous_to_confirm": flagged.nunique(),
            "near_the_pass_mark": len(near),
            "release_decisions": checks + len(desk.waiting(Task.MARK)) + flagged.nunique() + len(near),
        }

    def _decide(self, desk: Desk, card: Card) -> None:
        (answer_id,) = card.answer_ids
        mark = self.marker.marks[answer_id]
        self.key_presses += 1
        if card.asks_phrase and card.phrase and (verdict := self.marker.verdict(card.item_id, card.phrase)):
            phrases.decide(self.sitting, card.item_id, [(card.phrase, verdict)], who=WHO)
            self.phrases += 1
            self.key_presses += len(verdict.points) * (len(verdict.points) > 1)
            return
        self.key_presses += card.asks_phrase
        if card.suggestion is not None:
            rows = desk.now.rows
            is_critical = (rows.loc[rows["answer_id"] == answer_id, "critical"] != "").any()
            self.shown += 1
            self.wrong += int(card.suggestion != mark)
            self.credited_critical += int(is_critical and card.suggestion > 0)
        decisions.decide(self.sitting, [answer_id], Kind.MARK, mark, who=WHO, seen=desk.seen)
        self.whole += 1

    def _accept(self, desk: Desk, offered: takeover.Offer) -> None:
        takeover.start(desk.now, offered)
        _wait_while(lambda: any(job.is_active for job in background_jobs.jobs_to_show(self.sitting.exam_id)))
        for job in background_jobs.jobs_to_show(self.sitting.exam_id):
            raise UserError(job.error)
        self.key_presses += 1
        self.taken_over += int(offered.answers["examinees"].sum())

    def _advice(self, item_id: str | None) -> suggestions.Advice:
        suggestions.refresh(self.sitting, item_id)
        _wait_while(lambda: suggestions.is_working(self.sitting))
        if (advice := suggestions.latest(self.sitting)).problem:
            raise UserError(advice.problem)
        return advice


def _wait_while(is_busy: Callable[[], bool]) -> None:
    while is_busy():
        time.sleep(_POLL_SECONDS)
