"""What is kept between pages is reused while nothing changes, and never outlives a change."""

import weakref

import pandas as pd
import pytest

from grading.common import cache
from grading.language.registry import SUPPORTED
from grading.policy.thresholds import Thresholds
from grading.store import marks
from grading.store.database.transactions import writing
from grading.store.marks import Kind
from grading.workflow.exams import contents, exams
from grading.workflow.marking import audit, blind_check
from grading.workflow.marking.desk import open_desk
from grading.workflow.marking.tasks import Task
from grading.workflow.models import training
from grading.workflow.office import erasures
from grading.workflow.policies import thresholds
from grading.workflow.results import releases, scores, standings
from tests.support import keys
from tests.support.exams import HEADER, add_sitting, train_here
from tests.workflow.cohort import answer, give, keyed, modelled, row, undo


def on_show(exam):
    sitting = exams.sittings(exam)[0]
    now, desk = standings.current(sitting), open_desk(sitting, "First")
    released = [standings.released(sitting, release) for release in releases.all_releases(sitting)]
    frames = [
        *(frame for each in (now, *released) for frame in (each.rows, each.items, each.totals)),
        *(desk.waiting(task) for task in Task),
        audit.cards(scores.for_audit(sitting), audit.Filter()),
        contents.of_sitting(sitting).by_item,
        training.training_data(exam).learn,
        training.training_data(exam).key,
    ]
    return [*map(pd.DataFrame.to_csv, frames), exams.overview(exam), now.standard, now.policy]


def test_every_change_is_seen_at_once(home):
    exam, sitting = modelled()
    changes = {
        "mark": lambda: give(sitting, "left side", 1),
        "undo": lambda: undo(sitting),
        "sitting": lambda: add_sitting(exam, HEADER + "N1,Q2,left side,\n"),
        "mark elsewhere": lambda: give(exams.sittings(exam)[1], "left side", 0.5),
        "key": lambda: keys.set_entry(exam, "Q1", "soluble insulin", 0.5),
        "standard": lambda: standings.change_standard(sitting, pass_mark=2),
        "sample": lambda: blind_check.draw(sitting, 0.05),
        "policy": lambda: thresholds.save_policy(
            train_here(exam, None, "exact"), Thresholds(0.9), [sitting.id], "Staff"
        ),
        "withdrawal": lambda: standings.change_standard(
            sitting, pass_mark=1, treatments=dict.fromkeys(["Q1", "Q3"], "withdrawn")
        ),
        "marks": lambda: [give(sitting, text, 1) for text in ("lv", "aorta")],
        "release": lambda: releases.release(sitting, waiver="Formative"),
        "erasure": lambda: erasures.erase_examinee(exam, "007"),
    }
    for name, change in changes.items():
        before = on_show(exam)
        change()
        after = on_show(exam)
        cache.forget_everything()
        assert before != after == on_show(exam), name


def test_a_mark_that_is_rolled_back_is_not_taken_for_the_next(home):
    _, sitting = keyed()
    answer_id = answer(sitting, "left side")
    with pytest.raises(OSError, match="full"), writing() as db:
        marks.add_decisions(db, sitting, [answer_id], Kind.MARK, 1, who="First", why="")
        assert scores.within(db, sitting).rows["mark"].max() == 1
        raise OSError("full")
    with writing() as db:
        marks.add_decisions(db, sitting, [answer_id], Kind.MARK, 0, who="First", why="")
    assert row(sitting, "007", "Q2")["score"] == 0


def test_standings_are_worked_out_once_and_let_go_after_a_change(home):
    _, sitting = keyed()
    first = weakref.ref(open_desk(sitting, "First").now)
    thresholds.save_draft(first().policy.model, Thresholds(0.7))
    assert standings.current(sitting) is first()
    give(sitting, "left side", 1)
    open_desk(sitting, "First")
    assert first() is None


@pytest.mark.parametrize("code", SUPPORTED)
def test_no_stemmer_holds_a_word_once_everything_is_forgotten(code):
    class Word(str):
        """Unlike a plain string, it can have a weak reference."""

    word = Word("zebrawood")
    held = weakref.ref(word)
    SUPPORTED[code].stem(word)
    del word
    cache.forget_everything()
    assert held() is None
