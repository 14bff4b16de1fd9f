"""Finding the quantities in a text, so that "500 mcg" equals "0.5 mg", and "1 in 4" equals "25%"."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from text_to_num import alpha2digit

from grading.language.definition import Language
from grading.language.quantities.units import Unit, in_base_units, unit_named

_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+")
_RAISED = r" ?(?:\^|\*\*) ?\(?[+-]?\d{1,2}(?!\d)\)?"
_UNIT_WORD = re.compile(r" ?-?(%|°\s?[cf]\b|[℃℉]|cmh2o\b|[^\W\d_]+)(\^?[23](?!\d))?(?!\w)")
_DIGIT = re.compile(r"\d")
_SMALL_DENOMINATOR = 10
_MOST_UNITS = 5
"""A dose such as mg/kg/day has three. A chain without end would overflow."""


class Quantity(NamedTuple):
    values: tuple[float, ...]
    """One value, or the two ends of a range, in base units."""
    dimension: str
    """Such as "[mass]1"; empty for a plain number."""
    form: str
    """Empty for one value; else "range", a comparison such as "<", or the sign within a pair such as 120/80."""
    shown: str
    unit_size: float = 1
    """How many base units one of its own units is."""

    @property
    def key(self) -> str:
        """Equal quantities have the same key, however they were written."""
        return " ".join([self.form, *(f"{value:.12g}" for value in self.values), self.dimension]).strip()


def with_plain_exponents(text: str) -> str:
    """Write "m²" as "m^2", "Ca²⁺" as "Ca2+" and "CO₂" as "CO2"."""
    if text.isascii():
        return text
    text = re.sub("[₀-₉]", lambda found: unicodedata.normalize("NFKC", found[0]), text)
    raised = re.sub("[⁻⁺]?(?<![⁰¹²³⁴-⁹])[⁰¹²³⁴-⁹]+(?![⁰¹²³⁴-⁹⁻⁺])", r"^\g<0>", text)
    return raised.translate(_SUPERSCRIPTS)


def with_digits(text: str, language: Language) -> str:
    """Write "twenty-five" as 25, "a dozen" as 12 and "¼" as 1/4."""
    if not text.isascii():
        text = re.sub(r"(\d?)([¼-¾⅐-⅞])", lambda m: f"{m[1]} {unicodedata.normalize('NFKC', m[2])}", text)
    text = language.apply_number_phrases(text.replace("⁄", "/").strip())
    if alpha2digit(text, language.code, 0) == text:
        return text
    # The library reads a lone "un" as 1 and "5 second" as an ordinal, so it is not shown such words.
    hidden = _not_numbers(language).sub(lambda found: f"{found[0]}qq", text)
    return _not_numbers(language, "qq").sub(
        lambda found: found[0][:-2], alpha2digit(hidden, language.code, 0)
    )


def split_at_quantities(text: str, language: Language) -> Iterator[str | Quantity]:
    """Yield the text's quantities, and the words between them. Number words must already be digits."""
    done = 0
    while _DIGIT.search(text, done) and (found := _start(language).search(text, done)):
        quantity, end = _read(text, found, language)
        yield from (text[done : found.start()], quantity)
        done = end
    yield text[done:]


def _read(text: str, found: re.Match[str], language: Language) -> tuple[Quantity, int]:
    sign = language.comparisons.get(found["sign"] or "", "")
    if found["pair"] or (found["over"] and not _is_fraction(found, language)):
        written = found["pair"] or found["number"]
        values, form = tuple(map(float, re.findall(r"\d+", written))), sign + re.sub(r"[\d ]", "", written)
    else:
        values, form, written = (_value(found, language),), sign, found["number"]
    units, end = _units_at(text, found.end(), language)
    low = _measured(values, units)
    joint = None if form else _range_joint(language).match(text, end)
    if (
        joint
        and (other := _start(language).match(text, joint.end()))
        and not (other["pair"] or other["sign"])
    ):
        high_units, high_end = _units_at(text, other.end(), language)
        first = _measured(values, units or high_units)
        last = _measured((_value(other, language),), high_units)
        if first[1] == last[1] and first[0] < last[0]:
            shown = f"{_shown(written, units)} to {_shown(other['number'], high_units)}"
            return Quantity(first[0] + last[0], last[1], "range", shown, _size(high_units)), high_end
    return Quantity(*low, form, f"{sign} {_shown(written, units)}".strip(), _size(units)), end


def _is_fraction(found: re.Match[str], language: Language) -> bool:
    """1/4 and 3/2 are numbers. A blood pressure of 120/80 is not the same as one of 150/100."""
    top, bottom = _decimal(found["digits"], language), _decimal(found["over"], language)
    return bottom > 0 and (top < bottom or (bottom < _SMALL_DENOMINATOR and top != bottom))


