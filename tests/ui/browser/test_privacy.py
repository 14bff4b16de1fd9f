"""One tour of every page, tab and download, over an exam in which all the text is markup.

The server and its workers run under the recorder. Native code would escape that, so the hub's address and the proxy
both lead to a stand-in on loopback, as do the images in the text.
"""

import os
import shutil
import subprocess
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest
from playwright.sync_api import expect

from grading import files
from grading.policy.thresholds import Thresholds
from grading.store import preferences
from grading.store.database.transactions import writing
from grading.store.marks import Kind
from grading.studies.plan import StudyPlan
from grading.ui.common import navigation
from grading.values.settings import MINILM
from grading.values.speed import Speed
from grading.workflow.access import people
from grading.workflow.exams import exams
from grading.workflow.marking import decisions
from grading.workflow.models import studies, training
from grading.workflow.policies import thresholds
from grading.workflow.results import releases, standings
from tests.support import keys
from tests.support.browser import COMMAND
from tests.support.exams import wait_for_jobs
from tests.ui import markup
from tests.ui.driving import go_to, open_tab, pick, press, settle, upload
from tests.ui.markup import tricky
from tests.ui.serving import Recorder, serving, window

ANSWERS = ("insulin", "metformin", "aspirin", "surgery")
NEW_ANSWERS = ("glucagon", "warfarin")
WITH_DOWNLOADS = ("Items", "Synonyms", "Offline", "Release", "History", "Models compared")


@pytest.fixture(scope="module")
def outside():
    class Handler(BaseHTTPRequestHandler):
        def send_error(self, *arguments):
            stand_in.asked.append(self.requestline)
            self.send_response_only(404)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as stand_in:
        stand_in.asked, stand_in.url = [], f"http://127.0.0.1:{stand_in.server_port}"
        threading.Thread(target=stand_in.serve_forever, daemon=True).start()
        yield stand_in
        stand_in.shutdown()


@dataclass
class Tour:
    recorder: Recorder
    texts: dict = field(default_factory=dict)
    faults: set = field(default_factory=set)
    downloads: dict = field(default_factory=dict)
    problems: list = field(default_factory=list)
    logs: str = ""
    charted: set = field(default_factory=set)

    def look(self, page, where):
        expect(page.get_by_test_id("stSkeleton").filter(visible=True)).to_have_count(0)
        self.texts[where] = page.locator("body").inner_text()
        self.faults.update(f"{where}: {element}" for element in markup.rendered(page))
        if page.locator(".js-plotly-plot").count():
            self.charted.add(where.partition(":")[0])

    def listen(self, socket):
        socket.on("framereceived", lambda frame: self.faults.update(markup.sent_as_markdown(frame)))

    def download_all(self, page, title):
        for button in page.get_by_test_id("stDownloadButton").locator("button:enabled:visible").all():
            with page.expect_download() as started:
                button.click()
            self.downloads[f"{title}: {started.value.suggested_filename}"] = started.value.path().read_bytes()

    def visit(self, page, place):
        title = place.title
        if place.in_menu:
            go_to(page, title)
        else:
            page.goto(title.lower())
            expect(page.get_by_role("heading", level=1)).to_have_text(title)
            settle(page)
        self.look(page, f"{title}: ")
        self.open_tabs(page, title, page)
        if place == navigation.SUMMARY:
            self.download_all(page, title)

    def open_tabs(self, page, title, within):
        for tab in within.get_by_role("tablist").first.get_by_role("tab").all():
            if tab.get_attribute("aria-selected") != "true":
                tab.click()
                settle(page)
            name, panel = tab.inner_text(), within.get_by_role("tabpanel").first
            self.look(page, f"{title}: {name}")
            if name in WITH_DOWNLOADS:
                self.download_all(page, title)
            self.open_tabs(page, title, panel)


