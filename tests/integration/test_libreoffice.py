"""A marking workbook that real LibreOffice Calc opened, typed into, sorted and saved."""

import io
import json
import subprocess
import uuid
import zipfile
from pathlib import Path

import pytest

from grading.files.reading import marked_workbook
from grading.workflow.exams import exams
from grading.workflow.marking import workbook_marks, workbooks
from grading.workflow.marking.desk import open_desk
from grading.workflow.marking.workbooks import RowStatus
from grading.workflow.results import standings
from tests.support.exams import HEADER, make_exam
from tests.workflow import cohort

PYTHON_WITH_UNO = "/usr/bin/python3"
PATIENCE_SECONDS = 240


@pytest.fixture
def in_calc(tmp_path):
    def in_calc(data, typed, name="Dr Roy"):
        file, pipe = tmp_path / "marked.xlsx", uuid.uuid4().hex
        file.write_bytes(data)
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        script = [PYTHON_WITH_UNO, "-I", Path(__file__).with_name("fill_in_calc.py"), pipe, file.as_uri()]
        work = json.dumps({"name": name, "typed": typed})
        with subprocess.Popen(
            ["soffice", "--headless", profile, f"--accept=pipe,name={pipe};urp;"]
        ) as office:
            try:
                subprocess.run([*script, work], check=True, timeout=PATIENCE_SECONDS)
                office.wait(PATIENCE_SECONDS)
            finally:
                office.terminate()
        saved = file.read_bytes()
        assert b"LibreOffice" in zipfile.ZipFile(io.BytesIO(saved)).read("docProps/app.xml")
        return saved

    return in_calc


def upload(sitting, data):
    returned = marked_workbook.read("marked.xlsx", data)
    shown = workbooks.review(sitting, returned, who=returned.marker)
    workbook_marks.store(sitting, returned, shown, who=returned.marker, without_problems=True)
    return list(zip(shown.rows["response"], shown.rows["outcome"], strict=True))


def test_marks_and_then_their_corrections_come_back(in_calc):
    exam, sitting = cohort.unscored()
    typed = {"insulin": ["1"], "aspirin": ["0"], "lv": ["=2/2"], "left side": [".5", "Too vague"]}
    typed |= {"aorta": ["1/2/26"], "yes": ["10"], "no": ["", "=ask Dr Lee"]}
    first = in_calc(workbooks.workbook(exam, open_desk(sitting, "Staff")), typed)
    assert upload(sitting, first) == [
        ("yes", RowStatus.PROBLEM),
        ("no", RowStatus.COMMENT),
        ("lv", RowStatus.NEW),
        ("left side", RowStatus.NEW),
        ("insulin", RowStatus.NEW),
        ("aspirin", RowStatus.NEW),
        ("aorta", RowStatus.PROBLEM),
    ]
    assert cohort.row(sitting, "007", "Q2")["reason"].startswith("Marked by Dr Roy: Too vague")
    assert cohort.made(sitting)["why"].str.startswith("=ask Dr Lee").sum() == 1

    second = in_calc(first, {"aorta": ["0"], "yes": ["1"], "no": ["0"], "left side": ["0"]})
    assert dict(upload(sitting, second))["left side"] == RowStatus.CORRECTION
    assert cohort.totals_of(standings.current(sitting)) == [3, 2, 1, 0, 2]


def test_awkward_answers_keep_their_own_scores(in_calc):
    texts = [
        "=1+1",
        "007",
        "7",
        "1/2",
        "TRUE",
        "10⁹/L",
        "<r>é</r>",
        "5 µg 💉",
        "'quoted",
        "-",
        "a\nb",
        "_x000D_",
    ]
    exam = make_exam(text=HEADER + "".join(f'E{n:02},Q1,"{text}",\n' for n, text in enumerate([*texts, ""])))
    sitting = exams.sittings(exam)[0]
    scores = {text: n / 20 for n, text in enumerate([*texts, "(blank)"])}
    data = workbooks.workbook(exam, open_desk(sitting, "Staff"))
    upload(sitting, in_calc(data, {text: [str(score)] for text, score in scores.items()}))
    assert cohort.totals_of(standings.current(sitting)) == list(scores.values())
