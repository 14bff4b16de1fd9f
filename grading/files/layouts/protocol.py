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
    """This column holds a person's score, which overrides `score` wherever it is filled."""
    number: str = ""
    """The slot's number in the attempt, on which two reports are joined."""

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
    """The column of the attempt's start, on which two reports are joined."""
    unfinished_rows: Sequence[int] = ()
    header_rows: Sequence[int] = ()
    """The numbers of any header rows below the first."""
    gradebook: Mapping[str, str] = field(default_factory=dict)
    """The columns that scores need to go back, each with the system's own name for it."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """The system's own names for further columns."""
    unused: Sequence[str] = ()
    withheld: Sequence[str] = ()
    """Columns, such as an IP address, that are never shown, offered or kept."""
    blanks: Sequence[str] = ()
    """What the system writes for a blank response."""
    as_text: Callable[[str], str] | None = None
    """A function that takes the system's markup off a question or a response."""
    newest_first: bool = False
    empty_is_absent: bool = False
    """Whether a slot with nothing in it was never presented, rather than left blank."""
    warnings: Sequence[str] = ()


class Layout(Protocol):
    NAME: str
    """The name is stored with a sitting, so it must never change."""
    TITLE: str

    def recognises(self, header: Sequence[str]) -> bool: ...

    def plan(self, table: Table) -> ColumnPlan: ...
