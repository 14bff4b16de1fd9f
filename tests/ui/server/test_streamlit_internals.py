"""Each private interface of Streamlit's still does what the dashboard relies on, in the installed version."""

import ast
import json
import re
import subprocess
import sys

import pytest
import streamlit as st
from starlette.requests import HTTPConnection
from streamlit import config
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.testing.v1 import AppTest
from streamlit.web.server.server_util import get_cookie_secret
from streamlit.web.server.starlette.starlette_app_utils import create_signed_value

from grading.common.paths import APP_FOLDER
from grading.ui.server import streamlit_internals
from tests.support.browser import free_port

PUBLIC = {"streamlit", "streamlit.column_config", "streamlit.delta_generator", "streamlit.typing"}


def private_uses(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (a.name for a in node.names if a.name.startswith("streamlit") and a.name not in PUBLIC)
        elif isinstance(node, ast.ImportFrom) and (node.module or "").startswith("streamlit"):
            if node.module not in PUBLIC - {"streamlit"}:
                yield node.module
        elif isinstance(node, ast.Attribute) and re.fullmatch(
            r"st\.(_\w+|config|runtime|web)", ast.unparse(node)
        ):
            yield node.attr


def test_no_other_file_uses_a_private_interface():
    files = [APP_FOLDER / "app.py", *APP_FOLDER.glob("pages/*.py"), *APP_FOLDER.glob("grading/**/*.py")]
    assert [file.name for file in files if any(private_uses(file))] == ["streamlit_internals.py"]


@pytest.fixture
def script(tmp_path, monkeypatch):
    """A script with settings of its own, which are forgotten afterwards."""
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit" / "config.toml").write_text('server.allowedHosts = ["one.example.org"]')
    monkeypatch.setattr(config, "_main_script_path", None)
    monkeypatch.setattr(config, "_config_options", None)
    return str(tmp_path / "script.py")


def test_the_settings_beside_a_script_are_read_and_a_host_can_be_added(script):
    assert st.get_option("server.allowedHosts") != ["one.example.org"]
    streamlit_internals.read_options_for(script)
    streamlit_internals.allow_host("two.example.org")
    assert st.get_option("server.allowedHosts") == ["one.example.org", "two.example.org"]


def test_streamlit_says_when_it_opened_the_port_itself(tmp_path):
    (tmp_path / "asking.py").write_text(
        "import pathlib, streamlit as st\n"
        "from grading.ui.server import streamlit_internals\n"
        "def ask(app):\n"
        "    pathlib.Path('said').write_text(str(streamlit_internals.opened_the_port()))\n"
        "    raise SystemExit\n"
        "app = st.App(lambda: None, lifespan=ask)\n"
    )
    start = "from grading.ui.server.streamlit_internals import run; run('asking.py', sys.argv[1:])"
    flags = ["--server.address=127.0.0.1", f"--server.port={free_port()}", "--server.headless=true"]
    subprocess.run(
        [sys.executable, "-c", f"import sys; {start}", *flags], cwd=tmp_path, timeout=90, check=False
    )
    assert (tmp_path / "said").read_text() == "True"


def test_a_page_is_told_from_other_work():
    page = AppTest.from_string(
        "import streamlit as st\n"
        "from grading.ui.server import streamlit_internals\n"
        "st.text(streamlit_internals.is_drawing_a_page())",
        default_timeout=60,
    )
    assert page.run().text[0].value == "True"
    assert not streamlit_internals.is_drawing_a_page()


def test_only_a_cookie_that_streamlit_signed_gives_claims():
    def claims(secret):
        signed = create_signed_value(secret, "_streamlit_user", json.dumps({"email": "a@example.org"}))
        scope = {"type": "websocket", "headers": [(b"cookie", b"_streamlit_user=" + signed)]}
        return streamlit_internals.claims_in_cookie(HTTPConnection(scope))

    assert claims(get_cookie_secret()) == {"email": "a@example.org"}
    assert claims("another secret") == {}


def test_a_download_is_seen_whether_it_is_made_at_once_or_on_a_press():
    at_once, on_press = ForwardMsg(), ForwardMsg()
    at_once.delta.new_element.download_button.url = "/media/now.csv"
    on_press.backend_operation_response.deferred_file.url = "/media/later.csv"
    for message, name in [(at_once, "now.csv"), (on_press, "later.csv")]:
        assert list(streamlit_internals.downloads_offered(message.SerializeToString())) == [name]
