"""The log of erased examinees and deleted exams."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime

from sqlalchemy import Connection, insert, select, update

from grading.store.database.schema import erasures, exams, now
from grading.store.office.backup_files import Backup, Reason, SavedExam


@dataclass(frozen=True)
class Erasure:
    exam: str
    exam_created_at: datetime
    pseudonym: str
    """What the examinee is called now. Empty when the whole exam was deleted."""
    responses: int
    tags: Sequence[int]
    """The random tags that their responses had, by which a backup's copies can be found."""
    models: Sequence[int]
    """The numbers of the models that held their answers."""
    leftovers: Sequence[str] | None
    """Paths in the data folder that are yet to go. None once they, and the database's free pages, have."""
    who: str
    created_at: datetime = field(default_factory=now)
    fingerprint: str = ""
    """Recognises their identifier in a later upload. Empty for a whole exam, and if the first release erased them."""

    @property
    def left_in_models(self) -> Sequence[int]:
        """The numbers of the models that keep their answers, since the first release did not take them out."""
        return [] if self.fingerprint else self.models

    def came_after(self, saved: SavedExam) -> bool:
        return saved.created_at == self.exam_created_at and self.pseudonym not in saved.erased

    def may_be_in(self, backup: Backup) -> bool:
        if backup.reason == Reason.DAMAGE:
            return backup.created_at > self.exam_created_at
        return any(map(self.came_after, backup.exams))


def log(db: Connection) -> list[Erasure]:
    """Every erasure, newest first."""
    query = select(*(erasures.c[name] for name in Erasure.__dataclass_fields__))
    return [Erasure(**row) for row in db.execute(query.order_by(erasures.c.created_at.desc())).mappings()]


def backups_holding(db: Connection, erasure: Erasure, backups: Iterable[Backup]) -> list[Backup]:
    """None for a deleted exam while a copy of it, or its original, is here: those are that exam's backups too."""
    if not erasure.pseudonym and is_copy_here(db, erasure):
        return []
    return [backup for backup in backups if erasure.may_be_in(backup)]


def is_copy_here(db: Connection, erasure: Erasure) -> bool:
    return db.scalar(select(exams.c.id).filter_by(created_at=erasure.exam_created_at).limit(1)) is not None


def add(db: Connection, erasure: Erasure) -> None:
    """Log an erasure, unless it is there already, as when a backup brings its own log."""
    same = {name: getattr(erasure, name) for name in ("exam_created_at", "pseudonym", "created_at")}
    if not db.scalar(select(erasures.c.id).filter_by(**same)):
        db.execute(insert(erasures).values(asdict(erasure)))


def finish_all(db: Connection) -> None:
    db.execute(update(erasures).values(leftovers=None))
