"""The trip to a provider and back, and what is left of a sign-in after signing out."""

import pytest
import streamlit as st
from starlette.applications import Starlette
from starlette.requests import HTTPConnection
from starlette.routing import WebSocketRoute
from starlette.testclient import TestClient
from streamlit.proto.BackMsg_pb2 import BackMsg

from grading.ui.server import request_gate, sign_in, streamlit_internals
from tests.support.provider import running_provider
from tests.ui.server.test_request_gate import client_of, cookie_of
from tests.ui.server.test_request_gate import options as options
from tests.ui.serving import set_up_sign_in

HOME = "https://exams.example.org/"
LINK = f"{HOME}results?exam=1&tab=Release"
VERIFIED = {"email": "head@example.org", "email_verified": True}


class Browser:
    """It talks to the gate in this process, so only the provider has a socket."""

    def __init__(self, provider):
        self.provider, self.site = provider, set_up_sign_in(HOME, provider.url)
        self.client = client_of(self.site, origin=HOME)
        self.client.follow_redirects = False

    def leave(self, page=LINK):
        return self.client.get("auth/login", headers={"referer": page})

    def way_back(self, page=LINK):
        return self.provider.way_back(self.leave(page).headers["location"], "head")

    def sign_in(self, page=LINK):
        return self.client.get(self.way_back(page))

    def claims(self):
        header = self.client.build_request("GET", "/").headers.get("cookie", "")
        scope = {"type": "http", "headers": [(b"cookie", header.encode())]}
        return streamlit_internals.claims_in_cookie(HTTPConnection(scope))

    def person(self):
        return sign_in.person_of(self.claims(), self.site)


@pytest.fixture
def visitor(options, monkeypatch):
    with running_provider({"head": VERIFIED}) as provider:
        visitor = Browser(provider)
        monkeypatch.setattr(st.secrets, "_secrets", {"auth": visitor.site.auth})
        yield visitor


def test_signing_in_leads_back_to_the_page_if_it_is_this_sites(visitor):
    assert visitor.sign_in().headers["location"] == LINK
    assert visitor.person().runs_site
    for page in ("", "//other.example/", "https://exams.example.org.other.example/", f"{HOME}sign-out"):
        assert visitor.sign_in(page).headers["location"] == HOME


def test_a_return_that_this_browser_did_not_start_signs_nobody_in(visitor):
    way_back = visitor.way_back()
    visitor.client.cookies.clear()
    for address in (way_back, "oauth2callback"):
        assert visitor.client.get(address).headers["location"] == HOME
    assert visitor.claims() == {}


def test_a_provider_that_is_down_or_refuses_gives_a_plain_page(visitor):
    visitor.leave()
    refused = visitor.client.get("oauth2callback?error=access_denied&error_description=<b>")
    way_back = visitor.way_back()
    visitor.provider.is_down = True
    for answer, status, words in [
        (refused, 403, "did not let you in"),
        (visitor.client.get(way_back), 503, "could not get an answer"),
        (visitor.leave(), 503, "could not get an answer"),
    ]:
        assert answer.status_code == status
        assert words in answer.text and "<b>" not in answer.text
        assert f'<a href="{LINK.replace("&", "&amp;")}">Try again' in answer.text
    assert visitor.claims() == {}


@pytest.mark.parametrize(
    ("in_token", "at_userinfo", "address"),
    [
        ({}, VERIFIED, "head@example.org"),
        ({}, VERIFIED | {"email": "other@example.org"}, "other@example.org"),
        ({}, VERIFIED | {"email_verified": False}, None),
        ({}, VERIFIED | {"sub": "someone else"}, None),
        ({}, {"email_verified": True}, None),
        ({}, {"email": "head@example.org"}, None),
        ({"email_verified": False}, VERIFIED, None),
    ],
)
def test_userinfo_settles_what_the_token_leaves_out(visitor, in_token, at_userinfo, address):
    visitor.provider.users = {"head": {"email": "head@example.org"} | in_token}
    visitor.provider.userinfo = {"head": at_userinfo}
    assert visitor.sign_in().status_code == (403 if "sub" in at_userinfo else 302)
    assert getattr(visitor.person(), "address", None) == address


def test_signing_out_ends_each_sign_in_of_that_browser_and_no_other(visitor):
    visitor.sign_in()
    elsewhere = visitor.claims()
    visitor.client.cookies.clear()
    in_open_tabs = []
    for _ in range(2):
        visitor.sign_in()
        in_open_tabs.append(visitor.claims())
    assert visitor.person()
    visitor.client.get("auth/logout")
    assert [sign_in.person_of(claims, visitor.site) for claims in in_open_tabs] == [None, None]
    assert sign_in.person_of(elsewhere, visitor.site)
    visitor.sign_in()
    assert visitor.person()


def test_a_tab_that_was_open_at_the_sign_out_gets_neither_its_next_click_nor_a_download(visitor):
    async def echo(socket):
        await socket.accept()
        async for message in socket.iter_bytes():
            await socket.send_bytes(message)

    def arrives_as(message):
        tab.send_bytes(message.SerializeToString())
        return BackMsg.FromString(tab.receive_bytes())

    page = {"page_name": "marking", "query_string": "exam=1"}
    pressed = {"widgets": [{"id": "score", "trigger_value": True}]}
    click = BackMsg(rerun_script=page | {"widget_states": pressed, "fragment_id": "card"})
    download = BackMsg(backend_operation_request={"deferred_file": {"file_id": "scores"}})
    visitor.sign_in()
    gate = request_gate.RequestGate(Starlette(routes=[WebSocketRoute("/stream", echo)]), visitor.site)
    with TestClient(gate).websocket_connect("/stream", headers=cookie_of(visitor.claims())) as tab:
        assert [arrives_as(click), arrives_as(download)] == [click, download]
        visitor.client.get("auth/logout")
        assert arrives_as(click) == BackMsg(rerun_script=page)
        assert arrives_as(download) == BackMsg(rerun_script={})
        assert arrives_as(click) == click
