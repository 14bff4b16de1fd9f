"""One worker that stays alive, outside the queue, for requests that someone is waiting on.

It reads a line of JSON and answers with one. It ends when the dashboard does, because its input closes, and
after a quiet spell, to give its memory back. It computes on the processor, so a training job has the whole GPU.
A second, for slow requests that nobody is waiting on, may use the GPU. Each has half the processor's cores and a
lower priority than the dashboard, so that a page never waits for them.
"""

import json
import os
import pkgutil
import subprocess
import sys
import threading
from typing import Any

from grading.common import logs, paths
from grading.common.errors import UserError
from grading.common.garbage import collect_garbage_less_often
from grading.training.encoders import embedding_store

IDLE_SECONDS = 900
# Not an empty list of GPUs, which Windows may take for a variable that is not set.
_NO_GPU = {"SECOND_MARKER_DEVICE": "cpu", "CUDA_VISIBLE_DEVICES": "-1"}
_HALF_THE_CORES = {"OMP_NUM_THREADS": str(max(1, (os.cpu_count() or 1) // 2))}
_NICENESS = {"resident": 5, "slow": 10}
_BELOW_NORMAL = getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0)
"""Windows has this in place of niceness."""
_locks = {"resident": threading.Lock(), "slow": threading.Lock()}
_workers: dict[tuple[str, str], "subprocess.Popen[bytes]"] = {}


def call(task: str, **arguments: Any) -> Any:
    """Run a function, named as "module:name", whose arguments and result are JSON."""
    return _call("resident", task, arguments)


def call_slow(task: str, **arguments: Any) -> Any:
    """Like `call`, in the second worker, so that it holds up no other request."""
    return _call("slow", task, arguments)


def _call(name: str, task: str, arguments: dict[str, Any]) -> Any:
    request = json.dumps([task, arguments]).encode() + b"\n"
    with _locks[name]:
        # A second try, because the worker may have ended just as it was asked.
        reply = _ask(name, request) or _ask(name, request)
    if not reply:
        log = paths.folder("jobs") / f"{name}.log"
        raise UserError(f"The model stopped before it answered. Try again; the details are in {log}.")
    result, error = json.loads(reply)
    if error:
        raise UserError(error)
    return result


def stop() -> None:
    """End the workers, and with them all that they hold. The next call starts another."""
    for name, lock in _locks.items():
        with lock:
            if worker := _workers.pop((name, str(paths.home())), None):
                worker.communicate()


def _ask(name: str, request: bytes) -> bytes:
    key = (name, str(paths.home()))
    if key not in _workers:
        variables = _HALF_THE_CORES | dict(os.environ) | (_NO_GPU if name == "resident" else {})
        with (paths.folder("jobs") / f"{name}.log").open("wb") as log:
            command = [sys.executable, "-P", "-m", __name__, name]
            _workers[key] = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=variables,
                creationflags=_BELOW_NORMAL,
            )
    worker: Any = _workers[key]
    try:
        worker.stdin.write(request)
        worker.stdin.flush()
        reply = worker.stdout.readline()
    except OSError:
        reply = b""
    if not reply:
        _workers.pop(key).communicate()
    return reply


def _serve() -> None:
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    sys.excepthook = lambda _, error, __: print(logs.describe(error))
    while True:
        idle = threading.Timer(IDLE_SECONDS, os._exit, [0])
        idle.start()
        line = sys.stdin.buffer.readline()
        idle.cancel()
        if not line:
            return
        task, arguments = json.loads(line)
        try:
            reply = [pkgutil.resolve_name(task)(**arguments), None]
        except UserError as error:
            reply = [None, str(error)]
        replies.write(json.dumps(reply).encode() + b"\n")
        replies.flush()


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(_NICENESS[sys.argv[1]])
    collect_garbage_less_often()
    embedding_store.use_in_this_process()
    _serve()
