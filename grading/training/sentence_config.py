"""The files in which a sentence-transformers folder says how to pool tokens and how many to read.

They are read here, not by that library, which would import whatever classes modules.json names.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

# Dividing by the square root of the length, not the length, changes no cosine.
_POOLINGS = {
    **dict.fromkeys(["mean", "mean_tokens", "mean_sqrt_len_tokens"], "mean"),
    **dict.fromkeys(["cls", "cls_token"], "cls"),
    **dict.fromkeys(["max", "max_tokens"], "max"),
}


@dataclass(frozen=True)
class SentenceConfig:
    """The defaults are those for a plain transformers folder."""

    pooling: str = "mean"
    max_length: int | None = None

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Raises ValueError for a folder whose embeddings would come out differently here."""
        pooling = "mean"
        for module in _read(folder / "modules.json") or []:
            kind = module["type"].rpartition(".")[2]
            if kind == "Pooling":
                pooling = _pooling(json.loads((folder / module["path"] / "config.json").read_bytes()))
            elif kind not in ("Transformer", "Normalize"):
                raise ValueError(f"its {kind} layer is not supported")
        return cls(pooling, (_read(folder / "sentence_bert_config.json") or {}).get("max_seq_length"))

    def write(self, folder: Path, dimension: int) -> None:
        prefix = "sentence_transformers.models"
        files = {
            "modules.json": [
                {"idx": 0, "name": "0", "path": "", "type": f"{prefix}.Transformer"},
                {"idx": 1, "name": "1", "path": "1_Pooling", "type": f"{prefix}.Pooling"},
            ],
            "sentence_bert_config.json": {"max_seq_length": self.max_length},
            "1_Pooling/config.json": {"embedding_dimension": dimension, "pooling_mode": self.pooling},
        }
        (folder / "1_Pooling").mkdir(exist_ok=True)
        for name, content in files.items():
            (folder / name).write_text(json.dumps(content, indent=2), encoding="utf-8")


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else None


def _pooling(config: dict[str, Any]) -> str:
    older = [name.removeprefix("pooling_mode_") for name in config if name.startswith("pooling_mode_")]
    modes = config.get("pooling_mode") or [mode for mode in older if config[f"pooling_mode_{mode}"]] or "mean"
    mode = modes if isinstance(modes, str) else " and ".join(modes)
    if mode not in _POOLINGS:
        raise ValueError(f"its {mode} pooling is not supported")
    return _POOLINGS[mode]
