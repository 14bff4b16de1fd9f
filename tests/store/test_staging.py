"""Imports and releases in turns of two rows, watched, interrupted and killed in the gaps between them."""

import time
import zipfile
from itertools import count
from types import SimpleNamespace

import pytest

from grading.common.cache import Cache
from grading.common.errors import UserError
from grading.store import exams as stored
from grading.store import history, marks, models, reuse, wording
from grading.store import releases as stored_releases
from grading.store.database import bulk, staging
from grading.store.database.faults import FILE_NAME
from grading.store.database.transactions import reading, writing
from grading.store.marks import Kind
from grading.store.office import redaction
from grading.workflow.exams import exams, merges
from grading.workflow.models import tasks
from grading.workflow.office import backups, erasures, restoration
from grading.workflow.results import appeals, releases, standings
from tests.support import keys
from tests.support.exams import HEADER, add_sitting, make_exam, reading_of, store_result, train_here
from tests.workflow.cohort import give
from tests.workflow.office.rich import holders, rows_of

STORED = HEADER + "A,Q1,insulin,1\nA,Q2,aorta,1\nB,Q1,insulin,1\nB,Q2,vein,0\nC,Q1,salt,0\nC,Q2,lung,\n"
ARRIVING = "A,Q3,xylophone,3\nD,Q1,insulin,0.5\nD,Q2,marzipan,0\n"
LATER = HEADER + "A,Q1,insulin,0\nB,Q1,insulin,0\nC,Q1,salt,1\nC,Q2,lung,1\n" + ARRIVING


class Killed(BaseException):
    """Nothing catches this, so nothing is tidied up."""


def merge(sitting):
    upload = reading_of(LATER)
    merges.merge(sitting, upload, merges.compare(sitting, upload), replace_marks=True)


def appeal(sitting):
    first = int(standings.current(sitting).rows["response_id"].iloc[0])
    appeals.decide(sitting, releases.all_releases(sitting)[0], first, 0, why="Misread")


def release(sitting):
    releases.release(sitting, why="Again", waiver="Formative")


DEEDS = {
    "exam": lambda _: make_exam("Other", HEADER + ARRIVING),
    "sitting": lambda _: add_sitting(exams.all_exams()[0], HEADER + ARRIVING),
    "merge": merge,
    "release": release,
    "appeal": appeal,
    "model": lambda _: train_here(exams.all_exams()[0], None, "exact"),
}


@pytest.fixture
def sitting():
    """It has a release, and a mark since."""
    (sitting,) = exams.sittings(make_exam(text=STORED))
    give(sitting, "lung", 0)
    release(sitting)
    give(sitting, "vein", 1, Kind.OVERRULE)
    return sitting


@pytest.fixture
def in_gaps(monkeypatch):
    """Takes a function, which is then called with 0, 1, 2... wherever a marker could save."""
    monkeypatch.setattr(bulk, "ROWS_AT_ONCE", 2)

    def call(function):
        gaps = count()
        clock = SimpleNamespace(monotonic=time.monotonic, sleep=lambda _: function(next(gaps)))
        monkeypatch.setattr(staging, "time", clock)
        monkeypatch.setattr(staging, "TURN_SECONDS", 0)

    return call


def kill_at(last):
    def kill(gap):
        if gap == last:
            raise Killed

    return kill


