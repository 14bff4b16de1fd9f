"""`acta` against the paper's recipe in stock sentence-transformers, on powergrading-142."""

import itertools
import math
import os
import random
import sys
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.losses import ContrastiveLoss
from sentence_transformers.util import batch_to_device
from sklearn.metrics import f1_score

from benchmarks.support import older_processor
from benchmarks.support.memory import peak_gb
from grading.files import read_responses
from grading.model.fitted import Model
from grading.scorers import scorer_info
from grading.training.contrastive.recipes import recipe_for
from grading.training.device import FLOAT32_VARIABLE, best_device
from grading.training.encoders.download import fetch
from grading.training.encoders.encoder import Encoder
from grading.training.encoders.pretrained import quiet
from grading.values.settings import MINILM, Settings

WARM_UP_STEPS = 3
TIMED_STEPS = 60


@dataclass(frozen=True)
class Work:
    """What one side encodes while it trains, not counting padding, and all the time that it takes."""

    steps: int
    texts: int
    tokens: int
    seconds: float

    @property
    def microseconds_a_token(self) -> float:
        return 1e6 * self.seconds / self.tokens


def run(data: Path, seed: int) -> dict[str, float | str]:
    train, test = (
        read_responses(data / "powergrading-142" / name).responses for name in ("train.csv", "test.csv")
    )
    settings = Settings(encoder=MINILM, seed=seed)
    folder = fetch(MINILM)

    # This goes first, so that neither timed side pays for imports.
    untuned_f1, untuned_unmatched = quality(Model.fit(train, "acta-untuned", settings=settings), test)

    model, seconds = time_ours(train, settings)
    f1, unmatched = quality(model, test)
    memory = peak_gb()
    ours = our_work(model, folder, seconds)

    print(f"Timing {TIMED_STEPS} steps of the stock recipe", file=sys.stderr)
    stock, padding = time_stock_recipe(train, folder, seed, TIMED_STEPS)
    with patch.dict(os.environ, {FLOAT32_VARIABLE: "1"}):
        # Where float32 is the device's own choice, it has just been measured.
        in_float32 = (model, seconds) if model.device == str(best_device()) else time_ours(train, settings)
        others = named("float32", *in_float32, stock, test)
    if older_processor.can_imitate():
        others |= older_processor.with_avx2_only(partial(measure_avx2, train, test, settings))
    return {
        "speedup": round(stock.seconds / ours.seconds, 1),
        # These two multiply to the speed-up.
        "recipe_gain": round(stock.tokens / ours.tokens, 1),
        "arithmetic_gain": round(stock.microseconds_a_token / ours.microseconds_a_token, 2),
        "seconds": round(ours.seconds, 1),
        "stock_seconds": round(stock.seconds),
        "texts": ours.texts,
        "stock_texts": stock.texts,
        "tokens": ours.tokens,
        "stock_tokens": stock.tokens,
        "microseconds_a_token": round(ours.microseconds_a_token),
        "stock_microseconds_a_token": round(stock.microseconds_a_token),
        "stock_padding": round(padding, 2),
        "steps": ours.steps,
        "stock_steps": stock.steps,
        "stock_steps_timed": TIMED_STEPS,
        "f1": f1,
        "unmatched": unmatched,
        **others,
        "untuned_f1": untuned_f1,
        "untuned_unmatched": untuned_unmatched,
        "responses": len(test),
        "peak_gb": round(memory, 2),
        "device": model.device,
        "threads": torch.get_num_threads(),
        "seed": seed,
    }


def time_ours(train: pd.DataFrame, settings: Settings) -> tuple[Model, float]:
    print(f"Training acta on: {best_device()}", file=sys.stderr)
    start = time.perf_counter()
    return Model.fit(train, "acta", settings=settings), time.perf_counter() - start


def measure_avx2(train: pd.DataFrame, test: pd.DataFrame, settings: Settings) -> dict[str, float]:
    """The stock recipe is timed again, with the same instructions."""
    stock, _ = time_stock_recipe(train, fetch(MINILM), settings.seed, TIMED_STEPS)
    return named("avx2", *time_ours(train, settings), stock, test)


def named(suffix: str, model: Model, seconds: float, stock: Work, test: pd.DataFrame) -> dict[str, float]:
    f1, unmatched = quality(model, test)
    return {
        f"speedup_{suffix}": round(stock.seconds / seconds, 1),
        f"seconds_{suffix}": round(seconds, 1),
        f"f1_{suffix}": f1,
        f"unmatched_{suffix}": unmatched,
    }


def quality(model: Model, test: pd.DataFrame) -> tuple[float, int]:
    """F1 on matched responses and the number unmatched, at the default threshold and without guards."""
    predictions = model.predict(test)
    matched = (predictions["confidence"] >= scorer_info(model.name).default_threshold) & (
        predictions["hold"] == ""
    )
    f1 = f1_score(test.loc[matched, "score"], predictions.loc[matched, "suggested_score"])
    return round(float(f1), 4), int((~matched).sum())


def our_work(model: Model, folder: Path, seconds: float) -> Work:
    recipe = recipe_for(model.settings)
    lessons = recipe.lessons(model.items, Encoder.load(folder).read)
    lengths = [len(example.tokens) for lesson in lessons for example in lesson] * recipe.epochs
    return Work(recipe.epochs * recipe.steps_per_epoch(lessons), len(lengths), sum(lengths), seconds)


def time_stock_recipe(train: pd.DataFrame, folder: Path, seed: int, timed_steps: int) -> tuple[Work, float]:
    """The paper's one epoch, and the share of padding in the steps that were timed."""
    pairs = [
        (first.response, second.response, float(first.score == second.score))
        for _, responses in train.groupby("item_id")
        for first, second in itertools.combinations(responses.itertuples(), 2)
    ]
    random.Random(seed).shuffle(pairs)
    with quiet():
        model = SentenceTransformer(str(folder), device=best_device().kind, local_files_only=True).train()
    model.max_seq_length = 512
    loss = ContrastiveLoss(model, margin=0.5)
    # Fused, as in that library's own trainer.
    optimiser = torch.optim.AdamW(model.parameters(), lr=2e-5, weight_decay=0.01, fused=True)

    finished, masks = [], []
    for step in range(WARM_UP_STEPS + timed_steps):
        *sides, labels = zip(*pairs[32 * step : 32 * (step + 1)], strict=True)
        features = [batch_to_device(model.preprocess(list(side)), model.device) for side in sides]
        masks += [side["attention_mask"] for side in features]
        value = loss(features, torch.tensor(labels, device=model.device))
        value.backward()
        optimiser.step()
        optimiser.zero_grad()
        if step + 1 in (WARM_UP_STEPS, WARM_UP_STEPS + timed_steps):
            value.item()  # Waits for a GPU to catch up.
            finished.append(time.perf_counter())

    steps = math.ceil(len(pairs) / 32)
    seconds = steps * (finished[1] - finished[0]) / timed_steps
    lengths = {text: len(model.tokenizer(text)["input_ids"]) for text in train["response"].unique()}
    tokens = sum(lengths[first] + lengths[second] for first, second, _ in pairs)
    timed = torch.cat([mask.flatten() for mask in masks[2 * WARM_UP_STEPS :]])
    return Work(steps, 2 * len(pairs), tokens, seconds), (timed == 0).float().mean().item()
