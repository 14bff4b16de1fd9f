"""Which of a published encoder's files are needed, and whether a folder holds them all. Imports no torch."""

import json
from collections.abc import Collection, Mapping
from pathlib import Path, PurePosixPath

from safetensors import SafetensorError, safe_open

MODULES = "modules.json"
PROMPTS = "config_sentence_transformers.json"
SENTENCE_SETTINGS = "sentence_bert_config.json"
TOKENIZER_SETTINGS = "tokenizer_config.json"
WEIGHTS = "model.safetensors"
SHARD_INDEX = "model.safetensors.index.json"
TOKENIZER = "tokenizer.json"
OLDER_VOCABULARIES = (
    "vocab.txt",
    "vocab.json",
    "sentencepiece.bpe.model",
    "spiece.model",
    "spm.model",
    "tokenizer.model",
)

_SETTINGS = (
    "config.json",
    MODULES,
    PROMPTS,
    "sentence_*_config.json",
    TOKENIZER_SETTINGS,
    "special_tokens_map.json",
    "added_tokens.json",
    "chat_template.jinja",
)
_WITHOUT_WEIGHTS = ("Pooling", "Dropout", "Normalize")
_DAMAGED = (OSError, ValueError, KeyError, TypeError, AttributeError, SafetensorError)

Listing = Mapping[str, int | None]
"""The files that an encoder's publisher offers, each with its size in bytes where that is known."""


class NoSafeWeights(ValueError):
    """A layer's weights are published only in a form that could run code, or not at all."""


def needed_files(offered: Collection[str], folder: Path) -> list[str]:
    """List the settings, vocabulary and weights, in that order, and never code or pickles.

    modules.json and an index of shards name further files, which are included once those two are in `folder`.
    """
    if MODULES in offered and not (folder / MODULES).is_file():
        return [MODULES]
    small, weights = [], []
    for place, kind in _modules(folder).items():
        names = [name for name in offered if PurePosixPath(name).parent == place]
        wanted = [*_SETTINGS, TOKENIZER]
        if str(place / TOKENIZER) not in offered:
            wanted += [*OLDER_VOCABULARIES, "merges.txt", "bpe.codes"]
        small += [name for name in names if any(PurePosixPath(name).match(each) for each in wanted)]
        if str(place / WEIGHTS) in offered:
            weights.append(str(place / WEIGHTS))
        elif str(place / SHARD_INDEX) in offered:
            small.append(str(place / SHARD_INDEX))
            weights += _shards(folder, place)
        elif kind in ("Transformer", "Dense") or (kind and str(place / "pytorch_model.bin") in offered):
            raise NoSafeWeights
    if not all(name in offered and name.endswith(".safetensors") for name in weights):
        raise NoSafeWeights
    return small + weights


def holds(folder: Path, name: str, size: int | None) -> bool:
    file = folder / name
    return file.is_file() and size in (None, file.stat().st_size)


def matches_listing(folder: Path, listing: Listing) -> bool:
    try:
        return all(holds(folder, name, listing[name]) for name in needed_files(listing, folder))
    except _DAMAGED:
        return False


def has_every_layer(folder: Path) -> bool:
    """Whether each layer that the folder itself names has its files. It cannot tell that modules.json is missing."""
    try:
        return all(_has_layer(folder, place, kind) for place, kind in _modules(folder).items())
    except _DAMAGED:
        return False


def _has_layer(folder: Path, place: PurePosixPath, kind: str) -> bool:
    if kind in ("", "Normalize"):
        return True
    json.loads((folder / place / "config.json").read_bytes())
    if kind in _WITHOUT_WEIGHTS:
        return True
    for name in _shards(folder, place) or [str(place / WEIGHTS)]:
        # Opening checks the file's length against its header.
        with safe_open(folder / name, "numpy"):
            pass
    return kind != "Transformer" or _has_vocabulary(folder / place)


def _has_vocabulary(folder: Path) -> bool:
    found = [name for name in (TOKENIZER, *OLDER_VOCABULARIES) if (folder / name).is_file()]
    return (folder / "merges.txt").is_file() if found == ["vocab.json"] else bool(found)


def _modules(folder: Path) -> dict[PurePosixPath, str]:
    """Map each layer's folder to its class. The top folder has an empty name if no layer is kept there."""
    top = PurePosixPath()
    if not (folder / MODULES).is_file():
        return {top: "Transformer"}
    modules = {top: ""}
    for module in json.loads((folder / MODULES).read_bytes()):
        place = PurePosixPath(module["path"])
        modules[place] = modules.get(place) or module["type"].rpartition(".")[2]
    return modules


def _shards(folder: Path, place: PurePosixPath) -> list[str]:
    index = folder / place / SHARD_INDEX
    if not index.is_file() or (folder / place / WEIGHTS).is_file():
        return []
    return sorted({str(place / name) for name in json.loads(index.read_bytes())["weight_map"].values()})
