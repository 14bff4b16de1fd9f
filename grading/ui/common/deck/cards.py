"""A card as the browser gets it: escaped HTML, with slots that deck.js fills with buttons."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from grading.common.quoting import quote
from grading.workflow.marking.choices import Action, Choice

SCORES, OTHERS, NOTE, UNDO, PICTURES = "scores", "others", "note", "undo", "pictures"
"""The slots. The browser fills the last three by itself."""


@dataclass(frozen=True)
class Form:
    """What a button asks for before its choice is sent."""

    fills: Literal["score", "text", "points"]
    """The field of the choice that gets what is typed or ticked."""
    label: str
    submit: str
    options: Sequence[str] = ()
    help: str = ""


@dataclass(frozen=True)
class Key:
    label: str
    shortcut: str = ""
    choice: Choice | None = None
    """What is saved. A key with none only moves."""
    opens: str | None = None
    """The `place` of the card to show next. With None, that is the first in the deck that is undecided."""
    slot: str = SCORES
    alias: str | None = None
    """A second shortcut, which the button does not show."""
    primary: bool = False
    form: Form | None = None
    stays: bool = False
    flips: bool = False
    """It shows the card's other side."""
    disabled: bool = False
    help: str = ""


@dataclass(frozen=True)
class Side:
    html: str
    keys: Sequence[Key] = ()
    ticket: str = ""
    name: str = ""
    """A few words by which a message can speak of what is decided here."""
    asks: str = ""
    """What its keys are about, if that can change while the card's answers stay the same."""
    settles: Sequence[int] = ()
    """The answers that a decision here bears on. Their cards are not shown until it has been saved."""


@dataclass(frozen=True)
class Note:
    """The box that M opens."""

    label: str
    hint: str
    action: Action | None = None
    """What Enter saves the text as. With None, it waits and goes with the card's score."""


@dataclass(frozen=True)
class BrowserCard:
    place: str
    """What the page finds this card by."""
    sides: Sequence[Side]
    answer_ids: Sequence[int] = ()
    item_id: str = ""
    note: Note | None = None


def slot(name: str) -> str:
    return f'<div class="sm-slot" data-slot="{name}"></div>'


def row(*contents: str) -> str:
    return f'<div class="sm-keys">{"".join(contents)}</div>'


def stack(*contents: str, look: str = "") -> str:
    return f'<div class="sm-stack {look}">{"".join(contents)}</div>'


def name_of(response: str) -> str:
    return quote(response) if response.strip() else "a blank"


def shortcut_for(score: float) -> str:
    return "H" if score == 0.5 else f"{score:g}" if score in range(10) else ""


def other_score(opens: str | None = None) -> Key:
    return Key("Other score", "", Choice(Action.SCORE), opens, form=Form("score", "Score", "Give this score"))
