"""Invented, model-labelled cases. Each credited answer stands alone or with few others, the hardest setting."""

import pandas as pd
import pytest

from grading.guards.registry import ItemGuards
from grading.language.normalising import normalise
from grading.model.references import gather_items
from grading.values.settings import Settings


def check(response, right, wrong=("placebo",), question=""):
    rows = [(text, 1.0) for text in right.split("|")] + [(text, 0.0) for text in wrong]
    (item,) = gather_items(
        pd.DataFrame(rows, columns=["response", "score"]).assign(item_id="Q", question=question)
    )
    return ItemGuards(item, Settings(guards_version=1)).check(normalise(response), 1.0)


STOPPED = [
    ("negation", "warfarin", "not warfarin"),
    ("negation", "give oxygen", "don’t give oxygen"),
    ("negation", "no antibiotics", "antibiotics"),
    ("negation", "no antibiotics|fluids", "antibiotics, no fluids"),
    ("negation", "small cell carcinoma", "non-small cell carcinoma"),
    ("negation", "start insulin|stop metformin", "stop insulin"),
    ("negation", "stop metformin", "stop metformin is wrong"),
    ("negation", "gout|anything like gout", "anything but gout"),
    ("number", "aspirin 300 mg", "aspirin 30 mg"),
    ("number", "type IV hypersensitivity", "type I hypersensitivity"),
    ("number", "factor VIII deficiency", "factor IX deficiency"),
    ("number", "cranial nerve 6", "cranial nerve three"),
    ("number", "warfarin", "warfarin 500 mg"),
    ("number", "amoxicillin|amoxicillin 500 mg|doxycycline 100 mg", "amoxicillin 100 mg"),
    ("number", "BP 120/80", "BP 80/120"),
    ("unit", "digoxin 125 micrograms", "digoxin 125 mg"),
    ("unit", "gentamicin 5 mg", "gentamicin 5 mg/kg"),
    ("unit", "treat for 6 weeks", "treat for 6 months"),
    ("frequency", "alendronate weekly", "alendronate daily"),
    ("frequency", "apixaban twice daily", "apixaban once daily"),
    ("route", "vincristine IV", "vincristine intrathecal"),
    ("side", "left pneumothorax", "right pneumothorax"),
    ("side", "left pneumothorax|pneumothorax", "right pneumothorax"),
    ("sign", "Rh-", "Rh+"),
    ("sign", "O- blood", "O+ blood"),
    ("sign", "sodium < 135", "sodium > 135"),
    ("sign", "sodium = 135", "sodium ≠ 135"),
    ("opposite", "↑ TSH", "↓ TSH"),
    ("opposite", "hyponatraemia", "hypernatraemia"),
    ("opposite", "macrocytic anaemia", "microcytic anaemia"),
    ("opposite", "hip abduction", "hip adduction"),
    ("opposite", "typical pneumonia", "atypical pneumonia"),
    ("opposite", "afferent arteriole", "efferent arteriole"),
    ("look-alike", "terminal ileum", "terminal ilium"),
    ("look-alike", "dysphagia", "dysphasia"),
    ("look-alike", "peroneal nerve", "perineal nerve"),
    ("look-alike", "prednisolone", "prednisone"),
    ("look-alike", "osteoclast", "osteoblast"),
    ("look-alike", "lactase deficiency", "lactose deficiency"),
    ("look-alike", "AVNRT", "AVRT"),
    ("order", "thiamine then glucose", "glucose then thiamine"),
    ("order", "thiamine before glucose", "thiamine after glucose"),
    ("order", "thiamine before glucose", "after glucose, thiamine"),
    ("order", "before meals", "after meals"),
    ("order", "atrium -> ventricle", "ventricle -> atrium"),
    ("order", "thiamine first, glucose second", "glucose first, thiamine second"),
    ("order", "high TSH, low T4", "low TSH, high T4"),
    ("order", "high TSH low T4", "T4 high, TSH low"),
    ("order", "dopamine inhibits prolactin", "prolactin inhibits dopamine"),
    (
        "order",
        "respiratory alkalosis with metabolic acidosis",
        "metabolic alkalosis with respiratory acidosis",
    ),
    ("order", "aspirin 300 mg and clopidogrel 600 mg", "aspirin 600 mg and clopidogrel 300 mg"),
    ("list", "gout", "gout or placebo"),
    ("list", "gout", "placebo gout"),
    ("list", "gout", "maybe gout"),
    ("list", "aspirin and heparin", "aspirin or heparin"),
    ("unsupported", "gout", "gout, pseudogout, sepsis"),
    ("look-alike", "dopamine inhibits prolactin", "dopamine is inhibited by prolactin"),
    ("unsupported", "hepatitis A", "hepatitis B"),
    ("unsupported", "vitamin B12", "vitamin B1"),
    ("unsupported", "gout", "我不知道 gout"),
    ("incomplete", "tension pneumothorax", "pneumothorax"),
    ("incomplete", "hepatitis A", "hepatitis"),
    ("incomplete", "severe AS", "severe"),
    ("incomplete", "gout", "it is the answer"),
]


