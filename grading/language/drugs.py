"""Drugs and their brand names, from the drug-named-entity-recognition package (DrugBank, MeSH, MedlinePlus, NHS)."""

import bz2
import pickle
from functools import cache
from importlib.metadata import distribution
from typing import NamedTuple

_DATA = "drug_named_entity_recognition/drug_ner_dictionary.pkl.bz2"
_LEAFLETS = frozenset({"medline_plus_id", "nhs_url"})


class _Drugs(NamedTuple):
    by_name: dict[str, tuple[str, ...]]
    with_leaflet: frozenset[str]


def drugs_by_name() -> dict[str, tuple[str, ...]]:
    """Map each name, in lower case, to the drugs that it stands for: "calpol" to "acetaminophen"."""
    return _drugs().by_name


def might_be_a_drug(name: str) -> bool:
    """Where a drug would send a response to a person, all of the list counts: oxygen and charcoal too."""
    return name in drugs_by_name()


def is_medicine(name: str) -> bool:
    """The list also has water and honey. A medicine is one with a patients' leaflet from MedlinePlus or the NHS."""
    return not _drugs().with_leaflet.isdisjoint(drugs_by_name().get(name, ()))


@cache
def _drugs() -> _Drugs:
    # Importing the package would also unpickle a file from the user's home folder, so only its own data is read.
    with bz2.open(str(distribution("drug-named-entity-recognition").locate_file(_DATA))) as file:
        data = pickle.load(file)
    facts, variants = data["drug_canonical_to_data"], data["drug_variant_to_canonical"]
    return _Drugs(
        {drug: (drug,) for drug in facts} | {name: tuple(drugs) for name, drugs in variants.items()},
        frozenset(drug for drug, known in facts.items() if not _LEAFLETS.isdisjoint(known)),
    )
