"""A sitting's file, uploaded again with one column corrected."""

from dataclasses import replace

import pytest

from grading.common.errors import UserError
from grading.jobs import queue
from grading.store import exams as stored
from grading.store.database.transactions import reading
from grading.store.marks import Kind
from grading.values.settings import LexiconEntry, Settings
from grading.workflow.exams import corrections, exams, merges, versions
from grading.workflow.models import materials, training
from grading.workflow.office import erasures
from grading.workflow.results import releases, standings
from grading.workflow.schemes import drafts
from tests.support import keys
from tests.support.exams import add_sitting, make_exam, reading_of, train_here
from tests.workflow.cohort import give, made

HEADER = "examinee_id,item_id,response,score,submitted_at,campus\n"
ROWS = """\
S1,Q1,insulin,1,2025-03-11 09:00,North
S1,Q2,left ventrical,,2025-03-11 09:00,North
S2,Q1,aspirin,,2025-03-11 09:10,South
S2,Q2,aorta,0,2025-03-11 09:10,South
S3,Q1,insulin,1,2025-03-11 09:20,South
S3,Q2,lv,,2025-03-11 09:20,South
"""
MARKS = [1, 0.5, 0, 0, 1, -1]


@pytest.fixture
def exam():
    return make_exam(text=HEADER + ROWS)


@pytest.fixture
def sitting(exam):
    (sitting,) = exams.sittings(exam)
    give(sitting, "left ventrical", 0.5, who="Second")
    give(sitting, "aspirin", 0)
    return sitting


def edited(old, new):
    return reading_of(HEADER + ROWS.replace(old, new))


def column(sitting, name):
    return standings.current(sitting).rows[name].fillna(-1).tolist()


@pytest.mark.parametrize(
    ("old", "new", "summary"),
    [
        (",Q", "-2025,Q", '"Examinee" for 6'),
        ("S2,", "S02,", '"Examinee" for 2'),
        (",Q", ",Item ", '"Item" for 6'),
        ("S1,Q2", "S1,Q3", '"Item" for 1'),
        ("ventrical", "ventricle", '"Response" for 1'),
        ("2025-03", "2025-04", '"Time" for 6'),
        ("South", "East", '"campus" for 4'),
    ],
)
def test_a_corrected_column_is_put_right_and_every_mark_stays(exam, sitting, old, new, summary):
    upload = edited(old, new)
    assert corrections.find(sitting, upload).paired == 6
    assert summary in corrections.correct(sitting, upload)
    rows = standings.current(sitting).rows
    for name in ("examinee_id", "item_id", "response", "submitted_at"):
        assert rows[name].tolist() == upload.responses[name].tolist()
    with reading() as db:
        assert stored.attributes(db, sitting.id)["campus"].tolist() == upload.responses["campus"].tolist()
    assert (column(sitting, "score"), rows["who"].dropna().tolist()) == (MARKS, ["Second", "First"])
    assert set(exams.questions(exam)) == set(upload.responses["item_id"])
    assert set(made(sitting)["answer_id"]) <= set(rows["answer_id"])
    assert corrections.find(sitting, upload).changes.empty
    assert merges.compare(sitting, upload).unchanged == 6


def test_corrected_scores_are_noticed_and_left_to_the_merge(sitting):
    found = corrections.find(sitting, edited("insulin,1", "insulin,0"))
    assert (found.paired, found.changes.empty) == (6, True)


def test_new_identifiers_follow_the_script_and_not_the_order(sitting):
    lines = ROWS.replace(",Q", "x,Q").splitlines(keepends=True)
    corrections.correct(sitting, reading_of(HEADER + "".join(lines[::-1])))
    assert column(sitting, "examinee_id") == ["S1x", "S1x", "S2x", "S2x", "S3x", "S3x"]


@pytest.mark.parametrize(
    "rows",
    [
        "S9,Q1,insulin,1,,North\nS9,Q2,lv,,,North\n",
        ROWS.replace(",Q", "x,Q").replace("2025", "2026"),
        "S1,Q1,glucose,,2025-08-01 09:00,North\n",
    ],
    ids=["a late examinee who wrote the same", "another cohort", "a resit"],
)
def test_other_responses_are_no_correction(sitting, rows):
    assert corrections.find(sitting, reading_of(HEADER + rows)).paired == 0


def test_a_renamed_item_keeps_its_key_and_standard(exam, sitting):
    standings.change_standard(sitting, weights={"Q1": 3}, full_marks={"Q1": 2})
    keys.set_entry(exam, "Q1", "insulin", 2)
    corrections.correct(sitting, edited("Q1", "Drug"))
    assert keys.key(exam)["item_id"].tolist() == ["Drug"]
    assert (list(exams.questions(exam)), standings.current(sitting).possible) == (["Drug", "Q2"], 7)


