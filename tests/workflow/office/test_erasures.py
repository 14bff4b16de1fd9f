import json
import sys

import pandas as pd
import psutil
import pytest
from sqlalchemy import JSON, Text, update

from grading.common import errors
from grading.common.cache import Cache
from grading.common.errors import UserError
from grading.jobs import queue, resident
from grading.model.fitted import ERASED, Model
from grading.store.database import schema, transactions
from grading.store.office.redaction import GUARD_REASON
from grading.values.settings import Settings
from grading.workflow.access import rights
from grading.workflow.exams import contents, exams
from grading.workflow.models import training
from grading.workflow.office import backups, erasures
from grading.workflow.policies import guarantees
from grading.workflow.results import board, releases, result_tables, standings
from tests.support import keys
from tests.support.exams import HEADER, add_sitting, make_exam, train_here
from tests.workflow.office.rich import SECRETS, SUBJECT, as_seen, holders, rows_of

SCRUBBED = """answers.text answers.other_texts responses.examinee_id responses.response
    responses.attributes decisions.why
history.sitting history.response history.examinee_id history.detail history.why sittings.name sittings.file_name
sittings.account sittings.warnings models.examinee_digests predictions.guard_reason predictions.nearest_response
predictions.evidence releases.totals releases.why releases.waiver released_scores.reason
released_scores.nearest_response studies.examinees models.origin responses.place
key_entries.response key_entries.point decisions.phrase decisions.replaced_rows scheme_drafts.content releases.key
predictions.reason predictions.hold released_scores.points released_scores.critical kept_outcomes.points
kept_outcomes.critical"""
EMPTIED = "reports jobs unpublished"
NOTHING_OF_AN_EXAMINEE = """preferences.name preferences.value exams.name items.item_id items.question
key_entries.item_id standard_drafts.content lexicons.entries sittings.layout sittings.digests sittings.scheme
sittings.revision answers.item_id decisions.kind decisions.who models.name models.settings
models.device models.folder models.sitting_ids models.held_out_digest erasures.fingerprint predictions.basis
predictions.guard drafts.item_thresholds drafts.unguarded_items
policies.item_thresholds policies.unguarded_items policies.who guarantees.item_thresholds
guarantees.unguarded_items guarantees.promise guarantees.outcome guarantees.marks_digest releases.scheme
releases.items releases.who released_scores.status released_scores.machine_status
released_scores.who history.who history.action history.item_id studies.title studies.plan roles.person
roles.role claims.who erasures.exam erasures.pseudonym erasures.tags erasures.models erasures.leftovers
erasures.who languages.code vocabularies.title vocabularies.concepts items.topics items.extra_entries
key_entries.tolerance key_entries.feedback key_entries.note scheme_drafts.author pictures.description
item_sources.exam_name item_sources.earlier_item item_sources.rules"""


def every_standing(exam):
    sitting = exams.sittings(exam)[-1]
    return [
        standings.current(sitting),
        *(standings.released(sitting, r) for r in releases.all_releases(sitting)),
    ]


def test_every_column_of_text_has_been_thought_about():
    """A new one goes in a list above, once store/office/redaction.py deals with it or need not."""
    tables = [table for table in schema.metadata.tables.values() if table.name not in EMPTIED.split()]
    columns = {str(column) for table in tables for column in table.c if isinstance(column.type, Text | JSON)}
    assert columns == {*SCRUBBED.split(), *NOTHING_OF_AN_EXAMINEE.split()}


def test_no_byte_of_an_erased_examinee_stays(exam):
    with transactions.writing() as db:
        warned = {"warnings": [f'Some examinees are alike: "{SUBJECT}".'], "file_name": f"late_{SUBJECT}.csv"}
        db.execute(update(schema.sittings).values(warned))
    assert all(holders(secret) - {"models"} for secret in SECRETS)
    outcome = erasures.erase_examinee(exam, SUBJECT)
    assert {secret: holders(secret) for secret in SECRETS if holders(secret)} == {}
    assert (outcome.erasure.models, outcome.backups, outcome.problem) == ([1], [], "")
    assert GUARD_REASON in str(rows_of()["predictions"])


def test_scores_totals_and_other_peoples_words_stay(exam):
    before, fresh = every_standing(exam), guarantees.fresh_marks(training.trained_models(exam)[0])
    name = erasures.erase_examinee(exam, SUBJECT).erasure.pseudonym
    for old, new in zip(before, every_standing(exam), strict=True):
        pd.testing.assert_frame_equal(new.totals, old.totals.replace({SUBJECT: name}))
        assert new.rows[["score", "status"]].equals(old.rows[["score", "status"]])
        assert new.rows["response"].tolist() == [*old.rows["response"][:6], "insulin", ERASED]
        assert len(result_tables.response_table(new)) == 8
        assert board.report(new)
    assert guarantees.fresh_marks(training.trained_models(exam)[0]).equals(fresh)
    said = set(result_tables.history_table(exam.id)["why"])
    assert {"A slip of the pen", f"Sat beside {name}, who wrote {ERASED}", f"Appeal: {ERASED}"} <= said


def test_it_is_logged_without_the_identifier(exam):
    name = erasures.erase_examinee(exam, SUBJECT).erasure.pseudonym
    (line,) = erasures.log()
    assert (line.exam, line.pseudonym, line.responses, line.who, line.leftovers) == (
        "Finals",
        name,
        4,
        "Office",
        None,
    )
    assert result_tables.history_table(exam.id).loc[0, ["action", "examinee_id"]].tolist() == [
        "erase examinee",
        name,
    ]
    with pytest.raises(UserError, match="no examinee"):
        erasures.erase_examinee(exam, SUBJECT)


