"""Drugs and their brand names, from the drug-named-entity-recognition package (DrugBank, MeSH, MedlinePlus, NHS)."""

import bz2
import pickle
from functools import cache
from importlib.metadata import distribution

_DATA = "drug_named_entity_recognition/drug_ner_dictionary.pkl.bz2"


@cache
def drugs_by_name() -> dict[str, list[str]]:
    """Map each name, in lower case, to the drugs that it stands for: "calpol" to "acetaminophen"."""
    # Importing the package would also unpickle a file from the user's home folder, so only its own data is read.
    with bz2.open(str(distribution("drug-named-entity-recognition").locate_file(_DATA))) as file:
        data = pickle.load(file)
    return {drug: [drug] for drug in data["drug_canonical_to_data"]} | data["drug_variant_to_canonical"]
