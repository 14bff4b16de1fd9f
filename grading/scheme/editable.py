"""One item's scheme as staff write it, its checks, and its rows in a file."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple, Self

import pandas as pd

from grading.common.errors import UserError
from grading.files.scheme import AS_WRITTEN, typed_table, understand_scheme, with_stored_tolerances
from grading.language.symbols import normalise_keeping_symbols

ITEM_FIELDS = ("question", "max_score", "topic", "extra_entries")
_TYPES: dict[str, Any] = {"score": float, "critical": bool, "decision_id": "Int64"}
_FILE_COLUMNS = [
    *("item_id", "question", "point", "response", "score", "max_score", "tolerance", "critical"),
    *("feedback", "topic", "extra_entries", "note"),
]


class Row(NamedTuple):
    """One wording, with its tolerance as it is stored: only a row that has one, or a point, is a quantity."""

    response: str
    score: float
    point: str = ""
    tolerance: str = ""
    critical: bool = False
    feedback: str = ""
    note: str = ""
    decision_id: int | None = None
    """The marker's decision that added it; None for staff's own."""

    @property
    def text(self) -> str:
        return normalise_keeping_symbols(self.response)

    @property
    def meaning(self) -> tuple[str, str, bool, bool]:
        """What a marker decides about a phrase."""
        return self.response, self.point, self.score > 0, self.critical


@dataclass(frozen=True)
class EditableItem:
    item_id: str
    question: str = ""
    max_score: float | None = None
    topic: str = ""
    extra_entries: str = ""
    rows: tuple[Row, ...] = ()

    @property
    def points(self) -> dict[str, float]:
        return {row.point: row.score for row in self.rows if row.point}

    @property
    def full_marks(self) -> float | None:
        """Those stated, else the sum of its points. With neither, its highest score sets them."""
        return sum(self.points.values()) if self.max_score is None and self.points else self.max_score

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        """The inverse of `dataclasses.asdict`, after a trip through JSON."""
        return cls(**{**fields, "rows": tuple(Row(*row) for row in fields["rows"])})

    def with_wording(self, new: Row) -> Self:
        """The wording takes the place of any row that has the same text."""
        if not new.text:
            raise UserError("The wording is empty. Type the answer that the scheme should hold.")
        (new,) = rows_of(with_stored_tolerances(_frame([new])))
        place = next((at for at, row in enumerate(self.rows) if row.text == new.text), len(self.rows))
        later = (row for row in self.rows[place:] if row.text != new.text)
        return replace(self, rows=(*self.rows[:place], new, *later))

    def cells(self) -> pd.DataFrame:
        """The rows as a file or the editor shows them, numbered from 1."""
        stored = _frame(self.rows)
        is_text = (stored["tolerance"] == "") & (with_stored_tolerances(stored)["tolerance"] != "")
        return stored.assign(tolerance=stored["tolerance"].mask(is_text, AS_WRITTEN))

    def with_cells(self, edited: pd.DataFrame) -> Self:
        """Take in `cells` after editing. A marker's row that is given another meaning becomes staff's own.

        A point has one score, so a new score for one of its wordings goes to them all.
        """
        typed = edited.assign(
            response=edited["response"].fillna(""), tolerance=edited["tolerance"].fillna("").str.strip()
        )
        rows = rows_of(with_stored_tolerances(typed))
        before = {(row.point, row.response): row.score for row in self.rows}
        rescored = {r.point: r.score for r in rows if before.get((r.point, r.response), r.score) != r.score}
        rescored.pop("", None)
        decided = {row.meaning for row in self.rows}
        own = (row if row.meaning in decided else row._replace(decision_id=None) for row in rows)
        return replace(self, rows=tuple(r._replace(score=rescored.get(r.point, r.score)) for r in own))

    def with_changes(self, before: Self, after: Self) -> Self:
        """Make here the changes that led from `before` to `after`. What others have changed since then stays."""
        fields = {f: getattr(after, f) for f in ITEM_FIELDS if getattr(after, f) != getattr(before, f)}
        earlier, now = set(before.rows), set(self.rows)
        gone = earlier - now
        undone = {row.decision_id for row in gone} - {row.decision_id for row in now} - {None}
        kept = tuple(row for row in after.rows if row not in gone and row.decision_id not in undone)
        merged = replace(self, rows=kept, **fields)
        return merged.keeping([row for row in self.rows if row not in earlier])

    def keeping(self, others: Sequence[Row]) -> Self:
        """Add rows that other people wrote, unless this item has their text. Each takes its point's score here."""
        texts, points = {row.text for row in self.rows}, self.points
        new = (
            row._replace(score=points.get(row.point, row.score)) for row in others if row.text not in texts
        )
        return replace(self, rows=(*self.rows, *new))


