"""What each role can call, and what it gets back."""

import ast
import importlib
import inspect
import io
from concurrent.futures import ThreadPoolExecutor

import openpyxl
import pytest

from grading.common.errors import UserError
from grading.common.paths import APP_FOLDER
from grading.files.reading import marked_workbook
from grading.jobs import queue, resident
from grading.store.database import schema
from grading.store.database.transactions import insert_row, writing
from grading.store.marks import Kind
from grading.workflow.access import rights
from grading.workflow.access.rights import Role, needs
from grading.workflow.exams import background_jobs, exams
from grading.workflow.marking import (
    audit,
    blind_check,
    dealing,
    decisions,
    second_marking,
    suggestions,
    tickets,
    workbook_marks,
    workbooks,
)
from grading.workflow.marking.desk import open_desk
from grading.workflow.marking.tasks import Task
from grading.workflow.models import training
from grading.workflow.office import team
from grading.workflow.policies import thresholds, weak_spots
from grading.workflow.results import board, result_tables, scores, standings, summary
from grading.workflow.schemes import drafts
from tests.support import keys
from tests.support.exams import UNMARKED, add_sitting, make_exam, wait_until
from tests.support.team import (
    ADMINISTRATOR,
    CHIEF,
    IDENTITY,
    MARKER,
    RESPONSE,
    STRANGER,
    VIEWER,
    answer,
    everything_in,
)
from tests.support.team import office as office
from tests.support.workbooks import filled_in

FOR_EVERY_ROLE = {"background_jobs.jobs_to_show", "exams.overview", "exams.questions", "exams.sittings"}
FOR_VIEWERS = FOR_EVERY_ROLE | {"summary.of", "summary.report"}
FOR_MARKERS = FOR_EVERY_ROLE | {
    *("suggestions.download_notice", "suggestions.latest", "suggestions.refresh", "suggestions.warm_up"),
    *("judging.download_notice", "judging.resume", "judging.why_stalled"),
    *("blind_check.comparisons", "blind_check.holds_up_release", "blind_check.was_withdrawn"),
    *("decisions.last_step", "decisions.score_choices", "decisions.colleagues_scores"),
    *("desk.open_desk", "workbooks.review", "workbooks.workbook", "phrases.decide", "parts.now"),
    *("dealing.take_card", "dealing.reserve_cards", "dealing.take_sheet", "tickets.seal", "pictures.of_item"),
    *("synonyms.offer", "synonyms.confirm", "synonyms.withdraw", "audit.evidence"),
    *("workbook_marks.store", "workbook_marks.take_back", "weak_spots.suspect_marks", "scores.for_audit"),
    *("next_steps.next_step", "releases.is_released", "scores.newest_model", "second_marking.agreement"),
}
REFUSED = "You have no role|You are a \\w+ in this exam|Your role does not|Only a site admin|not signed in"


def called_by_pages():
    """Each workflow function that a page or widget names, as "module.function"."""
    names = set()
    for file in [*APP_FOLDER.glob("pages/*.py"), *APP_FOLDER.glob("grading/ui/**/*.py")]:
        nodes = list(ast.walk(ast.parse(file.read_text(encoding="utf-8"))))
        imported = {
            alias.asname or alias.name: f"{node.module}.{alias.name}".removeprefix("grading.workflow.")
            for node in nodes
            if isinstance(node, ast.ImportFrom) and node.module.startswith("grading.workflow")
            for alias in node.names
        }
        names |= set(imported.values())
        names |= {
            f"{imported[node.value.id]}.{node.attr}"
            for node in nodes
            if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in imported
        }
    parts = [
        name.split(".") for name in names if name.count(".") == 2 and not name.startswith("access.rights.")
    ]
    found = {
        f"{m}.{f}": getattr(importlib.import_module(f"grading.workflow.{p}.{m}"), f) for p, m, f in parts
    }
    return {name: each for name, each in found.items() if callable(each) and not inspect.isclass(each)}


def is_guarded(function):
    return function.__code__ is exams.sittings.__code__


def test_every_function_that_a_page_calls_has_a_rule():
    called = called_by_pages()
    assert {"desk.open_desk", "releases.release", "background_jobs.cancel"} <= called.keys()
    assert [name for name, function in called.items() if not hasattr(function, "has_rule")] == []


