"""Retakes every picture in the manual, by clicking through the demos in a temporary data folder.

    python docs/take_pictures.py [BACKUP]

It needs the test install. BACKUP saves the wait for training on later runs: the trained demo is restored
from that file if it exists, and is saved to it if not.
"""

import io
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Locator, Page, expect

from tests.support.browser import COMMAND, LAPTOP, chromium, running_server

ROOT = Path(__file__).resolve().parent.parent
PICTURES = ROOT / "docs" / "manual" / "pictures"
PATIENCE_MS = 90_000
TRAINING_MS = 1_200_000
EXAMINEE = "P01"


def settle(page: Page) -> None:
    """Wait until the page has stayed idle for a second, since one click can cause several reruns."""
    idle = page.locator("[data-testid=stApp][data-test-script-state=notRunning]")
    quiet_checks = 0
    while quiet_checks < 5:
        page.wait_for_timeout(200)
        quiet_checks = (
            quiet_checks + 1 if idle.count() and not page.get_by_test_id("stSkeleton").count() else 0
        )
    expect(page.get_by_test_id("stException")).to_have_count(0)


def press(page: Page, name: str) -> None:
    page.get_by_role("button", name=name).filter(visible=True).first.click()
    settle(page)


def go_to(page: Page, title: str, tab: str = "") -> None:
    page.get_by_test_id("stTopNavLink").filter(has_text=title).click()
    settle(page)
    if tab:
        open_tab(page, tab)


def open_tab(page: Page, name: str) -> None:
    page.get_by_role("tab", name=re.compile(rf"^{name}\b")).first.click()
    settle(page)


def pick(page: Page, label: str, option: str) -> None:
    page.get_by_role("combobox", name=label).first.click()
    page.get_by_role("option", name=option).first.click()
    settle(page)


def fill(page: Page, label: str, text: str) -> None:
    page.get_by_role("textbox", name=label).or_(page.get_by_role("spinbutton", name=label)).first.fill(text)
    page.keyboard.press("Enter")
    settle(page)


def take(page: Page, name: str) -> None:
    page.mouse.move(0, 0)
    settle(page)
    temporary_path = page.get_by_text(os.environ["SECOND_MARKER_HOME"])
    picture = Image.open(io.BytesIO(page.screenshot(mask=[temporary_path], mask_color="white")))
    picture.convert("RGB").quantize(256).save(PICTURES / f"{name}.png", optimize=True)


def wait_for_jobs(page: Page) -> None:
    expect(page.get_by_role("button", name="Cancel")).to_have_count(0, timeout=TRAINING_MS)


def follow(page: Page, link: str) -> None:
    page.get_by_role("link", name=link).first.click()
    settle(page)


def unfold(page: Page, label: str) -> None:
    page.locator("summary").filter(has_text=label).first.click()
    settle(page)


def scroll_to(place: Locator) -> None:
    place.first.evaluate("place => { place.style.scrollMarginTop = '80px'; place.scrollIntoView(); }")


def train_demo(page: Page) -> None:
    press(page, "Try the demo of last year")
    expect(page.locator("figcaption")).to_contain_text("Model 2", timeout=TRAINING_MS)
    wait_for_jobs(page)


def take_training(page: Page) -> None:
    go_to(page, "Models")
    fill(page, "Your name", "Demo marker")
    wait_for_jobs(page)
    take(page, "models")
    go_to(page, "Studies")
    expect(page.get_by_text("Estimated time")).to_be_visible()
    take(page, "studies")
    go_to(page, "Marking")
    pick(page, "Sitting", "Second")
    wait_for_jobs(page)
    expect(page.get_by_text("are being prepared")).to_have_count(0)
    take(page, "marking")


def take_scoring(page: Page) -> None:
    go_to(page, "Threshold")
    pick(page, "Model", "Model 2")
    take(page, "threshold")
    open_tab(page, "Try to fool it")
    fill(page, "Type any answer", "not Guillain-Barre syndrome")
    expect(page.get_by_text("Needs a human.")).to_be_visible()
    scroll_to(page.get_by_role("tablist"))
    take(page, "try-an-answer")
    press(page, "Save as a policy")
    press(page, "Save and apply")
    open_tab(page, "Guarantee")
    press(page, "Find the threshold")
    scroll_to(page.get_by_role("tablist"))
    take(page, "guarantee")
    go_to(page, "Audit")
    take(page, "audit")


def take_checking(page: Page) -> None:
    go_to(page, "Marking")
    page.keyboard.press("0")
    settle(page)
    press(page, "Update the machine")
    press(page, "Learn from the marks so far")
    expect(page.get_by_role("heading", name="What would change")).to_be_visible(timeout=TRAINING_MS)
    take(page, "machine")
    open_tab(page, "Offline")
    take(page, "offline")
    open_tab(page, "Check")
    unfold(page, "Blind check and second marking")
    take(page, "blind-check")
    pick(page, "Sitting", "First")
    fill(page, "Per cent to mark twice", "10")
    page.get_by_text("A second mark is due").scroll_into_view_if_needed()
    take(page, "second-marking")


def take_new_paper(page: Page) -> None:
    go_to(page, "Home")
    press(page, "Try the demo of a new paper")
    take(page, "answer-key")
    go_to(page, "Home")
    take(page, "home")
    go_to(page, "Marking", "Mark")
    pick(page, "Item", "Q2")
    take(page, "phrase")
    page.goto(page.url.replace("item=Q2", ""))
    press(page, "Mark the rest for me")
    go_to(page, "Results")
    take(page, "release")
    open_tab(page, "Pass mark and items")
    fill(page, "Pass mark", "7")
    fill(page, "Reason for the change", "Set by the board")
    take(page, "pass-mark")
    press(page, "Apply the change")
    follow(page, "Next")
    take(page, "check")


def take_results(page: Page) -> None:
    while page.get_by_text("Dangerous: the scheme calls").count():
        page.keyboard.press("d")
        settle(page)
    if page.get_by_role("button", name="Mark the rest for me").count():
        press(page, "Mark the rest for me")
    follow(page, "Next")
    press(page, "Release the results")
    take(page, "totals")
    pick(page, "Format of the results", "Gradebook")
    take(page, "gradebook")
    open_tab(page, "Appeal")
    fill(page, "Examinee", EXAMINEE)
    take(page, "appeal")


def take_office(page: Page) -> None:
    go_to(page, "Office")
    press(page, "Back up everything")
    take(page, "backups")
    open_tab(page, "Erase")
    fill(page, "Their identifier", EXAMINEE)
    take(page, "erase")
    page.keyboard.press("Escape")
    go_to(page, "Home")
    press(page, "Start a new exam")
    page.locator("input[type=file]").set_input_files(ROOT / "sample_data" / "marked.csv")
    expect(page.get_by_role("button", name="Add these responses")).to_be_visible()
    take(page, "responses")


TOUR = (take_training, take_scoring, take_checking, take_new_paper, take_results, take_office)


def main(backup: Path | None) -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home, chromium() as browser:
        os.environ["SECOND_MARKER_HOME"] = home
        is_restored = backup is not None and backup.exists()
        if is_restored:
            subprocess.run([*COMMAND, "restore", str(backup), "--yes"], check=True)
        with running_server(Path(home), COMMAND) as server:
            page = browser.new_page(viewport=LAPTOP)
            page.set_default_timeout(PATIENCE_MS)
            expect.set_options(timeout=PATIENCE_MS)
            page.goto(server.url)
            if not is_restored:
                train_demo(page)
                if backup:
                    subprocess.run([*COMMAND, "backup", str(backup)], check=True)
            for take_part in TOUR:
                take_part(page)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
