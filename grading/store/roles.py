"""Who may do what in each exam."""

from enum import StrEnum

from sqlalchemy import Connection, delete, insert, select

from grading.store.database.schema import roles


class Role(StrEnum):
    """What a person may do in one exam. The values are stored."""

    ADMINISTRATOR = "administrator"
    MARKER = "marker"
    VIEWER = "viewer"


def of_person(db: Connection, address: str) -> dict[int, Role]:
    """The person's roles, by exam id."""
    query = select(roles.c.exam_id, roles.c.role).filter_by(person=address)
    return {exam_id: Role(role) for exam_id, role in db.execute(query)}


def of_exam(db: Connection, exam_id: int) -> dict[str, Role]:
    """The exam's team, by address, in alphabetical order."""
    query = select(roles.c.person, roles.c.role).filter_by(exam_id=exam_id).order_by(roles.c.person)
    return {address: Role(role) for address, role in db.execute(query)}


def put(db: Connection, exam_id: int, address: str, role: Role | None) -> None:
    db.execute(delete(roles).filter_by(exam_id=exam_id, person=address))
    if role:
        db.execute(insert(roles).values(exam_id=exam_id, person=address, role=role))
