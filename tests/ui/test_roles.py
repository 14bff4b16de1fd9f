"""Each page as each role meets it."""

import pytest
from streamlit.testing.v1 import AppTest
from streamlit.util import calc_hash

from grading.ui.common import navigation
from grading.workflow.access import rights
from grading.workflow.access.rights import Role
from grading.workflow.marking import suggestions
from grading.workflow.marking.tasks import Task
from grading.workflow.models import computer
from grading.workflow.office import team
from grading.workflow.results import result_tables
from tests.support.exams import make_exam
from tests.support.team import ADMINISTRATOR, CHIEF, IDENTITY, MARKER, RESPONSE, STRANGER, VIEWER
from tests.support.team import office as office
from tests.ui.deck_stand_in import click, keys_of

TITLES = [place.title for place in navigation.ALL]
MARKER_TABS = ["Mark", "Check", "Offline"]


@pytest.fixture(autouse=True)
def no_workers(monkeypatch):
    monkeypatch.setattr(suggestions, "refresh", lambda *_: None)
    monkeypatch.setattr(computer, "start_measuring", lambda _: None)


@pytest.fixture
def visit(monkeypatch):
    def visit(person, title, **query):
        monkeypatch.setattr(rights, "_identify", lambda: person)
        app = AppTest.from_string("from app import main\nmain()", default_timeout=60)
        # As a link does. switch_page would need a run first, and cannot name a closed page.
        app._page_hash = calc_hash(title.lower())
        app.query_params.update({name: str(value) for name, value in query.items()})
        return settled(app.run())

    return visit


def settled(app):
    assert not app.exception
    assert "sm-notice sm-error" not in words(app)
    return app


def words(app):
    """All that is sent to the browser."""
    tables = [table.value.to_csv() for table in app.dataframe]
    return " ".join([*(str(getattr(element, "proto", "")) for element in app.main), *tables])


def messages(app):
    return [element.proto.body for element in app.get("html") if "sm-text sm-notice" in element.proto.body]


def links(app):
    return {link.proto.page.title() for link in app.get("page_link")} - {""}


def press(app, label):
    return settled(click(app, label).run())


def test_the_menu_has_what_a_person_can_use():
    def menu():
        return [place.title for place in navigation.visible() if place.in_menu]

    first, second = make_exam(), make_exam("Second")
    team.add(first, MARKER.address, Role.MARKER)
    team.add(first, f"{VIEWER.address} {ADMINISTRATOR.address}", Role.VIEWER)
    team.add(second, ADMINISTRATOR.address, Role.ADMINISTRATOR)
    alone = [title for title in TITLES if title != "Summary"]
    assert menu() == alone
    for person, expected in [
        (CHIEF, alone),
        (ADMINISTRATOR, TITLES),
        (MARKER, ["Home", "Audit", "Marking"]),
        (VIEWER, ["Home", "Summary"]),
        (STRANGER, ["Home"]),
    ]:
        with rights.acting_as(person):
            assert menu() == expected


def test_a_link_to_any_other_page_gives_one_message(office, visit):
    for person, allowed, expected in [
        (MARKER, ["Home", "Audit", "Marking"], "Your role does not include this page"),
        (VIEWER, ["Home", "Summary"], "Your role does not include this page"),
        (STRANGER, [], "to add stranger@example.org"),
    ]:
        for title in set(TITLES) - set(allowed):
            app = visit(person, title, exam=office.exam.id)
            (message,) = messages(app)
            assert expected in message
            assert not (app.button or app.selectbox or app.tabs or "Finals" in words(app))


def test_a_link_to_an_exam_with_a_lesser_role_or_none_gives_one_message(office, visit):
    third = make_exam("Third")
    team.add(third, ADMINISTRATOR.address, Role.VIEWER)
    for title in set(TITLES) - {"Home", "Summary"}:
        for exam, expected in [(office.other, "no role in this exam"), (third, "You are a viewer")]:
            (message,) = messages(visit(ADMINISTRATOR, title, exam=exam.id))
            assert expected in message
    assert visit(ADMINISTRATOR, "Results").selectbox("choose-exam").options == ["Exam: Finals"]


def test_an_administrator_has_every_page_but_starts_no_exam(office, visit):
    for title in TITLES:
        app = visit(ADMINISTRATOR, title)
        assert "Finals" in words(app)
        assert "Someone else" not in words(app)
        assert "Start a new exam" not in words(app)
    assert "Examinee ZQ3" in words(visit(ADMINISTRATOR, "Audit"))
    assert "Only a site administrator" in words(visit(ADMINISTRATOR, "Responses", new=1))
    assert "Only a site administrator" in words(visit(ADMINISTRATOR, "Models", tab="Load"))
    assert "Start a new exam" in words(visit(CHIEF, "Home"))


