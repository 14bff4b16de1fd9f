"""All that the marking desk is told about one item. The resident worker runs this, and keeps what it has read."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from grading.explanations.learner import Opinions
from grading.explanations.rubric import Rubric
from grading.language.symbols import normalise_keeping_symbols
from grading.marking.adviser import Adviser
from grading.marking.doubts import doubts, marked_item
from grading.marking.stopping import machine_share
from grading.model.fitted import ERASED
from grading.values.settings import Settings


def warm_up(encoder: str) -> None:
    """Advise on a made-up item, which loads the encoder, the dictionary, the units and the names of drugs."""
    marks, counts = {"aspirin 300 mg": 1.0, "rest": 0.0}, [("asprin 0.3 g", 1), ("give codeine", 1)]
    advise(encoder, "", "", counts, marks, {}, 1, asdict(Settings()))


def advise(
    encoder: str,
    item_id: str,
    question: str,
    counts: list[tuple[str, int]],
    marks: dict[str, float],
    key: dict[str, float],
    full_marks: float,
    settings: dict[str, Any],
    waiting: Sequence[str] = (),
    has_critical: bool = False,
    rubric: dict[str, Any] | None = None,
    opinions: Opinions | None = None,
) -> dict[str, list[Any]]:
    """The columns of `Advice.rows` for one item, with a row for each of `counts`.

    `waiting` has the answers that the machine might take over.
    """
    chosen = Settings.from_dict(settings)
    adviser = _adviser(encoder, item_id, question, tuple((text, count) for text, count in counts), chosen)
    marked, keyed = ({normalise_keeping_symbols(text): each[text] for text in each} for each in (marks, key))
    advice = adviser.advise(marked, keyed, Rubric.from_dict(rubric) if rubric else None, opinions)
    given = {normalise_keeping_symbols(text): count for text, count in counts}
    item = partial(
        marked_item, item_id, question, marks=marks, key=key, full_marks=full_marks, settings=chosen
    )
    open_texts = {
        text: given[text] for text in map(normalise_keeping_symbols, waiting) if text not in ("", ERASED)
    }
    share, advice["has_had_enough"] = machine_share(
        item(counts=given),
        open_texts,
        sum(given.values()),
        _item_embedder(encoder, item_id, question),
        chosen,
    )
    advice["machine_score"] = pd.Series(share, dtype=float)
    advice["worth"] = advice["worth"].mask(advice["machine_score"].notna(), 0)
    # What the machine would score has passed its guards already.
    unvetted = advice[advice["suggestion"] != advice["machine_score"]]
    suggested = dict(
        zip(unvetted.index, unvetted[["suggestion", "confidence"]].to_numpy().tolist(), strict=True)
    )
    found = doubts(item(), suggested, chosen, has_critical=has_critical)
    advice["doubt"] = [found.get(text, "") for text in advice.index]
    # Erased responses are different answers with one text.
    return advice.loc[[normalise_keeping_symbols(text) for text, _ in counts]].to_dict("list")


@lru_cache(maxsize=256)
def _adviser(
    encoder: str,
    item_id: str,
    question: str,
    counts: tuple[tuple[str, int], ...],
    settings: Settings,
) -> Adviser:
    answers = {normalise_keeping_symbols(text): count for text, count in counts}
    return Adviser(item_id, question, answers, _item_embedder(encoder, item_id, question), settings)


@lru_cache(maxsize=256)
def _item_embedder(encoder: str, item_id: str, question: str) -> Callable[[Sequence[str]], np.ndarray]:
    """It embeds each text of an item once, however many marks follow."""
    known: dict[str, np.ndarray] = {}

    def embed(texts: Sequence[str]) -> np.ndarray:
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            known.update(zip(new, _embedder(encoder)(new), strict=True))
        return np.array([known[text] for text in texts])

    return embed


@lru_cache(maxsize=1)
def _embedder(folder: str) -> Callable[[Sequence[str]], np.ndarray]:
    from grading.training.encoders.encoder import Encoder  # Brings in torch.

    return Encoder.load(Path(folder)).embed_texts
