"""The server's end of outbox.js. Every page has it, so a mark is saved even if the marker leaves at once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import streamlit as st

from grading.workflow.marking import choices
from grading.workflow.marking.choices import Action, Choice, Receipt
from grading.workflow.marking.decisions import UndoStep

SCRIPT = Path(__file__).with_name("outbox.js").read_text(encoding="utf-8")
MESSAGE = "outbox-message"
_CONNECT = "export default (component) => outbox.connect(component);"
_UNEXPECTED = Receipt(
    refusal="Second Marker met a fault of its own. Decide it again, and report this if it recurs."
)


@contextmanager
def saved_first() -> Iterator[None]:
    """Saves what the browser has sent, in order, and gives it the receipts. The page runs in the block."""
    state = st.session_state

    def keep() -> None:
        # What the browser sends lasts for one run, and a click can cut that short.
        if message := state["outbox"].get("message"):
            state[MESSAGE] = message

    message = state.get(MESSAGE)
    if message and message["serial"] != heard():
        receipts = state.setdefault("outbox-receipts", {})
        for entry in message["entries"]:
            if entry["id"] not in receipts:
                _save(entry, receipts)
        state["outbox-receipts"] = {entry["id"]: receipts[entry["id"]] for entry in message["entries"]}
        state.update({"outbox-view": message["view"], "pictures-held": message["pictures"]})
        state["outbox-heard"] = message["serial"]
    data = {"heard": heard(), "receipts": state.get("outbox-receipts", {})}
    mount = st.components.v2.component("outbox", js=SCRIPT + _CONNECT, isolate_styles=False)
    mount(key="outbox", data=data, on_message_change=keep)
    yield
    # They were for this page, and must not move a later one.
    state.update({"outbox-view": None, "undone": None})


def heard() -> int | None:
    """The number of the browser's latest message, all of which this run of the page knows of."""
    return st.session_state.get("outbox-heard")


def follow(deck: str, go_to: Callable[[str], object]) -> None:
    """If the browser has gone on to another card, `go_to` gets its place, which is empty if it had none left."""
    view = st.session_state.get("outbox-view")
    if view and view["deck"] == deck:
        go_to(str(view["place"]))
    st.session_state["outbox-view"] = None


def undone() -> UndoStep | None:
    """The step that has just been taken back, so that the page can bring back its card. It is told only once."""
    return st.session_state.pop("undone", None)


def _save(entry: dict[str, Any], receipts: dict[str, dict[str, str]]) -> None:
    try:
        receipt = choices.save(str(entry["id"]), str(entry["ticket"]), _read(entry["choice"]))
    except Exception:
        # With no receipt, the entry would come again and stop every page.
        receipts[entry["id"]] = _for_browser(_UNEXPECTED)
        raise
    if receipt.undone:
        st.session_state["undone"] = receipt.undone
    receipts[entry["id"]] = _for_browser(receipt)


def _read(sent: dict[str, Any]) -> Choice:
    score = sent.get("score")
    return Choice(
        Action(sent["action"]),
        None if score is None else float(score),
        tuple(map(str, sent.get("points", ()))),
        str(sent.get("text", "")),
        int(sent.get("member", 0)),
    )


def _for_browser(receipt: Receipt) -> dict[str, str]:
    news = f"Took back {receipt.undone.description}." if receipt.undone else ""
    return {"refusal": receipt.refusal, "warning": receipt.warning, "news": news}
