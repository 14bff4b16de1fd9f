"""The parts of the Audit page: its filters, its list, the card in view, and the keys that decide."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from grading.ui.common import charts, keyboard, layout, navigation, tables, text
from grading.workflow.access import people, rights
from grading.workflow.marking import audit, decisions
from grading.workflow.marking.audit import Conflict, Filter, Sitting
from grading.workflow.results import scores
from grading.workflow.results.scores import Scores

_LIST_ROWS, _ROWS_BEFORE = 200, 3


def choose_filter(item_ids: Sequence[str], measure: str, *, by_examinee: bool) -> Filter:
    hidden: dict[str, Any] = {"label_visibility": "collapsed", "bind": "query-params"}
    with st.container(horizontal=True, vertical_alignment="center"):
        item_id = st.selectbox(
            "Item", item_ids, None, placeholder="All items", key="item", width=170, **hidden
        )
        words = tables.STATUS_WORDS | {audit.CREDITED: "Machine gave credit"}
        status = st.selectbox(
            "Status",
            words,
            None,
            words.__getitem__,
            placeholder="Any status",
            key="status",
            width=210,
            **hidden,
        )
        examinee = ""
        if by_examinee:
            examinee = st.text_input("Examinee", placeholder="Examinee", key="examinee", width=150, **hidden)
        sought = st.text_input("Response contains", placeholder="Response contains", key="text", **hidden)
        disagreement = st.checkbox(
            "Disagreements",
            help="Only where a person's mark is not what the model suggests.",
            key="disagreements",
            bind="query-params",
        )
        low, high = st.session_state.get("range", (0.0, 1.0))
        with st.popover(f"{measure.capitalize()} {low:g} to {high:g}", key="range-popover"):
            confidence = st.slider(
                measure.capitalize(),
                0.0,
                1.0,
                (0.0, 1.0),
                0.005,
                "%.3f",
                "range",
                bind="query-params",
                width=320,
            )
    return Filter(
        item_id=item_id,
        status=status,
        confidence=confidence,
        disagreement=disagreement,
        examinee=examinee,
        text=sought,
    )


def clear_filter() -> None:
    """All but the item, before opening a response that they could hide. Only a callback may."""
    st.session_state.update(status=None, examinee="", text="", disagreements=False, range=(0.0, 1.0))


def card_in_view() -> int | None:
    """The address is only for a reload or a link. A job's poll can put an older one back, and so move the card."""
    return st.session_state.get("response-in-view") or layout.number_in_url("response")


def scores_in_view(sitting: Sitting) -> Scores:
    """Without a policy this is a preview, whose model stays until the auditor asks for a newer one."""
    asked, key = layout.number_in_url("preview"), f"previewing-{sitting.id}"
    if asked or sitting.policy_id:
        return scores.for_audit(sitting, asked)
    shown = scores.for_audit(sitting, st.session_state.get(key))
    st.session_state[key] = shown.model and shown.model.id
    if (newest := scores.newest_model(sitting)) and newest != shown.model:
        with st.container(horizontal=True, vertical_alignment="center"):
            text.notice("info", f"{newest.label} is ready. It will put the list in another order.")
            st.button("Audit that one", on_click=st.session_state.pop, args=[key])
    return shown


def describe(current: Scores, cards: pd.DataFrame, position: int) -> None:
    covered = text.count(cards["examinees"].sum(), "response")
    lines = [
        f"Answer {position + 1:,} of {len(cards):,}, covering {covered}. The least certain scores come first."
    ]
    if (done := audit.progress(current)).answers:
        lines.append(
            f"Checked: {done.checked:,} of the machine's {done.answers:,} answers, {done.overruled:,} overruled."
        )
    if current.policy or not current.model:
        lines.append(f"{current.policy.label}." if current.policy else "People's marks only.")
    text.quiet("\n".join(lines))
    if current.model and not current.policy:
        words = f"A preview of model {current.model.number}: its scores count once a policy is saved"
        if rights.administers(current.sitting.exam_id):
            navigation.THRESHOLD.link(words, exam=current.sitting.exam_id, model=current.model.id)
        else:
            text.quiet(f"{words}.")


