"""An exam at every stage at once, with one person in each role, and secrets that are easy to search for."""

import re
import shutil
from dataclasses import dataclass, fields, is_dataclass
from functools import cache

import pandas as pd
import pytest

from grading.policy.thresholds import Thresholds
from grading.store.exams import Exam, Sitting
from grading.store.marks import Kind
from grading.workflow.access.rights import Person, Role
from grading.workflow.exams import exams
from grading.workflow.marking import blind_check, decisions, tickets
from grading.workflow.office import team
from grading.workflow.policies import thresholds
from grading.workflow.results import appeals, releases, standings
from tests.support.exams import add_sitting, make_exam, marked_csv, train_here

CHIEF = Person("chief@example.org", "Chief", runs_site=True)
ADMINISTRATOR = Person("administrator@example.org", "Administrator", runs_site=False)
MARKER = Person("marker@example.org", "Marker", runs_site=False)
VIEWER = Person("viewer@example.org", "Viewer", runs_site=False)
STRANGER = Person("stranger@example.org", "Stranger", runs_site=False)

IDENTITY = re.compile(r"ZQ[123](?=\d\d)|Zname|Zgrounds|2031-", re.IGNORECASE)
"""An identifier, a personal column, the grounds of an appeal, or a time of submission."""
RESPONSE = re.compile("insulin|aspirin|ventricle|aorta|zodd", re.IGNORECASE)

_WROTE = [("insulin", "left ventricle")] * 6 + [("aspirin", "aorta")] * 4 + [("insulin", "zodd one")] * 2
_HEADER = "examinee_id,item_id,response,submitted_at,surname\n"


@dataclass(frozen=True)
class Office:
    exam: Exam
    marked: Sitting
    released: Sitting
    open: Sitting
    other: Exam
    """In which nobody has a role."""


@cache
def _built(folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SECOND_MARKER_HOME", str(folder))
        return set_up_office()


@pytest.fixture
def office(home, tmp_path_factory):
    """Built once, and copied into each test's own data folder."""
    folder = tmp_path_factory.getbasetemp() / "office"
    built = _built(folder)
    shutil.copytree(folder, home, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*-shm"))
    return built


def set_up_office():
    other = make_exam("Someone else's")
    exam = make_exam(text=marked_csv().replace("\nE", "\nZQ1"))
    for person, role in [(ADMINISTRATOR, Role.ADMINISTRATOR), (MARKER, Role.MARKER), (VIEWER, Role.VIEWER)]:
        team.add(exam, person.address, role)
    done = add_sitting(exam, _sat(2), "Released")
    repeat = "ZQ300,Q1,zodd again,2031-01-02 10:00,Zname0\n"
    under_way = add_sitting(exam, _sat(3).replace("zodd one", "zodd two") + repeat, "Open")
    thresholds.save_policy(train_here(exam, None, "exact"), Thresholds(1), [done.id, under_way.id], "Staff")
    for sitting in (done, under_way):
        standings.change_standard(sitting, pass_mark=1, second_share=1)

    decisions.decide(done, [answer(done, "zodd one")], Kind.MARK, 0, who="Staff", why="As ZQ210 asked")
    release = releases.release(done, waiver="Formative")
    appealed = standings.current(done).rows.query("response == 'zodd one'").iloc[0]
    appeals.decide(done, release, int(appealed["response_id"]), 1, why="Zgrounds: zodd one is right")
    decisions.decide(done, [answer(done, "zodd one")], Kind.FLAG, None, who="Staff")
    decisions.decide(done, [answer(done, "aorta")], Kind.OVERRULE, 0.5, who="Staff", why="See zq207")
    blind_check.draw(under_way, 0.1)
    # Every copy gets the same key, since cards that were dealt from one copy are kept for the next.
    tickets.seal(tickets.blank(under_way, "Staff"))
    return Office(exam, *exams.sittings(exam), other)


def answer(sitting, response):
    rows = standings.current(sitting).rows
    return int(rows.loc[rows["response"] == response, "answer_id"].iloc[0])


def everything_in(value):
    """As text, however deep it lies."""
    if isinstance(value, pd.DataFrame | pd.Series):
        return value.to_csv()
    if is_dataclass(value):
        return everything_in([getattr(value, field.name) for field in fields(value)])
    if isinstance(value, dict):
        return everything_in(list(value.items()))
    if isinstance(value, list | tuple):
        return " ".join(map(everything_in, value))
    return str(value)


def _sat(year):
    return _HEADER + "".join(
        f"ZQ{year}{number:02},Q{item},{text},2031-01-01 10:{number:02},Zname{number}\n"
        for number, texts in enumerate(_WROTE)
        for item, text in enumerate(texts, 1)
    )
