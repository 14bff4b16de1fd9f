"""Wrong answers made from an item's right ones, so that fine-tuning cannot pull everything near them along.

They only train the encoder: none becomes a reference or is shown as evidence. The gaming report keeps to other
wordings than these, so that it tests what was learnt and not what was seen.
"""

import random
import re
from dataclasses import replace

from grading.language.languages.english_v1 import ENGLISH
from grading.values.references import Item, Reference

NEGATIONS = ("not {}", "no {}", "never {}", "avoid {}", "it isn't {}", "{} is wrong", "{} is not the answer")
LISTS = ("{} or {}", "{}, {}", "{} / {}")
SHARE = 0.25
"""About this many wrong answers are made for each right one, or `FEWEST` for the item if that is more."""
FEWEST = 8

_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_EXCHANGES = [
    *map(sorted, ENGLISH.opposites),
    ["left", "right"],
    ["daily", "weekly", "monthly"],
    ["oral", "iv", "im"],
    ["mg", "g", "micrograms"],
    ["before", "after"],
]


def with_hard_negatives(sample: Item, whole: Item, rng: random.Random) -> Item:
    """`sample` has some or all of the references of `whole`, and gets the same share of its negatives."""
    texts = hard_negatives(whole, rng) if sample.references else []
    if len(sample.references) < len(whole.references):
        count = max(FEWEST, len(texts) * len(sample.references) // len(whole.references))
        texts = rng.sample(texts, min(count, len(texts)))
    made = (Reference(text, text, marks=((0.0, 1),)) for text in texts)
    return replace(sample, references=(*sample.references, *made))


def hard_negatives(item: Item, rng: random.Random) -> list[str]:
    """Make wrong answers that nobody has marked. There are none unless the item has right and zero references."""
    settled = [reference for reference in item.references if reference.is_settled]
    full_credit = item.full_credit
    right = [reference.text for reference in settled if reference.score == full_credit > 0]
    wrong = [reference.text for reference in settled if reference.score == 0]
    if not right or not wrong:
        return []
    credited = {word for reference in settled if reference.score > 0 for word in reference.text.split()}
    made = set()
    # Of every four, two are negations, one lists a right answer with a wrong one, and one is a near miss.
    for count in range(max(FEWEST, round(SHARE * len(right)))):
        text = min(rng.choices(right, k=2), key=len)
        changed = _near_miss(text, credited, rng) if count % 4 == 3 else None
        if count % 4 == 2:
            changed = rng.choice(LISTS).format(*rng.sample([text, min(rng.choices(wrong, k=2), key=len)], 2))
        made.add(changed or rng.choice(NEGATIONS).format(text))
    return sorted(made - {reference.text for reference in item.references})


def _near_miss(text: str, credited: set[str], rng: random.Random) -> str | None:
    """Exchange one word for its opposite, or a number for another, that no credited answer has."""
    words = text.split()
    options = [
        (at, other) for at, word in enumerate(words) for other in _counterparts(word) if other not in credited
    ]
    if not options:
        return None
    at, other = rng.choice(options)
    return " ".join([*words[:at], other, *words[at + 1 :]])


def _counterparts(word: str) -> list[str]:
    if _NUMBER.fullmatch(word):
        return [f"{float(word) * 10:g}", f"{float(word) + 1:g}"]
    for prefix, opposite in [("hyper", "hypo"), ("hypo", "hyper"), ("brady", "tachy"), ("tachy", "brady")]:
        if word.startswith(prefix):
            return [opposite + word.removeprefix(prefix)]
    return [other for group in _EXCHANGES if word in group for other in group if other != word]
