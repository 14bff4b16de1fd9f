"""INCITE-style matching: direct, then by lexicon, then by Levenshtein ratio.

It follows the outline of INCITE (Sarker and others, 2019) in the ACTA paper. The original's lexicons and
threshold formula are not public, so those here are our own.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from grading.language.lexicon import Lexicon, own_or_shipped
from grading.language.registry import lexicon_for
from grading.language.slips import Wording, abbreviations_in, may_be_slips
from grading.scorers.baseline import Baseline
from grading.scorers.holds import TIED
from grading.scorers.neighbours import TIE, Comparison, Override, predict_by_neighbours
from grading.scorers.per_item import PerItem
from grading.scorers.spelling import compare_spelling, ratios
from grading.values.predictions import NOT_QUITE_ONE, Basis, Prediction
from grading.values.references import Item
from grading.values.settings import Settings

FULL_LENGTH = 20
"""From this many characters on, one wrong letter keeps the ratio at 0.95 without any allowance."""
_FIRST_FEW = 64

VARIANTS_DISAGREE = "By the lexicon, it is the same as marked answers with different scores."
NOT_A_SLIP = (
    "It differs from every marked answer in a short word, abbreviation, number, sign or lexicon term, "
    "and those must match exactly."
)


def length_adjusted(ratio: np.ndarray, length: np.ndarray) -> np.ndarray:
    """A confidence that reaches threshold t when the ratio reaches 1 - (1 - t) / weight."""
    weight = np.clip(length / FULL_LENGTH, 0.5, 1)
    return 1 - (1 - ratio) * weight


class Incite(Baseline):
    def __init__(self, items: Sequence[Item], settings: Settings, device: str) -> None:
        entries = own_or_shipped(settings.lexicon)
        super().__init__(items, replace(settings, lexicon=entries), device)
        self._lexicon = lexicon_for(settings)
        self._index = PerItem(partial(_Index, self._lexicon, settings.length_dependent))

    def predict(self, item: Item, texts: Sequence[str]) -> Iterator[Prediction]:
        return predict_by_neighbours(self._compare, item, texts)

    def _compare(self, item: Item, texts: Sequence[str]) -> Comparison:
        index = self._index(item)
        forms = [self._lexicon.canonical(text, item.item_id) for text in texts]
        comparison = compare_spelling(item, texts)
        as_typed = comparison.similarity
        as_rewritten = index.ratios_as_rewritten(texts, forms, as_typed)
        overrides = list(map(index.match, texts, forms, as_typed, as_rewritten))
        return replace(comparison, similarity=np.maximum(as_typed, as_rewritten), overrides=overrides)


class _View:
    """An item's references, either as typed or as the lexicon rewrites them."""

    def __init__(self, wordings: Sequence[Wording]) -> None:
        self.wordings = wordings
        self.lengths = np.array([len(wording.text) for wording in wordings])
        by_fixed = defaultdict(list)
        for position, wording in enumerate(wordings):
            by_fixed[wording.fixed].append(position)
        self.by_fixed = {fixed: np.array(positions) for fixed, positions in by_fixed.items()}


class _Index:
    """One item's references, matched in three steps: directly, by lexicon, by ratio."""

    def __init__(self, lexicon: Lexicon, length_dependent: bool, item: Item) -> None:
        texts = [reference.text for reference in item.references]
        self.forms = [lexicon.canonical(text, item.item_id) for text in texts]
        self._changed = [at for at, text in enumerate(texts) if text != self.forms[at]]
        self._references = item.references
        self._length_dependent = length_dependent
        self._language = lexicon.language
        self._known = lexicon.words(item.item_id)
        self._abbreviations = abbreviations_in((r.response for r in item.references), lexicon.language)
        self._texts = set(texts)
        self._by_form: dict[str, list[int]] = defaultdict(list)
        for position, form in enumerate(self.forms):
            self._by_form[form].append(position)
        self._typed = _View(list(map(self._wording, texts, texts)))
        self._rewritten = _View(list(map(self._wording, self.forms, texts)))

    def ratios_as_rewritten(
        self, texts: Sequence[str], forms: Sequence[str], as_typed: np.ndarray
    ) -> np.ndarray:
        """A ratio takes time in the product of two lengths, so none is worked out again for texts that are as typed."""
        found = as_typed.copy()
        changed = [at for at, text in enumerate(texts) if text != forms[at]]
        same = [at for at, text in enumerate(texts) if text == forms[at]]
        found[changed] = ratios([forms[at] for at in changed], self.forms)
        found[np.ix_(same, self._changed)] = ratios(
            [forms[at] for at in same], [self.forms[at] for at in self._changed]
        )
        return found

    def match(self, text: str, form: str, as_typed: np.ndarray, as_rewritten: np.ndarray) -> Override | None:
        if text in self._texts:
            return None
        if form in self._by_form:
            return self._decide(self._by_form[form], NOT_QUITE_ONE, Basis.LEXICON)
        found = [
            *self._closest(self._wording(text, text), self._typed, as_typed),
            *self._closest(self._wording(form, text), self._rewritten, as_rewritten),
        ]
        if not found:
            return Override(Prediction.none(NOT_A_SLIP))
        best = max(confidence for confidence, _ in found)
        closest = [position for confidence, position in found if best - confidence < TIE]
        # Whatever the lexicon makes equal to the closest reference is just as close.
        equal = [other for position in closest for other in self._by_form[self.forms[position]]]
        return self._decide([*closest, *equal], min(round(best, 6), NOT_QUITE_ONE), Basis.FUZZY)

    def _wording(self, text: str, typed: str) -> Wording:
        return Wording.of(text, typed=typed, abbreviations=self._abbreviations, language=self._language)

    def _closest(self, wording: Wording, view: _View, ratio: np.ndarray) -> list[tuple[float, int]]:
        """The confidence and position of the best reference that may be matched, and of those tied with it."""
        if (positions := view.by_fixed.get(wording.fixed)) is None:
            return []
        confidences = ratio[positions]
        if self._length_dependent:
            confidences = length_adjusted(confidences, (len(wording.text) + view.lengths[positions]) / 2)
        found: list[tuple[float, int]] = []
        for at in _highest_first(confidences):
            if found and found[0][0] - confidences[at] >= TIE:
                break
            if may_be_slips(wording, view.wordings[positions[at]], self._known):
                found.append((float(confidences[at]), int(positions[at])))
        return found

    def _decide(self, positions: list[int], confidence: float, basis: Basis) -> Override:
        # A disputed reference goes first, so that its dispute holds the response.
        position = min(positions, key=lambda position: self._references[position].is_settled)
        reference = self._references[position]
        by_lexicon = basis == Basis.LEXICON
        relation = "By the lexicon, the same as" if by_lexicon else "Closest in spelling to"
        source = "marked" if reference.marks else "that the key scores"
        agreed = all(self._references[other].score == reference.score for other in positions)
        prediction = Prediction(
            suggested_score=reference.score,
            confidence=confidence,
            basis=basis,
            reason=f"{relation} an answer {source} {reference.score:g}.",
            hold="" if agreed else VARIANTS_DISAGREE if by_lexicon else TIED,
        )
        return Override(prediction, position)


def _highest_first(values: np.ndarray) -> Iterator[int]:
    """Yield positions, earliest on a tie. The first few usually settle it, so the rest are sorted only on demand."""
    floor = np.partition(values, -_FIRST_FEW)[-_FIRST_FEW] if len(values) > _FIRST_FEW else -np.inf
    for part in (values >= floor, values < floor):
        positions = np.flatnonzero(part)
        yield from positions[np.argsort(-values[positions], kind="stable")].tolist()