def show_list(cards: pd.DataFrame, position: int, measure: str) -> None:
    """From just before the card in view, since a table cannot be told to scroll. Clicking a row opens it."""
    start = max(0, position - _ROWS_BEFORE)
    page = cards.iloc[start : start + _LIST_ROWS]
    key = f"list-{page['response_id'].iloc[position - start]}"

    def picked() -> None:
        selection = st.session_state[key].selection
        for row in [*selection.rows, *(row for row, _ in selection.cells)]:
            layout.open_audit_card(page["response_id"].iloc[row])

    tables.show(
        page[["item_id", "response", "score", "confidence"]].assign(
            status=page["status"].map(tables.STATUS_WORDS)
        ),
        tables.measure_column(measure) | {"response": st.column_config.TextColumn("Response", width=205)},
        key=key,
        on_select=picked,
        selection_mode=["single-row", "single-cell"],
        selection_default={"selection": {"rows": [position - start]}},
        height=317,
    )


def show_map(cards: pd.DataFrame, in_view: pd.Series) -> None:
    key = f"map-{in_view['response_id']}"

    def picked() -> None:
        for point in st.session_state[key].selection.points:
            clear_filter()
            layout.open_audit_card(point["customdata"])

    charts.show(charts.item_map(cards, in_view), key=key, on_select=picked, selection_mode="points")
    text.quiet("Alike answers lie close; bigger is commoner. Click one that sits among another score.")


def show_decision_keys(sitting: Sitting, cards: pd.DataFrame, position: int) -> None:
    card = cards.iloc[position]
    following = cards["response_id"].iloc[min(position + 1, len(cards) - 1)]
    made = keyboard.decisions_made()
    name = f"{card['response_id']}-{made}"

    def decide(score: float | None) -> None:
        def give() -> Conflict | None:
            given = st.session_state[f"other-{name}"] if score is None else score
            why = st.session_state[f"why-{name}"]
            return audit.give_mark(sitting, card, given, who=people.marker_name(), why=why)

        keyboard.once(made, give, then=lambda: layout.open_audit_card(following))

    proposed = audit.proposal(card)
    others = [score for score in decisions.score_choices(sitting, card["item_id"]) if score != proposed]
    has_score = pd.notna(card["score"])
    with st.container(key="unseen"):
        keyboard.hand_back_keys()
        if proposed is not None:
            st.button(
                "Same", f"same-{name}", on_click=decide, args=[proposed], shortcut=keyboard.key_for(proposed)
            )
    with st.container(horizontal=True):
        if proposed is not None:
            label = (
                f"{'Keep' if pd.notna(card['mark']) else 'Agree' if has_score else 'Accept'} ({proposed:g})"
            )
            # A suggestion that the machine would not stand by is not urged on anyone.
            look: Any = "primary" if has_score else "secondary"
            st.button(label, f"agree-{name}", on_click=decide, args=[proposed], type=look, shortcut="A")
        for score in others:
            label = f"{'Overrule' if has_score else 'Mark'} ({score:g})"
            st.button(
                label,
                f"score-{score}-{name}",
                on_click=decide,
                args=[score],
                shortcut=keyboard.key_for(score),
            )
        st.text_input(
            "Reason",
            key=f"why-{name}",
            placeholder="Reason (optional): M",
            label_visibility="collapsed",
        )
        with st.popover("Other score", key=f"more-{name}"):
            st.number_input("Score", 0.0, step=0.5, key=f"other-{name}")
            st.button("Give this score", f"give-{name}", on_click=decide, args=[None])


def show_movement_keys(cards: pd.DataFrame, position: int) -> None:
    for label, key, target in [("Previous", "P", position - 1), ("Next", "N", position + 1)]:
        exists = 0 <= target < len(cards)
        if st.button(label, shortcut=key, disabled=not exists):
            layout.open_audit_card(cards["response_id"].iloc[target])
            st.rerun()


def show_undo(sitting: Sitting, rows: pd.DataFrame) -> None:
    if step := keyboard.show_undo(sitting, rows):
        layout.open_audit_card(rows.loc[rows["answer_id"] == step.answer_ids[0], "response_id"].iloc[0])
        st.rerun()
