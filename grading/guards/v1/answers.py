"""Finding the marked answers that bear on a response, without comparing it with them all."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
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

    @cached_property
    def of_one_term(self) -> list[Statement]:
        return [statement for statement in self._statements if len(statement.keys) == 1]

    def within(self, response: Statement) -> list[Statement]:
        """The answers whose every term the response has, the fullest first."""
        found: list[Statement] = []
        shared = [key for key in response.content if key in self.having]
        for by_next in filter(None, map(self._by_rarest.get, shared)):
            positions = sorted([at for other in shared if other in by_next for at in by_next[other]])
            found += [self._statements[at] for at in positions if self._statements[at].keys <= response.keys]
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

    def clauses_with(self, key: str) -> Iterator[Statement]:
        answers = (self._statements[position] for position in self.having.get(key, ()))
        return (clause for answer in answers for clause in answer.clauses if key in clause.keys)

    def companions(self, keys: frozenset[str]) -> frozenset[str]:
        """Every term of the answers that have all these terms."""
        if keys not in self._companions:
            fewest = min((self.having.get(key, ()) for key in keys), key=len)
            others = (self._statements[position].keys for position in fewest)
            self._companions[keys] = frozenset().union(*filter(keys.issubset, others))
        return self._companions[keys]


class Sides:
    """An item's references, split at a score into those with at least that much and those with less."""

    def __init__(self, read: Sequence[tuple[Reference, Statement]], language: Language) -> None:
        self._read, self._language = read, language
        self._levels = sorted({reference.score for reference, _ in read})
        self._splits: dict[int, tuple[Answers, Answers]] = {}

    def __call__(self, score: float) -> tuple[Answers, Answers]:
        level = bisect_left(self._levels, score)
        if level not in self._splits:
            self._splits[level] = (
                Answers([pair for pair in self._read if pair[0].score >= score], self._language),
                Answers([pair for pair in self._read if pair[0].score < score], self._language),
            )
        return self._splits[level]
