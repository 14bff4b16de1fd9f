"""The record of an encoder that was adapted to teaching material. Imports no torch."""

import json
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path

from filelock import FileLock

from grading.common import paths
from grading.common.errors import UserError
from grading.files.corpus import Document

FORMAT = 1
ABANDONED_DAYS = 30
RECORD = "adaptation.json"
MIN_WORDS = 1000
"""Fewer words leave too little both to learn from and to hold out."""


@dataclass(frozen=True)
class Adaptation:
    folder: Path
    base: str
    files: tuple[str, ...]
    tokens: int
    """The number of tokens trained on in each pass."""
    held_out_tokens: int
    passes: int
    perplexity_before: float
    perplexity_after: float
    new_head: bool
    """The base had no layer for predicting words, so both perplexities are those of a briefly trained one."""
    device: str
    seconds: float
    created_at: datetime

    def write(self, folder: Path) -> None:
        """The record leaves out its own folder, which may be moved."""
        fields = asdict(self) | {"format": FORMAT, "created_at": self.created_at.isoformat()}
        del fields["folder"]
        (folder / RECORD).write_text(json.dumps(fields, indent=2), encoding="utf-8")


def adaptation_in(encoder: str) -> Adaptation | None:
    """Return None for a hub name, or for a folder with no record that this version can read."""
    try:
        folder = Path(encoder).expanduser()
        fields = json.loads((folder / RECORD).read_bytes())
        if fields.pop("format") != FORMAT:
            return None
        fields |= {
            "files": tuple(fields["files"]),
            "created_at": datetime.fromisoformat(fields["created_at"]),
        }
        return Adaptation(folder, **fields)
    except (OSError, RuntimeError, ValueError, KeyError, TypeError, AttributeError):
        return None


def saved_adaptations() -> list[Adaptation]:
    """List the finished adaptations, newest first."""
    found = (adaptation_in(str(folder)) for folder in paths.folder("encoders").iterdir())
    return sorted(filter(None, found), key=lambda adaptation: adaptation.created_at, reverse=True)


def clear_abandoned(folder: Path) -> None:
    """Delete the checkpoints of runs that nobody has gone on with. A live run holds its lock."""
    for work in folder.glob("*/"):
        # A lock that is held raises an OSError too.
        with suppress(OSError):
            if time.time() - work.stat().st_mtime > ABANDONED_DAYS * 24 * 3600:
                with FileLock(work.with_suffix(".lock"), timeout=0):
                    shutil.rmtree(work, ignore_errors=True)


def distinct_paragraphs(documents: Sequence[Document]) -> list[str]:
    """The order does not depend on that of the files. A repeat could be both held out and trained on."""
    texts = sorted(document.text for document in documents)
    return list(dict.fromkeys(line for text in texts for line in text.splitlines() if line.strip()))


def check_enough(documents: Sequence[Document]) -> None:
    if not documents:
        raise UserError("There is no teaching material to adapt on. Add a text, Markdown, PDF or Word file.")
    words = Document("", "\n".join(distinct_paragraphs(documents))).words
    if words < MIN_WORDS:
        raise UserError(
            f"The teaching material has {words:,} words, not counting repeated paragraphs, and adapting "
            f"needs at least {MIN_WORDS:,}. Add more files, such as lecture notes or textbook chapters."
        )
