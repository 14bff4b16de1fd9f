"""What the pages show of a download, without a browser."""

import threading

import pytest
from streamlit.testing.v1 import AppTest

from grading.jobs import queue, resident
from grading.ui.common import navigation
from grading.workflow.exams import demo, exams
from grading.workflow.marking import suggestions
from tests.support.exams import UNMARKED, make_exam, wait_until
from tests.support.mock_hub import NAME, answering
from tests.support.mock_hub import hub as hub
from tests.ui.deck_stand_in import keys_of


@pytest.fixture
def open_page(hub, monkeypatch):
    monkeypatch.setenv("SECOND_MARKER_ENCODER", NAME)

    def opened(place):
        monkeypatch.setattr(navigation, "HOME", place)
        return AppTest.from_string("from app import main\nmain()", default_timeout=60).run()

    return opened


def words(app):
    assert not app.exception
    return " ".join(element.proto.body for element in app.get("html"))


def press(app, label):
    (button,) = (button for button in app.button if button.label == label)
    button.click().run()


def test_a_marker_sees_why_a_download_failed_and_the_progress_of_the_next(hub, open_page, monkeypatch):
    problems_while_advising = set()

    def advise(task, counts, **rest):
        problems_while_advising.add(suggestions.latest(sitting).problem)
        return dict.fromkeys(suggestions.NONE.rows.columns, [1.0] * len(counts)) | {
            "doubt": [""] * len(counts)
        }

    monkeypatch.setattr(resident, "call", advise)
    sitting = exams.sittings(make_exam(text=UNMARKED))[0]
    app = open_page(navigation.MARKING)
    assert "need a download" in words(app) and not hub.requests

    hub.fail(answering(429))
    press(app, "Download it")
    wait_until(lambda: not suggestions.latest(sitting).is_working)
    assert "too many requests" in words(app.run())
    assert len(hub.requests) == 1

    seen = threading.Event()
    hub.fail(lambda request: (seen.wait(), request.answer()), at="model.safetensors")
    try:
        press(app, "Try again")
        wait_until(lambda: hub.requests[-1].path.endswith("model.safetensors"))
        (bar,) = open_page(navigation.MARKING).get("progress")
        assert bar.proto.text.startswith("Downloading the encoder") and 0 < bar.proto.value < 100
    finally:
        seen.set()
    wait_until(lambda: not suggestions.latest(sitting).is_working)
    assert problems_while_advising == {""}
    assert "download" not in words(app.run()) and not app.get("progress")
    assert any(label.startswith("Accept the suggestion") for label in keys_of(app))


def test_jobs_that_one_download_stopped_share_a_message_and_are_tried_again_together(open_page, monkeypatch):
    monkeypatch.setattr(queue, "_start_worker", lambda job_id: None)
    demo.open_demo(demo.EARLIER_MARKS)
    for job in queue.active_jobs():
        queue.change(job.id, state=queue.State.FAILED, error="The hub is out of reach.")
    app = open_page(navigation.THRESHOLD)
    assert words(app).count("out of reach") == 1
    press(app, "Try again")
    assert [job.arguments["name"] for job in queue.active_jobs()] == list(demo.EARLIER_MARKS.models)
