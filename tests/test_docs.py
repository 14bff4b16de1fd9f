"""Links in the docs, and the docs that the source names, lead somewhere."""

import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
SOURCE_FOLDERS = ["grading", "pages", "benchmarks", "tests", "sample_data", ".ci", ".streamlit"]
SOURCE_SUFFIXES = {"", ".py", ".md", ".html", ".js", ".toml", ".txt", ".bat", ".cmd", ".command", ".sh"}
MARKDOWN = MarkdownIt().enable("table")


def links(page):
    """The targets of the page's links and pictures, without those on the web."""
    inline = [child for token in MARKDOWN.parse(page.read_text("utf-8")) for child in token.children or []]
    targets = [token.attrGet("href") or token.attrGet("src") for token in inline]
    return [unquote(target) for target in targets if target and not urlsplit(target).scheme]


def anchors(page):
    """The anchors that GitHub gives the page's headings."""
    tokens = MARKDOWN.parse(page.read_text("utf-8"))
    headings = [tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def destination(page, link):
    path = link.partition("#")[0]
    return (page.parent / path).resolve() if path else page


def resolves(page, link):
    target, anchor = destination(page, link), link.partition("#")[2]
    return target.exists() and (not anchor or anchor in anchors(target))


def test_a_missing_page_picture_or_anchor_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A `b`, c\n\n| [x](#a-b-c) [x](#d) |\n|---|\n| [x](page.md) [x](no.md) ![x](no.png) |")
    assert [link for link in links(page) if not resolves(page, link)] == ["#d", "no.md", "no.png"]


def test_every_link_anchor_and_picture_resolves():
    assert [(page, link) for page in PAGES for link in links(page) if not resolves(page, link)] == []


def test_every_page_and_picture_is_linked_to():
    reached = {destination(page, link) for page in PAGES for link in links(page) if not link.startswith("#")}
    assert {*PAGES[1:], *ROOT.glob("docs/**/*.png")} - reached == set()


def test_every_doc_that_the_source_names_exists():
    files = [*ROOT.glob("*"), *(file for folder in SOURCE_FOLDERS for file in (ROOT / folder).rglob("*"))]
    named = {
        name
        for file in files
        if file.is_file() and file.suffix in SOURCE_SUFFIXES
        for name in re.findall(r"(?<![\w/])docs/[\w/-]+\.\w+(?:#[\w-]+)?", file.read_text("utf-8", "replace"))
    }
    assert named, "The search no longer finds any."
    assert [name for name in named if not resolves(ROOT / "README.md", name)] == []
