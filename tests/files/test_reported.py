"""Inputs that people report other graders getting wrong, each from a file to its score."""

import pytest

from grading.model.fitted import Model
from grading.workflow.models import batch
from tests.files.systems import read, rows

HEADER = "examinee_id,item_id,response,score\n"
MARKED = HEADER + "1,Q1,Bell's palsy,1\n2,Q1,0.5 mg,1\n3,Q1,ileum,1\n4,Q1,malignant,1\n5,Q1,stroke,0\n"


@pytest.mark.parametrize("name", ["exact", "incite"])
@pytest.mark.parametrize(
    ("typed", "score"),
    [
        ("Bell’s palsy", 1),
        ("ileum ", 1),
        ("ILEUM", 1),
        (".5 mg", 1),
        ("ilium", None),
        ("not malignant", None),
        ("", 0),
    ],
)
def test_a_response_gets_the_right_score_or_goes_to_a_person(name, typed, score):
    model = Model.fit(read(MARKED).responses, name)
    new = read(f"{HEADER}9,Q1,{typed},\n").responses
    (scored,) = batch.score(model, new, batch.thresholds_for(name, None, guards=True)).to_dict("records")
    assert scored["response"] == typed
    assert (scored["score"] if scored["status"] == "matched" else None) == score


@pytest.mark.parametrize(
    "content",
    [f"\ufeff{HEADER}7,Q1,a,1\n", f"{HEADER}7,Q1,a,1\u3000\n", f"Exported on Monday\n{HEADER}7,Q1,a,1\n"],
    ids=["byte-order mark", "full-width space after a score", "extra row above the header"],
)
def test_a_blemish_in_the_file_changes_nothing(content):
    assert rows(read(content)) == [["7", "Q1", "a", 1]]


def test_a_line_break_in_a_question():
    reading = read('name,id,section,submitted,"5: Which\ndrug?",1.0\nJo,7,A,,a,1.0\n')
    assert rows(reading, "item_id question response score") == [["5", "Which\ndrug?", "a", 1]]
