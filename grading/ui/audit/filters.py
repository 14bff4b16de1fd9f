"""The filters above the Audit page's list. Each is kept in the address."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from grading.ui.common import controls, tables
from grading.workflow.marking.audit import CREDITED, Filter

_STATUSES = tables.STATUS_WORDS | {CREDITED: "Machine gave credit"}
_WHOLE_RANGE = (0.0, 1.0)


def choose_filter(item_ids: Sequence[str], measure: str, *, by_examinee: bool) -> Filter:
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
    return Filter(
        item_id=item_id,
        status=status,
        confidence=confidence,
        disagreement=disagreement,
        examinee=examinee,
        text=sought,
    )


def clear_filter() -> None:
    """Clears all but the item, before opening a response that the rest could hide. Only a callback may call it."""
    st.session_state.update(status=None, examinee="", text="", disagreements=False, range=_WHOLE_RANGE)