def test_a_function_that_is_open_to_all_opens_the_database_only_if_it_asks_for_rights():
    unguarded = {n: inspect.unwrap(f) for n, f in called_by_pages().items() if not is_guarded(f)}
    names = {name: set(function.__code__.co_names) for name, function in unguarded.items()}
    assert [
        n for n, used in names.items() if used & {"reading", "writing", "queue"} and "rights" not in used
    ] == []


def test_whatever_is_not_listed_for_a_role_is_refused(office):
    now = standings.current(office.open)
    records = {
        "Exam": office.exam,
        "Draft": drafts.current(office.exam),
        "Sitting": office.open,
        "Standings": now,
        "Scores": scores.current(office.open),
        "Desk": open_desk(office.open, "Staff"),
        "ModelRecord": now.policy.model,
        "Sequence": [now.policy.model],
        "Policy": now.policy,
        "Study": now.policy.model,
        "Job": now.policy.model,
        "Ticket": tickets.blank(office.open, "Staff"),
    }
    guarded = {name: f for name, f in called_by_pages().items() if is_guarded(f)}
    assert guarded.keys() > FOR_MARKERS | FOR_VIEWERS
    for person, allowed in [(MARKER, FOR_MARKERS), (VIEWER, FOR_VIEWERS), (STRANGER, set()), (None, set())]:
        for name in guarded.keys() - allowed:
            arguments = {
                p.name: office.exam.id
                if p.name == "exam_id"
                else records.get(getattr(p.annotation, "__name__", ""))
                for p in inspect.signature(guarded[name]).parameters.values()
                if p.kind != p.VAR_KEYWORD
            }
            with rights.acting_as(person), pytest.raises(UserError, match=REFUSED):
                guarded[name](**arguments)
                pytest.fail(f"{person} may call {name}")


def test_a_role_holds_in_one_exam_only(office):
    theirs = exams.sittings(office.other)[0]
    with rights.acting_as(ADMINISTRATOR):
        assert exams.all_exams() == [office.exam]
        assert IDENTITY.search(everything_in(standings.current(office.open)))
        with pytest.raises(UserError, match="no role in this exam"):
            standings.current(theirs)
        with pytest.raises(UserError, match="no role in this exam"):
            workbooks.workbook(office.other, open_desk(office.open, ""))
        with pytest.raises(UserError, match="Only a site administrator"):
            make_exam("Mine")
    with rights.acting_as(STRANGER):
        assert exams.all_exams() == []
    with rights.acting_as(CHIEF):
        assert make_exam("Mine") == exams.all_exams()[0]
        assert len(exams.all_exams()) == 3


def test_nothing_that_a_marker_gets_names_an_examinee(office):
    def seen_in(sitting):
        desk, scored = open_desk(sitting, "Staff"), scores.for_audit(sitting)
        cards = audit.cards(scored, audit.Filter())
        waiting = {task: desk.waiting(task) for task in Task}
        return [
            *(desk, desk.check, desk.now.unchecked, waiting, scored, cards),
            *(dealing.take_card(desk, rows, suggestions.NONE) for task, rows in waiting.items()),
            *(blind_check.comparisons(desk.now), second_marking.agreement(desk.now)),
            *(audit.evidence(scored, cards["answer_id"][0]), weak_spots.suspect_marks(scored.model)),
        ]

    def seen():
        held = exams.sittings(office.exam)
        return everything_in([held, keys.key(office.exam), exams.overview(office.exam), *map(seen_in, held)])

    # The administrator goes first and last, so that neither could be given what was cached for the other.
    with rights.acting_as(ADMINISTRATOR):
        assert set(IDENTITY.findall(seen())) >= {"ZQ1", "ZQ2", "ZQ3", "zq2", "Zgrounds", "2031-"}
    with rights.acting_as(MARKER):
        marker = seen()
        assert audit.cards(scores.for_audit(office.open), audit.Filter(examinee="ZQ300")).empty
        book = openpyxl.load_workbook(io.BytesIO(workbooks.workbook(office.exam, open_desk(office.open, ""))))
    with rights.acting_as(ADMINISTRATOR):
        assert scores.for_audit(office.open).rows["examinee_id"][0] == "ZQ300"
    cells = everything_in([list(sheet.values) for sheet in book])
    assert IDENTITY.findall(marker + cells) == []
    assert "As [examinee] asked" in marker
    assert "zodd two" in cells


