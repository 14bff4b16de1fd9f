"""Giving a saved model the newest guards, as a new model.

Each version of the guards normalises and reads text in its own way, and a scorer has learnt from that reading.
So the scorer is fitted again, on the marks and key that the saved model holds.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from grading.common.progress import Progress, silent
from grading.language.registry import NEWEST_VERSION
from grading.model.fitted import Model
from grading.values.references import Item
from grading.values.settings import Settings

_COLUMNS = ["item_id", "question", "response", "score"]
_UNTUNED_ENCODERS = {"acta-untuned": "scorer/encoder", "acta-plus": "scorer/published/encoder"}


def with_newest_guards(settings: Settings) -> Settings:
    """Version 1 took every exam for English, which was nobody's choice. So the language is left open again.

    So is the judge, which is this computer's choice: a model's file could name any folder.
    """
    language = "" if settings.guards_version == 1 else settings.language
    return replace(settings, guards_version=NEWEST_VERSION, language=language, judge=None)


def untuned_encoder(folder: Path, name: str) -> Path | None:
    """The encoder that a saved model started from, if it keeps a copy. The original may be on another computer."""
    return folder / _UNTUNED_ENCODERS[name] if name in _UNTUNED_ENCODERS else None


def renewed(folder: Path, *, language: str = "", progress: Progress = silent) -> Model:
    """Fit the saved model again. The new one has learnt from the same examinees, and from no others."""
    old = Model.load(folder)
    marked, key = _marks_and_key(old.items)
    copy = untuned_encoder(folder, old.name)
    settings = replace(
        with_newest_guards(old.settings),
        language=language,
        encoder=str(copy) if copy else old.settings.encoder,
    )
    new = Model.fit(marked, old.name, settings=settings, key=key, progress=progress)
    new.examinees, new.settings = old.examinees, replace(new.settings, encoder=old.settings.encoder)
    return new


def _marks_and_key(items: Sequence[Item]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A model keeps each answer in its commonest spelling, and not who gave it. Each mark gets its own examinee."""
    marks, key = [], []
    for item in items:
        asked = (item.item_id, item.question)
        key += [(*asked, "", score) for score in item.blank_scores]
        for reference in item.references:
            key += [(*asked, reference.response, score) for score in reference.key_scores]
            marks += [
                (*asked, reference.response, score) for score, count in reference.marks for _ in range(count)
            ]
    marked = pd.DataFrame(marks, columns=_COLUMNS)
    return marked.assign(examinee_id=marked.index.astype(str)), pd.DataFrame(key, columns=_COLUMNS)
