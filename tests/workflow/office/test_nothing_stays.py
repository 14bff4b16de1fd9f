"""After an erasure, the bytes of the data folder, of a new backup and of every download are searched."""

import io
import shutil
import zipfile

import pandas as pd
import pytest
from sqlalchemy import update

from grading import files
from grading.common.errors import UserError
from grading.evaluation.splits import examinees_in_order
from grading.model.fitted import Model, examinee_digest
from grading.store.database import schema
from grading.store.database.transactions import writing
from grading.store.marks import Kind
from grading.workflow.exams import corrections, exams, versions
from grading.workflow.marking import decisions
from grading.workflow.models import tasks, training, transfer
from grading.workflow.office import backups, erasures, restoration
from grading.workflow.policies import thresholds
from grading.workflow.results import board, releases, result_tables, standings
from tests.released.adapter import STORED
from tests.support.exams import (
    HEADER,
    add_sitting,
    examinees_of,
    make_exam,
    reading_of,
    train_here,
)
from tests.workflow.office.rich import SECRETS, SUBJECT, _run, holders, rows_of

TIME = "2031-03-04 05:06"
SOUGHT = [*SECRETS, TIME, examinee_digest(SUBJECT)]


def unzipped(data):
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return data
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return b"".join(archive.read(name) for name in archive.namelist())


def handed_out(exam):
    """The bytes of two new backups and of each download."""
    sitting = exams.sittings(exam)[-1]
    shown = [
        standings.current(sitting),
        *(standings.released(sitting, r) for r in releases.all_releases(sitting)),
    ]
    made = [backups.back_up_everything(), backups.back_up_exam(exam)]
    tables = [result_tables.history_table(exam.id)]
    tables += [
        table for each in shown for table in (result_tables.response_table(each), each.totals, each.rows)
    ]
    downloads = [
        *map(backups.contents, made),
        *map(transfer.export, training.trained_models(exam)),
        *map(board.report, shown),
        *map(files.to_csv, tables),
    ]
    for backup in made:
        backups.delete(backup.file)
    return b"".join(unzipped(each.encode() if isinstance(each, str) else each) for each in downloads)


def released_scores():
    return [row[:8] for row in rows_of()["released_scores"]]


def test_no_text_identifier_or_time_stays_anywhere(exam):
    with writing() as db:
        timed = {"submitted_at": pd.Timestamp(TIME), "place": f"{TIME} #0 slot 1"}
        db.execute(update(schema.responses).filter_by(examinee_id=SUBJECT).values(timed))
    before, scores = handed_out(exam), released_scores()
    assert [secret for secret in SOUGHT if secret.encode() not in before or not holders(secret)] == []
    erasures.erase_examinee(exam, SUBJECT)
    after = handed_out(exam)
    assert [secret for secret in SOUGHT if secret.encode() in after or holders(secret)] == []
    assert released_scores() == scores


def test_the_wording_that_they_had_before_a_correction_goes_too():
    text = HEADER + "A,Q1,kumquat,\nA,Q2,aorta,\nB,Q1,pear,1\nB,Q2,aorta,\n"
    exam = make_exam(text=text)
    (sitting,) = exams.sittings(exam)
    decisions.decide(
        sitting, [int(standings.current(sitting).rows["answer_id"].iloc[0])], Kind.MARK, 0, who="Dana"
    )
    corrections.correct(sitting, reading_of(text.replace("kumquat", "quince")))
    assert holders("kumquat")
    erasures.erase_examinee(exam, "A")
    assert (holders("kumquat"), holders("quince")) == (set(), set())


def test_the_policy_scores_a_later_sitting_without_quoting_them(exam):
    erasures.erase_examinee(exam, SUBJECT)
    (model,), (policy,) = training.trained_models(exam), thresholds.saved_policies(exam)
    assert (model.number, model.version, model.was_tuned_on_erased) == (1, 2, False)
    later = add_sitting(exam, HEADER + "L1,Q1,Insulin.,\nL1,Q2,marzipam aorta,\n", "Next year")
    _run(tasks.score, model_id=model.id)
    thresholds.apply_policy(policy, [later.id])
    assert standings.current(later).rows["score"].iloc[0] == 1
    assert not holders("marzipan")


def test_tuned_weights_are_owned_up_to_and_can_be_retrained(tiny_encoder, monkeypatch):
    exam = make_exam()
    for name in ("acta-untuned", "acta"):
        train_here(exam, tiny_encoder, name)
    erasures.erase_examinee(exam, "E00")
    tuned, untuned = training.trained_models(exam)
    assert (tuned.was_tuned_on_erased, untuned.was_tuned_on_erased) == (True, False)
    monkeypatch.setattr(training.queue, "submit", lambda *job: _run(tasks.train, **job[-1]))
    training.start_retraining(exam, tuned)
    new = training.trained_models(exam)[0]
    assert (new.number, new.name, new.was_tuned_on_erased) == (3, "acta", False)