def _value(found: re.Match[str], language: Language) -> float:
    value = _decimal(found["digits"], language)
    if found["over"]:
        value = float(found["whole"] or 0) + value / (_decimal(found["over"], language) or math.inf)
    if power := found["times_ten"] or found["e"] or found["raised"]:
        exponent = int(re.sub(r"[^\d+-]", "", power))
        value = _raised(value, exponent) if found["raised"] else value * 10.0**exponent
    return -value if found["minus"] else value


def _raised(value: float, exponent: int) -> float:
    try:
        return value**exponent if value else 0.0
    except OverflowError:
        return math.inf


def _decimal(digits: str, language: Language) -> float:
    if re.fullmatch(_grouped(language), digits):
        digits = re.sub(f"[{language.thousands_marks}]", "", digits)
    return float(digits.replace(",", "."))


def _units_at(text: str, at: int, language: Language) -> tuple[list[tuple[Unit, int]], int]:
    """Read "mg/kg per day" as units with their powers, and say where it ends."""
    units: list[tuple[Unit, int]] = []
    while len(units) < _MOST_UNITS:
        per = _per(language).match(text, at)
        found = _UNIT_WORD.match(text, per.end() if per else at) if per or not units else None
        word = found[1].replace(" ", "") if found else ""
        unit = unit_named(language.units.get(word, word)) if word not in language.fillers else None
        if not (found and unit) or tuple(re.findall(r"\w+", text[at : at + 20])[:2]) in language.not_units:
            break
        power = int((found[2] or "1").lstrip("^"))
        units.append((unit, -power if per else power))
        at = found.end()
    return units, at


def _measured(values: tuple[float, ...], units: list[tuple[Unit, int]]) -> tuple[tuple[float, ...], str]:
    if not units:
        return values, ""
    name = "".join(f"{'/' * (n < 0)}{unit.name}{f'**{abs(n)}' * (abs(n) > 1)}" for unit, n in units)
    found = [in_base_units(value, f"1{name}" if name[0] == "/" else name) for value in values]
    return tuple(value for value, _ in found), found[0][1]


def _size(units: list[tuple[Unit, int]]) -> float:
    zero, one = _measured((0, 1), units)[0]
    return one - zero


def _shown(number: str, units: list[tuple[Unit, int]]) -> str:
    symbols = "".join(f"{'/' * (n < 0)}{unit.symbol}{str(abs(n)) * (abs(n) > 1)}" for unit, n in units)
    return f"{number}{' ' * symbols[:1].isalpha()}{symbols}"


def _grouped(language: Language) -> str:
    return rf"[1-9]\d{{0,2}}(?:[{language.thousands_marks}]\d{{3}}(?!\d))+(?:[.,]\d+)?"


def _either(phrases: Iterable[str]) -> str:
    """A pattern for any of these words or signs, the longest first."""
    bounded = (
        rf"\b{re.escape(p)}\b" if p[0].isalpha() else re.escape(p) for p in sorted(phrases, key=len)[::-1]
    )
    return "|".join(bounded)


@cache
def _start(language: Language) -> re.Pattern[str]:
    """A number, with the comparison before it. Digits within a word, as in "b12" or "2nd", are none."""
    digits = rf"(?:{_grouped(language)}|\d{{1,30}}(?:\.\d{{1,30}}|,\d{{1,30}}(?!,\d))?)"
    over = rf"(?:/| (?:{_either(language.out_of)}) )"
    return re.compile(
        rf"(?:(?P<sign>{_either(language.comparisons)}) ?)?(?<![\w.])"
        rf"(?:(?P<pair>\d+(?: ?: ?\d+)+|\d+(?:/\d+){{2,}}|\d+(?:\.\d+){{2,}}(?<!\.\d\d\d))"
        rf"|(?P<number>(?P<minus>(?<![\w)%])-)?(?:(?P<whole>\d+) (?=\d/\d\b))?(?P<digits>{digits})"
        rf"(?:{over}(?P<over>{digits})(?![\d^])"
        rf"| ?[x×*·] ?10(?P<times_ten>{_RAISED}|-\d\d?\b)"
        rf"| ?e(?P<e>[+-]?\d{{1,2}})\b"
        rf"|(?P<raised>{_RAISED}))?))(?![\w])"
    )


@cache
def _range_joint(language: Language) -> re.Pattern[str]:
    return re.compile(rf" ?(?:-|—|{_either(language.range_words)}) ?")


@cache
def _per(language: Language) -> re.Pattern[str]:
    return re.compile(rf" ?(?:{_either(language.per)})")


@cache
def _not_numbers(language: Language, ending: str = "") -> re.Pattern[str]:
    return re.compile(rf"(?:(?<![\w-])(?:{'|'.join(language.fillers) or '(?!)'})|(?<=\d )second){ending}\b")
