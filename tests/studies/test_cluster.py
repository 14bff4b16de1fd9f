"""Against a real scheduler and two worker processes on loopback, each with its own folders."""

import json
import os
import shutil
import socket
import subprocess
import sys
from functools import partial
from unittest.mock import Mock

import pandas as pd
import pytest
from distributed.client import FutureCancelledError

from grading.common.errors import UserError
from grading.studies import cluster, engine
from grading.studies.plan import StudyPlan
from grading.values.settings import Settings
from tests.support.exams import wait_until


@pytest.fixture
def dask(tmp_path):
    """The scheduler's address, and the workers by name."""
    started, note = [], tmp_path / "scheduler.json"

    def start(name, *arguments):
        (tmp_path / name).mkdir()
        own = {key: str(tmp_path / name) for key in ("SECOND_MARKER_HOME", "HF_HOME", "TMPDIR")}
        command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", note]
        started.append(subprocess.Popen(command, cwd=tmp_path / name, env=os.environ | own))
        return started[-1]

    try:
        start("scheduler", "scheduler", "--port", "0")
        options = ["--nthreads", "2", "--no-nanny", "--memory-limit", "0"]
        workers = {name: start(name, "worker", "--name", name, *options) for name in ("one", "two")}
        wait_until(lambda: note.exists() and note.read_text().endswith("}"))
        yield json.loads(note.read_text())["address"], workers
    finally:
        for process in started:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_local_results_even_when_a_worker_is_killed(dask, marks, tiny_encoder, tmp_path):
    address, workers = dask
    folder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    settings = Settings(encoder=str(folder), epochs=2)
    plan = StudyPlan(
        models=("acta-untuned", "acta", "bert"), sizes=(8, 16, 32), seeds=(0, 1), settings=settings
    )
    *_, local = engine.run_study(plan, marks, tmp_path / "local", source="")

    with cluster.connected(address) as client:
        client.wait_for_workers(2, timeout=60)
        on_cluster = partial(
            engine.run_study, plan, marks, source="", perform=partial(cluster.perform, client)
        )
        *_, spread = on_cluster(tmp_path / "spread")
        counts = client.run(lambda dask_worker: dask_worker.state.executed_count)
        assert len(counts) == 2
        assert min(counts.values()) > 0
        assert not list((tmp_path / "one").rglob("*.safetensors"))

        for number, so_far in enumerate(on_cluster(tmp_path / "killed")):
            if number == 0:
                # From here on the encoder exists only as the workers were sent it.
                shutil.rmtree(folder)
                workers["one"].kill()
                assert not so_far.is_complete

    for findings in (spread, so_far):
        pd.testing.assert_frame_equal(
            *(each.results().drop(columns="seconds") for each in (findings, local)), atol=1e-5
        )


def test_a_scheduler_that_is_lost_is_one_clear_message(marks, tmp_path, monkeypatch):
    """A real client waits for it to come back, and then cancels its futures like this."""
    lost = FutureCancelledError("run", "scheduler-connection-lost")
    monkeypatch.setattr(cluster, "as_completed", lambda *_, **__: [Mock(result=Mock(side_effect=lost))])
    plan, perform = StudyPlan(models=("exact",), sizes=(8,)), partial(cluster.perform, Mock())
    with pytest.raises(UserError, match="connection to the Dask scheduler was lost"):
        list(engine.run_study(plan, marks, tmp_path, source="", perform=perform))


def test_an_absent_scheduler_is_one_clear_message(monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE_SECONDS", 1)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(UserError, match="No Dask scheduler answers"), cluster.connected(address):
            pass
