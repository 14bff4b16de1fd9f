"""Who may start the dashboard where, and what a request gets. Nothing here listens beyond loopback."""

import json
import logging
import os
import queue
import shutil
import subprocess
import sys
import webbrowser

import pytest
import streamlit
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect
from streamlit import config
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.web.server.server_util import get_cookie_secret
from streamlit.web.server.starlette.starlette_app_utils import create_signed_value

from grading.common.errors import UserError
from grading.common.paths import APP_FOLDER
from grading.ui.server import download_offers, network_check, request_gate, sign_in
from grading.workflow.access import site_settings
from grading.workflow.access.rights import Role
from grading.workflow.office import team
from tests.support.browser import COMMAND, free_port
from tests.support.exams import make_exam
from tests.support.team import MARKER
from tests.ui.serving import Recorder, set_up_sign_in

APP = str(APP_FOLDER / "app.py")
STREAMLIT = (sys.executable, "-m", "streamlit", "run")
# Streamlit opens its port before it runs app.py. This is its own command, with the port kept on loopback.
STREAMLIT_ON_LOOPBACK = (
    sys.executable,
    "-c",
    "from streamlit.web import cli\n"
    "from streamlit.web.server.starlette import starlette_server as server\n"
    "bind = server._bind_socket\n"
    "server._bind_socket = lambda address, *rest: bind('127.0.0.1', *rest)\n"
    "cli.main()",
    "run",
)
HEAD = {"is_logged_in": True, "email": "HEAD@example.org", "email_verified": True, "name": "Head"}


@pytest.fixture
def refused(tmp_path):
    def start(*command, **variables):
        recorder = Recorder(tmp_path)
        settings = {"STREAMLIT_SERVER_PORT": str(free_port()), "STREAMLIT_SERVER_HEADLESS": "true"}
        environment = os.environ | recorder.variables | settings | variables
        ended = subprocess.run(
            command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=90
        )
        assert ended.returncode != 0
        assert recorder.attempts() == []
        return ended.stderr

    return start


def test_the_command_refuses_another_address_before_opening_a_port(refused):
    assert "sign-in, because server.address" in refused(*COMMAND, STREAMLIT_SERVER_ADDRESS="0.0.0.0")


def test_streamlit_run_refuses_another_address(refused):
    assert "listen on 0.0.0.0" in refused(*STREAMLIT_ON_LOOPBACK, APP, "--server.address=0.0.0.0")


def test_streamlit_run_refuses_when_our_configuration_is_not_read(refused, tmp_path):
    shutil.copy(APP, tmp_path)
    assert "listen on every address" in refused(
        *STREAMLIT_ON_LOOPBACK, "app.py", "--browser.serverAddress=localhost"
    )


def test_uvicorn_refuses(refused):
    command = (
        sys.executable,
        "-m",
        "uvicorn",
        "app:app",
        "--app-dir",
        APP_FOLDER,
        "--port",
        str(free_port()),
    )
    assert "another program is serving it" in refused(*command)


def test_a_page_cannot_be_run_by_itself(refused):
    page = APP_FOLDER / "pages" / "results.py"
    assert "A page cannot be run by itself" in refused(*STREAMLIT, page, "--server.address=127.0.0.1")


@pytest.fixture
def options(monkeypatch):
    """Streamlit's settings, as the dashboard's own command leaves them."""
    chosen = {"server.address": "127.0.0.1", "server.allowedHosts": ["localhost", "127.0.0.1"]}
    others, factory = config.get_option, logging.getLogRecordFactory()
    monkeypatch.setattr(config, "get_option", lambda key: chosen[key] if key in chosen else others(key))
    monkeypatch.setattr(streamlit, "get_option", config.get_option)
    monkeypatch.setattr(config, "set_option", chosen.__setitem__)
    monkeypatch.setattr(config, "_server_mode", "starlette-app")
    yield chosen
    logging.setLogRecordFactory(factory)


