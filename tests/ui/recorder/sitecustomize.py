"""With this folder on PYTHONPATH, a process can reach no address and listen on none but loopback.

Each attempt is stopped before it is made, and written to the file that RECORD_IN names.
"""

import json
import os
import sys
from pathlib import Path

LOOPBACK = ("127.0.0.1", "::1", "localhost")


def record(*facts):
    with Path(os.environ["RECORD_IN"]).open("a", encoding="utf-8") as file:
        file.write(json.dumps(facts, default=str) + "\n")


def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.sendmsg"):
        address = arguments[1]
        forbidden = isinstance(address, tuple)
    elif event == "socket.bind":
        address = arguments[1]
        forbidden = isinstance(address, tuple) and address[0] not in LOOPBACK
    elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        address = arguments[0]
        forbidden = address not in LOOPBACK
    else:
        return
    if forbidden:
        record(event, address)
        raise ConnectionRefusedError(f"The recorder stopped {event}")


record("started", " ".join(sys.orig_argv))
sys.addaudithook(watch)
