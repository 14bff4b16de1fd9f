"""Later files, added to a stored sitting; and mappings, remembered for the next file."""

import pytest

from grading import files
from grading.common.errors import UserError
from grading.files import Choices, Columns
from grading.store import exams as stored
from grading.store import history
from grading.store.database.transactions import reading
from grading.workflow.exams import contents, exams, mappings, merges
from grading.workflow.marking import second_marking
from grading.workflow.office import erasures
from grading.workflow.results import releases, standings
from tests.files import systems
from tests.support import keys
from tests.support.exams import HEADER, add_sitting, make_exam, reading_of
from tests.workflow.cohort import KEY, give

FIRST = HEADER + "A,Q1,insulin,1\nB,Q1,aspirin,\nC,Q1,surgery,0\n"


@pytest.fixture
def sitting():
    return exams.sittings(make_exam(text=FIRST))[0]


def merge(sitting, upload, **options):
    upload = reading_of(HEADER + upload) if isinstance(upload, str) else upload
    return merges.merge(sitting, upload, merges.compare(sitting, upload), **options)


def marks(sitting):
    return contents.of_sitting(sitting).first_rows["mark"].fillna(-1).tolist()


def lines(sitting):
    with reading() as db:
        return history.lines(db, sitting.exam_id)["detail"].tolist()


def test_late_examinees_and_later_marks_are_added_once(sitting):
    later = "A,Q1,insulin,\nB,Q1,aspirin,0.5\nD,Q1,glucose,0\n"
    assert marks(sitting) == [1, -1, 0]
    merge(sitting, later)
    assert marks(sitting) == [1, 0.5, 0, 0]
    assert "1 response added, 1 mark added" in lines(sitting)[0]
    (exam,) = exams.all_exams()
    assert exams.sittings(exam)[0].revision != sitting.revision
    with pytest.raises(UserError, match="adds nothing"):
        merge(sitting, later)
    with pytest.raises(UserError, match="already in this exam"):
        add_sitting(exam, HEADER + "".join(later.splitlines(keepends=True)[::-1]))


def test_an_erased_examinee_who_may_be_coming_back_is_pointed_out(sitting):
    (exam,) = exams.all_exams()
    assert merges.compare(sitting, reading_of(FIRST)).erased == 0
    assert [erasures.preview(exam, who).unscored for who in "AB"] == [0, 1]
    erasures.erase_examinee(exam, "B")
    found = merges.compare(sitting, reading_of(FIRST))
    assert (found.erased, found.newcomers) == (1, ["B"])


def test_a_mark_is_replaced_only_on_request_and_never_one_given_here(sitting):
    give(sitting, "aspirin", 0)
    later = "A,Q1,insulin,0\nB,Q1,aspirin,1\n"
    found = merges.compare(sitting, reading_of(HEADER + later))
    assert [each["examinee_id"].tolist() for each in (found.other_marks, found.overruled)] == [["A"], ["B"]]
    merge(sitting, later + "D,Q1,x,\n")
    assert marks(sitting) == [1, 0, 0, -1]
    merge(sitting, later, replace_marks=True)
    assert marks(sitting) == [0, 0, 0, -1]
    assert "Was 1; replaced" in lines(sitting)[1]


def test_another_response_never_replaces_the_stored_one_or_lends_it_a_mark(sitting):
    merge(sitting, "B,Q1,insulin,1\nD,Q1,x,\n")
    assert marks(sitting) == [1, -1, 0, -1]
    merge(sitting, "B,Q1,insulin,1\n", add_attempts=True)
    assert contents.of_sitting(sitting).first_rows["response"].tolist()[1::3] == ["aspirin", "insulin"]


def test_a_conflict_that_the_user_has_not_seen_stops_the_merge(sitting):
    upload = reading_of(HEADER + "B,Q1,aspirin,1\nD,Q1,x,\n")
    seen = merges.compare(sitting, upload)
    merge(sitting, "B,Q1,aspirin,0\n")
    with pytest.raises(UserError, match="changed meanwhile"):
        merges.merge(sitting, upload, seen, replace_marks=True)
    assert marks(sitting) == [1, 0, 0]


