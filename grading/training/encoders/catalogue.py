"""The encoders that Second Marker suggests, and the size of any other that is on disk."""

import json
from dataclasses import dataclass
from pathlib import Path

from grading.values.settings import BERT, MINILM

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


@dataclass(frozen=True)
class Shape:
    layers: int
    width: int


@dataclass(frozen=True)
class Suggestion:
    purpose: str
    size_mb: int
    shape: Shape


SUGGESTED = {
    MINILM: Suggestion("Small and fast, English; the ACTA paper's", 91, Shape(6, 384)),
    BERT: Suggestion("The DAPT paper's, English; slow without a GPU", 441, Shape(12, 768)),
    MULTILINGUAL: Suggestion("Multilingual, about 50 languages", 480, Shape(12, 384)),
}


def shape_in(folder: Path) -> Shape | None:
    try:
        config = json.loads((folder / "config.json").read_bytes())
        layers, width = (
            config.get("num_hidden_layers") or config["n_layers"],
            config.get("hidden_size") or config["dim"],
        )
        return Shape(int(layers), int(width))
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None
