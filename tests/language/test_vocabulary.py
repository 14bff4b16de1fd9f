from grading.language import vocabulary_of_drugs
from grading.language.vocabulary import Vocabulary, concepts_for, with_vocabulary
from grading.values.references import Item, Reference
from grading.values.settings import Concept, Settings

NAMES = """diabetes mellitus; type 2 diabetes mellitus, T2DM; hyperkalaemia; hypokalaemia; multiple sclerosis, MS;
mitral stenosis, MS; Ménière's disease; disease; acetaminophen, Calpol; gout"""
CONCEPTS = tuple(Concept(tuple(map(str.strip, names.split(","))), "Test") for names in NAMES.split(";"))


def kept(*texts, concepts=CONCEPTS):
    settings = with_vocabulary(Settings(), Vocabulary(concepts), [("Q1", text) for text in texts])
    return {concept.names[0] for concept in settings.vocabulary}


def test_a_model_keeps_what_is_named_and_what_could_be_taken_for_it():
    assert kept("It is diabetes mellitus.") == {"diabetes mellitus", "type 2 diabetes mellitus"}
    assert kept("hyperkalaemia") == {"hyperkalaemia", "hypokalaemia"}
    assert kept("multiple sclerosis") == {"multiple sclerosis", "mitral stenosis"}
    assert kept("goutweed", "", "?") == set()


def test_a_name_is_found_however_it_is_punctuated_and_hides_the_shorter_ones_in_it():
    assert kept("menieres disease") == {"Ménière's disease"}


def test_a_name_is_found_through_the_lexicon():
    assert kept("give paracetamol") == {"acetaminophen"}


def test_a_class_brings_its_many_kinds_only_when_it_is_the_whole_answer():
    concepts = [Concept((f"kind{number} carcinoma",), "Test") for number in range(150)]
    concepts.append(Concept(("carcinoma",), "Test"))
    assert kept("an unlisted carcinoma", concepts=concepts) == {"carcinoma"}
    assert len(kept("Carcinoma", concepts=concepts)) == 151


def test_an_item_gets_only_its_own_share_of_a_models_concepts():
    item = Item("Q1", references=(Reference("gout", "Gout", ((1.0, 1),)),))
    assert concepts_for(Settings(vocabulary=CONCEPTS), item) == (Concept(("gout",), "Test"),)


def test_namesakes_are_joined_across_vocabularies_but_not_within_one():
    ours, theirs = Concept(("aspirin", "ASA"), "Ours"), Concept(("aspirin", "Disprin"), "Theirs")
    assert Vocabulary([ours, theirs]).concepts == (Concept(("aspirin", "ASA", "Disprin"), "Ours and Theirs"),)
    assert len(Vocabulary([ours, theirs._replace(source="Ours")]).concepts) == 2


def test_no_drug_synonym_is_a_combination_a_formulation_or_an_ordinary_word():
    concepts = vocabulary_of_drugs.drug_concepts()
    drug_of = {name: concept.names[0] for concept in concepts for name in concept.names[1:]}
    assert (drug_of["lasix"], drug_of["calpol"]) == ("furosemide", "acetaminophen")
    assert drug_of.keys().isdisjoint(
        ["bactrim", "tuzistra xr", "metoprolol succinate", "isocodeine", "armour"]
    )


def test_a_name_of_several_drugs_is_a_synonym_of_none(monkeypatch):
    listed = {"zorbex": ["aspirin", "codeine"], "zorbil": ["aspirin"]}
    monkeypatch.setattr(vocabulary_of_drugs, "drugs_by_name", lambda: listed)
    assert [concept.names for concept in vocabulary_of_drugs.drug_concepts()] == [("aspirin", "zorbil")]
