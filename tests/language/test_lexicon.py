import pytest

from grading.common.errors import UserError
from grading.files.reading.lexicon import read_lexicon, understand_lexicon
from grading.files.tables.table import read_table
from grading.language.lexicon import Lexicon, check_entries, shipped
from grading.language.normalising import normalise
from grading.values.settings import LexiconEntry

SHIPPED = Lexicon(shipped())


def entries(*rows):
    return tuple(LexiconEntry(*row) for row in rows)


def form(text, lexicon=SHIPPED, item="q1"):
    return lexicon.canonical(normalise(text), item)


def test_every_shipped_variant_meets_its_term_and_no_two_terms_meet():
    for term, variant, _ in shipped():
        assert form(f"give {variant} now") == form(f"give {term} now") == f"give {form(term)} now"
    terms = {entry.term for entry in shipped()}
    assert len(set(map(form, terms))) == len(terms)


@pytest.mark.parametrize(
    "text", ["ms", "pe", "or", "all", "us", "as", "od", "i'm", "mild", "timid", "magnesium"]
)
def test_ambiguous_abbreviations_everyday_words_and_parts_of_words_are_left_alone(text):
    assert form(text) == text


def test_units_are_rewritten_beside_numbers_and_signs():
    assert form("Epinephrine 10µg/kg, then 5mg") == "adrenaline 10 microgram/kilogram, then 5 milligram"


def test_the_longest_phrase_wins_and_a_decimal_stays_whole():
    lexicon = Lexicon(entries(("cardiac", "heart"), ("pyrosis", "heart burn"), ("one tablet", "5 mg")))
    assert form("heart burn, heart pain", lexicon) == "pyrosis, cardiac pain"
    assert form("0.5 mg or 5 mg", lexicon) == "0.5 mg or one tablet"


def test_a_term_or_variant_may_hold_another_variant():
    rows = [("haemorrhage", "hemorrhage"), ("brain hemorrhage", "ICH"), ("PPH", "birth haemorrhage")]
    lexicon = Lexicon(entries(*rows))
    assert {form(text, lexicon) for text in ("ICH", "brain hemorrhage")} == {"brain haemorrhage"}
    assert form("birth hemorrhage", lexicon) == "pph"


def test_chains_and_rings_of_entries_end_in_one_form():
    lexicon = Lexicon(
        entries(("adrenaline", "epinephrine"), ("epinephrine", "adrenaline"), ("epinephrine", "epi"))
    )
    assert len({form(text, lexicon) for text in ("adrenaline", "epinephrine", "epi")}) == 1


def test_a_scoped_entry_wins_in_its_item_and_has_no_effect_elsewhere():
    rows = [("multiple sclerosis", "MS"), ("mitral stenosis", "MS", "q2"), ("pulmonary embolism", "PE", "q2")]
    lexicon = Lexicon(entries(*rows, ("oedema", "edema")))
    assert form("MS PE edema", lexicon, "q1") == "multiple sclerosis pe oedema"
    assert form("MS PE edema", lexicon, "q2") == "mitral stenosis pulmonary embolism oedema"
    assert form("multiple sclerosis", lexicon, "q2") == "multiple sclerosis"


def test_a_scoped_variant_does_not_drag_its_general_meaning_along():
    lexicon = Lexicon(entries(("MI", "heart attack"), ("mitral incompetence", "MI", "q1")))
    assert form("heart attack", lexicon) != form("mitral incompetence", lexicon)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            [("multiple sclerosis", "MS"), ("mitral stenosis", "ms.")],
            '"ms" two meanings.*scope it to an item',
        ),
        ([("multiple sclerosis", "MS", "q1"), ("mitral stenosis", "MS", "q1")], 'Keep one.*"q1"'),
        ([("gout", " ")], '"gout" has no variant'),
        ([("", "MS")], '"MS" has no term'),
    ],
)
def test_ambiguous_and_empty_entries_are_named(rows, message):
    with pytest.raises(UserError, match=message):
        check_entries(entries(*rows))


def test_a_file_may_spell_its_headers_otherwise(tmp_path):
    path = tmp_path / "lexicon.csv"
    path.write_text("Abbreviation;Meaning;Question ID\nMS;mitral stenosis; 07\nNA;sodium;\nNA;sodium;\n")
    assert read_lexicon(path) == entries(("mitral stenosis", "MS", "07"), ("sodium", "NA"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("term,notes\ngout,x\n", "row 1: no single column was found for the variant"),
        ("term,variant\n", "nothing below the header"),
        ("term,variant\ngout,podagra\noedema,\n", 'row 3, column "variant": the variant is missing'),
        ("term,variant\nmultiple sclerosis,MS\nmitral stenosis,MS\n", "words.csv: .*two meanings"),
    ],
)
def test_a_bad_file_says_where(text, message):
    with pytest.raises(UserError, match=message):
        understand_lexicon(read_table("words.csv", text.encode()))
