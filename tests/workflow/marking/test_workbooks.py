import datetime
import io
import zipfile

import openpyxl
import pytest

from grading.common.errors import UserError
from grading.files import to_excel
from grading.files.reading import marked_workbook
from grading.files.writing import marking_workbook
from grading.store import marks
from grading.store.marks import Kind
from grading.workflow.access import rights
from grading.workflow.access.rights import Role
from grading.workflow.exams import exams
from grading.workflow.marking import workbook_marks, workbooks
from grading.workflow.marking.desk import open_desk
from grading.workflow.marking.tasks import Task
from grading.workflow.marking.workbook_marks import OnConflict
from grading.workflow.marking.workbooks import RowStatus
from grading.workflow.office import team
from grading.workflow.results import result_tables, standings
from tests.support import keys
from tests.support.exams import HEADER, add_sitting, make_exam
from tests.support.team import ADMINISTRATOR, MARKER
from tests.support.workbooks import filled_in
from tests.workflow import cohort

MARKS = {"insulin": 1, "aspirin": 0, "lv": 1, "aorta": 0, "left side": 0.5, "yes": 1, "no": 0}


@pytest.fixture
def held():
    """An exam whose key settles no response, its sitting, and the workbook as downloaded."""
    exam, sitting = cohort.unscored()
    keys.replace_key(
        exam, cohort.KEY.assign(response=["glargine", "codeine", "apex", "atrium", "true", "false"])
    )
    return exam, sitting, workbooks.workbook(exam, open_desk(sitting, "Staff"))


def upload(sitting, data, who="Dr Roy", **choices):
    returned = marked_workbook.read("marked.xlsx", data)
    shown = workbooks.review(sitting, returned, who=who)
    workbook_marks.store(sitting, returned, shown, who=who, **choices)
    return dict(zip(shown.rows["response"], shown.rows["outcome"], strict=True))


def totals(sitting):
    return cohort.totals_of(standings.current(sitting))


def test_the_workbook_has_each_open_answer_once_with_its_key_and_no_examinee():
    exam, sitting = cohort.unscored({f"Person{who}": texts for who, texts in cohort.WROTE.items()})
    keys.replace_key(exam, cohort.KEY.head(2).replace("insulin", "glargine"))
    standings.change_standard(sitting, full_marks={"Q2": 2})
    cohort.give(sitting, "yes", 1)
    data = workbooks.workbook(exam, open_desk(sitting, "Staff"))
    sheet = openpyxl.load_workbook(io.BytesIO(data))["Answers"]
    rows = [(row[0], row[3], row[4], row[5], row[7]) for row in sheet.iter_rows(min_row=2, values_only=True)]
    assert rows == [
        ("Q1", "insulin", None, 1, 4),
        ("Q2", "aorta", None, 2, 2),
        ("Q2", "lv", None, 2, 2),
        ("Q2", "left side", None, 2, 1),
        ("Q3", "no", None, 1, 3),
    ]
    assert sheet["C2"].value == "Scores 1: glargine\nScores 0: aspirin"
    (rule,) = sheet.data_validations.dataValidation
    assert (str(rule.sqref), rule.type, rule.formula1, rule.formula2) == ("E2:E6", "decimal", "0", "$F2")
    archive = zipfile.ZipFile(io.BytesIO(data))
    assert not any(b"Person" in archive.read(part) for part in archive.namelist())


def test_a_workbook_can_hold_some_items_only(held):
    exam, sitting, _ = held
    data = workbooks.workbook(exam, open_desk(sitting, "Staff"), ["Q3"])
    assert marked_workbook.read("a.xlsx", data).rows["response"].tolist() == ["no", "yes"]


def test_marks_become_that_persons_decisions_and_can_be_taken_back(held):
    exam, sitting, data = held
    data = filled_in(data, MARKS, comments={"left side": "Too vague"}, name=" Dr  Roy ")
    assert marked_workbook.read("a.xlsx", data).marker == "Dr Roy"
    assert set(upload(sitting, data).values()) == {RowStatus.NEW}
    assert totals(sitting) == [3, 2, 1, 0, 2.5]
    line = result_tables.history_table(exam.id).set_index("response").loc["left side"]
    assert (line["who"], line["action"], line["score"]) == ("Dr Roy", "mark", 0.5)
    assert line["why"] == 'Too vague (in the workbook "marked.xlsx")'

    cohort.undo(sitting, "Dr Roy")
    assert cohort.made(sitting).empty
    upload(sitting, data)
    cohort.give(sitting, "yes", 1, who="Dr Roy")
    (stored,) = workbook_marks.stored(cohort.made(sitting))
    workbook_marks.take_back(sitting, stored, who="Staff")
    assert cohort.made(sitting)["answer_id"].tolist() == [cohort.answer(sitting, "yes")]


