from dataclasses import replace

import pytest

from grading import files
from grading.common.errors import UserError
from grading.scheme.editable import Row
from grading.workflow.exams import corrections, exams, versions
from grading.workflow.marking import decisions
from grading.workflow.office import backups, restoration
from grading.workflow.results import result_tables, standings
from grading.workflow.schemes import drafts, effects
from grading.workflow.schemes.phrases import Verdict
from tests.support import keys
from tests.support.exams import add_sitting, reading_of
from tests.workflow.cohort import csv_of, give, made, totals_of, undo, unscored
from tests.workflow.schemes.phrase_paper import phrase, say

WROTE = {
    "A": ["smoking; radon", "40 mg"],
    "B": ["smoking; fumes", "50 mg"],
    "C": ["fumes", "potassium"],
}
SCHEME = """item_id,question,point,response,score,max_score,tolerance,critical,feedback,topic,Source
Q1,Name two causes,smoking,smoking,1,2,,,The commonest,Lung,p. 4
Q1,,radon,radon,1,,,,,Cancer; Lung,
Q1,,dust,=asbestos,1,,,,,,
Q2,How much?,,40 mg,1,1,,,,,
Q2,,,potassium,0,,,yes,,,
"""


def upload(exam, content=SCHEME):
    drafts.upload(exam, files.read_table("scheme", content.encode() if isinstance(content, str) else content))


def save(exam, **options):
    drafts.save(exam, drafts.current(exam), **options)


def item(exam, item_id="Q1"):
    return drafts.current(exam).items[item_id]


def edit(exam, item_id="Q1", **fields):
    drafts.change(exam, item(exam, item_id), replace(item(exam, item_id), **fields))


def edit_cell(exam, row, column, value, item_id="Q1"):
    cells = item(exam, item_id).cells()
    cells.loc[row, column] = value
    edit(exam, item_id, rows=item(exam, item_id).with_cells(cells).rows)


@pytest.fixture
def paper():
    exam, sitting = unscored(WROTE)
    upload(exam)
    save(exam)
    return exam, sitting


def test_an_upload_is_previewed_exactly_and_changes_nothing_until_it_is_saved():
    exam, sitting = unscored(WROTE)
    upload(exam)
    effect = effects.of(sitting, drafts.current(exam))
    assert totals_of(standings.current(sitting)) == [None] * 3
    assert effect.by_item[["matched", "dangerous"]].to_numpy().tolist() == [[1, 0], [3, 1]]
    assert effect.open_phrases("Q1") == [("fumes", 2)]
    assert '"Source"' in drafts.current(exam).warnings[0]
    save(exam)
    now = standings.current(sitting)
    assert totals_of(now) == totals_of(effect.after) == [3, None, None]
    assert now.totals["highest"].tolist() == effect.after.totals["highest"].tolist() == [3, 2, 2]
    assert decisions.score_choices(sitting, "Q1")[-1] == 2
    assert (item(exam).topic, item(exam).rows[0]) == (
        "Lung; Cancer",
        Row("smoking", 1, "smoking", feedback="The commonest", note="Source: p. 4"),
    )
    assert "Full marks: none to 2" in result_tables.history_table(exam.id)["detail"].tolist()
    assert not drafts.current(exam).changed


def test_an_item_without_points_offers_the_whole_answers_that_it_lacks():
    exam, sitting = unscored({"A": ["gout"], "B": ["lupus"], "C": ["Podagra "], "D": ["podagra"], "E": [""]})
    upload(exam, "item_id,response\nQ1,gout\n")
    assert effects.of(sitting, drafts.current(exam)).open_phrases("Q1") == [("Podagra", 2), ("lupus", 1)]


def test_a_download_reads_back_the_same():
    exam, _ = unscored({"A": ["a", "b", "c", "d"]})
    upload(exam, "item_id,response\nQ3,7.35 to 7.45\nQ3,007\n")
    plain = item(exam, "Q3").rows
    upload(exam)
    edit(exam, "Q3", rows=plain)
    edit(exam, "Q4", question="Explain.\nIn full.", max_score=4.0)
    edit(exam, extra_entries="best")
    save(exam)
    before, workbook = drafts.current(exam).items, files.to_excel({"Scheme": drafts.as_file(exam)})
    exams.create_empty_exam("Resit")
    other = exams.all_exams()[0]
    upload(other, workbook)
    assert drafts.current(other).items == before
    assert [before[name].rows[0].tolerance for name in ("Q2", "Q3")] == ["0", ""]


