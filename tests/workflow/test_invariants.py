"""No sequence of work alters a release, loses a mark or rewrites the history."""

from contextlib import nullcontext, suppress

import pandas as pd
import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from grading.common.errors import UserError
from grading.evaluation.totals import TREATMENTS
from grading.policy.thresholds import Thresholds
from grading.store.database.transactions import reading
from grading.store.marks import Kind
from grading.store.releases import table
from grading.workflow.marking import decisions
from grading.workflow.models import training
from grading.workflow.policies import thresholds
from grading.workflow.results import appeals, releases, result_tables, standings
from tests.support import keys
from tests.support.exams import train_here
from tests.workflow.cohort import keyed

ROWS = st.integers(0, 14)
SCORES = st.sampled_from([0.0, 0.5, 1.0])
PEOPLE = st.sampled_from(["First", "Second"])
ITEMS = st.sampled_from(["Q1", "Q2", "Q3"])


class Work(RuleBasedStateMachine):
    """The marks that should stand are kept in plain lists, apart from the database."""

    def __init__(self):
        super().__init__()
        self.exam, self.sitting = keyed()
        self.rows = standings.current(self.sitting).rows
        self.given, self.appealed, self.frozen, self.history = [], {}, {}, []
        self.mark(13, 1.0, Kind.MARK, "First")
        self.release()
        assert self.frozen

    @rule(at=ROWS, score=SCORES, kind=st.sampled_from([Kind.MARK, Kind.SECOND, Kind.OVERRULE]), who=PEOPLE)
    def mark(self, at, score, kind, who):
        answer_id = int(self.rows["answer_id"][at])
        conflict = decisions.decide(self.sitting, [answer_id], kind, score, who=who)
        self.given.append((who, answer_id, Kind.MARK if conflict else kind, score))

    @rule(who=PEOPLE)
    def undo(self, who):
        own = [place for place, given in enumerate(self.given) if given[0] == who]
        step = decisions.last_step(self.sitting, who)
        assert bool(step) == bool(own)
        if step:
            decisions.undo(self.sitting, step, who)
            del self.given[own[-1]]

    @rule(name=st.sampled_from(["exact", "majority"]))
    def retrain(self, name):
        train_here(self.exam, None, name)
        self.set_threshold(0.5)

    @rule(threshold=SCORES)
    def set_threshold(self, threshold):
        newest = training.trained_models(self.exam)[0]
        thresholds.save_policy(newest, Thresholds(threshold, guards=False), [self.sitting.id], "Staff")

    @rule(at=ROWS, score=st.none() | SCORES | st.just(2.0))
    def change_key(self, at, score):
        with pytest.raises(UserError, match="above the full marks") if score == 2 else nullcontext():
            keys.set_entry(self.exam, self.rows["item_id"][at], self.rows["response"][at], score)

    @rule(item=ITEMS, weight=SCORES, treatment=st.sampled_from(TREATMENTS), pass_mark=SCORES)
    def change_standard(self, item, weight, treatment, pass_mark):
        changes = {"weights": {item: weight}, "treatments": {item: treatment}, "pass_mark": pass_mark}
        standings.change_standard(self.sitting, **changes)

    @rule()
    def release(self):
        with suppress(UserError):
            self.keep(releases.release(self.sitting, why="Again", waiver="Formative"))

    @rule(at=ROWS, score=SCORES)
    def appeal(self, at, score):
        newest = releases.all_releases(self.sitting)[0]
        with suppress(UserError):
            self.keep(appeals.decide(self.sitting, newest, int(self.rows["response_id"][at]), score, why="x"))
            self.appealed[at] = score

    def keep(self, release):
        self.frozen[release.number] = self.contents(release)

    def contents(self, release):
        found = standings.released(self.sitting, release)
        with reading() as db:
            tables = [found.rows, found.items, found.totals, table(db, release, "key")]
        return release, found.standard, found.policy, [table.to_csv() for table in tables]

    def expected_mark(self, at, answer_id):
        given = [(kind, score) for _, answer, kind, score in self.given if answer == answer_id]
        revised = [score for kind, score in given if kind == Kind.OVERRULE]
        return self.appealed.get(at, revised[-1] if revised else given[0][1] if given else None)

    @invariant()
    def no_release_changes(self):
        assert {r.number: self.contents(r) for r in releases.all_releases(self.sitting)} == self.frozen

    @invariant()
    def every_mark_stands_and_nothing_unmatched_has_a_score(self):
        for row in standings.current(self.sitting).rows.itertuples():
            marked = row.score if row.status == "marked" else None
            assert marked == self.expected_mark(row.Index, row.answer_id)
            assert pd.isna(row.score) == (row.status == "unmatched")

    @invariant()
    def history_only_grows(self):
        lines = result_tables.history_table(self.exam.id)[::-1].to_csv(index=False).splitlines()
        assert lines[: len(self.history)] == self.history
        self.history = lines


def test_no_sequence_of_work_alters_a_release_or_loses_a_mark(tmp_path_factory, monkeypatch):
    def afresh():
        monkeypatch.setenv("SECOND_MARKER_HOME", str(tmp_path_factory.mktemp("work")))
        return Work()

    # Shrinking would take minutes, and a run is short enough to read as it is.
    seeded = settings(
        derandomize=True,
        database=None,
        deadline=None,
        max_examples=6,
        stateful_step_count=14,
        phases=[Phase.generate],
    )
    run_state_machine_as_test(afresh, settings=seeded)
