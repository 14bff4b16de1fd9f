"""Suggestions for the marking desk. They are worked out behind the marker, who gets the latest there are."""

import contextvars
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import pandas as pd

from grading.common.errors import UserError
from grading.jobs import resident
from grading.scorers import PLAIN_ENCODER, encoder_for
from grading.store import history
from grading.store.database.transactions import reading
from grading.store.exams import Sitting
from grading.training.encoders.download import fetch, local_folder
from grading.values.settings import Settings
from grading.workflow.access.rights import Role, needs, needs_anywhere
from grading.workflow.marking import judging
from grading.workflow.marking.advice_requests import SittingFacts
from grading.workflow.models import training
from grading.workflow.models.wording import reading_settings

_WORKER = "grading.marking.item_advice"
_COLUMNS = {
    "suggestion": float,
    "confidence": float,
    "worth": float,
    "group": float,
    "doubt": "str",
    "machine_score": float,
    "has_had_enough": float,
    "likely": "str",
}


@dataclass(frozen=True)
class Download:
    stage: str
    fraction: float


@dataclass(frozen=True, eq=False)
class Advice:
    rows: pd.DataFrame
    """`Adviser.advise`'s columns by answer_id, for the items that have been reached, with:

    doubt           why the suggestion must not be shown; empty if it may be
    machine_score   what the machine would give if it took the item over; NaN for an answer that it would leave
    has_had_enough  1 throughout an item that has had enough marking for that
    """
    is_working: bool = False
    problem: str = ""
    download: Download | None = None
    """How far the encoder has come, while it is being downloaded."""

    def doubt_about(self, answer_ids: Sequence[int]) -> str:
        """Why the suggestion for these answers must not be offered; empty if it may be."""
        return next(filter(None, self.rows["doubt"].reindex(answer_ids).dropna()), "")

    def likely_points(self, answer_id: int) -> list[str]:
        """The scheme's wordings that an explanation probably earns its suggested score by."""
        return str(self.rows["likely"].get(answer_id, "")).splitlines()


NONE = Advice(pd.DataFrame(index=pd.Index([], dtype="int64"), columns=list(_COLUMNS)).astype(_COLUMNS))


@needs_anywhere(Role.MARKER)
def download_notice() -> str | None:
    return training.download_notice(PLAIN_ENCODER, Settings())


@needs_anywhere(Role.MARKER)
def warm_up() -> threading.Thread:
    """Start the worker before anyone waits for it, since that takes some seconds. It downloads nothing."""

    def load() -> None:
        if folder := local_folder(str(encoder_for(PLAIN_ENCODER, Settings()))):
            # The first request for suggestions meets the same fault, and shows it.
            with suppress(UserError):
                resident.call(f"{_WORKER}:warm_up", encoder=str(folder))

    loading = threading.Thread(target=load, daemon=True)
    loading.start()
    return loading


@needs(Role.MARKER)
def latest(sitting: Sitting) -> Advice:
    """Advice may lag behind new marks, but none is given that rests on an undone mark or an older key."""
    updater = _updater(sitting.revision)
    return Advice(
        updater.still_sound(sitting.exam_id), updater.is_working, updater.problem, _fetcher.download
    )


@needs(Role.MARKER)
def is_working(sitting: Sitting) -> bool:
    return _updater(sitting.revision).is_working


@needs(Role.MARKER)
def refresh(sitting: Sitting, first_item: str | None = None) -> None:
    """Start bringing the suggestions up to date, those for `first_item` first, and return at once."""
    _updater(sitting.revision).wake(sitting, first_item)


class _Fetcher:
    """Gets the encoder for every sitting. It works here, as the resident worker cannot report until it answers."""

    def __init__(self) -> None:
        self.download: Download | None = None
        self._lock = threading.Lock()

    def folder(self) -> Path:
        with self._lock:
            try:
                return fetch(str(encoder_for(PLAIN_ENCODER, Settings())), self._report)
            finally:
                self.download = None

    def _report(self, stage: str, done: float, total: float) -> None:
        self.download = Download(stage, done / total if total else 0.0)


_fetcher = _Fetcher()


