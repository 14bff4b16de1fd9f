import json

import pytest
from scipy.stats import zscore
from streamlit.testing.v1 import AppTest

from grading.workflow.exams import exams
from grading.workflow.policies import thresholds
from grading.workflow.results import fairness, standings
from tests.reports.cohort import check_sample, cohort_csv, under_policy
from tests.support.exams import UNMARKED, add_sitting, make_exam, train_here

MARKUP = "<b>![x](y)**5*3*2**"


def breakdowns(sitting):
    now = standings.current(sitting)
    return fairness.break_down(now, fairness.attributes(now))


def counts(shares):
    return [(share.count, share.total) for share in shares]


def tab(sitting):
    def script(now):
        from grading.ui.results.fairness import show_fairness

        show_fairness(now)

    app = AppTest.from_function(script, args=(standings.current(sitting),), default_timeout=60).run()
    assert not app.exception
    return app


def said(app):
    return " ".join(element.proto.body for element in app.get("html"))


def test_groups_get_the_figures_counted_by_hand(exam):
    sitting = under_policy(exam, cohort_csv())
    (campus,) = breakdowns(sitting)
    (uploaded,) = campus.accuracies
    assert [(group.group, group.examinees) for group in uploaded.groups] == [("North", 20), ("South", 20)]
    assert counts(group.wrongly_credited for group in uploaded.groups) == [(5, 40), (0, 36)]
    assert counts(group.unmatched for group in campus.workloads.groups) == [(0, 40), (4, 40)]

    rows = standings.current(sitting).rows.query("machine_status == 'matched'")
    gap = zscore(rows["suggested_score"], ddof=1) - zscore(rows["mark"], ddof=1)
    assert uploaded.groups[0].difference.value == pytest.approx(gap[rows["examinee_id"] < "C20"].mean())
    flagged = " ".join(finding.sentence for finding in campus.findings if finding.flagged)
    assert "more generous to “North”" in flagged
    assert "harsher to “South”" in flagged
    assert "everyone together" in flagged


def test_errors_are_compared_only_once_a_blind_sample_is_marked(exam):
    sitting = under_policy(exam, cohort_csv(marked=False))
    assert breakdowns(sitting)[0].accuracies == []
    assert "Mark the blind sample" in said(tab(sitting))
    check_sample(sitting, lambda row: row.machine)
    (campus,) = breakdowns(sitting)
    assert counts(group.wrongly_refused for group in campus.accuracies[0].groups) == [(0, 40), (0, 36)]
    assert "On the blind sample, none of the 2 groups" in campus.findings[0].sentence
    assert not any(finding.flagged for finding in campus.findings)


def test_examinees_that_the_model_learnt_from_are_left_out(home):
    exam = make_exam(text=cohort_csv())
    model, (sitting,) = train_here(exam, None, "exact"), exams.sittings(exam)
    thresholds.save_policy(model, thresholds.draft(model), [sitting.id], "Staff")
    (campus,) = breakdowns(sitting)
    assert "16 responses from 8 examinees" in campus.workloads.source
    assert campus.workloads.groups == campus.accuracies[0].groups == []
    assert said(tab(sitting)).count("too few examinees") == 2


def test_a_small_group_is_never_named(exam):
    sitting = under_policy(exam, cohort_csv().replace("North,Name 0", "Island,Name 0"))
    app = tab(sitting)
    assert [table.value["group"].tolist() for table in app.dataframe] == [
        ["South", "North (with 1 small group)"]
    ] * 2
    assert "Withheld: 1 group" in said(app)
    assert "Island" not in said(app) + "".join(chart.proto.spec for chart in app.get("plotly_chart"))


def test_the_tab_says_what_is_missing(exam):
    assert "no column that sorts examinees" in said(tab(add_sitting(exam, UNMARKED, "Resit")))
    assert "Save a policy" in said(tab(add_sitting(exam, cohort_csv())))


def test_users_text_stays_text(exam):
    app = tab(under_policy(exam, cohort_csv(north=MARKUP, attribute=MARKUP)))
    escaped = MARKUP.replace("<b>", "&lt;b&gt;")
    assert app.selectbox[0].options == [MARKUP]
    assert app.dataframe[0].value["group"][0] == MARKUP
    assert escaped in said(app)
    assert MARKUP not in said(app)
    assert not app.markdown
    axes = [json.loads(chart.proto.spec)["layout"]["yaxis"] for chart in app.get("plotly_chart")]
    assert [(axis["title"]["text"], axis["ticktext"][0]) for axis in axes] == [(escaped, escaped)] * 2
