"""Where the auditor is in the list: at a card, or at the end.

The window remembers the place, and the address only copies it, because a job's poll can put an older address
back. The address leads after a reload, a link, and the browser's Back or Forward.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import streamlit as st

from grading.ui.common import layout
from grading.ui.common.deck import outbox
from grading.workflow.marking import audit
from grading.workflow.marking.audit import Filter
from grading.workflow.results.scores import Scores

_IN_VIEW, _END = "response-in-view", "end"


@dataclass(frozen=True, eq=False)
class Place:
    sitting_id: int
    wanted: Filter
    cards: pd.DataFrame
    position: int
    """The row of `cards` that is in view. It is `len(cards)` once the last has been decided."""

    @property
    def is_end(self) -> bool:
        return self.position == len(self.cards)

    @property
    def card(self) -> pd.Series:
        """The card in view, or at the end the last one."""
        return self.cards.iloc[min(self.position, len(self.cards) - 1)]

    @property
    def next_answer(self) -> int:
        """The position that follows a decision, which joins the cards of one answer that had different marks."""
        later = self.cards["answer_id"].to_numpy()[self.position :]
        others = np.flatnonzero(later != later[0])
        return self.position + int(others[0]) if len(others) else len(self.cards)

    def name_of(self, position: int) -> str:
        """What the address and the browser call that place."""
        return str(self.cards["response_id"].iloc[position]) if 0 <= position < len(self.cards) else _END

    def move_to(self, position: int) -> None:
        _go_to(self.name_of(position), (self.sitting_id, self.wanted))


def deck_name(current: Scores) -> str:
    return f"Audit-{current.sitting.id}"


def follow_address() -> None:
    st.session_state.pop(_IN_VIEW, None)


def find(current: Scores, wanted: Filter) -> Place | None:
    """The place is None if the filter lets nothing through, unless the auditor's own decisions emptied the list."""
    cards, end = audit.cards(current, wanted), (current.sitting.id, wanted)
    outbox.follow(deck_name(current), lambda name: _go_to(name, end))
    in_address = end if st.query_params.get("response") == _END else layout.number_in_url("response")
    in_view = st.session_state.get(_IN_VIEW, in_address)
    if in_view == end:
        position = len(cards)
    elif cards.empty:
        return None
    else:
        position = audit.position_of(current, cards, in_view if isinstance(in_view, int) else None)
    place = Place(current.sitting.id, wanted, cards, position)
    place.move_to(position)
    return place


def _go_to(name: str, end: tuple[int, Filter]) -> None:
    """The end belongs to one list, so that another filter or sitting starts with a card."""
    if name.isdecimal():
        layout.open_audit_card(int(name))
    elif name == _END:
        st.session_state[_IN_VIEW] = end
        if st.query_params.get("response") != _END:
            st.query_params["response"] = _END
