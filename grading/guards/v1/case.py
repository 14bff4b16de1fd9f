"""Guards: reasons to send a response to a human although a model would credit it. They never give a score.

One rule lies under most of them. A response may be credited only if it says all that some credited reference
says, in a way that agrees with it, and whatever else it says has the support of another.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from grading.guards import arrangement
from grading.guards.differences import Finding, Guard, Vocabulary, added, contrast, left_out
from grading.language import cues
from grading.language.cues import Kind
from grading.language.lexicon import Lexicon
from grading.language.normalising import normalise
from grading.language.reader import Reader
from grading.language.terms import Statement, Term
from grading.values.references import Item, Reference


class _Answers:
    """Some of an item's references, indexed by their terms."""

    def __init__(self, read: Sequence[tuple[Reference, Statement]]) -> None:
        # The best attested spelling comes last, and so is the one that reasons quote.
        attested = sorted(read, key=lambda pair: (bool(pair[0].key_scores), pair[0].examinees))
        spellings = {statement: reference.response for reference, statement in attested}
        self.typed = {statement: spellings[statement] for _, statement in read if statement.keys}
        self.texts = {reference.text for reference, _ in read}
        self._statements = list(self.typed)
        self._sizes = np.array([len(statement.keys) for statement in self.typed])
        having = defaultdict(list)
        for position, statement in enumerate(self.typed):
            for key in statement.content:
                having[key].append(position)
        self.having = {key: np.array(positions) for key, positions in having.items()}
        # By each one's rarest term, then its next rarest; the rarest again if it has no other.
        self._by_rarest: dict[str, dict[str, list[int]]] = defaultdict(dict)
        for position, statement in enumerate(self.typed):
            rarest = sorted(statement.content, key=lambda key: len(having[key]))[:2]
            self._by_rarest[rarest[0]].setdefault(rarest[-1], []).append(position)
        self._companions: dict[frozenset[str], frozenset[str]] = {}

    @cached_property
    def pairings(self) -> arrangement.Pairings:
        return arrangement.pairings(self.typed)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self._statements[at[0]].content[key] for key, at in self.having.items())

    def within(self, response: Statement) -> list[Statement]:
        """Those whose every term the response has, the fullest first."""
        found: list[Statement] = []
        for key in response.content:
            by_next = self._by_rarest.get(key, {})
            positions = sorted(at for other in response.keys for at in by_next.get(other, ()))
            found += (self._statements[at] for at in positions if self._statements[at].keys <= response.keys)
        return sorted(found, key=lambda statement: -len(statement.keys))

    def closest(self, response: Statement) -> Statement | None:
        """By the share of their terms that both have; on a tie, the first with the response's earliest term."""
        lists = [self.having[key] for key in response.content if key in self.having]
        if not lists:
            return None
        found = np.concatenate(lists)
        shared = np.bincount(found)[found]
        overlap = shared / (self._sizes[found] + len(response.keys) - shared)
        return self._statements[found[overlap.argmax()]]

    def companions(self, keys: frozenset[str]) -> frozenset[str]:
        """Every term of those that have all these terms."""
        if keys not in self._companions:
            fewest = min((self.having.get(key, ()) for key in keys), key=len)
            others = (self._statements[position].keys for position in fewest)
            self._companions[keys] = frozenset().union(*filter(keys.issubset, others))
        return self._companions[keys]


