import gc
import os
import random
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from unittest.mock import patch

import pytest

from grading.common.garbage import collect_garbage_less_often
from grading.language import detection, drugs
from grading.language.languages import english_v1
from grading.language.quantities import units
from grading.store.database import engines
from grading.workflow.access import people
from tests.support.tiny import build_tiny_encoder

collect_ignore = ["integration"]
"""These need a large install, so they run only when the folder is named."""


def pytest_configure() -> None:
    """Tests run in several processes, which inherit this. Torch crawls when its threads must share cores."""
    collect_garbage_less_often()
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    os.environ["SECOND_MARKER_JUDGE"] = "none"  # No test may download the entailment model.


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return build_tiny_encoder(tmp_path_factory.mktemp("tiny-encoder"))


@pytest.fixture(scope="session", autouse=True)
def _copy_the_empty_database(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    """The migrations make one empty database, and tests get copies of it. Any other is migrated as usual."""
    migrate, empty = engines.migrate, tmp_path_factory.mktemp("empty") / "empty.sqlite"
    with engines.opened(empty) as engine:
        migrate(engine)
    revisions = engines.revisions()

    def copy_then_migrate(engine, **options):
        with closing(engine.raw_connection()) as target, closing(sqlite3.connect(empty)) as source:
            is_new = not target.driver_connection.execute("SELECT 1 FROM sqlite_master").fetchone()
            if is_new and engines.revisions() == revisions:
                source.backup(target.driver_connection)
        migrate(engine, **options)

    with patch.object(engines, "migrate", copy_then_migrate):
        yield


@pytest.fixture(scope="session", autouse=True)
def _look_for_no_streamlit_components() -> Iterator[None]:
    """Each `AppTest` would read the metadata of every installed package. Ours are all declared in code."""
    with patch("streamlit.components.v2.manifest_scanner.scan_component_manifests", list):
        yield


@pytest.fixture(scope="session", autouse=True)
def _keep_the_word_lists() -> Iterator[None]:
    """Each erasure and restore empties every cache that it finds. These hold no response, and take seconds to fill."""
    loaders = {english_v1: "_dictionary", drugs: "_drugs", units: "_registry", detection: "_identifier"}
    with ExitStack() as stack:
        for module, name in loaders.items():
            stack.enter_context(patch.object(module, name, partial(getattr(module, name))))
        yield


@pytest.fixture(autouse=True, scope="module")
def _spare_the_garbage_collector() -> None:
    """It would walk through every object of torch and Streamlit again and again."""
    gc.freeze()


@pytest.fixture(autouse=True)
def _forget_the_last_window() -> None:
    """A page that another test has run would go on naming the marker and their browser."""
    people.identify_with(str, str)


@pytest.fixture(scope="session", autouse=True)
def _start_no_worker_in_advance() -> Iterator[None]:
    """A page that merely leads to Marking would load torch in another process."""
    with patch("grading.ui.common.layout.prepare_for_marking"):
        yield


@pytest.fixture(autouse=True)
def _draw_the_same_samples() -> None:
    random.seed(1)


@pytest.fixture(autouse=True)
def home(tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch) -> Path:
    """No test may touch the data of whoever runs it."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("SECOND_MARKER_HOME", str(folder))
    return folder
