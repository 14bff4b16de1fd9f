"""The units that answers use, each with its size in base units. pint knows the sizes and the symbols."""

from functools import cache, lru_cache
from typing import Any, NamedTuple

_METRIC = """gram liter meter mole molar second pascal joule calorie volt ampere ohm watt hertz newton gray sievert
    becquerel equivalent osmole international_unit"""
_OTHERS = """minute hour day week month year mmHg cmH2O degree_Celsius degree_Fahrenheit kelvin percent pound ounce
    foot cubic_centimeter"""
_PREFIXES = {"": [""], "milli": ["m"], "kilo": ["k"], "centi": ["c"], "deci": ["d"]} | {
    "micro": ["μ", "u", "mc"],
    "nano": ["n"],
    "pico": ["p"],
    "femto": ["f"],
    "mega": ["M"],
}
_NEVER_MEGA = ("gram", "liter", "meter", "mole", "molar", "second", "equivalent", "osmole")
"""Whoever types "5 Mg" or "5 ML" hardly means tonnes, so those are no units, and go to a person."""
_DEFINITIONS = (
    "international_unit = [biological_activity] = IU = unit",
    "equivalent = [charge_equivalent] = Eq",
    "osmole = [osmotic_amount] = Osm = osmol",
)
_MORE_SYMBOLS = {"international_unit": ["u"], "degree_Celsius": ["℃"], "degree_Fahrenheit": ["℉"]}
_MORE_WORDS = {
    "international_unit": ["unit"],
    "degree_Celsius": ["celsius"],
    "degree_Fahrenheit": ["fahrenheit"],
    "gram": ["gm"],
    "week": ["wk"],
    "hour": ["hr"],
    "minute": ["min"],
    "second": ["sec"],
    "year": ["yr"],
    "osmole": ["osmol"],
    "mmHg": ["mmhg"],
}


class Unit(NamedTuple):
    name: str
    """pint's name for it."""
    symbol: str


def unit_named(word: str) -> Unit | None:
    """Look up a normalised word, such as "mcg", "milligrams" or "mM"."""
    return _units().get(word) or (_units().get(word.lower()) if len(word) > 5 else None)


@lru_cache(maxsize=10_000)
def in_base_units(value: float, unit: str) -> tuple[float, str]:
    """Turn 500 and "microgram" into 5e-7 and "[mass]". `unit` is pint's names, joined as in "gram/liter"."""
    if "/" in unit or "*" in unit:  # Within a compound, a temperature is a difference.
        unit = unit.replace("degree_", "delta_degree_")
    quantity = _registry().Quantity(value, unit).to_base_units()
    # mg/kg is a dose by weight, and no plain number.
    cancelled = f"{_registry().Unit(unit.partition('/')[0]).dimensionality} by itself" if "/" in unit else ""
    powers = " ".join(f"{name}{power:g}" for name, power in sorted(quantity.dimensionality.items()))
    return quantity.magnitude, powers or cancelled


@cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry(on_redefinition="ignore")
    for definition in _DEFINITIONS:
        registry.define(definition)
    return registry


@cache
def _units() -> dict[str, Unit]:
    """Where two units share a spelling, as Pa and pA do, the plainer one has it."""
    found: dict[str, Unit] = {}
    for prefix, prefix_symbols in _PREFIXES.items():
        for name in _METRIC.split() + ([] if prefix else _OTHERS.split()):
            if prefix == "mega" and name in _NEVER_MEGA:
                continue
            symbol = _registry().get_symbol(name).replace("Ω", "ohm")
            symbol = {"year": "yr", "liter": "L"}.get(name, symbol)  # pint's symbol for a year is "a".
            words = {
                name,
                name.replace("ter", "tre"),
                name.replace("gram", "gramme"),
                *_MORE_WORDS.get(name, ()),
            }
            symbols = [symbol if symbol == "M" else symbol.lower(), *_MORE_SYMBOLS.get(name, ())]
            spellings = [prefix + word.lower() + plural for word in words for plural in ("", "s")]
            spellings += [start + end for start in prefix_symbols for end in (*symbols, *words)]
            for spelling in spellings:
                found.setdefault(spelling, Unit(prefix + name, prefix_symbols[0] + symbol))
    return found
