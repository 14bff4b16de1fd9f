"""Telling a quantity that is plainly wrong, such as 50 mg for 0.5 mg, from one that a person should judge."""

from collections import defaultdict
from collections.abc import Iterator

from grading.guards.v2.case import Case
from grading.language.quantities.numbers import Quantity
from grading.language.terms import Statement, Term

FAR = 2
"""A value is plainly different at this many times a right one, or at this fraction of it."""
_OTHER_SCALES = (100, 1e3, 1e6, 1e9, 60)
"""A bare number that is a right one times these may be the same in another unit, or as a percentage."""


def is_plainly_different(case: Case) -> bool:
    """The response must say just what a better answer says, but for one quantity of the same kind."""
    quantities = case.reader.quantities
    if quantities.keys().isdisjoint(case.response.terms):
        return False
    right: dict[Quantity, list[float]] = defaultdict(list)
    wrong: dict[Quantity, list[float]] = defaultdict(list)
    for reference, statement in case.marked.differing_in_numbers(case.response):
        for ours, theirs in _counterpart(statement, case.response, quantities):
            if reference.score > case.score:
                right[ours] += theirs.values
            elif not theirs.form:
                wrong[ours] += theirs.values
    return any(not ours.form and _is_far(ours, right[ours], wrong[ours]) for ours in right)


def _counterpart(
    marked: Statement, response: Statement, read: dict[Term, Quantity]
) -> Iterator[tuple[Quantity, Quantity]]:
    """Yield the response's quantity, and what a marked answer that differs in nothing else gives for it."""
    if len(marked.keys) == len(response.keys) and len(added := response.keys - marked.keys) == 1:
        (key,), (other,) = added, marked.keys - response.keys
        ours, theirs = read.get(response.content[key]), read.get(marked.content[other])
        if ours and theirs and theirs.dimension == ours.dimension and theirs.form in ("", "range"):
            yield ours, theirs


def _is_far(ours: Quantity, right: list[float], wrong: list[float]) -> bool:
    value, low, high = ours.values[0], min(right), max(right)
    rescaled = (value * scale**power for scale in _OTHER_SCALES for power in (1, -1))
    if not ours.dimension and any(low / 1.1 <= other <= high * 1.1 for other in rescaled):
        return False
    past_a_wrong_one = any(value <= other < low or high < other <= value for other in wrong)
    return past_a_wrong_one or (low > 0 and not low / FAR < value < high * FAR)
