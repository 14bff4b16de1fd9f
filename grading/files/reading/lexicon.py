"""Lexicons: one row for each other way to write a term."""

from pathlib import Path

from grading.common.errors import UserError
from grading.common.quoting import quote_some
from grading.files.reading.columns import read_identifiers
from grading.files.tables.cells import Table
from grading.files.tables.headers import SPELLINGS, headers_spelled
from grading.files.tables.table import open_table
from grading.language.lexicon import check_entries
from grading.values.settings import LexiconEntry

TERM_HEADERS = (
    "term, terms, preferred term, full term, full form, long form, concept, meaning, expansion, stands for"
)
VARIANT_HEADERS = (
    "variant, variants, synonym, abbreviation, short form, alternative, alias, also written as, spelling"
)
_ITEM = f"{SPELLINGS['item_id']}, only for item, scope"


def read_lexicon(path: str | Path) -> tuple[LexiconEntry, ...]:
    return understand_lexicon(open_table(path))


def understand_lexicon(table: Table) -> tuple[LexiconEntry, ...]:
    """From columns term, variant and, optionally, item_id. A repeated row counts once."""
    terms = read_identifiers(table, _column(table, TERM_HEADERS, "term"), "term")
    variants = read_identifiers(table, _column(table, VARIANT_HEADERS, "variant"), "variant")
    scoped = headers_spelled(table.columns, _ITEM)
    items = table.cells[scoped[0]].str.strip() if scoped else [""] * len(terms)
    if table.cells.empty:
        raise UserError(f"{table.where()}: there is nothing below the header. Add a row for each variant.")
    entries = tuple(dict.fromkeys(map(LexiconEntry, terms, variants, items)))
    try:
        check_entries(entries)
    except UserError as error:
        raise UserError(f"{table.where()}: {error}") from error
    return entries


def _column(table: Table, spellings: str, name: str) -> str:
    found = headers_spelled(table.columns, spellings)
    if len(found) != 1:
        raise UserError(
            f"{table.where(table.header_row)}: no single column was found for the {name}. The columns are "
            f"{quote_some(table.columns)}. Name them term, variant and, if you need it, item_id."
        )
    return found[0]
