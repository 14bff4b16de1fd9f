"""How far the marking can be trusted: the blind check of the machine, and second marking."""

import pandas as pd
import streamlit as st

from grading.reports import figures
from grading.ui import places, tables, text
from grading.workflow import checking, second_marking, standings
from grading.workflow.checking import Check
from grading.workflow.desk import Desk


def offer_sample(desk: Desk) -> None:
    if desk.now.policy is None:
        text.notice(
            "info", "The machine has scored nothing in this sitting yet, so there is nothing to check."
        )
        places.MARKING.link("Let the machine score", sitting=desk.now.sitting.id, task="Machine")
        return
    st.write(
        "The answers that you mark first are the hard ones, so they say nothing about the machine's accuracy. "
        "Here you mark a random sample of its scores without seeing them, and are told when you have done enough."
    )
    limit = st.radio(
        "The most wrong scores that you would accept",
        checking.LIMITS,
        2,
        format_func=lambda limit: f"{100 * limit:g} in 100",
        horizontal=True,
        help="A stricter limit takes more checks: at least 40 for 10 in 100, and 400 for 1 in 100.",
    )
    if st.button("Draw a random sample", type="primary"):
        checking.draw(desk.now.sitting, limit)
        st.rerun()


def show_verdict(check: Check) -> bool:
    """Whether to go on checking."""
    verdict, limit = check.verdict, f"{100 * check.limit:g} in 100"
    agreed = (
        f"You and the machine agree on {figures.share(check.done.agreed)}. " if len(check.done.rows) else ""
    )
    if verdict.within_limit is None and len(check.waiting):
        text.notice("info", f"{agreed}Not enough yet to test the limit of {limit}.")
        return True
    if verdict.within_limit is None:
        text.notice("success", f"{agreed}The whole sample has been checked, and your marks now stand for it.")
    elif verdict.within_limit:
        text.notice(
            "success", f"Enough has been checked. {agreed}With 95% confidence, under {limit} are wrong."
        )
    else:
        text.notice(
            "warning",
            f"Enough has been checked. {agreed}With 95% confidence, more than {limit} are wrong. "
            "Update the machine with these marks, or raise its threshold, and check again.",
        )
    text.quiet(check.done.source)
    return len(check.waiting) > 0 and st.toggle("Check more all the same")


def choose_share(desk: Desk) -> None:
    saved = round(100 * desk.now.scheme.second_share)

    def keep() -> None:
        standings.change_scheme(desk.now.sitting, second_share=st.session_state["second-share"] / 100)

    st.session_state["second-share"] = saved
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.number_input(
            "Per cent to mark twice", 0, 100, step=5, key="second-share", on_change=keep, width=200
        )
        due = second_marking.due(desk.now, desk.made)["answer_id"].nunique()
        text.quiet(
            f"A second mark is due on {text.count(due, 'answer')}, chosen at random. The second marker types their "
            "own name at the top, and sees neither the first mark nor the answers that they marked themselves."
        )


def show_agreement(desk: Desk) -> None:
    rows: list[tuple[str, str, float | None]] = [
        (pair.between, figures.share(pair.agreed), pair.kappa) for pair in second_marking.agreement(desk.now)
    ]
    machine = checking.comparisons(desk.now)
    rows += [
        (
            f"{'Blind check' if each.is_sample else 'Uploaded marks'} and the machine",
            figures.share(each.agreed),
            None,
        )
        for each in machine
    ]
    if not rows:
        return
    st.subheader("Agreement", anchor=False)
    kappa = st.column_config.NumberColumn(
        "Kappa",
        format="%.2f",
        help="Agreement beyond chance: 1 is perfect, and 0 is no better than guessing.",
    )
    tables.show(
        pd.DataFrame(rows, columns=["Between", "Responses given the same score", "kappa"]), {"kappa": kappa}
    )
    text.quiet("\n".join(each.source for each in machine))
