"""Sending the browser its cards, their pictures, and what Undo would take back."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, is_dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import streamlit as st

from grading.ui.common import pictures
from grading.ui.common.deck import outbox
from grading.ui.common.deck.cards import OTHERS, UNDO, BrowserCard, Key, Side, row, slot
from grading.workflow.access import people
from grading.workflow.exams import versions
from grading.workflow.marking import decisions, tickets
from grading.workflow.marking.decisions import Sitting

_SCRIPT = outbox.SCRIPT + "".join(
    Path(__file__).with_name(name).read_text(encoding="utf-8") for name in ("drawing.js", "deck.js")
)


@dataclass(frozen=True)
class _Undo:
    label: str = "Undo"
    shortcut: str = "U"
    ticket: str = ""
    said: str = ""


def show(name: str, sitting: Sitting, cards: Sequence[BrowserCard], at: int = 0) -> None:
    """`cards[at]` is the one in view. `name` tells this queue from those of other tabs and sittings."""
    item_ids = {card.item_id for card in cards if card.item_id}
    version = (sitting.revision, versions.latest())
    drawn = {item_id: _pictures(sitting.exam_id, item_id, version) for item_id in sorted(item_ids)}
    held = st.session_state.get("pictures-held", ())
    data = {
        "name": name,
        "heard": outbox.heard(),
        "cards": _plain(cards),
        "at": at,
        "undo": vars(_undo(sitting)),
        "picturesOf": [(item_id, digest) for item_id, (digest, html) in drawn.items() if html],
        "pictures": {digest: html for digest, html in drawn.values() if html and digest not in held},
    }
    st.components.v2.component("deck", js=_SCRIPT, isolate_styles=False)(key="deck", data=data)


def show_only_undo(name: str, sitting: Sitting, *keys: Key) -> None:
    """For when there is no card. None of `keys` decides, so one press too many saves nothing."""
    side = Side(row(slot(OTHERS), slot(UNDO)), keys)
    show(name, sitting, [BrowserCard("", [side])])


@lru_cache(32)
def _pictures(exam_id: int, item_id: str, version: object) -> tuple[str, str]:
    """A digest of the item's pictures, by which the browser keeps them, and their HTML."""
    html = pictures.of_item(exam_id, item_id)
    return hashlib.sha256(html.encode()).hexdigest(), html


def _undo(sitting: Sitting) -> _Undo:
    who = people.marker_name()
    if not (last := decisions.last_step(sitting, who)):
        return _Undo()
    ticket = tickets.seal(replace(tickets.blank(sitting, who), batch=last.batch))
    said = f"Last saved: {last.description}"
    if last.workbook:
        # It has no key, so that one U too many cannot take back hours of work.
        return _Undo("Undo the workbook", "", ticket, said)
    if other := last.conflict:
        said += f". {other.who} gave {other.score:g}, which stands until adjudication."
    label = "Undo the sheet" if last.on_phrases[1:] else "Undo the group" if last.answer_ids[1:] else "Undo"
    return _Undo(label, "U", ticket, said)


def _plain(value: Any) -> Any:
    """As `dataclasses.asdict`, without the fields that are None or False, and without its slow copying."""
    if is_dataclass(value):
        return {
            name: _plain(held) for name, held in vars(value).items() if held is not None and held is not False
        }
    return [_plain(each) for each in value] if isinstance(value, list | tuple) else value
