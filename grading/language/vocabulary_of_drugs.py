"""A vocabulary of drugs and their brand names, made from the names in `drugs.py` that are safe as synonyms."""

import re
from collections import defaultdict

from grading.language.drugs import drugs_by_name
from grading.language.registry import SUPPORTED
from grading.values.settings import Concept

DRUGS = "Drugs and brand names"
_ONE_NAME = re.compile(r"[^\W\d_]{5,}(?: acid)?")
"""More words name a salt, a formulation or a mixture: "metoprolol succinate", "Toprol XL", "Tuzistra XR"."""
_COMBINATION = re.compile(r"[/+,;]|\b(?:and|with)\b|^co-")


def drug_concepts() -> tuple[Concept, ...]:
    """Each single drug, with the names that stand for it and for nothing else."""
    synonyms: dict[str, list[str]] = defaultdict(list)
    for name, drugs in drugs_by_name().items():
        drug = drugs[0]
        if len(set(drugs)) == 1 and not _COMBINATION.search(drug) and _is_synonym(name, drug):
            synonyms[drug].append(name)
    return tuple(Concept((drug, *sorted(names)), DRUGS) for drug, names in sorted(synonyms.items()))


def _is_synonym(name: str, drug: str) -> bool:
    """A name that adds to the drug's own, as "isocodeine" does, is often another substance."""
    is_derived = drug in name and not name.startswith(drug)
    return name != drug and bool(_ONE_NAME.fullmatch(name)) and not is_derived and not _is_ordinary(name)


def _is_ordinary(name: str) -> bool:
    return any(language.is_word(language.fold(name)) for language in SUPPORTED.values())