def test_a_failure_half_way_leaves_the_models_as_they_were(exam, home, monkeypatch):
    before = (rows_of(), list(home.glob("models/*")))
    monkeypatch.setattr(erasures.erasure_log, "add", lambda *_: (_ for _ in ()).throw(OSError(28, "")))
    with pytest.raises(UserError, match="No space left"):
        erasures.erase_examinee(exam, SUBJECT)
    assert (rows_of(), list(home.glob("models/*"))) == before


def test_a_damaged_model_does_not_stop_an_erasure_or_keep_their_words(exam):
    (training.trained_models(exam)[0].path / "model.json").unlink()
    erasures.erase_examinee(exam, SUBJECT)
    assert not holders("marzipan")


def test_restoring_takes_them_out_of_the_backups_models_too(exam):
    backup = backups.back_up_everything()
    erasures.erase_examinee(exam, SUBJECT)
    restoration.restore(restoration.plan(backup.file))
    assert [secret for secret in SOUGHT if secret.encode() in handed_out(exams.all_exams()[0])] == []


def test_the_released_data_folder_is_migrated_and_its_models_can_forget(home):
    shutil.copytree(STORED / "clinic/data", home, dirs_exist_ok=True)
    exam = next(each for each in exams.all_exams() if len(training.trained_models(each)) > 1)
    assert {model.version for model in training.trained_models(exam)} == {1}
    learnt = set.intersection(*(set(Model.load(m.path).examinees) for m in training.trained_models(exam)))
    name, scores = (
        next(name for name in examinees_of(exam) if examinee_digest(name) in learnt),
        released_scores(),
    )
    erasures.erase_examinee(exam, name)
    for model in training.trained_models(exam):
        assert (model.version, examinee_digest(name) in Model.load(model.path).examinees) == (2, False)
    assert released_scores() == scores


def test_losing_one_time_does_not_reorder_the_other_examinees():
    times = pd.to_datetime(["2031-01-03", "2031-01-02", None, "2031-01-01"])
    rows = pd.DataFrame({"examinee_id": ["C", "B", "Erased 1a", "A"], "submitted_at": times})
    assert examinees_in_order(rows) == ["Erased 1a", "A", "B", "C"]


def test_a_later_upload_of_the_same_identifier_warns(exam, home):
    upload = reading_of(HEADER + f"{SUBJECT.lower()},Q1,new words,\nN9,Q1,other words,\n").responses
    assert erasures.returning(exam, upload) == []
    erasures.erase_examinee(exam, SUBJECT)
    (warning,) = erasures.returning(exam, upload)
    assert f'from "{SUBJECT.lower()}", who was erased' in warning
    assert erasures.returning(make_exam("Resits"), upload) == []
    assert (home / "erasures.key").read_bytes() not in handed_out(exam)


def restored_copy(exam):
    backup = backups.back_up_exam(exam)
    restoration.restore(restoration.plan(backup.file, beside=True))
    return backup, next(each for each in exams.all_exams() if each != exam)


def test_deleting_a_restored_copy_lists_no_backup_of_the_live_exam():
    exam = make_exam()
    backup, copy = restored_copy(exam)
    outcome = erasures.delete_exam(copy)
    assert (outcome.backups, outcome.has_copy, erasures.backups_holding(erasures.log())) == ([], True, [[]])
    assert erasures.delete_exam(exam).backups == [backup.file.name]
    restoration.restore(restoration.plan(backup.file))
    assert erasures.backups_holding(erasures.log()) == [[], []]


def test_a_backup_is_named_until_they_are_erased_from_every_copy_in_it():
    exam = make_exam()
    first, copy = restored_copy(exam)
    erasures.erase_examinee(exam, "E00")
    half_clean = backups.back_up_everything()
    erasures.erase_examinee(copy, "E00")
    backups.back_up_everything()
    assert erasures.backups_holding(erasures.log()) == [[half_clean.file, first.file]] * 2


@pytest.mark.parametrize("deed", ["erase", "delete", "restore"])
def test_nothing_goes_that_came_while_the_question_was_on_screen(deed):
    exam = make_exam()
    plan, seen = restoration.plan(backups.back_up_exam(exam).file), versions.latest()
    add_sitting(exam)
    before = rows_of()
    deeds = {
        "erase": lambda: erasures.erase_examinee(exam, "E00", seen=seen),
        "delete": lambda: erasures.delete_exam(exam, seen=seen),
        "restore": lambda: restoration.restore(plan, seen=seen),
    }
    with pytest.raises(UserError, match="uploaded responses"):
        deeds[deed]()
    assert rows_of() == before
