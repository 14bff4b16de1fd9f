"""Finding an encoder on disk, or fetching it once from the Hugging Face hub. Imports no torch."""

import errno
import io
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from huggingface_hub import constants, errors
from huggingface_hub.utils import logging, tqdm, validate_repo_id

from grading import paths
from grading.encoders import SUGGESTED
from grading.errors import UserError
from grading.progress import Progress, silent
from grading.settings import ENCODER_VARIABLE

CARRIED = "pretrained"
"""Inside the data folder, for encoders that were brought from a computer with a network."""

_TIMEOUT_SECONDS = 10
_WEIGHTS = "model.safetensors"
_VOCABULARIES = ("tokenizer.json", "vocab.txt", "vocab.json", "sentencepiece.bpe.model", "spiece.model")
_SMALL_FILES = (
    "config.json",
    "modules.json",
    "sentence_bert_config.json",
    "*_Pooling/config.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
)
_USE_A_FOLDER = (
    'To work without the hub, copy the encoder\'s folder to this computer and name it: as the "Encoder" '
    f"on the Models page, with --encoder FOLDER, or in the {ENCODER_VARIABLE} "
    "environment variable."
)


def is_on_disk(encoder: str) -> bool:
    return local_folder(encoder) is not None


def download_size_mb(encoder: str) -> int | None:
    """Known without asking the hub, and so only for the encoders that Second Marker suggests."""
    return SUGGESTED[encoder].size_mb if encoder in SUGGESTED else None


def fetch(encoder: str, progress: Progress = silent) -> Path:
    """The encoder's folder. The network is touched only if it is not on disk."""
    if folder := local_folder(encoder):
        return folder
    if not is_hub_name(encoder):
        raise UserError(f"There is no encoder folder at {encoder}. {_USE_A_FOLDER}")
    progress("Looking for the encoder on the Hugging Face hub", 0, 0)
    try:
        with _discreet():
            return _download(encoder, progress)
    except (OSError, errors.HTTPError, errors.EntryNotFoundError) as error:
        if isinstance(error, errors.HfHubHTTPError) and error.response.status_code in (401, 403, 404):
            problem = f"'{encoder}' is neither a folder here nor an encoder that the Hugging Face hub offers"
        elif isinstance(error, OSError) and (error.filename or error.errno == errno.ENOSPC):
            problem = f"The encoder '{encoder}' could not be stored in {constants.HF_HUB_CACHE} ({error})"
        else:
            problem = f"The encoder '{encoder}' could not be downloaded: the Hugging Face hub is out of reach"
        raise UserError(f"{problem}. {_USE_A_FOLDER}") from error


def carry(encoder: str, to: Path, progress: Progress = silent) -> Path:
    """Copy an encoder to where it would be found if `to` were the data folder."""
    if not is_hub_name(encoder) or Path(encoder).is_dir():
        raise UserError(
            f"'{encoder}' is not a name on the Hugging Face hub. Copy a folder as you would any other."
        )
    source, target = fetch(encoder, progress), _carried(encoder, to.resolve())
    if source == target:
        return target
    held = [file.relative_to(source).as_posix() for file in source.rglob("*")]
    try:
        for name in filter(held.__contains__, _needed_files(held)):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / name, target / "partial").replace(target / name)
    except OSError as error:
        raise UserError(f"{target} could not be written: {error.strerror}. Choose another folder.") from error
    return target


def local_folder(encoder: str) -> Path | None:
    try:
        if Path(encoder).expanduser().is_dir():
            return Path(encoder).expanduser()
    except (OSError, RuntimeError):
        return None
    if not is_hub_name(encoder):
        return None
    if (_carried(encoder, paths.home()) / _WEIGHTS).is_file():
        return _carried(encoder, paths.home())
    weights = hub.try_to_load_from_cache(encoder, _WEIGHTS)
    if not isinstance(weights, str):
        return None
    # The cache is shared with other programs, which may have fetched only a part.
    folder = Path(weights).parent
    needed = ["config.json"]
    if encoder.startswith("sentence-transformers/"):
        needed += ["modules.json", "sentence_bert_config.json", "1_Pooling/config.json"]
    has_vocabulary = any((folder / name).exists() for name in _VOCABULARIES)
    return folder if has_vocabulary and all((folder / name).exists() for name in needed) else None


def is_hub_name(encoder: str) -> bool:
    try:
        validate_repo_id(encoder)
    except errors.HFValidationError:
        return False
    return True


def _carried(encoder: str, home: Path) -> Path:
    return home / CARRIED / encoder.replace("/", "--")


def _needed_files(offered: list[str]) -> list[str]:
    """The weights come last, so that a download which was cut short never looks complete."""
    vocabulary = ["tokenizer.json"] if "tokenizer.json" in offered else [*_VOCABULARIES, "merges.txt"]
    patterns = [*_SMALL_FILES, *vocabulary]
    return [name for name in offered if any(fnmatch(name, pattern) for pattern in patterns)] + [_WEIGHTS]


def _download(encoder: str, progress: Progress) -> Path:
    # Unlike a download, this request is not retried, so a hub that is out of reach shows at once.
    listing = hub.model_info(encoder, timeout=_TIMEOUT_SECONDS, files_metadata=True)
    offered = {file.rfilename: file.size for file in listing.siblings or []}
    if _WEIGHTS not in offered:
        raise UserError(f"'{encoder}' has no {_WEIGHTS}, the only kind of weights that is safe to load.")
    sizes = {name: offered[name] or _ask_size(encoder, name) for name in _needed_files(list(offered))}

    total, done = sum(sizes.values()), 0
    stage = f"Downloading the encoder ({max(1, round(total / 1e6))} MB, first time only)"
    progress(stage, 0, total)
    bar = _bar_reporting_to(lambda received: progress(stage, min(done + received, total), total))
    for name, size in sizes.items():
        path = hub.hf_hub_download(encoder, name, tqdm_class=bar)
        done += size
        progress(stage, done, total)
    return Path(path).parent


def _ask_size(encoder: str, name: str) -> int:
    """Mirrors of the hub leave sizes out of their listings."""
    return hub.get_hf_file_metadata(hub.hf_hub_url(encoder, name), timeout=_TIMEOUT_SECONDS).size or 0


def _bar_reporting_to(report: Callable[[float], None]) -> type[tqdm]:
    class Bar(tqdm):
        def __init__(self, *args: Any, **kwargs: Any) -> None:
            super().__init__(*args, **kwargs | {"file": io.StringIO(), "disable": False})
            self.received = kwargs.get("initial", 0)

        def update(self, n: float | None = 1) -> None:
            self.received += n or 0
            report(self.received)

    return Bar


@contextmanager
def _discreet() -> Iterator[None]:
    """No telemetry, and no log lines."""
    telemetry_off, verbosity = constants.HF_HUB_DISABLE_TELEMETRY, logging.get_verbosity()
    constants.HF_HUB_DISABLE_TELEMETRY = constants.HF_HUB_DISABLE_SYMLINKS_WARNING = True
    logging.set_verbosity_error()
    try:
        yield
    finally:
        constants.HF_HUB_DISABLE_TELEMETRY = telemetry_off
        logging.set_verbosity(verbosity)
