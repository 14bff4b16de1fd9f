from playwright.sync_api import expect

from grading.workflow.exams import contents, exams
from tests.files.systems import FIXTURES
from tests.ui.driving import press, settle, upload


def test_moodles_two_reports_become_one_marked_sitting(page):
    page.goto("responses")
    upload(page, "grades.csv", (FIXTURES / "moodle-grades.csv").read_bytes())
    expect(page.get_by_text("Add the responses report above too")).to_be_visible()
    upload(page, "quiz.csv", (FIXTURES / "moodle-responses.csv").read_bytes())
    expect(page.get_by_text("8 responses from 4 examinees to 2 items; 8 marked")).to_be_visible()
    expect(page.get_by_role("button", name="Add these responses")).to_be_disabled()
    page.get_by_text("The system, by exact matching").click()
    settle(page)
    assert exams.all_exams() == []
    press(page, "Add these responses")
    expect(page.get_by_text("Added 8 responses from 4 examinees to 2 items; 5 marked")).to_be_visible()
    (sitting,) = exams.sittings(exams.all_exams()[0])
    assert sitting.layout == "moodle"
    assert contents.of_sitting(sitting).first_rows["mark"].fillna(-1).tolist() == [1, 1, 1, -1, -1, 1, -1, 1]