def responses(text, examinees, answers, *, marked):
    rows = [
        {
            "examinee_id": text(f"examinee{number}"),
            "item_id": text(f"item{item}"),
            "question": text("question"),
            "response": text(answers[(number + item * (number // 4)) % len(answers)]),
            text("column"): text(f"group{number % 2}"),
        }
        for number in examinees
        for item in range(2)
    ]
    table = pd.DataFrame(rows)
    if marked:
        table["score"] = table["response"].str.contains("insulin|metformin").astype(int)
    return table.to_csv(index=False)


def make_exam(text):
    """Two sittings: the first released, and the second with answers that nobody has marked."""
    people.set_marker_name(tricky("marker"))
    with writing() as db:
        preferences.put(db, "speed", vars(Speed("CPU, float32", False, "", 1, [1e-5, 4e-5], [1e-5, 4e-5])))
    table = files.read_table("marked.csv", responses(text, range(40), ANSWERS, marked=True).encode())
    exams.create_exam(
        text("exam"), files.understand(table), sitting_name=text("sitting"), file_name=text("file")
    )
    (exam,) = exams.all_exams()
    key = {
        "item_id": [text("item0")],
        "question": text("question"),
        "response": text("insulin"),
        "score": 1.0,
    }
    keys.replace_key(exam, pd.DataFrame(key))
    return exam


def cache_holding(encoder, folder):
    """The hub's own cache, as after a download of the default encoder."""
    model = folder / f"models--{MINILM.replace('/', '--')}"
    shutil.copytree(encoder, model / "snapshots" / ("a" * 40))
    (model / "refs").mkdir()
    (model / "refs" / "main").write_text("a" * 40)
    return str(folder)


def walk(tour, page, text, exam):
    page.goto("responses")
    name = tricky("file").replace("</i>", "")
    upload(page, f"{name} 1.csv", responses(text, [1], ANSWERS, marked=False) + f'"{text("broken")}')
    expect(page.get_by_role("alert").first).to_be_visible()
    tour.look(page, "A bad file")
    page.reload()
    upload(page, f"{name}.csv", responses(text, range(40, 64), ANSWERS + NEW_ANSWERS, marked=False))
    expect(page.get_by_role("button", name="Add these responses")).to_be_visible()
    tour.look(page, "An upload")
    press(page, "Add these responses")
    go_to(page, "Models")
    press(page, "Train")
    expect(page.get_by_text("Model 1: ACTA plus").first).to_be_visible()
    wait_for_jobs()

    sitting = exams.sittings(exam)[-1]
    thresholds.save_policy(training.trained_models(exam)[0], Thresholds(1), [sitting.id], tricky("marker"))
    studies.start(
        exam,
        text("study"),
        StudyPlan(models=("majority", "exact"), sizes=(4, 8)),
        studies.material(exam, seal=False),
        with_key=False,
    )
    for place in navigation.visible()[1:]:
        if place == navigation.RESULTS:
            release(exams.sittings(exam)[-1], text)
            wait_for_jobs()
        tour.visit(page, place)
    page.goto("audit?view=Map+of+this+item")
    expect(page.locator(".js-plotly-plot")).to_be_visible()
    tour.look(page, "Audit: Map")
    page.goto("results?tab=Fairness")
    expect(page.get_by_role("button", name="Download the feedback")).to_be_visible()
    for box, choice in {
        "results": "Scores by response",
        "feedback": "mail merge",
        "board report": "HTML",
    }.items():
        pick(page, f"Format of the {box}", choice)
    tour.look(page, "Results: Fairness by group")
    tour.download_all(page, "Results")
    for title, tab, label, typed, outcome in [
        (
            "Threshold",
            "Try to fool it",
            "Type any answer, and press Enter",
            text("insuline"),
            ".sm-references",
        ),
        ("Results", "Appeal", "Examinee", text("examinee41"), "role=combobox[name=/Response/]"),
        ("Office", "Erase", "Their identifier", text("examinee41"), "role=dialog"),
    ]:
        go_to(page, title)
        open_tab(page, tab)
        page.get_by_label(label, exact=True).fill(typed)
        page.keyboard.press("Enter")
        expect(page.locator(outcome).first).to_be_visible()
        settle(page)
        tour.look(page, f"{title}: {label}")
    page.goto("")
    expect(page.get_by_text(text("exam"), exact=True)).to_be_visible()
    settle(page)
    tour.look(page, "Home: ")


def release(sitting, text):
    rows = standings.current(sitting).rows
    for answer_id in rows.loc[rows["score"].isna(), "answer_id"].unique():
        decisions.decide(sitting, [int(answer_id)], Kind.MARK, 0, who=tricky("marker"), why=text("reason"))
    standings.change_standard(sitting, pass_mark=1)
    releases.release(sitting, why=text("reason"), waiver=text("waiver"))


@pytest.fixture(scope="module")
def tour(browser, outside, tiny_encoder, tmp_path_factory):
    def text(word):
        return tricky(word, f"{outside.url.removeprefix('http:')}/zq.png")

    folder = tmp_path_factory.mktemp("tour")
    tour = Tour(Recorder(folder))
    variables = tour.recorder.variables | dict.fromkeys(
        ["HF_ENDPOINT", "http_proxy", "https_proxy"], outside.url
    )
    variables["HF_HUB_CACHE"] = cache_holding(tiny_encoder, folder / "cache")
    with pytest.MonkeyPatch.context() as patch, (folder / "server.log").open("wb") as log:
        patch.setenv("SECOND_MARKER_HOME", str(folder / "home"))
        for name in ("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE", "SECOND_MARKER_ENCODER"):
            patch.delenv(name, raising=False)
        exam = make_exam(text)
        with serving(folder, log=log, **variables) as server, window(browser, server.url) as page:
            page.on("websocket", tour.listen)
            page.on(
                "websocket", lambda s: s.url.startswith("ws" + server.url[4:]) or page.problems.append(s.url)
            )
            walk(tour, page, text, exam)
            for name, content in tour.downloads.items():
                if name.endswith(".html"):
                    page.goto("about:blank")
                    page.set_content(content.decode())
                    tour.look(page, f"Report: {name}")
    tour.problems = page.problems
    tour.logs = "".join(file.read_text(encoding="utf-8") for file in folder.rglob("*.log"))
    return tour


def test_nothing_asks_for_anything_outside(tour, outside):
    started = " ".join(tour.recorder.commands())
    assert all(
        module in started for module in ("-m grading ", "grading.jobs.worker", "grading.jobs.resident")
    )
    assert tour.recorder.attempts() == tour.problems == outside.asked == []


def test_logs_hold_no_responses(tour):
    assert "Streamlit" in tour.logs
    assert [word for word in (*ANSWERS, *NEW_ANSWERS, "examinee4") if word in tour.logs] == []


def test_text_stays_text_on_every_page_chart_and_report(tour):
    assert tour.faults == set()
    as_typed = {
        where.partition(":")[0] for where, text in tour.texts.items() if "<i>zq</i> **zq** $zq$" in text
    }
    assert as_typed >= {"Home", "Responses", "Threshold", "Audit", "Marking", "Results", "Report"}
    reports = {name.partition(":")[0] for name in tour.downloads if name.endswith(".html")}
    assert {"Studies: By threshold and item", "Results: Fairness by group", "Audit: Map"} <= set(tour.texts)
    assert reports == {"Results", "Summary", "Studies"}
    assert tour.charted >= {"Audit", "Results", "Summary", "Studies"}


def test_no_download_holds_a_formula(tour):
    assert sum(b"=1+" in content for content in tour.downloads.values()) >= 3
    assert {
        name: cells for name, data in tour.downloads.items() if (cells := markup.formulas(name, data))
    } == {}


def test_the_recorder_catches_a_download(outside, tmp_path):
    recorder = Recorder(tmp_path)
    variables = recorder.variables | {
        "HF_ENDPOINT": outside.url,
        "HF_HUB_CACHE": str(tmp_path),
        "no_proxy": "*",
    }
    ended = subprocess.run([*COMMAND, "fetch"], env=os.environ | variables, capture_output=True, text=True)
    assert "out of reach" in ended.stderr
    assert ["socket.connect", ["127.0.0.1", outside.server_port]] in recorder.attempts()
    assert outside.asked == []


def test_the_checks_catch_text_that_is_not_escaped(browser, outside, tmp_path):
    image, tour = f"{outside.url}/zq.png", Tour(None)
    (tmp_path / "careless.py").write_text(f"import streamlit as st\nst.button({tricky('label', image)!r})")
    flags = ["--server.address=127.0.0.1", "--browser.gatherUsageStats=false"]
    command = [COMMAND[0], "-m", "streamlit", "run", "careless.py", *flags]
    with serving(tmp_path, command) as server, window(browser, server.url) as page:
        page.on("websocket", tour.listen)
        with page.expect_event("requestfailed"):
            page.goto("")
        tour.look(page, "Careless")
    assert {fault.partition(":")[0] for fault in tour.faults} == {"Button.label", "Careless"}
    assert set(page.problems) == {image}
    assert markup.formulas("scores.csv", b"a,=1+2") == ["=1+2"]
