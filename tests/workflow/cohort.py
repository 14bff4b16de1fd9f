"""Five examinees whose totals can be worked by hand: 3, 2, 1, 0, and 2 with one response unmatched."""

import pandas as pd

from grading.policy.thresholds import Thresholds
from grading.store import marks
from grading.store.database.transactions import reading
from grading.store.marks import Kind
from grading.workflow.exams import exams
from grading.workflow.marking import audit, decisions
from grading.workflow.policies import thresholds
from grading.workflow.results import standings
from tests.support import keys
from tests.support.exams import HEADER, make_exam, train_here

WROTE = {
    "A": ["insulin", "lv", "yes"],
    "B": ["insulin", "lv", "no"],
    "C": ["insulin", "aorta", "no"],
    "D": ["aspirin", "aorta", "no"],
    "007": ["INSULIN", "left side", "yes"],
}
KEY = pd.DataFrame(
    {
        "item_id": ["Q1", "Q1", "Q2", "Q2", "Q3", "Q3"],
        "question": "",
        "response": ["insulin", "aspirin", "lv", "aorta", "yes", "no"],
        "score": [1.0, 0.0] * 3,
    }
)


def csv_of(wrote):
    return HEADER + "".join(
        f"{who},Q{number},{text},\n" for who, texts in wrote.items() for number, text in enumerate(texts, 1)
    )


def unscored(wrote=WROTE):
    exam = make_exam(text=csv_of(wrote))
    return exam, exams.sittings(exam)[0]


def keyed(wrote=WROTE):
    """Scored by exact match against the key."""
    exam, sitting = unscored(wrote)
    keys.replace_key(exam, KEY)
    thresholds.save_policy(train_here(exam, None, "exact"), Thresholds(1), [sitting.id], "Staff")
    return exam, exams.sittings(exam)[0]


def modelled(wrote=WROTE):
    """The same scores, from a model alone. Unlike exact matches of a key, they may need checking."""
    exam, sitting = keyed(wrote)
    keys.replace_key(exam, KEY.head(0))
    return exam, sitting


def row(sitting, examinee, item):
    return standings.current(sitting).rows.set_index(["examinee_id", "item_id"]).loc[examinee, item]


def answer(sitting, text):
    rows = standings.current(sitting).rows
    return int(rows.loc[rows["response"] == text, "answer_id"].iloc[0])


def give(sitting, text, score, kind=Kind.MARK, who="First", why=""):
    decisions.decide(sitting, [answer(sitting, text)], kind, score, who=who, why=why)


def undo(sitting, who="First"):
    decisions.undo(sitting, decisions.last_step(sitting, who), who)


def made(sitting):
    with reading() as db:
        return marks.decisions(db, sitting)


def totals_of(now):
    return [None if pd.isna(total) else total for total in now.totals["total"]]


def audit_mark(shown, text, score, **facts):
    """A score given on Audit to the first card with this text, on a page that was drawn from the scores `shown`."""
    card = audit.cards(shown, audit.Filter(text=text)).iloc[0]
    answer_id, proposed = int(card["answer_id"]), audit.proposal(card)
    return audit.give_mark(shown.sitting, answer_id, score, proposed=proposed, seen=shown.seen, **facts)
