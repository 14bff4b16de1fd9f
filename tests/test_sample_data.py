"""The demo exam has the properties that its README states."""

import csv
from collections import defaultdict
from datetime import datetime
from pathlib import Path

import pytest

from grading.files import read_key, read_responses
from grading.guards.registry import ItemGuards
from grading.language.registry import language_for
from grading.language.symbols import normalise_keeping_symbols
from grading.model.references import gather_items
from grading.values.settings import Settings

SAMPLE_DATA = Path(__file__).parents[1] / "sample_data"

Row = dict[str, str]


def read(name: str) -> list[Row]:
    with (SAMPLE_DATA / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def answer(row: Row) -> tuple[str, str]:
    return row["item_id"], normalise_keeping_symbols(row["response"])


MARKED, UNMARKED, KEY = read("marked.csv"), read("unmarked.csv"), read("key.csv")


def test_files_use_the_plain_layout_and_the_second_sitting_has_no_scores():
    first, last = ["examinee_id", "item_id", "question", "response"], ["submitted_at", "campus"]
    assert list(MARKED[0]) == [*first, "score", *last]
    assert list(UNMARKED[0]) == [*first, *last]
    assert list(KEY[0]) == ["item_id", "question", "response", "score"]


def test_all_files_have_the_same_twelve_items():
    marked, unmarked, key = (
        {(row["item_id"], row["question"]) for row in rows} for rows in (MARKED, UNMARKED, KEY)
    )
    assert marked == unmarked == key
    assert len(marked) == 12


@pytest.mark.parametrize(("rows", "examinees"), [(MARKED, 160), (UNMARKED, 80)], ids=["marked", "unmarked"])
def test_every_examinee_has_one_row_an_item_in_time_order(rows, examinees):
    assert len({row["examinee_id"] for row in rows}) == examinees
    assert len({(row["examinee_id"], row["item_id"]) for row in rows}) == len(rows) == examinees * 12
    times = [datetime.fromisoformat(row["submitted_at"]) for row in rows]
    assert times == sorted(times)


@pytest.mark.parametrize("rows", [MARKED, KEY], ids=["marked", "key"])
def test_every_item_uses_all_its_scores_and_two_have_half_marks(rows):
    scores = defaultdict(set)
    for row in rows:
        scores[row["item_id"]].add(float(row["score"]))
    for item, found in scores.items():
        assert found == ({0, 0.5, 1} if item in {"Q09", "Q11"} else {0, 1}), item


def test_about_a_third_of_responses_are_distinct():
    assert 0.30 < len({answer(row) for row in MARKED}) / len(MARKED) < 0.37


def test_second_sitting_has_other_examinees_and_unseen_answers():
    assert {row["examinee_id"] for row in MARKED}.isdisjoint(row["examinee_id"] for row in UNMARKED)
    seen = {answer(row) for row in MARKED}
    assert sum(answer(row) not in seen for row in UNMARKED) / len(UNMARKED) > 0.1


def test_marks_and_key_disagree_only_on_the_two_deliberate_slips():
    scores = defaultdict(set)
    for row in MARKED + KEY:
        scores[answer(row)].add(row["score"])
    disputed = {text for text, found in scores.items() if len(found) > 1}
    assert disputed == {("Q02", "hyperparathyroidism"), ("Q05", "abducens nerve")}


def test_the_later_marks_cover_just_the_answers_that_have_no_score_elsewhere():
    unscored = set(map(answer, UNMARKED)) - set(map(answer, MARKED + KEY))
    assert sorted(map(answer, read("later_marks.csv"))) == sorted(unscored)


@pytest.fixture(scope="module")
def items():
    marked, key = read_responses(SAMPLE_DATA / "marked.csv").responses, read_key(SAMPLE_DATA / "key.csv")
    return {item.item_id: item for item in gather_items(marked, key, language_for(Settings()))}


@pytest.mark.parametrize(
    ("item_id", "response", "wrong_score"),
    [
        ("Q01", "GBS, not MG", 0),
        ("Q07", "CT KUB, not ultrasound", 0),
        ("Q03", "glucagon 1000 mcg IM", 0),
        ("Q06", "doxazosin then atenolol", 0),
        ("Q01", "!GBS", 1),
    ],
)
def test_the_guards_stop_a_wrong_score_whichever_model_suggests_it(items, item_id, response, wrong_score):
    text = language_for(Settings()).normalise(response)
    assert text not in {reference.text for reference in items[item_id].references}
    assert ItemGuards(items[item_id], Settings()).check(text, wrong_score)
