"""Install Second Marker into .venv, then open the dashboard. `python run.py test` runs the tests instead."""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(target: str) -> None:
    """Skips pip when nothing has changed, so that later starts are quick and need no network."""
    lists = b"".join(
        (ROOT / n).read_bytes() for n in ("requirements.txt", "constraints.txt", "pyproject.toml")
    )
    stamp = VENV / f"installed-{hashlib.sha256(lists + os.fsencode(ROOT / target)).hexdigest()[:16]}"
    if stamp.exists():
        return
    print("Installing Second Marker. The first time takes a few minutes.", flush=True)
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True)
    if subprocess.call([PYTHON, "-m", "pip", "install", "-c", "constraints.txt", "-e", target], cwd=ROOT):
        sys.exit(
            "Installing failed; pip's message is above. Check the network connection and run this again."
        )
    stamp.touch()


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 (this file runs on whatever Python the user has)
        sys.exit("Second Marker needs Python 3.11 or newer. Install it from python.org and run this again.")
    if arguments[:1] == ["test"]:
        install(".[dev]")
        return subprocess.call([PYTHON, "-m", "pytest", *arguments[1:]], cwd=ROOT)
    install(".")
    return subprocess.call([PYTHON, "-m", "grading", *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
