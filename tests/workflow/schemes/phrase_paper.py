"""A small paper with a list, a calculation and a whole answer, and a marker's ways with its phrases."""

import pandas as pd

from grading import files
from grading.files.scheme import read_scheme
from grading.store import schemes
from grading.store.database.transactions import reading
from grading.workflow.exams import exams
from grading.workflow.marking import dealing, suggestions
from grading.workflow.marking.desk import open_desk
from grading.workflow.marking.tasks import Task
from grading.workflow.results import standings
from grading.workflow.schemes import phrases
from tests.support import keys
from tests.support.exams import HEADER, make_exam

SCHEME = """item_id,point,response,score,max_score,tolerance,critical,note
Causes,gallstones,gallstones,1,2,,False,Not "stones" alone
Causes,alcohol,alcohol,1,2,,False,
Causes,trauma,trauma,1,2,,False,
Gap,,12,1,1,1,False,
Drug,,calcium gluconate,1,1,,False,
Drug,,potassium chloride,0,1,,True,
"""
WROTE = {
    "Causes": [
        "booze, trauma",
        "gallstones, booze",
        "booze",
        "gallstones, stress",
        "trauma, stress",
        "alcohol, trauma",
    ],
    "Gap": ["12 mmol/L", "12.5 mmol/L", "40 mmol/L", "12", "12", "12"],
    "Drug": ["calcium gluconate", "banana smoothie", "banana smoothie now", *["calcium gluconate"] * 3],
}


def sat(wrote=WROTE, scheme=SCHEME):
    rows = [f'E{n},{item},"{text}",\n' for item, texts in wrote.items() for n, text in enumerate(texts)]
    exam = make_exam(text=HEADER + "".join(rows))
    set_scheme(exam, scheme)
    return exam, exams.sittings(exam)[0]


def set_scheme(exam, scheme):
    keys.replace_key(exam, read_scheme(files.read_table("scheme.csv", scheme.encode())).rows)


def scheme_of(sitting):
    with reading() as db:
        return schemes.rows(db, sitting.exam_id)


def scores_of(sitting, item_id):
    rows = standings.current(sitting).rows
    return [None if pd.isna(score) else score for score in rows.loc[rows["item_id"] == item_id, "score"]]


def card_for(sitting, who="First", item_id="Causes", task=Task.MARK):
    desk = open_desk(sitting, who)
    waiting = desk.waiting(task)
    return dealing.take_card(desk, waiting[waiting["item_id"] == item_id], suggestions.NONE)


def phrase(sitting, text, item_id="Causes"):
    return next(each for each in open_desk(sitting, "First").open_phrases(item_id) if each.text == text)


def say(sitting, about, verdict, who="First", item_id="Causes"):
    return phrases.decide(sitting, item_id, [(about, verdict)], who=who)
