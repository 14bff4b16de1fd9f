"""Invented, model-labelled cases. Each credited answer stands alone or with few others, the hardest setting."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grading.guards.registry import ItemGuards
from grading.language.registry import language_for
from grading.model.references import gather_items
from grading.values.references import Item, Reference
from grading.values.settings import Concept, Settings
from tests.guards import test_version_1


def check(response, right, wrong="placebo", question="", score=1.0, **choices):
    """`right` and `wrong` are marked answers, with | between them."""
    chosen = Settings(**choices)
    rows = [(text, mark) for mark, side in enumerate([wrong, right]) for text in side.split("|")]
    marked = pd.DataFrame(rows, columns=["response", "score"]).assign(item_id="Q", question=question)
    (item,) = gather_items(marked, language=language_for(chosen))
    return ItemGuards(item, chosen).check(language_for(chosen).normalise(response), score)


def cases(text):
    return [tuple(side.strip() for side in line.split("::")) for line in text.strip().splitlines()]


SAME = """
    0.5 mg :: 500 mcg
    glucagon 1 mg IM :: glucagon 1000 micrograms intramuscularly
    1 g :: 1,000mg
    2.5 mL :: 2,5 ml
    5000 units :: 5 000 IU
    24 mmol/L :: 0.024 mol per litre
    4 mM :: 4 mmol/l
    7 mg/kg/day :: 7 mg/kg per day
    2 hours :: 120 min
    37 °C :: 98.6°F
    300 mOsm/kg :: 300mosm/kg
    1.73 m2 :: 1.73 m²
    1/4 :: 25%
    1/4 :: one in four
    1/4 :: a quarter
    1/4 :: ¼
    0.5 :: 50 per cent
    1.5 :: 1 1/2
    12 :: a dozen
    12 :: 012
    12 :: XII
    125 :: one hundred and twenty-five
    4 x 10^-8 :: 4E-8
    4 x 10^-8 :: 0.00000004
    150 x 10^9/L :: 150×10⁹/l
    5 to 10 mg :: 5-10mg
    0.5-1 g :: 500 mg to 1 g
    < 135 mmol/L :: less than 135 mmol/l
    -2 :: minus two
    type 2 :: type-2
    second degree block :: 2nd-degree block
    SV x HR :: HR × SV
    2(Na + K) + urea :: urea + (K+Na)*2
    Na - (Cl + HCO3) :: Na - HCO3 - Cl
    weight / height^2 :: weight/height²
    MI :: mi
    heparin IV :: intravenous heparin
    adrenaline 1:1000 IM :: adrenaline 1:1000 intramuscular
    5 mcg :: 5 MCG
    type I second degree block :: type 1 second-degree block
    3 x 10^8 m/s :: 300,000 km/s
    1/1000 :: one in a thousand
    7.35-7.45 :: between 7.35 and 7.45
    stop metformin :: metformin is stopped
    prophase, metaphase :: 1. prophase 2. metaphase
    CO2 :: CO₂
    PCOS :: pcos
    NaCl :: nacl
    no :: No
    adrenaline 0.5 mg :: ADRENALINE 0.5 MG
    alpha blocker then beta blocker :: β-blocker after α-blocker
    aspirin :: Give aspirin!
    aspirin and heparin :: heparin and aspirin
    adrenaline :: adrenalin
    Addison's disease :: Addison disease
    intima, media, adventitia :: intima → media → adventitia
"""
DIFFERENT = """
    0.5 mg :: 0.5
    0.5 mg :: 0.5 Mg
    4 mM :: 4 mm
    4 mIU/L :: 4 MIU/L
    10 nM :: 10 nm
    5 mg/kg :: 0.0005%
    5 mg/kg :: 5 mg/kg/day
    120/80 :: 150/100
    1:1000 :: 1:10000
    24 mmol/L :: -24 mmol/L
    4 x 10^-8 :: 4 x 10^8
    10⁹ :: 109
    weight / height :: weight / height²
    5-10 mg :: 5 mg
    < 135 :: ≤ 135
    < 135 :: 135
    1.500 :: 1500
    Na - (Cl + HCO3) :: Na - Cl + HCO3
    (a + b) x c :: a + b x c
    weight / height^2 :: height^2 / weight
    FEV1/FVC :: FVC/FEV1
    CO :: Co
    dura, arachnoid, pia :: 1. dura 3. arachnoid 2. pia
    dura arachnoid pia :: pia, arachnoid, dura
    heparin IV :: heparin 4
    type 2 Aa :: type 2 aa
    Mg :: mg
    NO :: no
    CoCl2 :: COCl2
    Aa :: aa
    AaBb :: AAbb
    XhY :: XHY
    must give aspirin :: can give aspirin
    must give aspirin :: give aspirin
    give blood :: take blood
    before meals :: after meals
    insulin before meals :: insulin with meals
    fluid in the lung :: fluid on the lung
    her father :: his father
    father's mother :: mother's father
    her father :: her father's father
    vitamin K|stop warfarin :: stop vitamin K
    give vitamin K|stop warfarin :: stop vitamin K, give warfarin
    vitamin K|stop warfarin and give vitamin K :: stop vitamin K
    he lies|he lies so go opposite :: the opposite of he lies
    steroids then biopsy :: biopsy, steroids
    dura, arachnoid, pia :: arachnoid, dura, pia
    GBS :: !GBS
    GBS :: ~GBS
    GBS :: GBS ✗
    GBS :: GBS?
    GBS :: GBS, not likely
    GBS :: GBS, not GBS
    heparin|anticoagulation :: heparin, not anticoagulation
    hydralazine :: hydroxyzine
    chlorpromazine :: chlorpropamide
    lamotrigine :: lamivudine
    clomifene :: clomipramine
