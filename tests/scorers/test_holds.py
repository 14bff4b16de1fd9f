"""The deliberate outcomes, through a real model with the tiny encoder."""

from math import isnan

import pandas as pd
import pytest

from grading.model.fitted import Model
from grading.scorers import holds
from grading.values.predictions import Basis, Evidence
from grading.values.settings import Settings
from tests.scorers.frames import GOUT, asked, marks
from tests.support.tiny import MAX_LENGTH

FULL = "ab " * ((MAX_LENGTH - 2) // 2)
"""Exactly as much as the tiny encoder reads."""


@pytest.fixture
def predict(tiny_encoder):
    def predict(marked, response, *, key=None, item="q1"):
        model = Model.fit(marked, "acta-untuned", settings=Settings(encoder=str(tiny_encoder)), key=key)
        return model.predict(asked(response, item=item)).iloc[0]

    return predict


def with_gout(*rows):
    return pd.concat([GOUT, marks(*rows)])


def test_identical_text_is_certain_and_its_own_first_neighbour(predict):
    row = predict(with_gout(("Gout", 1), ("Gout", 1)), "  GOUT.")
    first = Evidence.from_json(row.evidence).neighbours[0]
    assert (row.suggested_score, row.confidence, row.basis, row.hold) == (1, 1.0, Basis.IDENTICAL, "")
    assert (first.response, first.similarity, first.examinees, first.dissent) == ("Gout", 1.0, 3, 0)


def test_identical_text_beats_a_reference_with_the_same_tokens(predict):
    marked = marks(("tsh ↑", 1), ("tsh ↓", 0))
    assert [predict(marked, text).suggested_score for text in ("TSH ↑", "TSH ↓")] == [1, 0]


@pytest.mark.parametrize("blank", ["", " \t\n", "\u200b"])
@pytest.mark.parametrize("item", ["q1", "never marked"])
def test_a_blank_scores_zero(predict, blank, item):
    row = predict(with_gout(("", 0)), blank, item=item)
    assert (row.suggested_score, row.confidence, row.basis, row.hold) == (0, 1.0, Basis.BLANK, "")


def test_a_blank_is_held_where_people_credited_blanks(predict):
    row = predict(with_gout(("", 0), (" ", 0.5)), "")
    assert (row.suggested_score, row.hold) == (0, holds.BLANK_WAS_SCORED)


@pytest.mark.parametrize("other", [asked("gout", item="q2"), marks(("", 0), item="q2")])
def test_an_item_without_references_gets_no_suggestion(predict, other):
    row = predict(pd.concat([GOUT, other]), "gout", item="q2")
    assert isnan(row.suggested_score) and isnan(row.confidence) and isnan(row.map_x)
    assert (row.basis, row.hold, row.nearest_response) == (Basis.NONE, holds.NO_REFERENCES, "")


def test_with_one_score_level_only_identical_responses_match(predict):
    marked = marks(("gout", 1), ("podagra", 1), ("", 0))
    assert predict(marked, "gout").hold == ""
    row = predict(marked, "gouts")
    assert (row.suggested_score, row.hold) == (1, holds.ONE_LEVEL)
    assert Evidence.from_json(row.evidence).rival is None


def test_a_clear_majority_decides_and_says_so(predict):
    row = predict(with_gout(("tophus", 0), *[("tophus", 1)] * 9), "tophus")
    assert (row.suggested_score, row.hold) == (1, "")
    assert "9 of 10 marks" in row.reason
    assert Evidence.from_json(row.evidence).neighbours[0].dissent == 1


@pytest.mark.parametrize(("agreeing", "held"), [(1, True), (3, True), (4, False)])
@pytest.mark.parametrize("response", ["urate crystal disease", "urate crystal diseases"])
def test_an_unclear_majority_holds_whatever_is_nearest_to_it(predict, agreeing, held, response):
    marked = with_gout(("Urate crystal disease", 0), *[("urate crystal disease", 1)] * agreeing)
    row = predict(marked, response)
    assert row.nearest_response.lower() == "urate crystal disease"
    assert (f"{agreeing} of {agreeing + 1} marks" in row.hold) == held
    assert "urate" not in row.hold + row.reason


@pytest.mark.parametrize("response", ["septic arthritis", "septic arthritiss"])
def test_a_key_that_contradicts_the_marks_holds(predict, response):
    row = predict(GOUT, response, key=marks(("Septic arthritis", 1)))
    assert row.suggested_score == 0
    assert "key and people's marks disagree" in row.hold


def test_a_key_that_contradicts_itself_holds(predict):
    assert "more than one score" in predict(GOUT, "tophus", key=marks(("tophus", 1), ("Tophus", 0))).hold


def test_key_entries_are_references_but_not_examinees(predict):
    key = marks(("tophus", 1), ("gout", 1))
    for response, examinees in [("tophus", 0), ("gout", 1)]:
        row = predict(GOUT, response, key=key)
        first = Evidence.from_json(row.evidence).neighbours[0]
        assert (row.suggested_score, row.hold, first.examinees, first.in_key) == (1, "", examinees, True)


def test_text_is_held_from_the_first_token_that_does_not_fit(predict):
    assert predict(GOUT, FULL).hold == ""
    assert predict(GOUT, FULL + "x").hold == holds.TOO_LONG


def test_an_over_long_reference_decides_only_for_itself(predict):
    marked = with_gout((FULL + "x", 2))
    same = predict(marked, FULL + "x")
    assert (same.suggested_score, same.confidence, same.hold) == (2, 1.0, "")
    evidence = Evidence.from_json(predict(marked, FULL).evidence)
    assert 2 not in [neighbour.score for neighbour in (*evidence.neighbours, evidence.rival)]


def test_only_over_long_references_leave_no_suggestion(predict):
    row = predict(marks((FULL + "x", 1), (FULL + "y", 0)), FULL)
    assert isnan(row.suggested_score) and row.hold == holds.REFERENCES_TOO_LONG


@pytest.mark.parametrize(
    ("reference", "response"),
    [
        ("tsh ↑", "tsh ↓"),
        ("serum tsh is ↑", "serum tsh iss ↓"),
        ("👍", "👎"),
        ("痛风", "骨折"),
        ("año", "ano"),
        ("pressure = volume", "pressures ≠ volume"),
    ],
)
def test_a_difference_that_the_encoder_cannot_read_is_held(predict, reference, response):
    row = predict(with_gout((reference, 1)), response)
    assert (row.nearest_response, row.hold) == (reference, holds.UNREADABLE)
    assert row.confidence < 1


@pytest.mark.parametrize(("reference", "response"), [("t-cell", "t - cell"), ("serum tsh ↑", "serum tshh ↑")])
def test_spacing_or_a_shared_unknown_character_holds_nothing(predict, reference, response):
    row = predict(with_gout((reference, 1)), response)
    assert (row.nearest_response, row.hold) == (reference, "")
    assert row.confidence < 1


def test_a_tie_between_scores_is_held(predict):
    assert predict(marks(("año", 1), ("ano", 0)), "anos").hold == holds.TIED


def test_scores_are_never_rounded(predict):
    marked = marks(("gout", 2), ("arthritis", 0.5), ("fracture", 0))
    assert [predict(marked, text).suggested_score for text in ("goutt", "arthritiss")] == [2, 0.5]
