"""A sitting's scores and totals, as they are now or as they were released."""

import pandas as pd
import streamlit as st

from grading.common.cache import derived
from grading.evaluation.totals import FAIL, OPEN, PASS
from grading.policy.thresholds import MATCHED
from grading.reports.figures import number
from grading.ui.common import controls, differences, layout, policy_notices, tables, text
from grading.ui.results import fairness
from grading.workflow.exams.exams import Exam, Sitting
from grading.workflow.marking.machine_scoring import Candidate
from grading.workflow.policies import thresholds
from grading.workflow.results import dangers, releases, result_tables, scores, standings
from grading.workflow.results.releases import Release
from grading.workflow.results.standings import Standings

VIEW = "table"
BY_EXAMINEE, BY_RESPONSE, BY_GROUP = "Totals by examinee", "Scores by response", "Fairness by group"
_SHOWN_ROWS = 2000


def choose_standings(exam: Exam, sitting: Sitting, *, busy: bool) -> Standings:
    """The newest release comes first, so that nobody hands out a draft by mistake."""
    made = releases.all_releases(sitting)
    row = controls.row()
    release = None
    if made:
        choices = {each.id: f"Release {each.number}: {text.moment(each.created_at)}" for each in made}
        with row:
            chosen = layout.choose("Release", choices | {0: "Current standings, not released"})
        release = next((each for each in made if each.id == chosen), None)
    shown = standings.released(sitting, release) if release else standings.current(sitting)
    with row:
        st.header(passes_in_words(shown), anchor=False, width="stretch")
        if release is None:
            _offer_policies(exam, shown)
    if (least := shown.out_of.min()) < shown.possible:
        text.notice(
            "warning",
            f"Examinees were given different items, out of {number(least)} to {number(shown.possible)} marks. One pass "
            "mark applies to them all. Even out the items' weights if that is unfair.",
        )
    if shown.has_repeats:
        text.quiet(
            f"Of several attempts, the {shown.standard.attempt} counts. That is set under Pass mark and items."
        )
    if release is None:
        current = scores.current(sitting)
        policy_notices.offer_scoring(current, busy=busy)
        policy_notices.warn_of_drift(current)
    else:
        _describe_release(release, made[0])
    return shown


def _describe_policy(shown: Standings) -> None:
    if policy := shown.policy:
        refit = (
            " Its model was refitted on all marks after it was measured." if policy.model.refit_of_id else ""
        )
        # A guarantee can be lost later, so its state today says nothing of a release.
        promise = "" if shown.release else policy_notices.guarantee_status(policy.model, policy.thresholds)
        text.quiet(f"Scored under {policy.label}. Guards version {policy.guards_version}.{refit} {promise}")
    elif MATCHED in shown.statuses:
        text.quiet("No model is applied. Scores come from the marking scheme and people's marks.")
    elif shown.release:
        text.quiet("No policy was applied, so every score is a person's mark.")
    else:
        text.quiet("No policy is applied to this sitting, so only people's marks count.")


def _offer_policies(exam: Exam, now: Standings) -> None:
    saved = thresholds.saved_policies(exam)
    if others := {policy.id: policy for policy in saved if policy != now.policy}:
        with st.popover(
            "Apply another policy" if now.policy else "Apply a policy",
            type="secondary" if now.policy else "primary",
            key=f"applying-{now.sitting.policy_id}",
        ):

            def apply() -> None:
                with layout.errors_remembered():
                    chosen = others[st.session_state["to-apply"]]
                    thresholds.apply_policy(chosen, [now.sitting.id], seen=controls.version_seen())

            shown = others[
                st.selectbox(
                    "Policy", others, format_func=lambda i: others[i].label, key="to-apply", width=520
                )
            ]
            if differences.preview_other_guards(now.sitting, Candidate(shown.model, shown.thresholds)):
                st.button("Score this sitting with it", type="primary", on_click=apply)


