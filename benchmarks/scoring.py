"""All of powergrading against the 142 examinees' references: `Model.predict` against stock sentence-transformers."""

import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

import pandas as pd
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.util import semantic_search

from benchmarks.support import older_processor
from grading.common.cache import forget_everything
from grading.files import read_responses
from grading.guards.registry import ItemGuards
from grading.language.normalising import normalise
from grading.language.symbols import normalise_keeping_symbols
from grading.model.fitted import Model
from grading.scorers import scorer_info
from grading.training.device import best_device
from grading.training.encoders.download import fetch
from grading.values.references import Item, Reference
from grading.values.settings import MINILM, Settings

T = TypeVar("T")

MODEL = "acta-untuned"
"""Scoring is the same code, at the same cost, as for `acta`."""
REPEATS = 3
WARM_UP_RESPONSES = 200
_AGAIN_WITH_AVX2 = (
    "speedup_distinct",
    "seconds",
    "stock_seconds_without_repeats",
    "decisions_differing",
    "largest_cosine_gap",
)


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
    figures = measure(data, seed, with_repeats=True)
    if older_processor.can_imitate():
        print("Again, with AVX2 alone", file=sys.stderr)
        older = older_processor.with_avx2_only(partial(measure, data, seed, with_repeats=False))
        figures |= {f"{key}_avx2": older[key] for key in _AGAIN_WITH_AVX2}
    return figures


def measure(data: Path, seed: int, *, with_repeats: bool) -> dict[str, float | str]:
    """Stock is given the distinct responses. `with_repeats`, it is also timed on all of them, as we always are."""
    marked = read_responses(data / "powergrading-142" / "train.csv").responses
    parts = (read_responses(data / "powergrading" / name).responses for name in ("train.csv", "test.csv"))
    responses = pd.concat(parts, ignore_index=True)
    responses["text"] = responses["response"].map(normalise)
    distinct = responses.drop_duplicates(["item_id", "text"])
    model = Model.fit(marked, MODEL, settings=Settings(encoder=MINILM, seed=seed))
    stock, stock_loading = timed(partial(Stock, model.items))
    # A model keeps the indexes of the last item that it scored, so the warm-up takes the one that is timed last.
    warm_up = distinct[distinct["item_id"] == distinct["item_id"].unique()[-1]][:WARM_UP_RESPONSES]
    stock.predict(warm_up)

    times: dict[str, list[float]] = defaultdict(list)

    def record(key: str, work: Callable[[], T]) -> T:
        result, seconds = timed(work)
        times[key].append(seconds)
        return result

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        model.save(folder)
        for repeat in range(1, REPEATS + 1):
            print(f"Timing both, {repeat} of {REPEATS}", file=sys.stderr)
            model = record("model_loading_seconds", partial(Model.load, folder))
            model.predict(warm_up)
            forget_everything()
            record("word_list_loading_seconds", load_word_lists)
            ours = record("seconds", partial(model.predict, responses))
            theirs = record("stock_seconds_without_repeats", partial(stock.predict, distinct))
            if with_repeats:
                record("stock_seconds", partial(stock.predict, responses))

    medians = {key: statistics.median(seconds) for key, seconds in times.items()}
    theirs = responses[["item_id", "text"]].merge(distinct[["item_id", "text"]].join(theirs), how="left")
    return {
        **({"speedup": round(medians["stock_seconds"] / medians["seconds"], 2)} if with_repeats else {}),
        "speedup_distinct": round(medians["stock_seconds_without_repeats"] / medians["seconds"], 2),
        **{key: round(seconds, 2) for key, seconds in medians.items()},
        "stock_loading_seconds": round(stock_loading, 2),
        "responses": len(responses),
        "distinct": len(distinct),
        **differences(ours, theirs),
        "repeats": REPEATS,
        "device": best_device().kind,
        "threads": torch.get_num_threads(),
    }


def load_word_lists() -> None:
    """Guard a made-up answer, which reads the dictionary, the names of drugs and the tables of units.

    Like the tokenizer's vocabulary, these are read once in a process, so they count as loading.
    """
    marks = [("aspirin 300 mg", 1.0), ("rest", 0.0)]
    item = Item("", references=tuple(Reference(text, text, ((score, 1),)) for text, score in marks))
    guards = ItemGuards(item, settings=Settings(), is_proved=False)
    for text in ("asprin 0.3 g", "codeine", "NaCl"):
        guards.check(normalise_keeping_symbols(text), 1.0)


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
