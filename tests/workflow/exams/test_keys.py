import math
from dataclasses import replace

import pytest

from grading import files
from grading.common.errors import UserError
from grading.workflow.exams import exams, versions
from grading.workflow.results import result_tables, standings
from tests.support import keys
from tests.support.exams import HEADER, add_sitting, make_exam, reading_of
from tests.workflow.cohort import KEY, unscored


def entries(exam):
    return keys.key(exam).to_numpy().tolist()


def test_an_answer_is_in_an_items_key_once_and_keeps_its_place():
    exam, _ = unscored()
    for item, text, score in [("Q1", "insulin", 1), ("Q2", "insulin", 0), ("Q1", " INSULIN ", 0.5)]:
        keys.set_entry(exam, item, text, score)
    assert entries(exam) == [["Q1", "INSULIN", 0.5], ["Q2", "insulin", 0]]
    for item in ("Q1", "Q2", "Q2"):
        keys.set_entry(exam, item, "Insulin", None)
    assert entries(exam) == []


def test_history_holds_just_the_entries_that_changed():
    exam, _ = unscored()
    keys.replace_key(exam, KEY)
    before = len(result_tables.history_table(exam.id))
    keys.replace_key(exam, KEY.assign(score=[1, 0.5, 1, 0, 1, 0]))
    lines = result_tables.history_table(exam.id)[:-before][["detail", "response", "score"]]
    assert lines.to_numpy().tolist() == [["Added", "aspirin", 0.5], ["Removed", "aspirin", 0]]


@pytest.mark.parametrize(
    ("text", "score"), [(" ", 1), ("insulin", -1), ("insulin", math.nan), ("insulin", 3)]
)
def test_a_bad_entry_leaves_the_key_alone(text, score):
    exam, sitting = unscored()
    standings.change_standard(sitting, full_marks={"Q1": 2})
    keys.replace_key(exam, KEY)
    before = entries(exam)
    with pytest.raises(UserError):
        keys.set_entry(exam, "Q1", text, score)
    assert entries(exam) == before


def key_of(rows):
    return files.understand_key(files.read_table("key.csv", f"item_id,response,score\n{rows}".encode()))


def test_a_replaced_key_takes_its_own_items_with_it():
    exam, _ = unscored()
    keys.replace_key(exam, key_of("Question 1,insulin,1\n"))
    keys.replace_key(exam, KEY)
    assert list(exams.questions(exam)) == ["Q1", "Q2", "Q3"]


def test_a_line_break_in_a_name_makes_no_other_item():
    exam = make_exam(text=HEADER + 'A,"Q1\nDrug",x,\nB,Q1  Drug,y,\n')
    keys.replace_key(exam, key_of('"Q1\r\nDrug",x,1\n'))
    assert list(exams.questions(exam)) == ["Q1 Drug"]


def test_a_name_that_was_stored_with_a_line_break_is_still_found():
    exam, upload = make_exam(text=HEADER + "A,Q2,x,\n"), reading_of(HEADER + "A,Q1,x,\n")
    earlier = replace(upload, responses=upload.responses.assign(item_id="Q1\nDrug"))
    exams.add_sitting(exam, earlier, name="Earlier", file_name="a.csv")
    add_sitting(exam, HEADER + 'B,"Q1\nDrug",y,\n')
    keys.replace_key(exam, key_of("Q1 Drug,x,1\n"))
    assert list(exams.questions(exam)) == ["Q2", "Q1\nDrug"]


def test_a_key_file_sets_full_marks_only_where_there_are_none_and_says_so():
    exam, sitting = unscored()
    first = key_of("Q1,insulin,2\nQ2,lv,1\n")
    assert "full marks of: Q1 to 2." in exams.raised_full_marks(exam, first)[0]
    keys.replace_key(exam, first)
    with pytest.raises(UserError, match='"lv": 10 is above the full marks of item Q2'):
        keys.replace_key(exam, key_of("Q2,lv,10\n"))
    with pytest.raises(UserError, match="above the full marks of item Q3"):
        keys.set_entry(exam, "Q3", "yes", 10)
    assert standings.current(sitting).items["full_marks"].tolist() == [2, 1, 1]


def test_a_change_to_a_key_that_a_colleague_has_changed_is_refused():
    exam, _ = unscored()
    seen = versions.latest()
    keys.set_entry(exam, "Q1", "insulin", 1)
    with pytest.raises(UserError, match="changed the key"):
        keys.replace_key(exam, KEY, seen=seen)
    with pytest.raises(UserError, match="changed the key"):
        keys.set_entry(exam, "Q1", "insulin", 0, seen=seen)
    assert entries(exam) == [["Q1", "insulin", 1]]