def rows_of(frame: pd.DataFrame) -> tuple[Row, ...]:
    """A column or cell that is missing takes its default, and a missing score is 0."""
    return tuple(
        Row(
            response=cells.get("response", ""),
            score=float(cells.get("score", 0)),
            critical=bool(cells.get("critical")),
            decision_id=int(cells["decision_id"]) if "decision_id" in cells else None,
            **{name: cells.get(name, "").strip() for name in ("point", "tolerance", "feedback", "note")},
        )
        for record in frame.to_dict("records")
        for cells in [{name: cell for name, cell in record.items() if pd.notna(cell)}]
    )


def items_of(rows: pd.DataFrame) -> dict[str, EditableItem]:
    """Gather rows that carry their item's fields. One with no wording only describes its item."""
    worded, wordings = rows[rows["response"] != ""], defaultdict(list)
    for item_id, row in zip(worded["item_id"], rows_of(worded), strict=True):
        wordings[item_id].append(row)
    items, described = {}, rows.groupby("item_id", sort=False)[[f for f in ITEM_FIELDS if f in rows]].first()
    for item_id, cells in described.to_dict("index").items():
        fields: dict[str, Any] = {str(name): cell for name, cell in cells.items() if pd.notna(cell)}
        if "max_score" in fields:
            fields["max_score"] = float(fields["max_score"])
        items[str(item_id)] = EditableItem(str(item_id), rows=tuple(wordings[item_id]), **fields)
    return items


def stored_rows(items: Iterable[EditableItem]) -> pd.DataFrame:
    """A row for each wording, with its item's fields."""
    records = [(i.item_id, *(getattr(i, f) for f in ITEM_FIELDS), *row) for i in items for row in i.rows]
    rows = pd.DataFrame(records, columns=["item_id", *ITEM_FIELDS, *Row._fields])
    return rows.astype(dict.fromkeys(rows, "str") | _TYPES | {"max_score": float})


def file_rows(items: Iterable[EditableItem]) -> pd.DataFrame:
    """The scheme as a file that reads back the same. An item with no wording has a row all the same."""
    parts = [
        (item.cells() if item.rows else _frame([Row("", float("nan"))])).assign(
            item_id=item.item_id, **{name: getattr(item, name) for name in ITEM_FIELDS}
        )
        for item in items
    ]
    rows = pd.concat(parts, ignore_index=True).astype({"max_score": float})
    return rows.assign(critical=rows["critical"].map({True: "yes", False: ""}))[_FILE_COLUMNS]


@lru_cache(maxsize=256)
def checked(item: EditableItem) -> EditableItem:
    """Read the item as its file would be read, which refuses the same faults and tidies the same cells."""
    table = typed_table(f"Item {item.item_id}", file_rows([item]))
    (read,) = items_of(understand_scheme(table).rows).values()
    rows = (new._replace(decision_id=old.decision_id) for new, old in zip(read.rows, item.rows, strict=True))
    return replace(read, item_id=item.item_id, rows=tuple(rows))


def _frame(rows: Sequence[Row]) -> pd.DataFrame:
    frame = pd.DataFrame(list(rows), pd.RangeIndex(1, len(rows) + 1), list(Row._fields))
    return frame.astype(dict.fromkeys(Row._fields, "str") | _TYPES)