@pytest.mark.parametrize(
    ("option", "value"),
    [
        *(("server.address", address) for address in (None, "", "::", "192.0.2.7", "localhost.example.org")),
        *(("server.allowedHosts", names) for names in ([], ["*"], ["localhost", "exams.example.org"])),
    ],
)
def test_reaching_beyond_this_computer_takes_sign_in(options, option, value):
    assert network_check.refusal(None) is None
    options[option] = value
    assert option in network_check.refusal(None)
    assert network_check.refusal(set_up_sign_in()) is None


def test_a_header_may_not_stand_in_for_signing_in(options):
    options["server.trustedUserHeaders"] = {"X-Email": "email"}
    assert "trustedUserHeaders" in network_check.refusal(set_up_sign_in())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[auth]", "[auht]", "has no redirect_uri"),
        ("[site]", "[site", "not TOML"),
        ('cookie_secret = "', 'cookie_secret = "short"#', "32 or more"),
        ("https://exams", "http://exams", "redirect_uri must be a whole address"),
        ("https://id", "http://id", "server_metadata_url must be"),
        ("oauth2callback", "", "must end with /oauth2callback"),
        ('["Head@example.org"]', '"Head@example.org"', "nobody could run the site"),
    ],
)
def test_wrong_settings_never_mean_no_sign_in(old, new, message):
    assert site_settings.read() is None
    set_up_sign_in()
    file = site_settings.settings_file()
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(UserError, match=message):
        site_settings.read()


def test_only_a_verified_address_names_a_person():
    shared, unverified = set_up_sign_in(), {k: v for k, v in HEAD.items() if k != "email_verified"}
    google = HEAD | {"iss": "https://accounts.google.com"}
    for claims in (
        HEAD,
        HEAD | {"email_verified": "true"},
        *(unverified | {"xms_edov": verdict} for verdict in (True, "1", "True")),
        google | {"hd": "example.org"},
    ):
        assert vars(sign_in.person_of(claims, shared)) == {
            "address": "head@example.org",
            "name": "Head",
            "runs_site": True,
        }
    assert not sign_in.person_of(HEAD | {"email": "other@example.org"}, shared).runs_site
    assert sign_in.person_of(google | {"email": "someone@gmail.com"}, shared)
    for claims in (
        unverified,
        google,
        *(unverified | {"xms_edov": verdict} for verdict in (False, "0", "", None)),
        HEAD | {"xms_edov": False},
        HEAD | {"email_verified": "false"},
        HEAD | {"email_verified": False, "xms_edov": True},
        HEAD | {"is_logged_in": False},
        HEAD | {"email": None},
        HEAD | {"email": "\N{KELVIN SIGN}ay@example.org"},
    ):
        assert sign_in.person_of(claims, shared) is None


def client_of(shared=None, *, origin="http://127.0.0.1:8501", peer="127.0.0.1"):
    """In this process, with no socket. Behind the gate is a stand-in that answers anyone."""

    async def offer(socket):
        message = ForwardMsg()
        message.delta.new_element.download_button.url = "/media/offered.csv"
        message.delta.new_element.download_button.label = "/media/mentioned.csv"
        await socket.accept()
        await socket.send_bytes(message.SerializeToString())
        await socket.close()

    anything = Route("/{path:path}", lambda _: PlainTextResponse("inside"), methods=["GET", "PUT"])
    inside = Starlette(routes=[WebSocketRoute("/stream", offer), anything])
    return TestClient(request_gate.RequestGate(inside, shared), base_url=origin, client=(peer, 50_000))


def connects(client, **headers):
    try:
        with client.websocket_connect(
            f"ws://{client.base_url.netloc.decode()}/stream", headers=headers
        ) as socket:
            return bool(socket.receive_bytes())
    except WebSocketDisconnect:
        return False


