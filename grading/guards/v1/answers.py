"""Finding the marked answers that bear on a response, without comparing it with them all."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from grading.guards.v1.differences import TermIndex
from grading.language.definition import Language
from grading.language.terms import Statement
from grading.values.references import Reference


class Answers:
    """Some of an item's references, indexed by their terms."""

    def __init__(self, read: Sequence[tuple[Reference, Statement]], language: Language) -> None:
        self._language = language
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
    def terms(self) -> TermIndex:
        return TermIndex(
            (self._statements[at[0]].content[key] for key, at in self.having.items()), self._language
        )

    def within(self, response: Statement) -> list[Statement]:
        """The answers whose every term the response has, the fullest first."""
        found: list[Statement] = []
        for key in response.content:
            by_next = self._by_rarest.get(key, {})
            positions = sorted(at for other in response.keys for at in by_next.get(other, ()))
            found += (self._statements[at] for at in positions if self._statements[at].keys <= response.keys)
        return sorted(found, key=lambda statement: -len(statement.keys))

    def closest(self, response: Statement) -> Statement | None:
        """The answer that shares most of its terms with the response; on a tie, the first with its earliest term."""
        lists = [self.having[key] for key in response.content if key in self.having]
        if not lists:
            return None
        found = np.concatenate(lists)
        shared = np.bincount(found)[found]
        overlap = shared / (self._sizes[found] + len(response.keys) - shared)
        return self._statements[found[overlap.argmax()]]

    def having_term(self, key: str) -> list[Statement]:
        return [self._statements[position] for position in self.having.get(key, ())]

    def companions(self, keys: frozenset[str]) -> frozenset[str]:
        """Every term of the answers that have all these terms."""
        if keys not in self._companions:
            fewest = min((self.having.get(key, ()) for key in keys), key=len)
            others = (self._statements[position].keys for position in fewest)
            self._companions[keys] = frozenset().union(*filter(keys.issubset, others))
        return self._companions[keys]
