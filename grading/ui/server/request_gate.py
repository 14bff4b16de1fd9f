"""What every request passes before Streamlit sees it."""

import json
import sys
import threading
import webbrowser
from collections.abc import Iterator
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection, Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose
from streamlit import config
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.url_util import make_url_path
from streamlit.web.server.server_util import get_url
from streamlit.web.server.starlette.starlette_auth_routes import _get_cookie_value_from_request
from streamlit.web.server.starlette.starlette_server_config import USER_COOKIE_NAME

from grading.common import logs
from grading.common.errors import UserError
from grading.ui.server import network_check, sign_in
from grading.workflow.access import rights, site_settings
from grading.workflow.access.rights import Person
from grading.workflow.access.site_settings import Site

_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-", "x-real-ip")


def prepare() -> Site | None:
    """Once a server: changing the settings takes a restart, so that losing the file never turns sign-in off."""
    try:
        shared = site_settings.read()
    except UserError as error:
        sys.exit(f"Error: {error}")
    if shared:
        rights.identify_with(lambda: sign_in.person_here(shared))
    return shared


class RequestGate:
    def __init__(self, app: ASGIApp, shared: Site | None) -> None:
        self._app, self._site = app, shared
        self._refusal = network_check.refusal(shared)
        self._offered: set[tuple[Person, str]] = set()
        logs.omit_error_messages()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._start(scope, receive, send)
        request = HTTPConnection(scope)
        if refusal := self._refusal or await self._turn_away(request):
            answer = PlainTextResponse(refusal, 403) if scope["type"] == "http" else WebSocketClose(1008)
            return await answer(scope, receive, send)
        if self._site and scope["type"] == "websocket" and (who := _signed_in(request, self._site)):
            send = self._noting_offers(who, send)
        return await self._app(scope, receive, send)

    async def _start(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._refusal:
            await receive()
            return await send({"type": "lifespan.startup.failed", "message": self._refusal})
        if not self._site and not config.get_option("server.headless"):
            # Streamlit opens a browser for a script, but not for an st.App. The port is open by now.
            url = get_url(config.get_option("browser.serverAddress"))
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        return await self._app(scope, receive, send)

    async def _turn_away(self, request: HTTPConnection) -> str | None:
        # Left to itself, Streamlit would accept any page on this computer, and look the rest up on the internet.
        if request.scope["type"] == "websocket" and not _is_from_own_page(request):
            return "Another site's page cannot open Second Marker."
        if not self._site:
            return (
                None if _is_local(request) else "Without sign-in, Second Marker is for its own computer only."
            )
        _admit_host(self._site)
        path = request.scope["path"].removeprefix(request.scope.get("root_path", ""))
        base = make_url_path(config.get_option("server.baseUrlPath"), "/")
        is_download = path.startswith(f"{base}media/")
        if not is_download and not path.startswith((f"{base}_stcore/upload_file/", f"{base}_stcore/metrics")):
            return None
        who = _signed_in(request, self._site)
        if not who or not await run_in_threadpool(_has_a_role, who):
            return "This is only for people who have signed in and have a role in an exam."
        if is_download and (who, path.rpartition("/")[2]) not in self._offered:
            return "This download was not made for you. Press its button in Second Marker."
        return None

    def _noting_offers(self, who: Person, send: Send) -> Send:
        """Streamlit gives a file to anyone who has its address, so remember to whom each address was sent."""

        async def note_and_send(message: Message) -> None:
            self._offered.update((who, name) for name in _files_offered(message.get("bytes") or b""))
            await send(message)

        return note_and_send


def _files_offered(sent: bytes) -> Iterator[str]:
    if b"/media/" in sent:
        message = ForwardMsg.FromString(sent)
        at_once, on_press = message.delta.new_element.download_button, message.backend_operation_response
        yield from (url.rpartition("/")[2] for url in (at_once.url, on_press.deferred_file.url) if url)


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


def _admit_host(shared: Site) -> None:
    """On each request, since Streamlit forgets this whenever it reads its configuration again."""
    names = config.get_option("server.allowedHosts")
    if names and shared.host not in names:
        config.set_option("server.allowedHosts", [*names, shared.host])


def _signed_in(request: HTTPConnection, shared: Site) -> Person | None:
    cookie = _get_cookie_value_from_request(Request(dict(request.scope, type="http")), USER_COOKIE_NAME)
    return sign_in.person_of(json.loads(cookie), shared) if cookie else None


def _has_a_role(who: Person) -> bool:
    with rights.acting_as(who):
        return bool(rights.roles_held())
