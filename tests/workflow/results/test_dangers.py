"""Dangerous answers, from the scheme's flag to the board's list."""

import pandas as pd
import pytest

from grading.common.errors import UserError
from grading.store import history, marks, schemes
from grading.store import releases as stored
from grading.store.database.transactions import reading, writing
from grading.workflow.exams.next_steps import NextStep, next_step
from grading.workflow.marking.desk import open_desk
from grading.workflow.marking.tasks import Task
from grading.workflow.results import (
    appeals,
    board,
    danger_rulings,
    releases,
    result_tables,
    scores,
    standings,
    summary,
)
from tests.workflow import cohort

WROTE = {"Zed1": ["insulin and potassium"], "Amy2": ["insulin and potassium"], "Bob3": ["aspirin"]} | {
    f"E{n:02}": ["insulin"] for n in range(10)
}
SCHEME = pd.DataFrame(
    {
        "item_id": "Q1",
        "question": "",
        "point": ["insulin", "", ""],
        "response": ["insulin", "potassium", "aspirin"],
        "score": [1.0, 0.0, 0.0],
        "critical": [False, True, False],
    }
)
BOTH = "insulin and potassium"


def set_scheme(exam, rows):
    with writing() as db:
        schemes.replace(db, exam.id, rows)
        history.add(db, exam.id, "Staff", history.Action.KEY)


@pytest.fixture
def flagged(home):
    exam, sitting = cohort.unscored(WROTE)
    set_scheme(exam, SCHEME)
    return exam, sitting


def confirm(sitting, text=BOTH, critical="potassium", **options):
    danger_rulings.confirm(sitting, cohort.answer(sitting, text), critical, who="First", **options)


def waiting(sitting):
    return open_desk(sitting, "First").waiting(Task.ADJUDICATE)["response"].tolist()


def release(sitting, **options):
    return releases.release(sitting, waiver="Formative", **options)


def test_no_waiver_releases_an_unconfirmed_flag(flagged):
    exam, sitting = flagged
    assert (waiting(sitting), next_step(exam)[0]) == ([BOTH], NextStep.SET_PASS_MARK)
    with pytest.raises(UserError, match="confirm or dismiss 1 answer flagged as dangerous"):
        release(sitting)
    assert b"yet to confirm or dismiss 2 more flagged responses" in board.report(standings.current(sitting))


def test_confirming_scores_zero_and_is_undone_in_one_step(flagged):
    _, sitting = flagged
    confirm(sitting)
    assert (waiting(sitting), cohort.row(sitting, "Zed1", "Q1")["mark"]) == ([], 0)
    cohort.undo(sitting)
    assert waiting(sitting) == [BOTH]
    assert pd.isna(cohort.row(sitting, "Zed1", "Q1")["mark"])


def test_a_marked_answer_is_flagged_too_and_keeps_its_mark(flagged):
    _, sitting = flagged
    cohort.give(sitting, BOTH, 1, who="Second")
    assert waiting(sitting) == [BOTH]
    confirm(sitting)
    assert cohort.row(sitting, "Zed1", "Q1")[["score", "is_confirmed"]].tolist() == [1, True]


def test_credit_on_audit_changes_the_score_and_not_the_ruling(flagged):
    _, sitting = flagged
    confirm(sitting)
    cohort.audit_mark(scores.for_audit(sitting), BOTH, 1, who="First")
    listed = board.gather(standings.current(sitting)).dangers.listed
    assert [(row.examinee_id, row.score) for row in listed] == [("Amy2", 1), ("Zed1", 1)]


def test_dismissing_gives_a_mark_and_lists_nothing(flagged):
    _, sitting = flagged
    with pytest.raises(UserError, match="full marks"):
        danger_rulings.dismiss(sitting, cohort.answer(sitting, BOTH), "potassium", 7, who="First")
    danger_rulings.dismiss(sitting, cohort.answer(sitting, BOTH), "potassium", 1, who="First")
    shown = standings.released(sitting, release(sitting))
    assert result_tables.response_table(shown).loc[0, ["score", "critical"]].tolist() == [1, ""]
    assert b"Dangerous answers" not in board.report(shown)


def test_a_ruling_made_without_seeing_a_colleagues_is_refused(flagged):
    _, sitting = flagged
    with reading() as db:
        seen = marks.latest_id(db)
    danger_rulings.dismiss(sitting, cohort.answer(sitting, BOTH), "potassium", 1, who="Second")
    with pytest.raises(UserError, match="Second recorded a dismissal of danger"):
        confirm(sitting, seen=seen)


def test_a_new_scheme_row_raises_new_flags_and_changes_no_release(flagged):
    exam, sitting = flagged
    confirm(sitting)
    first = release(sitting)
    assert next_step(exam)[0] is NextStep.SEE_RELEASE
    set_scheme(exam, SCHEME.assign(critical=[False, True, True]))
    assert (waiting(sitting), next_step(exam)[0]) == (["aspirin"], NextStep.SET_PASS_MARK)
    assert standings.released(sitting, first).rows["critical"].tolist()[:3] == ["potassium", "potassium", ""]
    with reading() as db:
        assert stored.table(db, first, "key")["critical"].tolist() == [False, True, False]


def test_the_board_gets_the_list_and_a_viewer_only_the_count(flagged):
    _, sitting = flagged
    confirm(sitting)
    shown = standings.released(sitting, release(sitting))
    table = result_tables.response_table(shown)
    assert list(table)[-3:] == ["counts_in_total", "points", "critical"]
    assert table.loc[3, ["points", "critical"]].tolist() == ["insulin", ""]
    report, for_viewers = board.report(shown).decode(), summary.report(sitting, released=True).decode()
    assert 0 < report.index("Amy2") < report.index("Zed1")
    assert "only people's marks count" not in report
    assert "The machine scored nothing" not in report
    assert "confirmed 2 of the 13 responses" in for_viewers
    assert not any(secret in for_viewers for secret in ("Amy2", "Zed1", BOTH))


def test_an_appeal_keeps_the_flag_unless_it_finds_no_danger(flagged):
    _, sitting = flagged
    confirm(sitting)
    zed, amy = (int(cohort.row(sitting, name, "Q1")["response_id"]) for name in ("Zed1", "Amy2"))
    second = appeals.decide(sitting, release(sitting), zed, 1, why="Partly right")
    third = appeals.decide(sitting, second, amy, 1, why="Misread", not_dangerous=True)
    shown, now = standings.released(sitting, third), standings.current(sitting)
    assert shown.rows["critical"].tolist()[:2] == ["potassium", ""]
    assert releases.is_unchanged(shown, now)
