"""Links and bookmarks to the tabs that Results had in the last release."""

import streamlit as st

from grading.ui.results import downloads, release_form, totals

_MOVED = {
    "Totals": {},
    "Scores by response": {totals.VIEW: totals.BY_RESPONSE},
    "Fairness": {totals.VIEW: totals.BY_GROUP},
    "Gradebook": {downloads.format_key("results"): downloads.GRADEBOOK},
}
"""For each old tab, the choices that show the same thing now."""


def follow_old_tab() -> None:
    old = st.query_params.get("tab", "")
    if old in _MOVED:
        st.session_state.update({"tab": release_form.TAB} | _MOVED[old])
