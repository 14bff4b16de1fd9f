"""What only a browser shows of the Audit page: its history, its keys and its focus."""

from playwright.sync_api import expect

from tests.ui.driving import settle
from tests.workflow import cohort


def key(page, name):
    page.keyboard.press(name)
    settle(page)


def decided(sitting):
    made = cohort.made(sitting)
    return list(zip(made["answer_id"], made["score"], made["why"], strict=True))


def test_back_goes_back_a_reason_waits_and_the_last_card_saves_once(page):
    _, sitting = cohort.keyed()
    insulin, aspirin = (cohort.answer(sitting, text) for text in ("insulin", "aspirin"))
    card, reason = page.locator(".sm-response"), page.get_by_label("Reason")
    page.goto("audit?item=Q1")
    expect(card).to_have_text("insulin")
    settle(page)
    page.keyboard.type("mnot a 1 or 0")
    key(page, "Enter")
    key(page, "n")
    expect(card).to_have_text("aspirin")
    expect(reason).to_have_count(1)
    expect(reason).to_have_value("")
    page.go_back()
    expect(card).to_have_text("insulin")
    settle(page)
    expect(reason).to_have_value("not a 1 or 0")
    key(page, "0")
    expect(card).to_have_text("aspirin")

    page.keyboard.type("11")
    settle(page)
    expect(page.get_by_text("Finished")).to_be_visible()
    key(page, "1")
    assert decided(sitting) == [(insulin, 0, "not a 1 or 0"), (aspirin, 1, "")]
    page.go_back()
    expect(card).to_have_text("aspirin")
    page.go_forward()
    expect(page.get_by_text("Finished")).to_be_visible()

    page.get_by_placeholder("Response contains").fill("insulin")
    key(page, "Enter")
    expect(card).to_have_text("insulin")
    key(page, "u")
    expect(card).to_have_text("aspirin")
    expect(page.get_by_text('Took back 1 for "aspirin"')).to_be_visible()
    expect(page.get_by_placeholder("Response contains")).to_have_value("")


def test_a_reason_begun_as_the_list_ends_is_not_taken_for_keys(page):
    _, sitting = cohort.keyed()
    page.goto("audit?text=aspirin")
    expect(page.locator(".sm-response")).to_have_text("aspirin")
    settle(page)
    page.keyboard.type("1m")
    expect(page.get_by_text("Finished")).to_be_visible()
    for letter in "up0":
        key(page, letter)
    assert decided(sitting) == [(cohort.answer(sitting, "aspirin"), 1, "")]
