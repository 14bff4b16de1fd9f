"""Two people mark, undo, upload, remove, erase and release in any order, each from a page that may be out of date."""

from contextlib import contextmanager, suppress
from itertools import count

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test
from streamlit.testing.v1 import AppTest

from grading.common.errors import UserError
from grading.files.reading import marked_workbook
from grading.store import history, marks, preferences
from grading.store.database.transactions import reading, writing
from grading.store.marks import Kind
from grading.ui.common import navigation
from grading.values.speed import Speed
from grading.workflow.access import people
from grading.workflow.exams import exams, versions
from grading.workflow.marking import decisions, suggestions, workbook_marks, workbooks
from grading.workflow.marking.desk import open_desk
from grading.workflow.office import erasures
from grading.workflow.results import releases, standings
from tests.support import keys
from tests.support.exams import add_sitting
from tests.support.workbooks import filled_in
from tests.workflow import cohort

PEOPLE = st.sampled_from(["First", "Second"])
ANY = st.integers(0, 30)
SCORES = st.sampled_from([0.0, 0.5, 1.0, 1.0, 10.0])
FULL_MARKS = 1
PAGES = [place for place in navigation.ALL if place.title != "Studies"]


def pick(things, number):
    return things[number % len(things)]


class TwoPeople(RuleBasedStateMachine):
    def __init__(self, monkeypatch, happened):
        super().__init__()
        self.monkeypatch, self.happened, self.numbers = monkeypatch, happened, count()
        with writing() as db:
            preferences.put(db, "speed", vars(Speed("CPU", False, "", 1, [1e-5, 4e-5], [1e-5, 4e-5])))
        self.exam, _ = cohort.keyed()
        self.screens, self.authors = {}, {}
        for who in ("First", "Second"):
            self.reload(who, 0)

    @contextmanager
    def acting(self, who, deed):
        """A refusal is allowed, and must then have written nothing. All that is written bears this name."""
        self.monkeypatch.setattr(people, "_name_in_window", lambda: who)
        before, refused = versions.latest(), True
        with suppress(UserError):
            yield self.screens[who]
            refused = False
        self.happened.add(f"{deed} refused" if refused else deed)
        with reading() as db:
            lines = history.lines(db, self.exam.id)
            for sitting in exams.sittings(self.exam):
                for decision_id in marks.decisions(db, sitting)["decision_id"]:
                    self.authors.setdefault(decision_id, who)
        assert set(lines.loc[lines["id"] > before, "who"]) <= (set() if refused else {who})

    @rule(who=PEOPLE, which=ANY)
    def reload(self, who, which):
        with reading() as db:
            last_decision = marks.latest_id(db)
        now = standings.current(pick(exams.sittings(self.exam), which))
        self.screens[who] = now.sitting, now.rows, versions.latest(), last_decision

    @rule(who=PEOPLE, at=ANY, score=SCORES, kind=st.sampled_from([Kind.MARK, Kind.OVERRULE, Kind.ADJUDICATE]))
    def mark(self, who, at, score, kind):
        with self.acting(who, "mark") as (sitting, rows, _, seen):
            decisions.decide(sitting, [pick(rows["answer_id"].tolist(), at)], kind, score, who=who, seen=seen)

    @rule(who=PEOPLE)
    def undo(self, who):
        with self.acting(who, "undo") as (sitting, *_):
            if step := decisions.last_step(sitting, who):
                decisions.undo(sitting, step, who)

    @rule(who=PEOPLE, score=SCORES)
    def upload_workbook(self, who, score):
        with self.acting(who, "workbook") as (sitting, rows, *_):
            blank = workbooks.workbook(self.exam, open_desk(sitting, who))
            returned = marked_workbook.read(
                "marks.xlsx", filled_in(blank, dict.fromkeys(rows["response"], score))
            )
            workbook_marks.store(sitting, returned, workbooks.review(sitting, returned, who=who), who=who)

    @rule(who=PEOPLE)
    def upload_sitting(self, who):
        number = next(self.numbers)
        wrote = {f"N{number}": ["insulin", f"new {number}", "no"], f"M{number}": ["aspirin", "lv", ""]}
        with self.acting(who, "upload"):
            add_sitting(self.exam, cohort.csv_of(wrote), f"Resit {number}")

    @rule(who=PEOPLE, at=ANY, score=SCORES)
    def change_key(self, who, at, score):
        with self.acting(who, "key") as (_, rows, seen, _):
            row = rows.iloc[at % len(rows)]
            keys.set_entry(self.exam, row["item_id"], row["response"], score, seen=seen)

    @rule(who=PEOPLE, which=ANY)
    def remove_sitting(self, who, which):
        with self.acting(who, "remove"):
            exams.remove_sitting(pick(exams.sittings(self.exam)[::-1], which % 2))

    @rule(who=PEOPLE, at=ANY)
    def erase(self, who, at):
        with self.acting(who, "erase") as (_, rows, seen, _):
            erasures.erase_examinee(self.exam, pick(rows["examinee_id"].tolist(), at), seen=seen)

    @rule(who=PEOPLE, pass_mark=st.sampled_from([1.0, 2.0]))
    def set_pass_mark(self, who, pass_mark):
        with self.acting(who, "standard") as (sitting, _, seen, _):
            standings.change_standard(sitting, pass_mark=pass_mark, seen=seen)

    @rule(who=PEOPLE, finish_first=st.booleans())
    def release(self, who, finish_first):
        if finish_first:
            with self.acting(who, "finish") as (sitting, *_):
                rows = standings.current(sitting).rows
                decisions.decide(sitting, rows["answer_id"].tolist(), Kind.ADJUDICATE, 1.0, who=who)
                standings.change_standard(sitting, pass_mark=1.0)
                self.screens[who] = sitting, rows, versions.latest(), self.screens[who][3]
        with self.acting(who, "release") as (sitting, _, seen, _):
            assert releases.release(sitting, why="Results", waiver="Formative", seen=seen).who == who

    @rule(who=PEOPLE, page=st.sampled_from(PAGES))
    def open_page(self, who, page):
        """The address names the sitting that this person last saw, which may have gone."""
        self.monkeypatch.setattr(navigation, "HOME", page)
        app = AppTest.from_string("from app import main\nmain()", default_timeout=60)
        app.query_params.update(exam=str(self.exam.id), sitting=str(self.screens[who][0].id))
        app.run()
        assert not app.exception
        assert app.title
        self.happened.add("page")

    @invariant()
    def every_score_is_possible_and_every_mark_has_its_authors_name(self):
        for sitting in exams.sittings(self.exam):
            now = standings.current(sitting)
            assert (now.items["full_marks"] == FULL_MARKS).all()
            assert now.rows["score"].dropna().between(0, FULL_MARKS).all()
            decided = now.rows.dropna(subset="decision_id")
            assert list(decided["who"]) == [self.authors[decision] for decision in decided["decision_id"]]

    def teardown(self):
        for page in PAGES:
            self.open_page("First", page)


def test_no_page_fails_no_score_is_impossible_and_every_mark_has_the_right_name(
    tmp_path_factory, monkeypatch
):
    happened = set()
    monkeypatch.setattr(suggestions, "refresh", lambda *_: None)

    def afresh():
        monkeypatch.setenv("SECOND_MARKER_HOME", str(tmp_path_factory.mktemp("two-people")))
        return TwoPeople(monkeypatch, happened)

    # Shrinking would take minutes, and a run is short enough to read as it is.
    seeded = settings(
        derandomize=True,
        database=None,
        deadline=None,
        max_examples=5,
        stateful_step_count=30,
        phases=[Phase.generate],
    )
    run_state_machine_as_test(afresh, settings=seeded)
    assert happened >= {
        "mark",
        "mark refused",
        "undo",
        "workbook",
        "upload",
        "remove",
        "erase",
        "release",
        "page",
    }