def test_a_renamed_item_keeps_its_lexicon_and_unsaved_changes(exam, sitting):
    materials.save_lexicon(exam, [LexiconEntry("insulin", "actrapid", "Q1")])
    item = drafts.current(exam).items["Q1"]
    drafts.change(exam, item, replace(item, topic="Diabetes"))
    corrections.correct(sitting, edited("Q1", "Drug"))
    assert materials.lexicon(exam.id) == (LexiconEntry("insulin", "actrapid", "Drug"),)
    assert {name: item.topic for name, item in drafts.current(exam).changed.items()} == {"Drug": "Diabetes"}


def test_an_item_that_another_sitting_needs_has_its_lexicon_under_both_names(exam, sitting):
    add_sitting(exam, HEADER + "T1,Q1,glucose,,,\n")
    materials.save_lexicon(exam, [LexiconEntry("insulin", "actrapid", "Q1")])
    corrections.correct(sitting, edited("Q1", "Drug"))
    assert [entry.item_id for entry in materials.lexicon(exam.id)] == ["Q1", "Drug"]


def test_a_corrected_response_can_be_marked_afresh(sitting):
    upload = reading_of(HEADER + ROWS.replace("aspirin", "aspart").replace("aorta,0", "atrium,"))
    corrections.correct(sitting, upload, keep_marks=False)
    assert column(sitting, "score") == [1, 0.5, -1, -1, 1, -1]


def test_a_mark_never_spreads_to_someone_else_who_wrote_the_corrected_words(sitting):
    assert "1 mark stayed behind" in corrections.correct(sitting, edited("left ventrical", "lv"))
    assert column(sitting, "score") == [1, -1, 0, 0, 1, -1]


def test_a_moved_mark_must_be_possible_on_its_new_item():
    exam = make_exam(text=HEADER + "A,Q1,x,1,,\n")
    sitting = add_sitting(exam, HEADER + "B,Q9,y,5,,\n")
    with pytest.raises(UserError, match="above the full marks of item Q1"):
        corrections.correct(sitting, reading_of(HEADER + "B,Q1,y,5,,\n"))
    assert column(sitting, "item_id") == ["Q9"]


def test_an_erased_examinee_is_not_given_their_name_back(exam, sitting):
    erasures.erase_examinee(exam, "S3")
    found = corrections.find(sitting, reading_of(HEADER + ROWS))
    assert (found.paired, found.changes.empty) == (4, True)


def test_what_a_model_or_a_release_rests_on_stays_but_a_campus_can_change(exam, sitting):
    train_here(exam, None, "exact")
    with pytest.raises(UserError, match="A model learnt from"):
        corrections.correct(sitting, edited("S2", "S9"))
    give(sitting, "lv", 1)
    releases.release(sitting, waiver="Formative")
    with pytest.raises(UserError, match="have been released"):
        corrections.correct(sitting, edited("S2", "S9"))
    assert "campus" in corrections.correct(sitting, edited("South", "East"))


def test_a_correction_merge_or_removal_is_refused_after_an_unseen_change(sitting):
    late, seen = edited("S3", "S4"), versions.latest()
    give(sitting, "lv", 1, Kind.MARK, who="Third")
    for write in (
        lambda: corrections.correct(sitting, late, seen=seen),
        lambda: merges.merge(sitting, late, merges.compare(sitting, late), seen=seen),
        lambda: exams.remove_sitting(sitting, seen=seen),
    ):
        with pytest.raises(UserError, match="Third marked 1 answer"):
            write()


def test_a_renamed_item_takes_along_those_who_are_not_in_the_file(exam, sitting):
    erasures.erase_examinee(exam, "S2")
    corrections.correct(sitting, edited(",Q", ",Item "))
    assert list(exams.questions(exam)) == ["Item 1", "Item 2"]
    assert (column(sitting, "score"), standings.current(sitting).possible) == (MARKS, 2)


def test_two_items_that_were_swapped_go_back_with_their_marks(sitting):
    swapped = ROWS.replace("Q1", "Q0").replace("Q2", "Q1").replace("Q0", "Q2")
    corrections.correct(sitting, reading_of(HEADER + swapped))
    assert (column(sitting, "item_id"), column(sitting, "score")) == (["Q2", "Q1"] * 3, MARKS)


def test_a_question_can_be_corrected():
    header = "examinee_id,item_id,question,response\n"
    exam = make_exam(text=header + "A,Q1,Wich drug?,x\n")
    corrections.correct(exams.sittings(exam)[0], reading_of(header + "A,Q1,Which drug?,x\n"))
    assert exams.questions(exam) == {"Q1": "Which drug?"}


def test_responses_are_not_corrected_under_a_model_in_training(exam, sitting, monkeypatch):
    monkeypatch.setattr(queue, "_start_worker", lambda job_id: None)
    job = training.start_training(exam, "exact", Settings())
    with pytest.raises(UserError, match="A model is at work"):
        corrections.correct(sitting, edited("S2", "S9"))
    queue.cancel(job)
    assert "Examinee" in corrections.correct(sitting, edited("S2", "S9"))
