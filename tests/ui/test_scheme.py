"""The Scheme page, without a browser."""

from grading.scheme.editable import Row
from grading.ui.common import navigation
from grading.workflow.exams import exams
from grading.workflow.results import standings
from grading.workflow.schemes import drafts
from tests.ui.test_responses import labelled, words
from tests.ui.test_responses import open_page as open_page
from tests.workflow import cohort

WROTE = {"A": ["smoking; radon"], "B": ["radon; smoking"], "C": ["smoking; *fumes*"]}


def test_a_scheme_is_written_from_the_cohorts_answers_and_survives_a_reload(open_page):
    exam, sitting = cohort.unscored(WROTE)
    app = open_page(navigation.SCHEME)
    assert [box.label for box in app.checkbox] == ["smoking (3)", "radon (2)"]
    for box in app.checkbox:
        box.check()
    labelled(app.run().button, "Add as points").click().run()
    assert "2 of 3 responses settled" in words(app)
    labelled(app.number_input, "Full marks").set_value(0.5).run()
    assert "less than this row" in words(app)
    assert labelled(app.button, "Save").disabled

    app = open_page(navigation.SCHEME)
    labelled(app.number_input, "Full marks").set_value(2).run()
    labelled(app.selectbox, "Phrase 1").select("Wrong").run()
    assert "Differences: 3 scores, 3 totals" in words(app)
    assert cohort.totals_of(standings.current(sitting)) == [None] * 3
    labelled(app.button, "Save").click().run()
    assert "The scheme is saved. 3 of 3" in words(app)
    assert cohort.totals_of(standings.current(sitting)) == [2, 2, 1]
    assert not drafts.current(exam).changed


def test_a_scheme_is_uploaded_and_typed_before_any_response(open_page):
    exams.create_empty_exam("Finals")
    app = open_page(navigation.SCHEME)
    labelled(app.file_uploader, "Upload a marking").upload("key.csv", b"item_id,response\nQ1,insulin\n").run()
    labelled(app.text_input, "Item name").set_value("Q2")
    labelled(app.button, "Add the item").click().run()
    labelled(app.button, "Save").click().run()
    assert "stay in the draft until they have a wording: Q2" in words(app)
    labelled(app.text_input, "A wording").set_value("40 mg")
    labelled(app.button, "Add the wording").click().run()
    labelled(app.button, "Save").click().run()
    saved = drafts.current(exams.all_exams()[0]).saved
    assert [item.rows for item in saved.values()] == [(Row("insulin", 1),), (Row("40 mg", 1, tolerance="0"),)]
