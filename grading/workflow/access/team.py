"""Giving people their roles in an exam."""

import re

from grading.common.errors import UserError
from grading.store import history, roles
from grading.store.database.transactions import reading, writing
from grading.store.exams import Exam
from grading.store.history import Action
from grading.workflow.access import people, rights
from grading.workflow.access.rights import Role, needs

_ADDRESS = re.compile(r"[^\s@<>\"]{1,64}@[^\s@<>\"]{1,255}")


@needs(Role.ADMINISTRATOR)
def members(exam: Exam) -> dict[str, Role]:
    """Each member's role, by address. Site administrators need no place here."""
    with reading() as db:
        return roles.of_exam(db, exam.id)


@needs(Role.ADMINISTRATOR)
def add(exam: Exam, addresses: str, role: Role) -> list[str]:
    """Add all these addresses or none. Spaces, commas or semicolons separate them. A member gets this role."""
    listed = list(dict.fromkeys(re.findall(r"[^\s,;]+", addresses.lower())))
    if not listed:
        raise UserError("There is no address. Type the email address that the person signs in with.")
    for address in listed:
        if not (_ADDRESS.fullmatch(address) and address.isprintable()):
            raise UserError(
                f'"{address[:80]}" is not an email address. Type only the addresses that people sign in with.'
            )
    _change(exam, listed, role)
    return listed


@needs(Role.ADMINISTRATOR)
def set_role(exam: Exam, address: str, role: Role | None) -> None:
    """A role of None removes the member. Their marks stay."""
    _change(exam, [address], role)


def _change(exam: Exam, addresses: list[str], role: Role | None) -> None:
    me, who = rights.person(), people.marker_name()
    if me and not me.runs_site and me.address in addresses and role != Role.ADMINISTRATOR:
        raise UserError("You cannot give up your own role as administrator. Ask another administrator to.")
    with writing() as db:
        before = roles.of_exam(db, exam.id)
        for address in addresses:
            if (was := before.get(address)) != role:
                roles.put(db, exam.id, address, role)
                detail = f"{address}: {was or 'no role'} to {role or 'no role'}"
                history.add(db, exam.id, who, Action.ROLE, detail=detail)