def kill_before_publishing(deed, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(staging, "publish", lambda _: kill_at(0)(0))
        deed()


def visible():
    """What the store's readers give to a process that has nothing cached."""
    for module in (stored, marks):
        for cache in (value for value in vars(module).values() if isinstance(value, Cache)):
            cache.cache_clear()
    with reading() as db:
        found = [history.latest(db)]
        for exam in stored.all_exams(db):
            found += [exam, history.moment(db, exam.id), history.lines(db, exam.id).to_csv()]
            found += [history.count_since(db, exam.id, 0), stored.count_responses(db, exam.id)]
            found += [
                marks.given_scores(db, exam.id),
                stored.questions(db, exam.id),
                reuse.answered_items(db, exam.id),
            ]
            found += [redaction.examinees(db, exam.id), models.unpredicted_answers(db, exam.id).to_csv()]
            found += [wording.first_answers(db, exam.id, "Q2", 9)]
            found.append(models.examinees_ever_held_out(db, exam.id))
            for model in models.models(db, exam.id):
                found += [
                    model,
                    models.count_predictions(db, model.id),
                    len(models.predictions(db, model.id)),
                ]
                found.append(len(models.unpredicted_answers(db, exam.id, model.id)))
            for each in stored.sittings(db, exam.id):
                found += [each, stored.responses(db, each).to_csv(), stored.places(db, each.id)]
                found += [stored.examinee_tags(db, each.id), stored.attributes(db, each.id).shape]
                found += stored_releases.releases(db, each.id)
    return found


@pytest.mark.parametrize("deed", DEEDS.values(), ids=DEEDS)
def test_nothing_shows_until_all_of_it_does_with_its_line_of_history(sitting, in_gaps, deed):
    before, seen = visible(), []
    in_gaps(lambda _: seen.append(visible()))
    deed(sitting)
    assert len(seen) >= 6 and all(each == before for each in seen)
    assert visible()[0] > before[0]
    assert rows_of()["unpublished"] == rows_of()["former_marks"] == []


@pytest.mark.parametrize("deed", [DEEDS["exam"], merge, release], ids=["exam", "merge", "release"])
def test_the_next_stage_clears_up_after_a_kill_in_any_gap(sitting, in_gaps, deed):
    before = rows_of()
    for gap in count():
        in_gaps(kill_at(gap))
        try:
            deed(sitting)
            break
        except Killed:
            in_gaps(lambda _: None)
        with staging.stage():
            assert rows_of() == before
    assert gap >= 6


def test_a_model_gets_the_predictions_for_a_new_sitting_all_at_once(in_gaps, tmp_path):
    exam = make_exam(text=STORED)
    model = train_here(exam, None, "exact")
    add_sitting(exam, HEADER + ARRIVING + "E,Q1,oboe,\n")
    before, seen = visible(), []
    in_gaps(lambda _: seen.append(visible()))
    store_result(tasks.score(tmp_path, lambda *_: None, model_id=model.id))
    assert seen == [before] * 3
    assert len(rows_of()["predictions"]) == len(rows_of()["answers"]) and not rows_of()["unpublished"]


def test_nothing_shows_while_it_is_being_cleared_up(sitting, in_gaps, monkeypatch):
    before, seen = visible(), []
    kill_before_publishing(lambda: merge(sitting), monkeypatch)
    in_gaps(lambda _: seen.append(visible()))
    with staging.stage():
        assert len(seen) >= 6 and all(each == before for each in seen)


def test_an_erasure_reaches_what_a_kill_left(sitting, monkeypatch):
    kill_before_publishing(lambda: merge(sitting), monkeypatch)
    assert holders("xylophone")
    erasures.erase_examinee(exams.all_exams()[0], "A")
    assert not holders("xylophone")


@pytest.mark.parametrize("deed", [DEEDS["exam"], merge], ids=["exam", "merge"])
def test_a_backup_leaves_out_what_is_unpublished(sitting, monkeypatch, tmp_path, deed):
    before = rows_of()
    kill_before_publishing(lambda: deed(sitting), monkeypatch)
    backup = backups.back_up_everything()
    with zipfile.ZipFile(backup.file) as archive:
        assert b"xylophone" not in archive.read(FILE_NAME)
        assert rows_of(archive.extract(FILE_NAME, tmp_path)) == before
    restoration.restore(restoration.plan(backup.file))
    assert rows_of()["responses"] == before["responses"]


@pytest.mark.parametrize("deed", [merge, release])
def test_a_mark_that_bears_on_it_is_kept_and_has_it_refused(sitting, in_gaps, deed):
    before = rows_of()
    in_gaps(lambda gap: gap == 3 and give(sitting, "salt", 0.5, Kind.OVERRULE))
    with pytest.raises(UserError, match="marked 1 answer"):
        deed(sitting)
    after = rows_of()
    assert {name: len(rows) - len(before[name]) for name, rows in after.items() if rows != before[name]} == {
        "decisions": 1,
        "history": 1,
    }


def test_marks_on_other_answers_go_on_during_a_merge(sitting, in_gaps):
    in_gaps(lambda gap: give(sitting, "aorta", gap % 2, Kind.OVERRULE))
    merge(sitting)
    rows = rows_of()
    assert sum("replaced from" in str(line) for line in rows["history"]) == 3
    assert sum("overrule" in line for line in rows["history"]) == len(rows["decisions"]) - 1 > 6


def test_a_change_of_scheme_leaves_staged_answers_alone(sitting, in_gaps):
    def tidy(_):
        with writing() as db:
            stored.drop_unused(db, sitting.exam_id)

    in_gaps(tidy)
    added = add_sitting(exams.all_exams()[0], HEADER + ARRIVING)
    assert standings.current(added).rows["response"].tolist() == ["xylophone", "insulin", "marzipan"]


@pytest.mark.parametrize(
    ("item_id", "refusal"), [("Q3", "above the full marks of item Q3"), ("q3", "items have changed")]
)
def test_an_upload_is_checked_against_the_scheme_that_it_is_published_under(
    sitting, in_gaps, item_id, refusal
):
    (exam,) = exams.all_exams()
    in_gaps(lambda gap: gap == 3 and keys.set_entry(exam, item_id, "oboe", 1))
    with pytest.raises(UserError, match=refusal):
        add_sitting(exam, HEADER + ARRIVING)
    assert len(rows_of()["responses"]) == 6
