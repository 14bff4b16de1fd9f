"""Marks that are given faster than they are saved, through a dropped connection and a reload."""

import re

from playwright.sync_api import expect

from grading.workflow.results import standings
from tests.support.exams import wait_until
from tests.ui.driving import go_to, settle
from tests.workflow import cohort
from tests.workflow.schemes import phrase_paper

PRESSES = 200
_READY = """() => document.querySelector('.sm-deck[data-ready="true"] .sm-response')?.textContent"""
_DOUBLE_PRESS = "key => [1, 2].map(() => document.body.dispatchEvent(new KeyboardEvent('keydown', { key })))"


class Connection:
    """Stands between the page and the test's own server, so that either direction can be made to lose messages."""

    def __init__(self, page):
        self.loses, self.socket = set(), None
        page.route_web_socket(re.compile("_stcore/stream"), self._join)

    def _join(self, socket):
        server, self.socket = socket.connect_to_server(), socket
        socket.on_message(lambda message: "marks" in self.loses or server.send(message))
        server.on_message(lambda message: "receipts" in self.loses or socket.send(message))


def mark_quickly(page, count, given):
    """Each key is pressed as soon as the card will take one."""
    for _ in range(count):
        text = page.wait_for_function(_READY, polling=10).json_value()
        given.append((text, len(given) % 2))
        page.keyboard.press(str(given[-1][1]))


def saved(sitting):
    texts = standings.current(sitting).rows.set_index("answer_id")["response"]
    made = cohort.made(sitting)
    return list(zip(made["answer_id"].map(texts), made["score"], strict=True))


def test_200_fast_presses_are_saved_once_and_in_order_through_a_dropped_connection_and_a_reload(page):
    _, sitting = cohort.unscored({f"N{number}": [f"answer {number}"] for number in range(PRESSES + 1)})
    connection, given, warned = Connection(page), [], []
    page.on("dialog", lambda dialog: (warned.append(dialog.type), dialog.accept()))
    page.goto("marking?group=false&suggest=false")
    mark_quickly(page, 60, given)
    settle(page)

    connection.loses = {"marks"}
    mark_quickly(page, 3, given)
    expect(page.get_by_text(f'Not saved yet: 0 for "{given[60][0]}"; 1 for')).to_be_visible()
    expect(page.get_by_role("alert").filter(has_text="3 decisions are not saved yet")).to_be_visible()
    assert saved(sitting) == given[:60]
    connection.loses = set()
    connection.socket.close()
    mark_quickly(page, 60, given)
    settle(page)

    # One is saved though the browser never hears so, and the server never hears of two more.
    connection.loses = {"receipts"}
    mark_quickly(page, 1, given)
    wait_until(lambda: page.wait_for_timeout(50) or saved(sitting) == given)
    connection.loses = {"marks", "receipts"}
    mark_quickly(page, 2, given)
    assert "answer" not in re.sub(
        r'"ticket":"[^"]*"', "", page.evaluate("sessionStorage['second-marker-unsaved']")
    )
    page.once("framenavigated", lambda _: connection.loses.clear())
    page.reload()
    assert warned == ["beforeunload"]
    mark_quickly(page, PRESSES - len(given), given)

    go_to(page, "Results")  # Leaving at once loses nothing.
    assert saved(sitting) == given
    assert len({text for text, _ in given}) == PRESSES
    page.reload()
    assert warned == ["beforeunload"]


def test_a_double_press_a_double_click_and_a_held_key_each_mark_one_card(page):
    _, sitting = cohort.unscored({f"N{number}": [f"answer {number}"] for number in range(6)})
    page.goto("marking?group=false&suggest=false")
    page.wait_for_function(_READY)
    page.evaluate(_DOUBLE_PRESS, "1")
    settle(page)
    page.get_by_role("button", name="Score 0").dblclick(delay=120)
    settle(page)
    for _ in range(2):
        page.keyboard.down("1")
        settle(page)
    assert [score for _, score in saved(sitting)] == [1, 0, 1]


def test_undos_that_come_faster_than_the_server_answers_each_take_back_one_step(page):
    _, sitting = cohort.unscored({f"N{number}": [f"answer {number}"] for number in range(6)})
    connection, given = Connection(page), []
    page.goto("marking?group=false&suggest=false")
    mark_quickly(page, 5, given)
    settle(page)
    connection.loses = {"marks"}
    for _ in range(3):
        page.wait_for_timeout(200)
        page.evaluate(_DOUBLE_PRESS, "u")
    expect(page.get_by_text("Not saved yet: Undo; then Undo; then Undo")).to_be_visible()
    connection.loses = set()
    assert page.wait_for_function(_READY).json_value() == given[2][0]
    assert saved(sitting) == given[:2]


def test_an_undone_score_comes_back_as_the_whole_response_and_not_as_its_phrase(page):
    phrase_paper.sat({"Causes": phrase_paper.WROTE["Causes"]})
    page.goto("marking?group=false&suggest=false")
    response = page.wait_for_function(_READY).json_value()
    expect(page.get_by_text("which point, or none?")).to_be_visible()
    page.keyboard.type("w1")
    expect(page.get_by_text("Last saved: 1 for")).to_be_visible()
    page.keyboard.press("u")
    expect(page.get_by_text("Took back 1 for")).to_be_visible()
    assert page.wait_for_function(_READY).json_value().startswith(response[:5])
    expect(page.get_by_role("button", name="Score 1")).to_be_visible()


def test_a_reload_asks_first_while_a_comment_is_half_typed(page):
    cohort.unscored({"A": ["one"]})
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    page.goto("marking?group=false&suggest=false")
    for count, opener in enumerate(["input[aria-label=Comment]", "[data-label='To the examinee']"], 1):
        page.wait_for_function(_READY)
        page.locator(opener).click()
        page.keyboard.type("half a")
        page.reload()
        assert asked == ["beforeunload"] * count
