"""Finding an encoder on disk, or fetching it once from the Hugging Face hub. Imports no torch."""

import io
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from huggingface_hub import constants, errors
from huggingface_hub.utils import logging, tqdm, validate_repo_id

from grading.common.errors import UserError
from grading.common.progress import Progress, silent
from grading.training.encoders import copies as encoder_copies
from grading.training.encoders import download_faults, needed_files
from grading.training.encoders.catalogue import SUGGESTED
from grading.training.encoders.copies import CARRIED as CARRIED
from grading.training.encoders.copies import Copy

_TIMEOUT_SECONDS = 10
_CLIENT_SETTINGS = {
    "HF_HUB_DISABLE_TELEMETRY": True,
    "HF_HUB_DISABLE_SYMLINKS_WARNING": True,
    # Xet is a second way to transfer files, whose errors do not tell a proxy from a full disk.
    "HF_HUB_DISABLE_XET": True,
    # At the usual 10 MB, progress would stand still for a minute at a time on a slow line.
    "DOWNLOAD_CHUNK_SIZE": 2**18,
}


def is_on_disk(encoder: str) -> bool:
    return local_folder(encoder) is not None


def download_size_mb(encoder: str) -> int | None:
    """The hub is not asked, so the size is known only for the encoders that Second Marker suggests."""
    return SUGGESTED[encoder].size_mb if encoder in SUGGESTED else None


def fetch(encoder: str, progress: Progress = silent) -> Path:
    """Return the encoder's folder. The network is touched only if no copy on disk is known to be whole."""
    if folder := local_folder(encoder):
        return folder
    if not is_hub_name(encoder):
        raise UserError(
            f"There is no encoder folder at {encoder}. Check the path, or give a name on the Hugging Face hub.",
            command_line_hint=download_faults.NAME_A_FOLDER,
        )
    progress("Looking for the encoder on the Hugging Face hub", 0, 0)
    with _client_set_up():
        try:
            copy, listing = _ask_for_listing(encoder)
        except Exception as error:  # The client raises many kinds, down to ImportError for some proxies.
            here = encoder_copies.copies(encoder)
            if finished := next((copy for copy in here if copy.looks_finished()), None):
                return finished.folder
            raise download_faults.explained(encoder, error, part_is_here=bool(here)) from error
        try:
            _download(copy, listing, progress)
        except UserError:
            raise
        except Exception as error:
            raise download_faults.explained(encoder, error) from error
    return copy.folder


def carry(encoder: str, to: Path, progress: Progress = silent) -> Path:
    """Copy an encoder to where it would be found if `to` were the data folder."""
    if not is_hub_name(encoder) or Path(encoder).is_dir():
        raise UserError(
            f"'{encoder}' is not a name on the Hugging Face hub. Copy a folder as you would any other."
        )
    source, target = fetch(encoder, progress), encoder_copies.carried(encoder, to.resolve()).folder
    if source.resolve() == target.resolve():
        return target
    held = [file.relative_to(source).as_posix() for file in source.rglob("*") if file.is_file()]
    sizes = {name: (source / name).stat().st_size for name in needed_files.needed_files(held, source)}
    # No hub name holds a space, so nothing looks for an encoder here.
    partial = target.with_name(f"{target.name} partial")
    try:
        for name in sizes:
            (partial / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / name, partial / name)
        if source == local_folder(encoder):
            encoder_copies.in_folder(encoder, partial).record(sizes)
        if target.exists():
            shutil.rmtree(target)
        partial.rename(target)
    except OSError as error:
        raise UserError(f"{target} could not be written: {error.strerror}. Choose another folder.") from error
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    return target


def local_folder(encoder: str) -> Path | None:
    """The folder that `encoder` names, or a copy of that hub encoder which is known to be whole."""
    try:
        if Path(encoder).expanduser().is_dir():
            return Path(encoder).expanduser()
        copies = encoder_copies.copies(encoder) if is_hub_name(encoder) else []
        return next((copy.folder for copy in copies if copy.is_whole()), None)
    except (OSError, RuntimeError):
        return None


def is_hub_name(encoder: str) -> bool:
    try:
        validate_repo_id(encoder)
    except errors.HFValidationError:
        return False
    return True


def _ask_for_listing(encoder: str) -> tuple[Copy, dict[str, int | None]]:
    """Where the encoder's current version belongs in the cache, and its files."""
    try:
        # Unlike a download, this request is not retried, so a hub that is out of reach shows at once.
        info = hub.model_info(encoder, timeout=_TIMEOUT_SECONDS, files_metadata=True)
    except (KeyError, TypeError, AttributeError) as error:
        raise download_faults.OddAnswer from error
    if not (isinstance(info.sha, str) and info.sha.isalnum() and info.siblings):
        raise download_faults.OddAnswer
    return encoder_copies.cached(encoder, info.sha), {file.rfilename: file.size for file in info.siblings}


def _download(copy: Copy, listing: dict[str, int | None], progress: Progress) -> None:
    encoder_copies.clear_abandoned(copy.encoder)
    _record(copy, listing)
    # These two name the other files that are needed.
    for guide in (needed_files.MODULES, needed_files.SHARD_INDEX):
        for name in needed_files.needed_files(listing, copy.folder):
            if Path(name).name == guide:
                _take(copy, name, listing[name], lambda received: None)
    needed = needed_files.needed_files(listing, copy.folder)
    listing |= {name: _ask_size(copy.encoder, name) for name in needed if listing[name] is None}
    _record(copy, listing)

    total, done = sum(listing[name] or 0 for name in needed), 0
    stage = f"Downloading the encoder ({max(1, round(total / 1e6))} MB, first time only)"
    progress(stage, 0, total)

    def report(received: float) -> None:
        progress(stage, min(done + received, total), total)

    for name in needed:
        _take(copy, name, listing[name], report)
        done += listing[name] or 0
        progress(stage, done, total)


def _record(copy: Copy, listing: needed_files.Listing) -> None:
    # A read-only cache may already hold every file. If it does not, the first download says so.
    with suppress(OSError):
        copy.record(listing)


def _take(copy: Copy, name: str, size: int | None, report: Callable[[float], None]) -> None:
    if needed_files.holds(copy.folder, name, size):
        return
    is_damaged = (copy.folder / name).exists()
    hub.hf_hub_download(copy.encoder, name, force_download=is_damaged, tqdm_class=_bar_reporting_to(report))
    # The client gives another version's file if the publisher has just changed it, or the line has just failed.
    if not needed_files.holds(copy.folder, name, size):
        raise download_faults.Unfinished


def _ask_size(encoder: str, name: str) -> int | None:
    """Mirrors of the hub leave sizes out of their listings."""
    found = hub.get_hf_file_metadata(hub.hf_hub_url(encoder, name), timeout=_TIMEOUT_SECONDS)
    if found.commit_hash is None:
        raise download_faults.OddAnswer
    return found.size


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
def _client_set_up() -> Iterator[None]:
    """The hub's client has these settings, and writes no log lines, only while Second Marker uses it."""
    before, verbosity = {name: getattr(constants, name) for name in _CLIENT_SETTINGS}, logging.get_verbosity()
    vars(constants).update(_CLIENT_SETTINGS)
    logging.set_verbosity_error()
    try:
        yield
    finally:
        vars(constants).update(before)
        logging.set_verbosity(verbosity)
