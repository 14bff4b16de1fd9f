"""A sitting's file uploaded again with a column corrected, and putting the stored responses right."""

from dataclasses import dataclass

import pandas as pd
from sqlalchemy import Connection

from grading.common.cache import derived
from grading.common.errors import UserError
from grading.files import Reading
from grading.files.reading.account import FIELDS
from grading.model.fitted import ERASED
from grading.reports.figures import counted
from grading.store import corrections, exams, history, intake, marks, models, releases
from grading.store.database import staging
from grading.store.database.transactions import reading, writing
from grading.store.exams import Sitting
from grading.store.history import Action
from grading.store.marks import Kind
from grading.workflow.access import people
from grading.workflow.access.rights import Role, needs
from grading.workflow.exams import (
    background_jobs,
    carrying_over,
    pairing,
    renamed_items,
    uploaded_scores,
    versions,
)
from grading.workflow.exams.pairing import IDENTITY
from grading.workflow.marking import possible_scores

_WORDS = {
    "examinee_id": "Examinee",
    "item_id": "Item",
    "response": "Response",
    "question": "Question",
    "submitted_at": "Time",
}


@dataclass(frozen=True, eq=False)
class Correction:
    """How an upload differs from the stored responses that it repeats. Marks are left to `merges`."""

    pairs: pd.Series
    """The response_id for each row of the upload that the sitting has already, corrected or not."""
    changes: pd.DataFrame
    """A row for each cell that differs: response_id, row (of the upload), column, before and after."""
    shown: pd.DataFrame
    """The distinct `changes` in the user's words: examinee_id, item_id, column, before and after."""

    @property
    def paired(self) -> int:
        return len(self.pairs)

    def of(self, *columns: str) -> pd.DataFrame:
        return self.changes[self.changes["column"].isin(columns)]

    @property
    def changes_answers(self) -> bool:
        """Whether any mark would then stand for another text or item than it was given to."""
        return len(self.of("item_id", "response")) > 0

    @property
    def summary(self) -> str:
        counts = self.changes["column"].value_counts(sort=False)
        return ", ".join(
            f'"{_WORDS.get(str(column), column)}" for {counted(count, "response")}'
            for column, count in counts.items()
        )


@needs(Role.ADMINISTRATOR)
def find(sitting: Sitting, upload: Reading) -> Correction:
    with reading() as db:
        return _find(db, upload, sitting, history.moment(db, sitting.exam_id))


@needs(Role.ADMINISTRATOR)
def correct(sitting: Sitting, upload: Reading, *, keep_marks: bool = True, seen: int | None = None) -> str:
    """Store what `find` showed. No response is added or removed. Says what was done.

    Without `keep_marks`, a response whose text or item is corrected waits to be marked again.
    """
    if len(find(sitting, upload).of(*IDENTITY)) and background_jobs.is_model_at_work(sitting.exam_id):
        raise UserError(
            "A model is at work on these responses. Wait for it, or cancel it on the Models page."
        )
    with staging.stage(), writing() as db:
        sitting = exams.afresh(db, sitting)
        watched = [Action.UPLOAD, Action.UPLOAD_MARKS, *marks.OPINIONS, *marks.REVISIONS]
        versions.refuse_if_changed(db, sitting.exam_id, seen, watched, sitting_id=sitting.id)
        found = _find(db, upload, sitting, history.moment(db, sitting.exam_id))
        if found.changes.empty:
            raise UserError(f'{upload.file} corrects nothing in "{sitting.name}".')
        if len(found.of(*IDENTITY)):
            _check_nothing_rests_on(db, sitting)
        made, before = marks.decisions(db, sitting), exams.responses(db, sitting).set_index("response_id")
        limits = possible_scores.limits(db, sitting.exam_id)
        _store_cells(db, sitting, upload, found)
        done = f"Corrected from {upload.file}: {found.summary}"
        if found.changes_answers:
            moved = _move_to_new_answers(db, sitting, upload, found, before)
            if not keep_marks:
                corrections.set_column(db, "uploaded_mark", pd.Series(float("nan"), moved.index))
                done += ". Those with another text or item are to be marked again"
            else:
                uploaded_scores.check(limits, _marks_under_new_items(moved, made), upload.file)
                if left := _carry_decisions(db, sitting, moved, before, made):
                    done += (
                        f". {counted(left, 'mark')} stayed behind, as others gave the corrected answer too"
                    )
            corrections.release_old_answers(db, sitting, set(moved.index))
            exams.drop_unused(db, sitting.exam_id)
        exams.note_merge(db, sitting)
        history.add_for(db, sitting, people.marker_name(), Action.UPLOAD, detail=done)
        carrying_over.carry_over(db, sitting, carrying_over.find(db, sitting.exam_id))
    return f"{done}."


