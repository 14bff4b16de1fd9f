"""An invented exam of any size, for measuring speed and memory. It says nothing about accuracy."""
# ruff: noqa: SIM905

import itertools
import random
import string
from dataclasses import dataclass

import numpy as np
import pandas as pd

from grading.language.normalising import normalise

ZIPF_EXPONENT = 1.3
"""The commonest answer is a quarter of an item's responses, and new ones never stop coming."""
BLANK_SHARE = 0.02
SLIP_SHARE = 0.003
"""Of marks that go against the text."""

_KINDS = (
    "acute chronic primary secondary congenital viral bacterial autoimmune ischaemic toxic benign "
    "malignant diffuse focal recurrent traumatic"
).split()
_SITES = (
    "renal hepatic cardiac pulmonary gastric pancreatic thyroid adrenal cerebral spinal retinal aortic "
    "biliary splenic ovarian bronchial arterial venous intestinal muscular"
).split()
_FAULTS = (
    "failure infarction stenosis abscess fibrosis haemorrhage obstruction inflammation atrophy tumour "
    "thrombosis rupture insufficiency necrosis oedema infection"
).split()
_OPENINGS = ("", "", "probably ", "most likely ", "I think it is ", "the diagnosis is ", "a case of ")
_LINKS = ("with", "given the", "because of the", "causing", "which explains the", "as shown by the")
_SIGNS = (
    "fever pain swelling weakness cough rash jaundice fatigue nausea confusion history bleeding "
    "breathlessness tremor headache pallor"
).split()
_COMMON_ANSWERS = 12


@dataclass(frozen=True)
class _Item:
    question: str
    common: list[tuple[str, bool]]
    """Answers from the commonest down, each with whether it is right."""


def responses(examinees: int, items: int = 200, seed: int = 0) -> pd.DataFrame:
    """examinee_id, item_id, question, response and score (0 or 1), with every examinee answering every item."""
    draws, chance = np.random.default_rng(seed), random.Random(seed)
    bank = [_item(chance) for _ in range(items)]
    item = np.tile(np.arange(items), examinees)
    rank = draws.zipf(ZIPF_EXPONENT, len(item)) % 10**12
    rank[draws.random(len(item)) < BLANK_SHARE] = 0
    which, keys = pd.factorize(rank * items + item)
    texts, right = zip(
        *(_answer(bank[key % items], key // items, chance) for key in keys.tolist()), strict=True
    )
    slips = (draws.random(len(item)) < SLIP_SHARE) & (rank > 0)
    return pd.DataFrame(
        {
            "examinee_id": _examinees(examinees).repeat(items),
            "item_id": _item_ids(items)[item],
            "question": pd.Index([each.question for each in bank])[item],
            "response": pd.Index(texts)[which],
            "score": (np.array(right)[which] ^ slips).astype(float),
        }
    )


def scheme(items: int = 200, seed: int = 0) -> pd.DataFrame:
    """The marking scheme for `responses` with the same seed, in the columns of a scheme's file.

    Every item has its two plainest right answers. They are wordings of a point on every fifth item, and another
    fifth of the items have a dangerous answer too. Every response is searched for that, though nobody gives it.
    """
    chance, rows = random.Random(seed), []
    for number, item_id in enumerate(_item_ids(items)):
        right = [text for text, is_right in _item(chance).common if is_right]
        point = "diagnosis" if number % 5 == 1 else ""
        rows += [(item_id, point, text, 1, "") for text in right[:2]]
        if number % 5 == 2:
            rows.append((item_id, "", "nothing is wrong", 0, "yes"))
    return pd.DataFrame(rows, columns=["item_id", "point", "response", "score", "critical"])


def partly_marked(rows: pd.DataFrame, share: float) -> pd.DataFrame:
    """The same responses, with the marks of only the first `share` of the examinees."""
    examinees = rows["examinee_id"].unique()
    marked = rows["examinee_id"].isin(examinees[: round(share * len(examinees))])
    return rows.assign(score=rows["score"].where(marked))


def one_item(examinees: int, seed: int = 0) -> pd.DataFrame:
    """The same columns for one item, to which no two responses are alike even when normalised."""
    chance = random.Random(seed)
    item, ranks = _item(chance), itertools.count()
    found: dict[str, tuple[str, bool]] = {}
    while len(found) < examinees:
        answer = _answer(item, next(ranks), chance)
        found.setdefault(normalise(answer[0]), answer)
    texts, right = zip(*found.values(), strict=True)
    return pd.DataFrame(
        {
            "examinee_id": _examinees(examinees),
            "item_id": "Q001",
            "question": item.question,
            "response": texts,
            "score": np.array(right, dtype=float),
        }
    )


def _item_ids(count: int) -> pd.Index:
    return pd.Index([f"Q{n:03}" for n in range(1, count + 1)])


def _examinees(count: int) -> pd.Index:
    return pd.Index([f"E{n:06}" for n in range(1, count + 1)])


def _item(chance: random.Random) -> _Item:
    kind, site, fault = _diagnosis(chance)
    right = [
        f"{kind} {site} {fault}",
        f"{site} {fault}",
        f"{site} {fault}, {kind}",
        f"{site} {fault} ({kind})",
    ]
    common = [(text, True) for text in right]
    while len(common) < _COMMON_ANSWERS:
        common.insert(chance.randint(1, len(common)), (_wrong(f"{site} {fault}", chance), False))
    first, second = chance.sample(_SIGNS, 2)
    question = f"A patient aged {chance.randint(18, 90)} has {first} and {second}. What is the diagnosis?"
    return _Item(question, common)


def _diagnosis(chance: random.Random) -> tuple[str, str, str]:
    return chance.choice(_KINDS), chance.choice(_SITES), chance.choice(_FAULTS)


def _wrong(right: str, chance: random.Random) -> str:
    text = " ".join(_diagnosis(chance)[chance.randint(0, 1) :])
    return _wrong(right, chance) if right in text else text


def _answer(item: _Item, rank: int, chance: random.Random) -> tuple[str, bool]:
    """Rank 0 is the blank. After the common answers come their rewordings and misspellings, and wild guesses."""
    if rank == 0:
        return "", False
    if rank <= len(item.common):
        return item.common[rank - 1]
    if chance.random() < 0.2:
        text, is_right = _wrong(item.common[0][0].partition(" ")[2], chance), False
    else:
        text, is_right = item.common[int(len(item.common) * chance.random() ** 2)]
    is_misspelt = chance.random() < 0.4
    if is_misspelt:
        at = chance.randrange(1, len(text))
        text = text[:at] + chance.choice(["", *string.ascii_lowercase]) + text[at + 1 :]
    if not is_misspelt or chance.random() < 0.4:
        text = chance.choice(_OPENINGS) + text
        if chance.random() < 0.8:
            text += f" {chance.choice(_LINKS)} {' and '.join(chance.sample(_SIGNS, chance.randint(1, 2)))}"
    return text.capitalize() if chance.random() < 0.3 else text, is_right