def _describe_release(release: Release, newest: Release) -> None:
    lines = [f"Released by {release.who}, and frozen. {release.why}".strip()]
    if release.waiver:
        lines.append(f"The check of failing and near results was waived: {release.waiver}")
    if release != newest:
        lines.insert(0, f"Release {newest.number} has replaced this one.")
    text.notice("success" if release == newest else "warning", "\n".join(lines))


def passes_in_words(shown: Standings) -> str:
    if shown.standard.pass_mark is None:
        return f"Totals are out of {number(shown.possible)}, with no pass mark."
    counts = shown.totals["result"].value_counts()
    undecided = f", {counts[OPEN]:,} open (could go either way until marked)" if OPEN in counts else ""
    return (
        f"Pass mark {number(shown.standard.pass_mark)} of {number(shown.possible)}. "
        f"Of {text.count(len(shown.totals), 'examinee')}: {counts.get(PASS, 0):,} pass, "
        f"{counts.get(FAIL, 0):,} fail{undecided}."
    )


def show_tables(shown: Standings) -> None:
    views = {BY_EXAMINEE: _show_totals, BY_RESPONSE: _show_scores, BY_GROUP: fairness.show_fairness}
    with controls.row():
        view = st.selectbox(
            "Table", list(views), key=VIEW, bind="query-params", label_visibility="collapsed", width=220
        )
        text.quiet(
            " ".join(
                f"{words}: {shown.statuses.get(status, 0):,} of {len(shown.rows):,}."
                for status, words in tables.STATUS_WORDS.items()
            )
        )
    views[view](shown)
    tables.note_scores_not_needed(shown.statuses)
    _describe_policy(shown)
    _list_dangers(shown)


def _show_totals(shown: Standings) -> None:
    table = result_tables.totals(shown).drop(columns="status")
    if incomplete := int(table["total"].isna().sum()):
        text.quiet(
            f"{incomplete:,} of {text.count(len(table), 'total')} incomplete. A response that needs a "
            "human has no score, not a zero, and its examinee's total stays empty until it is marked."
        )
    if shown.standard.pass_mark is None:
        table = table.drop(columns="result")
    topics = [name for name in table if str(name).startswith(result_tables.TOPIC_PREFIX)]
    first = [
        "examinee_id",
        "total",
        *(["out_of"] if shown.out_of.nunique() > 1 else []),
        "result",
        *(["lowest", "highest", "unmatched"] if incomplete else []),
        *topics,
    ]
    order = [*first, "scored_by_machine", "marked_by_people", *(["note"] if table["note"].any() else [])]
    tables.show(table.head(_SHOWN_ROWS)[[name for name in order if name in table]], height=280)
    _say_if_cut(len(table))


@derived
def _confirmed_dangers(shown: Standings) -> pd.DataFrame:
    return dangers.confirmed(shown.rows)


def _list_dangers(shown: Standings) -> None:
    if (listed := _confirmed_dangers(shown)).empty:
        return
    st.header("Dangerous answers", anchor=False)
    text.quiet(
        f"{len(listed):,} of {text.count(len(shown.rows), 'response')} confirmed, from "
        f"{listed['examinee_id'].nunique():,} of {text.count(len(shown.totals), 'examinee')}."
    )
    tables.show(listed.head(_SHOWN_ROWS).rename(columns={"critical": "The scheme's wording"}))
    _say_if_cut(len(listed))


def _show_scores(shown: Standings) -> None:
    rows = tables.with_status_words(shown.rows.head(_SHOWN_ROWS))
    tables.show(rows[["examinee_id", "item_id", "response", "status", "score", "reason"]], height=420)
    _say_if_cut(len(shown.rows))


def _say_if_cut(rows: int) -> None:
    if rows > _SHOWN_ROWS:
        text.quiet(f"This table stops at {_SHOWN_ROWS:,} of {rows:,} rows. The downloads have them all.")
