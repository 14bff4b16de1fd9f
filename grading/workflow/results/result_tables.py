"""The tables that leave the product: scores by response, totals by examinee, the two crossed, and the history."""

import re
from itertools import pairwise

import pandas as pd
import scipy  # It loads `sparse` on first use, and so not at the start.

from grading.common.cache import derived
from grading.evaluation import attempts
from grading.evaluation.totals import COUNTS
from grading.policy.thresholds import MATCHED
from grading.store import evidence, history
from grading.store.database.transactions import reading
from grading.store.exams import Exam, Sitting
from grading.workflow.access.rights import Role, needs, open_to_all
from grading.workflow.models.batch import SCORE_COLUMNS
from grading.workflow.results import scores
from grading.workflow.results.standings import Standings

TOPIC_PREFIX = "topic: "
"""It keeps a topic that is called "total", or starts with "=", from being taken for anything else."""
_TIME = "%Y-%m-%d %H:%M:%S UTC"
_HISTORY = ["who", "action", "sitting", "item_id", "response", "examinee_id", "score", "detail", "why"]


@needs(Role.ADMINISTRATOR)
def sheets(now: Standings) -> dict[str, pd.DataFrame]:
    """The sheets of the Excel download, by name."""
    found = {"Scores": response_table(now), "Totals": totals(now), "Examinees by items": wide_table(now)}
    return found | ({"Topics": topic_table(now)} if len(now.topics.cohort) else {})


@needs(Role.ADMINISTRATOR)
def response_table(now: Standings) -> pd.DataFrame:
    """The `score` command's columns, then the nearest reference's mark, who marked it, the policy and the points."""
    with reading() as db:
        nearest = evidence.nearest_marks(db, now.policy.model.id if now.policy else None)
    rows = now.rows
    return rows[SCORE_COLUMNS].assign(
        nearest_mark=rows["answer_id"].map(nearest).where(rows["nearest_similarity"].notna()),
        marked_by=rows["who"],
        marked_at=rows["decided_at"].dropna().dt.strftime(_TIME),
        policy=now.policy.label if now.policy else "",
        counts_in_total=rows["counts"].map({True: "yes", False: "no"}),
        points=rows["points"],
        critical=rows["critical"],
    )


@needs(Role.ADMINISTRATOR)
@derived
def totals(now: Standings) -> pd.DataFrame:
    """`Standings.totals`, with what each rests on, and then a column for each topic."""
    rows, table = now.rows, now.totals.set_index("examinee_id")
    flags = pd.DataFrame(
        {
            "items": rows["counts"],
            "scored_by_machine": rows["counts"] & (rows["status"] == MATCHED),
            "marked_by_people": rows["counts"] & (rows["status"] == scores.MARKED),
            "repeats": ~rows["is_chosen"],
        }
    )
    table = table.join(flags.groupby(rows["examinee_id"]).sum())
    table.insert(1, "status", table["total"].notna().map({True: "complete", False: "incomplete"}))
    repeated = table.pop("repeats") > 0
    note = f"Answered more than once; the {now.standard.attempt} attempt counts."
    table["note"], table["out_of"] = repeated.map({True: note, False: ""}), table.pop("out_of")
    return table.join(now.topics.by_examinee.add_prefix(TOPIC_PREFIX)).reset_index()


@needs(Role.ADMINISTRATOR)
def topic_table(now: Standings) -> pd.DataFrame:
    """The cohort's figures for each topic."""
    names = {"possible": "full_marks", "deviation": "standard_deviation", "sem": "standard_error"}
    return now.topics.cohort.rename(columns=names).reset_index()


@needs(Role.ADMINISTRATOR)
def wide_table(now: Standings) -> pd.DataFrame:
    """One row an examinee and one column an item, with unweighted scores. Where there is none, it is empty.

    The items' columns are sparse, since each examinee may have only a few items from a large bank.
    """
    last = attempts.chosen(now.rows)
    people, items = now.totals.reset_index(drop=True), now.items
    row = pd.Index(people["examinee_id"]).get_indexer(last["examinee_id"])
    column = pd.Index(items["item_id"]).get_indexer(last["item_id"])
    cells = scipy.sparse.csc_array((last["score"].to_numpy(), (row, column)), (len(people), len(items)))
    titles = items["item_id"].where(
        items["treatment"] == COUNTS, items["item_id"] + " (" + items["treatment"] + ")"
    )
    ends = people[["total", "unmatched"]].rename(columns={"unmatched": "needing_a_human"})
    # `DataFrame.sparse.from_spmatrix` would read a cell that is not stored as 0.
    spans = (slice(*span) for span in pairwise(cells.indptr))
    columns = [
        pd.arrays.SparseArray.from_indices(cells.data[at], cells.indices[at], len(people)) for at in spans
    ]
    by_item = pd.DataFrame(dict(enumerate(columns)), people.index).set_axis(titles.tolist(), axis="columns")
    return pd.concat([people["examinee_id"], by_item, ends], axis="columns")


@needs(Role.ADMINISTRATOR)
def history_table(
    exam_id: int, *, answer_ids: list[int] | None = None, most: int | None = None
) -> pd.DataFrame:
    """The history, newest first. A decision on an answer names no examinee, since it covers all who wrote it."""
    with reading() as db:
        lines = history.lines(db, exam_id, answer_ids=answer_ids, most=most)
    return pd.DataFrame({"when": lines["created_at"].dt.strftime(_TIME)}).join(lines[_HISTORY])


@open_to_all
def file_name(exam: Exam, sitting: Sitting, ending: str) -> str:
    """The name keeps only the letters and digits that the user typed, since it goes into a header and onto a disk."""
    return "-".join([*re.findall(r"[^\W_]+", f"{exam.name[:40]} {sitting.name[:40]}"), ending]).lower()