@derived
def _find(db: Connection, upload: Reading, sitting: Sitting, moment: object) -> Correction:
    held = exams.responses(db, sitting).set_index("response_id")
    # A pair would give an erased examinee their name back.
    held = held.drop(corrections.erased_responses(db, sitting))
    pairs = pairing.pair(upload.responses, held)
    given = upload.responses.loc[pairs.index].drop(columns="score")
    others = exams.attributes(db, sitting.id).reindex(columns=given.columns.difference(FIELDS), fill_value="")
    held = held[[*IDENTITY, "submitted_at"]].join(others).loc[pairs.array].set_axis(pairs.index)
    held["question"] = given["item_id"].map(exams.questions(db, sitting.exam_id)).fillna(given["question"])
    parts = []
    for column in given:
        cells = {"before": held[column], "after": given[column]}
        differs = _differs(str(column), **cells)
        cells = {name: values[differs].astype("str").fillna("") for name, values in cells.items()}
        parts.append(pd.DataFrame({"response_id": pairs[differs], "column": column, **cells}))
    changes = pd.concat(parts).rename_axis("row").reset_index()
    return Correction(pairs, changes, _in_words(changes, held))


def _differs(column: str, before: pd.Series, after: pd.Series) -> pd.Series:
    """A file that lacks a time or a question does not take away the stored one."""
    if column == "submitted_at":
        return after.notna() & (before != after)
    if column == "question":
        wordings = [side.str.replace(r"\s+", " ", regex=True) for side in (before, after)]
        return (after != "") & (wordings[0] != wordings[1])
    return pairing.comparable(before.astype("str")) != pairing.comparable(after.astype("str"))


def _in_words(changes: pd.DataFrame, held: pd.DataFrame) -> pd.DataFrame:
    rows = changes.join(held[["examinee_id", "item_id"]], on="row")
    of_item = rows["column"].isin(["item_id", "question"])
    rows = rows.assign(
        examinee_id=rows["examinee_id"].mask(of_item, ""),
        item_id=rows["item_id"].where(of_item | (rows["column"] == "response"), ""),
        column=rows["column"].replace(_WORDS),
    )
    return rows[["examinee_id", "item_id", "column", "before", "after"]].drop_duplicates()


def _check_nothing_rests_on(db: Connection, sitting: Sitting) -> None:
    if releases.releases(db, sitting.id):
        raise UserError(
            f'The results of "{sitting.name}" have been released, so its examinees, items and responses stay '
            "as they are. To change a score, use Appeal on the Results page."
        )
    if resting := [m.label for m in models.models(db, sitting.exam_id) if sitting.id in m.sitting_ids]:
        raise UserError(
            f'A model learnt from "{sitting.name}" as it is stored ({"; ".join(resting)}). Delete it on the '
            "Models page, make this correction, and train again. Every mark stays."
        )


def _store_cells(db: Connection, sitting: Sitting, upload: Reading, found: Correction) -> None:
    for column in ("examinee_id", "response", "submitted_at"):
        cells = found.of(column)
        values = upload.responses.loc[cells["row"], column]
        corrections.set_column(db, column, values.set_axis(cells["response_id"]))
    if upload.places is not None:
        rows = found.changes.drop_duplicates("row")
        corrections.set_column(db, "place", upload.places[rows["row"]].set_axis(rows["response_id"]))
    renamed = found.of("examinee_id")
    corrections.follow_examinees(db, sitting, dict(zip(renamed["before"], renamed["after"], strict=True)))
    asked = upload.responses.loc[found.of("question")["row"], ["item_id", "question"]].drop_duplicates()
    for item_id, question in asked.itertuples(index=False):
        corrections.set_question(db, sitting.exam_id, item_id, question)
    if len(cells := found.changes[~found.changes["column"].isin(FIELDS)]):
        given = cells.pivot(index="response_id", columns="column", values="after")
        kept = given.combine_first(exams.attributes(db, sitting.id).loc[given.index]).fillna("")
        corrections.set_column(db, "attributes", pd.Series(kept.to_dict("index")))


