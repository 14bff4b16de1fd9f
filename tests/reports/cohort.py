"""A sitting in two groups, whose every figure can be counted by hand."""

import csv
import io

from grading.common import paths
from grading.common.progress import silent
from grading.policy.thresholds import Thresholds
from grading.store.marks import Kind
from grading.workflow.exams import exams
from grading.workflow.marking import blind_check, decisions
from grading.workflow.models import tasks
from grading.workflow.policies import thresholds
from grading.workflow.results import standings
from tests.support.exams import add_sitting, store_result, train_here


def cohort_csv(*, marked=True, north="North", south="South", attribute="campus", wrong="aorta"):
    """20 examinees a campus. On Q1, people refuse "insulin" from 5 in the north, which the machine credits.

    On Q2, 4 in the south give something new, which people refuse. Totals: 13 of 0, 9 of 1 and 18 of 2, if marked.
    """
    rows = [["examinee_id", "item_id", "response", "score", attribute, "name"]]
    for number in range(40):
        place, able = number % 20, number % 20 < 14 - number // 20
        first = ("insulin", int(number >= 5)) if able else ("aspirin", 0)
        second = ("left ventricle", 1) if able else (wrong, 0)
        if number >= 20 and place < 4:
            second = (f"no idea, says C{number:02}", 0)
        for item_id, (response, mark) in [("Q1", first), ("Q2", second)]:
            campus = north if number < 20 else south
            rows.append(
                [f"C{number:02}", item_id, response, mark if marked else "", campus, f"Name {number}"]
            )
    written = io.StringIO()
    csv.writer(written).writerows(rows)
    return written.getvalue()


def under_policy(exam, text):
    """Scored on identical answers only, by a model that has not seen this sitting."""
    model = train_here(exam, None, "exact")
    sitting = add_sitting(exam, text)
    finish = tasks.score(paths.folder("scratch"), silent, model_id=model.id)
    store_result(finish)
    thresholds.save_policy(model, Thresholds(1), [sitting.id], "Staff")
    return exams.sittings(exam)[-1]


def check_sample(sitting, mark_of):
    """Draw the blind sample, and mark all of it."""
    blind_check.draw(sitting, 0.05)
    waiting = blind_check.check_of(standings.current(sitting)).waiting
    for row in waiting.drop_duplicates("answer_id").itertuples():
        decisions.decide(sitting, [row.answer_id], Kind.CHECK, mark_of(row), who="Physician")
