"""Spreading runs over the user's own Dask cluster, which shares no disk with this computer."""

import logging
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from distributed import Client, KilledWorker, Worker, WorkerPlugin, as_completed, get_worker
from distributed.comm import CommClosedError
from filelock import FileLock

from grading.common.errors import UserError
from grading.studies import fingerprints
from grading.studies.runner import Runner, RunResult

PATIENCE_SECONDS = 20
_ANOTHER_VERSION = (
    "The scheduler or a worker has no Second Marker, or another version of it. Install this one on each."
)


class Supplies(WorkerPlugin):
    """The marks and encoders. The scheduler hands them to every worker, a late or restarted one too.

    Data that is merely scattered would be lost with the worker that held it.
    """

    def __init__(self, runner: Runner) -> None:
        self.name = f"second-marker-{uuid.uuid4().hex}"
        self.code = fingerprints.of_code()
        places = {folder: str(number) for number, folder in enumerate(set(runner.encoders.values()))}
        self.places = {model: places[folder] for model, folder in runner.encoders.items()}
        self.runner = replace(runner, encoders={})
        self.files = {
            f"{place}/{path.relative_to(folder).as_posix()}": path.read_bytes()
            for folder, place in places.items()
            for path in fingerprints.encoder_files(folder)
        }

    async def setup(self, worker: Worker) -> None:
        folder = Path(worker.local_directory, self.name)
        while self.files:
            name, content = self.files.popitem()
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        self.runner = replace(self.runner, encoders={model: folder / at for model, at in self.places.items()})
        # One run at a time, however many threads the worker has: they would share torch's random numbers.
        await worker.set_resources(**{self.name: 1})

    def teardown(self, worker: Worker) -> None:
        shutil.rmtree(Path(worker.local_directory, self.name), ignore_errors=True)


@contextmanager
def connected(address: str) -> Iterator[Client]:
    """A client, once the cluster is known to be fit for use. No response has been sent yet."""
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise UserError(
            f"No Dask scheduler answers at {address}. Check the address, such as tcp://127.0.0.1:8786, "
            "and that `dask scheduler` is running."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
        except TimeoutError as error:
            raise UserError(
                f"The scheduler has no workers. Start some with `dask worker {address}`."
            ) from error
        try:
            same = {*client.run(fingerprints.of_code).values(), client.run_on_scheduler(fingerprints.of_code)}
        except ImportError:
            same = set()
        if same != {fingerprints.of_code()}:
            raise UserError(_ANOTHER_VERSION)
        yield client


def perform(client: Client, runner: Runner) -> Iterator[tuple[str, RunResult]]:
    supplies = Supplies(runner)
    try:
        client.register_plugin(supplies)
        runs = (
            client.submit(_on_worker, supplies.name, name, resources={supplies.name: 1}, priority=-position)
            for position, name in enumerate(runner.runs)
        )
        for finished in as_completed(runs, loop=client.loop):
            yield finished.result()
    except KilledWorker as error:
        raise UserError(
            "One run ended every worker that tried it, probably for lack of memory. Give the workers more, "
            "and start the study again: it goes on where it stopped."
        ) from error
    except (CancelledError, CommClosedError) as error:
        raise UserError(
            "The connection to the Dask scheduler was lost. Check that it is running, "
            "and start the study again: it goes on where it stopped."
        ) from error
    finally:
        with suppress(OSError, ValueError):
            client.unregister_worker_plugin(supplies.name)


def _on_worker(study: str, name: str) -> tuple[str, RunResult]:
    supplies: Any = get_worker().plugins[study]
    if supplies.code != fingerprints.of_code():
        raise UserError(_ANOTHER_VERSION)
    with _gpu_lock():
        return supplies.runner.perform(name)


def _gpu_lock() -> AbstractContextManager[Any]:
    """Workers on one machine that see the same GPU take turns."""
    import torch

    from grading.training.device import best_device

    if best_device().kind != "cuda":
        return nullcontext()
    return FileLock(
        Path(tempfile.gettempdir(), f"second-marker-{torch.cuda.get_device_properties(0).uuid}.lock")
    )
