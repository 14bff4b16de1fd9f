"""The Results page, from open results to a release, an appeal and a second release."""

import re

import pytest
from streamlit.testing.v1 import AppTest

from grading.common.errors import UserError
from grading.policy.thresholds import Thresholds
from grading.store.marks import Kind
from grading.ui.common import navigation
from grading.workflow.exams import exams
from grading.workflow.marking import decisions
from grading.workflow.policies import thresholds
from grading.workflow.results import board, releases, standings, summary
from tests.support import keys
from tests.support.exams import HEADER, add_sitting, make_exam, train_here
from tests.workflow import cohort

NEW = HEADER + (
    "N1,Q1,insulin,\nN1,Q2,left ventricle,\nN2,Q1,insulin,\nN2,Q2,aorta,\nN3,Q1,aspirin,\nN3,Q2,<b>zzz</b>,\n"
)


@pytest.fixture(autouse=True)
def on_results(monkeypatch):
    monkeypatch.setattr(navigation, "HOME", navigation.RESULTS)


@pytest.fixture
def sitting():
    """The machine gives N1 2 and N2 1. N3 has 0 and a response that needs a human."""
    exam = make_exam()
    new = add_sitting(exam, NEW)
    thresholds.save_policy(train_here(exam, None, "exact"), Thresholds(1), [new.id], "Marker")
    return exams.sittings(exam)[-1]


def mark(sitting, response, score):
    rows = standings.current(sitting).rows
    answer_ids = rows.loc[rows["response"] == response, "answer_id"].unique().tolist()
    decisions.decide(sitting, answer_ids, Kind.OVERRULE, score, who="Marker")


@pytest.fixture
def released(sitting):
    mark(sitting, "<b>zzz</b>", 0)
    mark(sitting, "aspirin", 0)
    standings.change_standard(sitting, pass_mark=0.5, margin=0)
    releases.release(sitting)
    return sitting


def opened(tab, **query):
    app = AppTest.from_string("from app import main\nmain()", default_timeout=60)
    app.query_params.update(query | {"tab": tab})
    return rerun(app)


def rerun(app):
    app.run()
    assert not app.exception
    return app


def words(app):
    return " ".join(element.proto.body for element in [*app.get("html"), *app.header])


def widget(app, label):
    (found,) = (
        w for w in [*app.button, *app.text_input, *app.number_input, *app.checkbox] if label in w.label
    )
    return found


def press(app, label, typed=()):
    for name, value in dict(typed).items():
        widget(app, name).set_value(value)
    widget(app, label).click()
    return words(rerun(app))


def test_an_open_total_shows_its_range_and_is_no_zero(sitting):
    standings.change_standard(sitting, pass_mark=1)
    app = opened("Totals")
    row = app.dataframe[0].value.set_index("examinee_id").loc["N3"]
    assert row.isna()["total"]
    assert row[["lowest", "highest", "result"]].tolist() == [0, 1, "open"]
    assert "2 pass, 0 fail, 1 open" in words(app)


def test_a_pass_mark_is_previewed_and_applied_only_with_a_reason(sitting):
    app = opened("Pass mark and items")
    widget(app, "Pass mark").set_value(2.0)
    assert "2 from no result to fail" in words(rerun(app))
    assert "needs a reason" in press(app, "Apply the change")
    assert standings.current(sitting).standard.pass_mark is None
    press(app, "Apply the change", {"Reason for the change": "Set by the panel"})
    assert standings.current(sitting).standard.pass_mark == 2
    assert opened("History").dataframe[0].value["why"].iloc[0] == "Set by the panel"


def test_an_unmatched_response_cannot_be_waived(sitting):
    app = opened("Release")
    assert "must still mark 1 response" in words(app)
    assert widget(app, "Release the results").disabled
    assert not app.checkbox


def test_a_waiver_needs_a_reason_and_is_shown_with_the_release(sitting):
    mark(sitting, "<b>zzz</b>", 0)
    standings.change_standard(sitting, pass_mark=2, margin=0)
    app = opened("Release")
    assert "take no account of 1 change" in words(app)
    assert widget(app, "Release the results").disabled
    widget(app, "formative").check()
    assert "A waiver needs a reason" in press(rerun(app), "Release the results")
    assert releases.all_releases(sitting) == []
    assert "Release 1 is made" in press(app, "Release the results", {"Reason for the waiver": "<i>Mock"})
    assert "waived: &lt;i&gt;Mock" in words(opened("Totals"))