def test_sorted_pruned_and_rearranged_rows_find_their_answers(held):
    _, sitting, data = held

    def rearrange(book):
        header, *rows = book["Answers"].iter_rows(values_only=True)
        rows = [list(row) for row in sorted(rows, key=lambda row: row[3]) if row[3] != "left side"]
        rows[0][-1] = None
        del book["Answers"], book["Instructions"]
        sheet = book.create_sheet("Mine")
        for row in [["My notes"], header, *rows[:2], [], *rows[2:], rows[1]]:
            sheet.append(list(row)[::-1])

    outcomes = upload(sitting, filled_in(data, MARKS | {"lv": " 1,0 "}, then=rearrange))
    assert outcomes["aspirin"] == RowStatus.REPEAT
    assert totals(sitting) == [3, 2, 1, 0, None]
    assert len(cohort.made(sitting)) == 6


def test_answers_sorted_apart_from_their_codes_are_not_guessed_at(held):
    _, sitting, data = held

    def swap(book):
        sheet = book["Answers"]
        sheet["D2"], sheet["D3"] = sheet["D3"].value, sheet["D2"].value

    outcomes = upload(sitting, filled_in(data, MARKS, then=swap), without_problems=True)
    assert {text for text in outcomes if outcomes[text] == RowStatus.PROBLEM} == {"insulin", "aspirin"}
    assert totals(sitting) == [None] * 5


@pytest.mark.parametrize("typed", [-1, 1.5, "?", "1/2", "nan", True, datetime.date(2026, 2, 1)])
def test_a_bad_score_stops_everything_until_it_is_left_out(held, typed):
    _, sitting, data = held
    data = filled_in(data, MARKS | {"left side": typed})
    with pytest.raises(UserError, match="row 6 cannot be used"):
        upload(sitting, data)
    assert cohort.made(sitting).empty
    upload(sitting, data, without_problems=True)
    assert totals(sitting) == [3, 2, 1, 0, None]


def test_two_scores_for_one_answer_store_neither(held):
    _, sitting, data = held

    def contradict(book):
        row = [cell.value for cell in book["Answers"][2]]
        book["Answers"].append([*row[:4], 0, *row[5:]])

    upload(sitting, filled_in(data, {"insulin": 1}, then=contradict), without_problems=True)
    assert cohort.made(sitting).empty


def test_a_failure_half_way_stores_nothing(held, monkeypatch):
    _, sitting, data = held
    add = marks.add_decisions

    def fail_on_full_marks(db, sitting, answer_ids, kind, score, **facts):
        if score == 1:
            raise OSError("disk full")
        return add(db, sitting, answer_ids, kind, score, **facts)

    monkeypatch.setattr(marks, "add_decisions", fail_on_full_marks)
    with pytest.raises(OSError, match="disk full"):
        upload(sitting, filled_in(data, MARKS))
    assert cohort.made(sitting).empty


def test_the_same_workbook_twice_adds_nothing_even_after_an_overrule(held):
    exam, sitting, data = held
    data = filled_in(data, {"insulin": 1, "aspirin": 0}, comments={"lv": "Ask\ncardiology", "aspirin": "No"})
    outcomes = upload(sitting, data)
    assert (outcomes["lv"], outcomes["yes"]) == (RowStatus.COMMENT, RowStatus.EMPTY)
    assert cohort.row(sitting, "A", "Q2")["status"] == "unmatched"
    cohort.give(sitting, "aspirin", 1, Kind.ADJUDICATE)
    lines = len(result_tables.history_table(exam.id))
    again = upload(sitting, data)
    assert set(again.values()) == {RowStatus.STORED, RowStatus.EMPTY}
    assert len(result_tables.history_table(exam.id)) == lines


