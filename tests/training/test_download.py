"""The real hub client, against a hub that exists only in memory."""

import hashlib

import httpx2
import huggingface_hub
import pytest
from huggingface_hub import constants
from huggingface_hub.utils import _http

from grading.errors import UserError
from grading.settings import MINILM
from grading.training.download import download_size_mb, fetch, is_on_disk
from grading.training.encoder import Encoder

NAME = "someone/tiny"
COMMIT = "a" * 40


class Hub:
    def __init__(self, folder):
        paths = [path for path in folder.rglob("*") if path.is_file()]
        self.needed = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
        self.files = self.needed | {"pytorch_model.bin": b"pickle", "onnx/config.json": b"{}", "x.py": b"1"}
        self.requests = []
        self.reachable = True

    def __call__(self, request):
        self.requests.append(request)
        if not self.reachable:
            raise httpx2.ConnectError("No route")
        if request.url.path == f"/api/models/{NAME}":
            siblings = [{"rfilename": name} for name in self.files]
            return httpx2.Response(200, json={"id": NAME, "sha": COMMIT, "siblings": siblings})
        content = self.files.get(request.url.path.removeprefix(f"/{NAME}/resolve/main/"))
        if content is None:
            return httpx2.Response(404, headers={"X-Error-Code": "RepoNotFound"})
        headers = {"ETag": hashlib.sha256(content).hexdigest(), "X-Repo-Commit": COMMIT}
        return httpx2.Response(200, headers=headers, content=content)


@pytest.fixture
def hub(tiny_encoder, tmp_path, monkeypatch):
    hub = Hub(tiny_encoder)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    huggingface_hub.set_client_factory(lambda: httpx2.Client(transport=httpx2.MockTransport(hub)))
    yield hub
    huggingface_hub.set_client_factory(_http.default_client_factory)


def test_the_first_fetch_announces_its_size_and_takes_only_what_is_needed(hub, capfd):
    reports = []
    folder = fetch(NAME, lambda *report: reports.append(report))
    size = sum(map(len, hub.needed.values()))
    downloading = [(done, total) for stage, done, total in reports if " MB" in stage]
    assert downloading == sorted(downloading) and (downloading[0], downloading[-1]) == (
        (0, size),
        (size, size),
    )
    assert {path.relative_to(folder).as_posix() for path in folder.rglob("*.*")} == set(hub.needed)
    assert not any("torch" in request.headers["user-agent"] for request in hub.requests)
    assert capfd.readouterr() == ("", "")


def test_once_on_disk_the_hub_is_never_asked(hub):
    assert not is_on_disk(NAME) and not hub.requests
    fetch(NAME)
    hub.requests.clear()
    Encoder.load(fetch(NAME))
    assert is_on_disk(NAME) and not hub.requests


def test_an_interrupted_download_is_not_taken_for_a_whole_one(hub):
    def cancel(stage, done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fetch(NAME, cancel)
    assert not is_on_disk(NAME)
    Encoder.load(fetch(NAME))


@pytest.mark.parametrize(
    ("name", "reachable", "problem", "requests"),
    [
        (NAME, False, "out of reach", 1),
        ("someone/other", True, "neither a folder here", 1),
        ("./no/such/folder", True, "no encoder folder", 0),
    ],
)
def test_a_failure_says_at_once_how_to_use_a_folder(hub, name, reachable, problem, requests):
    hub.reachable = reachable
    ways = '"Encoder" on the Models page.*--encoder FOLDER.*SECOND_MARKER_ENCODER'
    with pytest.raises(UserError, match=f"{problem}.*{ways}"):
        fetch(name)
    assert len(hub.requests) == requests


def test_pickled_weights_are_not_fetched(hub):
    del hub.files["model.safetensors"]
    with pytest.raises(UserError, match="safetensors"):
        fetch(NAME)


def test_the_announced_size_is_minilms_real_one():
    size = (fetch(MINILM) / "model.safetensors").stat().st_size / 1e6
    assert download_size_mb(MINILM) == pytest.approx(size, abs=2)
    assert download_size_mb(NAME) is None
