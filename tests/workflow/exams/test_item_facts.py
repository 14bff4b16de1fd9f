"""What a file of responses says about its items: their names, topics and full marks."""

import pytest

import grading
from grading.common.errors import UserError
from grading.store import schemes
from grading.store.database.transactions import reading
from grading.workflow.exams import exams
from grading.workflow.models import transfer
from grading.workflow.results import fairness, releases, standings
from tests.support.exams import add_sitting, make_exam

START = "A 45-year-old man comes to the emergency department with "
CHEST, BACK = f"{START}chest pain. What is it?", f"{START}back pain. What is it?"


def test_topics_and_full_marks_fill_the_scheme_and_form_no_groups():
    rows = "".join(f"E{n},Q1,a,Renal,2\nE{n},Q2,b,Gut,3\n" for n in range(30))
    exam = make_exam(text=f"Student ID,Item,Answer,Topic,Max marks\n{rows}")
    with reading() as db:
        assert schemes.items(db, exam.id)[["topic", "max_score"]].to_numpy().tolist() == [
            ["Renal", 2],
            ["Gut", 3],
        ]
    now = standings.current(exams.sittings(exam)[0])
    assert (now.possible, list(fairness.attributes(now))) == (5, [])


def test_a_score_above_the_files_own_full_marks_is_refused():
    with pytest.raises(UserError, match="3 is above the full marks of item Q1"):
        make_exam(text="Student ID,Item,Answer,Score,Max marks\nE1,Q1,a,3,2\n")


def test_long_questions_get_names_with_no_digest_and_keep_them_in_any_order():
    exam = make_exam(text=f"Student ID,{CHEST},{BACK}\nE1,angina,strain\n")
    short = "A 45-year-old man comes to the emergency…"
    assert exams.questions(exam) == {short: CHEST, f"{short} (2)": BACK}
    rows = standings.current(add_sitting(exam, f"Student ID,{BACK},{CHEST}\nE2,disc,reflux\n")).rows
    assert rows.set_index("response")["item_id"].to_dict() == {"disc": f"{short} (2)", "reflux": short}


@pytest.fixture
def long_question(tmp_path):
    """An exam and its sitting. A model of the same file, from the command line, is in `tmp_path`."""
    text = f"Student ID,{CHEST},Score\nE1,angina,1\nE2,strain,0\n"
    (tmp_path / "marked.csv").write_text(text)
    grading.train(tmp_path / "marked.csv", "exact").save(tmp_path / "model")
    exam = make_exam(text=text)
    return exam, exams.sittings(exam)[0]


def load_model(exam, folder):
    source = {"source": str(folder / "model"), "origin": "", "name": None, "uploaded": False}
    transfer.load(folder, lambda *_: None, exam_id=exam.id, **source)


def test_a_model_from_the_command_line_meets_an_exam_with_long_questions(long_question, tmp_path):
    exam, sitting = long_question
    standings.change_standard(sitting, weights=dict.fromkeys(exams.questions(exam), 3))
    load_model(exam, tmp_path)
    now = standings.current(sitting)
    items = set(now.rows["item_id"])
    assert items == set(grading.read(tmp_path / "marked.csv")["item_id"]) == set(exams.questions(exam))
    assert now.totals["total"].tolist() == [3, 0]


def test_a_model_renames_no_item_of_a_release(long_question, tmp_path):
    exam, sitting = long_question
    release, names = releases.release(sitting, waiver="Formative"), list(exams.questions(exam))
    with pytest.raises(UserError, match="knows none of this exam's items"):
        load_model(exam, tmp_path)
    assert standings.released(sitting, release).rows["item_id"].tolist() == names * 2
