"""A stand-in for the Hugging Face hub on loopback, which the real client talks to."""

import hashlib
import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import huggingface_hub
import pytest
from huggingface_hub import constants, file_download, hf_api
from huggingface_hub.utils import _http

NAME = "someone/tiny"


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


class Hub(ThreadingHTTPServer):
    def __init__(self, files):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.name, self.files, self.commit = NAME, files, "a" * 40
        self.lists_sizes = True
        self.requests = []
        self.fault = lambda request: False
        """Sees each request first, and returns True if it has dealt with it."""

    def fail(self, fault, *, at="", method=None):
        def apply(request):
            if applies := request.path.endswith(at) and method in (None, request.command):
                fault(request)
            return applies

        self.fault = apply

    def mend(self):
        self.fault = lambda request: False


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self)
        with suppress(ConnectionError):
            if not self.server.fault(self):
                self.answer()

    do_HEAD = do_CONNECT = do_GET

    def answer(self):
        hub, path = self.server, self.path.partition("?")[0]
        if path in (f"/api/models/{hub.name}", f"/api/models/{hub.name}/revision/main"):
            listed = [
                {"rfilename": n, "size": len(c) if hub.lists_sizes else None} for n, c in hub.files.items()
            ]
            self.send(200, json.dumps({"id": hub.name, "sha": hub.commit, "siblings": listed}).encode())
        elif path in (f"/api/models/{hub.name}/tree/{version}" for version in ("main", hub.commit)):
            listed = [{"type": "file", "path": n, "size": len(c), "oid": "0"} for n, c in hub.files.items()]
            self.send(200, json.dumps(listed).encode())
        elif hub.name not in path:
            self.send(401)
        elif (content := self.content()) is None:
            self.send(404, headers={"X-Error-Code": "EntryNotFound", "X-Repo-Commit": hub.commit})
        else:
            self.send(
                200, content, {"ETag": hashlib.sha256(content).hexdigest(), "X-Repo-Commit": hub.commit}
            )

    def content(self):
        return self.server.files.get(self.path.partition("/resolve/")[2].partition("/")[2])

    def send(self, status, body=b"", headers=None, *, length=None):
        self.send_response(status)
        for name, value in {"Content-Length": length or len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def answering(status, body=b"", **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return lambda request: request.send(status, body, named)


def hang_up(request):
    """Closes the connection with no answer."""


def cut_mid_file(request):
    request.send(200, request.content()[:1], length=len(request.content()))


@contextmanager
def running(files):
    with Hub(files) as hub:
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        yield hub
        hub.shutdown()


def point_client_at(url, monkeypatch):
    monkeypatch.setattr(hf_api.api, "endpoint", url)
    monkeypatch.setattr(constants, "ENDPOINT", url)
    template = url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)


@pytest.fixture
def hub(tiny_encoder, tmp_path, monkeypatch):
    """It offers the tiny encoder as NAME. The cache starts empty, and the client does not pause between tries."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for module in (_http, file_download):
        monkeypatch.setattr(module, "time", SimpleNamespace(**vars(time) | {"sleep": lambda seconds: None}))
    huggingface_hub.close_session()
    with running(files_in(tiny_encoder)) as hub:
        point_client_at(hub.url, monkeypatch)
        yield hub
    huggingface_hub.close_session()
