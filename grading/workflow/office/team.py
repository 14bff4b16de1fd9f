"""Giving people their roles in an exam."""

import re

from sqlalchemy import Connection

from grading.common.errors import UserError
from grading.store import history, roles
from grading.store.database.transactions import reading, writing
from grading.store.exams import Exam
from grading.store.history import Action
from grading.workflow.access import people, rights
from grading.workflow.access.rights import Role, needs
from grading.workflow.exams import versions

_ADDRESS = re.compile(r"[^\s@<>\"]{1,64}@[^\s@<>\"]{1,255}")


@needs(Role.ADMINISTRATOR)
def members(exam: Exam) -> dict[str, Role]:
    """Each member's role, by address. Site administrators need no place here."""
    with reading() as db:
        return roles.of_exam(db, exam.id)


@needs(Role.ADMINISTRATOR)
def add(exam: Exam, addresses: str, role: Role) -> list[str]:
    """Add all these addresses or none. Spaces, commas or semicolons separate them. Nobody's role is changed."""
    listed = list(dict.fromkeys(re.findall(r"[^\s,;]+", addresses.lower())))
    if not listed:
        raise UserError("There is no address. Type the email address that the person signs in with.")
    for address in listed:
        if not (_ADDRESS.fullmatch(address) and address.isprintable()):
            raise UserError(
                f'"{address[:80]}" is not an email address. Type only the addresses that people sign in with.'
            )
    with writing() as db:
        held = roles.of_exam(db, exam.id)
        if others := [f"{each} ({held[each]})" for each in listed if held.get(each, role) != role]:
            raise UserError(
                f"Nobody was added, because the team already has {', '.join(others)}. "
                "Leave them out here. To change a role, use the list below."
            )
        for address in listed:
            _change(db, exam, address, role)
    return listed


@needs(Role.ADMINISTRATOR)
def set_role(exam: Exam, address: str, role: Role | None, *, seen: int | None = None) -> None:
    """A role of None removes the member. Their marks stay. `seen` is the version that was on screen."""
    me = rights.person()
    if me and not me.runs_site and me.address == address and role != Role.ADMINISTRATOR:
        raise UserError("You cannot give up your own role as administrator. Ask another administrator to.")
    with writing() as db:
        versions.refuse_if_changed(db, exam.id, seen, [Action.ROLE])
        _change(db, exam, address, role)


def _change(db: Connection, exam: Exam, address: str, role: Role | None) -> None:
    if (was := roles.of_person(db, address).get(exam.id)) != role:
        roles.put(db, exam.id, address, role)
        detail = f"{address}: {was or 'no role'} to {role or 'no role'}"
        history.add(db, exam.id, people.marker_name(), Action.ROLE, detail=detail)
