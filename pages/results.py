"""Download a sitting's scores and totals."""

import pandas as pd
import streamlit as st

from grading import files
from grading.policy.thresholds import UNMATCHED
from grading.ui import coverage, guarantee, jobs, layout, places, tables, text
from grading.workflow import results, scores, thresholds

SHOWN_ROWS = 2000

title = layout.title_row("Results")
exam = layout.require_exam(title)
sitting = layout.require_sitting(title, exam)
with st.container():
    busy = jobs.show_jobs(exam)
    current = scores.current(sitting)
    coverage.offer_scoring(current, busy=busy)
    coverage.warn_of_drift(current)

saved = thresholds.saved_policies(exam)
with st.container(horizontal=True, vertical_alignment="center"):
    if current.policy:
        refit = (
            " Its model was refitted on all marks after it was measured."
            if current.policy.model.refit_of_id
            else ""
        )
        promise = guarantee.status(current.policy.model, current.policy.thresholds)
        text.quiet(f"Scored under {current.policy.label}.{refit} {promise}")
    else:
        text.notice("info", "No policy is applied to this sitting, so only people's marks count.")
    others = {policy.id: policy for policy in saved if policy != current.policy}
    if others:
        with st.popover(
            "Apply another policy" if current.policy else "Apply a policy",
            type="secondary" if current.policy else "primary",
            key=f"applying-{sitting.policy_id}",
        ):
            chosen = st.selectbox("Policy", others, format_func=lambda i: others[i].label, width=520)
            if st.button("Score this sitting with it", type="primary"):
                thresholds.apply_policy(others[chosen], [sitting.id])
                st.rerun()
    elif not saved:
        layout.link_to_next_step(exam)

counts = current.rows["status"].value_counts()
for place, (status, words) in zip(st.columns(3), tables.STATUS_WORDS.items(), strict=True):
    place.metric(words, f"{counts.get(status, 0):,} of {len(current.rows):,}", border=True)

totals = results.totals(current.rows)
if incomplete := int(totals["total"].isna().sum()):
    with st.container(horizontal=True, vertical_alignment="center"):
        text.notice(
            "warning",
            f"{incomplete:,} of {text.count(len(totals), 'total')} incomplete. A response that needs a human has "
            "no score, not a zero, and its examinee's total stays empty until it is marked.",
        )
        if current.policy:
            places.AUDIT.link(
                "Mark them", exam=exam.id, sitting=sitting.id, status=tables.STATUS_WORDS[UNMATCHED]
            )


def sheets() -> dict[str, pd.DataFrame]:
    """Read when the button is pressed, so that a download has every mark given since the page was drawn."""
    responses = results.response_table(sitting)
    return {"Scores": responses, "Totals": results.totals(responses)}


with st.container(horizontal=True):
    for label, name, make in [
        ("Scores and totals (Excel)", "results.xlsx", lambda: files.to_excel(sheets())),
        ("Scores by response (CSV)", "scores.csv", lambda: files.to_csv(sheets()["Scores"])),
        ("Totals by examinee (CSV)", "totals.csv", lambda: files.to_csv(sheets()["Totals"])),
    ]:
        main_action = name.endswith("xlsx") and bool(current.policy)
        st.download_button(
            label,
            make,
            results.file_name(exam, sitting, name),
            type="primary" if main_action else "secondary",
            icon=":material/download:",
            on_click="ignore",
        )

by_examinee, by_response = st.tabs(["Totals by examinee", "Scores by response"])
with by_examinee:
    tables.show(totals.head(SHOWN_ROWS), height=280)
with by_response:
    shown = current.rows.head(SHOWN_ROWS)[["examinee_id", "item_id", "response", "status", "score", "reason"]]
    tables.show(shown.assign(status=shown["status"].map(tables.STATUS_WORDS)), height=280)
if len(current.rows) > SHOWN_ROWS:
    text.quiet(f"These tables stop at {SHOWN_ROWS:,} rows. The downloads have them all.")
