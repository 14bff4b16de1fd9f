"""The parts that the scheme finds in a response, as evidence for its score."""

from typing import NamedTuple

import pandas as pd

from grading.model.fitted import ERASED
from grading.policy.thresholds import MATCHED
from grading.scheme.applied import AppliedScheme
from grading.scheme.segments import Segment, State
from grading.store import models, releases
from grading.store.database.transactions import reading
from grading.store.exams import Sitting
from grading.values.predictions import Basis, Evidence
from grading.workflow.access.rights import Role, needs
from grading.workflow.results.standings import Standings
from grading.workflow.schemes import applied


class Grounds(NamedTuple):
    """What a released score rested on."""

    basis: Basis
    evidence: Evidence
    parts: list[Segment]


def found_in(response: str, scheme: AppliedScheme | None) -> list[Segment]:
    """The response in pieces; none if the scheme has nothing to say about any of it."""
    is_written = response != ERASED and scheme and scheme.reader.language.normalise(response)
    pieces = scheme.segments(response) if scheme and is_written else []
    return pieces if any(piece.state != State.PLAIN for piece in pieces) else []


@needs(Role.MARKER)
def now(sitting: Sitting, item_id: str, response: str) -> list[Segment]:
    with reading() as db:
        return found_in(response, applied.by_item(db, sitting).get(item_id))


@needs(Role.ADMINISTRATOR)
def as_released(shown: Standings, row: pd.Series) -> Grounds:
    """The grounds come from the release's own scheme and model, even if others score the sitting now.

    A release keeps each score's reason, which tells whether either of the two decided it.
    """
    with reading() as db:
        rows = releases.table(db, shown.release, "key") if shown.release else None
        scheme = applied.by_item(db, shown.sitting, rows).get(row["item_id"])
        pieces = found_in(row["response"], scheme)
        if scheme and pieces and scheme.judge(row["response"]).prediction.reason == row["reason"]:
            return Grounds(Basis.SCHEME, Evidence(), pieces)
        stored = models.predictions(db, shown.policy.model.id if shown.policy else None)
        stored = stored[(stored["answer_id"] == row["answer_id"]) & (stored["basis"] != Basis.SCHEME)]
        if row["status"] == MATCHED:
            stored = stored[stored["reason"] == row["reason"]]
        if shown.policy is None or stored.empty:
            return Grounds(Basis.NONE, Evidence(), pieces)
        evidence = models.evidence(db, shown.policy.model.id, int(row["answer_id"]))
    return Grounds(Basis(stored["basis"].iloc[0]), evidence, pieces)
