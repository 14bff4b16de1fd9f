"""An exam written out in each layout, independently of the code that reads them."""

import csv
import html
import io
from pathlib import Path

import xlsxwriter

from grading.files import Choices, read_table, understand
from grading.files.reading.grades import is_grades_report

FIXTURES = Path(__file__).parent / "fixtures"
QUESTIONS = ["Which drug, if any?", "Which side\nis weak?"]
MOODLE = ["Last name", "First name", "ID number", "State", "Started on", "Completed", "Time taken"]


def read(*contents, **choices):
    """Each file is text, bytes or rows. The grades report may be either."""
    tables = [read_table("exam.csv", _as_bytes(content)) for content in contents]
    table, *grades = sorted(tables, key=is_grades_report)
    return understand(table, None, Choices(**choices), grades)


def rows(reading, columns="examinee_id item_id response score"):
    found = reading.responses[columns.split()].astype(object)
    return found.where(found.notna(), None).to_numpy().tolist()


def as_csv(table, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(table)
    return text.getvalue()


def as_workbook(table):
    """On a later sheet, under a title, with a margin."""
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True}) as book:
        book.add_worksheet("Notes").write_column(0, 0, ["Read me"] * 20)
        sheet = book.add_worksheet("Data")
        sheet.write(0, 1, "Year 3 finals")
        for number, row in enumerate(table, start=2):
            for column, cell in enumerate(row, start=1):
                sheet.write_string(number, column, str(cell))
    return output.getvalue()


def _as_bytes(content):
    content = as_csv(content) if isinstance(content, list) else content
    return content.encode() if isinstance(content, str) else content


# Each takes {examinee: [(response, score), (response, score)]}, and gives the rows of one file or two.


def long(exam):
    body = [[who, f"Q{n}", *answer] for who in exam for n, answer in enumerate(exam[who], start=1)]
    return [[["Candidate", "Item", "Response", "Mark"], *body]]


def wide(exam):
    header = ["Student ID", "Q1", "Q1 score", "Q2", "Q2 score"]
    return [[header, *([who, *one, *two] for who, (one, two) in exam.items())]]


def moodle(exam):
    start = {who: ["Lee", "Jo", who, "Finished", "3 March 2026  9:00 AM", "", ""] for who in exam}
    responses = [[*start[who], *(text or "-" for text, _ in exam[who])] for who in exam]
    grades = [[*start[who], *(score for _, score in exam[who])] for who in reversed(exam)]
    return [
        [[*MOODLE, "Q. 1 /2.00", "Q. 2 /2.00"], *grades, ["Overall average", *[""] * 6, 1, 1]],
        [[*MOODLE, "Response 1", "Response 2"], *responses],
    ]


def canvas(exam):
    header = ["name", "id", "section", "section_id", "submitted"]
    header += [
        f"51: {QUESTIONS[0]}",
        "2.0",
        f"52: {QUESTIONS[1]}",
        "2.0",
        "n correct",
        "n incorrect",
        "score",
    ]
    body = [["Jo Lee", who, "A", 1, "", *one, *two, 1, 1, 2] for who, (one, two) in exam.items()]
    return [[header, *body[::-1]]]


def blackboard(exam):
    parts = ["Question ID", "Question", "Answer", "Possible Points", "Auto Score", "Manual Score"]
    table = [["Username", "Last Name", "First Name", *(f"{part} {n}" for n in (1, 2) for part in parts)]]
    for number, who in enumerate(exam):
        slots = [
            [
                "",
                f"<p>{question}</p>",
                f"<p>{html.escape(text)}&nbsp;</p>" if text else "<Unanswered>",
                2,
                0,
                score,
            ]
            for question, (text, score) in zip(QUESTIONS, exam[who], strict=True)
        ]
        table.append([who, "Lee", "Jo", *slots[number % 2], *slots[1 - number % 2]])
    return [table]


def google_forms(exam):
    header = ["Timestamp", "Username", "Total score"]
    header += [question + end for question in QUESTIONS for end in ("", " [Score]", " [Feedback]")]
    answers = {
        who: [cell for text, score in exam[who] for cell in (text, f"{score} / 2", "")] for who in exam
    }
    return [[header, *(["2026/03/03 9:20:00 AM EST", who, "", *answers[who]] for who in exam)]]


def microsoft_forms(exam):
    header = ["ID", "Start time", "Completion time", "Email", "Name", "Total points", "Quiz feedback"]
    header += [start + question for question in QUESTIONS for start in ("", "Points - ", "Feedback - ")]
    body = [[1, "", "", who, "Jo Lee", 2, "", *one, "", *two, ""] for who, (one, two) in exam.items()]
    return [[header, *body]]


def qualtrics(exam):
    ids = ["startDate", "endDate", "ipAddress", "_recordId", "QID1_TEXT", "QID2_TEXT"]
    return [
        [
            ["StartDate", "EndDate", "IPAddress", "ResponseId", "Q1", "Q2"],
            ["Start Date", "End Date", "IP Address", "Response ID", *QUESTIONS],
            [f'{{"ImportId":"{name}"}}' for name in ids],
            *(["", "", "192.0.2.1", who, one[0], two[0]] for who, (one, two) in exam.items()),
        ]
    ]


WRITERS = [long, wide, moodle, canvas, blackboard, google_forms, microsoft_forms, qualtrics]
