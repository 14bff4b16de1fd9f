"""Where the dashboard's own files and the user's data are."""

import os
import re
import sys
from pathlib import Path

from platformdirs import user_data_path

from grading.common.errors import UserError, disk_faults_explained

_PACKAGE = Path(__file__).resolve().parents[1]

# A wheel carries app.py, pages/ and sample_data/ inside the package; a checkout has them beside it.
APP_FOLDER = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
SAMPLE_DATA = APP_FOLDER / "sample_data"

DEEPEST = 120
"""The most characters that Second Marker adds to the data folder's path, as it does while restoring a backup."""
_WINDOWS_LONGEST_PATH = 259
_FILE_SYSTEM_KEY = r"SYSTEM\CurrentControlSet\Control\FileSystem"
_DEVICE = re.compile(r"^(con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³])(?= *(\.|$))", re.IGNORECASE)


def home() -> Path:
    chosen = os.environ.get("SECOND_MARKER_HOME")
    return Path(chosen).expanduser().resolve() if chosen else user_data_path("second-marker", appauthor=False)


def make_home(path: Path) -> None:
    """Make a data folder, if need be, that other accounts cannot read."""
    check_length(path, DEEPEST)
    path.mkdir(parents=True, exist_ok=True, mode=0o700)


def folder(name: str) -> Path:
    """A folder of user data, made if need be."""
    path = home() / name
    with disk_faults_explained(home()):
        make_home(home())
        path.mkdir(parents=True, exist_ok=True)
    return path


def check_length(folder: Path, added: int) -> None:
    """Refuse a folder in which Windows could not make a path that is `added` characters longer.

    Windows itself would say only that a file was not found, and half-way through the work.
    """
    longest = _WINDOWS_LONGEST_PATH - added
    if len(str(folder.absolute())) > longest and _limits_paths():
        raise UserError(
            f"The path of {folder} is too long for Windows to hold the files that go in it. Use a folder whose "
            f"path has at most {longest} characters, or ask your IT staff to enable long paths."
        )


def _limits_paths() -> bool:
    if sys.platform == "win32":
        import winreg

        try:
            with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, _FILE_SYSTEM_KEY) as key:
                return not winreg.QueryValueEx(key, "LongPathsEnabled")[0]
        except OSError:
            return True
    return False


def avoid_device(name: str) -> str:
    """Windows takes `con.txt` and its kin for devices, so that becomes `con_.txt`. Other names stay as they are."""
    return _DEVICE.sub(r"\1_", name)


def flush(path: Path) -> None:
    """Put a file, or everything in a folder, on the disk itself, before something is made to rest on it."""
    for each in [*path.rglob("*"), path]:
        if each.is_file():
            with each.open("r+b") as file:
                os.fsync(file.fileno())
        else:
            flush_names(each)


def flush_names(folder: Path) -> None:
    """Put a folder's list of names on the disk, after a rename into it. Windows journals its names itself."""
    if os.name != "nt":
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
