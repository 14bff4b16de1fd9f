import pandas as pd
import pytest

from grading.jobs import queue
from grading.marking import item_advice
from grading.store.marks import Kind
from grading.workflow.marking import blind_check, decisions, suggestions, takeover
from grading.workflow.marking.desk import open_desk
from grading.workflow.marking.tasks import Task
from grading.workflow.results import releases, standings
from tests.support import keys
from tests.support.exams import store_result, wait_until
from tests.support.varied import RIGHT, UNSAFE, WRONG
from tests.workflow import cohort

MARKED = dict.fromkeys(RIGHT[::3], 1) | dict.fromkeys(WRONG[::3], 0)


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch, tiny_encoder, tmp_path):
    monkeypatch.setenv("SECOND_MARKER_ENCODER", str(tiny_encoder))
    monkeypatch.setattr(suggestions.resident, "call", lambda _, **arguments: item_advice.advise(**arguments))

    def run_job(exam_id, title, task, arguments):
        finish = takeover.score_the_rest(tmp_path, lambda *_: None, **arguments)
        store_result(finish)

    monkeypatch.setattr(queue, "submit", run_job)


def sitting_with(marks, critical=False):
    texts = [*RIGHT, *WRONG, *UNSAFE, "", "liberty"]
    exam, sitting = cohort.unscored({f"E{number}": [text] for number, text in enumerate(texts)})
    scheme = {
        "item_id": "Q1",
        "response": ["liberty", "poison"],
        "score": [1.0, 0.0],
        "critical": [False, critical],
    }
    keys.replace_key(exam, pd.DataFrame(scheme))
    rows = standings.current(sitting).rows
    for score in set(marks.values()):
        ids = rows.loc[rows["response"].map(marks) == score, "answer_id"].tolist()
        decisions.decide(sitting, ids, Kind.MARK, score, who="First")
    return sitting


def offer_for(sitting):
    suggestions.refresh(sitting)
    wait_until(lambda: not suggestions.is_working(sitting), seconds=60)
    return takeover.offer(standings.current(sitting), suggestions.latest(sitting))


def waiting(sitting):
    return set(open_desk(sitting, "First").waiting(Task.MARK)["response"])


def is_blocked(sitting):
    return releases.Rule.BLIND_CHECK in {each.rule for each in releases.obstacles(standings.current(sitting))}


def test_it_scores_what_the_preview_showed_and_can_be_undone():
    sitting = sitting_with(MARKED)
    before, offered = waiting(sitting), offer_for(sitting)
    promised = offered.answers.set_index("response")["score"].to_dict()
    assert set(promised.values()) == {0, 1}
    assert promised == {text: float(text in RIGHT) for text in promised}

    takeover.start(standings.current(sitting), offered)
    now = standings.current(sitting)
    assert blind_check.drawn_from(now).set_index("response")["score"].to_dict() == promised
    assert set(blind_check.check_of(now).waiting["response"]) == set(promised)
    assert len(waiting(sitting)) == offered.left
    assert set(UNSAFE) <= waiting(sitting)
    assert is_blocked(sitting)
    assert offer_for(sitting) is None

    takeover.give_back(sitting)
    assert (waiting(sitting), is_blocked(sitting), blind_check.was_withdrawn(sitting)) == (
        before,
        False,
        False,
    )


def test_a_failed_blind_check_gives_the_rest_back_to_people():
    sitting = sitting_with(MARKED)
    before = waiting(sitting)
    takeover.start(standings.current(sitting), offer_for(sitting))
    checked = blind_check.check_of(standings.current(sitting)).waiting.head(4)
    for row in checked.itertuples():
        assert not blind_check.was_withdrawn(sitting)
        decisions.decide(sitting, [row.answer_id], Kind.CHECK, 1 - row.machine, who="First")
    assert blind_check.was_withdrawn(sitting)
    assert waiting(sitting) == before - set(checked["response"])


@pytest.mark.parametrize(
    ("marks", "critical"),
    [
        (dict(list(MARKED.items())[::5]), False),
        ({text: number % 2 for number, text in enumerate(MARKED)}, False),
        (MARKED, True),
    ],
    ids=["few marks", "marks that it cannot learn", "a dangerous answer"],
)
def test_there_is_no_offer_with(marks, critical):
    assert offer_for(sitting_with(marks, critical)) is None
