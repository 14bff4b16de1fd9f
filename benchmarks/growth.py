"""How the time of each scorer, each guard and the scheme's splitter grows with a response's length.

A figure is the time for a character at one length over that at a shorter one, on the shape of text that is worst for
the step. So 1 is linear, less means that fixed costs count, and 10 is quadratic for a tenfold length.
`tenfold` sets ten times the usual length against the usual, and `limit` the longest that a file may hold against that.
"""

import gc
import random
import string
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import takewhile
from operator import is_not
from pathlib import Path
from typing import Any

import pandas as pd

from grading.common.progress import silent
from grading.files.tables.limits import CELL_CHARACTERS
from grading.guards.protocol import Guard
from grading.guards.registry import VERSIONS
from grading.language.registry import language_for
from grading.model.references import gather_items
from grading.scheme.rows import ItemScheme, Wording
from grading.scheme.scoring import SchemeScorer
from grading.scorers import SCORERS
from grading.training.encoders.catalogue import Shape
from grading.training.encoders.random_encoder import write_random_encoder
from grading.values.references import Item
from grading.values.settings import Settings

USUAL = 40
"""Characters, as in "left lower lobe pneumonia with effusion"."""
RESPONSES = {USUAL: 40, 10 * USUAL: 12, CELL_CHARACTERS: 1}
"""How many responses are timed at each length."""

_ANSWER = "aspirin then heparin"
"""Each response opens with this credited answer, since most guards look only at a response that holds one."""
_WORDS = (  # noqa: SIM905
    "the patient has left right high low pain fever because of from to then before after not no with in daily "
    "oral heart lung blood clot mi ecg aspirin heparin asprin inhibited by and or maybe"
).split()
_UNITS = ("", " mg", " ml", "%", " mmol/l", " days")

Step = Callable[[list[str]], Callable[[], object]]
"""Given some responses, it prepares the work that is to be timed."""


def _new_word(chance: random.Random) -> str:
    return "".join(chance.choices(string.ascii_lowercase, k=chance.randint(4, 9)))


SHAPES: dict[str, Callable[[random.Random], str]] = {
    "prose": lambda chance: f" {chance.choice(_WORDS)}{'.' * (chance.random() < 0.1)}",
    "new words": lambda chance: f" {_new_word(chance)}",
    "list": lambda chance: f", {chance.choice([_new_word(chance), 'aspirin', 'no heparin'])}",
    "numbers": lambda chance: f" {chance.randrange(10**5)}{chance.choice(_UNITS)} {chance.choice(_WORDS)}",
    "repeated word": lambda chance: " heparin",
    "small words": lambda chance: f" {chance.choice(['the', 'by', 'is'])}",
    "unbroken word": lambda chance: chance.choice(string.ascii_lowercase),
}
"""What each shape of response goes on with, piece by piece."""


def run(data: Path | None, seed: int) -> dict[str, float | str]:
    chance = random.Random(seed)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        encoder = write_random_encoder(Path(folder), Shape(1, 32), _WORDS)
        steps = dict([*scorer_steps(str(encoder)), *guard_steps(), *scheme_steps()])
        return measure(steps, RESPONSES, chance) | with_long_marked_answers(chance)


def measure(
    steps: dict[str, Step], responses: dict[int, int], chance: random.Random
) -> dict[str, float | str]:
    """`responses` gives three lengths, each with how many responses are timed at it."""
    rows = []
    for shape in SHAPES:
        print(f"Timing {shape}", file=sys.stderr)
        texts = {length: _texts(shape, length, many, chance) for length, many in responses.items()}
        warm_up = _texts(shape, 2 * USUAL, 20, chance)
        for name, step in steps.items():
            step(warm_up)()
            usual, tenfold, limit = (_seconds(step(each)) / (len(each) * n) for n, each in texts.items())
            rows.append((name, shape, tenfold / usual, limit / tenfold, limit * max(responses)))
    times = pd.DataFrame(rows, columns=["step", "shape", "tenfold", "limit", "limit_seconds"])
    figures: dict[str, float | str] = {}
    for column in ("tenfold", "limit", "limit_seconds"):
        worst = times.loc[times[column].idxmax()]
        figures[f"worst_{column}"] = round(worst[column], 2)
        figures[f"worst_{column}_case"] = f"{worst['step']}, {worst['shape']}"
    by_step = times.groupby("step", sort=False)[["tenfold", "limit"]].max().round(2)
    return figures | {
        f"{name}_{column}": row[column] for name, row in by_step.iterrows() for column in by_step
    }


