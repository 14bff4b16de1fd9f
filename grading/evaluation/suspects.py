"""Marks that deserve a second look."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from grading.language.lexicon import Lexicon
from grading.language.reader import Reader
from grading.scorers.item_classifier import Head
from grading.values.references import Item, Reference

FOLDS = 10
CONFIDENT = 0.9


class Suspect(NamedTuple):
    text: str
    mark: float
    priority: float
    """It is above 2 for identical texts, above 1 for near-identical ones, and else a classifier's confidence."""
    why: str


def suspects(item: Item, lexicon: Lexicon) -> list[Suspect]:
    """Each text and mark is listed at most once, with its strongest reason."""
    reader = Reader(item, lexicon, trust_marks=False)
    found = [*_marked_differently(item, reader), *_disputed_out_of_fold(item, reader)]
    return list({suspect[:2]: suspect for suspect in sorted(found, key=lambda s: s.priority)}.values())


def _marked_differently(item: Item, reader: Reader) -> Iterator[Suspect]:
    alike: dict[tuple[str, ...], list[Reference]] = defaultdict(list)
    for reference in item.references:
        alike[reader.read(reference.text).outline or (reference.text,)].append(reference)
    for group in alike.values():
        for reference in group:
            for mark, count in reference.marks:
                if others := reference.examinees - count:
                    if others >= count:
                        why = f"Identical responses were marked otherwise, {others} of {reference.examinees} times."
                        yield Suspect(reference.text, mark, 2 + others / reference.examinees, why)
                    continue
                against = [other for other in group if other.score != mark]
                weight = sum(len(other.every_score) for other in against)
                if weight >= sum(len(other.every_score) for other in group) - weight:
                    why = f'"{against[0].response}" is all but identical, and has {against[0].score:g}.'
                    yield Suspect(reference.text, mark, 1 + weight / (weight + count), why)


def _disputed_out_of_fold(item: Item, reader: Reader) -> Iterator[Suspect]:
    """Each text is judged by an n-gram classifier that was fitted without it."""
    references = [reference for reference in item.references if reference.is_settled]
    texts = np.array([reader.rewrite(reference.text) for reference in references], dtype=object)
    scores = np.array([reference.score for reference in references])
    folds = np.unique(texts, return_inverse=True)[1] % FOLDS
    for fold in np.unique(folds):
        out = folds == fold
        if len(set(scores[~out])) < 2:
            continue
        head = Head.fit(list(texts[~out]), None, scores[~out])
        chances = np.exp(head.log_probabilities(list(texts[out]), None))
        for at, row in zip(np.flatnonzero(out), chances, strict=True):
            suggestion, reference = head.levels[row.argmax()], references[at]
            if reference.marks and suggestion != reference.score and row.max() >= CONFIDENT:
                why = f"Answers with like wording mostly got {suggestion:g}. An unusual answer may still be right."
                yield Suspect(reference.text, reference.score, float(row.max()), why)
