"""Sending totals back to the system that the responses came from."""

from dataclasses import dataclass

import pandas as pd

from grading.common.cache import derived
from grading.files.writing import gradebooks
from grading.files.writing.csv_file import to_csv
from grading.files.writing.gradebooks import Gradebook, System
from grading.store import exams
from grading.store.database.transactions import reading
from grading.store.exams import Exam
from grading.workflow.access.rights import Role, needs, open_to_all
from grading.workflow.results.standings import Standings

EXAMINEE = "examinee_id"
_FIELD_OF_COLUMN = {
    System.CANVAS: {"id": gradebooks.CANVAS_ID, "sis_id": gradebooks.SIS_USER_ID},
    System.MOODLE: {field.casefold(): field for field in gradebooks.FIELDS[System.MOODLE]},
}


@dataclass(frozen=True, eq=False)
class Roster:
    """The examinees of a sitting, with everything that could identify them."""

    identifiers: pd.DataFrame
    """Text by examinee: examinee_id, then each kept column that has one value an examinee."""
    totals: pd.Series

    def usual_system(self) -> System:
        """The system is taken to be Moodle if a column that it writes was kept, and else Canvas."""
        from_moodle = any(known_field(System.MOODLE, name) for name in self.identifiers.columns)
        return System.MOODLE if from_moodle else System.CANVAS

    def usual_column(self, system: System) -> str:
        """Of the system's own identifiers, the one that tells the most examinees apart."""
        named = {name.casefold(): name for name in self.identifiers.columns}
        own = [named[name] for name in _FIELD_OF_COLUMN[system] if name in named]
        return max([*own, EXAMINEE], key=self._told_apart)

    def usual_field(self, system: System, column: str) -> str:
        """What the system probably calls this column."""
        if field := known_field(system, column):
            return field
        values = self.identifiers[column]
        emails = values[values != ""].str.contains("@").mean() > 0.5
        if system == System.MOODLE:
            return gradebooks.EMAIL if emails else gradebooks.ID_NUMBER
        # Never Canvas's own ID: a student number taken for one could be someone else's.
        return gradebooks.SIS_LOGIN_ID if emails else gradebooks.SIS_USER_ID

    def gradebook(self, system: System, column: str, field: str, title: str) -> Gradebook:
        identifiers, names = self.identifiers[column], self._kept("name")
        people = {
            EXAMINEE: self.identifiers[EXAMINEE],
            "identifier": identifiers,
            "name": names.where(names != "", identifiers),
            "section": self._kept("section"),
            "total": self.totals,
        }
        return gradebooks.gradebook(pd.DataFrame(people).reset_index(drop=True), system, field, title)

    def _kept(self, header: str) -> pd.Series:
        found = (values for name, values in self.identifiers.items() if str(name).casefold() == header)
        return next(found, pd.Series("", self.identifiers.index, dtype="str"))

    def _told_apart(self, column: str) -> int:
        values = self.identifiers[column]
        return int(((values != "") & ~values.duplicated(keep=False)).sum())


@open_to_all
def known_field(system: System, column: str) -> str | None:
    """What the gradebook calls a column of the same system's exam files."""
    return _FIELD_OF_COLUMN[system].get(column.casefold())


@needs(Role.ADMINISTRATOR)
@derived
def roster(shown: Standings) -> Roster:
    with reading() as db:
        kept = exams.attributes(db, shown.sitting.id).reindex(shown.rows["response_id"])
    totals = shown.totals.set_index(EXAMINEE)["total"].rename_axis(None)
    identifiers = pd.DataFrame({EXAMINEE: totals.index}, totals.index)
    for name, values in kept.items():
        texts = values.str.strip()
        given = texts.mask(texts == "").groupby(shown.rows[EXAMINEE].to_numpy())
        if name != EXAMINEE and given.nunique().max() == 1:
            identifiers[name] = given.first().fillna("")
    return Roster(identifiers, totals)


@needs(Role.ADMINISTRATOR)
def as_file(shown: Standings, made: Gradebook) -> bytes:
    """The file is made behind a check of rights, so that a page left open gives none to an ex-administrator."""
    return to_csv(made.table)


@needs(Role.ADMINISTRATOR)
def usual_title(exam: Exam, system: System) -> str:
    """The title is not the exam's bare name, which probably heads the column with the whole exam's total."""
    title = f"{exam.name}: short answers"
    return "Short answers" if gradebooks.title_problem(system, title) else title
