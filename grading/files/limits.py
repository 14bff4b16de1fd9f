"""How large a file may be. Each limit is checked before the memory that it guards is taken."""

from grading.errors import UserError

FILE_BYTES = 500_000_000
UNPACKED_BYTES = 1_000_000_000
ROWS = 2_000_000
COLUMNS = 16_384
CELLS = 30_000_000
CELL_CHARACTERS = 100_000

_SPLIT = "Delete what is not needed, or split it into several files."


def check_file(name: str, size: int) -> None:
    if size > FILE_BYTES:
        raise UserError(f"{name}: the file is over the limit of {FILE_BYTES // 10**6:,} MB. {_SPLIT}")


def check_unpacked(name: str, size: int) -> None:
    if size > UNPACKED_BYTES:
        raise UserError(
            f"{name}: unpacked, the workbook is over the limit of {UNPACKED_BYTES // 10**6:,} MB. {_SPLIT}"
        )


def check_size(name: str, *, rows: int = 0, columns: int = 0, cells: int = 0) -> None:
    found = {"rows": (rows, ROWS), "columns": (columns, COLUMNS), "cells": (cells or rows * columns, CELLS)}
    for what, (count, limit) in found.items():
        if count > limit:
            raise UserError(f"{name}: the table is over the limit of {limit:,} {what}. {_SPLIT}")


def long_cell(where: str) -> UserError:
    return UserError(
        f"{where}: a cell is over the limit of {CELL_CHARACTERS:,} characters. Shorten it, or close the "
        "quotation mark that opens it."
    )
