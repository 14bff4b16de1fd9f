"""The list of marks that deserve a second look."""

import pandas as pd
import streamlit as st

from grading.language.symbols import normalise_keeping_symbols
from grading.ui.audit import filters
from grading.ui.common import layout, tables, text
from grading.workflow.access import rights
from grading.workflow.policies import weak_spots
from grading.workflow.policies.weak_spots import ModelRecord

_SHOWN = 300


def warn_if_suspect(model: ModelRecord, card: pd.Series) -> None:
    if (found := weak_spots.suspect_marks(model)) is not None:
        found = found[(found["item_id"] == card["item_id"]) & (found["mark"] == card["mark"])]
        same = found["response"].map(normalise_keeping_symbols) == normalise_keeping_symbols(card["response"])
        for why in found.loc[same, "why"].head(1):
            text.notice("warning", f"The mark in view is suspect. {why}")


def show_suspects(model: ModelRecord) -> None:
    found = weak_spots.suspect_marks(model)
    if found is None:
        text.quiet(
            "Finds like answers that were marked differently, and marks that a model confidently disputes."
        )
    elif found.empty:
        text.notice("info", "No mark looks suspect.")
    else:
        listed = found.head(_SHOWN)

        def open_row(row: int) -> None:
            filters.clear_filter()
            st.query_params["sitting"] = str(listed["sitting_id"].iloc[row])
            layout.open_audit_card(listed["response_id"].iloc[row])

        tables.show_clickable(
            listed[["item_id", "response", "mark", "why"]],
            {
                "why": st.column_config.TextColumn("Why", width=250),
                "response": st.column_config.TextColumn("Response", width=130),
                "mark": "Mark",
            },
            "suspects",
            open_row,
            height=320,
            row_height=tables.WRAPPING_HEIGHT,
        )
        text.quiet(
            f"{len(listed):,} of {len(found):,}, from every sitting, most suspect first. Click one to open it."
        )
    if not rights.administers(model.exam_id):
        text.quiet(f"An administrator can look {'for them' if found is None else 'again'}.")
    elif st.button("Look for suspect marks" if found is None else "Look again"):
        weak_spots.start_suspect_search(model)
        st.rerun()
