"""Who is asking, and what they may do. Each workflow function that a page calls carries one of these rules.

Until `identify_with` is called, as for the single user, commands and workers, everything is allowed.
"""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from grading.common.errors import UserError
from grading.store import roles
from grading.store.database.transactions import reading
from grading.store.exams import Exam
from grading.store.roles import Role

P = ParamSpec("P")
R = TypeVar("R")


@dataclass(frozen=True)
class Person:
    address: str
    """Their verified email address, in lower case. It names them in roles and in the history."""
    name: str
    runs_site: bool


Identify = Callable[[], Person | None]

_identify: Identify | None = None
_acting: ContextVar[Identify | None] = ContextVar("acting", default=None)
_inside_allowed_call: ContextVar[bool] = ContextVar("inside_allowed_call", default=False)
_HOLDERS = ("exam", "sitting", "now", "model", "tested")
"""The attributes through which a record with no `exam_id` leads to its exam."""


def identify_with(identify: Identify) -> None:
    """From now on rights are checked. When `identify` gives None, nobody is there, and nothing is allowed."""
    global _identify
    _identify = identify


@contextmanager
def acting_as(who: Person | None) -> Iterator[None]:
    """Act as this person, in this thread only. Rights are checked, even without `identify_with`."""
    token = _acting.set(lambda: who)
    try:
        yield
    finally:
        _acting.reset(token)


def bound(function: Callable[P, R]) -> Callable[P, R]:
    """Tie a deferred download, whose thread has no person, to this person. Roles are read when it runs."""
    if not are_checked():
        return function
    who = person()

    def as_that_person(*args: P.args, **kwargs: P.kwargs) -> R:
        with acting_as(who):
            return function(*args, **kwargs)

    return as_that_person


def are_checked() -> bool:
    """Whether rights are checked, which they are wherever people sign in."""
    return (_acting.get() or _identify) is not None


def person() -> Person | None:
    """The person who has signed in; None if nobody has, and for the single user."""
    identify = _acting.get() or _identify
    return identify() if identify else None


def runs_site() -> bool:
    who = person()
    return who.runs_site if who else not are_checked()


def role_in(exam_id: int) -> Role | None:
    return Role.ADMINISTRATOR if runs_site() else roles_given().get(exam_id)


def administers(exam_id: int) -> bool:
    return role_in(exam_id) == Role.ADMINISTRATOR


def check(exam_id: int, *allowed: Role) -> None:
    if (role := role_in(exam_id)) not in (Role.ADMINISTRATOR, *allowed):
        raise UserError(refusal(role))


def roles_held() -> set[Role]:
    """The roles that this person has in any exam."""
    return {Role.ADMINISTRATOR} if runs_site() else set(roles_given().values())


def roles_given() -> dict[int, Role]:
    """The roles that this person has been given, by exam id. A site administrator needs none."""
    who = person()
    if who is None or who.runs_site:
        return {}
    with reading() as db:
        return roles.of_person(db, who.address)


def needs(
    *allowed: Role, conceal: Callable[[Any], Any] | None = None
) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Allow administrators, and those with one of these roles, in every exam that the arguments belong to.

    Anyone but an administrator gets the result through `conceal`.
    """

    def rule(arguments: dict[str, Any]) -> Callable[[Any], Any] | None:
        exam_ids = {arguments["exam_id"]} if "exam_id" in arguments else set()
        exam_ids.update(exam_id for value in arguments.values() for exam_id in _exams_of(value))
        if not exam_ids:
            raise TypeError("None of the arguments names an exam.")
        held = {role_in(exam_id) for exam_id in exam_ids} - {Role.ADMINISTRATOR}
        for role in held.difference(allowed):
            raise UserError(refusal(role))
        return conceal if held else None

    return lambda function: _guarded(function, rule)


def needs_site(function: Callable[P, R]) -> Callable[P, R]:
    def rule(_: dict[str, Any]) -> None:
        if not runs_site():
            raise UserError("Only a site administrator can do this. Ask whoever runs Second Marker here.")

    return _guarded(function, rule)


def needs_anywhere(*allowed: Role) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Allow whoever is an administrator, or has one of these roles, in any exam: for what belongs to none."""

    def rule(_: dict[str, Any]) -> None:
        if not roles_held() & {Role.ADMINISTRATOR, *allowed}:
            raise UserError("Your role does not include this. Ask an administrator of your exam.")

    return lambda function: _guarded(function, rule)


def open_to_all(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a function that works only on its arguments, or checks for itself. Its own calls are checked."""
    function.has_rule = True  # type: ignore[attr-defined]
    return function


def refusal(role: Role | None) -> str:
    if role is None:
        return "You have no role in this exam. Ask one of its administrators to add you."
    return f"You are a {role} in this exam, which does not include this. Ask one of its administrators."


def _guarded(
    function: Callable[P, R], rule: Callable[[dict[str, Any]], Callable[[Any], Any] | None]
) -> Callable[P, R]:
    signature = inspect.signature(function)

    @wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> R:
        if _inside_allowed_call.get() or not are_checked():
            return function(*args, **kwargs)
        who = person()
        if who is None:
            raise UserError("You are not signed in. Reload the page to sign in.")
        call = signature.bind(*args, **kwargs)
        conceal = rule(call.arguments)
        if "who" in signature.parameters:
            # Whatever name a page passes, the history gets the one that signed in.
            call.arguments["who"] = who.address
        token = _inside_allowed_call.set(True)
        try:
            result = function(*call.args, **call.kwargs)
            return conceal(result) if conceal else result
        finally:
            _inside_allowed_call.reset(token)

    return open_to_all(checked)


def _exams_of(value: object) -> Iterator[int]:
    if isinstance(value, Exam):
        yield value.id
    elif isinstance(value, list | tuple):
        for each in value:
            yield from _exams_of(each)
    # Only dataclasses: a data frame would offer a user's column as an attribute.
    elif fields := getattr(type(value), "__dataclass_fields__", None):
        for name in fields.keys() & {"exam_id", *_HOLDERS}:
            held = getattr(value, name)
            yield from [held] if name == "exam_id" else _exams_of(held)
