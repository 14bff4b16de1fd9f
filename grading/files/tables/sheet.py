"""What the readers of CSV and of Excel both give."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Sheet:
    """Rows of text, from the file's first row on, before any is taken as the header.

    `dates` and `formulas` are the (row, column) positions, from zero, of cells that Excel holds as such.
    """

    rows: list[list[str]]
    name: str | None = None
    all_names: tuple[str, ...] = ()
    dates: list[tuple[int, int]] = field(default_factory=list)
    formulas: list[tuple[int, int]] = field(default_factory=list)
    warnings: tuple[str, ...] = ()
    rivals: tuple[str, ...] = ()
