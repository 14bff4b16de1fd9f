"""The copies of a hub encoder that are on this computer, and what is known of whether each is whole.

The hub's cache is shared with other programs. Plain transformers leaves there a sentence encoder without its pooling
or prompts, which would load and give other embeddings. So a missing file must be known not to exist.
"""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from huggingface_hub import constants

from grading.common import paths
from grading.common.whole_files import write_whole
from grading.training.encoders import needed_files as files
from grading.training.encoders.catalogue import MULTILINGUAL
from grading.training.encoders.needed_files import Listing
from grading.values.settings import BERT, MINILM

CARRIED = "pretrained"
"""The folder, inside the data folder, for encoders that were brought from a computer with a network."""

_LISTING = "listing.json"
_NEVER_NEEDED = {
    # The prompts file of these two holds no prompt.
    MINILM: files.PROMPTS,
    MULTILINGUAL: files.PROMPTS,
    BERT: files.MODULES,
}


@dataclass(frozen=True)
class Copy:
    encoder: str
    folder: Path
    listing_file: Path
    """Where Second Marker records what the publisher offers, before it takes any of it."""
    hub_listing_file: Path | None = None
    """Where the hub's client records the same, when another program asks it for all the files."""
    not_found: Path | None = None
    """Where the hub's client keeps an empty file for each name that it asked for in vain."""

    def record(self, listing: Listing) -> None:
        self.listing_file.parent.mkdir(parents=True, exist_ok=True)
        write_whole(
            self.listing_file, json.dumps({"files": {n: {"size": s} for n, s in listing.items()}}).encode()
        )

    def is_whole(self) -> bool:
        if (listing := self._listing()) is not None:
            return files.matches_listing(self.folder, listing)
        optional = [files.MODULES, files.TOKENIZER_SETTINGS]
        if self._has(files.MODULES):
            optional += [files.SENTENCE_SETTINGS, files.PROMPTS]
        accounted_for = all(self._has(name) or self._is_not_needed(name) for name in optional)
        return accounted_for and files.has_every_layer(self.folder)

    def looks_finished(self) -> bool:
        """Whether, with no listing to go by, nothing suggests that a part is missing.

        Second Marker 0.1 recorded no listing, so this is all that can be said of what it downloaded or carried.
        """
        if self._listing() is not None or not files.has_every_layer(self.folder):
            return False
        if self._has(files.MODULES):
            return self._has(files.SENTENCE_SETTINGS) or self._is_not_needed(files.SENTENCE_SETTINGS)
        is_sentence_encoder = (
            self.encoder.startswith("sentence-transformers/")
            or any(map(self._has, [files.PROMPTS, files.SENTENCE_SETTINGS]))
            or any(self.folder.glob("*_Pooling"))
        )
        return not is_sentence_encoder and not self._was_left_by_transformers()

    def _was_left_by_transformers(self) -> bool:
        """transformers guesses at files' names and takes both forms of the vocabulary, but never the README."""
        guessed = self.not_found is not None and self.not_found.is_dir()
        both_forms = self._has(files.TOKENIZER) and any(map(self._has, files.OLDER_VOCABULARIES))
        return (guessed or both_forms) and not self._has("README.md")

    def _has(self, name: str) -> bool:
        return (self.folder / name).is_file()

    def _is_not_needed(self, name: str) -> bool:
        never_published = self.not_found is not None and (self.not_found / name).is_file()
        return never_published or _NEVER_NEEDED.get(self.encoder) == name

    def _listing(self) -> Listing | None:
        """A damaged listing reads as empty, which no folder matches."""
        file = next((f for f in (self.listing_file, self.hub_listing_file) if f and f.is_file()), None)
        if file is None:
            return None
        try:
            return {name: entry["size"] for name, entry in json.loads(file.read_bytes())["files"].items()}
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            return {}


def copies(encoder: str) -> list[Copy]:
    """A copy that was carried over comes first, then the cache's current version, then its other versions."""
    cache = _cache_of(encoder)
    try:
        reference = cache / "refs" / "main"
        current = reference.read_text("utf-8", "replace") if reference.is_file() else None
        versions = sorted(cache.glob("snapshots/*"), key=lambda v: (v.name != current, -v.stat().st_mtime))
    except OSError:
        versions = []
    found = [carried(encoder, paths.home()), *(cached(encoder, version.name) for version in versions)]
    return [copy for copy in found if copy.folder.is_dir()]


def carried(encoder: str, home: Path) -> Copy:
    return in_folder(encoder, home / CARRIED / encoder.replace("/", "--"))


def in_folder(encoder: str, folder: Path) -> Copy:
    return Copy(encoder, folder, folder / _LISTING)


def cached(encoder: str, commit: str) -> Copy:
    cache = _cache_of(encoder)
    return Copy(
        encoder,
        folder=cache / "snapshots" / commit,
        listing_file=cache / "second-marker" / f"{commit}.json",
        hub_listing_file=cache / "trees" / f"{commit}.json",
        not_found=cache / ".no_exist" / commit,
    )


def clear_abandoned(encoder: str) -> None:
    """Delete the pieces that killed downloads left, which are never resumed. A live download holds its lock."""
    cache = _cache_of(encoder)
    for piece in cache.glob("blobs/*.*.incomplete"):
        lock = cache.parent / ".locks" / cache.name / f"{piece.name.partition('.')[0]}.lock"
        with suppress(Timeout, OSError), FileLock(lock, timeout=0):
            piece.unlink()


def _cache_of(encoder: str) -> Path:
    return Path(constants.HF_HUB_CACHE, f"models--{encoder.replace('/', '--')}")
