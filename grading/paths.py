"""Where the dashboard's own files and the user's data are."""

import os
from pathlib import Path

from platformdirs import user_data_path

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
    path.mkdir(parents=True, exist_ok=True)
    return path
