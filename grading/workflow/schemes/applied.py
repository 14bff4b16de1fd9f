"""Applying an exam's scheme to a sitting. It needs no model, so it follows every change at once."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial

import pandas as pd
from sqlalchemy import Connection

from grading.common.cache import Cache, derived
from grading.language.symbols import normalise_keeping_symbols
from grading.model.fitted import ERASED
from grading.scheme.applied import AppliedScheme
from grading.scheme.cohort import Answer, CohortReader
from grading.scheme.rows import ItemScheme, all_item_schemes
from grading.store import exams, schemes, wording
from grading.store.exams import Sitting
from grading.values.predictions import Basis
from grading.values.settings import Settings
from grading.workflow.models.wording import reading_settings

_ANSWERS, _ITEMS, _APPLIED, _SAVED = Cache(4), Cache(4), Cache(4), Cache(4)
_MOST_ITEMS = 50_000
_COLUMNS = {
    "answer_id": "int64",
    "suggested_score": float,
    "basis": "str",
    "reason": "str",
    "hold": "str",
    "overrules_models": bool,
    "points": "str",
    "critical": "str",
    "meaning": float,
}


@dataclass(frozen=True, eq=False)
class SchemeOnSitting:
    by_item: Mapping[str, AppliedScheme]
    blanks: tuple[int, ...]

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """A row for each blank, and for each answer to an item that has a scheme, by answer_id.

        Answers with one `meaning` differ only in spelling and small words.
        """
        blank = (0.0, Basis.BLANK.value, "The response is blank.", "", True, "", "", None)
        blanks = pd.DataFrame([(answer_id, *blank) for answer_id in self.blanks], columns=list(_COLUMNS))
        return pd.concat([blanks.astype(_COLUMNS), *map(_table, self.by_item.values())]).set_index(
            "answer_id"
        )


def by_item(
    db: Connection, sitting: Sitting, rows: pd.DataFrame | None = None
) -> Mapping[str, AppliedScheme]:
    """The scheme of each item that has one. `rows` is another scheme to try, in the layout of `schemes.rows`."""
    return on_sitting(db, sitting, rows).by_item


def on_sitting(db: Connection, sitting: Sitting, rows: pd.DataFrame | None = None) -> SchemeOnSitting:
    """It returns the same object until the scheme, the responses or the way that they are read changes."""
    sitting = exams.afresh(db, sitting)
    if rows is None:
        read_as = reading_settings(db, sitting.exam_id), wording.vocabularies(db, sitting.exam_id)
        as_of = (sitting.revision, schemes.version(db, sitting.exam_id), read_as)
        return _SAVED.get(sitting.id, lambda: _apply(db, sitting, None), as_of=as_of)
    return _apply(db, sitting, rows)


def _apply(db: Connection, sitting: Sitting, draft: pd.DataFrame | None) -> SchemeOnSitting:
    rows = schemes.rows(db, sitting.exam_id) if draft is None else draft
    if "question" not in rows:
        rows = rows.assign(question=rows["item_id"].map(exams.questions(db, sitting.exam_id)).fillna(""))
    own = rows[rows["decision_id"].isna()] if "decision_id" in rows else rows
    settings = reading_settings(db, sitting.exam_id, zip(own["item_id"], own["response"], strict=True))

    def apply() -> SchemeOnSitting:
        written, blanks = _ANSWERS.get(sitting.id, lambda: _answers(db, sitting), as_of=sitting.revision)
        items, applied = _ITEMS.get(sitting.id, partial(Cache, _MOST_ITEMS)), {}
        for scheme in all_item_schemes(rows):
            answers = written.get(scheme.item_id, ())
            item = items.get(scheme.item_id, partial(_ItemAnswers, answers), as_of=answers)
            applied[scheme.item_id] = item.applied(scheme, settings)
        return SchemeOnSitting(applied, blanks)

    as_of = (sitting.revision, settings, pd.util.hash_pandas_object(rows).tolist())
    return _APPLIED.get((sitting.id, draft is None), apply, as_of=as_of)


def _answers(db: Connection, sitting: Sitting) -> tuple[dict[str, tuple[Answer, ...]], tuple[int, ...]]:
    """Each item's written answers, and the ids of the blanks."""
    given = exams.responses(db, sitting)
    distinct = given.drop_duplicates("answer_id").join(given["answer_id"].value_counts(), on="answer_id")
    distinct = distinct[distinct["response"] != ERASED]
    wordless = distinct[~distinct["response"].str.contains("[0-9A-Za-z]")]
    blanks = wordless.loc[wordless["response"].map(normalise_keeping_symbols) == "", "answer_id"].tolist()
    written = distinct[~distinct["answer_id"].isin(blanks)].groupby("item_id")[
        ["answer_id", "response", "count"]
    ]
    return {
        str(item_id): tuple(map(Answer._make, each.itertuples(False))) for item_id, each in written
    }, tuple(blanks)


class _ItemAnswers:
    """One item's answers, with the last few schemes applied to them: the saved one, a draft and a release's."""

    def __init__(self, answers: tuple[Answer, ...]) -> None:
        self._answers, self._readers, self._applied = answers, Cache(2), Cache(3)

    def applied(self, scheme: ItemScheme, settings: Settings) -> AppliedScheme:
        def apply() -> AppliedScheme:
            # Markers' wordings come from the answers themselves, so adding one needs no fresh reading of them.
            own = tuple(wording for wording in scheme.wordings if not wording.from_marking)
            read = partial(CohortReader, scheme.item_id, own, self._answers, settings)
            return AppliedScheme(scheme, self._readers.get((own, settings), read), settings)

        return self._applied.get((scheme, settings), apply)


@derived
def _table(applied: AppliedScheme) -> pd.DataFrame:
    rows = [
        (
            answer_id,
            found.suggested_score,
            found.basis.value,
            found.reason,
            found.hold,
            judged.overrules_models,
            ";".join(found.evidence.points),
            found.evidence.critical,
            applied.meanings[answer_id],
        )
        for answer_id, judged in applied.judgements.items()
        for found in [judged.prediction]
    ]
    return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)
