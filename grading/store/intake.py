"""Storing what arrives by the thousand: responses, their uploaded marks, and a model's predictions."""

from collections.abc import Callable
from functools import partial

import pandas as pd
from sqlalchemy import Connection, exists, func, select, true
from sqlalchemy.dialects.sqlite import insert

from grading.files import Reading
from grading.files.reading.account import FIELDS
from grading.language.symbols import normalise_keeping_symbols
from grading.store.database import schema, transactions
from grading.store.database.bulk import insert_frame, reserve_ids
from grading.store.database.staging import Stage
from grading.store.database.transactions import frame
from grading.values.predictions import COLUMNS


def stage_responses(stage: Stage, exam_id: int, sitting_id: int, reading: Reading) -> None:
    """Publish them with `add_items` and, if the sitting already had responses, with `exams.note_merge`."""
    given = reading.responses
    if given.empty:
        return
    with transactions.reading() as db:
        stored = _stored_answers(db, exam_id)
    others = given.drop(columns=list(FIELDS))
    rows = given[["examinee_id", "response", "submitted_at"]].assign(
        sitting_id=sitting_id,
        answer_id=_answer_ids(exam_id, given, stored, partial(stage.add, schema.answers)),
        uploaded_mark=given["score"],
        place="" if reading.places is None else reading.places,
        attempt=reading.attempts,
        attributes=others.to_dict("records") or [{}] * len(given),
    )
    stage.add(schema.responses, rows)


def add_items(db: Connection, exam_id: int, rows: pd.DataFrame) -> None:
    """An item keeps the first question that it was given."""
    given = rows.groupby("item_id", sort=False)["question"].first().reset_index().assign(exam_id=exam_id)
    adding = insert(schema.items)
    question, has_none = {"question": adding.excluded.question}, schema.items.c.question == ""
    adding = adding.on_conflict_do_update(["exam_id", "item_id"], set_=question, where=has_none)
    if len(given):
        db.execute(adding, given.to_dict("records"))


def stage_predictions(stage: Stage, exam_id: int, model_id: int, rows: pd.DataFrame) -> None:
    """`rows` are predictions with an answer_id. Those of a sitting removed meanwhile are dropped."""
    a, p = schema.answers, schema.predictions
    predicted = exists().where(p.c.answer_id == a.c.id, p.c.model_id == model_id)
    with transactions.reading() as db:
        wanted = db.scalars(select(a.c.id).where(a.c.exam_id == exam_id, ~predicted)).all()
    # In the order of the table's keys, so that each of their pages is written once.
    rows = rows.loc[rows["answer_id"].isin(wanted), ["answer_id", *COLUMNS]].sort_values("answer_id")
    stage.add(p, rows.assign(model_id=model_id))


def answer_ids(db: Connection, exam_id: int, given: pd.DataFrame) -> pd.Series:
    """The answer that each row gives. One that is new to the exam is added."""

    def add(new: pd.DataFrame) -> range:
        ids = reserve_ids(db, schema.answers, len(new))
        insert_frame(db, schema.answers, new.assign(id=ids))
        return ids

    return _answer_ids(exam_id, given, _stored_answers(db, exam_id), add)


def _stored_answers(db: Connection, exam_id: int) -> pd.DataFrame:
    """Rows of id, item_id and text, with a row for each of an answer's texts. Those on the stage are among them."""
    a = schema.answers
    others = func.json_each(a.c.other_texts).table_valued("value")
    stored = select(a.c.id, a.c.item_id, a.c.text).filter_by(exam_id=exam_id)
    also = select(a.c.id, a.c.item_id, others.c.value).join_from(a, others, true())
    return frame(db, select(stored.union_all(also.where(a.c.exam_id == exam_id)).subquery()))


def _answer_ids(
    exam_id: int, given: pd.DataFrame, stored: pd.DataFrame, add: Callable[[pd.DataFrame], range]
) -> pd.Series:
    """`add` stores the answers that are new, and returns their ids."""
    which, typed = pd.factorize(given["response"])
    texts = pd.Index(map(normalise_keeping_symbols, typed.tolist()), dtype="str")
    wanted = pd.DataFrame({"item_id": given["item_id"].array, "text": texts[which]})
    distinct = wanted.drop_duplicates().merge(stored, how="left")
    is_new = distinct["id"].isna()
    distinct.loc[is_new, "id"] = add(distinct[is_new].drop(columns="id").assign(exam_id=exam_id))
    return wanted.merge(distinct, how="left")["id"].astype("int64").set_axis(given.index)
