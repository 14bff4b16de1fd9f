"""How long training will take, from this machine's measured speed and the amount of text. Imports no torch."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from grading.scorers import ScorerInfo, scorer_info
from grading.scorers.tuning_sample import MOST_ANSWERS
from grading.training.classifier import hyperparameters
from grading.training.contrastive.recipes import plus_recipe, recipe_for
from grading.training.encoders.catalogue import SUGGESTED, Shape, shape_in
from grading.training.encoders.download import local_folder
from grading.values.settings import Settings
from grading.values.speed import TIMED_WIDTHS, Speed

_CHARACTERS_A_TOKEN = 4.5
_TOKENS_A_WORD = 1.3
_HELD_BACK = 0.17
"""About this share of the distinct answers come only from the fifth of the examinees who calibrate a model."""
_PADDING = 2.5
"""The paper's recipe pads every batch to its longest response."""
_PROJECTION_LAYERS = 1.5
"""Predicting masked words over the whole vocabulary costs about this many more layers."""
_EXPLAINING = 2.5
"""Finding the words that moved a classifier takes this many times as long as only reading the response."""


def seconds_to_train(
    speed: Speed,
    name: str,
    settings: Settings,
    shape: Shape,
    *,
    learn: pd.DataFrame,
    to_score: pd.DataFrame,
    corpus_words: int = 0,
    shared: bool = False,
) -> float:
    """Both frames have item_id, question and response; `learn` has every marked response, repeats too.

    With `shared`, the frozen layers' work is already done, as in a study.
    """
    info = scorer_info(name)
    train, read = (_at_width(timings, shape.width) for timings in (speed.training, speed.reading))
    distinct = learn.drop_duplicates(["item_id", "response"])
    adapting = corpus_words * _TOKENS_A_WORD * settings.passes * (shape.layers + _PROJECTION_LAYERS) * train

    if info.training == "classifier":
        tokens, frozen = _tokens(distinct, with_question=True), hyperparameters.frozen_layers(shape.layers)
        epochs = settings.epochs or hyperparameters.TYPICAL_EPOCHS
        fitting = tokens * ((0 if shared else frozen * read) + epochs * (shape.layers - frozen) * train)
        layers_read = shape.layers - frozen if shared else shape.layers * _EXPLAINING
        scoring = _tokens(to_score, with_question=True) * layers_read * read
        return speed.startup_seconds + adapting + fitting + scoring

    tokens = 0.0
    if info.tunes_on_a_sample(settings):
        recipe = plus_recipe(settings, len(distinct)) if info.calibrates else recipe_for(settings)
        share = min(_share_taught(info), MOST_ANSWERS / max(len(distinct), 1))
        tokens = _tokens(distinct) * share * recipe.epochs
    elif info.training == "contrastive":
        paired = sum(_tokens(rows) * (len(rows) - 1) for _, rows in learn.groupby("item_id"))
        tokens = _PADDING * paired * recipe_for(settings).epochs
    fitting = tokens * info.training_cost * shape.layers * train
    scoring = _tokens(to_score) * info.encoders * shape.layers * read
    return speed.startup_seconds + adapting + fitting + scoring


def will_sample(name: str, settings: Settings, learn: pd.DataFrame) -> bool:
    """Whether these marked responses are likely to be more than fine-tuning reads."""
    info, distinct = scorer_info(name), len(learn.drop_duplicates(["item_id", "answer_id"]))
    return info.tunes_on_a_sample(settings) and distinct * _share_taught(info) > MOST_ANSWERS


def shape_of(encoder: str) -> Shape | None:
    if encoder in SUGGESTED:
        return SUGGESTED[encoder].shape
    folder = local_folder(encoder)
    return shape_in(folder) if folder else None


def _share_taught(info: ScorerInfo) -> float:
    return 1 - _HELD_BACK if info.calibrates else 1


def _at_width(timings: Sequence[float], width: int) -> float:
    """A layer's work grows with the square of its width."""
    per_square = np.array(timings) / np.square(TIMED_WIDTHS)
    return float(np.interp(width, TIMED_WIDTHS, per_square)) * width**2


def _tokens(rows: pd.DataFrame, *, with_question: bool = False) -> float:
    characters = rows["response"].str.len().sum() + (rows["question"].str.len().sum() if with_question else 0)
    return float(characters / _CHARACTERS_A_TOKEN + 3 * len(rows))
