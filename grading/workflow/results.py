"""The tables that leave the product: a score for each response, and a total for each examinee."""

import re

import pandas as pd

from grading.policy.thresholds import MATCHED, UNMATCHED
from grading.predictions import Evidence
from grading.store.exams import Exam, Sitting
from grading.workflow import scores
from grading.workflow.batch import SCORE_COLUMNS


def response_table(sitting: Sitting) -> pd.DataFrame:
    """The `score` command's columns, then the nearest reference's mark, who marked it, and the policy."""
    current = scores.current(sitting, with_evidence=True)
    rows = current.rows
    nearest = {text: Evidence.from_json(text).neighbours[:1] for text in rows["evidence"].dropna().unique()}
    return rows[SCORE_COLUMNS].assign(
        nearest_mark=rows["evidence"].map({text: found[0].score for text, found in nearest.items() if found}),
        marked_by=rows["who"],
        marked_at=pd.to_datetime(rows["decided_at"]).dt.strftime("%Y-%m-%d %H:%M:%S UTC"),
        policy=current.policy.label if current.policy else "",
    )


def totals(rows: pd.DataFrame) -> pd.DataFrame:
    """One row an examinee, from responses with examinee_id, item_id, status and score.

    `total` stays empty while any response is unmatched, so that no gradebook takes one for a zero.
    Where an examinee answered an item more than once, the last response in the file counts.
    """
    counted = rows.drop_duplicates(["examinee_id", "item_id"], keep="last")
    flags = pd.DataFrame(
        {
            "points_so_far": counted["score"],
            "items": 1,
            "unmatched": counted["status"] == UNMATCHED,
            "scored_by_machine": counted["status"] == MATCHED,
            "marked_by_people": counted["status"] == scores.MARKED,
        }
    )
    table = flags.groupby(counted["examinee_id"], sort=False).sum()
    # Sums such as 0.1 + 0.2 would otherwise show their binary remainder.
    table["points_so_far"] = table["points_so_far"].round(9)
    complete = table["unmatched"] == 0
    table.insert(0, "status", complete.map({True: "complete", False: "incomplete"}))
    table.insert(0, "total", table["points_so_far"].where(complete))
    repeats = rows.groupby("examinee_id").size().reindex(table.index) > table["items"]
    table["note"] = repeats.map(
        {True: "Answered an item more than once; the last response counts.", False: ""}
    )
    return table.reset_index()


def file_name(exam: Exam, sitting: Sitting, ending: str) -> str:
    """Only letters and digits of the user's names, since this goes into a header and onto a disk."""
    return "-".join([*re.findall(r"[^\W_]+", f"{exam.name[:40]} {sitting.name[:40]}"), ending]).lower()
