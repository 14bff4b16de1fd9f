"""Marking offline: a workbook of the answers that need a human, and what it holds when it comes back."""

import hashlib
import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import pandas as pd
from sqlalchemy import Connection

from grading.common.errors import UserError
from grading.common.quoting import quote
from grading.files.reading.marked_workbook import MarkedWorkbook
from grading.files.writing import marking_workbook
from grading.language.normalising import normalise
from grading.store import exams, marks
from grading.store.database.transactions import reading
from grading.store.exams import Exam, Sitting
from grading.store.marks import Kind
from grading.workflow.access import rights
from grading.workflow.access.rights import Role, needs
from grading.workflow.exams import keys
from grading.workflow.marking.desk import Desk, Task
from grading.workflow.results import standings

_CODE = re.compile(r"SM-([0-9A-F]{8})-[0-9A-F]{10}")
_NUMBER = re.compile(r"\d+[.,]?\d*|[.,]\d+")
_NOTE = re.compile(r'(?s)(?P<comment>.*?) ?\(in the workbook "(?P<file>[^"]*)"\)')
_KEY_ENTRIES = 8
"""The most entries shown for each score of an item. More would make every row taller than a screen."""


class RowStatus(StrEnum):
    PROBLEM = "Cannot be used"
    CONFLICT = "Conflict"
    NEW = "New mark"
    COMMENT = "Comment only"
    STORED = "Already stored"
    REPEAT = "Repeated row"
    EMPTY = "No score"


@dataclass(frozen=True, eq=False)
class WorkbookReview:
    file_name: str
    rows: pd.DataFrame
    """The workbook's sheet, row, item_id, response and comment, and its score as `typed`, with:

    answer_id, score  NaN where there is none that can be used
    mark, marked_by   the person's mark that the answer has now, and whose it is
    new_comment       whether the comment is yet to be stored
    outcome, detail   what storing would do, and for a problem its remedy
    """

    def having(self, outcome: RowStatus) -> pd.DataFrame:
        return self.rows[self.rows["outcome"] == outcome]


@needs(Role.MARKER)
def workbook(exam: Exam, desk: Desk, item_ids: Collection[str] = ()) -> bytes:
    """What waits for a first mark, in these items or in all. The commonest answers of an item come first."""
    sitting, items = desk.now.sitting, desk.now.items.reset_index(drop=True)
    key = keys.key(exam)
    items["key"] = [_key_in_words(key[key["item_id"] == item_id]) for item_id in items["item_id"]]
    answers = desk.waiting(Task.MARK).reset_index().merge(items.reset_index(names="place"), on="item_id")
    if item_ids:
        answers = answers[answers["item_id"].isin(item_ids)]
    answers = answers.assign(
        code=_codes(sitting, answers["answer_id"]), text=answers["response"].map(normalise)
    ).sort_values(["place", "examinees", "text"], ascending=[True, False, True])
    return marking_workbook.write(answers, exam=exam.name, sitting=sitting.name)


@needs(Role.MARKER)
def review(sitting: Sitting, returned: MarkedWorkbook) -> WorkbookReview:
    with reading() as db:
        return review_within(db, sitting, returned)


def review_within(db: Connection, sitting: Sitting, returned: MarkedWorkbook) -> WorkbookReview:
    _check_sitting(db, sitting, returned)
    answers = _answers(db, sitting)
    rows = returned.rows.rename(columns={"score": "typed"})
    rows = rows.assign(typed=rows["typed"].str.strip(), comment=rows["comment"].str.strip())
    rows = rows.join(_match(rows, answers)).join(answers[["full_marks", "mark", "marked_by"]], on="answer_id")
    rows["score"] = rows["typed"].map(_number).astype(float)
    scores_given = rows.groupby("answer_id")["score"].nunique()
    rows["detail"] = [_problem(row, scores_given) for row in rows.to_dict("records")]
    rows.loc[rows["detail"] != "", "score"] = math.nan

    earlier = from_workbooks(marks.decisions(db, sitting))
    said = set(zip(earlier["answer_id"], earlier["comment"], strict=True))
    unsaid = pd.Series([pair not in said for pair in zip(rows["answer_id"], rows["comment"], strict=True)])
    unsaid &= ~rows.duplicated(["answer_id", "comment"])
    rows["new_comment"] = unsaid & (rows["comment"] != "") & (rows["detail"] == "")
    # A mark that was stored from a workbook and overruled since must not come back with the same workbook.
    last_given = earlier.dropna(subset="score").groupby("answer_id")["score"].last()
    stored = (rows["score"] == rows["mark"]) | (rows["score"] == rows["answer_id"].map(last_given))
    scored = rows["score"].notna()
    rows["outcome"] = pd.Series(RowStatus.EMPTY.value, rows.index, dtype="str").case_when(
        [
            (rows["detail"] != "", RowStatus.PROBLEM.value),
            (scored & rows.duplicated(["answer_id", "score"]), RowStatus.REPEAT.value),
            (scored & ~stored & rows["mark"].isna(), RowStatus.NEW.value),
            (scored & ~stored, RowStatus.CONFLICT.value),
            (rows["new_comment"], RowStatus.COMMENT.value),
            (scored | (rows["comment"] != ""), RowStatus.STORED.value),
        ]
    )
    return WorkbookReview(returned.name, rows.drop(columns=["code", "full_marks"]))


def note(file_name: str, comment: str) -> str:
    """A decision's reason, from which `from_workbooks` can tell where it came from."""
    name = file_name.replace('"', "'")
    return f'{comment} (in the workbook "{name}")'.lstrip()