def test_only_a_site_administrator_is_offered_any_encoder_and_the_choice_of_device(office, visit):
    for person in (CHIEF, ADMINISTRATOR):
        train = visit(person, "Models", exam=office.exam.id, tab="Train")
        for app in (train, visit(person, "Studies", exam=office.exam.id)):
            (encoders,) = [box.options for box in app.selectbox if box.label == "Encoder"]
            assert any("a folder" in option for option in encoders) == person.runs_site
        assert train.toggle("processor-only").disabled != person.runs_site


def test_a_marker_sees_no_identity_and_no_way_to_a_closed_page(office, visit):
    released = {"sitting": office.released.id, "examinee": "ZQ999"}
    for title, query in [
        *(("Marking", {"task": tab}) for tab in MARKER_TABS),
        ("Marking", released | {"task": Task.ADJUDICATE}),
        ("Audit", released | {"view": "Map of this item", "text": "zodd"}),
        ("Audit", released | {"view": "Suspect marks", "text": "aorta"}),
    ]:
        app = visit(MARKER, title, **query)
        assert IDENTITY.findall(words(app)) == []
        assert links(app) <= {"Audit", "Marking"}
        assert not {"Your name", "Examinee"} & {box.label for box in app.text_input}
    assert "See [examinee]" in words(app)
    assert links(visit(MARKER, "Home")) == {"Marking"}
    assert {tab.label for tab in visit(MARKER, "Marking", task="Answer key").tabs} == set(MARKER_TABS)


def test_a_marker_marks_and_audits_under_their_own_address(office, visit):
    press(visit(MARKER, "Marking"), "Score 1")
    press(visit(MARKER, "Audit", text="aspirin"), "Agree (0)")
    with rights.acting_as(CHIEF):
        lines = result_tables.history_table(office.exam.id, most=2)
    assert lines[["who", "action"]].to_numpy().tolist() == [
        [MARKER.address, "agree"],
        [MARKER.address, "mark"],
    ]


def test_a_marker_is_told_who_can_start_what_has_not_started(visit):
    exam = make_exam()
    team.add(exam, MARKER.address, Role.MARKER)
    app = visit(MARKER, "Marking", task=Task.BLIND_CHECK)
    assert "Once an administrator has drawn a sample" in messages(app)[-1]
    assert not app.button and not keys_of(app)


def test_a_viewer_sees_figures_only(office, visit):
    app = visit(VIEWER, "Summary", sitting=office.released.id)
    assert "results of release 2" in words(app)
    assert "Of 12 examinees: 8 pass, 4 fail" in words(app)
    items = visit(VIEWER, "Summary", sitting=office.released.id, tab="Items")
    assert items.dataframe[0].value["Difficulty"].tolist() == ["66.7%", "58.3%"]
    assert RESPONSE.findall(words(app)) == IDENTITY.findall(words(app)) == []
    assert "not released" in words(settled(app.toggle("since").set_value(True).run()))
    assert links(visit(VIEWER, "Home")) == {"Summary"}


def test_an_administrator_adds_changes_and_removes_people(visit, monkeypatch):
    exam = make_exam()
    app = visit(CHIEF, "Office", view="Team")
    app.text_input[0].set_value("nobody")
    assert "is not an email address" in words(app.button[0].click().run())
    app.text_input[0].set_value("Marker@example.org")
    press(app, "Add")
    assert team.members(exam) == {MARKER.address: Role.MARKER}
    settled(app.selectbox[-1].set_value(Role.VIEWER).run())
    assert team.members(exam) == {MARKER.address: Role.VIEWER}
    press(app, "Remove")
    assert team.members(exam) == {}
    monkeypatch.setattr(rights, "_identify", None)
    assert "Nobody signs in here" in words(app.run())


def test_a_role_that_changed_behind_an_open_page_is_neither_changed_nor_removed_from_it(visit):
    exam = make_exam()
    team.add(exam, MARKER.address, Role.MARKER)
    for theirs, act in [
        (Role.ADMINISTRATOR, lambda app: app.selectbox[-1].set_value(Role.VIEWER)),
        (Role.VIEWER, lambda app: next(b for b in app.button if b.label == "Remove").click()),
    ]:
        app = visit(CHIEF, "Office", view="Team")
        team.set_role(exam, MARKER.address, theirs)
        (message,) = messages(act(app).run())
        assert "Nothing was saved" in message and f"to {theirs}" in message
        assert team.members(exam) == {MARKER.address: theirs} == {MARKER.address: app.selectbox[-1].value}