def with_long_marked_answers(chance: random.Random) -> dict[str, float]:
    """Time `incite` where the marked answers grow too. A Levenshtein ratio takes the product of two lengths."""
    costs = []
    for length in (USUAL, 10 * USUAL, 100 * USUAL):
        marked = pd.DataFrame({"item_id": "Q", "response": _texts("prose", length, 100, chance)})
        (item,) = gather_items(marked.assign(score=marked.index % 2))
        scorer = SCORERS["incite"].scorer_class.fit([item], Settings(), silent)
        step, texts = _all_at_once(partial(scorer.predict, item)), _texts("prose", length, 21, chance)
        step(texts[:1])()
        costs.append(_seconds(step(texts[1:])) / length)
    return {
        "incite_long_marked_tenfold": round(costs[1] / costs[0], 2),
        "incite_long_marked_hundredfold": round(costs[2] / costs[1], 2),
    }


def scorer_steps(encoder: str) -> Iterator[tuple[str, Step]]:
    for name, info in SCORERS.items():
        if not info.needs_adaptation:  # It scores as its unadapted twin does.
            item = _item(name)
            scorer = info.scorer_class.fit([item], Settings(encoder=encoder, epochs=1), silent)
            yield name, _all_at_once(partial(scorer.predict, item))


def guard_steps() -> Iterator[tuple[str, Step]]:
    for number, version in VERSIONS.items():
        read = lru_cache(maxsize=None)(version.reader(_item("guards"), Settings(guards_version=number)))
        yield f"v{number}_reading", _all_at_once(partial(_cases, read))
        for guard in dict.fromkeys([*version.guards, *version.once_proved]):
            earlier = (
                list(takewhile(partial(is_not, guard), version.guards)) if guard in version.guards else []
            )
            yield f"v{number}_{guard.__module__.rpartition('.')[2]}", partial(_guarding, guard, earlier, read)


def scheme_steps() -> Iterator[tuple[str, Step]]:
    points = (
        Wording("aspirin", 1, "first"),
        Wording("heparin", 1, "second"),
        Wording("5 mg daily", 1, "dose"),
    )
    for scheme in (
        ItemScheme("splitter", 3, points),
        ItemScheme("splitter_of_lists", 2, points, "first"),
        ItemScheme("critical_answers", 3, (*points, Wording("oral heparin", 0, critical=True))),
        ItemScheme("calculations", 1, (Wording("5 mg", 1, tolerance="1"),)),
    ):
        yield scheme.item_id, _all_at_once(partial(map, SchemeScorer(scheme, Settings()).judge))


def _all_at_once(work: Callable[[list[str]], Iterable[object]]) -> Step:
    return lambda texts: lambda: list(work(texts))


def _cases(read: Callable[[str, float], Any], texts: list[str]) -> list[Any]:
    """A response is tried with no marks, with those of the answer that it holds, and with more."""
    return [case for text in texts for score in (0.0, 1.0, 2.0) if (case := read(text, score))]


def _guarding(
    guard: Guard[Any], earlier: list[Guard[Any]], read: Callable[[str, float], Any], texts: list[str]
) -> Callable[[], object]:
    """It is asked about every case that holds a credited answer, even one that an earlier guard would stop."""
    cases = [case for case in _cases(read, texts) if case.covered or not any(each(case) for each in earlier)]
    return lambda: list(map(guard, cases))


def _item(item_id: str) -> Item:
    """Each step has an item of its own, or it would find its texts already read by another."""
    chance = random.Random(0)
    scores = {" ".join(chance.sample(_WORDS[:24], 4)): 0.0 for _ in range(40)}
    scores |= dict.fromkeys([_ANSWER, "heparin 5 mg daily", *(f"aspirin {word}" for word in _WORDS)], 1.0)
    scores[f"{_ANSWER} then warfarin"] = 2.0
    return gather_items(
        pd.DataFrame({"item_id": item_id, "response": [*scores], "score": [*scores.values()]})
    )[0]


def _texts(shape: str, length: int, many: int, chance: random.Random) -> list[str]:
    """Normalised responses, all different so that nothing is remembered. `length` leaves out the opening."""
    texts = []
    for _ in range(many):
        opening, rest = " ".join(chance.choices(["the", "an", "it", "is", "was", "by"], k=4)), " "
        while len(rest) < length:
            rest += SHAPES[shape](chance)
        texts.append(language_for(Settings()).normalise(f"{opening} {_ANSWER}{rest}"))
    return texts


def _seconds(work: Callable[[], object]) -> float:
    """A collection of garbage would fall on one length alone."""
    gc.disable()
    start = time.perf_counter()
    work()
    seconds = time.perf_counter() - start
    gc.enable()
    return seconds
