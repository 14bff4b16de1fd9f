"""Checks of access: Deque's axe-core, and whether the Tab key reaches a control."""

import shutil
import subprocess

import pytest
from playwright.sync_api import expect

VERSION = "4.14.1"
STREAMLITS_FAULTS = {
    # Its drop zone is given both role="presentation" and a label. The button inside is what gets the focus.
    "presentation-role-conflict": '[data-testid="stFileUploaderDropzone"]',
}
"""Each rule is excused only for the elements named."""

# Streamlit fades what it is about to redraw, and colours take a moment to follow the theme.
_AT_REST = "* { transition: none !important; } [data-stale] { opacity: 1 !important; }"
_RUN = """async (excused) => {
  const { violations } = await axe.run({ resultTypes: ["violations"], elementRef: true });
  return violations.flatMap(({ id, nodes }) =>
    nodes
      .filter((node) => !(id in excused && node.element.matches(excused[id])))
      .map((node) => `${id}: ${node.html.slice(0, 200)} ${node.failureSummary}`));
}"""


def fetch_axe(cache):
    """Its source. npm is asked only the first time."""
    folder = cache.mkdir(f"axe-core-{VERSION}")
    script = folder / "node_modules" / "axe-core" / "axe.min.js"
    if not script.exists():
        npm = shutil.which("npm") or pytest.skip("axe-core is fetched with npm, which comes with Node.js.")
        options = ["--prefix", folder, "--no-save", "--ignore-scripts", "--no-audit", "--no-fund"]
        subprocess.run([npm, "install", *options, f"axe-core@{VERSION}"], check=True)
    return script.read_text(encoding="utf-8")


def violations(page, axe):
    if not page.evaluate("'axe' in window"):
        page.evaluate(axe)
    return page.evaluate(_RUN, STREAMLITS_FAULTS)


def violations_in_both_themes(page, axe):
    expect(page.get_by_test_id("stSkeleton").filter(visible=True)).to_have_count(0)
    page.add_style_tag(content=_AT_REST)
    found = []
    for theme in ("dark", "light"):
        page.emulate_media(color_scheme=theme)
        expect(page.get_by_test_id("stApp")).to_have_css("color-scheme", theme)
        found += [f"{page.url} ({theme}) {violation}" for violation in violations(page, axe)]
    return found


def tab_to(page, control):
    """Fails unless the Tab key reaches the control, and a ring then shows where the focus is."""
    expect(control).to_be_visible()
    for _ in range(60):
        page.keyboard.press("Tab")
        if control.evaluate("element => element.matches(':focus')"):
            break
    expect(control).to_be_focused(timeout=1000)
    expect(control).to_have_css("outline-style", "solid", timeout=1000)
