import errno
import json
import sqlite3
import threading
import zipfile
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import pytest
from sqlalchemy import Integer, update
from typer import Typer
from typer.testing import CliRunner

from grading.commands import backups as commands
from grading.common import paths
from grading.common.errors import UserError
from grading.evaluation.guarantee import Promise
from grading.jobs import queue
from grading.model.fitted import Model
from grading.policy.thresholds import Thresholds
from grading.store import history, roles
from grading.store.database import schema
from grading.store.database.faults import FILE_NAME
from grading.store.database.transactions import digest_of_ids, reading, writing
from grading.store.marks import Kind
from grading.store.office import exam_copy
from grading.values.settings import Settings
from grading.workflow.access import rights
from grading.workflow.exams import exams
from grading.workflow.marking import decisions as deciding
from grading.workflow.models import studies, training
from grading.workflow.office import backups, erasures, restoration
from grading.workflow.policies import guarantees, thresholds, weak_spots
from grading.workflow.results import standings
from tests.support.exams import examinees_of, make_exam
from tests.workflow.office.rich import SECRETS, SUBJECT, as_seen, holders, rows_of


def restore(backup, *, erase_again=True, **options):
    return restoration.restore(restoration.plan(backup.file, **options), erase_again=erase_again)


def named(name):
    return next(exam for exam in exams.all_exams() if exam.name == name)


def mark(exam, score, why=""):
    sitting = exams.sittings(exam)[-1]
    answer_id = int(standings.current(sitting).rows["answer_id"].iloc[3])
    deciding.decide(sitting, [answer_id], Kind.OVERRULE, score, who="Late", why=why)


def state():
    home = paths.home()
    return rows_of(), {
        p: p.read_bytes() for name in ("models", "studies") for p in home.glob(f"{name}/**/*.json")
    }


def altered(backup, file, changes):
    with zipfile.ZipFile(backup.file) as old, zipfile.ZipFile(file, "w") as new:
        for name, content in ({name: old.read(name) for name in old.namelist()} | changes).items():
            if content is not None:
                new.writestr(name, content)
    return file


def database_in(backup, folder, script=""):
    with zipfile.ZipFile(backup.file) as archive:
        archive.extract(FILE_NAME, folder)
    with closing(sqlite3.connect(folder / FILE_NAME)) as db:
        db.executescript(script)
    return folder / FILE_NAME


def test_every_table_and_id_is_covered(exam):
    """A new table needs a row in rich.py, so that the tests below restore it."""
    assert {name for name, rows in rows_of().items() if not rows} == {
        "erasures",
        "unpublished",
        "former_marks",
    }
    for table in exam_copy.exam_tables():
        owners = [key for key in table.foreign_keys if key.ondelete == "CASCADE" and not key.parent.nullable]
        assert owners or table is schema.exams, f"{table} would outlive its exam"
    ids = [
        c
        for t in exam_copy.exam_tables()
        for c in t.c
        if c.name.endswith(("_id", "_ids")) and not c.foreign_keys
    ]
    unmapped = {
        str(c) for c in ids if "id_in" not in c.info and (isinstance(c.type, Integer) or c.name[-1] == "s")
    }
    assert unmapped == {"models.sitting_ids"}, (
        "Declare it with _loose, or shift it in store/office/exam_copy.py"
    )


def test_everything_comes_back_on_another_computer_row_for_row(exam, move_house):
    backup, before, seen = backups.back_up_everything(), rows_of(), as_seen(exam)
    move_house()
    assert restore(backup) == restoration.RestoreResult([], None)
    after = rows_of()
    assert after.pop("history")[:-1] == before["history"]
    assert {name for name in after if after[name] != before[name]} == {"sittings", "models", "jobs", "claims"}
    assert (exams.all_exams(), as_seen(exam)) == ([exam], seen)
    assert Model.load(training.trained_models(exam)[0].path).name == "incite"
    assert studies.findings(studies.all_studies(exam)[0]).is_complete


def test_a_copy_beside_others_has_every_id_changed(exam):
    make_exam("Resits")
    backup, seen, before = backups.back_up_exam(exam), as_seen(exam), rows_of()
    (model,), suspects = (
        training.trained_models(exam),
        weak_spots.suspect_marks(training.trained_models(exam)[0]),
    )
    assert "workbooks" in restore(backup, beside=True).notes[0]
    assert all(set(rows) <= set(rows_of()[name]) for name, rows in before.items())
    erasures.delete_exam(exam)

    copy = named("Finals (restored)")
    assert as_seen(copy) == seen
    for table in exam_copy.exam_tables():
        assert len(rows_of()[table.name]) == len(before[table.name]) + (table is schema.history), table
    (twin,), sittings = training.trained_models(copy), exams.sittings(copy)
    assert twin.sitting_ids == [sittings[0].id] != model.sitting_ids
    assert studies.findings(studies.all_studies(copy)[0]).is_complete
    rows = standings.current(sittings[0]).rows.merge(weak_spots.suspect_marks(twin), on="response_id")
    assert sorted(rows["response_x"]) == sorted(suspects["response"]) != []
    with reading() as db:
        lines = history.lines(db, copy.id)
        assert history.count_since(db, copy.id, twin.as_of) == 7
    assert set(lines["answer_id"].dropna()) <= set(standings.current(sittings[1]).rows["answer_id"])
    assert deciding.last_step(sittings[1], "Marker").score == 0
    thresholds.save_draft(twin, Thresholds(0.8, guards=False))
    assert guarantees.try_promise(twin, Promise()).attempt == 2
    held_out = training.training_data(copy, seal=True).held_out
    before_the_sample = held_out.loc[
        ~held_out["examinee_id"].isin(["N1", "N2", "N3", SUBJECT]), "response_id"
    ]
    assert digest_of_ids(sorted(before_the_sample)) == twin.held_out_digest != model.held_out_digest


