"""One worker that stays alive, outside the queue, for requests that someone is waiting on.

It reads a line of JSON and answers with one. It ends when the dashboard does, because its input closes, and
after a quiet spell, to give its memory back. It computes on the processor, so a training job has the whole GPU.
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

IDLE_SECONDS = 900
# Not an empty list of GPUs, which Windows may take for a variable that is not set.
_NO_GPU = {"SECOND_MARKER_DEVICE": "cpu", "CUDA_VISIBLE_DEVICES": "-1"}
_lock = threading.Lock()
_workers: dict[str, "subprocess.Popen[bytes]"] = {}


def call(task: str, **arguments: Any) -> Any:
    """Run a function, named as "module:name", whose arguments and result are JSON."""
    request = json.dumps([task, arguments]).encode() + b"\n"
    with _lock:
        # A second try, because the worker may have ended just as it was asked.
        reply = _ask(request) or _ask(request)
    if not reply:
        log = paths.folder("jobs") / "resident.log"
        raise UserError(f"The model stopped before it answered. Try again; the details are in {log}.")
    result, error = json.loads(reply)
    if error:
        raise UserError(error)
    return result


def stop() -> None:
    """End the worker, if it is running, and with it all that it holds. The next call starts another."""
    with _lock:
        if worker := _workers.pop(str(paths.home()), None):
            worker.communicate()


def _ask(request: bytes) -> bytes:
    home = str(paths.home())
    if home not in _workers:
        with (paths.folder("jobs") / "resident.log").open("wb") as log:
            command = [sys.executable, "-P", "-m", __name__]
            _workers[home] = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, env=os.environ | _NO_GPU
            )
    worker: Any = _workers[home]
    try:
        worker.stdin.write(request)
        worker.stdin.flush()
        reply = worker.stdout.readline()
    except OSError:
        reply = b""
    if not reply:
        _workers.pop(home).communicate()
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
    _serve()