def test_without_sign_in_only_this_computer_is_answered(options):
    for client in (client_of(), client_of(origin="http://localhost:8501", peer="::1")):
        assert client.get("/media/any.csv").text == "inside"
        assert connects(client, origin=str(client.base_url))
    assert not connects(client_of(), origin="http://127.0.0.1:3000")
    for client, headers in [
        (client_of(peer="192.0.2.7"), {}),
        (client_of(origin="http://exams.example.org"), {}),
        *(
            (client_of(), {name: "192.0.2.7"})
            for name in ("X-Forwarded-For", "Forwarded", "X-Real-IP", "Via")
        ),
    ]:
        assert client.get("/media/any.csv", headers=headers).status_code == 403
        assert not connects(client, **headers)


def test_a_server_that_skips_start_up_answers_nobody(options, monkeypatch):
    monkeypatch.setattr(config, "_server_mode", None)
    assert "will not start without sign-in" in client_of().get("/").text


def test_without_sign_in_a_browser_opens_at_the_servers_own_address(options, monkeypatch):
    options.update({"server.headless": False, "server.baseUrlPath": "exams/", "browser.serverPort": 8600})
    options["browser.serverAddress"] = "127.0.0.1"
    opened = queue.Queue()
    monkeypatch.setattr(webbrowser, "open", opened.put)
    with client_of():
        assert opened.get(timeout=60) == "http://127.0.0.1:8600/exams"


def cookie_of(claims, secret=None):
    signed = create_signed_value(secret or get_cookie_secret(), "_streamlit_user", json.dumps(claims))
    return {"cookie": f"_streamlit_user={signed.decode()}"}


@pytest.mark.parametrize("base", ["", "/exams"])
def test_with_sign_in_files_are_only_for_those_they_were_made_for(options, base):
    options["server.baseUrlPath"] = base
    client = client_of(set_up_sign_in(), origin="https://exams.example.org", peer="192.0.2.7")
    head, stranger = cookie_of(HEAD), cookie_of(HEAD | {"email": "stranger@example.org"})
    file, upload = f"{base}/media/offered.csv", f"{base}/_stcore/upload_file/a/b"
    assert client.get(f"{base}/").text == "inside"
    assert "exams.example.org" in options["server.allowedHosts"]

    assert client.get(file, headers=head).status_code == 403
    assert connects(client, **head)
    assert client.get(file, headers=head).text == client.put(upload, headers=head).text == "inside"
    assert client.get(f"{base}/media/mentioned.csv", headers=head).status_code == 403
    for headers in ({}, stranger, cookie_of(HEAD, "another secret")):
        assert connects(client, **headers)
        assert client.get(file, headers=headers).status_code == 403
        assert client.put(upload, headers=headers).status_code == 403


@pytest.mark.parametrize("left_with", [None, Role.VIEWER])
def test_a_download_stops_with_the_role_though_another_exams_is_kept(options, left_with):
    lost, kept = make_exam(), make_exam("Kept")
    for exam in (lost, kept):
        team.add(exam, MARKER.address, Role.ADMINISTRATOR)
    client, cookie = client_of(set_up_sign_in()), cookie_of(HEAD | {"email": MARKER.address})
    assert connects(client, **cookie)
    team.add(make_exam("Gained"), MARKER.address, Role.VIEWER)
    assert client.get("/media/offered.csv", headers=cookie).text == "inside"
    team.set_role(lost, MARKER.address, left_with)
    assert client.get("/media/offered.csv", headers=cookie).status_code == 403


def test_only_the_latest_offers_of_a_download_are_remembered():
    offers, files = download_offers.DownloadOffers(), list(map(str, range(download_offers.MOST_KEPT + 1)))
    for file in [*files[:-1], "0", files[-1]]:
        offers.note(MARKER, file, {})
    assert [file for file in files if not offers.allow(MARKER, file, {})] == ["1"]


def test_a_logged_error_keeps_its_place_and_loses_its_message(options, caplog):
    client_of()
    response = "give " + "insulin"
    try:
        try:
            float(response)
        except ValueError as error:
            raise KeyError(response) from error
    except KeyError:
        logging.getLogger("any.library").exception("Uncaught")
    assert all(part in caplog.text for part in ("ValueError", "KeyError", "float(response)"))
    assert response not in caplog.text
