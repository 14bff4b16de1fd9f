"""What a person does to a marking workbook in a spreadsheet program."""

import io

import openpyxl


def filled_in(data, scores, *, comments=None, name=None, then=None):
    """`scores` and `comments` are by answer. `then` may change the workbook further before it is saved."""
    book = openpyxl.load_workbook(io.BytesIO(data))
    for label, value in book["Instructions"].iter_rows(max_col=2):
        if label.value == "Your name":
            value.value = name
    for row in book["Answers"].iter_rows(min_row=2):
        row[4].value, row[6].value = scores.get(row[3].value), (comments or {}).get(row[3].value)
    if then:
        then(book)
    output = io.BytesIO()
    book.save(output)
    return output.getvalue()