@pytest.mark.parametrize(
    ("row", "column", "value", "message"),
    [
        (1, "tolerance", "a bit", "Item Q2, row 1.* is no tolerance"),
        (2, "score", 1, "row 2.* marks an answer that earns marks"),
        (1, "score", 3, "less than this row's score"),
        (1, "score", -1, "is negative"),
        (2, "response", " ", "row 2.* the answer is missing"),
    ],
)
def test_a_typed_fault_stays_in_the_draft_and_is_refused_as_in_a_file(paper, row, column, value, message):
    exam, sitting = paper
    edit_cell(exam, row, column, value, "Q2")
    for refused in (lambda: effects.of(sitting, drafts.current(exam)), lambda: save(exam)):
        with pytest.raises(UserError, match=message):
            refused()
    assert item(exam, "Q2").cells().loc[row, column] == value


def test_markers_rows_survive_a_draft_and_an_upload_and_follow_their_point(paper):
    exam, sitting = paper
    edit_cell(exam, 1, "score", 2)
    seen = versions.latest()
    say(sitting, phrase(sitting, "fumes", "Q1"), Verdict(("smoking",)), item_id="Q1")
    with pytest.raises(UserError, match="First changed the key"):
        save(exam, seen=seen)
    save(exam, seen=versions.latest())
    added = Row("fumes", 2, "smoking", decision_id=made(sitting)["decision_id"].item())
    assert item(exam).rows[-1] == added
    upload(exam)
    assert item(exam).rows[-1] == added._replace(score=1)
    undo(sitting)
    assert "fumes" not in [row.response for row in item(exam).rows]


def test_a_restored_copy_has_the_scheme_and_a_markers_row_still_goes_with_its_decision(paper):
    exam, sitting = paper
    before = drafts.current(exam).saved
    say(sitting, phrase(sitting, "fumes", "Q1"), Verdict(("smoking",)), item_id="Q1")
    restoration.restore(restoration.plan(backups.back_up_exam(exam).file, beside=True))
    copy = exams.all_exams()[0]
    assert item(copy).rows[-1].response == "fumes"
    undo(exams.sittings(copy)[0])
    assert (drafts.current(copy).saved, item(exam).rows[-1].response) == (before, "fumes")


def test_full_marks_in_old_standards_hold_until_they_are_changed_here():
    exam, first = unscored(WROTE)
    second = add_sitting(exam, csv_of({"N": ["radon"]}))

    def full_marks():
        return [standings.current(each).items["full_marks"].iloc[0] for each in (first, second)]

    standings.change_standard(first, full_marks={"Q1": 3})
    assert item(exam).max_score == 3
    standings.change_standard(second, full_marks={"Q1": 4})
    keys.set_entry(exam, "Q1", "radon", 1)
    assert full_marks() == [3, 4]
    give(first, "fumes", 2)
    edit(exam, max_score=1.5)
    with pytest.raises(UserError, match=r"given a score of 2, so its full marks cannot be 1\.5"):
        save(exam)
    edit(exam, max_score=2.0)
    assert effects.of(second, drafts.current(exam)).after.possible == 2
    save(exam)
    assert full_marks() == [2, 2]
    with pytest.raises(UserError, match="above the full marks"):
        give(first, "smoking; radon", 3)


@pytest.mark.parametrize("is_needed_elsewhere", [False, True])
def test_a_renamed_item_keeps_its_scheme(paper, is_needed_elsewhere):
    exam, sitting = paper
    before = item(exam)
    if is_needed_elsewhere:
        add_sitting(exam, csv_of({"N": ["radon"]}))
    corrections.correct(sitting, reading_of(csv_of(WROTE).replace("Q1", "Causes")))
    assert item(exam, "Causes") == replace(before, item_id="Causes")
    assert ("Q1" in drafts.current(exam).items) == is_needed_elsewhere