@pytest.mark.parametrize(
    ("choice", "score", "disputed"),
    [(OnConflict.KEEP, 0, []), (OnConflict.ADJUDICATE, 0, ["left side"])],
)
def test_a_mark_given_since_the_download_is_a_conflict(held, choice, score, disputed):
    _, sitting, data = held
    cohort.give(sitting, "left side", 0)
    cohort.give(sitting, "lv", 1)
    data = filled_in(data, MARKS)
    outcomes = upload(sitting, data, on_conflict=choice)
    assert (outcomes["left side"], outcomes["lv"]) == (RowStatus.CONFLICT, RowStatus.STORED)
    assert cohort.row(sitting, "007", "Q2")["score"] == score
    assert open_desk(sitting, "Staff").waiting(Task.ADJUDICATE)["response"].tolist() == disputed
    before = len(cohort.made(sitting))
    upload(sitting, data, on_conflict=choice)
    assert len(cohort.made(sitting)) == before


def test_a_mark_given_since_the_preview_is_not_replaced_unseen(held):
    _, sitting, data = held
    returned = marked_workbook.read("a.xlsx", filled_in(data, MARKS))
    shown = workbooks.review(sitting, returned, who="Dr Roy")
    cohort.give(sitting, "lv", 0)
    with pytest.raises(UserError, match=r"row 5 changed .* nothing was stored"):
        workbook_marks.store(sitting, returned, shown, who="Dr Roy")
    assert len(cohort.made(sitting)) == 1


def disputed(sitting):
    return open_desk(sitting, "Staff").waiting(Task.ADJUDICATE)["response"].tolist()


@pytest.mark.parametrize("choice", OnConflict)
def test_ones_own_corrected_workbook_is_a_correction(held, choice):
    _, sitting, data = held
    upload(sitting, filled_in(data, MARKS))
    for score in (0, 1, 0.5):
        corrected = filled_in(data, MARKS | {"left side": score})
        outcomes = upload(sitting, corrected, who="dr  roy", on_conflict=choice)
        assert outcomes == dict.fromkeys(MARKS, RowStatus.STORED) | {"left side": RowStatus.CORRECTION}
        assert (cohort.row(sitting, "007", "Q2")["score"], disputed(sitting)) == (score, [])
    assert set(upload(sitting, corrected).values()) == {RowStatus.STORED}


def test_a_corrected_workbook_does_not_undo_an_adjudication(held):
    _, sitting, data = held
    upload(sitting, filled_in(data, MARKS))
    cohort.give(sitting, "left side", 0, Kind.ADJUDICATE)
    assert upload(sitting, filled_in(data, MARKS | {"left side": 1}))["left side"] == RowStatus.CONFLICT
    assert (cohort.row(sitting, "007", "Q2")["score"], disputed(sitting)) == (0, ["left side"])


def test_two_markers_workbooks_that_one_person_uploads_do_not_correct_each_other(held):
    exam, sitting, data = held
    team.add(exam, ADMINISTRATOR.address, Role.ADMINISTRATOR)
    with rights.acting_as(ADMINISTRATOR):
        outcomes = [
            upload(sitting, filled_in(data, {"lv": score}, name=name))["lv"]
            for name, score in [("Dr Roy", 0), ("Dr Roy", 1), ("Dr Lee", 0.5)]
        ]
    assert outcomes == [RowStatus.NEW, RowStatus.CORRECTION, RowStatus.CONFLICT]
    assert (cohort.row(sitting, "A", "Q2")["score"], disputed(sitting)) == (1, ["lv"])


def test_a_markers_workbook_cannot_replace_a_colleagues_mark(held):
    exam, sitting, data = held
    team.add(exam, MARKER.address, Role.MARKER)
    cohort.give(sitting, "left side", 0)
    with rights.acting_as(MARKER):
        upload(sitting, filled_in(data, MARKS))
    assert (cohort.row(sitting, "007", "Q2")["score"], disputed(sitting)) == (0, ["left side"])
    line = result_tables.history_table(exam.id).set_index("who").loc[MARKER.address]
    assert line.set_index("response").loc["left side", "detail"] == "Before: 0. After: 0."


def test_a_marker_who_comes_round_to_a_colleagues_mark_ends_the_dispute(held):
    _, sitting, data = held
    cohort.give(sitting, "lv", 0)
    upload(sitting, filled_in(data, {"lv": 1}))
    assert disputed(sitting) == ["lv"]
    assert upload(sitting, filled_in(data, {"lv": 0}))["lv"] == RowStatus.CORRECTION
    assert (cohort.row(sitting, "A", "Q2")["score"], disputed(sitting)) == (0, [])


