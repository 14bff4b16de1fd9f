"""BERT and DAPT (Lade and others): a classifier of question and response. They differ only in the encoder."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from itertools import compress
from pathlib import Path
from typing import Self

from grading.common.errors import UserError
from grading.common.progress import Progress
from grading.scorers.holds import Holds
from grading.scorers.neighbours import in_chunks, with_neighbours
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
from grading.values.predictions import NOT_QUITE_ONE, Basis, Evidence, Prediction, percent
from grading.values.references import Item
from grading.values.settings import Settings

WORDS = 5
"""The most words that are shown as having moved a prediction."""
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
        """Take a transformers sequence classifier as it is. `items` give questions and similar marked answers."""
        network = Adopted.load(folder)
        if not any(item.references for item in items):
            raise UserError(
                "A classifier needs some marked answers, to tell which scores its labels stand for. "
                "Give it marked responses or an answer key too.",
                command_line_hint="Add --marked FILE.",
            )
        levels = label_scores(network.labels, score_levels(items))
        questions = {item.item_id: item.question for item in items}
        settings = replace(settings, encoder=settings.encoder or str(folder), epochs=None, learning_rate=None)
        return cls(network, levels, questions, History(), settings, TRAINED_ELSEWHERE)

    def predict(self, item: Item, texts: Sequence[str]) -> Iterator[Prediction]:
        return with_neighbours(compare_spelling, item, texts, self._classify(item, texts))

    def _classify(self, item: Item, texts: Sequence[str]) -> Iterator[Prediction]:
        encoder, holds, own_levels = self.network.encoder, Holds(item), score_levels([item])
        possible = possible_levels(item, self.levels)
        for chunk in in_chunks(texts, item):
            pairs = read_pairs(encoder, self.questions[item.item_id], chunk)
            judgements = judge(self.network, pairs, possible, [level in own_levels for level in self.levels])
            for text, pair, judgement, alone in zip(
                chunk, pairs, judgements, encoder.read(chunk), strict=True
            ):
                prediction = self._explained(text, pair, judgement, possible)
                reading = Reading(too_long=pair.too_long, unread=alone.unread)
                yield prediction._replace(hold=holds.reason(text, reading, prediction.suggested_score))

    def _explained(self, text: str, pair: Pair, judgement: Judgement, possible: Sequence[bool]) -> Prediction:
        rounded = [min(round(float(value), 6), NOT_QUITE_ONE) for value in judgement.probabilities]
        score, confidence = self.levels[judgement.choice], rounded[judgement.choice]
        influence = word_influence(text, pair, judgement.influence)
        strongest = sorted(influence, key=lambda word: -abs(influence[word]))[:WORDS]
        floor = max(SLIGHT * max(map(abs, influence.values()), default=0), 1e-4)
        evidence = Evidence(
            probabilities=tuple(sorted(compress(zip(self.levels, rounded, strict=True), possible))),
            words=tuple(
                (word, round(influence[word], 4)) for word in strongest if abs(influence[word]) >= floor
            ),
        )
        reason = f"The classifier gives a score of {score:g} a probability of {percent(confidence)}."
        return Prediction(score, confidence, Basis.CLASSIFIER, reason, evidence=evidence)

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