"""


@pytest.mark.parametrize(("right", "response"), cases(SAME))
def test_another_way_to_write_a_right_answer_may_be_credited_and_is_never_refused(right, response):
    assert check(response, right) is None
    assert check(response, right, score=0).guard == "unfamiliar"


@pytest.mark.parametrize(("right", "response"), cases(DIFFERENT))
def test_a_look_alike_is_not_credited(right, response):
    assert check(response, right)


@pytest.mark.parametrize(("guard", "right", "response"), test_version_1.STOPPED)
def test_whatever_version_1_stopped_is_still_stopped(guard, right, response):
    assert check(response, right)


@pytest.mark.parametrize(
    ("language", "right", "same", "different"),
    [
        ("de", "Hyperkaliämie", "eine Hyperkaliaemie", "keine Hyperkaliämie"),
        ("de", "Antibiotika|keine Flüssigkeit", "die Antibiotika", "keine Antibiotika"),
        ("de", "1.500 Einheiten", "1500 IE", "1,500 IE"),
        ("de", "zwölf Wochen", "12 Wochen", "12 Tage"),
        ("de", "Steroide, dann Biopsie", "Steroide vor der Biopsie", "Steroide nach der Biopsie"),
        ("fr", "adrénaline 0,5 mg", "l'adrenaline 500 µg", "pas d'adrénaline 0,5 mg"),
        ("fr", "la côte", "côte", "côté"),
        ("fr", "embolie pulmonaire", "une embolie pulmonaires", "ce n'est pas une embolie pulmonaire"),
        ("es", "abducción", "la abduccion", "aducción"),
        ("es", "un año", "año", "ano"),
        ("es", "1/4", "uno de cada cuatro", "1 de cada 40"),
        ("es", "con heparina", "heparina", "sin heparina"),
    ],
)
def test_each_supported_language_is_read(language, right, same, different):
    assert check(same, right, language=language) is None
    assert check(different, right, language=language)


@pytest.mark.parametrize(
    ("answer", "rival"), [("GBS", "MG"), ("CT KUB", "ultrasound"), ("heparin", "apixaban")]
)
def test_x_not_y_is_an_answer_of_x(answer, rival):
    wrong = "MG|ultrasound"
    assert check(f"{answer}, not {rival}", answer, wrong) is None
    assert check(f"{answer}, not {rival}", answer, wrong, score=0)
    assert check(f"{rival}, not {answer}", answer, wrong)


@pytest.mark.parametrize(
    ("question", "right", "counts"),
    [
        ("Name three causes.", "alcohol, trauma, mumps", False),
        ("Name the three steps in order.", "alcohol, trauma, mumps", True),
        ("Causes?", "alcohol, trauma, mumps", True),
        ("Give them in order.", "alcohol trauma mumps", True),
        ("Causes?", "alcohol, trauma, mumps|trauma, alcohol", False),
    ],
)
def test_order_counts_unless_the_question_or_the_marks_say_otherwise(question, right, counts):
    assert bool(check("mumps, alcohol, trauma", right, question=question)) == counts


@pytest.mark.parametrize(
    ("right", "wrong", "response", "may_refuse"),
    [
        ("aspirin", "codeine", "the codiene", True),
        ("aspirin", "codeine", "Disprin", False),
        ("adrenaline 0.5 mg", "atropine", "adrenaline 5 mg", True),
        ("adrenaline 0.5 mg", "atropine", "adrenaline 0.6 mg", False),
        ("adrenaline 0.5 mg", "adrenaline 0.55 mg", "adrenaline 600 mcg", True),
        ("adrenaline 0.5 mg", "atropine", "adrenaline 500", False),
        ("adrenaline 0.5 mg", "atropine", "adrenaline 5 mL", False),
        ("0.25", "1", "25", False),
        ("dura, arachnoid, pia", "dura, pia, arachnoid", "1. dura 3. pia 2. arachnoid", False),
        ("pabrinex first", "glucose then thiamine", "thiamine then glucose", False),
    ],
)
def test_less_than_full_marks_needs_a_known_wrong_answer_or_a_plainly_different_quantity(
    right, wrong, response, may_refuse
):
    assert (check(response, right, wrong, score=0) is None) == may_refuse


WRONG = "gout|lupus|asthma|mumps|rabies|scurvy|tetanus|malaria|leprosy|cholera|typhus|measles" + "|gout" * 8


def test_an_unfamiliar_answer_is_refused_only_where_left_out_ones_were_nearly_always_wrong():
    alike = "myocardial infarction|acute myocardial infarction|myocardial infarct"
    assert check("psoriasis", alike, WRONG, score=0) is None
    assert check("infarcted myocardium", alike, WRONG, score=0)
    assert check("psoriasis", alike, "gout|lupus|asthma", score=0)
    # Here the right answers are as unlike each other as they are unlike the wrong ones.
    assert check("psoriasis", "coronary|STEMI|blocked LAD|necrosis of muscle", WRONG, score=0)


@pytest.mark.parametrize(
    "response",
    [
        *("magnesium, not a sedative", "magnesium, not leprosy", "magnesium sulphate 4"),
        *("doxazosin", "penicillin", "dopamine", "streptokinase", "oxygen"),
    ],
)
def test_left_out_marks_never_refuse_a_near_right_answer_or_a_new_drug(response):
    right = "magnesium sulphate 4 g|IV magnesium sulphate 4 g"
    assert check("psoriasis", right, WRONG, score=0) is None
    assert check(response, right, WRONG, score=0)


@pytest.mark.parametrize("response", ["in the same path", "it was in the same path", "it is in a same path"])
def test_with_few_marks_a_sentence_must_have_the_same_words(response):
    right = "it is in the same path"
    assert check("It is in the saem path!", right) is None
    assert check(response, right).guard == "few marks"
    assert check(response, right, WRONG) is None


def test_an_ordinary_word_may_stand_amid_an_answer_where_markers_credit_wordy_ones():
    wordy = "|".join(f"declare independence {when}" for when in ["", *WRONG.split("|")[:10]])
    wrong = "|".join(["vote"] * 20)
    assert check("declare formal independence", wordy, wrong) is None
    assert check("declare formal independence", "declare independence", wrong)
    for response in [
        "refuse to declare independence",
        "declare no independence",
        "declare war vs independence",
    ]:
        assert check(response, wordy, wrong)


def test_a_vocabulary_joins_synonyms_and_keeps_concepts_apart():
    vocabulary = (
        Concept(("Castleman disease", "giant lymph node hyperplasia"), "Diseases"),
        Concept(("lymph node hyperplasia",), "Diseases"),
        Concept(("Castlemann disease",), "Diseases"),
    )
    right = "Castleman disease|giant cells"
    assert check("Giant lymph-node hyperplasia", right)
    assert check("Giant lymph-node hyperplasia", right, vocabulary=vocabulary) is None
    assert check("giant lymph node hyperplasia", "gout", right, score=0, vocabulary=vocabulary) is None
    assert check("Castlemann disease", right) is None
    assert check("Castlemann disease", right, vocabulary=vocabulary)
    assert check("giant lymph node hyperplasia", right, vocabulary=vocabulary, language="pl") is None


@pytest.mark.parametrize(
    ("right", "response", "reason"),
    [
        ("0.5 mg", "500", 'It gives no unit. The marked answer is "0.5 mg".'),
        ("aspirin 300 mg", "aspirin 30mg", 'It says "30 mg", and the marked answer is "aspirin 300 mg".'),
        ("2(Na + K) + glucose + urea", "300 mmol/L", "No marked answer is close enough."),
        ("potassium", "potassium mmol/L", 'It adds "mmol/l" to the marked answer "potassium".'),
    ],
)
def test_reasons_are_ones_that_a_physician_would_give(right, response, reason):
    assert check(response, right).reason == reason


PIECES = st.sampled_from(
    [*"0159.,/-+^x()%:<²⁻=!' ", " mg", " in ", " to ", "e", "10", "not ", "na", "one ", "°C", "½"]
)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(PIECES, min_size=1, max_size=12).map("".join) | st.text(min_size=1, max_size=20))
def test_any_text_can_be_checked_and_none_is_both_right_and_wrong(response):
    assert check(response, "5 mg|Na - Cl", "1 mg") or check(response, "5 mg|Na - Cl", "1 mg", score=0)


@pytest.mark.parametrize("response", ["99999^99 mg", "0.00001^-99", "5 mg" + "/kg" * 400])
def test_a_quantity_too_large_to_work_out_earns_no_credit(response):
    assert check(response, "5 mg")


def test_a_medicine_is_a_drug_although_the_dictionary_has_it():
    assert check("heparin, not warfarin", "heparin") is None
    assert check("heparin, not water", "heparin").guard == "negation"


def test_a_verdict_does_not_depend_on_what_other_examinees_wrote():
    references = (Reference("factor 2", "factor 2", ((1.0, 1),)), Reference("gout", "gout", ((0.0, 1),)))
    guards = ItemGuards(Item("Q", references=references), Settings())
    alone = guards.check("factor xii", 0.0)
    assert guards.check("factor 12", 0.0) is None
    assert guards.check("factor xii", 0.0) == alone
    assert alone.guard == "unfamiliar"
