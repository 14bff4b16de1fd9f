"""Every test of a promise, passed or not. They are only ever added."""

from dataclasses import asdict, dataclass, replace
from datetime import datetime

from sqlalchemy import Connection, select

from grading.evaluation.guarantee import GuaranteeResult, Promise
from grading.policy.thresholds import Thresholds
from grading.store import policies
from grading.store.database import schema
from grading.store.database.transactions import insert_row
from grading.store.models import ModelRecord


@dataclass(frozen=True)
class GuaranteeTest:
    model_id: int
    thresholds: Thresholds
    """The thresholds that were tested, with the overall one that qualified, if any did."""
    promise: Promise
    outcome: GuaranteeResult
    attempt: int
    marks_digest: str
    created_at: datetime

    def is_of(self, rules: Thresholds) -> bool:
        """Whether the test had these guards and items' thresholds, whatever the overall one."""
        return replace(self.thresholds, overall=rules.overall) == rules

    def covers(self, rules: Thresholds) -> bool:
        return self.is_of(rules) and self.outcome.covers(rules.overall)


def tests(db: Connection, exam_id: int) -> list[GuaranteeTest]:
    """The tests of all the exam's models, newest first."""
    g = schema.guarantees
    query = select(g).join(schema.models).where(schema.models.c.exam_id == exam_id).order_by(-g.c.id)
    return [
        GuaranteeTest(
            row.model_id,
            policies.thresholds_in(row),
            Promise(**row.promise),
            GuaranteeResult(**row.outcome),
            row.attempt,
            row.marks_digest,
            row.created_at,
        )
        for row in db.execute(query)
    ]


def add_test(db: Connection, model: ModelRecord, test: GuaranteeTest) -> None:
    facts = {name: value for name, value in asdict(test).items() if name != "thresholds"}
    insert_row(db, schema.guarantees, **facts | policies.columns_for(model, test.thresholds))