def test_pseudonyms_change_neither_the_work_nor_the_figures(office):
    def work(sitting):
        desk = open_desk(sitting, MARKER.address)
        compared = [
            (each.source, each.agreed.count, each.agreed.total) for each in blind_check.comparisons(desk.now)
        ]
        return everything_in([[desk.waiting(task) for task in Task], compared])

    with rights.acting_as(ADMINISTRATOR):
        thresholds.apply_policy(standings.current(office.open).policy, [office.marked.id])
    for sitting in (office.marked, office.open):
        with rights.acting_as(MARKER):
            marker = work(sitting)
        assert marker == work(sitting)
    assert "of 4 examinees that the model did not train on" in work(office.marked)


def test_a_viewer_gets_figures_and_no_text(office):
    whole = board.report(standings.current(office.released)).decode()
    with rights.acting_as(VIEWER):
        views = [summary.of(office.released, released=released) for released in (True, False)]
        reports = [summary.report(office.released, released=each).decode() for each in (True, False)]
        shown = everything_in([views, reports, exams.sittings(office.exam)])
    assert RESPONSE.search(whole)
    assert RESPONSE.findall(shown) == IDENTITY.findall(shown) == []
    released, now = views
    assert (released.release, now.release) == (2, None)
    assert released.results.outcomes == {"pass": 8, "fail": 4}
    assert {bar.start: bar.count for bar in released.results.chart.bars} == {0: 4, 1: 1, 2: 7}
    assert released.held_out.examinees == 4


def test_a_viewer_gets_no_results_of_a_handful_of_examinees():
    exam = make_exam()
    sitting = add_sitting(exam, UNMARKED)
    team.add(exam, VIEWER.address, Role.VIEWER)
    with rights.acting_as(VIEWER):
        assert summary.of(sitting, released=False).results is None
        assert summary.of(exams.sittings(exam)[0], released=False).results
        with pytest.raises(UserError, match="give away"):
            summary.report(sitting, released=False)


def test_the_history_names_whoever_signed_in_whatever_name_is_passed(office):
    sitting, odd = office.open, answer(office.open, "zodd two")
    with rights.acting_as(MARKER):
        decisions.decide(sitting, [odd], Kind.MARK, 1, who="Staff")
        decisions.undo(sitting, decisions.last_step(sitting, "Staff"), "Staff")
        book = workbooks.workbook(office.exam, open_desk(sitting, "Staff"))
        returned = marked_workbook.read("marks.xlsx", filled_in(book, {"zodd two": 0}, name="Staff"))
        workbook_marks.store(sitting, returned, workbooks.review(sitting, returned, who="Staff"), who="Staff")
    lines = result_tables.history_table(office.exam.id, most=3)
    assert lines[["who", "action"]].to_numpy().tolist() == [
        [MARKER.address, a] for a in ("mark", "undo", "mark")
    ]

    team.add(office.exam, STRANGER.address, Role.MARKER)
    (stored,) = workbook_marks.stored(open_desk(sitting, "").made)
    with rights.acting_as(STRANGER), pytest.raises(UserError, match="someone else's"):
        workbook_marks.take_back(sitting, stored, who=MARKER.address)
    team.add(office.other, VIEWER.address, Role.MARKER)
    team.set_role(office.exam, VIEWER.address, None)
    with rights.acting_as(VIEWER), pytest.raises(UserError, match="an exam in which you have no role"):
        workbooks.review(exams.sittings(office.other)[0], returned, who="")
    with rights.acting_as(MARKER):
        workbook_marks.take_back(sitting, stored, who="")
        assert workbook_marks.stored(open_desk(sitting, "").made) == []


@pytest.fixture
def small(home):
    exam = make_exam()
    team.add(exam, MARKER.address, Role.MARKER)
    team.add(exam, ADMINISTRATOR.address, Role.ADMINISTRATOR)
    return exam


