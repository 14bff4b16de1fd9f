"""Version 1 of the guards, which checks only credit.

A response passes if it says all that some credited answer says, and whatever else it says is in another.
"""

from grading.guards.protocol import Guard
from grading.guards.v1 import (
    addition,
    contradiction,
    copying,
    denial,
    listing,
    order,
    pairing,
    shortfall,
    swap,
)
from grading.guards.v1.case import Case

GUARDS: list[Guard[Case]] = [
    copying.check,
    shortfall.check,
    denial.check,
    listing.check,
    contradiction.check,
    addition.check,
    order.check,
    swap.check,
    pairing.check,
]
