"""What a card was about when it was dealt. The browser keeps this, sealed, and sends it back with the decision.

So a decision can be saved after a reload or a restart, a browser cannot decide what it was not dealt, and it
cannot tell one kind of blind card from the other.
"""

import json
from dataclasses import asdict, dataclass, replace

from cryptography.fernet import Fernet, InvalidToken

from grading.common.errors import UserError
from grading.scheme.applied import OpenPhrase
from grading.store import preferences
from grading.store.database.transactions import reading, writing
from grading.store.exams import Sitting
from grading.workflow.access.rights import Role, needs, open_to_all
from grading.workflow.marking.tasks import Task

_KEY = "ticket_key"
_TASKS = [None, *Task]
"""A task is sealed as its place here, so that the length of a ticket does not give it away."""


@dataclass(frozen=True, kw_only=True)
class Ticket:
    exam_id: int
    sitting_id: int
    revision: str
    who: str
    answer_ids: tuple[int, ...] = ()
    seen: int = 0
    """The latest decision that the card knew of."""
    task: Task | None = None
    """None on Audit."""
    proposed: float | None = None
    """On Audit, the score that agreeing would confirm."""
    critical: str = ""
    """The dangerous answer that the card asks for a ruling on."""
    phrase: OpenPhrase | None = None
    batch: int | None = None
    """On the ticket for Undo, the step to take back."""


@open_to_all
def blank(sitting: Sitting, who: str) -> Ticket:
    return Ticket(exam_id=sitting.exam_id, sitting_id=sitting.id, revision=sitting.revision, who=who)


@needs(Role.MARKER)
def seal(ticket: Ticket) -> str:
    phrase = ticket.phrase and replace(ticket.phrase, answer_ids=ticket.phrase.answer_ids[:1])
    fields = asdict(replace(ticket, phrase=phrase)) | {"task": _TASKS.index(ticket.task)}
    return _cipher().encrypt(json.dumps(fields).encode()).decode()


def unseal(sealed: str) -> Ticket:
    try:
        fields = json.loads(_cipher().decrypt(sealed), object_hook=_with_tuples)
    except InvalidToken:
        raise UserError("That card was dealt from other data than is here now. Decide it again.") from None
    phrase = fields["phrase"] and OpenPhrase(**fields["phrase"])
    return Ticket(**fields | {"task": _TASKS[fields["task"]], "phrase": phrase})


def _with_tuples(fields: dict[str, object]) -> dict[str, object]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}


def _cipher() -> Fernet:
    with reading() as db:
        key = preferences.get(db, _KEY, "")
    if not key:
        with writing() as db:
            key = preferences.get(db, _KEY, Fernet.generate_key().decode())
            preferences.put(db, _KEY, key)
    return Fernet(key)
