"""Models at paths that a user names: a model file or folder, or another library's folder or hub name."""

import tempfile
from pathlib import Path

import pandas as pd

from grading.common import paths
from grading.common.errors import UserError
from grading.common.progress import Progress, silent
from grading.model import archive
from grading.model.fitted import Model
from grading.model.folder import is_model_folder
from grading.scorers import PLAIN_CLASSIFIER, PLAIN_ENCODER
from grading.training.encoders.download import fetch, is_hub_name
from grading.values.settings import Settings

PLAIN_USES = (PLAIN_ENCODER, PLAIN_CLASSIFIER)
"""A plain folder is used as it is: to match against marked answers, or through its own classifier head."""
_DEEPEST = 80
"""The most characters that saving a model adds to its folder's path."""


def open_model(
    source: str,
    *,
    name: str | None = None,
    marked: pd.DataFrame | None = None,
    key: pd.DataFrame | None = None,
    progress: Progress = silent,
) -> Model:
    """Second Marker's own models carry their references; a plain one takes them from `marked` and `key`."""
    path = Path(source).expanduser()
    if not path.exists() and (path.suffix == archive.SUFFIX or not is_hub_name(source)):
        raise UserError(f"There is no model at {source}. Check the path.")
    if path.is_file():
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            archive.unpack(path, Path(folder, "model"))
            return Model.load(Path(folder, "model"), shown_as=source)
    if is_own(source):
        return Model.load(path)
    return _adopt(source, name, marked, key, progress)


def save_model(model: Model, path: Path) -> None:
    """Save it as one file if the name says so, else as a folder."""
    if path.suffix != archive.SUFFIX:
        paths.check_length(path, _DEEPEST)
        model.save(path)
        return
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "model"))
        archive.pack(Path(folder, "model"), path)


def is_own(source: str) -> bool:
    """Whether it is Second Marker's, or damaged past telling: anything on disk but a transformers folder."""
    path = Path(source).expanduser()
    return path.exists() and (is_model_folder(path) or not (path / "config.json").exists())


def _adopt(
    source: str, name: str | None, marked: pd.DataFrame | None, key: pd.DataFrame | None, progress: Progress
) -> Model:
    if name not in (None, *PLAIN_USES):
        raise UserError(
            f"A plain folder loads as {' or '.join(PLAIN_USES)}.",
            command_line_hint=f"To train {name} on it, use --encoder.",
        )
    folder = fetch(source, progress)
    if name == PLAIN_CLASSIFIER or (name is None and not (folder / "modules.json").exists()):
        return Model.adopt(folder, marked, key=key, settings=Settings(encoder=source))
    if marked is None:
        raise UserError(
            f"{source} is a sentence encoder, which needs marked answers to match.",
            command_line_hint="Add --marked FILE.",
        )
    return Model.fit(marked, PLAIN_ENCODER, settings=Settings(encoder=source), key=key, progress=progress)
