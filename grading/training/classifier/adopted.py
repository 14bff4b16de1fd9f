"""A sequence classifier that was trained elsewhere, and what its labels mean as scores."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from torch import Tensor
from transformers import AutoModelForSequenceClassification

from grading.common.errors import UserError
from grading.training.classifier.network import padded_inputs
from grading.training.device import best_device
from grading.training.encoders.backbone import Backbone
from grading.training.encoders.pairs import Pair
from grading.training.encoders.pretrained import (
    MissingHeadError,
    load_with_tokenizer,
    loading,
    placed_on,
    quiet,
)

_WORDS = ({"incorrect": 0, "correct": 1}, {"wrong": 0, "right": 1})
_NUMBERED = re.compile(r"label_(\d+)")


class Adopted:
    """Run by transformers' own forward pass, with whatever head it came with."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self._model = placed_on(best_device(), model).requires_grad_(False)
        self.encoder = Backbone(model.base_model, tokenizer)
        self.labels = [str(model.config.id2label[index]) for index in range(model.config.num_labels)]

    @classmethod
    def load(cls, folder: Path) -> Self:
        with loading("classifier", folder, "transformers"):
            try:
                model, tokenizer = load_with_tokenizer(folder, AutoModelForSequenceClassification)
            except MissingHeadError as error:
                raise UserError(
                    f"The model in {folder} has no classifier head, so its scores would be random. "
                    "Choose a trained classifier, or name this one as the encoder and train on your marks."
                ) from error
            if model.config.num_labels < 2 or model.config.problem_type not in (
                None,
                "single_label_classification",
            ):
                raise UserError(
                    f"The model in {folder} is a regression or multi-label model. "
                    "Choose a classifier that has one label for each score."
                )
        return cls(model, tokenizer)

    def save(self, folder: Path) -> None:
        with quiet():
            self._model.save_pretrained(folder / "encoder")
            self.encoder.tokenizer.save_pretrained(folder / "encoder")

    def logits(self, pairs: Sequence[Pair], bias: Tensor | None = None) -> Tensor:
        return self._model(**padded_inputs(self.encoder, pairs, bias)).logits


def label_scores(labels: Sequence[str], levels: Sequence[float]) -> list[float]:
    """The score that each label stands for. `levels` are those of the marks, ascending."""
    names = [label.strip().casefold() for label in labels]
    ranks = _ranks(names)
    if ranks is None:
        scores = [_number(name) for name in names]
    else:
        scores = [levels[rank] if len(levels) == len(labels) else float(rank) for rank in ranks]
    if not all(map(math.isfinite, scores)) or len(set(scores)) < len(scores):
        raise UserError(
            f"The classifier's labels ({', '.join(labels)}) cannot be read as scores. In its config.json, "
            "id2label must give numbers, LABEL_0 and so on, incorrect and correct, or wrong and right."
        )
    # Marks of one level, such as an answer key alone, cannot show what the other levels are.
    if not (set(levels) == set(scores) or (len(levels) == 1 and levels[0] in scores)):
        raise UserError(
            f"The classifier's labels ({', '.join(labels)}) do not fit the scores in the marks "
            f"({', '.join(f'{level:g}' for level in levels)}). Choose a classifier trained on the same scale."
        )
    return scores


def _ranks(names: Sequence[str]) -> list[int] | None:
    """Give each label its rank, where the labels state only an order."""
    for words in _WORDS:
        if sorted(names) == sorted(words):
            return [words[name] for name in names]
    numbers = [int(match[1]) for match in map(_NUMBERED.fullmatch, names) if match]
    return numbers if sorted(numbers) == list(range(len(names))) else None


def _number(name: str) -> float:
    try:
        return float(name)
    except ValueError:
        return math.nan