def test_a_thread_with_no_person_gets_nothing_unless_it_is_bound(small, monkeypatch):
    monkeypatch.setattr(rights, "_identify", lambda: None)
    with rights.acting_as(MARKER), ThreadPoolExecutor(1) as pool:
        download = rights.bound(lambda: exams.questions(small))
        assert list(pool.submit(download).result()) == ["Q1", "Q2"]
        assert pool.submit(exams.all_exams).result() == []
        with pytest.raises(UserError, match="not signed in"):
            pool.submit(exams.questions, small).result()


def test_what_was_opened_before_a_role_was_taken_away_stops_working(small):
    with rights.acting_as(MARKER):
        desk, download = open_desk(exams.sittings(small)[0], ""), rights.bound(lambda: keys.key(small))
    team.set_role(small, MARKER.address, None)
    with pytest.raises(UserError, match="no role"):
        download()
    with rights.acting_as(MARKER), pytest.raises(UserError, match="no role"):
        dealing.take_card(desk, desk.waiting(Task.MARK), suggestions.NONE)


def test_checks_resume_after_a_call_that_fails(small):
    @needs(Role.MARKER)
    def fails(exam):
        training.trained_models(exam)
        raise KeyError

    with rights.acting_as(MARKER):
        with pytest.raises(KeyError):
            fails(small)
        with pytest.raises(UserError, match="You are a marker"):
            training.trained_models(small)


def test_suggestions_are_worked_out_for_a_marker_in_a_thread_with_no_person(small, monkeypatch, tmp_path):
    monkeypatch.setenv("SECOND_MARKER_ENCODER", str(tmp_path))
    sitting = exams.sittings(small)[0]
    monkeypatch.setattr(rights, "_identify", lambda: None)
    advice = dict.fromkeys(suggestions.NONE.rows.columns, 1.0) | {"doubt": ""}
    monkeypatch.setattr(resident, "call", lambda _, **arguments: advice)
    with rights.acting_as(MARKER):
        suggestions.refresh(sitting)
        wait_until(lambda: not suggestions.latest(sitting).is_working)
        assert suggestions.latest(sitting).problem == ""
        assert len(suggestions.latest(sitting).rows)


def test_only_administrators_see_and_dismiss_jobs(small):
    with writing() as db:
        job_id = insert_row(
            db, schema.jobs, exam_id=small.id, title="", task="", arguments={}, state="failed"
        )
    with rights.acting_as(MARKER):
        assert background_jobs.jobs_to_show(small.id) == []
        for action in (background_jobs.cancel, background_jobs.dismiss):
            with pytest.raises(UserError, match="You are a marker"):
                action(job_id)
    with rights.acting_as(ADMINISTRATOR):
        assert len(background_jobs.jobs_to_show(small.id)) == 1
        background_jobs.dismiss(job_id)
    assert queue.get(job_id).dismissed


def test_changes_to_a_team_are_whole_and_logged(small):
    with rights.acting_as(ADMINISTRATOR):
        for typed, problem in [(" ", "no address"), ("a@example.org, Jo", '"jo" is not an email')]:
            with pytest.raises(UserError, match=problem):
                team.add(small, typed, Role.VIEWER)
        with pytest.raises(UserError, match="your own role"):
            team.set_role(small, ADMINISTRATOR.address, Role.VIEWER)
        team.add(small, " Viewer@Example.org; viewer@example.org,viewer@example.org", Role.VIEWER)
        team.set_role(small, MARKER.address, Role.VIEWER)
        team.set_role(small, VIEWER.address, Role.VIEWER)
        team.set_role(small, MARKER.address, None)
        assert team.members(small) == {ADMINISTRATOR.address: Role.ADMINISTRATOR, VIEWER.address: Role.VIEWER}
    lines = result_tables.history_table(small.id).query("who == @ADMINISTRATOR.address")
    assert lines["detail"].tolist() == [
        "marker@example.org: viewer to no role",
        "marker@example.org: marker to viewer",
        "viewer@example.org: no role to viewer",
    ]


def test_adding_people_changes_nobodys_role(small):
    before = team.members(small)
    with pytest.raises(UserError, match=r"already has administrator@example.org \(administrator\)"):
        team.add(small, f"new@example.org {ADMINISTRATOR.address}", Role.MARKER)
    assert team.members(small) == before
    team.add(small, f"new@example.org {MARKER.address}", Role.MARKER)
    assert team.members(small) == before | {"new@example.org": Role.MARKER}