def test_one_exam_replaces_itself_after_a_backup_and_touches_no_other(exam):
    restore(backups.back_up_exam(exam), beside=True)
    other = named("Finals (restored)")
    backup, seen = backups.back_up_everything(), as_seen(exam)
    for each in (exam, other):
        mark(each, 1)
    with writing() as db:
        roles.put(db, exam.id, "marker@example.org", None)
    later, others = as_seen(exam), as_seen(other)
    outcome = restore(backup, exam="Finals")
    assert (as_seen(exam), as_seen(other), outcome.notes) == (seen, others, [])
    assert rows_of()["roles"] == [(other.id, "marker@example.org", "marker")]
    assert len(list(paths.home().glob("models/*"))) == 2
    restore(outcome.earlier)
    assert as_seen(exam) == later != seen


def test_restoring_everything_removes_newer_exams_and_stops_their_jobs(exam):
    backup, newer = backups.back_up_everything(), make_exam("Resits")
    job_id = training.start_training(newer, "exact", Settings())
    outcome = restore(backup)
    with queue.life_lock(job_id).acquire(timeout=60):
        assert (exams.all_exams(), queue.active_jobs()) == ([exam], [])
    assert [saved.name for saved in outcome.earlier.exams] == ["Finals", "Resits"]
    assert make_exam("Third").id > newer.id


def test_a_backup_of_one_exam_holds_no_byte_of_another(exam, tmp_path):
    with zipfile.ZipFile(backups.back_up_exam(make_exam("Resits")).file) as archive:
        archive.extractall(tmp_path)
    assert not any(holders(secret, tmp_path) for secret in SECRETS)


def test_encoders_and_teaching_material_follow_the_exam_that_uses_them(exam, home, move_house):
    for name in ("encoders/ab12/config.json", "encoders/cd34/config.json", "teaching/ef56/Notes é.txt"):
        (paths.folder(name.rpartition("/")[0]) / name.rpartition("/")[2]).write_text(name)
    used = Settings(
        encoder=str(home / "encoders" / "ab12"), corpus=(str(home / "teaching/ef56/Notes é.txt"),)
    )
    with writing() as db:
        db.execute(update(schema.models).values(settings=asdict(used)))
    whole, new_home = backups.back_up_everything(), move_house()
    restore(whole, exam="Finals")
    settings = training.trained_models(exam)[0].settings
    assert [str(path) for path in new_home.glob("encoders/*")] == [settings.encoder]
    assert [str(path) for path in new_home.glob("teaching/*/*")] == list(settings.corpus)
    restore(whole)
    assert len(list(new_home.glob("encoders/*/config.json"))) == 2


def test_a_backup_is_of_one_moment_while_people_mark(exam, tmp_path):
    stop, saved = threading.Event(), []

    def keep_marking():
        while not stop.is_set():
            mark(exam, len(saved) % 2, "Busy")
            saved.append(1)

    marker = threading.Thread(target=keep_marking)
    marker.start()
    try:
        while len(saved) < 8 and marker.is_alive():
            acknowledged = len(saved)
            rows = rows_of(database_in(backups.back_up_everything(), tmp_path))
            decisions, lines = (sum("Busy" in row for row in rows[name]) for name in ("decisions", "history"))
            assert decisions == lines >= acknowledged
    finally:
        stop.set()
        marker.join()
    assert len(saved) >= 8


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"../outside.json": "x"}, "which no backup does"),
        ({"models/a/../../../outside.json": "x"}, "which no backup does"),
        ({"models/a/C:\\outside.json": "x"}, "which no backup does"),
        ({"sign-in.toml": "x"}, "which no backup does"),
        ({"backup.json": None}, "is damaged"),
        ({"backup.json": "[]"}, "is damaged"),
        ({"backup.json": json.dumps({"format": "second-marker-backup", "format_version": 2})}, "newer"),
        ({FILE_NAME: None}, "is damaged"),
        ({FILE_NAME: "Not a database" * 100}, "smbackup is damaged"),
        ("UPDATE alembic_version SET version_num = '9999'", "newer"),
        ("DROP TABLE held_out", "smbackup is damaged"),
        ("DELETE FROM answers", "smbackup is damaged"),
        (lambda data: data[: len(data) // 2], "is damaged"),
        (lambda data: data[:2000] + bytes(50) + data[2050:], "is damaged"),
    ],
)
def test_a_bad_file_is_refused_and_changes_nothing(exam, tmp_path, change, message):
    backup, file = backups.back_up_everything(), tmp_path / "bad.smbackup"
    if callable(change):
        file.write_bytes(change(backup.file.read_bytes()))
    elif isinstance(change, str):
        altered(backup, file, {FILE_NAME: database_in(backup, tmp_path, change).read_bytes()})
    else:
        altered(backup, file, change)
    before = state()
    with pytest.raises(UserError, match=message):
        restoration.restore(restoration.plan(file))
    assert state() == before
    assert list(paths.home().glob("backups/*")) == [backup.file]


