"""The Audit page's controls: its filters, its list, and the keys that decide."""

from collections.abc import Sequence
from pathlib import Path
from textwrap import shorten
from typing import Any

import pandas as pd
import streamlit as st

from grading.ui import charts, tables, text
from grading.workflow import audit, people
from grading.workflow.audit import Filter, Sitting

_LIST_ROWS = 200
_KEYS_SCRIPT = Path(__file__).with_name("keys.js").read_text(encoding="utf-8")


def choose_filter(item_ids: Sequence[str], measure: str) -> Filter:
    hidden: dict[str, Any] = {"label_visibility": "collapsed", "bind": "query-params"}
    with st.container(horizontal=True, vertical_alignment="center"):
        item_id = st.selectbox(
            "Item", item_ids, None, placeholder="All items", key="item", width=170, **hidden
        )
        words = tables.STATUS_WORDS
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


def open_card(response_id: int) -> None:
    st.query_params["response"] = str(response_id)


def show_list(cards: pd.DataFrame, position: int, measure: str) -> None:
    """A page of the list around the card in view. Clicking a row opens it."""
    start = position // _LIST_ROWS * _LIST_ROWS
    page = cards.iloc[start : start + _LIST_ROWS]
    key = f"list-{page['response_id'].iloc[position - start]}"

    def picked() -> None:
        selection = st.session_state[key].selection
        for row in [*selection.rows, *(row for row, _ in selection.cells)]:
            open_card(page["response_id"].iloc[row])

    tables.show(
        page[["item_id", "response", "score", "confidence"]].assign(
            status=page["status"].map(tables.STATUS_WORDS)
        ),
        tables.measure_column(measure) | {"response": st.column_config.TextColumn("Response", width=205)},
        key=key,
        on_select=picked,
        selection_mode=["single-row", "single-cell"],
        selection_default={"selection": {"rows": [position - start]}},
        height=390,
    )


def show_map(cards: pd.DataFrame, in_view: pd.Series) -> None:
    key = f"map-{in_view['response_id']}"

    def picked() -> None:
        for point in st.session_state[key].selection.points:
            clear_filter()
            open_card(point["customdata"])

    charts.show(charts.item_map(cards, in_view), key=key, on_select=picked, selection_mode="points")
    text.quiet("Alike answers lie close; bigger is commoner. Click one that sits among another score.")


def show_decision_keys(sitting: Sitting, cards: pd.DataFrame, position: int) -> None:
    """The buttons belong to one card, so a key pressed twice cannot mark the next one unseen."""
    card = cards.iloc[position]
    following = cards["response_id"].iloc[min(position + 1, len(cards) - 1)]
    name = f"{card['response_id']}-{st.session_state.get('decisions', 0)}"

    def decide(score: float | None) -> None:
        score = st.session_state[f"other-{name}"] if score is None else score
        audit.give_mark(sitting, card, score, who=people.marker_name(), why=st.session_state[f"why-{name}"])
        st.session_state["decisions"] = st.session_state.get("decisions", 0) + 1
        open_card(following)

    proposed = audit.proposal(card)
    others = [score for score in audit.score_choices(sitting, card["item_id"]) if score != proposed]
    has_score = pd.notna(card["score"])
    with st.container(key="unseen"):
        st.components.v2.component("audit_keys", js=_KEYS_SCRIPT)()
        if proposed is not None:
            st.button("Same", f"same-{name}", on_click=decide, args=[proposed], shortcut=_key_for(proposed))
    with st.container(horizontal=True):
        if proposed is not None:
            label = (
                f"{'Keep' if pd.notna(card['mark']) else 'Agree' if has_score else 'Accept'} ({proposed:g})"
            )
            st.button(label, f"agree-{name}", on_click=decide, args=[proposed], type="primary", shortcut="A")
        for score in others:
            label = f"{'Overrule' if has_score else 'Mark'} ({score:g})"
            st.button(label, f"score-{score}-{name}", on_click=decide, args=[score], shortcut=_key_for(score))
        st.text_input(
            "Reason",
            key=f"why-{name}",
            placeholder="Reason (optional)",
            label_visibility="collapsed",
        )
        with st.popover("Other score", key=f"more-{name}"):
            st.number_input("Score", 0.0, step=0.5, key=f"other-{name}")
            st.button("Give this score", f"give-{name}", on_click=decide, args=[None])


def show_movement_keys(cards: pd.DataFrame, position: int) -> None:
    for label, key, target in [("Previous", "P", position - 1), ("Next", "N", position + 1)]:
        exists = 0 <= target < len(cards)
        if st.button(label, shortcut=key, disabled=not exists):
            open_card(cards["response_id"].iloc[target])
            st.rerun()


def show_undo(sitting: Sitting, rows: pd.DataFrame) -> None:
    """Says what was last saved, which is also what Undo would take back."""
    who = people.marker_name()
    last = audit.last_decision(sitting, who)
    if st.button("Undo", f"undo-{last and last.id}", shortcut="U", disabled=not last) and last:
        audit.undo(sitting, last.id, who)
        st.toast(f"Took back the {last.score:g} that you gave this answer.")
        open_card(rows.loc[rows["answer_id"] == last.answer_id, "response_id"].iloc[0])
        st.rerun()
    if last:
        same = rows[rows["answer_id"] == last.answer_id]
        quoted = shorten(same["response"].iloc[0], 45, placeholder="…")
        text.quiet(f'Last saved: {last.score:g} for "{quoted}" ({text.count(len(same), "response")})')


def _key_for(score: float) -> str | None:
    return "H" if score == 0.5 else f"{score:g}" if score in range(10) else None


def choose_name() -> None:
    saved = people.marker_name()
    st.markdown("Marking as", width="content")
    name = st.text_input(
        "Your name", saved, 100, icon=":material/person:", width=190, label_visibility="collapsed"
    )
    if name.strip() and name != saved:
        people.set_marker_name(name)
