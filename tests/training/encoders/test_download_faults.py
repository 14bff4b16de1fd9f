"""Each way that a download can fail has its own message, in words for a page."""

import errno
import json
import os
import re
import sys
import threading
from pathlib import Path

import pytest
from huggingface_hub import constants, file_download

from grading import cli
from grading.common.errors import UserError
from grading.training.encoders import download
from tests.support.mock_hub import NAME, answering, cut_mid_file, hang_up, point_client_at
from tests.support.mock_hub import hub as hub

WEIGHTS = "model.safetensors"
SIGN_IN_PAGE = b"<html>Sign in to the hotel's network</html>"


def assert_says(words, name=NAME):
    with pytest.raises(UserError, match=words) as raised:
        download.fetch(name)
    message = str(raised.value)
    assert name in message
    assert re.search(r"\. (Ask|Check|Choose|Make|Open|Try|Wait) ", message)
    assert not re.search(r"\s--\w|[A-Z]+_[A-Z]+|`|\n|http", message)
    assert not download.is_on_disk(name)


@pytest.mark.parametrize(("at", "method"), [("", None), (WEIGHTS, "HEAD"), (WEIGHTS, "GET")])
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (answering(401, X_Error_Code="GatedRepo"), "only to approved accounts"),
        (answering(401, X_Error_Code="RepoNotFound"), "neither a folder here nor a public encoder"),
        (answering(401, X_Error_Message="Invalid credentials in Authorization header"), "computer's sign-in"),
        (answering(403), "filter refused it"),
        (answering(404, X_Error_Code="EntryNotFound"), "files is missing"),
        (answering(407), "proxy did not let"),
        (answering(429), "too many requests"),
        (answering(503), "fault of its own"),
        (hang_up, "cut off"),
    ],
)
def test_a_refusal_is_explained_whenever_it_comes(hub, fault, words, at, method):
    hub.fail(fault, at=at, method=method)
    assert_says(words)


@pytest.mark.parametrize("body", [SIGN_IN_PAGE, b"", b"[]", b"{}", b"null", b'{"id": "someone/tiny"}'])
def test_an_answer_that_is_not_a_listing(hub, body):
    hub.fail(answering(200, body))
    assert_says("not the Hugging Face hub's")


def test_a_sign_in_page_in_place_of_a_file(hub):
    hub.fail(answering(200, SIGN_IN_PAGE), at=WEIGHTS)
    assert_says("not the Hugging Face hub's")


@pytest.mark.parametrize("fault", [cut_mid_file, answering(200, b"short")])
def test_a_file_that_ends_early(hub, fault):
    hub.fail(fault, at=WEIGHTS, method="GET")
    assert_says("cut off")


def test_an_unknown_name(hub):
    assert_says("neither a folder here", "someone/other")


def test_a_missing_folder_is_not_looked_for_on_the_hub(hub):
    assert_says("no encoder folder", "./no/such/folder")
    assert not hub.requests


def test_no_network(hub):
    hub.shutdown()
    hub.server_close()
    assert_says("out of reach")


def test_a_hub_that_does_not_answer(hub, monkeypatch):
    monkeypatch.setattr(download, "_TIMEOUT_SECONDS", 0.05)
    given_up = threading.Event()
    hub.fail(lambda request: given_up.wait())
    try:
        assert_says("too long to answer")
    finally:
        given_up.set()


def test_a_connection_that_cannot_be_made_secure(hub, monkeypatch):
    monkeypatch.setattr(hub.RequestHandlerClass, "handle", lambda request: request.wfile.write(SIGN_IN_PAGE))
    point_client_at(hub.url.replace("http", "https"), monkeypatch)
    assert_says("no secure connection")


@pytest.mark.parametrize("scheme", ["http", "mistyped"])
def test_a_proxy_that_refuses_or_is_set_wrongly(hub, monkeypatch, scheme):
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("https_proxy", hub.url.replace("http", scheme))
    point_client_at(hub.url.replace("http", "https"), monkeypatch)
    hub.fail(answering(403), method="CONNECT")
    assert_says("proxy did not let")


def test_offline_mode(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert_says("set to work without")
    assert not hub.requests


@pytest.mark.parametrize(
    ("number", "words"),
    [(errno.ENOSPC, "no space left"), (errno.EROFS, "read-only"), (errno.EACCES, "read-only")],
)
def test_a_disk_that_refuses(hub, monkeypatch, number, words):
    def refuse(*arguments, **options):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(file_download, "http_get", refuse)
    assert_says(words)


def test_a_file_where_the_cache_should_be(hub):
    Path(constants.HF_HUB_CACHE).touch()
    assert_says("could not be written")


@pytest.mark.parametrize("pickled", ["", "2_Dense/"])
def test_pickled_weights_are_not_fetched(hub, pickled):
    dense = {"path": "2_Dense", "type": "sentence_transformers.models.Dense"}
    hub.files["modules.json"] = json.dumps([*json.loads(hub.files["modules.json"]), dense]).encode()
    hub.files[f"2_Dense/{WEIGHTS}"] = b"weights"
    hub.files[f"{pickled}pytorch_model.bin"] = hub.files.pop(f"{pickled}{WEIGHTS}")
    assert_says("not published as safetensors")
    assert not any(request.path.endswith((".bin", WEIGHTS)) for request in hub.requests)


def test_the_command_line_adds_its_flags_and_variables(hub, monkeypatch, capsys):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(sys, "argv", ["second-marker", "fetch", NAME])
    with pytest.raises(SystemExit, match="2"):
        cli.main()
    assert re.search(r"set to work without.*--encoder FOLDER.*HF_HUB_OFFLINE", capsys.readouterr().err)