def test_a_failure_at_the_last_step_undoes_the_whole_restore(exam, monkeypatch):
    backup = backups.back_up_everything()
    mark(exam, 1)
    studies.all_studies(exam)[0].findings_file.write_text("Newer findings")
    before = state()
    monkeypatch.setattr(roles, "put", lambda *_: (_ for _ in ()).throw(OSError(28, "")))
    with pytest.raises(UserError, match="No space left"):
        restore(backup)
    assert state() == before


def test_a_plan_that_events_have_overtaken_is_refused(exam):
    plan = restoration.plan(backups.back_up_everything().file)
    make_exam("Resits")
    with pytest.raises(UserError, match="changed meanwhile"):
        restoration.restore(plan)


def test_restoring_someone_erased_says_so_and_erases_them_again_unless_told_not_to(exam):
    backup = backups.back_up_everything()
    erasures.erase_examinee(exam, SUBJECT)
    seen = as_seen(exam)
    assert "An examinee was erased" in restoration.plan(backup.file).warnings[0]
    assert restoration.plan(backups.back_up_everything().file).warnings == []
    assert restore(backup).notes[0].endswith("erased again.")
    assert (as_seen(exam), holders(SUBJECT), len(erasures.log())) == (seen, set(), 1)
    assert "may hold them" in restore(backup, erase_again=False).notes[0]
    assert SUBJECT in examinees_of(exam)
    assert restoration.plan(backups.back_up_everything().file).warnings


def test_restoring_a_deleted_exam_says_so(exam):
    backup, seen = backups.back_up_exam(exam), as_seen(exam)
    erasures.delete_exam(exam)
    assert "was deleted on" in restore(backup).notes[0]
    assert as_seen(exam) == seen


def test_an_exams_administrator_gets_its_backups_alone(exam):
    with writing() as db:
        roles.put(db, exam.id, "lead@example.org", roles.Role.ADMINISTRATOR)
    whole, _ = backups.back_up_everything(), backups.back_up_exam(make_exam("Resits"))
    with rights.acting_as(rights.Person("lead@example.org", "", runs_site=False)):
        assert [backups.back_up_exam(exam)] == backups.kept()
        for deed in (backups.back_up_everything, lambda: backups.contents(whole), lambda: restore(whole)):
            with pytest.raises(UserError, match=r"site administrator|not of your exam"):
                deed()


def test_a_copy_gives_nobody_back_a_role_nor_the_backups_of_its_original(exam):
    lead = "lead@example.org"
    with writing() as db:
        roles.put(db, exam.id, lead, roles.Role.ADMINISTRATOR)
    backup = backups.back_up_exam(exam)
    with writing() as db:
        roles.put(db, exam.id, lead, None)
    restore(backup, beside=True)
    copy = named("Finals (restored)")
    with writing() as db:
        assert roles.of_exam(db, copy.id) == roles.of_exam(db, exam.id)
        roles.put(db, copy.id, lead, roles.Role.ADMINISTRATOR)
    with rights.acting_as(rights.Person(lead, "", runs_site=False)):
        assert [backups.back_up_exam(copy)] == backups.kept()


def test_a_restore_works_when_the_backups_folder_is_on_another_disk(exam, home, monkeypatch):
    backup, seen, rename = backups.back_up_everything(), as_seen(exam), Path.rename

    def on_one_disk(source, target):
        if source.is_relative_to(home / "backups") != target.is_relative_to(home / "backups"):
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", on_one_disk)
    mark(exam, 1)
    restore(backup)
    assert (as_seen(exam), list(home.glob(".work-*"))) == (seen, [])


def test_the_commands(exam, tmp_path):
    app, file, seen = Typer(), tmp_path / "finals.smbackup", as_seen(exam)
    app.command()(commands.backup)
    app.command()(commands.restore)

    def run(*words):
        return CliRunner().invoke(app, list(map(str, words)))

    assert run("backup", file, "--exam", "Finals").stdout == f"{file}\n"
    assert "Name a new file" in str(run("backup", file).exception)
    assert 'There are: "Finals"' in str(run("backup", "--exam", "Final").exception)
    mark(exam, 1)
    assert "Add --yes" in str(run("restore", file).exception)
    assert as_seen(exam) != seen
    assert "What was here is in" in run("restore", file, "--yes").stderr
    assert as_seen(exam) == seen
    assert "could not be read" in str(run("restore", tmp_path / "missing").exception)
