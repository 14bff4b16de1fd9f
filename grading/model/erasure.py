"""Writing a new version of a model's folder, without one examinee's answers. It loads no encoder, and no torch."""

import json
import shutil
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load, save

from grading.common import paths
from grading.language.registry import reader_for
from grading.model.fitted import ERASED, examinee_digest, with_references
from grading.model.folder import checksum, read_manifest
from grading.scheme.origins import OwnPhrases
from grading.scorers.neighbours import principal_axes
from grading.values.references import Item, Reference
from grading.values.settings import Settings

_REFERENCES = "references.json"
_EMBEDDINGS = "references.safetensors"
_BLEND = "scorer/blend.safetensors"
_BLEND_EMBEDDINGS = f"scorer/published/{_EMBEDDINGS}"

Arrays = dict[str, np.ndarray]
"""A scorer's saved arrays. Each item's are named after its place among those with references: "3.embeddings"."""


class DamagedModel(Exception):
    """The folder is not as it was saved, so nobody can tell what it holds."""


@dataclass(frozen=True)
class Forgotten:
    """What a model may hold of an examinee who is being erased."""

    examinee_id: str
    pseudonym: str
    texts: Set[tuple[str, str]]
    """The item and normalised text of each answer that nobody else gave."""
    spellings: Mapping[tuple[str, str], str]
    """The replacement for each spelling that only this examinee typed, by item and spelling."""
    unkeyed: Set[tuple[str, str]] = frozenset()
    """The `texts` that staff did not write in the key. Each is removed even if a marker has since added it there."""
    phrases: OwnPhrases | None = None


def write_without(forgotten: Forgotten, folder: Path, target: Path) -> bool:
    """Write the new version into `target`. If the model holds nothing of them, write nothing and return False."""
    manifest = read_manifest(folder)
    if manifest is None:
        raise DamagedModel
    files: dict[str, str] = manifest["files"]

    def read(name: str) -> bytes:
        if not (folder / name).is_file() or checksum(folder / name) != files.get(name):
            raise DamagedModel
        return (folder / name).read_bytes()

    before = [Item.from_dict(fields) for fields in json.loads(read(_REFERENCES))]
    after = [_item_without(forgotten, item) for item in before]
    renamed = {examinee_digest(forgotten.examinee_id): examinee_digest(forgotten.pseudonym)}
    examinees = [renamed.get(digest, digest) for digest in manifest["examinees"]]
    schemes = _schemes_without(forgotten, manifest.get("schemes", []))
    if (after, examinees, schemes) == (before, manifest["examinees"], manifest.get("schemes", [])):
        return False

    old, new = with_references(before), with_references(after)
    spaces = {name: _spaces(load(read(name)), old, new) for name in files if Path(name).name == _EMBEDDINGS}
    changed = {name: save(arrays) for name, arrays in spaces.items()}
    if _BLEND in files:
        settings = Settings.from_dict(manifest["settings"])
        changed[_BLEND] = save(_heads(load(read(_BLEND)), old, new, spaces[_BLEND_EMBEDDINGS], settings))
    items = [item for item in after if item.references or item.blank_scores]
    changed[_REFERENCES] = json.dumps(items, default=vars).encode()

    shutil.copytree(folder, target, copy_function=shutil.copyfile)
    for name, content in changed.items():
        (target / name).write_bytes(content)
        files[name] = checksum(target / name)
    manifest["examinees"] = sorted(examinees)
    if "schemes" in manifest:
        manifest["schemes"] = schemes
    (target / "model.json").write_text(json.dumps(manifest, indent=2), encoding="utf-8")
    paths.flush(target)
    return True


def _schemes_without(forgotten: Forgotten, schemes: list[dict[str, Any]]) -> list[dict[str, Any]]:
    if (phrases := forgotten.phrases) is None:
        return schemes
    return [
        each | {"wordings": phrases.out_of_wordings(each["item_id"], each["wordings"], forgotten.pseudonym)}
        for each in schemes
    ]


def _item_without(forgotten: Forgotten, item: Item) -> Item:
    """An answer that the key has, or that others gave too, stays in a spelling that is not theirs."""

    def respelt(reference: Reference) -> Reference:
        spelling = forgotten.spellings.get((item.item_id, reference.response), reference.response)
        return replace(reference, response=reference.text if spelling == ERASED else spelling)

    kept = (
        r
        for r in item.references
        if (item.item_id, r.text) not in (forgotten.unkeyed if r.key_scores else forgotten.texts)
    )
    return replace(item, references=tuple(map(respelt, kept)))


def _spaces(saved: Arrays, old: Sequence[Item], new: Sequence[Item]) -> Arrays:
    """The embeddings of the references that stay, and the axes of each item's map."""
    arrays, places = {}, {item.item_id: place for place, item in enumerate(old)}
    for place, item in enumerate(new):
        was, staying = places[item.item_id], {reference.text for reference in item.references}
        kept = np.array([reference.text in staying for reference in old[was].references])
        arrays[f"{place}.embeddings"] = embeddings = saved[f"{was}.embeddings"][kept]
        arrays[f"{place}.axes"] = saved[f"{was}.axes"] if kept.all() else principal_axes(embeddings)
    return arrays


def _heads(
    saved: Arrays, old: Sequence[Item], new: Sequence[Item], spaces: Arrays, settings: Settings
) -> Arrays:
    """An item's classifier lists the n-grams of its references, so one that lost a reference is fitted again."""
    from grading.scorers.item_classifier import Head, fit_head, rewritten_item  # Brings in scikit-learn.

    arrays, places = {"weights": saved["weights"]}, {item.item_id: place for place, item in enumerate(old)}
    for place, item in enumerate(new):
        was = places[item.item_id]
        if len(item.references) < len(old[was].references):
            head = fit_head(rewritten_item(item, reader_for(settings, item)), spaces[f"{place}.embeddings"])
            parts = vars(head) if head else {}
        else:
            parts = {
                name: saved[f"{was}.{name}"] for name in Head.__dataclass_fields__ if f"{was}.{name}" in saved
            }
        arrays |= {f"{place}.{name}": array for name, array in parts.items()}
    return arrays