def test_a_correction_does_not_settle_a_dispute_in_the_markers_own_favour(held):
    _, sitting, data = held
    upload(sitting, filled_in(data, {"lv": 1}))
    cohort.give(sitting, "lv", 0)
    assert upload(sitting, filled_in(data, {"lv": 0.5}))["lv"] == RowStatus.CONFLICT
    assert disputed(sitting) == ["lv"]


def test_a_correction_is_not_stored_under_a_name_that_it_was_not_previewed_for(held):
    _, sitting, data = held
    upload(sitting, filled_in(data, MARKS))
    returned = marked_workbook.read("a.xlsx", filled_in(data, {"lv": 0}))
    shown = workbooks.review(sitting, returned, who="Dr Roy")
    with pytest.raises(UserError, match="nothing was stored"):
        workbook_marks.store(sitting, returned, shown, who="Dr Lee")


def test_a_workbook_that_has_grown_since_it_was_listed_is_not_taken_back(held):
    _, sitting, data = held
    upload(sitting, filled_in(data, {"lv": 1}))
    (listed,) = workbook_marks.stored(cohort.made(sitting))
    upload(sitting, filled_in(data, MARKS))
    with pytest.raises(UserError, match="none was taken back"):
        workbook_marks.take_back(sitting, listed, who="Dr Roy")
    assert len(cohort.made(sitting)) == len(MARKS)


def test_a_workbook_of_another_sitting_is_refused(held, tmp_path, monkeypatch):
    exam, _, data = held
    data = filled_in(data, MARKS)
    with pytest.raises(UserError, match='for the sitting "Last year" of the exam "Finals"'):
        upload(add_sitting(exam), data)
    monkeypatch.setenv("SECOND_MARKER_HOME", str(tmp_path))
    with pytest.raises(UserError, match="a sitting that is not here"):
        upload(cohort.unscored()[1], data)


def test_awkward_answers_come_back_to_their_own_rows():
    texts = ["", "(blank)", "=1+1", "007", "7", '"a\r\nb"', "\x01x", "_x000D_", "<r>é</r>", "long " * 8000]
    exam = make_exam(text=HEADER + "".join(f"E{n},-1,{text},\n" for n, text in enumerate(texts)))
    sitting = exams.sittings(exam)[0]
    data = workbooks.workbook(exam, open_desk(sitting, "Staff"))
    returned = marked_workbook.read("a.xlsx", data)
    returned.rows["score"] = "1"
    workbook_marks.store(sitting, returned, workbooks.review(sitting, returned, who="Dr Roy"), who="Dr Roy")
    assert totals(sitting) == [0] + [1] * (len(texts) - 1)  # A blank needs no marker.


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda book: book["Answers"].delete_cols(5), 'no column "Score"'),
        (lambda book: book["Answers"].delete_cols(9), "not a workbook for marking"),
        (lambda book: book["Answers"].delete_rows(2, 99), "no row has its"),
        (lambda book: book["Answers"].cell(1, 10, "score"), 'two columns are called "Score"'),
        (lambda book: book["Answers"].cell(1_000_000, 16_000, "x"), "as far as cell WQJ1000000"),
    ],
)
def test_a_spoilt_workbook_is_refused_with_its_cause(held, change, message):
    _, sitting, data = held
    with pytest.raises(UserError, match=message):
        upload(sitting, filled_in(data, MARKS, then=change))


def test_other_files_are_refused(held):
    _, sitting, data = held
    for other in [b"", b"Item,Answer\n", data[:900], to_excel({"Key": cohort.KEY})]:
        with pytest.raises(UserError, match=r"marked\.xlsx: "):
            upload(sitting, other)


def test_a_reader_of_responses_can_tell_either_sheet_and_say_where_it_belongs(held):
    for sheet in openpyxl.load_workbook(io.BytesIO(held[2])):
        with pytest.raises(UserError, match="Marking page"):
            marking_workbook.refuse_as_responses("a.xlsx", sheet.iter_rows(max_row=3, values_only=True))
    marking_workbook.refuse_as_responses("a.xlsx", [["Item", "Answer", "Score"]])
