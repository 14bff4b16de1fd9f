import pytest

from grading.common.errors import UserError
from grading.files.vocabulary import read_vocabulary
from tests.support.vocabularies import OBO


def names(name, content):
    return [concept.names for concept in read_vocabulary(name, content.encode())]


@pytest.mark.parametrize("content", [OBO, "\ufeff" + OBO.replace("\n", "\r\n").rstrip()])
@pytest.mark.parametrize("name", ["diseases.obo", "diseases.txt"])
def test_obo_gives_only_the_exact_synonyms_of_live_terms(name, content):
    assert names(name, content) == [
        ("pertussis", "whooping cough", 'the "100-day" cough'),
        ("rubella", "German measles"),
        ("measles", "rubeola"),
    ]


def test_the_source_is_the_files_name_without_its_folder():
    assert {concept.source for concept in read_vocabulary("home/me/d.obo", OBO.encode())} == {"d.obo"}


@pytest.mark.parametrize(
    "content",
    [
        "term,synonym\naspirin,Disprin\nheparin,\nAspirin,ASA\n",
        "Name,Synonyms\naspirin,Disprin | Aspirin; ASA\nheparin,\n",
        "term,Synonym 1,Synonym 2,notes\naspirin,Disprin,ASA,old\nheparin,,,new\n",
    ],
)
def test_a_table_may_list_synonyms_by_row_cell_or_column(content):
    found = [{name.lower() for name in each} for each in names("drugs.csv", content)]
    assert found == [{"aspirin", "disprin", "asa"}, {"heparin"}]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("d.obo", b"[Term]\nid: X:1\nsynonym: no quotes\n", r"d.obo, line 3: this cannot be read as OBO"),
        ("d.obo", b"<html><body>Not found</body></html>", "cannot be read as OBO"),
        ("d.obo", b"[Term]\nid: X:1\nname: caf\xe9\n", "cannot be read as OBO"),
        ("d.obo", b"", r"no named \[Term\]"),
        ("d.csv", b"drug,brand\na,b\n", "row 1: a table of synonyms needs one column named term"),
        ("d.csv", b"term,synonym\n", "nothing below the header"),
        ("d.csv", b"term,synonym\na,b\n,c\n", "row 3.*the term is missing"),
        ("d.csv", b"term,variant,item_id\na,b,Q1\n", "use the file as a lexicon"),
    ],
)
def test_a_bad_file_gets_one_clear_message(name, content, message):
    with pytest.raises(UserError, match=message):
        read_vocabulary(name, content)
