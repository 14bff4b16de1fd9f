"""What every request passes before Streamlit sees it."""

import secrets
import sys
import threading
import webbrowser
from urllib.parse import urlsplit

import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from grading.common import logs
from grading.common.errors import UserError
from grading.ui.common.layout import BROWSER_COOKIE
from grading.ui.server import network_check, provider_routes, sign_in, streamlit_internals
from grading.ui.server.download_offers import DownloadOffers
from grading.workflow.access import rights, site_settings
from grading.workflow.access.rights import Person, Role
from grading.workflow.access.site_settings import Site

_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-", "x-real-ip")
_COOKIE_SECONDS = 400 * 24 * 3600
"""The longest that browsers allow. Each visit starts it again."""


def read_site() -> Site | None:
    """Sign-in's settings are read once. A change takes a restart, so that losing the file never turns sign-in off."""
    try:
        site = site_settings.read()
    except UserError as error:
        sys.exit(f"Error: {error}")
    if site:
        rights.identify_with(lambda: sign_in.person_here(site))
    return site


class RequestGate:
    def __init__(self, app: ASGIApp, site: Site | None) -> None:
        self._app, self._site = app, site
        self._refusal = network_check.refusal(site)
        self._offers = DownloadOffers()
        self._routes = provider_routes.routes(site) if site else {}
        logs.omit_error_messages()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._start(scope, receive, send)
        request = HTTPConnection(scope)
        if refusal := self._refusal or await self._reason_to_refuse(request):
            answer = PlainTextResponse(refusal, 403) if scope["type"] == "http" else WebSocketClose(1008)
            return await answer(scope, receive, send)
        if not self._site:
            return await self._app(scope, receive, _naming_the_browser(request, send))
        if scope["type"] == "http":
            if _path(request) == "auth/logout":
                sign_in.end(streamlit_internals.claims_in_cookie(request))
            return await self._routes.get(_path(request), self._app)(scope, receive, send)
        if who := _signed_in(request, self._site):
            receive = _until_signed_out(request, self._site, receive)
            send = self._noting_offers(who, send)
        return await self._app(scope, receive, send)

    async def _start(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._refusal:
            await receive()
            return await send({"type": "lifespan.startup.failed", "message": self._refusal})
        if not self._site and not st.get_option("server.headless"):
            # Streamlit opens a browser for a script, but not for an st.App. The port is open by now.
            threading.Thread(target=webbrowser.open, args=(_own_address(),), daemon=True).start()
        return await self._app(scope, receive, send)

    async def _reason_to_refuse(self, request: HTTPConnection) -> str | None:
        # Left to itself, Streamlit would accept any page on this computer, and look the rest up on the internet.
        if request.scope["type"] == "websocket" and not _is_from_own_page(request):
            return "Another site's page cannot open Second Marker."
        if not self._site:
            return (
                None if _is_local(request) else "Without sign-in, Second Marker is for its own computer only."
            )
        # This is done on each request, since Streamlit forgets it whenever it reads its configuration again.
        streamlit_internals.allow_host(self._site.host)
        path = _path(request)
        is_download = path.startswith("media/")
        if not is_download and not path.startswith(("_stcore/upload_file/", "_stcore/metrics")):
            return None
        who = _signed_in(request, self._site)
        roles = await run_in_threadpool(_roles_of, who)
        if not who or not (roles or who.runs_site):
            return "This is only for people who have signed in and have a role in an exam."
        if is_download and not self._offers.allow(who, path.rpartition("/")[2], roles):
            return "This download was not made for you, or has lapsed. Press its button in Second Marker."
        return None

    def _noting_offers(self, who: Person, send: Send) -> Send:
        async def note_and_send(message: Message) -> None:
            for file in streamlit_internals.downloads_offered(message.get("bytes") or b""):
                self._offers.note(who, file, await run_in_threadpool(_roles_of, who))
            await send(message)

        return note_and_send


def _until_signed_out(request: HTTPConnection, site: Site, receive: Receive) -> Receive:
    """After a sign-out, a tab's next click only draws the page again, which then asks for sign-in.

    Later clicks pass, for that page's own button, and have no rights. A download would, so none passes.
    """
    claims, asks_for_sign_in = streamlit_internals.claims_in_cookie(request), False

    async def receive_or_redraw() -> Message:
        nonlocal asks_for_sign_in
        message = await receive()
        if not (sent := message.get("bytes")) or sign_in.person_of(claims, site):
            return message
        if not (asks_for_sign_in and streamlit_internals.is_for_a_page(sent)):
            message = {**message, "bytes": streamlit_internals.plain_redraw(sent)}
        asks_for_sign_in = True
        return message

    return receive_or_redraw


def _naming_the_browser(request: HTTPConnection, send: Send) -> Send:
    """A page comes with a cookie that tells this browser from others, so that each can keep its marker's name."""
    if "text/html" not in request.headers.get("accept", ""):
        return send
    known = request.cookies.get(BROWSER_COOKIE, "")
    browser = known if known.isalnum() else secrets.token_hex(16)
    cookie = f"{BROWSER_COOKIE}={browser}; Max-Age={_COOKIE_SECONDS}; Path=/; HttpOnly; SameSite=Lax"

    async def send_with_cookie(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message).append("set-cookie", cookie)
        await send(message)

    return send_with_cookie


def _path(request: HTTPConnection) -> str:
    """The path below the dashboard's own address, with no leading slash."""
    path = request.scope["path"].removeprefix(request.scope.get("root_path", ""))
    return path.removeprefix(f"{_base_path()}/")


def _base_path() -> str:
    return f"/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/")


def _own_address() -> str:
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    return f"{scheme}://{st.get_option('browser.serverAddress')}:{st.get_option('browser.serverPort')}{_base_path()}"


def _is_local(request: HTTPConnection) -> bool:
    """A name other than this computer's own is a proxy's, or that of a web site which has pointed it here."""
    return (
        site_settings.is_loopback(request.client and request.client.host)
        and site_settings.is_loopback(_host_name(request.headers.get("host", "")))
        and not any(name.startswith(_PROXY_HEADERS) for name in request.headers)
    )


def _host_name(header: str) -> str | None:
    try:
        return urlsplit(f"//{header}").hostname
    except ValueError:
        return None


def _is_from_own_page(request: HTTPConnection) -> bool:
    origin = request.headers.get("origin")
    return origin is None or origin.partition("://")[2] == request.headers.get("host")


def _signed_in(request: HTTPConnection, site: Site) -> Person | None:
    return sign_in.person_of(streamlit_internals.claims_in_cookie(request), site)


def _roles_of(who: Person | None) -> dict[int, Role]:
    with rights.acting_as(who):
        return rights.roles_given()
