import csv
import io
import re

from playwright.sync_api import expect

from grading import files
from grading.workflow.exams import exams
from grading.workflow.results import releases, result_tables, standings
from tests.support import keys
from tests.support.exams import make_exam, wait_until
from tests.ui.driving import download_results, go_to, open_tab, press, settle
from tests.ui.serving import window
from tests.workflow import cohort

ANSWERS = {
    "Ann": ["insulin", "left ventricle"],
    "Ben": ["Insulin", "left ventricle"],
    "Cas": ["insulin", "aorta"],
    "Dev": ["aspirin", "the pump on the left"],
}
RESPONSES = "examinee_id,item_id,response\n" + "".join(
    f"{who},Q{number},{text}\n" for who, texts in ANSWERS.items() for number, text in enumerate(texts, 1)
)
KEY = "item_id,response,score\nQ1,glargine,1\nQ1,aspirin,0\nQ2,left ventricle,1\n"
MARKS = {"insulin": "1", "aspirin": "0", "left ventricle": "1", "aorta": "0", "the pump on the left": "0"}


def type_key(page, key):
    page.keyboard.press(key)
    settle(page)


def mark_all(page):
    card, marked = page.locator(".sm-answers .sm-response"), []
    expect(card.first).to_be_visible()
    while card.count():
        assert not any(who in page.get_by_test_id("stMain").inner_text() for who in ["Ben", "Cas", "Dev"])
        if card.count() > 1:
            type_key(page, "Shift+2")
            continue
        marked.append(card.inner_text())
        type_key(page, MARKS[marked[-1]])
    return marked


def test_from_the_keyboard_to_a_release_an_appeal_and_another(page):
    exam = make_exam(text=RESPONSES)
    keys.replace_key(exam, files.understand_key(files.read_table("key.csv", KEY.encode())))
    page.goto("marking?group=false")
    card = page.locator(".sm-answers .sm-response").first
    expect(card).to_have_text("insulin")
    settle(page)
    type_key(page, "m")
    page.keyboard.type("*any* spelling")
    type_key(page, "Enter")
    expect(page.get_by_text("*any* spelling")).to_be_visible()
    type_key(page, "s")
    expect(card).not_to_have_text("insulin")
    settle(page)
    type_key(page, "u")
    expect(card).to_have_text("insulin")
    settle(page)
    type_key(page, "0")
    expect(page.get_by_text('Last saved: 0 for "insulin"')).to_be_visible()
    settle(page)
    type_key(page, "u")
    expect(card).to_have_text("insulin")
    page.reload()
    expect(card).to_have_text("insulin")
    settle(page)
    type_key(page, "f")
    open_tab(page, "Check")
    assert mark_all(page) == ["insulin"]
    open_tab(page, "Mark")
    assert sorted(mark_all(page)) == ["aorta", "the pump on the left"]
    for tab in page.get_by_role("tab", selected=False).all():
        expect(tab).to_have_css("box-shadow", "none")

    go_to(page, "Results")
    open_tab(page, "Pass mark and items")
    page.get_by_label("Pass mark", exact=True).fill("1")
    type_key(page, "Enter")
    page.get_by_label("Reason for the change").fill("Set by the board")
    press(page, "Apply the change")
    open_tab(page, "Release")
    press(page, "Release the results")
    expect(page.get_by_text("Release 1 is made")).to_be_visible()

    open_tab(page, "Appeal")
    page.get_by_label("Examinee", exact=True).fill("dev")
    type_key(page, "Enter")
    page.get_by_role("combobox", name="Response").click()
    page.get_by_role("option", name="the pump").click()
    settle(page)
    expect(page.get_by_role("button", name="Change the mark")).to_be_in_viewport(ratio=1)
    page.get_by_label("New score").fill("1")
    page.get_by_label("Why the mark changes").fill("It names the chamber")
    press(page, "Change the mark and release again")
    expect(page.get_by_text("From release 1 to release 2")).to_be_visible()

    open_tab(page, "Release")
    totals = csv.DictReader(io.StringIO(download_results(page, "Totals by examinee").decode("utf-8-sig")))
    assert [float(row["total"]) for row in totals] == [2, 2, 1, 1]
    (sitting,) = exams.sittings(exams.all_exams()[0])
    outcomes = [
        standings.released(sitting, r).totals["result"].iloc[-1] for r in releases.all_releases(sitting)
    ]
    assert outcomes == ["pass", "fail"]
    assert "It names the chamber" in result_tables.history_table(sitting.exam_id)["why"].tolist()


