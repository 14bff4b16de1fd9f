"""CSV and TSV files."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import chardet

from grading.common.errors import UserError
from grading.common.quoting import quote
from grading.files.layouts import find_header
from grading.files.tables import limits
from grading.files.tables.cells import Sheet
from grading.files.tables.headers import HEADER_SEARCH_ROWS

_SEPARATORS = ",;\t|"
_LEGACY_ENCODINGS = {"cp1252": "Windows", "mac-roman": "Mac"}
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", *_LEGACY_ENCODINGS]
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]")
_QUOTED = re.compile(r'(?<![^,;\t|\r\n ])"((?:[^"]|"")*+)"')
_BARE_QUOTE = re.compile(r'(?<![^\t\r\n])(?!"(?:[^"\t\r\n]|"")*+"(?![^\t\r\n]))[^\t\r\n"]*+"')
_SAMPLE = 2_000_000


def decode(name: str, data: bytes, remedy: str) -> tuple[str, str]:
    """The text and its encoding."""
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, compat_names=False)
    # It names none for a short file with a control character, which a pasted response can have.
    encoding = found["encoding"] or "utf-8"
    with suppress(UnicodeDecodeError):
        if "\0" not in (text := data.decode(encoding)) and found["mime_type"] != "application/pdf":
            return text, encoding
    raise UserError(f"{name}: {remedy}")


def read_delimited(name: str, data: bytes) -> Sheet:
    text, encoding = decode(
        name, data, 'this is not a CSV or Excel file. Save it as "CSV UTF-8" or as .xlsx.'
    )
    if not text.strip():
        raise UserError(f"{name}: the file is empty. Choose a file with a header row and responses.")
    dialect = _dialect(name, text)
    limits.check_size(name, cells=text.count(dialect.delimiter))
    if max(text.count("\n"), text.count("\r")) > limits.ROWS:
        limits.check_size(name, rows=sum(1 for _ in islice(_rows(name, text, dialect), limits.ROWS + 1)))
    return Sheet(list(_rows(name, text, dialect)), warnings=_encoding_warnings(text, encoding))


def _rows(name: str, text: str, dialect: type[csv.Dialect]) -> Iterator[list[str]]:
    reader = csv.reader(
        _lines(text),
        delimiter=dialect.delimiter,
        skipinitialspace=dialect.skipinitialspace,
        quoting=csv.QUOTE_NONE if dialect.delimiter == "\t" and _has_bare_quotes(text) else csv.QUOTE_MINIMAL,
        strict=True,
    )
    count = 0
    try:
        for row in reader:
            count += 1
            yield row
    except csv.Error as error:
        if "field limit" in str(error):
            raise limits.long_cell(f"{name}, row {count + 1}") from error
        raise UserError(
            f"{name}, row {count + 1}: a cell opens with a quotation mark that is not closed at the cell's end. "
            "Put quotation marks around the whole cell and double any inside it, or save the file as .xlsx."
        ) from error


def _lines(text: str) -> Iterator[str]:
    """The lines, with their ends. Unlike StringIO, this does not take four bytes for each character."""
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")


def _has_bare_quotes(text: str) -> bool:
    """Tab-separated text is often written with no quoting: each line is a row, and a quotation mark is typed."""
    if '"' not in text:
        return False
    return (
        len({line.count("\t") for line in _lines(text)} - {0}) == 1
        and bool(_BARE_QUOTE.search(text))
        and not any(line.count('"') % 2 for line in _lines(text) if "\t" not in line)
    )


def _dialect(name: str, text: str) -> type[csv.Dialect]:
    """Only the header line is sniffed: titles have no separators, and responses are full of commas."""
    unquoted = _QUOTED.sub(lambda cell: re.sub(rf"[{_SEPARATORS}\r\n]", " ", cell[1]).strip(), text[:_SAMPLE])
    lines = [re.sub("[\"'\r\n]", "", line) for line in islice(_lines(unquoted), HEADER_SEARCH_ROWS)]
    rows = [re.split(f"[{_SEPARATORS}]", line, maxsplit=limits.COLUMNS) for line in lines]
    header = lines[find_header(rows)]
    sniffer = csv.Sniffer()
    # A header may be a question, whose own commas have a space after them.
    sniffer.preferred = sorted(
        _SEPARATORS, key=lambda s: (header.count(f"{s} ") - header.count(s), -header.count(s))
    )
    try:
        dialect = sniffer.sniff(header, delimiters=_SEPARATORS)
    except csv.Error as error:
        raise UserError(
            f"{name}: the header {quote(header)} has only one column. Give the examinee, the item and "
            "the response a column each, separated by commas, semicolons or tabs."
        ) from error
    # The sniffer wants a space after every separator, but a quoted cell often has none before it.
    dialect.skipinitialspace = header.count(f"{dialect.delimiter} ") > header.count(dialect.delimiter) / 2
    return dialect


def _encoding_warnings(text: str, encoding: str) -> tuple[str, ...]:
    """Older encodings cannot be told apart for certain, so show the user a piece to check."""
    if encoding not in _LEGACY_ENCODINGS or text.isascii() or not (found := _BEYOND_ASCII.search(text)):
        return ()
    example = text[max(found.start() - 15, 0) : found.end() + 15]
    return (
        f"The file was read as Western European text from {_LEGACY_ENCODINGS[encoding]}. If accents or "
        f'symbols look wrong, as they might in {quote(example)}, save it as "CSV UTF-8" or as .xlsx.',
    )