def test_a_later_mark_leaves_the_release_and_needs_a_reason_to_replace_it(released):
    assert "it still stands" in words(opened("Release", release="0"))
    assert "have changed since" not in words(opened("Release"))
    mark(released, "<b>zzz</b>", 1)
    assert opened("Totals").dataframe[0].value["total"].tolist() == [2, 1, 0]
    assert opened("Totals", release="0").dataframe[0].value["total"].tolist() == [2, 1, 1]
    app = opened("Release")
    assert "1 score, 1 total and 1 result (1 from fail to pass)" in press(app, "Review and release again")
    assert "Type the reason" in press(app, "Release the results")
    assert "Release 2 is made" in press(app, "Release the results", {"Reason for the new": "Marked again"})


def test_an_appeal_makes_a_second_release_and_keeps_the_first(released):
    app = opened("Appeal", examinee="n3")
    assert "N3 has 0 of 2: a fail" in words(app)
    assert "no new score" in press(app, "Change the mark")
    assert "needs a reason" in press(app, "Change the mark", {"New score": 1.0})
    page = press(app, "Change the mark", {"Why the mark changes": "Accepted by the board"})
    assert "N3 has 1 of 2: a pass" in page
    assert "1 from fail to pass" in page
    assert "0 fail." in words(opened("Totals"))
    first = opened("Totals", release=str(releases.all_releases(released)[-1].id))
    assert "Release 2 has replaced this one" in words(first)
    assert first.dataframe[0].value["result"].tolist() == ["pass", "pass", "fail"]


def test_an_appeal_shows_the_evidence_of_the_release_and_not_of_today(released):
    exam = exams.all_exams()[0]
    thresholds.save_policy(train_here(exam, None, "majority"), Thresholds(1), [released.id], "Marker")
    assert "The reason" in words(opened("Appeal", examinee="N1"))
    marked_by_a_person = words(opened("Appeal", examinee="N3"))
    assert "Closest" in marked_by_a_person
    assert "The reason" not in marked_by_a_person
    assert "no examinee “&lt;N9”" in words(opened("Appeal", examinee="<N9"))


def test_a_sitting_marked_by_people_alone_is_released_and_appealed():
    make_exam()
    assert "Make a release first" in words(opened("Appeal"))
    standings.change_standard(exams.sittings(exams.all_exams()[0])[0], pass_mark=1)
    assert "Release 1 is made" in press(opened("Release"), "Release the results")
    assert "Marked in the uploaded file" in words(opened("Appeal", examinee="E00"))


def test_the_scores_tab_leaves_an_unmatched_score_empty(sitting):
    rows = opened("Scores by response").dataframe[0].value
    assert rows.loc[rows["score"].isna(), "status"].tolist() == ["Needs a human"]


def test_differences_count_a_total_that_is_completed_and_say_when_there_are_none(sitting):
    before = standings.current(sitting)
    assert standings.differences(before, before).summary == "No score, total or result changes."
    mark(sitting, "<b>zzz</b>", 0)
    changes = standings.differences(before, standings.current(sitting))
    assert changes.summary == "Differences: 1 score, 1 total and 0 results."


def test_second_marks_still_due_are_a_warning_and_go_into_the_history():
    sitting = exams.sittings(make_exam(text=HEADER + "A,Q1,insulin,1\nB,Q1,insulin,1\nC,Q1,aspirin,0\n"))[0]
    standings.change_standard(sitting, pass_mark=1)
    assert "Ready to release" in words(opened("Release"))
    standings.change_standard(sitting, second_share=1)
    app = opened("Release")
    assert "a second mark still due on 2 answers" in words(app)
    assert "Ready to release" not in words(app)
    assert "Release 1 is made" in press(app, "Release the results")
    assert "still due on 2 answers" in opened("History").dataframe[0].value["detail"].iloc[0]


def test_a_mark_won_on_appeal_is_not_shown_as_a_doubt(released):
    app = opened("Appeal", examinee="N3")
    page = press(app, "Change the mark", {"New score": 1.0, "Why the mark changes": "Upheld"})
    assert "The machine gives 0." in page
    assert "Check:" not in page


