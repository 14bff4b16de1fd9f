"""How many decisions a marker needs from a cold start, with Powergrading's marks as the marker.

It also gives the wait for the suggestions of the item in view, on a far larger exam.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.support import first_suggestions
from grading.files import read_key, read_responses
from grading.language.symbols import normalise_keeping_symbols
from grading.marking.adviser import Adviser
from grading.marking.order import next_card
from grading.values.settings import MINILM, Settings

TARGET_PERCENT = 99
BUDGET = 500

Embed = Callable[[Sequence[str]], np.ndarray]


class Decision(NamedTuple):
    item_id: str
    agreeing: int
    """Responses whose score agrees with their mark, once the suggestions have taken this decision in."""
    seconds: float
    """The time that the adviser took."""


@dataclass(frozen=True)
class Sitting:
    responses: pd.DataFrame
    """item_id, text, score, and answer: the row of `answers`."""
    answers: pd.DataFrame
    """One row a distinct response, in order of first appearance: item_id, question, text, count and mark."""

    @classmethod
    def of(cls, rows: pd.DataFrame) -> "Sitting":
        rows = rows.assign(text=rows["response"].map(normalise_keeping_symbols))
        alike = rows.groupby(["item_id", "text"], sort=False)
        answers = alike.agg(
            question=("question", "first"),
            count=("score", "size"),
            mark=("score", lambda scores: scores.mode().iloc[0]),
        )
        return cls(rows.assign(answer=alike.ngroup()), answers.reset_index())

    def agreeing(self, scores: np.ndarray) -> int:
        """How many responses agree, given a score for each answer. NaN agrees with nothing."""
        return int((scores[self.responses["answer"].to_numpy()] == self.responses["score"].to_numpy()).sum())


def run(data: Path, seed: int) -> dict[str, float | str | None]:
    """Nothing in the replay is random, so the seed changes only the generated exam of `first_suggestions`."""
    folder = data / "powergrading"
    parts = [read_responses(folder / name).responses for name in ("train.csv", "test.csv")]
    sitting, embed = Sitting.of(pd.concat(parts, ignore_index=True)), _minilm()
    total = len(sitting.responses)
    cold = list(replay(sitting, embed))
    figures: dict[str, float | str | None] = {}
    for prefix, decisions in [
        ("", cold),
        ("with_key_", list(replay(sitting, embed, key=read_key(folder / "key.csv")))),
        ("largest_first_", list(replay(sitting, embed, largest_first=True))),
    ]:
        needed = decisions_to_target(decisions, total)
        figures |= {
            f"{prefix}decisions_to_99": needed,
            f"{prefix}agreement_at_{BUDGET}": round(decisions[:BUDGET][-1].agreeing / total, 4),
            f"{prefix}item_switches": switches(decisions[:needed]),
        }
    return figures | {
        "item_switches_to_the_end": switches(cold),
        "responses": total,
        "distinct_responses": len(sitting.answers),
        "ceiling": round(sitting.agreeing(sitting.answers["mark"].to_numpy()) / total, 4),
        "advice_ms_median": round(1000 * float(np.median([each.seconds for each in cold])), 1),
        "advice_ms_p95": round(1000 * float(np.quantile([each.seconds for each in cold], 0.95)), 1),
        **first_suggestions.measure(seed),
    }


def replay(
    sitting: Sitting, embed: Embed, *, key: pd.DataFrame | None = None, largest_first: bool = False
) -> Iterator[Decision]:
    """Every decision to the end of the queue. The baseline, `largest_first`, only changes the order."""
    answers = sitting.answers
    rows_of = {str(item_id): rows for item_id, rows in answers.groupby("item_id").indices.items()}
    marks: dict[str, dict[str, float]] = {item_id: {} for item_id in rows_of}
    keys: dict[str, dict[str, float]] = {item_id: {} for item_id in rows_of}
    if key is not None:
        for item_id, response, score in zip(key["item_id"], key["response"], key["score"], strict=True):
            keys.setdefault(item_id, {})[normalise_keeping_symbols(response)] = score
    advisers = {}
    for item_id, rows in rows_of.items():
        own = answers.iloc[rows]
        counts = dict(zip(own["text"], own["count"], strict=True))
        advisers[item_id] = Adviser(item_id, own["question"].iloc[0], counts, embed, Settings())
    scores, worth, is_open = np.zeros(len(answers)), np.zeros(len(answers)), np.ones(len(answers), dtype=bool)

    def refresh(item_id: str) -> None:
        advice = advisers[item_id].advise(marks[item_id], keys[item_id])
        scores[rows_of[item_id]], worth[rows_of[item_id]] = advice["suggestion"], advice["worth"]

    def choose(item_in_view: str | None) -> int:
        if largest_first:
            return int(np.argmax(answers["count"].to_numpy() * is_open))
        return answers.index.get_loc(
            next_card(answers[["item_id"]].assign(worth=worth)[is_open], item_in_view)
        )

    for item_id in advisers:
        refresh(item_id)
    card = choose(None)
    while is_open.any():
        item_id, text, mark = answers.loc[card, ["item_id", "text", "mark"]]
        marks[item_id][text], is_open[card] = mark, False
        # The marker never waits, so the next card is chosen before the adviser hears of this mark.
        if is_open.any():
            card = choose(item_id)
        started = time.perf_counter()
        refresh(item_id)
        seconds = time.perf_counter() - started
        yield Decision(item_id, sitting.agreeing(scores), seconds)


def decisions_to_target(decisions: Sequence[Decision], responses: int) -> int | None:
    """The first decision from which agreement never falls below the target; None if it ends below."""
    short = [n for n, each in enumerate(decisions, 1) if 100 * each.agreeing < TARGET_PERCENT * responses]
    needed = max(short, default=0) + 1
    return needed if needed <= len(decisions) else None


def switches(decisions: Sequence[Decision]) -> int:
    return sum(one.item_id != other.item_id for one, other in pairwise(decisions))


def _minilm() -> Embed:
    # Imported here so that a replay with another `embed` needs no torch.
    from grading.training.encoders.download import fetch
    from grading.training.encoders.encoder import Encoder

    return Encoder.load(fetch(MINILM)).embed_texts
