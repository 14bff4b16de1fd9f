"""All that Second Marker takes from Streamlit's private interfaces, because no public one serves.

tests/ui/server/test_streamlit_internals.py fails when any of them moves, or is used from another file.
"""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from starlette.requests import HTTPConnection, Request
from starlette.responses import Response
from streamlit import auth_util, config
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.web import cli
from streamlit.web.server.starlette import starlette_auth_routes as auth_routes
from streamlit.web.server.starlette.starlette_server_config import USER_COOKIE_NAME


def run(script: str, flags: list[str]) -> None:
    """Does what `streamlit run` does, in this process."""
    cli.main(["run", script, *flags], prog_name="streamlit")


def read_options_for(script: str) -> None:
    """Makes `st.get_option` answer as it would under `streamlit run`, which also reads the script's folder."""
    config._main_script_path = script
    config.get_config_options(force_reparse=True)


def opened_the_port() -> bool:
    """It is false when another server, such as uvicorn, runs the app, and `server.address` means nothing."""
    return config._server_mode in ("starlette-app", "starlette-app-direct")


def allow_host(name: str) -> None:
    names = config.get_option("server.allowedHosts")
    if names and name not in names:
        config.set_option("server.allowedHosts", [*names, name])


def is_drawing_a_page() -> bool:
    return get_script_run_ctx(suppress_warning=True) is not None


def went_back_or_forward() -> bool:
    """Whether the browser's Back or Forward asked for this run of the page."""
    context = get_script_run_ctx(suppress_warning=True)
    return bool(context and context.is_history_navigation)


def claims_in_cookie(request: HTTPConnection) -> dict[str, Any]:
    """What `st.user` would hold for this request. It is empty unless the cookie's signature is right."""
    cookie = auth_routes._get_cookie_value_from_request(
        Request(dict(request.scope, type="http")), USER_COOKIE_NAME
    )
    return json.loads(cookie) if cookie else {}


def provider() -> Any:
    """Authlib's client for the provider in [auth], as Streamlit sets it up."""
    return auth_routes._create_oauth_client("default")[0]


async def set_cookie(
    request: Request, response: Response, claims: Mapping[str, Any], token: Mapping[str, Any]
) -> None:
    """Signs the browser in, so that `st.user` holds these claims and `st.logout` can tell the provider."""
    origin = auth_util.get_origin_from_redirect_uri()
    user = dict(claims, origin=origin, is_logged_in=True, provider="default")
    await auth_routes._set_auth_cookie(response, user, auth_util.get_tokens_to_store(token), request=request)


def downloads_offered(sent: bytes) -> Iterator[str]:
    """The names of the files that a message to the browser offers."""
    if b"/media/" in sent:
        message = ForwardMsg.FromString(sent)
        at_once, on_press = message.delta.new_element.download_button, message.backend_operation_response
        yield from (url.rpartition("/")[2] for url in (at_once.url, on_press.deferred_file.url) if url)


def is_for_a_page(received: bytes) -> bool:
    """Whether a message from the browser asks for a page to be run, and not for a download or the like."""
    return BackMsg.FromString(received).HasField("rerun_script")


def plain_redraw(received: bytes) -> bytes:
    """A request for the whole of the same page, without whatever was clicked or typed."""
    page = BackMsg.FromString(received).rerun_script
    page.ClearField("widget_states")
    page.ClearField("fragment_id")
    return BackMsg(rerun_script=page).SerializeToString()
