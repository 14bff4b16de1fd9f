"""Hearing one examinee's appeal against the newest release."""

import pandas as pd
import streamlit as st

from grading.policy.thresholds import MATCHED, UNMATCHED
from grading.reports.figures import number
from grading.ui.common import controls, evidence, layout, tables, text
from grading.ui.common.deck.cards import stack
from grading.ui.common.differences import show_differences
from grading.ui.results import history
from grading.workflow.exams.exams import Sitting
from grading.workflow.results import appeals, releases, result_tables, standings
from grading.workflow.results.releases import Release
from grading.workflow.results.standings import Standings
from grading.workflow.schemes import parts


def show_appeal(sitting: Sitting) -> None:
    made = releases.all_releases(sitting)
    if not made:
        text.notice(
            "info", "An appeal is against released results. Make a release first, on the Release tab."
        )
        return
    release = made[0]
    listing, detail = st.columns([4, 5], gap="medium")
    with listing:
        sought = st.text_input(
            "Examinee",
            placeholder="The examinee's identifier, as in the uploaded file",
            key="examinee",
            bind="query-params",
            icon=":material/search:",
            label_visibility="collapsed",
        ).strip()
        if not sought:
            text.quiet(f"Look up an examinee in release {release.number}, the newest.")
            return
        shown = standings.released(sitting, release)
        theirs = _responses_of(shown.rows, sought)
        if theirs.empty:
            text.notice("info", f"Release {release.number} has no examinee “{sought}”. Check the identifier.")
            return
        _show_total(shown, release, theirs["examinee_id"].iloc[0])
    with detail, st.container(gap="xsmall"):
        choices = {
            row["response_id"]: f"{row['item_id']}: {row['response'][:60] or '(blank)'}"
            for row in theirs.to_dict("records")
        }
        position = list(choices).index(layout.choose("Response", choices))
        basis, reasons, found = parts.as_released(shown, theirs.iloc[position])
        card = pd.Series({**theirs.iloc[position].to_dict(), "examinees": 1, "basis": basis})
        item = shown.items.set_index("item_id").loc[card["item_id"]].to_dict()
        st.html(evidence.response_html(card, item["question"], reasons, found))
        if card["counts"] or card["status"] != UNMATCHED:
            st.html(evidence.outcome_html(card, settled=True))
        with st.container():
            if not card["counts"]:
                text.notice(
                    "info", "This response does not count in the total, so its score changes no result."
                )
            if grounds := evidence.grounds_html(card, reasons):
                st.html(stack(grounds))
    with listing:
        _list_responses(theirs, position)
        _offer_change(shown, release, card, item["full_marks"])
        _show_history(sitting, card)
    changes = releases.since_release_before(shown)
    if changes and card["examinee_id"] in {*changes.scores["examinee_id"], *changes.totals["examinee_id"]}:
        st.header(f"From release {release.number - 1} to release {release.number}", anchor=False)
        show_differences(changes)


def _responses_of(rows: pd.DataFrame, sought: str) -> pd.DataFrame:
    """Letter case is ignored, unless it tells two examinees apart."""
    alike = [each for each in rows["examinee_id"].unique() if each.casefold() == sought.casefold()]
    return rows[rows["examinee_id"] == (alike[0] if len(alike) == 1 else sought)]


def _show_total(shown: Standings, release: Release, examinee: str) -> None:
    total = shown.totals.set_index("examinee_id").loc[examinee].to_dict()
    pass_mark = shown.standard.pass_mark
    result = "" if pass_mark is None else f": a {total['result']}, with the pass mark at {number(pass_mark)}"
    text.heading(
        f"In release {release.number}, {examinee} has {number(total['total'])} of {number(total['out_of'])}{result}."
    )


def _list_responses(theirs: pd.DataFrame, position: int) -> None:
    tables.show_clickable(
        tables.with_status_words(theirs)[["item_id", "response", "score", "status"]],
        {"response": st.column_config.TextColumn("Response", width=220)},
        f"appeal-list-{theirs['response_id'].iloc[position]}",
        lambda row: st.query_params.update(response=str(theirs["response_id"].iloc[row])),
        selected=[position],
        height=180 if len(theirs) > 4 else "auto",
    )


def _show_history(sitting: Sitting, card: pd.Series) -> None:
    lines = result_tables.history_table(sitting.exam_id, answer_ids=[int(card["answer_id"])])
    lines = lines[lines["examinee_id"].isin(["", card["examinee_id"]])]
    if lines.empty:
        text.quiet("The history has no decision on this answer.")
    else:
        text.heading("History of this answer")
        tables.show(lines[["who", "action", "score", "why", "when", "sitting"]], history.COLUMNS)


def _offer_change(shown: Standings, release: Release, card: pd.Series, full_marks: float) -> None:
    """The form belongs to one response of one release, so a second press cannot change another."""
    response_id, rows, state = int(card["response_id"]), shown.rows, st.session_state
    name = f"{release.id}-{response_id}"
    alike = len(appeals.identical_to(rows, response_id))
    others = rows[(rows["examinee_id"] == card["examinee_id"]) & (rows["response_id"] != response_id)]
    unchecked = int((others["status"] == MATCHED).sum())

    def decide() -> None:
        if (score := state[f"appeal-score-{name}"]) is None:
            layout.remember("The appeal has no new score. Type one.", "error")
            return
        with layout.errors_remembered():
            made = appeals.decide(
                shown.sitting,
                release,
                response_id,
                score,
                why=state[f"appeal-why-{name}"],
                identical_too=state.get(f"appeal-alike-{name}", False),
                confirm_others=state.get(f"appeal-others-{name}", False),
                not_dangerous=state.get(f"appeal-safe-{name}", False),
                seen=controls.version_seen(),
            )
            layout.remember(f"Release {made.number} is made, and release {release.number} is kept as it was.")
            st.query_params["release"] = str(made.id)

    with st.form(f"appeal-{name}", enter_to_submit=False), st.container(gap="xsmall"):
        with st.container(horizontal=True):
            st.number_input(
                "New score",
                value=None,
                step=0.5,
                format="%g",
                placeholder=f"0 to {full_marks:g}",
                key=f"appeal-score-{name}",
                width=150,
            )
            st.text_input("Why the mark changes", key=f"appeal-why-{name}", max_chars=1000)
        if alike:
            st.checkbox(
                f"Also change {text.count(alike, 'identical response')} with the same score",
                key=f"appeal-alike-{name}",
            )
        if card["is_confirmed"]:
            st.checkbox(
                "It is not dangerous after all: take it off the board's list", key=f"appeal-safe-{name}"
            )
        if unchecked:
            st.checkbox(
                f"I have read and confirm this examinee's {text.count(unchecked, 'other machine score')}",
                key=f"appeal-others-{name}",
                help="Needed if the change leaves the examinee below or near the pass mark.",
            )
        st.form_submit_button("Change the mark and release again", type="primary", on_click=decide)
