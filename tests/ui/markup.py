"""Text that would turn into an image, a link, bold type or a formula, and ways to see whether it has."""

import csv
import io

import openpyxl
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

IMAGE = "![zq]("
_MARKDOWN_FIELDS = {"label", "help", "body", "delta"}
_MARKDOWN_OF = {"Radio": "options", "Progress": "text", "Spinner": "text", "Option": "content"}

# Streamlit's sanitiser would remove a script, so what matters is anything that it lets through.
_RENDERED = """() => {
    const roots = [document], found = [];
    for (const root of roots) {
        for (const element of root.querySelectorAll("*")) {
            if (element.shadowRoot) roots.push(element.shadowRoot);
            const attributes = ["src", "href", "xlink:href"].map(name => element.getAttribute(name) ?? "");
            const isMade = element.textContent === "zq" || element.matches(".katex, img[alt=zq]");
            if (isMade || attributes.some(value => /zq\\.png$/.test(value))) found.push(element.outerHTML);
            // Plotly reads tags in hover text too, which is not in the page until the pointer is over it.
            if (element.matches(".js-plotly-plot")) {
                const drawn = JSON.stringify([element.data, element.layout]);
                if (drawn.includes("<i>zq")) found.push("A chart: " + drawn.substr(drawn.indexOf("<i>zq") - 150, 200));
            }
        }
    }
    return found.map(html => html.slice(0, 300));
}"""


def tricky(word, address="zq.png"):
    return f"=1+{word} {IMAGE}{address}) <img src={address}> <i>zq</i> **zq** $zq$"


def rendered(page):
    """The elements that users' text has become."""
    return page.evaluate(_RENDERED)


def sent_as_markdown(frame):
    """Finds it in tooltips, closed pop-ups and other places that the browser has not drawn yet."""
    return list(_markdown_in(ForwardMsg.FromString(frame))) if IMAGE.encode() in frame else []


def _markdown_in(message):
    kind = message.DESCRIPTOR.name
    for field, value in message.ListFields():
        is_markdown = field.name in _MARKDOWN_FIELDS or _MARKDOWN_OF.get(kind) == field.name
        for each in value if field.is_repeated else [value]:
            if hasattr(each, "ListFields"):
                yield from _markdown_in(each)
            elif is_markdown and kind not in ("Html", "Text", "Json") and IMAGE in str(each):
                yield f"{kind}.{field.name}: {each[:200]}"


def formulas(name, content):
    """The cells of users' text in a download that a spreadsheet would run."""
    if name.endswith(".xlsx"):
        cells = (
            cell for sheet in openpyxl.load_workbook(io.BytesIO(content)) for row in sheet for cell in row
        )
        return [cell.value for cell in cells if cell.data_type == "f" and cell.value.startswith("=1+")]
    if name.endswith(".csv"):
        rows = csv.reader(io.StringIO(content.decode("utf-8-sig")))
        return [cell for row in rows for cell in row if cell.startswith("=")]
    return []