def test_the_first_release_keeps_its_reason():
    sitting = exams.sittings(make_exam())[0]
    standings.change_standard(sitting, pass_mark=1)
    press(opened("Release"), "Release the results", {"Reason for the release": "Board of 3 June"})
    assert releases.all_releases(sitting)[0].why == "Board of 3 June"


CHANGES = {
    "changed the standard (pass mark: 0.5 to 0.25)": lambda s: standings.change_standard(s, pass_mark=0.25),
    "Marker marked 1 answer (Q2)": lambda s: mark(s, "aorta", 1),
    "changed the key (Q1)": lambda s: keys.replace_key(exams.all_exams()[0], cohort.KEY.head(1)),
    "applied a policy (Policy 2": lambda s: thresholds.save_policy(
        standings.current(s).policy.model, Thresholds(0.9), [s.id], "Marker"
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_release_is_refused_once_if_a_colleague_changed_what_was_on_screen(sitting, change):
    mark(sitting, "<b>zzz</b>", 0)
    mark(sitting, "aspirin", 0)
    standings.change_standard(sitting, pass_mark=0.5, margin=0)
    app = opened("Release")
    CHANGES[change](sitting)
    assert change in press(app, "Release the results")
    assert releases.all_releases(sitting) == []
    assert "Release 1 is made" in press(app, "Release the results")


def test_only_work_on_its_own_answers_holds_up_a_sittings_release(sitting):
    other = add_sitting(exams.all_exams()[0], HEADER + "Z,Q1,elsewhere,\nZ,Q2,aorta,\n", name="Resits")
    mark(sitting, "<b>zzz</b>", 0)
    mark(sitting, "aspirin", 0)
    standings.change_standard(sitting, pass_mark=0.5, margin=0)
    app = opened("Release", sitting=str(sitting.id))
    mark(other, "aorta", 1)
    assert "marked 1 answer (Q2)" in press(app, "Release the results")
    mark(other, "elsewhere", 1)
    standings.change_standard(other, pass_mark=2)
    assert "Release 1 is made" in press(app, "Release the results")


def test_an_appeal_is_refused_if_its_answer_was_marked_meanwhile(released):
    app = opened("Appeal", examinee="N3")
    mark(released, "aspirin", 0.5)
    page = press(app, "Change the mark", {"New score": 1.0, "Why the mark changes": "Upheld"})
    assert "Marker marked 1 answer (Q1)" in page
    mark(released, "aorta", 1)
    assert "Release 2 is made" in press(app, "Change the mark")


@pytest.mark.parametrize("treatment", ["withdrawn", "credited to all"])
def test_an_item_that_is_not_marked_needs_no_human(sitting, treatment):
    standings.change_standard(sitting, treatments={"Q2": treatment})
    app = opened("Totals")
    assert "Needs a human: 0 of 6" in words(app)
    assert "No score is needed for 1 other response" in words(app)
    rows = opened("Scores by response").dataframe[0].value
    assert rows.loc[rows["score"].isna(), "status"].tolist() == ["Needs no score"]
    assert "unmatched" not in summary.of(sitting, released=False).statuses
    report = " ".join(re.sub("<[^>]+>", " ", board.report(standings.current(sitting)).decode()).split())
    assert "Need a human 0 of 6" in report
    assert "Need no score 1 of 6" in report


def test_a_pass_mark_or_full_marks_that_cannot_be_are_explained(sitting):
    app = opened("Pass mark and items")
    widget(app, "Pass mark").set_value(-1.0)
    assert "The pass mark cannot be -1" in words(rerun(app))
    with pytest.raises(UserError, match=r"Q1 has been given a score of 1, so its full marks cannot be 0\.5"):
        standings.change_standard(sitting, full_marks={"Q1": 0.5})


def test_the_history_of_an_appeal_gives_the_machines_score_before_it(released):
    press(
        opened("Appeal", examinee="N1"), "Change the mark", {"New score": 0.5, "Why the mark changes": "Half"}
    )
    assert "Before: 1, by the machine. After: 0.5" in opened("History").dataframe[0].value["detail"].iloc[1]