def test_typed_text_is_never_a_mark_and_a_refused_score_comes_back(page):
    _, sitting = cohort.unscored({"A": ["one"], "B": ["two"], "C": ["three"]})
    page.goto("marking?suggest=false&group=false")
    card, comment = page.locator(".sm-answers .sm-response"), page.get_by_label("Comment", exact=True)
    expect(card).to_be_visible()
    settle(page)
    page.keyboard.type("1ma fuss 0h1")
    settle(page)
    expect(comment).to_have_value("a fuss 0h1")
    type_key(page, "Enter")
    assert cohort.made(sitting)[["kind", "why"]].to_numpy().tolist() == [
        ["mark", ""],
        ["comment", "a fuss 0h1"],
    ]
    press(page, "To the examinee")
    page.keyboard.type("1 of us")
    comment.fill("for staff")
    press(page, "Score 0")  # It must lose neither comment, nor mark the card behind them.
    type_key(page, "u")  # Nor may the next key become part of a comment.
    assert cohort.made(sitting)["why"].tolist() == ["", "a fuss 0h1", "for staff"]
    press(page, "Save the comment")
    expect(page.get_by_text(re.compile(r"to the examinee: 1 of us\b"))).to_be_visible()

    refused = page.get_by_role("alert").filter(has_text='Not saved: 10 for "two". 10 is above the full marks')
    for score, now_on_show, refusals in [("10", "two", 1), ("0,25", "three", 0)]:
        press(page, "Other score")
        page.get_by_label("Score", exact=True).fill(score)
        press(page, "Give this score")
        expect(card).to_have_text(now_on_show)
        expect(refused).to_have_count(refusals)

    page.keyboard.type("1muu")  # There is no next card, and so no box.
    settle(page)
    assert cohort.made(sitting)["score"].dropna().tolist() == [1, 0.25, 1]
    type_key(page, "Escape")
    type_key(page, "u")
    page.keyboard.type("0u")  # Undo waits for the mark that it is to take back.
    settle(page)
    expect(page.get_by_text('Took back 0 for "three"')).to_be_visible()
    assert cohort.made(sitting)["score"].dropna().tolist() == [1, 0.25]


def test_marking_and_audit_work_by_touch_on_a_phone_and_a_tablet(browser, server):
    _, sitting = cohort.keyed({"A": ["glucagon", "lv"], "B": ["metformin", "aorta"]})
    # A suggestion that arrives moves the buttons, and they then take no tap for half a second.
    pages = [("marking?group=false&suggest=false", "Score 0"), ("audit?item=Q2", r"(Agree|Keep) \(")]
    for width, height in [(390, 844), (820, 1180)]:
        with window(browser, server.url, viewport={"width": width, "height": height}, has_touch=True) as page:
            for path, button in pages:
                page.goto(path)
                expect(page.locator(".sm-response")).to_be_visible()
                settle(page)
                before = len(cohort.made(sitting))
                main = page.get_by_test_id("stMain")
                assert main.evaluate("main => main.scrollWidth <= main.clientWidth")
                expect(page.locator(".sm-response")).to_be_in_viewport()
                page.get_by_role("button", name=re.compile(button)).tap()
                wait_until(lambda before=before: len(cohort.made(sitting)) > before)
