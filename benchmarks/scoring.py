"""All of powergrading against the 142 examinees' references: `Model.predict` against stock sentence-transformers."""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

import pandas as pd
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.util import semantic_search

from grading.common.cache import forget_everything
from grading.files import read_responses
from grading.language.languages.english_v1 import ENGLISH
from grading.language.normalising import normalise
from grading.model.fitted import Model
from grading.scorers import scorer_info
from grading.training.device import best_device
from grading.training.encoders.download import fetch
from grading.values.references import Item
from grading.values.settings import MINILM, Settings

T = TypeVar("T")

MODEL = "acta-untuned"
"""Scoring is the same code, at the same cost, as for `acta`."""
REPEATS = 3
WARM_UP_RESPONSES = 200


class Stock:
    """Like a fitted model, it has its references encoded already. It is handed normalised texts for nothing."""

    def __init__(self, items: tuple[Item, ...]) -> None:
        self._encoder = SentenceTransformer(
            str(fetch(MINILM)), device=best_device().kind, local_files_only=True
        )
        self._references = {item.item_id: item.references for item in items}
        self._embeddings = {item.item_id: self._encode([r.text for r in item.references]) for item in items}

    def predict(self, responses: pd.DataFrame) -> pd.DataFrame:
        # One call for all items lets the library sort by length, and so pad least.
        embeddings, found = self._encode(responses["text"].tolist()), {}
        for item_id, rows in responses.groupby("item_id").indices.items():
            hits = semantic_search(embeddings[rows], self._embeddings[item_id], top_k=1)
            for row, (hit,) in zip(rows, hits, strict=True):
                found[row] = self._references[item_id][int(hit["corpus_id"])].score, hit["score"]
        rows = [found[row] for row in range(len(responses))]
        return pd.DataFrame(rows, columns=["suggested_score", "confidence"], index=responses.index)

    def _encode(self, texts: list[str]) -> torch.Tensor:
        return self._encoder.encode(texts, convert_to_tensor=True, show_progress_bar=False)


def run(data: Path, seed: int) -> dict[str, float | str]:
    marked = read_responses(data / "powergrading-142" / "train.csv").responses
    parts = (read_responses(data / "powergrading" / name).responses for name in ("train.csv", "test.csv"))
    responses = pd.concat(parts, ignore_index=True)
    responses["text"] = responses["response"].map(normalise)
    model = Model.fit(marked, MODEL, settings=Settings(encoder=MINILM, seed=seed))
    stock = Stock(model.items)
    for side in (model, stock):
        side.predict(responses.sample(WARM_UP_RESPONSES, random_state=0))

    our_times, stock_times = [], []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        model.save(folder)
        for repeat in range(1, REPEATS + 1):
            print(f"Timing both, {repeat} of {REPEATS}", file=sys.stderr)
            forget_everything()
            # The guards' word list is read once, like the tokenizer's vocabulary, so it counts as loading.
            _, word_list_seconds = timed(ENGLISH.dictionary)
            ours, seconds = timed(partial(Model.load(folder).predict, responses))
            our_times.append(seconds)
            theirs, seconds = timed(partial(stock.predict, responses))
            stock_times.append(seconds)
    distinct = responses.drop_duplicates(["item_id", "text"])
    _, distinct_seconds = timed(partial(stock.predict, distinct))

    seconds, stock_seconds = statistics.median(our_times), statistics.median(stock_times)
    return {
        "speedup": round(stock_seconds / seconds, 2),
        "seconds": round(seconds, 2),
        "stock_seconds": round(stock_seconds, 2),
        "stock_seconds_without_repeats": round(distinct_seconds, 2),
        "word_list_loading_seconds": round(word_list_seconds, 2),
        "responses": len(responses),
        "distinct": len(distinct),
        **differences(ours, theirs),
        "repeats": REPEATS,
        "device": best_device().kind,
        "threads": torch.get_num_threads(),
    }


def differences(ours: pd.DataFrame, theirs: pd.DataFrame) -> dict[str, float]:
    """A decision is a score, or leaving it for a human, at the default threshold.

    Stock has no holds, no guards and no rule for blanks, so what they change is counted apart.
    """
    threshold = scorer_info(MODEL).default_threshold
    our_scores, their_scores = (
        side["suggested_score"].where(side["confidence"] >= threshold, -1) for side in (ours, theirs)
    )
    written, matched, held = ours["basis"] != "blank", our_scores >= 0, ours["hold"] != ""
    return {
        "decisions": int(written.sum()),
        "decisions_differing": int((written & (our_scores != their_scores)).sum()),
        "largest_cosine_gap": round(
            float((ours["confidence"] - theirs["confidence"])[written].abs().max()), 7
        ),
        "blank": int((~written).sum()),
        "then_held": int((matched & held).sum()),
        "then_guarded": int((matched & ~held & (ours["guard"] != "")).sum()),
    }


def timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start
