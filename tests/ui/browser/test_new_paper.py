"""A new paper, from upload to feedback sheets and the board's report. The paper is invented and model-labelled."""

import io
import re
import zipfile
from pathlib import Path

import pandas as pd
from playwright.sync_api import expect
from pypdf import PdfReader

from benchmarks.support.marker import PAPER_PHRASES, Marker
from grading.ui.marking.card_keys import point_keys
from grading.workflow.exams import exams
from grading.workflow.marking import cards, decisions, suggestions
from grading.workflow.marking.desk import open_desk
from grading.workflow.marking.tasks import Task
from grading.workflow.results import danger_rulings, scores
from grading.workflow.schemes import phrases
from tests.ui.driving import download, press, settle, upload

PAPER = Path(__file__).with_name("paper")
MARKED = pd.read_csv(PAPER / "marked.csv", dtype={"response": "str"}, keep_default_na=False)
TOPICS = pd.read_csv(PAPER / "scheme.csv").groupby("item_id")["topic"].first()
MOST_CLICKS = 15


class Physician:
    """They mark a few cards by key, to show that it can be done, and the rest without the browser, to save time."""

    def __init__(self):
        (self.sitting,) = exams.sittings(exams.all_exams()[0])
        truth = MARKED[["examinee_id", "item_id"]].assign(true_score=MARKED["score"])
        self.marker = Marker(scores.current(self.sitting).rows.merge(truth), PAPER_PHRASES)

    def work_through(self, page, queue_of):
        for _ in range(3):
            expect(page).to_have_url(re.compile("card="))
            settle(page)
            desk, answer_id = open_desk(self.sitting, "Physician"), re.search(r"card=\w+-(\d+)", page.url)[1]
            card = cards.card_for(desk, queue_of(desk), [int(answer_id)], suggestions.NONE)
            for key in self._keys(desk, card):
                page.keyboard.press(key)
                settle(page)
            assert len(queue_of(open_desk(self.sitting, "Physician"))) < len(queue_of(desk))
        while len(waiting := queue_of(desk := open_desk(self.sitting, "Physician"))):
            self._decide_all(desk, waiting)
        # A rerun, unlike a reload, keeps the tabs that were open on other pages.
        for key in ("ArrowRight", "ArrowLeft"):
            page.get_by_role("tab", selected=True).press(key)
            settle(page)

    def _keys(self, desk, card):
        if len(desk.danger_in(card.answer_ids[0])):
            return "d"
        verdict = card.asks_phrase and self.marker.verdict(card.item_id, card.phrase)
        if verdict and not verdict.points[1:]:
            keys = point_keys(list(desk.schemes[card.item_id].scheme.points))
            return "y" if verdict.accepted else keys[verdict.points[0]].lower() if verdict.points else "0"
        return "w" * card.asks_phrase + f"{self.marker.marks[card.answer_ids[0]]:g}"

    def _decide_all(self, desk, waiting):
        """The phrases that they recognise come first, since those may settle the rest."""
        known = {
            item_id: [
                (each, said)
                for each in desk.open_phrases(item_id)
                if (said := self.marker.verdict(item_id, each))
            ]
            for item_id in waiting.loc[waiting["task"] == Task.MARK, "item_id"].unique()
        }
        for item_id, verdicts in known.items():
            if verdicts:
                phrases.decide(self.sitting, item_id, verdicts, who="Physician")
        if any(known.values()):
            return
        dangerous = waiting.index[waiting["task"] == Task.ADJUDICATE]
        for answer_id in dangerous:
            danger_rulings.confirm(
                self.sitting, answer_id, desk.danger_in(answer_id)["critical"].iloc[0], who="Physician"
            )
        rest = waiting.drop(index=dangerous).assign(mark=self.marker.marks)
        for (_, mark), alike in rest.groupby(["item_id", "mark"]):
            decisions.decide(self.sitting, alike.index.tolist(), Task.MARK.kind, mark, who="Physician")


def words_of(pdf):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(io.BytesIO(pdf)).pages).split())


def test_a_new_paper_reaches_feedback_and_the_board_in_fifteen_clicks(page):
    clicks = []
    page.expose_function("noteClick", lambda: clicks.append(1))
    page.add_init_script("addEventListener('pointerdown', () => noteClick(), true)")

    def choose_file(name, content):
        clicks.append(1)  # The test hands the file over without the click that opens the file chooser.
        upload(page, name, content)

    def follow(link):
        page.get_by_role("link", name=link).click()
        settle(page)

    page.goto("/")
    settle(page)
    press(page, "Start a new exam")
    choose_file("Finals.csv", MARKED.drop(columns="score").to_csv(index=False))
    press(page, "Add these responses")
    choose_file("scheme.csv", (PAPER / "scheme.csv").read_bytes())
    press(page, "Save, and start marking")
    physician = Physician()
    physician.work_through(page, lambda desk: desk.waiting(Task.MARK))

    follow("Next: set the pass mark")
    for box, typed in {"Pass mark": "6", "Reason for the change": "Agreed by the board"}.items():
        page.get_by_label(box, exact=True).click()
        page.keyboard.type(typed)
    press(page, "Apply the change")
    follow("Next: check before the release")
    expect(page.get_by_text("Dangerous: the scheme calls")).to_be_visible()
    physician.work_through(page, lambda desk: desk.to_check)
    follow("Next: release the results")
    press(page, "Release the results")
    sheets = zipfile.ZipFile(io.BytesIO(download(page, "Download the feedback")))
    report = words_of(download(page, "Download the board report"))
    assert len(clicks) <= MOST_CLICKS

    totals = MARKED.groupby("examinee_id")["score"].sum()
    by_topic = MARKED.pivot_table("score", "examinee_id", MARKED["item_id"].map(TOPICS), "sum")
    assert len(sheets.namelist()) == len(totals)
    for examinee_id, total in totals.items():
        sheet = words_of(sheets.read(f"feedback-{examinee_id}.pdf"))
        assert f"Your total {total} of 12" in sheet
        assert set(re.findall(r"M26\d\d", sheet)) == {examinee_id}
        for topic, score in by_topic.loc[examinee_id].items():
            assert re.search(rf"{topic} {score} \d {by_topic[topic].mean().round(1):g} ", sheet), sheet
    assert f"Pass {(totals >= 6).sum()} of 60" in report
    assert "Reason: Agreed by the board" in report
    for topic, mean in by_topic.mean().items():
        assert re.search(rf"{topic} \d {mean:.2f} of", report), report
