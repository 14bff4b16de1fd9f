"""An item's scheme, applied to a sitting: what it settles, and which phrases a person should decide next."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from grading.language.quantities.bare import QUANTITY
from grading.scheme.cohort import Answer, CohortReader
from grading.scheme.parts import Part
from grading.scheme.rows import ItemScheme, Wording
from grading.scheme.scoring import Judgement, SchemeScorer
from grading.scheme.segments import Segment, State, cut, spans_of, stretches
from grading.scheme.wordings import Run, arranged, plain_key, shape_of, trimmed
from grading.values.settings import Settings

PhraseKey = tuple[str, ...]


@dataclass(frozen=True)
class OpenPhrase:
    """A part or a unit that the scheme does not know."""

    item_id: str
    key: PhraseKey
    """It is the same however the phrase was spelt."""
    text: str
    """The phrase as the first of `answer_ids` has it. For a missing unit it is empty."""
    is_unit: bool
    answer_ids: tuple[int, ...]
    """The answers that it bears on, the clearest example first."""
    examinees: int


class AppliedScheme:
    def __init__(self, scheme: ItemScheme, reader: CohortReader, settings: Settings) -> None:
        self.scheme, self.reader = scheme, reader
        self._scorer = SchemeScorer(scheme, settings, reader)
        self._answers = {answer.answer_id: answer for answer in reader.answers}
        self.judgements = {answer_id: self._scorer.judge(text) for answer_id, text in reader.texts.items()}

    @cached_property
    def meanings(self) -> dict[int, int]:
        """For each answer, the id of the first that differs from it only in spelling and small words."""
        first: dict[object, int] = {}
        echoes = self._scorer.echoes_question
        return {
            answer_id: first.setdefault((meaning, echoes(self.reader.texts[answer_id])), answer_id)
            for answer_id, meaning in self.reader.meanings.items()
        }

    def judge(self, typed: str) -> Judgement:
        return self._scorer.judge(self.reader.language.normalise(typed))

    def open_phrases(self, waiting: Collection[int] | None = None, most: int = 50) -> list[OpenPhrase]:
        """The phrases that keep these answers open. One that bears on more examinees comes first.

        In an explanation a phrase also bears on the longer ones that begin or end with it, since deciding it
        leaves only their remainder to ask about.
        """
        asked = self.judgements.keys() if waiting is None else self.judgements.keys() & set(waiting)
        exact: dict[PhraseKey, list[Answer]] = defaultdict(list)
        for answer_id in sorted(asked):
            for key in dict.fromkeys(self.open_keys(answer_id)):
                exact[key].append(self._answers[answer_id])
        bearing = {key: dict.fromkeys(sorted(own, key=self._clearest)) for key, own in exact.items()}
        sizes = sorted({len(key) for key in exact if len(key) > 1})
        for key, own in exact.items() if self.scheme.points and not self.scheme.is_list else ():
            for shorter in (end for size in sizes if size < len(key) for end in (key[:size], key[-size:])):
                if shorter in bearing:
                    bearing[shorter] |= dict.fromkeys(own)
        counts = {key: sum(answer.examinees for answer in answers) for key, answers in bearing.items()}
        ranked = sorted(counts, key=lambda key: (-counts[key], len(key), key))
        phrases = (self._phrase(key, list(bearing[key]), counts[key]) for key in ranked[:most])
        return [phrase for phrase in phrases if phrase]

    def segments(self, typed: str) -> list[Segment]:
        """Cut a response into pieces for highlighting. They add up to `typed`."""
        judged = self.judge(typed)
        found = judged.prediction
        if found.evidence.critical:
            return [Segment(typed, State.CRITICAL)]
        if judged.lacks_unit:
            return [Segment(typed, State.UNKNOWN, phrase=self._unit_key(typed))]
        if not judged.parts:
            return [
                Segment(
                    typed,
                    State.PLAIN if found.hold else State.EARNS if found.suggested_score else State.NOTHING,
                )
            ]
        spans = spans_of(self._terms(typed), typed, self.reader)
        segments = ((part, self._segment(part, judged)) for part in judged.parts)
        return cut(typed, [(span, each) for part, each in segments for span in stretches(part.places, spans)])

    def wordings_for(
        self,
        phrase: OpenPhrase,
        *,
        points: Sequence[str] = (),
        accepted: bool = False,
        critical: bool = False,
    ) -> list[Wording]:
        """The rows that record a decision: the `points` that a part makes, if any, or whether a unit is `accepted`."""
        if phrase.is_unit:
            return list(self._in_unit(phrase.text, accepted=accepted))
        made = (
            []
            if critical
            else [Wording(phrase.text, self.scheme.points[p], p, from_marking=True) for p in points]
        )
        return made or [Wording(phrase.text, 0.0, critical=critical, from_marking=True)]

    def _in_unit(self, unit: str, *, accepted: bool) -> Iterator[Wording]:
        own = [(w, found) for w in self._scorer.calculations if (found := QUANTITY.fullmatch(w.response))]
        for wording, found in own:
            if found["unit"] == own[0][1]["unit"]:
                score = wording.score if accepted else 0.0
                yield replace(
                    wording, response=f"{found['amount']} {unit}".strip(), score=score, from_marking=True
                )

    def open_keys(self, answer_id: int) -> list[PhraseKey]:
        if answer_id not in self.judgements:
            return []
        judged = self.judgements[answer_id]
        if judged.lacks_unit:
            return [self._unit_key(self._answers[answer_id].response)]
        return [self._key(part.terms) for part in judged.open_parts]

    def _phrase(self, key: PhraseKey, answers: list[Answer], examinees: int) -> OpenPhrase | None:
        """There is none if no text reads back as the phrase, since deciding it would then settle nothing."""
        example = answers[0]
        judged = self.judgements[example.answer_id]
        if judged.lacks_unit:
            typed = example.response.rpartition("=")[2].rpartition("≈")[2].strip().rstrip(".")
            texts = [found["unit"] or ""] if (found := QUANTITY.fullmatch(typed)) else []
            texts = [
                t
                for t in texts
                if any(self._unit_key(w.response) == key for w in self._in_unit(t, accepted=True))
            ]
        else:
            part = next(part for part in judged.open_parts if self._key(part.terms) == key)
            spans = stretches(
                part.places, spans_of(self._terms(example.response), example.response, self.reader)
            )
            as_typed = " ".join(" ".join(example.response[start:end] for start, end in spans).split())
            texts = [text for text in (as_typed, part.shown) if self._key(trimmed(self._terms(text))) == key]
        answer_ids = tuple(answer.answer_id for answer in answers)
        return (
            OpenPhrase(self.scheme.item_id, key, texts[0], judged.lacks_unit, answer_ids, examinees)
            if texts
            else None
        )

    def _segment(self, part: Part, judged: Judgement) -> Segment:
        if not part.wordings:
            return Segment("", State.UNKNOWN, phrase=self._key(part.terms))
        earned = judged.prediction.evidence.points
        points = (
            part.points
            if judged.prediction.hold
            else tuple(point for point in part.points if point in earned)
        )
        return Segment("", State.EARNS if points else State.NOTHING, points)

    def _terms(self, typed: str) -> Run:
        return self.reader.read(self._scorer.essence(self.reader.language.normalise(typed))).terms

    def _key(self, run: Run) -> PhraseKey:
        return tuple(map(plain_key, arranged(run, self.reader)))

    def _unit_key(self, typed: str) -> PhraseKey:
        return shape_of(trimmed(self._terms(typed)), self.reader)

    def _clearest(self, answer: Answer) -> tuple[bool, int, int]:
        text = self.reader.texts[answer.answer_id]
        return self.reader.respell(text) != self.reader.language.fold(text), -answer.examinees, len(text)
