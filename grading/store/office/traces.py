"""Finding what an exam holds of one examinee, and which of it is theirs alone."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd
from sqlalchemy import ColumnElement, Connection, FromClause, select

from grading.language.symbols import normalise_keeping_symbols
from grading.model.fitted import ERASED, examinee_digest
from grading.scheme.origins import OwnPhrases, Said
from grading.store import exams, schemes
from grading.store.database import published, schema
from grading.store.database.transactions import frame

_WORD = re.compile(r"\w+")


@dataclass(frozen=True, eq=False)
class Traces:
    exam_id: int
    examinee_id: str
    rows: pd.DataFrame
    """Their responses: id, answer_id, item_id, response, tag, attributes, and the `stand_in` for the response."""
    own_answers: list[int]
    """The ids of the answers that nobody else gave."""
    typed_by_others: set[tuple[str, str]]
    """The item and spelling of everyone else's responses."""
    stand_ins: dict[tuple[str, str], str]
    """What replaces each text that only they typed, by item and spelling."""
    own_words: dict[str, set[str]]
    """For each item, their words that no other answer, key entry or question has."""
    names: list[str]
    """Their identifier, and what other columns say of nobody else, such as a name or an address."""
    in_key: int
    """How many of their own answers the key has too. The key is the examiners', and stays."""
    models: list[int]
    """The numbers of the models that learnt from them."""
    phrases: OwnPhrases
    staff_wordings: set[tuple[str, str]]
    """The item and text of each row of the scheme that no marker added."""

    def own_texts(self, normalise: Callable[[str], str]) -> set[tuple[str, str]]:
        """The item and text of each answer that nobody else gave, for a model that normalises in this way."""
        theirs = {
            (item_id, normalise(response))
            for item_id, response in self.rows[["item_id", "response"]].to_numpy()
        }
        return theirs - {(item_id, normalise(response)) for item_id, response in self.typed_by_others}


def find(db: Connection, exam_id: int, examinee_id: str) -> Traces:
    r, a, m = published.responses, schema.answers, schema.models
    present = (in_sittings(r, exam_id), r.c.tag.is_not(None))
    given = select(r.c.answer_id, a.c.item_id, r.c.response).join_from(r, a).where(*present)
    theirs = given.add_columns(r.c.id, r.c.tag, r.c.attributes).where(r.c.examinee_id == examinee_id)
    rows = pd.DataFrame(db.execute(theirs).mappings(), columns=list(theirs.selected_columns.keys()))
    others = frame(db, given.where(r.c.examinee_id != examinee_id).distinct())
    scheme, questions = schemes.rows(db, exam_id), exams.questions(db, exam_id)
    key = scheme.loc[scheme["decision_id"].isna(), ["item_id", "response", "point"]]

    typed_by_others = set(zip(others["item_id"], others["response"], strict=True))
    only_theirs = [(row.item_id, row.response) not in typed_by_others for row in rows.itertuples()]
    spelling = rows["answer_id"].map(others.groupby("answer_id")["response"].first()).astype(object)
    written = rows["response"].map(normalise_keeping_symbols) != ""
    own = spelling.isna() & written
    rows["stand_in"] = rows["response"].mask(written & pd.Series(only_theirs), spelling.fillna(ERASED))
    changed = rows[rows["stand_in"] != rows["response"]]

    staying = pd.concat([others, key]).groupby("item_id")["response"].agg(" ".join)
    own_words = {
        str(item_id): words(" ".join(texts)) - words(f"{staying.get(item_id, '')} {questions[str(item_id)]}")
        for item_id, texts in rows[own].groupby("item_id")["response"]
    }
    keyed = set(zip(key["item_id"], key["response"].map(normalise_keeping_symbols), strict=True))
    told = {value for attributes in rows["attributes"] for value in attributes.values() if value}
    of_others = select(r.c.attributes).where(*present, r.c.examinee_id != examinee_id)
    for attributes in db.scalars(of_others.distinct()):
        told -= set(attributes.values())
    records = select(m.c.number, m.c.examinee_digests).filter_by(exam_id=exam_id).where(published.only(m))
    trained = db.execute(records.order_by(m.c.id))
    return Traces(
        exam_id,
        examinee_id,
        rows,
        rows.loc[own, "answer_id"].unique().tolist(),
        typed_by_others,
        {(row.item_id, row.response): row.stand_in for row in changed.itertuples()},
        own_words,
        [examinee_id, *(str(value) for value in told if re.search(r"[^\W\d]|\d{5}", str(value)))],
        sum(
            (row.item_id, normalise_keeping_symbols(row.response)) in keyed for row in rows[own].itertuples()
        ),
        [number for number, digests in trained if examinee_digest(examinee_id) in digests],
        OwnPhrases(
            Said.in_rows(rows),
            Said.in_rows(pd.concat([others, key, key.assign(response=key["point"])])),
            ERASED,
        ),
        set(zip(key["item_id"], key["response"], strict=True)),
    )


def words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def in_sittings(table: FromClause, exam_id: int) -> ColumnElement[bool]:
    return table.c.sitting_id.in_(select(schema.sittings.c.id).filter_by(exam_id=exam_id))
