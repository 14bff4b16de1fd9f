"""Telling a quantity that is plainly wrong, such as 50 mg for 0.5 mg, from one that a person should judge."""

from grading.guards.v2.case import Case
from grading.language.quantities.numbers import Quantity
from grading.language.terms import Statement

FAR = 2
"""A value is plainly different at this many times a right one, or at this fraction of it."""
_OTHER_SCALES = (100, 1e3, 1e6, 1e9, 60)
"""A bare number that is a right one times these may be the same in another unit, or as a percentage."""


def is_plainly_different(case: Case) -> bool:
    """The response must say just what a better answer says, but for one quantity of the same kind."""
    quantities = case.reader.quantities
    for key in filter(quantities.__contains__, case.response.keys):
        ours = quantities[key]
        marked = [
            (r.score, _counterpart(statement, case.response, key, quantities))
            for r, statement in case.marked.read
        ]
        right = [v for score, found in marked if found and score > case.score for v in found.values]
        wrong = [
            v
            for score, found in marked
            if found and score <= case.score and not found.form
            for v in found.values
        ]
        if right and not ours.form and _is_far(ours, right, wrong):
            return True
    return False


def _counterpart(
    marked: Statement, response: Statement, key: str, read: dict[str, Quantity]
) -> Quantity | None:
    """Find the quantity that a marked answer gives in place of the response's, if it differs in nothing else."""
    if response.keys - marked.keys != {key} or len(others := marked.keys - response.keys) != 1:
        return None
    theirs = read.get(next(iter(others)))
    return (
        theirs
        if theirs and theirs.dimension == read[key].dimension and theirs.form in ("", "range")
        else None
    )


def _is_far(ours: Quantity, right: list[float], wrong: list[float]) -> bool:
    value, low, high = ours.values[0], min(right), max(right)
    rescaled = (value * scale**power for scale in _OTHER_SCALES for power in (1, -1))
    if not ours.dimension and any(low / 1.1 <= other <= high * 1.1 for other in rescaled):
        return False
    past_a_wrong_one = any(value <= other < low or high < other <= value for other in wrong)
    return past_a_wrong_one or (low > 0 and not low / FAR < value < high * FAR)
