"""Version 2 of the guards, which checks a low score as well as credit.

Credit passes if the response says all that some credited answer says, and the marks support whatever else it says.
Less than full marks passes only with evidence that the response is wrong.
"""

from grading.guards.protocol import Guard
from grading.guards.v1 import contradiction, copying, listing, order, pairing, swap
from grading.guards.v2 import (
    addition,
    few_marks,
    language,
    leftovers,
    repetition,
    sequence,
    shortfall,
    unfamiliar,
)
from grading.guards.v2.case import Case, for_new_credit

GUARDS: list[Guard[Case]] = [
    language.check,
    leftovers.check,
    for_new_credit(copying.check),
    for_new_credit(shortfall.check),
    for_new_credit(listing.check),
    for_new_credit(addition.check),
    for_new_credit(repetition.check),
    for_new_credit(contradiction.check),
    for_new_credit(order.check),
    for_new_credit(sequence.check),
    for_new_credit(swap.check),
    for_new_credit(pairing.check),
    few_marks.check,
    unfamiliar.check,
]
