"""The filters above the Audit page's list. Each is kept in the address."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from grading.ui.common import controls, layout, tables
from grading.ui.common.deck import outbox
from grading.workflow.marking import audit
from grading.workflow.marking.audit import CREDITED, REFUSED, Filter
from grading.workflow.results.scores import Scores

_STATUSES = tables.STATUS_WORDS | {CREDITED: "Machine gave credit", REFUSED: "Machine refused credit"}
_WHOLE_RANGE = (0.0, 1.0)


def choose_filter(current: Scores, item_ids: Sequence[str], measure: str, *, by_examinee: bool) -> Filter:
    _reveal_what_was_undone(current)
    bare: dict[str, Any] = {"label_visibility": "collapsed", "bind": "query-params"}
    name, examinee = measure.capitalize(), ""
    with controls.row():
        item_id = st.selectbox("Item", item_ids, None, placeholder="All items", key="item", width=170, **bare)
        status = st.selectbox(
            "Status",
            _STATUSES,
            None,
            _STATUSES.__getitem__,
            "status",
            placeholder="Any status",
            width=210,
            **bare,
        )
        if by_examinee:
            examinee = st.text_input("Examinee", placeholder="Examinee", key="examinee", width=150, **bare)
        sought = st.text_input("Response contains", placeholder="Response contains", key="text", **bare)
        meaning = "Only where a person's mark is not what the model suggests."
        disagreement = st.checkbox("Disagreements", help=meaning, key="disagreements", bind="query-params")
        low, high = st.session_state.get("range", _WHOLE_RANGE)
        with st.popover(f"{name} {low:g} to {high:g}", key="range-popover"):
            confidence = st.slider(
                name, 0.0, 1.0, _WHOLE_RANGE, 0.005, "%.3f", "range", bind="query-params", width=320
            )
    st.session_state["filter"] = wanted = Filter(
        item_id=item_id,
        status=status,
        confidence=confidence,
        disagreement=disagreement,
        examinee=examinee,
        text=sought,
    )
    return wanted


def clear_filter(*, keep_item: bool = False) -> None:
    """Clears the filters before opening a response that they could hide. They must not have been drawn yet."""
    st.session_state.update(status=None, examinee="", text="", disagreements=False, range=_WHOLE_RANGE)
    if not keep_item:
        st.session_state["item"] = None


def _reveal_what_was_undone(current: Scores) -> None:
    """Opens its card, and clears the filters if they would hide that."""
    if step := outbox.undone():
        rows = current.rows
        for response_id in rows.loc[rows["answer_id"] == step.answer_ids[0], "response_id"].head(1):
            layout.open_audit_card(response_id)
            if not audit.is_listed(current, st.session_state.get("filter", Filter()), response_id):
                clear_filter()
