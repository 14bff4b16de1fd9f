"""When a blind check has seen enough: Wald's (1945) sequential probability ratio test.

An interval that is looked at after every check will sooner or later pass by luck. A likelihood ratio will not:
if the error rate is at or above the limit, it ever reaches 1 / RISK with a chance of at most RISK.
"""

from dataclasses import dataclass
from math import ceil, log

import numpy as np

from grading.common.errors import UserError

RISK = 0.05
GOOD, BAD = 0.25, 2.5
"""The error rates that the limit is tested against, as multiples of it."""


@dataclass(frozen=True)
class BlindCheckVerdict:
    within_limit: bool | None
    """None while the checks cannot tell."""
    more: int
    """The fewest further checks, all without an error, that would show it to be within the limit."""


def check_limit(limit: float) -> None:
    """Both rates that it is tested against must lie between 0 and 1."""
    if not 0 < limit < 1 / BAD:
        raise UserError(
            f"A limit of {limit:.0%} cannot be tested. Choose one above 0 and below {1 / BAD:.0%}."
        )


def verdict(wrong: np.ndarray, limit: float, unknown: np.ndarray | bool = False) -> BlindCheckVerdict:
    """`wrong` has one flag a check, in the order drawn. The first verdict reached stands.

    A check that is `unknown` counts against each verdict, so a verdict holds however it would have come out.
    """
    goal = log(1 / RISK)
    good, bad = (
        np.cumsum([0, *np.where(errors, log(times), log((1 - times * limit) / (1 - limit)))])
        for times, errors in [(GOOD, np.where(unknown, True, wrong)), (BAD, np.where(unknown, False, wrong))]
    )
    reached = np.flatnonzero((good >= goal) | (bad >= goal))
    if len(reached):
        return BlindCheckVerdict(bool(good[reached[0]] >= goal), 0)
    return BlindCheckVerdict(None, ceil((goal - good[-1]) / log((1 - GOOD * limit) / (1 - limit))))
