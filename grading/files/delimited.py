"""CSV and TSV files."""

import csv
import io
import math
import re
from itertools import islice

import charset_normalizer

from grading.errors import UserError
from grading.files.headers import HEADER_SEARCH_ROWS, find_header
from grading.files.sheet import Sheet
from grading.files.wording import quote

_SEPARATORS = ",;\t|"
_LEGACY_ENCODINGS = {"cp1252": "Windows", "mac_roman": "Mac"}
# Commonest first. The library's own ranking is made for prose: on short answers it takes "↓Na⁺ ↑K⁺"
# for a wrong decoding, and "don’t" from Windows for "donít" from a Mac.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", *_LEGACY_ENCODINGS]
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]")


def decode(data: bytes) -> charset_normalizer.CharsetMatch | None:
    """None for bytes that are not text."""
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    decoded = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    return None if "\0" in str(decoded) or data.startswith(b"%PDF") else decoded


def read_delimited(name: str, data: bytes) -> Sheet:
    if (decoded := decode(data)) is None:
        raise UserError(f'{name}: this is not a CSV or Excel file. Save it as "CSV UTF-8" or as .xlsx.')
    text = str(decoded)
    if not text.strip():
        raise UserError(f"{name}: the file is empty. Choose a file with a header row and responses.")
    return Sheet(_split(name, text), warnings=_encoding_warnings(text, decoded.encoding))


def _split(name: str, text: str) -> list[list[str]]:
    dialect = _dialect(name, text)
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=dialect.delimiter,
        skipinitialspace=dialect.skipinitialspace,
        strict=True,
    )
    rows: list[list[str]] = []
    try:
        rows.extend(reader)
    except csv.Error as error:
        problem = "a cell opens with a quotation mark that is not closed at the cell's end"
        if "field limit" in str(error):
            problem += f", or holds over {csv.field_size_limit():,} characters"
        raise UserError(
            f"{name}, row {len(rows) + 1}: {problem}. Put quotation marks around the whole cell and "
            "double any inside it, or save the file as .xlsx."
        ) from error
    return rows


def _dialect(name: str, text: str) -> type[csv.Dialect]:
    """That of the header line: titles have no separators, and responses are full of commas and quotes."""
    lines = [line[:2000].strip("\r\n") for line in islice(io.StringIO(text, newline=""), HEADER_SEARCH_ROWS)]
    header = lines[find_header([re.split(f"[{_SEPARATORS}]", line) for line in lines])]
    try:
        return csv.Sniffer().sniff(header, delimiters=_SEPARATORS)
    except csv.Error as error:
        raise UserError(
            f"{name}: the header {quote(header)} has only one column. Give the examinee, the item and "
            "the response a column each, separated by commas, semicolons or tabs."
        ) from error


def _encoding_warnings(text: str, encoding: str) -> tuple[str, ...]:
    """Older encodings cannot be told apart for certain, so show the user a piece to check."""
    if encoding not in _LEGACY_ENCODINGS or not (found := _BEYOND_ASCII.search(text)):
        return ()
    example = text[max(found.start() - 15, 0) : found.end() + 15]
    return (
        f"The file was read as Western European text from {_LEGACY_ENCODINGS[encoding]}. If accents or "
        f'symbols look wrong, as they might in {quote(example)}, save it as "CSV UTF-8" or as .xlsx.',
    )
