"""A team, signing in through a stand-in for an OpenID provider on loopback."""

import pytest
from playwright.sync_api import expect

from grading.workflow.access.rights import Role
from grading.workflow.office import team
from tests.support.browser import free_port
from tests.support.provider import running_provider
from tests.ui import markup
from tests.ui.driving import go_to, pick, press, settle, upload
from tests.ui.serving import serving, set_up_sign_in, window
from tests.workflow import cohort

NAME = markup.tricky("name")
WROTE = {f"Examinee{who}": texts for who, texts in cohort.WROTE.items()}
CONFIDENTIAL = ("Examinee007", "left side", "aspirin", "Finals")
USERS = {
    sub: {"email": f"{sub}@example.org", "email_verified": True, "name": NAME}
    for sub in ("head", "marker", "viewer", "stranger")
} | {"impostor": {"email": "head@example.org", "email_verified": False}}


@pytest.fixture
def page(browser, tmp_path, tiny_encoder):
    """Its `received` is all that the server has sent it since the last sign-in, drawn or not."""
    port = free_port()
    with running_provider(USERS) as provider:
        issuer = provider.url
        set_up_sign_in(f"http://127.0.0.1:{port}/", issuer)
        with (
            serving(tmp_path, port=port, SECOND_MARKER_ENCODER=str(tiny_encoder)) as server,
            window(browser, server.url, issuer) as page,
        ):
            page.received = bytearray()
            page.on(
                "websocket",
                lambda socket: socket.on("framereceived", lambda frame: page.received.extend(frame)),
            )
            yield page
    assert page.problems == []


def sign_in(page, who):
    page.context.clear_cookies()
    page.goto("")
    page.received.clear()
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("link", name=who, exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Second Marker")
    settle(page)


def follow(page, link, words):
    page.goto(link)
    expect(page.get_by_test_id("stMain")).to_contain_text(words)
    settle(page)
    expect(page.get_by_role("dialog")).to_have_count(0)


def menu(page):
    return [link.split("\n")[-1] for link in page.get_by_test_id("stTopNavLink").all_inner_texts()]


def told(page):
    return [secret for secret in CONFIDENTIAL if secret.encode() in page.received]


def test_each_person_gets_what_their_role_allows(page):
    exam, sitting = cohort.keyed(WROTE)
    team.add(exam, "viewer@example.org", Role.VIEWER)
    scores = f"results?exam={exam.id}&sitting={sitting.id}"

    follow(page, scores, "Sign in with your organisation's account")
    assert menu(page) == told(page) == []

    sign_in(page, "head")
    follow(page, "office?view=Team", "viewer@example.org")
    page.get_by_label("Email addresses").fill("Marker@example.org")
    press(page, "Add")
    expect(page.get_by_text("marker@example.org")).to_be_visible()
    go_to(page, "Responses")
    upload(page, "late.csv", cohort.csv_of({"Late": ["insulin", "lv", "yes"]}))
    expect(page.get_by_text("3 responses from 1 examinee")).to_be_visible()
    follow(page, scores, "Totals are out of 3")
    pick(page, "Format of the results", "Scores by response (CSV)")
    with page.expect_download() as started:
        page.get_by_role("button", name="Download the results").click()
    file = started.value.url
    assert b"Examinee007" in started.value.path().read_bytes() == page.request.get(file).body()
    assert {"Examinee007", "Finals"} <= set(told(page))

    sign_in(page, "marker")
    assert menu(page) == ["Home", "Audit", "Marking", "Sign out"]
    assert page.request.get(file).status == 403
    follow(page, scores, "Your role does not include this page")
    go_to(page, "Marking")
    expect(page.locator(".sm-answers .sm-response")).to_have_text("left side")
    settle(page)
    page.keyboard.press("1")
    expect(page.get_by_text('Last saved: 1 for "left side"')).to_be_visible()
    assert cohort.made(sitting)["who"].tolist() == ["marker@example.org"]
    go_to(page, "Audit")
    assert "Examinee007" not in told(page)

    sign_in(page, "viewer")
    assert menu(page) == ["Home", "Summary", "Sign out"]
    go_to(page, "Summary")
    follow(page, "audit", "Your role does not include this page")
    assert told(page) == ["Finals"]

    sign_in(page, "impostor")
    follow(page, scores, "did not confirm your email address")
    assert menu(page) == told(page) == []
    assert page.request.get(file).status == 403

    sign_in(page, "stranger")
    follow(page, scores, "You have no role in any exam yet")
    assert told(page) == []
    go_to(page, "Sign out")
    expect(page.get_by_text(NAME)).to_be_visible()
    assert markup.rendered(page) == []
    with page.expect_event("load"):
        page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()
    follow(page, scores, "Sign in with your organisation's account")
    assert page.request.get(file).status == 403


def test_a_link_outlasts_signing_in_and_no_tab_outlasts_signing_out(page):
    exam, sitting = cohort.keyed(WROTE)
    page.goto(f"marking?exam={exam.id}&sitting={sitting.id}")
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("link", name="head").click()
    expect(page.locator(".sm-answers .sm-response")).to_have_text("left side")
    settle(page)

    other = page.context.new_page()
    other.goto("sign-out")
    other.get_by_role("button", name="Sign out").click()
    expect(other.get_by_role("button", name="Sign in")).to_be_visible()
    page.keyboard.press("1")
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()
    expect(page.get_by_text("left side")).to_have_count(0)
    assert cohort.made(sitting).empty