class ItemGuards:
    def __init__(self, item: Item, lexicon: Lexicon) -> None:
        self._reader = Reader(item, lexicon)
        self._read = [(r, self._reader.read(r.text)) for r in item.references if r.is_settled]
        self._question = self._reader.read(normalise(item.question)).keys
        self._sides: dict[float, tuple[_Answers, _Answers]] = {}

    def check(self, text: str, score: float) -> Finding | None:
        """For a normalised text that a model would give `score`."""
        if not score > 0:
            return None
        if score not in self._sides:
            self._sides[score] = (
                _Answers([pair for pair in self._read if pair[0].score >= score]),
                _Answers([pair for pair in self._read if pair[0].score < score]),
            )
        credited, refused = self._sides[score]
        response = self._reader.read(text)
        if text in credited.texts or (response in credited.typed and response not in refused.typed):
            return None
        response = self._reader.as_typed(response, text)
        anchors = credited.within(response)
        said = frozenset().union(*(anchor.keys for anchor in anchors))
        extras = [term for key, term in response.content.items() if key not in said]
        if len(extras) > 1 and response.keys <= self._question:
            return Finding(Guard.COPY, "Only repeats words of the question.")
        if not anchors:
            return _shortfall(response, credited, self._reader)
        return (
            _denial(extras)
            or _list(response, said, credited, refused)
            or contrast(extras, (t for anchor in anchors for t in anchor.content.values()), look_alikes=False)
            or _addition(extras, said, credited)
            or _rearrangement(response, anchors, credited)
        )


def _shortfall(response: Statement, credited: _Answers, reader: Reader) -> Finding:
    """It lacks something of every credited reference: say what, against the closest."""
    closest = credited.closest(response)
    if closest is None:
        extras = list(response.content.values())
        clashes = (contrast([term], credited.vocabulary.against(term)) for term in extras)
        found = (
            _denial(extras) or next(filter(None, clashes), None) or _addition(extras, frozenset(), credited)
        )
        return found or Finding(Guard.INCOMPLETE, "Says nothing that a credited answer to this item says.")
    typed = credited.typed[closest]
    marked = reader.as_typed(closest, normalise(typed))
    extras = [term for key, term in response.content.items() if key not in marked.keys]
    missing = [term for key, term in marked.content.items() if key not in response.keys]
    found = _denial(extras) or contrast(extras, missing) or _addition(extras, marked.keys, credited)
    return found or left_out(missing, typed)


def _denial(extras: list[Term]) -> Finding | None:
    return next((added(term) for term in extras if term.kind in (Kind.NEGATION, Kind.HEDGE)), None)


def _addition(extras: list[Term], said: frozenset[str], credited: _Answers) -> Finding | None:
    """The question supports nothing: a vignette names the wrong drugs as well as the right one."""
    for term in extras:
        # A dose or a side is supported only for the thing that it was written about.
        if term.key not in credited.having or (
            term.kind != Kind.WORD and said.isdisjoint(credited.companions(frozenset({term.key})))
        ):
            return added(term)
    return None


def _list(response: Statement, said: frozenset[str], credited: _Answers, refused: _Answers) -> Finding | None:
    for entry in response.split(lambda term: term.kind == Kind.BREAK):
        for wrong in refused.within(entry):
            if wrong.keys == entry.keys and not wrong.keys <= said:
                return Finding(Guard.LIST, f'Also offers "{refused.typed[wrong]}", which was marked lower.')
    for wrong in refused.within(response):
        if said.isdisjoint(wrong.keys) and said.isdisjoint(credited.companions(wrong.keys)):
            return Finding(Guard.LIST, f'Also says "{refused.typed[wrong]}", which was marked lower.')
    options = response.split(lambda term: term.key in cues.ALTERNATIVES)
    if len(options) > 1 and not all(credited.within(option) for option in options):
        return Finding(Guard.LIST, "Offers alternatives, and not every one is a credited answer.")
    return None


def _rearrangement(response: Statement, anchors: list[Statement], credited: _Answers) -> Finding | None:
    marked = credited.typed[anchors[0]]
    if arrangement.is_reversed(response, anchors):
        return Finding(Guard.ORDER, f'Gives the opposite order or direction to the marked answer "{marked}".')
    swaps = (arrangement.swapped(response, a) for a in anchors if len(a.keys) == len(anchors[0].keys))
    if (swap := next(swaps)) and all(swaps):
        return Finding(Guard.ORDER, f'Swaps {swap[0]} and {swap[1]} in the marked answer "{marked}".')
    if pair := arrangement.mispaired(response, credited.pairings):
        return Finding(Guard.ORDER, f"Pairs {pair[0]} with {pair[1]}, which no credited answer does.")
    return None