@pytest.mark.parametrize(("guard", "right", "response"), STOPPED)
def test_a_near_miss_is_stopped_and_named(guard, right, response):
    found = check(response, right)
    assert found, "it would be credited"
    assert found.guard == guard, found.reason


@pytest.mark.parametrize(
    ("right", "response"),
    [
        ("digoxin 0.5 mg", "DIGOXIN  .5mg."),
        ("digoxin 125 µg", "digoxin 125 μg"),
        ("digoxin 125 micrograms", "digoxin 125 mcg"),
        ("Bell's palsy", "bell’s palsy"),
        ("Bell's palsy", "bells palsy"),
        ("Crohn's disease", "crohns disease"),
        ("beta blocker", "betablocker"),
        ("beta blocker", "beta-blocker"),
        ("hypothyroidism", "hypo thyroidism"),
        ("Guillain-Barré syndrome", "guillian barre syndrome"),
        ("amiodarone", "amioderone"),
        ("amiodarone", "amiodaron"),
        ("pneumothorax", "pnuemothorax"),
        ("appendicitis", "apendicitis"),
        ("phenytoin", "fenytoin"),
        ("warfarin", "warfarinn"),
        ("ceftriaxone", "ceftriaxon"),
        ("type II respiratory failure", "type 2 respiratory failure"),
        ("myocardial infarction", "MI"),
        ("high TSH, low T4", "low T4 and raised TSH"),
        ("thiamine before glucose", "glucose after thiamine"),
        ("aspirin, heparin and oxygen", "oxygen, heparin and aspirin"),
        ("IV furosemide 40 mg", "furosemide 40 mg intravenously"),
        ("gout", "the patient has gout"),
        ("naproxen|ibuprofen", "naproxen or ibuprofen"),
    ],
)
def test_a_harmless_difference_passes(right, response):
    assert check(response, right) is None


def test_the_reason_is_in_plain_words():
    assert check("warfarin 100mg", "warfarin 10 mg").reason == "Says 100 mg; the marked answer says 10 mg."


def test_copying_the_question_is_stopped_even_if_it_holds_the_answer():
    question = "She takes ramipril, ibuprofen and metformin. Which caused it?"
    assert check("ramipril, ibuprofen, metformin", "ibuprofen", question=question).guard == "copy"
    assert check(question, "ibuprofen", question=question)
    assert check("ibuprofen and ramipril", "ibuprofen", question=question)
    assert check("it is ibuprofen", "ibuprofen", question=question) is None


def test_a_word_that_people_marked_differently_is_no_misspelling():
    assert check("zorbatine", "zorbatide|zorbatide now", ["zorbatine now"])


def test_a_guard_only_looks_at_credit():
    (item,) = gather_items(pd.DataFrame({"item_id": "Q", "response": ["gout", "flu"], "score": [1.0, 0.0]}))
    assert ItemGuards(item, Settings(guards_version=1)).check("not flu", 0.0) is None


def test_a_reason_quotes_words_as_they_were_written():
    assert 'Says "pth"' in check("calcitonin, PTH", "calcitonin").reason
    assert 'Leaves out "pth" from' in check("serum calcium", "serum calcium and PTH").reason