def from_workbooks(made: pd.DataFrame) -> pd.DataFrame:
    """Those of a sitting's decisions that came in a workbook, with its `file` and their `comment`."""
    found = made["why"].map(_NOTE.fullmatch).dropna()
    parts = {part: [match[part] for match in found] for part in ("file", "comment")}
    return made.loc[found.index].assign(**parts)


def _key_in_words(entries: pd.DataFrame) -> str:
    lines = []
    for score in sorted(entries["score"].unique(), reverse=True):
        texts = entries.loc[entries["score"] == score, "response"].tolist()
        more = f" | and {len(texts) - _KEY_ENTRIES:,} more" if len(texts) > _KEY_ENTRIES else ""
        lines.append(f"Scores {score:g}: {' | '.join(texts[:_KEY_ENTRIES])}{more}")
    return "\n".join(lines)


def _digest(text: str, length: int) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:length].upper()


def _stamp(sitting: Sitting) -> str:
    """The sitting's part of a code. It outlasts late examinees, and differs on another computer."""
    return _digest(f"{sitting.id} {sitting.created_at.isoformat()}", 8)


def _codes(sitting: Sitting, answer_ids: Collection[int]) -> list[str]:
    """The codes are scrambled, since answers are numbered in the order of the examinees who first gave them."""
    stamp = _stamp(sitting)
    return [f"SM-{stamp}-{_digest(f'{sitting.created_at} {answer_id}', 10)}" for answer_id in answer_ids]


def _check_sitting(db: Connection, sitting: Sitting, returned: MarkedWorkbook) -> None:
    codes = (_CODE.fullmatch(code.strip().upper()) for code in returned.rows["code"])
    stamps = {code[1] for code in codes if code}
    if not stamps:
        raise UserError(
            f"{returned.name}: no row has its {marking_workbook.HEADERS['code']}, so there is no telling which "
            "sitting it is for. Upload a copy that still has its rows and their codes."
        )
    if _stamp(sitting) in stamps:
        return
    for exam in exams.all_exams(db):
        if other := next((each for each in exams.sittings(db, exam.id) if _stamp(each) in stamps), None):
            if not rights.role_in(exam.id):
                raise UserError(f"{returned.name}: this workbook is for an exam in which you have no role.")
            raise UserError(
                f"{returned.name}: this workbook is for the sitting {quote(other.name)} of the exam "
                f"{quote(exam.name)}. Choose that at the top of the page, and upload it there."
            )
    raise UserError(
        f"{returned.name}: this workbook is for a sitting that is not here. It was removed, or is on another "
        "computer. Upload it where it was downloaded, or download a new one."
    )


def _answers(db: Connection, sitting: Sitting) -> pd.DataFrame:
    """The sitting's answers, by answer_id: item_id, code, text as in a workbook, full_marks, mark and marked_by."""
    now = standings.within(db, sitting)
    rows = now.rows.assign(
        marked=now.rows["mark"].notna(),
        personal=now.rows["kind"] == Kind.APPEAL,
        marked_by=now.rows["who"].fillna("The uploaded file").where(now.rows["mark"].notna(), ""),
    )
    # Identical responses can differ in their marks. One that counts and has none speaks for them.
    rows = rows.sort_values(["counts", "marked", "personal"], ascending=[False, True, True], kind="stable")
    answers = rows.drop_duplicates("answer_id").merge(now.items[["item_id", "full_marks"]], on="item_id")
    answers = answers.set_index("answer_id")
    texts = answers["response"].map(marking_workbook.shown).map(_comparable)
    return answers.assign(code=_codes(sitting, answers.index), text=texts)


def _comparable(cell: str) -> str:
    """The text without what a spreadsheet may change as it saves, or what differs among identical responses."""
    text = "".join(filter(str.isprintable, normalise(cell).replace(" ", "")))
    return text[:1000] or marking_workbook.BLANK


def _match(rows: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """Each row's answer_id, or in `detail` why it has none. A code counts only beside its own answer."""
    facts = answers.assign(item=answers["item_id"].str.strip()).reset_index()
    by_code = {row.code: (row.answer_id, (row.item, row.text)) for row in facts.itertuples()}
    distinct = facts.drop_duplicates(["item", "text"], keep=False)
    by_text = {(row.item, row.text): row.answer_id for row in distinct.itertuples()}
    found = []
    for code, item_id, response in zip(rows["code"], rows["item_id"], rows["response"], strict=True):
        code, seen = code.strip().upper(), (item_id.strip(), _comparable(response))
        answer_id, meant = by_code.get(code, (None, None))
        if seen == meant:
            found.append((answer_id, ""))
        elif meant:
            found.append((None, "The item or answer was edited, or sorted apart from its code. Put it back."))
        elif not code and response.strip() and seen in by_text:
            found.append((by_text[seen], ""))
        else:
            found.append((None, "This is not an answer of this sitting. Delete the row."))
    return pd.DataFrame(found, rows.index, ["answer_id", "detail"]).astype(
        {"answer_id": float, "detail": "str"}
    )


def _number(typed: str) -> float:
    return float(typed.replace(",", ".")) if _NUMBER.fullmatch(typed) else math.nan


def _problem(row: dict[Any, Any], scores_given: pd.Series) -> str:
    """Why a row cannot be used; empty if it is sound, or if nothing was typed on it."""
    if not row["typed"]:
        return row["detail"] if row["comment"] else ""
    if row["detail"]:
        return row["detail"]
    if math.isnan(row["score"]):
        return f"This is not a score. Type a number from 0 to {row['full_marks']:g}, such as 0.5."
    if row["score"] > row["full_marks"]:
        return f"Full marks are {row['full_marks']:g}. Give less, or raise them on the Results page."
    if scores_given[row["answer_id"]] > 1:
        return "Another row gives this answer a different score. Keep one of them."
    return ""
