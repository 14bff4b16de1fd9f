import sqlite3
from contextlib import closing

import pytest
from alembic import command

from grading.common.errors import UserError
from grading.store.database import engines, faults, transactions
from grading.workflow.exams import contents, exams
from tests.support.exams import HEADER, add_sitting, make_exam, marked_csv, reading_of, train_here
from tests.workflow.cohort import give


def test_the_migrations_build_the_schema():
    with transactions.writing() as db:
        command.check(engines.migration_config(db))


def test_a_database_from_a_newer_version_is_refused(home):
    with closing(sqlite3.connect(home / faults.FILE_NAME)) as db:
        db.executescript(
            "CREATE TABLE alembic_version (version_num); INSERT INTO alembic_version VALUES ('9999')"
        )
    with pytest.raises(UserError, match="newer Second Marker"):
        exams.all_exams()


def test_responses_come_back_as_typed():
    typed = ["NA", " 007 ", "'); DROP TABLE exams;--", "10⁹/L", "a\nb", ""]
    exam = make_exam(text=HEADER + "".join(f'E{n},Q1,"{text}",0.5\n' for n, text in enumerate(typed)))
    stored = contents.of_sitting(exams.sittings(exam)[0]).first_rows
    assert stored["response"].tolist() == typed
    assert set(stored["mark"]) == {0.5}


def test_the_same_upload_twice_adds_nothing(exam):
    with pytest.raises(UserError, match='already in this exam, as "Last year"'):
        add_sitting(exam, marked_csv())
    assert len(exams.sittings(exam)) == 1


def test_a_failed_upload_leaves_no_exam():
    with pytest.raises(UserError, match="sitting has no name"):
        exams.create_exam("Finals", reading_of(marked_csv()), sitting_name=" ", file_name="a.csv")
    assert exams.all_exams() == []


def test_a_mistaken_sitting_can_go_but_not_one_that_a_model_rests_on(exam, tiny_encoder):
    mistake = add_sitting(exam, HEADER + "X,Q9,other exam,\n")
    train_here(exam, tiny_encoder)
    exams.remove_sitting(mistake)
    assert list(exams.questions(exam)) == ["Q1", "Q2"]
    with pytest.raises(UserError, match="A model rests on"):
        exams.remove_sitting(exams.sittings(exam)[0])


def test_new_items_and_changed_questions_are_noticed():
    header = "examinee_id,item_id,question,response\n"
    exam = make_exam(text=header + "A,Q1,Which drug?,x\nA,Q2,Which side?,y\n")
    upload = reading_of(header + "B,Q1,Which  drug?,x\nB,Q2,Which dose?,y\nB,Q3,Why?,z\n")
    new, changed = exams.mismatches(exam, upload.responses)
    assert "exam: Q3." in new
    assert "exam: Q2." in changed


def test_marks_reach_a_reworded_question_but_never_a_new_one():
    header = "examinee_id,item_id,question,response\n"
    exam = make_exam(text=header + "A,Q1,Which drug?,x\nA,Q2,Which side?,y\n")
    for text in "xy":
        give(exams.sittings(exam)[0], text, 1)
    for year, question, stored_as in [
        (2, "Dose?", "Q2 (2)"),
        (3, "Route?", "Q2 (3)"),
        (4, "Dose?", "Q2 (2)"),
    ]:
        upload = reading_of(f"{header}E{year},Q1,What drug?,x\nE{year},Q2,{question},y\n")
        assert exams.changed_questions(exam, upload.responses)["Q2"] == ("Which side?", question)
        exams.add_sitting(exam, exams.with_new_items(exam, upload, ["Q2"]), name=str(year), file_name="a.csv")
        stored = contents.of_sitting(exams.sittings(exam)[-1]).first_rows
        assert stored["item_id"].tolist() == ["Q1", stored_as]
        assert stored["mark"].notna().tolist() == [True, False]
        assert exams.questions(exam)[stored_as] == question
