from playwright.sync_api import expect

from grading.common.paths import SAMPLE_DATA
from grading.policy.thresholds import Thresholds
from grading.values.settings import LexiconEntry
from grading.workflow.models import materials, training
from grading.workflow.office import erasures
from grading.workflow.policies import thresholds
from tests.support.exams import add_sitting, make_exam, train_here
from tests.ui.driving import download, go_to, pick, press, settle, upload


def test_from_teaching_material_to_a_model_that_is_exported_and_loaded(page):
    exam = make_exam()
    add_sitting(exam)
    page.goto("models")
    expect(page.get_by_text("This computer trains on")).to_be_visible()
    pick(page, "Model", "DAPT")
    press(page, "Train")
    expect(page.get_by_text("needs teaching material")).to_be_visible()
    upload(page, "notes.md", (SAMPLE_DATA / "teaching.md").read_bytes())
    expect(page.get_by_text("words in notes.md")).to_be_visible()
    expect(page.get_by_text("Estimated time")).to_be_visible()
    press(page, "Train")
    expect(page.get_by_text("before adapting").first).to_be_visible()

    press(page, "Export")
    expect(page.get_by_text("students' answers")).to_be_visible()
    exported = download(page, "Download the model")
    page.goto("models?tab=Load")
    upload(page, "shared.smmodel", exported)
    press(page, "Load this file")
    expect(page.get_by_text("Model 2: DAPT, loaded")).to_be_visible()
    loaded, trained = (thresholds.trial(model).rows for model in training.trained_models(exam))
    assert loaded["confidence"].tolist() == trained["confidence"].tolist()

    page.get_by_role("tab", name="Compare").click()
    page.get_by_text("What one fixed and the other broke").click()
    expect(page.get_by_text("Fixed: 0 of 8")).to_be_visible()
    go_to(page, "Threshold")
    expect(page.get_by_role("slider", name="confidence threshold")).to_be_visible()
    page.get_by_role("tab", name="Guarantee").click()
    expect(page.get_by_text("Brier score")).to_be_visible()


def test_a_lexicon_entry_can_be_scoped_to_one_item(page):
    exam = make_exam()
    page.goto("models?tab=Lexicon")
    page.get_by_role("textbox", name="Term").fill("mitral stenosis")
    page.get_by_role("textbox", name="Also written").fill("MS")
    pick(page, "Only in item", "Q2")
    press(page, "Add")
    settle(page)
    assert materials.lexicon(exam.id)[0] == LexiconEntry("mitral stenosis", "MS", "Q2")


def test_a_model_tuned_on_an_erased_examinee_is_retrained_and_deleted(page, tiny_encoder):
    exam = make_exam()
    model = train_here(exam, tiny_encoder, "acta")
    thresholds.save_policy(model, Thresholds(0.9), [add_sitting(exam).id], "Office")
    erasures.erase_examinee(exam, "E00")
    page.goto("office?view=Erase")
    expect(page.get_by_text("the tuned weights were trained on")).to_be_visible()
    page.get_by_role("link", name="Retrain").click()
    expect(page.get_by_text("Version 2: erased")).to_be_visible()
    settle(page)
    press(page, "Retrain")
    expect(page.get_by_text("Model 2: ACTA")).to_be_visible()
    settle(page)
    page.get_by_role("button", name="Delete").last.click()
    expect(page.get_by_role("dialog")).to_contain_text('It scores "This year"')
    press(page, "Delete for good")
    expect(page.get_by_text("Model 1 is deleted")).to_be_visible()
    assert [each.number for each in training.trained_models(exam)] == [2]
