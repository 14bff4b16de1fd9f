from playwright.sync_api import expect

from grading.workflow.exams import exams
from grading.workflow.office import backups
from tests.support.exams import examinees_of, make_exam, train_here
from tests.ui.driving import download, open_tab, press, settle, upload


def test_back_up_erase_delete_and_restore_by_clicking(page):
    exam = make_exam("*Finals*")
    train_here(exam, None, "exact")
    page.goto("office")
    press(page, "Back up everything")
    saved = download(page, "Download")

    open_tab(page, "Erase")
    page.get_by_label("Their identifier").fill("E03")
    press(page, "Erase")
    expect(page.get_by_role("dialog")).to_contain_text('"E03" has 2 responses in "*Finals*"')
    expect(page.get_by_role("dialog")).to_contain_text("Model 1: their answers are taken out")
    assert "E03" in examinees_of(exam)
    press(page, "Erase for good")
    expect(page.get_by_text("They are now called")).to_contain_text(backups.kept()[0].file.name)
    press(page, "Delete the 1 backup")
    press(page, "Delete for good")
    expect(page.get_by_text("Deleted 1 backup")).to_be_visible()

    press(page, "Delete this exam")
    for typed, said in [("Finals", "nothing was deleted"), ("*Finals*", "The exam is deleted")]:
        page.get_by_label("Type the exam's name").fill(typed)
        press(page, "Delete for good")
        expect(page.get_by_text(said)).to_be_visible()
    assert (exams.all_exams(), backups.kept()) == ([], [])

    open_tab(page, "Backups")
    upload(page, "mine.smbackup", saved)
    expect(page.get_by_role("dialog")).to_contain_text("An examinee was erased")
    press(page, "Restore now")
    expect(page.get_by_text("They have been erased again")).to_be_visible()
    settle(page)
    assert len(examinees_of(exam)) == 19
