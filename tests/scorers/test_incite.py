import pandas as pd
import pytest

from grading.language.lexicon import shipped
from grading.model.fitted import Model
from grading.policy.thresholds import Thresholds, is_held
from grading.scorers.holds import TIED
from grading.scorers.incite import VARIANTS_DISAGREE
from grading.values.predictions import Evidence
from grading.values.settings import LexiconEntry, Settings
from tests.scorers.frames import asked, marks

WRONG = ("do it 9 ways", 0)


def predict(response, *rows, **settings):
    model = Model.fit(marks(*rows, WRONG), "incite", settings=Settings(**settings))
    return model.predict(asked(response)).iloc[0]


def test_a_direct_match_comes_before_the_lexicon():
    found = predict("MI", ("mi", 0), ("myocardial infarction", 1))
    assert (found.basis, found.suggested_score, found.confidence, found.hold) == ("identical", 0, 1, "")


def test_the_lexicon_comes_before_spelling_and_its_reference_is_the_evidence():
    found = predict("epinephrine IM", ("norepinephrine IM", 0), ("intramuscular", 0), ("Adrenaline i.m.", 1))
    assert (found.basis, found.suggested_score, found.hold) == ("lexicon", 1, "")
    assert 0.999 < found.confidence < 1
    assert Evidence.from_json(found.evidence).neighbours[0].response == "Adrenaline i.m."
    assert "adrenaline" not in found.reason.lower()


def test_a_slip_has_the_ratio_as_its_confidence():
    found = predict("rheumatoid arthritus", ("rheumatoid arthritis", 1))
    assert (found.basis, found.suggested_score, found.confidence, found.hold) == ("fuzzy", 1, 0.95, "")


@pytest.mark.parametrize(
    ("response", "reference"),
    [
        ("myocardial infarcton", "MI"),
        ("subarachnoid hemorrhag", "subarachnoid hemorrhage"),
        ("paracetamoll 500 mg", "acetaminophen 500 milligrams"),
        ("Left-to-right shunting", "left to right shunting"),
    ],
)
def test_slips_are_matched_as_typed_and_through_the_lexicon(response, reference):
    found = predict(response, (reference, 1))
    assert (found.basis, found.suggested_score, found.hold) == ("fuzzy", 1, "")
    assert found.confidence > 0.9


@pytest.mark.parametrize(
    ("response", "reference"),
    [
        ("goat", "gout"),
        ("not rheumatoid arthritis", "rheumatoid arthritis"),
        ("hepatitis b infection", "hepatitis c infection"),
        ("anterior nstemi", "anterior stemi"),
        ("hellps syndrome", "HELLP syndrome"),
        ("uti", "urti"),
        ("mi", "cellulitis"),
        ("levothyroxine 100 mg daily", "levothyroxine 100 mcg daily"),
        ("hydrocortisone iv", "hydrocortisone"),
        ("methotrexate 100 weekly", "methotrexate 10 weekly"),
        ("methotrexate 2.5 weekly", "methotrexate 25 weekly"),
        ("thirty colonies", "thirteen colonies"),
        ("factor xviii deficiency", "factor xxiii deficiency"),
        ("potassium < 5.5", "potassium > 5.5"),
        ("rhesus- mother", "rhesus mother"),
        ("rhesus+ mother", "rhesus- mother"),
        ("potassium ↑", "potassium ↓"),
        ("platelets 10⁹", "platelets 109"),
        ("severe hypokalemia", "severe hyperkalemia"),
    ],
)
@pytest.mark.parametrize("length_dependent", [False, True])
def test_what_must_match_exactly_is_held_at_any_threshold(response, reference, length_dependent):
    for one, other in [(response, reference), (reference.lower(), response)][: 1 + reference.islower()]:
        found = predict(one, (other, 1), length_dependent=length_dependent)
        assert is_held(found.to_frame().T.assign(item_id=""), Thresholds(0, guards=False)).all()
        assert found.suggested_score != 1


def test_variants_of_references_with_different_scores_are_held():
    assert predict("MI", ("heart attack", 0), ("myocardial infarction", 1)).hold == VARIANTS_DISAGREE
    assert predict("hearts attack", ("heart attack", 0), ("myocardial infarction", 1)).hold == TIED


def test_a_variant_of_a_disputed_reference_is_held():
    rows = [("heart attack", 1), *[("myocardial infarction", score) for score in (1, 1, 0)]]
    assert "People marked" in predict("MI", *rows).hold


def test_a_tie_is_held_only_between_different_scores():
    assert predict("aaduction", ("abduction", 1), ("adduction", 0)).hold == TIED
    assert predict("aaduction", ("abduction", 1), ("adduction", 1)).hold == ""


@pytest.mark.parametrize(
    ("response", "reference", "fixed", "adjusted"),
    [
        ("cellulitus", "cellulitis", 0.9, 0.95),
        ("asthme", "asthma", 5 / 6, 11 / 12),
        ("polymyalgia rheumatico pain", "polymyalgia rheumatica pain", 26 / 27, 26 / 27),
    ],
)
def test_length_dependence_allows_shorter_answers_a_lower_ratio(response, reference, fixed, adjusted):
    assert predict(response, (reference, 1)).confidence == pytest.approx(fixed, abs=1e-6)
    found = predict(response, (reference, 1), length_dependent=True)
    assert found.confidence == pytest.approx(adjusted, abs=1e-6)


def test_a_saved_model_keeps_its_own_lexicon_and_its_scope(tmp_path):
    marked = pd.concat([marks(("multiple sclerosis", 1), WRONG, item=item) for item in ("q1", "q2")])
    lexicon = (LexiconEntry("multiple sclerosis", "MS", "q1"),)
    Model.fit(marked, "incite", settings=Settings(lexicon=lexicon)).save(tmp_path / "model")
    model = Model.load(tmp_path / "model")
    assert model.settings.lexicon == lexicon
    assert model.predict(asked("MS"))["basis"].tolist() == ["lexicon"]
    assert model.predict(asked("MS", item="q2"))["basis"].tolist() == ["none"]


def test_the_shipped_lexicon_is_the_default_and_an_empty_one_is_respected():
    settings = Model.fit(marks(WRONG), "incite", settings=Settings(epochs=3, learning_rate=1e-4)).settings
    assert (settings.lexicon, settings.epochs, settings.learning_rate) == (shipped(), None, None)
    assert predict("MI", ("myocardial infarction", 1), lexicon=()).basis == "none"
