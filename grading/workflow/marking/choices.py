"""Saving what a marker chose on a card. The browser sends a choice until it has a receipt, and it counts once."""

import threading
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial

from grading.common import paths
from grading.common.cache import Cache
from grading.common.errors import UserError, disk_faults_explained
from grading.scheme.applied import OpenPhrase
from grading.store import exams
from grading.store.database.transactions import reading
from grading.store.exams import Sitting
from grading.store.marks import Kind
from grading.workflow.access import people, rights
from grading.workflow.access.rights import Role, open_to_all
from grading.workflow.marking import audit, decisions, tickets
from grading.workflow.marking.conflicts import Conflict
from grading.workflow.marking.decisions import UndoStep
from grading.workflow.marking.tasks import Task
from grading.workflow.marking.tickets import Ticket
from grading.workflow.results import danger_rulings
from grading.workflow.schemes import phrases
from grading.workflow.schemes.phrases import Dispute, Verdict


class Action(StrEnum):
    SCORE = "score"
    DANGEROUS = "dangerous"
    POINTS = "points"
    ACCEPT_UNIT = "accept the unit"
    NOTHING = "nothing"
    SKIP = "skip"
    FLAG = "flag"
    PULL_OUT = "pull out"
    COMMENT = "comment"
    FEEDBACK = "feedback"
    UNDO = "undo"


@dataclass(frozen=True)
class Choice:
    action: Action
    score: float | None = None
    points: tuple[str, ...] = ()
    text: str = ""
    """A comment, or on Audit the reason for a score."""
    member: int = 0
    """The place on its card of the answer to pull out."""


@dataclass(frozen=True)
class Receipt:
    refusal: str = ""
    """Why nothing was saved; empty if it was."""
    warning: str = ""
    """What the marker should know of a choice that was saved, such as that a colleague differs."""
    undone: UndoStep | None = None


_RECEIPTS, _one_at_a_time = Cache(4096), threading.Lock()
"""After a restart these are gone. A repeat is then told by its ticket, which says what the card had seen."""
_COMMENTS = {Action.COMMENT: Kind.COMMENT, Action.FEEDBACK: Kind.FEEDBACK}
_PUT_OFF = {Action.SKIP: Kind.SKIP, Action.FLAG: Kind.FLAG}


@open_to_all
def save(sending: str, sealed: str, choice: Choice) -> Receipt:
    """`sending` is the browser's name for this one press of a key, and `sealed` is the card's ticket."""
    who = people.marker_name()

    def attempt() -> Receipt:
        try:
            with disk_faults_explained(paths.home()):
                return _save(tickets.unseal(sealed), choice, who)
        except UserError as error:
            return Receipt(refusal=str(error))

    with _one_at_a_time:
        return _RECEIPTS.get((sending, sealed, rights.person()), attempt)


def _save(ticket: Ticket, choice: Choice, who: str) -> Receipt:
    rights.check(ticket.exam_id, Role.MARKER)
    if rights.are_checked() and who != ticket.who:
        raise UserError(
            "That was decided by someone who has since signed out here. They can decide it again."
        )
    sitting = _sitting_as_dealt(ticket)
    if ticket.batch is not None:
        return Receipt(undone=_undo(sitting, ticket.batch, who))
    differing: Conflict | Dispute | None = None
    if kind := _COMMENTS.get(choice.action):
        decisions.decide(sitting, ticket.answer_ids, kind, None, who=who, why=choice.text)
    elif ticket.phrase:
        differing = _on_phrase(sitting, ticket, ticket.phrase, choice, who)
    elif ticket.task:
        differing = _on_answers(sitting, ticket, ticket.task, choice, who)
    else:
        differing = audit.give_mark(
            sitting,
            ticket.answer_ids[0],
            _score(choice),
            proposed=ticket.proposed,
            seen=ticket.seen,
            who=who,
            why=choice.text,
        )
    return Receipt(warning=str(differing or ""))


def _sitting_as_dealt(ticket: Ticket) -> Sitting:
    with reading() as db:
        for sitting in exams.sittings(db, ticket.exam_id):
            if sitting.id == ticket.sitting_id:
                return replace(sitting, revision=ticket.revision)
    raise UserError("That card's sitting has been removed. Choose another.")


def _undo(sitting: Sitting, batch: int, who: str) -> UndoStep:
    step = decisions.last_step(sitting, who)
    if step is None or step.batch != batch:
        raise UserError(
            "That is no longer your last step, so nothing was taken back. Look beside Undo for what is."
        )
    decisions.undo(sitting, step, who)
    return step


def _on_answers(sitting: Sitting, ticket: Ticket, task: Task, choice: Choice, who: str) -> Conflict | None:
    record = partial(decisions.decide, sitting, who=who, seen=ticket.seen)
    answer_ids, action = ticket.answer_ids, choice.action
    if action == Action.PULL_OUT:
        return record(answer_ids[choice.member :][:1], Kind.SKIP, None, why="Pulled out of a group")
    if kind := _PUT_OFF.get(action):
        return record(answer_ids, kind, None, why=task.reason_for_skip if kind == Kind.SKIP else "")
    if not ticket.critical:
        is_dangerous = action == Action.DANGEROUS
        return record(answer_ids, task.kind, 0 if is_dangerous else _score(choice), dangerous=is_dangerous)
    if action == Action.DANGEROUS:
        danger_rulings.confirm(sitting, answer_ids[0], ticket.critical, who=who, seen=ticket.seen)
    else:
        danger_rulings.dismiss(
            sitting, answer_ids[0], ticket.critical, _score(choice), who=who, seen=ticket.seen
        )
    return None


def _on_phrase(
    sitting: Sitting, ticket: Ticket, phrase: OpenPhrase, choice: Choice, who: str
) -> Dispute | None:
    if kind := _PUT_OFF.get(choice.action):
        phrases.put_off(sitting, phrase, kind, who=who)
        return None
    if choice.action == Action.POINTS and not choice.points:
        raise UserError("No point was ticked. Open Several points again, and tick them.")
    verdict = Verdict(choice.points, choice.action == Action.ACCEPT_UNIT, choice.action == Action.DANGEROUS)
    if ticket.task == Task.ADJUDICATE:
        phrases.adjudicate(sitting, phrase.item_id, phrase, verdict, who=who, seen=ticket.seen)
        return None
    return next(iter(phrases.decide(sitting, phrase.item_id, [(phrase, verdict)], who=who)), None)


def _score(choice: Choice) -> float:
    if choice.score is None:
        raise UserError("No score was given. Open Other score again, and type one.")
    return choice.score