class _AdviceUpdater:
    """Keeps one sitting's advice in step with its marks, one item at a time, and the item in view first."""

    def __init__(self) -> None:
        self.advice = NONE.rows
        self.is_working, self.problem = False, ""
        self._facts: SittingFacts | None = None
        self._moment: object = None
        self._stale: set[str] = set()
        """The items that something has happened to since their advice was asked for."""
        self._asked: dict[str, object] = {}
        self._as_of: dict[str, int] = {}
        """For each item, the last line of the history that its advice knows of."""
        self._answer_ids: dict[str, pd.Index] = {}
        self._viewed: dict[str | None, int] = {}
        """Each item that has been in view, with a number that is higher the more lately that was."""
        self._encoder: Path | None = None
        self._woken = False
        self._lock = threading.Lock()

    def still_sound(self, exam_id: int) -> pd.DataFrame:
        as_of, advice = dict(self._as_of), self.advice
        if not as_of:
            return NONE.rows
        with reading() as db:
            retracted = history.last_retractions(db, exam_id, min(as_of.values()))
        for item_id, line in retracted.items():
            if line > as_of.get(item_id, line):
                advice = advice.drop(self._answer_ids[item_id])
        return advice

    def wake(self, sitting: Sitting, first_item: str | None = None) -> None:
        with self._lock:
            self._woken = True
            self._viewed[first_item] = max(self._viewed.values(), default=0) + 1
            if not self.is_working:
                self.is_working = True
                # The thread has no person, so it goes on as part of the call that was allowed.
                allowed = contextvars.copy_context()
                threading.Thread(target=allowed.run, args=[self._work, sitting], daemon=True).start()

    def _work(self, sitting: Sitting) -> None:
        try:
            self._encoder = self._encoder or _fetcher.folder()
            self.problem, item_id = "", None
            while self._has_more():
                facts = self._catch_up(sitting)
                if self._stale:
                    item_id = self._next_item(facts, after=item_id)
                    self._advise(facts, item_id)
        except UserError as error:
            self._encoder, self.problem, self.is_working = None, str(error), False

    def _has_more(self) -> bool:
        with self._lock:
            self.is_working, self._woken = self._woken or bool(self._stale), False
            return self.is_working

    def _next_item(self, facts: SittingFacts, after: str | None) -> str:
        """No item goes twice running while another waits, or a quick marker would keep the others from their turn."""
        waiting = [item_id for item_id in facts.item_ids if item_id in self._stale]
        return max(waiting, key=lambda item_id: (item_id != after, self._viewed.get(item_id, 0)))

    def _catch_up(self, sitting: Sitting) -> SittingFacts:
        """Read the sitting again if anything has happened, and note the items that it happened to."""
        before, judge = self._facts, judging.background()
        with reading() as db:
            settings = reading_settings(db, sitting.exam_id)
            moment = (history.moment(db, sitting.exam_id), settings, judge, judge.finished.total())
            if before and moment == self._moment:
                return before
            facts = SittingFacts(db, sitting, settings, judge)
            self._stale |= facts.changed_since(db, before) if before else set(facts.item_ids)
        self._stale &= set(facts.item_ids)
        self._as_of |= dict.fromkeys(self._as_of.keys() - self._stale, facts.line)
        self._facts, self._moment = facts, moment
        return facts

    def _advise(self, facts: SittingFacts, item_id: str) -> None:
        answer_ids, request = facts.request(item_id, when_judged=lambda: self.wake(facts.sitting))
        if request != self._asked.get(item_id):
            found = resident.call(f"{_WORKER}:advise", encoder=str(self._encoder), **request)
            rows = pd.DataFrame(found, answer_ids, list(_COLUMNS)).astype(_COLUMNS)
            self.advice = pd.concat([self.advice.drop(answer_ids, errors="ignore"), rows])
            self._asked[item_id], self._answer_ids[item_id] = request, answer_ids
        self._as_of[item_id] = facts.line
        self._stale.remove(item_id)


@lru_cache(maxsize=8)
def _updater(revision: str) -> _AdviceUpdater:
    return _AdviceUpdater()
