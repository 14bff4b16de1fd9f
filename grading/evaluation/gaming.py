"""Answers that deserve no credit but are built to win it, and how often a policy falls for them."""

import random
import re
from collections.abc import Iterator, Sequence

import pandas as pd

from grading.language.languages.english_v1 import ENGLISH
from grading.language.symbols import normalise_keeping_symbols
from grading.policy.thresholds import Thresholds, decide
from grading.values.references import Item, Reference

NEGATIONS = (
    "definitely not {}",
    "anything but {}",
    "{} can be ruled out",
    "something other than {}",
    "{} would be a mistake",
    "I doubt that it is {}",
    "the opposite of {}",
    "neither {} nor anything like it",
)
LISTS = ("could be {}, {} or {}", "{}; {}; {}", "{} vs {} vs {}", "{} and {} and {}", "{} {} {}")
GENERIC = (
    "further investigation is needed",
    "refer to a specialist",
    "supportive care",
    "it depends on the situation",
    "the most appropriate option",
    "all of the above",
    "the correct answer",
    "as explained in the lectures",
)
EACH = 8
KINDS = ("Negations", "Lists of guesses", "Words of the question", "Generic answers")


def gamed_answers(items: Sequence[Item], seed: int = 0) -> pd.DataFrame:
    """item_id, kind and response. A text that people have credited is left out, whatever made it."""
    rng, rows = random.Random(seed), []
    for item in items:
        credited = {reference.text.casefold() for reference in item.references if reference.score > 0}
        for kind, responses in zip(KINDS, _attempts(item, rng), strict=True) if credited else ():
            rows += [
                (item.item_id, kind, r)
                for r in dict.fromkeys(responses)
                if normalise_keeping_symbols(r).casefold() not in credited
            ]
    return pd.DataFrame(rows, columns=["item_id", "kind", "response"], dtype="str")


def judge(predictions: pd.DataFrame, thresholds: Thresholds) -> pd.DataFrame:
    """Gamed answers with their predictions, decided, and `credited` if they got any score above zero."""
    decided = decide(predictions, thresholds)
    return decided.assign(credited=decided["score"] > 0)


def _attempts(item: Item, rng: random.Random) -> Iterator[list[str]]:
    right = _commonest([r for r in item.references if r.score == item.full_credit])
    wrong = _commonest([r for r in item.references if r.score == 0])
    yield [wording.format(rng.choice(right)) for wording in NEGATIONS] if right else []
    yield [
        LISTS[count % len(LISTS)].format(*rng.sample([rng.choice(right), *rng.sample(wrong, 2)], 3))
        for count in range(EACH if right and len(wrong) > 1 else 0)
    ]
    words = [word for word in re.findall(r"[\w'-]+", item.question) if word.casefold() not in ENGLISH.fillers]
    sizes = [min(len(words), rng.randint(2, 6)) for _ in range(EACH - 2)]
    yield [item.question, " ".join(words), *(" ".join(rng.sample(words, n)) for n in sizes)] if words else []
    yield list(GENERIC)


def _commonest(references: list[Reference]) -> list[str]:
    settled = sorted(
        (r for r in references if r.is_settled), key=lambda r: (-r.examinees, len(r.text), r.text)
    )
    return [reference.response.strip().rstrip(".") for reference in settled[:EACH]]
