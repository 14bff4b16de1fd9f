"""The parts of the Audit page: what has been found, the list, the map, and the end of the list."""

import pandas as pd
import streamlit as st
from plotly.graph_objects import Figure

from grading.common.cache import derived
from grading.ui.audit import filters
from grading.ui.audit.place import Place
from grading.ui.common import charts, controls, layout, navigation, tables, text
from grading.workflow.access import rights
from grading.workflow.marking import audit
from grading.workflow.marking.audit import Sitting
from grading.workflow.results import releases, scores
from grading.workflow.results.scores import Scores

_LIST_ROWS, _ROWS_BEFORE = 200, 3
_LISTED = ["item_id", "response", "score", "confidence", "status"]


def scores_in_view(sitting: Sitting) -> Scores:
    """Without a policy this is a preview, whose model stays until the auditor asks for a newer one."""
    asked, key = layout.number_in_url("preview"), f"previewing-{sitting.id}"
    if asked or sitting.policy_id:
        return scores.for_audit(sitting, asked)
    shown = scores.for_audit(sitting, st.session_state.get(key))
    st.session_state[key] = shown.model and shown.model.id
    if (newest := scores.newest_model(sitting)) and newest != shown.model:
        with controls.notice_row("info", f"{newest.label} is ready. It will put the list in another order."):
            st.button("Audit that one", on_click=st.session_state.pop, args=[key])
    return shown


def show_findings(current: Scores) -> None:
    with st.container():
        if (done := audit.progress(current)).answers:
            text.heading(
                f"Checked: {done.checked:,} of {text.count(done.answers, 'answer')} that the machine scored. "
                f"{done.overruled:,} overruled: {done.wrongly_credited:,} wrongly credited, "
                f"{done.wrongly_refused:,} wrongly refused."
            )


def show_progress(current: Scores, place: Place) -> None:
    covered = text.count(place.cards["examinees"].sum(), "response")
    where = (
        "The end of the list" if place.is_end else f"Answer {place.position + 1:,} of {len(place.cards):,}"
    )
    lines = [f"{where}, covering {covered}. The least certain scores come first, zeros too."]
    if current.policy or not current.model:
        lines.append(
            f"{current.policy.label}."
            if current.policy
            else "The marking scheme and people's marks, with no model."
        )
    if releases.is_released(current.sitting):
        lines.append("The results are released. A mark given here changes them only in a new release.")
    text.quiet("\n".join(lines))
    if current.model and not current.policy:
        words = f"A preview of model {current.model.number}: its scores count once a policy is saved"
        if rights.administers(current.sitting.exam_id):
            navigation.THRESHOLD.link(words, exam=current.sitting.exam_id, model=current.model.id)
        else:
            text.quiet(f"{words}.")


def show_list(place: Place, measure: str) -> None:
    """The list starts just before the card in view, since a table cannot be told to scroll."""
    start = max(0, place.position - _ROWS_BEFORE)
    page = place.cards.iloc[start : start + _LIST_ROWS]

    def go_to(row: int) -> None:
        place.move_to(start + row)
        controls.reset("audit-list")  # A table with a new key is drawn unscrolled.

    tables.show_clickable(
        tables.with_status_words(page[[*_LISTED, "counts"]])[_LISTED],
        tables.measure_column(measure) | {"response": st.column_config.TextColumn("Response", width=205)},
        controls.fresh_key("audit-list"),
        go_to,
        selected=[] if place.is_end else [place.position - start],
        height=352,
    )


def show_map(current: Scores, in_view: pd.Series) -> None:
    key = f"map-{in_view['response_id']}"

    def picked() -> None:
        for point in st.session_state[key].selection.points:
            filters.clear_filter(keep_item=True)
            layout.open_audit_card(point["customdata"])

    charts.show(
        _map(current, *in_view[["item_id", "map_x", "map_y"]]),
        key=key,
        on_select=picked,
        selection_mode="points",
    )
    text.quiet("Alike answers lie close; bigger is commoner. Click one that sits among another score.")


@derived
def _map(current: Scores, item_id: str, x: float, y: float) -> Figure:
    return charts.item_map(audit.cards(current, audit.Filter(item_id=item_id)), x, y)


def show_end(place: Place) -> None:
    cards = place.cards
    passed_over = cards.index[cards["mark"].isna() & cards["counts"]]
    if passed_over.empty:
        text.notice("success", "Finished: that was the last answer in this list.")
        return
    left = f"{len(passed_over):,} of its {text.count(len(cards), 'answer')}"
    text.notice("info", f"That was the last answer in this list. Nobody has checked {left}.")
    st.button("Go to the first unchecked", on_click=place.move_to, args=[passed_over[0]])
