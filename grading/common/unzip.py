"""Unpacking a zip that came from outside, such as a model file or a backup. Nothing in it is trusted."""

import shutil
import stat
import zlib
from collections.abc import Callable
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from grading.common import errors, paths
from grading.common.quoting import quote

DAMAGED = (BadZipFile, zlib.error, EOFError, ValueError, RuntimeError)
"""What zipfile raises for a file that is not a sound zip."""
_ENCRYPTED = 0x41


def fault_of(entry: ZipInfo, is_plain_path: Callable[[str], bool]) -> str | None:
    """Why an entry is unsafe to unpack, as the end of a sentence about the zip."""
    # zipfile tidies `filename`, and may take it from another field, so both are checked.
    if entry.filename != entry.orig_filename or not is_plain_path(entry.filename):
        return f"holds {quote(entry.orig_filename)}, which is not a plain path inside its folder"
    if stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFDIR if entry.is_dir() else stat.S_IFREG):
        return f"holds {quote(entry.filename)}, which is a link or another special file"
    if entry.flag_bits & _ENCRYPTED:
        return "is encrypted"
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        return "is compressed in a way that Second Marker does not use"
    return None


def extract(archive: ZipFile, folder: Path, *, shown_as: Path) -> None:
    """Unpack entries that have passed `fault_of` into a folder that exists. A disk's faults name `shown_as`."""
    # zipfile stops at each entry's stated size, so this cannot be exceeded.
    if sum(entry.file_size for entry in archive.infolist()) > shutil.disk_usage(folder).free:
        raise errors.disk_full(shown_as)
    for entry in archive.infolist():
        # A file that was kept on another system may have a name that Windows cannot write.
        entry.filename = "/".join(map(paths.avoid_device, entry.filename.split("/")))
    with errors.disk_faults_explained(shown_as):
        archive.extractall(folder, archive.infolist())
