"""Reasons for a person to mark a response whatever the threshold, as docs/reference/models.md lists them.

No sentence here contains a user's text, so pages may show them as Markdown.
"""

from collections.abc import Sequence

from grading.training.encoders.batching import Reading
from grading.values.references import Item, Reference

BLANK_WAS_SCORED = "Blank responses to this item were not always given 0."
NO_REFERENCES = "This item has no marked answers to compare with."
REFERENCES_TOO_LONG = "Every marked answer to this item is longer than the model can read."
TOO_LONG = "The response is longer than the model can read."
ONE_LEVEL = "The marked answers to this item show only one score, so the model cannot tell right from wrong."
UNREADABLE = "It differs from the closest marked answer in characters that the model cannot read."
UNKNOWN_CHARACTERS = "It has characters that the model cannot read."
CONTRADICTS_MARKS = "The model disagrees with the mark that people gave this very answer."
TIED = "It is equally close to marked answers with different scores."


class Holds:
    """The holds within one item. `readings` say how much of each reference the scorer took in; by default, all."""

    def __init__(self, item: Item, readings: Sequence[Reading] = ()) -> None:
        self._references = item.references
        self._readings = readings or [Reading()] * len(item.references)
        self._by_text = {reference.text: reference for reference in item.references}
        pairs = zip(item.references, self._readings, strict=True)
        self._one_level = len({r.score for r, reading in pairs if r.is_settled and not reading.too_long}) < 2

    def reason(
        self,
        text: str,
        reading: Reading,
        score: float,
        *,
        decided_by: int | None = None,
        reworded: bool = False,
    ) -> str:
        """Say why `score` must not count for `text`, if so. `decided_by` is the position of a reference."""
        if twin := self._by_text.get(text):
            return _dispute(twin, "this answer") or (CONTRADICTS_MARKS if twin.score != score else "")
        if reading.too_long:
            return TOO_LONG
        if reworded:  # It is the same answer, so no second score is needed to tell it apart.
            return ""
        if self._one_level:
            return ONE_LEVEL
        if decided_by is None:
            return UNKNOWN_CHARACTERS if reading.unread else ""
        reference, other = self._references[decided_by], self._readings[decided_by]
        read_alike = bool(reading.tokens) and reading.tokens == other.tokens
        spelt_alike = text.replace(" ", "") == reference.text.replace(" ", "")
        if reading.unread != other.unread or (read_alike and not spelt_alike):
            return UNREADABLE
        return _dispute(reference, "the closest answer")


def _dispute(reference: Reference, answer: str) -> str:
    if reference.is_split:
        return (
            f"People marked {answer} differently: "
            f"only {reference.agreeing} of {reference.examinees} marks gave it {reference.score:g}."
        )
    if reference.key_disagrees and reference.marks:
        return f"The answer key and people's marks disagree about {answer}."
    if reference.key_disagrees:
        return f"The answer key gives {answer} more than one score."
    return ""
