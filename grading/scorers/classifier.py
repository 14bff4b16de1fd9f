"""BERT and DAPT (Lade and others): a classifier of question and response. They differ only in the encoder."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Self

from grading.common.errors import UserError
from grading.common.progress import Progress
from grading.scorers.per_item import PerItem
from grading.scorers.protocol import Comparison, Verdict
from grading.scorers.neighbours import NOT_QUITE_ONE, percent
from grading.scorers.spelling import compare_spelling
from grading.training.classifier import hyperparameters as plan
from grading.training.classifier.adopted import Adopted, label_scores
from grading.training.classifier.examples import (
    distinct_questions,
    gather_examples,
    possible_levels,
    score_levels,
)
from grading.training.classifier.influence import Judgement, judge, word_influence
from grading.training.classifier.loop import History, train
from grading.training.classifier.network import LinearOnCls, Network
from grading.training.device import best_device
from grading.training.encoders.batching import Reading
from grading.training.encoders.download import fetch
from grading.training.encoders.encoder import Encoder
from grading.training.encoders.pairs import Pair, read_pairs
from grading.values.predictions import Basis
from grading.values.references import Item
from grading.values.settings import Settings

WORDS = 5
SLIGHT = 0.1
"""A word with less than this share of the strongest word's influence is not shown."""
TRAINED_ELSEWHERE = "another computer"


class Classifier:
    def __init__(
        self,
        network: Network,
        levels: Sequence[float],
        questions: dict[str, str],
        history: History,
        settings: Settings,
        device: str,
    ) -> None:
        self.network = network
        self.levels = list(levels)
        """The score that each of the network's outputs stands for."""
        self.questions = questions
        self.history = history
        self.settings = settings
        self.device = device
        self._choices = PerItem(partial(_choices, self.levels))

    @classmethod
    def fit(cls, items: Sequence[Item], settings: Settings, progress: Progress) -> Self:
        if not items:
            raise UserError("Every marked response is blank, so a classifier has nothing to learn from.")
        folder = fetch(str(settings.encoder), progress)
        progress("Loading the encoder", 0, 0)
        levels, device, history = score_levels(items), best_device(), History()
        network = LinearOnCls.start(Encoder.load(folder), len(levels))
        network.origin = str(folder)
        epochs = int(settings.epochs or plan.MAX_EPOCHS)
        learning_rate = settings.learning_rate or plan.LEARNING_RATE
        examples = gather_examples(network.encoder, items)
        if not examples:
            raise UserError(
                f"Every marked answer is longer than this encoder can read ({network.encoder.max_length} tokens)."
            )
        if len(levels) > 1:
            history = train(
                network,
                examples,
                epochs=epochs,
                learning_rate=learning_rate,
                device=device,
                seed=settings.seed,
                progress=progress,
            )
            settings = replace(settings, epochs=epochs, learning_rate=learning_rate)
        else:
            settings = replace(settings, epochs=None, learning_rate=None)
        return cls(network, levels, distinct_questions(items), history, settings, str(device))

    @classmethod
    def adopt(cls, folder: Path, items: Sequence[Item], settings: Settings) -> Self:
        """A transformers sequence classifier, as it is. `items` give it questions and similar marked answers."""
        network = Adopted.load(folder)
        if not any(item.references for item in items):
            raise UserError(
                "A classifier needs some marked answers, to tell which scores its labels stand for. "
                "Give it marked responses (--marked FILE) or an answer key too."
            )
        levels = label_scores(network.labels, score_levels(items))
        questions = {item.item_id: item.question for item in items}
        settings = replace(settings, encoder=settings.encoder or str(folder), epochs=None, learning_rate=None)
        return cls(network, levels, questions, History(), settings, TRAINED_ELSEWHERE)

    def predict(self, item: Item, texts: Sequence[str]) -> Comparison:
        encoder = self.network.encoder
        pairs = read_pairs(encoder, self.questions[item.item_id], texts)
        possible, choosable = self._choices(item)
        judgements = judge(self.network, pairs, possible, choosable)
        verdicts = [self._verdict(*each, possible) for each in zip(texts, pairs, judgements, strict=True)]
        readings = [
            Reading(too_long=pair.too_long, unread=reading.unread)
            for pair, reading in zip(pairs, encoder.read(texts), strict=True)
        ]
        return replace(compare_spelling(item, texts), readings=readings, verdicts=verdicts)

    def _verdict(self, text: str, pair: Pair, judgement: Judgement, possible: Sequence[bool]) -> Verdict:
        rounded = [min(round(float(value), 6), NOT_QUITE_ONE) for value in judgement.probabilities]
        score, confidence = self.levels[judgement.choice], rounded[judgement.choice]
        influence = word_influence(text, pair, judgement.influence)
        strongest = sorted(influence, key=lambda word: -abs(influence[word]))[:WORDS]
        floor = max(SLIGHT * max(map(abs, influence.values()), default=0), 1e-4)
        return Verdict(
            score=score,
            confidence=confidence,
            basis=Basis.CLASSIFIER,
            reason=f"The classifier gives a score of {score:g} a probability of {percent(confidence)}.",
            probabilities=tuple(
                sorted((level, rounded[index]) for index, level in enumerate(self.levels) if possible[index])
            ),
            words=tuple(
                (word, round(influence[word], 4)) for word in strongest if abs(influence[word]) >= floor
            ),
        )

    def save(self, folder: Path) -> None:
        self.network.save(folder)
        fields = {
            "adopted": isinstance(self.network, Adopted),
            "levels": self.levels,
            "questions": self.questions,
            "history": asdict(self.history),
        }
        (folder / "classifier.json").write_text(json.dumps(fields, indent=2), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path, items: Sequence[Item], settings: Settings, device: str) -> Self:
        fields = json.loads((folder / "classifier.json").read_bytes())
        levels, past = [float(level) for level in fields["levels"]], fields["history"]
        network = (
            Adopted.load(folder / "encoder") if fields["adopted"] else LinearOnCls.load(folder, len(levels))
        )
        history = History(past["epochs_run"], past["epoch_kept"], tuple(past["validation_losses"]))
        return cls(network, levels, fields["questions"], history, settings, device)


def _choices(levels: Sequence[float], item: Item) -> tuple[Sequence[bool], Sequence[bool]]:
    """Which of `levels` compete for this item, and which may be suggested."""
    own = score_levels([item])
    return possible_levels(item, levels), [level in own for level in levels]