def test_a_merge_that_fails_halfway_stores_nothing(sitting, monkeypatch):
    monkeypatch.setattr(history, "add_for", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        merge(sitting, "B,Q1,aspirin,1\nD,Q9,x,\n")
    assert marks(sitting) == [1, -1, 0]
    assert list(exams.questions(exams.all_exams()[0])) == ["Q1"]


def test_a_release_stays_as_it_was(sitting):
    merge(sitting, "B,Q1,aspirin,0\n")
    release = releases.release(sitting, waiver="Formative")
    merge(sitting, "A,Q1,insulin,0\nD,Q1,x,1\n", replace_marks=True)
    assert standings.released(sitting, release).rows["score"].tolist() == [1, 0, 0]
    assert standings.current(sitting).rows["score"].tolist() == [0, 0, 0, 1]


def test_moodles_grades_can_follow_its_responses_with_an_item_left_out():
    grades, responses = systems.moodle({"7": [("a", 1), ("b", 2)], "8": [("c", 2), ("", "-")]})
    exams.create_exam(
        "Quiz", systems.read(responses, left_out=("Q1",)), sitting_name="May", file_name="a.csv"
    )
    (sitting,) = exams.sittings(exams.all_exams()[0])
    report = files.read_table("grades.csv", systems.as_csv(grades).encode())
    merge(sitting, merges.grades_for(sitting, report, Choices()))
    assert (sitting.layout, marks(sitting)) == ("moodle", [2, 0])
    with reading() as db:
        assert stored.attributes(db, sitting.id).to_dict("list") == {"ID number": ["7", "8"]}


def test_mapped_raters_reach_the_agreement_view():
    table = "student,item,answer,Dr Lee,Dr Rao\n1,1,a,1,1\n2,1,b,0,1\n3,1,c,0,0\n4,1,d,-1,1\n"
    upload = systems.read(table, raters=("Dr Lee", "Dr Rao"), not_marked=("-1",))
    exams.create_exam("Quiz", upload, sitting_name="May", file_name="a.csv")
    (pair,) = second_marking.agreement(standings.current(exams.sittings(exams.all_exams()[0])[0]))
    assert (pair.agreed.count, pair.agreed.total) == (2, 3)


def test_a_mapping_is_remembered_for_the_same_headers_only():
    first, same, other = (
        files.read_table("a.csv", text) for text in (b"a,b,c\n1,2,3", b"c,b,a\n4,5,6", b"a,b,d")
    )
    mappings.remember(first, Columns("a", "b", "c"), Choices(not_marked=("9",), attempts="last"))
    assert mappings.remembered(same) == (Columns("a", "b", "c"), Choices(not_marked=("9",)))
    assert mappings.remembered(other) is None


def test_an_upload_is_compared_again_only_when_the_sitting_has_changed(sitting):
    upload = reading_of(HEADER + "B,Q1,aspirin,1\n")
    first = merges.compare(sitting, upload)
    assert merges.compare(sitting, upload) is first
    give(sitting, "aspirin", 0)
    assert (len(first.new_marks), len(merges.compare(sitting, upload).overruled)) == (1, 1)


def test_an_uploaded_mark_above_full_marks_is_refused_in_a_merge_and_in_a_new_sitting(sitting):
    for rows in ("B,Q1,aspirin,10\n", "D,Q1,glucose,10\n", "A,Q1,insulin,10\n"):
        with pytest.raises(UserError, match=r"upload.csv, at the answer .* above the full marks of item Q1"):
            merge(sitting, rows, replace_marks=True)
    with pytest.raises(UserError, match="above the full marks"):
        add_sitting(exams.all_exams()[0], HEADER + "D,Q1,glucose,10\n")
    assert (marks(sitting), standings.current(sitting).possible) == ([1, -1, 0], 1)


def test_a_write_to_a_sitting_or_exam_that_has_gone_is_explained(sitting):
    (exam,) = exams.all_exams()
    exams.remove_sitting(sitting)
    for write in (lambda: exams.remove_sitting(sitting), lambda: merge(sitting, "D,Q1,x,\n")):
        with pytest.raises(UserError, match="has been removed"):
            write()
    erasures.delete_exam(exam)
    for write in (
        lambda: add_sitting(exam),
        lambda: keys.replace_key(exam, KEY),
        lambda: keys.set_entry(exam, "Q1", "x", 1),
    ):
        with pytest.raises(UserError, match="has been deleted"):
            write()
