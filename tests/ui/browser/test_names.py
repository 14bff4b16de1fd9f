"""Without sign-in, a marker's name belongs to their browser."""

import getpass

from playwright.sync_api import expect

from tests.support.browser import free_port
from tests.ui.driving import settle
from tests.ui.serving import serving, window
from tests.workflow import cohort


def test_a_name_outlasts_a_reload_and_a_restart_and_reaches_no_other_browser(browser, tmp_path, tiny_encoder):
    _, sitting = cohort.unscored(cohort.WROTE)
    port = free_port()
    url, options = f"http://127.0.0.1:{port}/", {"port": port, "SECOND_MARKER_ENCODER": str(tiny_encoder)}
    with window(browser, url) as mine, window(browser, url) as theirs:
        with serving(tmp_path, **options):
            for page, name in [(mine, "First marker"), (theirs, "Second marker")]:
                page.goto("marking")
                expect(page.get_by_label("Your name")).to_have_value(getpass.getuser())
                settle(page)
                page.get_by_label("Your name").fill(name)
                page.keyboard.press("Enter")
                settle(page)
            for page, name in [(mine, "First marker"), (theirs, "Second marker")]:
                page.goto(theirs.url)
                expect(page.get_by_label("Your name")).to_have_value(name)
            theirs.close()
        with serving(tmp_path, **options):
            mine.goto("marking")
            expect(mine.get_by_label("Your name")).to_have_value("First marker")
            settle(mine)
            mine.keyboard.press("1")
            expect(mine.get_by_text("Last saved")).to_be_visible()
    assert cohort.made(sitting)["who"].tolist() == ["First marker"]
