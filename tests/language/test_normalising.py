import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grading.language.normalising import normalise


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Bell’s  palsy ", "bell's palsy"),
        ("“GBS”", '"gbs"'),
        ("adrenaline .5mg", "Adrenaline 0.5 mg"),
        ("50 µg", "50μg"),
        ("Na<135", "na < 135"),
        ("mmol / L", "mmol/l"),
        ("fever,rash", "fever , rash"),
        ("line\nbreak\u00a0here", "line break here"),
        ("Barre\u0301", "Barré"),
        ("Insulin.", "insulin"),
        ("\u200b ", ""),
    ],
)
def test_harmless_differences_vanish(one, other):
    assert normalise(one) == normalise(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("10⁹/L", "109/L"),
        ("Rh+", "Rh-"),
        ("<135", ">135"),
        ("≤5", "<5"),
        (".5 mg", "5 mg"),
        ("1.5", "15"),
        ("1, 5", "1,5"),
        ("no.5", "no 0.5"),
        ("-5", "5"),
        ("↑K", "↓K"),
        (".", ""),
    ],
)
def test_meaning_survives(one, other):
    assert normalise(one) != normalise(other)


@settings(derandomize=True, max_examples=200)
@given(st.text("abMG 01.5,<-'/"))
def test_case_and_surrounding_space_never_matter(text):
    assert normalise(f"  {text.upper()}\t") == normalise(text.lower())
