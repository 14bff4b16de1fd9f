"""The guards, applied to the desk's suggestions. A score that they would stop is not offered to a marker."""

from collections.abc import Mapping
from math import isnan

from grading.guards.registry import ItemGuards
from grading.language.registry import language_for
from grading.values.references import Item, Reference
from grading.values.settings import Settings


def doubts(
    item_id: str,
    question: str,
    suggested: Mapping[str, float],
    *,
    marks: Mapping[str, float],
    key: Mapping[str, float],
    full_marks: float,
    settings: Settings,
) -> dict[str, str]:
    """Why a guard stops the score `suggested` for each normalised text; empty where none does.

    `marks` and `key` have their texts as typed, since reasons quote them. A mark outranks the key.
    """
    normalise = language_for(settings, item_id).normalise
    keyed = [Reference(normalise(typed), typed, (), (score,)) for typed, score in key.items()]
    marked = [Reference(normalise(typed), typed, ((score, 1),)) for typed, score in marks.items()]
    known = {reference.text: reference for reference in [*keyed, *marked] if reference.text}
    # An item's full credit is its highest score of any kind. While every mark is 0, a 0 must not pass for it.
    item = Item(item_id, question, tuple(known[text] for text in sorted(known)), blank_scores=(full_marks,))
    guards = ItemGuards(item, settings)

    def doubt(text: str, score: float) -> str:
        found = guards.check(text, score) if text and text not in known and not isnan(score) else None
        return found.reason if found else ""

    return {text: doubt(text, score) for text, score in suggested.items()}