def test_a_shared_answer_goes_with_the_last_who_gave_it():
    exam = make_exam(text=HEADER + "A,Q1,Kumquat,1\nB,Q1,kumquat.,1\nC,Q1,pear,0\nA,Q2,,0\nB,Q2,12,1\n")
    erasures.erase_examinee(exam, "A")
    sitting = exams.sittings(exam)[0]
    assert contents.of_sitting(sitting).first_rows["response"].tolist() == [
        "kumquat.",
        "kumquat.",
        "pear",
        "",
        "12",
    ]
    erasures.erase_examinee(exam, "B")
    assert contents.of_sitting(sitting).first_rows["response"].tolist() == [
        ERASED,
        ERASED,
        "pear",
        "",
        ERASED,
    ]
    assert not holders("kumquat")


def test_the_key_keeps_its_entries_and_the_preview_says_so(exam):
    keys.set_entry(exam, "Q2", "Marzipan aorta", 0)
    make_exam("Resits", HEADER + f"{SUBJECT},Q1,insulin,1\n")
    assert erasures.preview(exam, SUBJECT) == erasures.ErasurePreview(4, 3, 0, 1, [1], ["Resits"])
    erasures.erase_examinee(exam, SUBJECT)
    assert "Marzipan aorta" in keys.key(exam)["response"].tolist()


def test_a_later_model_neither_learns_nor_scores_what_was_erased(exam):
    erasures.erase_examinee(exam, SUBJECT)
    model = Model.load(train_here(exam, None, "incite").path)
    assert ERASED not in json.dumps([reference.text for item in model.items for reference in item.references])
    found = model.predict(pd.DataFrame({"item_id": ["Q1"], "response": [ERASED]})).iloc[0]
    assert pd.isna(found["suggested_score"])
    assert "erased" in found["hold"]


def test_caches_are_emptied_and_the_resident_worker_is_ended(exam):
    def kept():
        modules = [module for name, module in sys.modules.copy().items() if name.startswith("grading.")]
        caches = [each for module in modules for each in vars(module).values() if isinstance(each, Cache)]
        return sum(cache.cache_info().currsize for cache in caches)

    as_seen(exam)
    assert kept()
    worker = resident.call("os:getpid")
    erasures.erase_examinee(exam, SUBJECT)
    assert not kept()
    assert not psutil.pid_exists(worker)


def test_training_under_way_is_stopped_and_stores_nothing(exam):
    job_id = training.start_training(exam, "incite", Settings())
    erasures.erase_examinee(exam, SUBJECT)
    with queue.life_lock(job_id).acquire(timeout=60):
        assert (queue.active_jobs(), len(training.trained_models(exam))) == ([], 1)


def test_deleting_an_exam_leaves_nothing_of_it_but_the_log(exam, home):
    other = make_exam("Resits")
    add_sitting(other)
    kept = train_here(other, None, "exact")
    (home / "models" / ("0" * 32)).mkdir()
    (home / "models" / ("0" * 32) / "references.json").write_text("marzipan, left by a crash")
    erasures.delete_exam(exam)
    assert not any(map(holders, SECRETS))
    assert (exams.all_exams(), list(home.glob("models/*")), list(home.glob("studies/*"))) == (
        [other],
        [kept.path],
        [],
    )
    erasures.delete_exam(other)
    assert {name for name, rows in rows_of().items() if rows} == {"preferences", "erasures"}
    assert [(line.exam, line.responses) for line in erasures.log()] == [("Resits", 46), ("Finals", 91)]
    with pytest.raises(UserError, match="has been deleted"):
        erasures.delete_exam(exam)


def test_it_names_the_backups_that_hold_them_and_no_other(exam):
    holding = [backups.back_up_everything(), backups.back_up_exam(exam)]
    backups.back_up_exam(make_exam("Resits"))
    outcome = erasures.erase_examinee(exam, SUBJECT)
    assert set(outcome.backups) == {backup.file.name for backup in holding}
    assert not outcome.erasure.may_be_in(backups.back_up_everything())
    for backup in holding:
        backups.delete(backup.file)
    assert not any(map(outcome.erasure.may_be_in, backups.kept()))


def test_one_that_was_cut_short_says_so_and_can_be_finished(exam, home, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(transactions, "compact", lambda: (_ for _ in ()).throw(errors.disk_full(home)))
        assert "No space left" in erasures.erase_examinee(exam, SUBJECT).problem
    assert erasures.log()[0].leftovers is not None
    erasures.finish()
    assert (erasures.log()[0].leftovers, holders(SUBJECT)) == (None, set())


def test_a_marker_can_neither_erase_nor_get_a_backup(exam):
    backup = backups.back_up_exam(exam)
    with rights.acting_as(rights.Person("marker@example.org", "", runs_site=False)):
        for deed in [
            lambda: erasures.erase_examinee(exam, SUBJECT),
            lambda: erasures.delete_exam(exam),
            lambda: backups.back_up_exam(exam),
            lambda: backups.contents(backup),
            lambda: backups.delete(backup.file),
            erasures.log,
        ]:
            with pytest.raises(UserError, match=r"administrator|not of your exam"):
                deed()
