"""The studies that were asked for. Their findings are files, since a worker rewrites them after every run."""

from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path

from sqlalchemy import Connection, select

from grading.common import paths
from grading.store.database import schema
from grading.store.database.transactions import insert_row
from grading.studies.plan import StudyPlan


@dataclass(frozen=True)
class Study:
    id: int
    exam_id: int
    title: str
    plan: StudyPlan
    with_key: bool
    examinees: list[str]
    """The examinees whose marks the study may use."""
    created_at: datetime

    @property
    def findings_file(self) -> Path:
        return folder(self.exam_id) / f"{self.id}.json"


def folder(exam_id: int) -> Path:
    return paths.folder("studies") / str(exam_id)


def add_study(
    db: Connection, exam_id: int, title: str, plan: StudyPlan, with_key: bool, examinees: list[str]
) -> int:
    values = {"title": title, "plan": asdict(plan), "with_key": with_key, "examinees": examinees}
    return insert_row(db, schema.studies, exam_id=exam_id, **values)


def studies(db: Connection, exam_id: int) -> list[Study]:
    """The exam's studies, newest first."""
    rows = db.execute(select(schema.studies).filter_by(exam_id=exam_id).order_by(schema.studies.c.id.desc()))
    return [Study(**{**row, "plan": StudyPlan.from_dict(row["plan"])}) for row in rows.mappings()]


def examinees_studied(db: Connection, exam_id: int) -> set[str]:
    return set().union(*db.scalars(select(schema.studies.c.examinees).filter_by(exam_id=exam_id)))
