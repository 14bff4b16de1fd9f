"""A link or bookmark from the release still opens its page, and each choice in it still has an effect."""

import shutil
from functools import cache
from urllib.parse import parse_qs, quote, urlencode

import pytest

from tests.released import adapter
from tests.released.adapter import KEPT, STORED

LINES = (KEPT / "addresses.txt").read_text("utf-8").splitlines()
ADDRESSES = [line for line in LINES if line.startswith("/")]
# Suggestions reach the marking queue whenever they are ready, so it can differ between two visits.
STEADY = sorted(
    {line.partition(" + ")[0] for line in ADDRESSES if " + " in line and "task=Mark " not in line}
)
FAILED_JOB = "At xylophone"
"""The error of a training job in the stored data, which its exam's pages rightly show."""


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return shutil.copytree(STORED / "clinic/data", tmp_path_factory.mktemp("addresses") / "data")


@pytest.fixture(autouse=True)
def _in_the_stored_data(home, data, monkeypatch):
    monkeypatch.setenv("SECOND_MARKER_HOME", str(data))


@cache
def shown_at(address):
    path, _, query = address.partition("?")
    page = adapter.visit(path.strip("/"), **parse_qs(query))
    assert [error for error in adapter.errors_on(page) if FAILED_JOB not in error] == []
    assert page.title
    kinds = ("selectbox", "radio", "toggle", "checkbox", "number_input", "text_input", "slider")
    choices = [(widget.label, widget.value) for kind in kinds for widget in page.get(kind)]
    return adapter.words_on(page), [table.value.to_csv() for table in page.dataframe], choices


@pytest.mark.parametrize("line", ADDRESSES)
def test_an_address(line):
    address, _, choice = line.partition(" + ")
    before = shown_at(address)
    if choice:
        path, _, query = address.partition("?")
        asked = parse_qs(query) | parse_qs(choice)
        after = shown_at(f"{path}?{urlencode(asked, doseq=True, quote_via=quote)}")
        assert after != before or line in adapter.NOW_THE_DEFAULT


@pytest.mark.parametrize("address", STEADY)
def test_a_choice_that_no_page_knows_has_no_effect(address):
    """Otherwise the test above could not fail."""
    assert shown_at(f"{address}&unknown=1") == shown_at(address)


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("/threshold?exam=3&show=Guarantee", "at most 10"),
        ("/studies?exam=3", "INCITE"),
        ("/studies?exam=2", "Exact"),
        ("/models?exam=3&tab=Adapted encoders", "teaching"),
        ("/models?exam=3&tab=Lexicon", "ptx"),
        ("/marking?exam=3&task=Answer key", "distal ileum"),
        ("/marking?exam=3&task=Adjudicate", "Rh+"),
        ("/results?exam=2&tab=History", "A bereavement in the family"),
        ("/audit?exam=2&view=Suspect marks", "aorta"),
        ("/office?exam=3&view=Erase", "Resits"),
    ],
)
def test_what_was_stored_is_shown(address, words):
    assert words in str(shown_at(address))
