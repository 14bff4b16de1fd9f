"""One attempt counts, out of the items that were presented. Each examinee gets two items from a bank of three."""

import pandas as pd
import pytest

from grading.workflow.exams import exams, merges, reuse
from grading.workflow.feedback import handouts
from grading.workflow.feedback.disclosure import Disclosure
from grading.workflow.office import erasures
from grading.workflow.results import releases, standings
from tests.files.systems import read

HEADER = "name,id,section,submitted,51: Drug?,1.0,52: Side?,1.0,53: Dose?,1.0,n correct\n"
EARLY = "Jo,7,A,2026-03-03 09:00:00 UTC,insulin,1,left,0,,,1\n"
BEST = "Jo,7,A,2026-03-03 10:00:00 UTC,insulin,1,,,10 units,1,2\n"
LATE = "Jo,7,A,2026-03-03 11:00:00 UTC,,,neither,0,1 litre,0,0\n"
OTHER = "Al,8,A,2026-03-03 09:30:00 UTC,insulin,1,right,1,,,2\n"


def stored(*lines):
    exams.create_exam("Bank", read(HEADER + "".join(lines)), sitting_name="First", file_name="canvas.csv")
    (exam,) = exams.all_exams()
    return exam, exams.sittings(exam)[0]


def totals(shown):
    return sorted(shown.totals[["total", "out_of"]].to_numpy().tolist())


@pytest.mark.parametrize(("rule", "total"), [("first", 1), ("best", 2), ("last", 0)])
def test_the_chosen_attempt_counts_whole_and_an_erasure_does_not_change_which(rule, total):
    exam, sitting = stored(LATE, OTHER, BEST, EARLY)
    standings.change_standard(sitting, attempt=rule)
    assert totals(standings.current(sitting)) == [[total, 2], [2, 2]]
    erasures.erase_examinee(exam, "7")
    assert totals(standings.current(sitting)) == [[total, 2], [2, 2]]


@pytest.mark.parametrize(("rule", "given"), [("first", [2, 2, 0]), ("best", [2, 1, 1]), ("last", [1, 2, 1])])
def test_the_difficulty_of_an_item_on_offer_rests_on_the_attempts_that_count(rule, given):
    exam, sitting = stored(LATE, OTHER, BEST, EARLY)
    standings.change_standard(sitting, attempt=rule)
    assert reuse.items_on_offer(exam).sort_values("item_id")["responses"].tolist() == given


@pytest.mark.parametrize("rule", ["first", "best", "last"])
def test_totals_by_number_are_those_by_name_when_the_responses_change(rule):
    _, sitting = stored(LATE, OTHER)
    standings.change_standard(sitting, attempt=rule, weights={"52": 3})
    upload = read(HEADER + BEST + EARLY + OTHER.replace("Al,8", "Bo,6"))
    merges.merge(sitting, upload, merges.compare(sitting, upload), add_attempts=True)
    now = standings.current(sitting)
    by_name = now.with_rows(now.rows)
    pd.testing.assert_frame_equal(now.rows, by_name.rows)
    pd.testing.assert_frame_equal(now.totals, by_name.totals)


def test_an_attempt_that_could_be_the_best_waits_for_its_marks():
    _, sitting = stored("Jo,7,A,2026-03-03 08:00:00 UTC,insulin,1,,,some,,1\n", EARLY, OTHER)
    standings.change_standard(sitting, attempt="best")
    theirs = standings.current(sitting).totals.set_index("examinee_id").loc["7"]
    assert pd.isna(theirs["total"]) and (theirs["lowest"], theirs["highest"]) == (1, 2)


def test_an_item_is_credited_and_shown_only_to_those_who_were_given_it():
    _, sitting = stored(BEST, OTHER)
    standings.change_standard(sitting, treatments={"53": "credited to all"}, pass_mark=1)
    released = standings.released(sitting, releases.release(sitting))
    assert totals(released) == [[2, 2], [2, 2]]
    letters = handouts.mail_merge(released, Disclosure(questions=True)).set_index("examinee_id")
    assert "Dose?" in letters.loc["7"].tolist() and "Dose?" not in letters.loc["8"].tolist()


@pytest.mark.parametrize(("add_attempts", "total"), [(False, 1), (True, 2)])
def test_a_later_file_adds_a_whole_attempt_or_none_of_it(add_attempts, total):
    _, sitting = stored(EARLY)
    upload = read(HEADER + BEST + OTHER + EARLY)
    merges.merge(sitting, upload, merges.compare(sitting, upload), add_attempts=add_attempts)
    assert totals(standings.current(sitting)) == [[total, 2], [2, 2]]


def test_a_table_that_leaves_out_blanks_is_no_question_bank():
    exams.create_exam(
        "Paper",
        read("Student,Item,Answer,Score\n7,Q1,a,1\n7,Q2,b,1\n8,Q1,a,1\n"),
        sitting_name="First",
        file_name="a.csv",
    )
    assert totals(standings.current(exams.sittings(exams.all_exams()[0])[0])) == [[1, 2], [2, 2]]