def _move_to_new_answers(
    db: Connection, sitting: Sitting, upload: Reading, found: Correction, before: pd.DataFrame
) -> pd.DataFrame:
    """Returns the responses that moved, as they were, with new_answer_id and new_item_id."""
    cells, questions = found.of("item_id", "response"), exams.questions(db, sitting.exam_id)
    given = upload.responses.loc[cells["row"], ["item_id", "response", "question"]]
    names = _renamed_items(before.loc[found.pairs.to_numpy()], upload.responses.loc[found.pairs.index])
    # Examinees who are not in the file, such as erased ones, would otherwise keep the old item alive.
    absent = before[~before.index.isin(found.pairs) & before["item_id"].isin(names)]
    # Erased responses all read alike, and only their answers' texts keep them apart.
    stored_texts = absent["answer_id"].map(corrections.answer_texts(db, sitting.exam_id))
    following = pd.DataFrame(
        {
            "item_id": absent["item_id"].map(names),
            "response": absent["response"].mask(absent["response"] == ERASED, stored_texts),
            "question": "",
        }
    )
    given = pd.concat([given.set_axis(cells["response_id"]), following]).astype("str")
    moved = before.loc[given.index].assign(new_item_id=given["item_id"])
    _follow_items(db, sitting, names)
    asked = given["question"].mask(given["question"] == "", moved["item_id"].map(questions))
    intake.add_items(db, sitting.exam_id, given.assign(question=asked))
    moved["new_answer_id"] = intake.answer_ids(db, sitting.exam_id, given)
    corrections.set_column(db, "answer_id", moved["new_answer_id"])
    return moved[moved["answer_id"] != moved["new_answer_id"]]


def _renamed_items(held: pd.DataFrame, given: pd.DataFrame) -> dict[str, str]:
    """The new name of each item whose paired responses all go to one other item."""
    moves = pd.DataFrame({"old": held["item_id"].array, "new": given["item_id"].array}).drop_duplicates()
    moves = moves.drop_duplicates("old", keep=False).query("old != new")
    return dict(zip(moves["old"], moves["new"], strict=True))


def _follow_items(db: Connection, sitting: Sitting, names: dict[str, str]) -> None:
    """A renamed item keeps its scheme, weight and treatment. The old one stays too, if another sitting needs it."""
    renamed_items.follow_in_sitting(db, sitting, names)
    others = [each for each in exams.sittings(db, sitting.exam_id) if each.id != sitting.id]
    needed = {item for each in others for item in exams.responses(db, each)["item_id"].unique()}
    for old, new in names.items():
        if new in exams.questions(db, sitting.exam_id):
            continue
        if old in needed:
            corrections.copy_item(db, sitting.exam_id, old, new)
            renamed_items.copy_lexicon_entries(db, sitting.exam_id, {old: new})
        else:
            corrections.rename_item(db, sitting.exam_id, old, new)
            renamed_items.follow_in_exam(db, sitting.exam_id, {old: new})


def _marks_under_new_items(moved: pd.DataFrame, made: pd.DataFrame) -> pd.DataFrame:
    decided = moved.merge(made[["answer_id", "score"]], on="answer_id")
    rows = pd.concat([moved.assign(score=moved["uploaded_mark"]), decided])
    return rows.assign(item_id=rows["new_item_id"])


def _carry_decisions(
    db: Connection, sitting: Sitting, moved: pd.DataFrame, before: pd.DataFrame, made: pd.DataFrame
) -> int:
    """Repeat each decision on the corrected answer, under its own name. Returns how many marks stay behind.

    A decision covers everyone who gave an answer. So it follows a new wording only where nobody else wrote that,
    and follows to another item as an opinion, which displaces no mark that is there.
    """
    now = moved["new_answer_id"].reindex(before.index).fillna(before["answer_id"]).astype("int64")
    sources = before["answer_id"].groupby(now).nunique()
    moves = moved.assign(is_reworded=moved["item_id"] == moved["new_item_id"])
    moves = moves[["answer_id", "new_answer_id", "is_reworded"]].drop_duplicates()
    left = 0
    for decision in (
        made[~made["kind"].isin(marks.ON_PHRASES)].merge(moves, on="answer_id").to_dict("records")
    ):
        kind, why, answer_id = Kind(decision["kind"]), decision["why"], decision["new_answer_id"]
        score = None if pd.isna(decision["score"]) else decision["score"]
        is_shared = sources[answer_id] > 1
        if decision["is_reworded"]:
            if is_shared:
                left += score is not None
                continue
            why = f"{why} (Given before the response was corrected.)".strip()
        kind = Kind.MARK if is_shared and kind in marks.REVISIONS else kind
        marks.add_decisions(db, sitting, [answer_id], kind, score, who=decision["who"], why=why)
    return left
