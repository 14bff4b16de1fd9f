import io
import subprocess
import sys

import docx
import pypdf
import pytest
from pypdf.generic import DictionaryObject, NameObject, StreamObject

from grading.common.errors import UserError
from grading.files.corpus import CORPUS_TYPES, Document, read_corpus, read_document

PICTURE = "BI /W 1 /H 1 /BPC 8 /CS /G ID x EI\n"
SENTENCE = "The abducens nerve supplies the lateral rectus, which abducts the eye."


def printed(*lines):
    return "BT /F1 10 Tf 14 TL 50 700 Td " + " T* ".join(f"({line}) Tj" for line in lines) + " ET\n"


def dictionary(**entries):
    return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})


def pdf(*pages, password=None):
    writer = pypdf.PdfWriter()
    font = dictionary(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for drawing in pages:
        page, content = writer.add_blank_page(600, 800), StreamObject()
        content.set_data(drawing.encode())
        page[NameObject("/Resources")] = dictionary(Font=dictionary(F1=font))
        page.replace_contents(content)
    if password is not None:
        writer.encrypt(password, "owner")
    writer.write(file := io.BytesIO())
    return file.getvalue()


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_is_decoded(encoding):
    data = "Guillain-Barré  syndrome\r\nDon’t wait.\r\n".encode(encoding)
    assert read_document("NOTES.TXT", data) == "Guillain-Barré syndrome\nDon’t wait."


def test_wrapped_lines_are_joined_and_long_ones_are_not():
    assert read_document("a.txt", b"One\nparagraph.\n\nAnother.") == "One paragraph.\nAnother."
    long = SENTENCE * 3
    assert read_document("a.txt", f"{long}\nSecond.\n\nThird.".encode()) == f"{long}\nSecond.\nThird."


def test_symbols_keep_their_meaning():
    assert read_document("a.txt", "ﬂuid 10⁹/L, Na <135".encode()) == "fluid 10⁹/L, Na <135"


def test_markdown_loses_its_markup():
    source = (
        "# Title\n\nGive **glucagon**\n[now](https://example.org) if Na <135.![chart](a.png)\n\n"
        "- one\n- `two`\n\n```\ncode()\n```\n\n| Drug | Dose |\n|---|---|\n| A | 1 mg |\n\nEnd."
    )
    assert read_document("a.md", source.encode()).splitlines() == [
        *("Title", "Give glucagon now if Na <135.", "one", "two"),
        *("Drug; Dose", "A; 1 mg", "End."),
    ]


def test_word_keeps_tables_in_place_and_merged_cells_once():
    document = docx.Document()
    document.add_heading("Doses")
    table = document.add_table(2, 2)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Adults"
    table.cell(1, 0).text = "Glucagon"
    table.cell(1, 1).add_table(1, 1).cell(0, 0).text = "1 mg"
    document.add_paragraph("Then\teat.")
    assert read_document("a.docx", saved(document)) == "Doses\nAdults\nGlucagon; 1 mg\nThen eat."


def test_pdf_lines_become_paragraphs():
    page = printed("A high calcium should suppress the para-", "thyroid glands.", "Phosphate is low.")
    assert read_document("a.pdf", pdf(page, printed(SENTENCE))).splitlines() == [
        "A high calcium should suppress the parathyroid glands.",
        "Phosphate is low.",
        SENTENCE,
    ]


@pytest.mark.parametrize("page", [PICTURE, PICTURE + printed("Page 1")])
def test_a_scanned_pdf_is_called_scanned(page):
    with pytest.raises(UserError, match=r"a\.pdf: this PDF is scanned.*OCR"):
        read_document("a.pdf", pdf(page, page, printed(SENTENCE)))


def test_a_cover_picture_or_a_figure_is_no_scan():
    assert read_document("a.pdf", pdf(PICTURE, PICTURE + printed(SENTENCE))) == SENTENCE


def test_a_pdf_that_opens_without_a_password_is_read():
    assert read_document("a.pdf", pdf(printed(SENTENCE), password="")) == SENTENCE


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.pdf", pdf(printed(SENTENCE), password="secret"), "encrypted"),
        ("a.pdf", pdf(printed(SENTENCE))[:200], "damaged"),
        ("a.pdf", b"Only text", "damaged"),
        ("a.pdf", pdf(printed()), "no text"),
        ("a.docx", saved(docx.Document())[:2000], "damaged"),
        ("a.docx", saved(docx.Document()), "no text"),
        ("a.docx", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "encrypted"),
        ("a.doc", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "save it as .docx"),
        ("a.pptx", b"PK", "cannot be read"),
        ("a.txt", saved(docx.Document()), "not a text file"),
        ("a.md", pdf(printed(SENTENCE)), "not a text file"),
        ("a.txt", b" \n\n ", "no text"),
        *((f"a{extension}", b"", "no text") for extension in CORPUS_TYPES),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_and_explained(name, data, message, caplog):
    with pytest.raises(UserError, match=f"^{name}: .*{message}"):
        read_document(name, data)
    assert not caplog.records


def test_files_are_read_in_order_and_a_missing_one_is_named(tmp_path):
    (tmp_path / "b.txt").write_text("Two words")
    (tmp_path / "a.md").write_text("*One*")
    documents = read_corpus([tmp_path / "b.txt", str(tmp_path / "a.md")])
    assert documents == [Document("b.txt", "Two words"), Document("a.md", "One")]
    with pytest.raises(UserError, match=r"c\.txt: cannot be opened"):
        read_corpus([tmp_path / "c.txt"])


def test_words_are_counted_in_scripts_without_spaces():
    assert Document("", "two words\n低血糖").words == 5


def test_the_dashboard_can_import_these_without_heavy_libraries():
    code = (
        "import sys, grading.training.adaptation.record; print({'torch', 'pypdf', 'docx'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
