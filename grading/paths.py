"""Where the dashboard's own files and the user's data are."""

import os
from pathlib import Path

from platformdirs import user_data_path

from grading.errors import disk_faults_explained

_PACKAGE = Path(__file__).resolve().parent

# A wheel carries app.py, pages/ and sample_data/ inside the package; a checkout has them beside it.
APP_FOLDER = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
SAMPLE_DATA = APP_FOLDER / "sample_data"


def home() -> Path:
    chosen = os.environ.get("SECOND_MARKER_HOME")
    return Path(chosen).expanduser().resolve() if chosen else user_data_path("second-marker", appauthor=False)


def folder(name: str) -> Path:
    """A folder of user data, made if need be."""
    path = home() / name
    with disk_faults_explained(home()):
        home().mkdir(parents=True, exist_ok=True, mode=0o700)
        path.mkdir(parents=True, exist_ok=True)
    return path


def flush(path: Path) -> None:
    """Put a file, or everything in a folder, on the disk itself, before something is made to rest on it."""
    for each in [*path.rglob("*"), path]:
        if each.is_file():
            with each.open("r+b") as file:
                os.fsync(file.fileno())
        else:
            flush_names(each)


def flush_names(folder: Path) -> None:
    """After a rename into it. Windows cannot open a folder, and journals its names itself."""
    if os.name != "nt":
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
