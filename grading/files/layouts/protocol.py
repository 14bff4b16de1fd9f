"""What a layout is: a module that knows its own header, and says which column holds what."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from grading.files.tables.cells import Table


@dataclass(frozen=True)
class Slot:
    """The columns of one response in a row. With no `item` or `item_column`, the question names the item."""

    response: str | None
    score: str | None = None
    item: str = ""
    question: str = ""
    item_column: str | None = None
    question_column: str | None = None
    manual_score: str | None = None
    """Surely a person's. Where it is filled, it overrides `score`."""
    number: str = ""
    """Its place in the attempt, for joining two reports."""

    @property
    def columns(self) -> list[str]:
        named = [self.response, self.score, self.item_column, self.question_column, self.manual_score]
        return [column for column in named if column is not None]


@dataclass(frozen=True)
class ColumnPlan:
    slots: Sequence[Slot]
    identities: Sequence[str]
    """Columns that can identify the examinee, best first."""
    time: str | None = None
    names: Sequence[str] = ()
    """Columns that together name an examinee who has no identifier."""
    row_counter: str | None = None
    started: str | None = None
    """When the attempt began, for joining two reports."""
    unfinished_rows: Sequence[int] = ()
    header_rows: Sequence[int] = ()
    """Further ones, below the first."""
    gradebook: Mapping[str, str] = field(default_factory=dict)
    """The columns that scores need to go back, each with the system's own name for it."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """The system's own names for further columns."""
    unused: Sequence[str] = ()
    """Not worth keeping."""
    withheld: Sequence[str] = ()
    """Never shown, offered or kept."""
    blanks: Sequence[str] = ()
    """What the system writes for a blank response."""
    as_text: Callable[[str], str] | None = None
    """Takes the system's markup off a question or a response."""
    newest_first: bool = False
    empty_is_absent: bool = False
    """Whether a slot with nothing in it was never presented, rather than left blank."""
    warnings: Sequence[str] = ()


class Layout(Protocol):
    NAME: str
    """Stored with a sitting."""
    TITLE: str

    def recognises(self, header: Sequence[str]) -> bool: ...

    def plan(self, table: Table) -> ColumnPlan: ...
