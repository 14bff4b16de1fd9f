"""Digests of all that a run's result depends on, so that a stored one is reused only for the same work."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from grading.language.lexicon import own_or_shipped
from grading.model.folder import checksum
from grading.studies.design import Marks, Run
from grading.studies.plan import info
from grading.training.judge_choice import chosen_judge
from grading.values.settings import Settings

_LIBRARIES = ("second-marker", "torch", "transformers", "scikit-learn", "rapidfuzz", "numpy", "pandas")
_SCORING_COLUMNS = [
    "item_id",
    "question",
    "response",
    "score",
    "point",
    "tolerance",
    "critical",
    "max_score",
    "extra_entries",
]
_ENCODER_FILES = ("*.json", "*.safetensors", "*.txt", "*.model", "[0-9]*_*/*.json", "[0-9]*_*/*.safetensors")


def versions() -> dict[str, str]:
    return {name: version(name) for name in _LIBRARIES}


@cache
def of_code() -> str:
    """The source itself is digested, since a checkout changes with no new version number."""
    package = Path(__file__).parents[1]
    names = sorted(path.relative_to(package).as_posix() for path in package.rglob("*.py"))
    return _digest([(package / name).read_text("utf-8") for name in names if not name.startswith("_app/")])


def of_marks(marks: Marks) -> str:
    key = [] if marks.key is None else _bearing_on_scores(marks.key).to_numpy().tolist()
    return _digest([marks.rows.to_numpy().tolist(), key])


def _bearing_on_scores(key: pd.DataFrame) -> pd.DataFrame:
    """It matters whether a marker's decision added a row, but not which decision."""
    return key.filter(_SCORING_COLUMNS).assign(from_marking=pd.notna(key.get("decision_id")))


def encoder_files(folder: Path) -> list[Path]:
    return sorted({path for pattern in _ENCODER_FILES for path in folder.glob(pattern)})


def of_runs(runs: Sequence[Run], marks: Marks, settings: Settings, encoders: Mapping[str, Path]) -> list[str]:
    """Runs that differ only in a seed that their model ignores get the same digest."""
    lexicon = own_or_shipped(settings.lexicon)
    choices = asdict(replace(settings, encoder=None, corpus=(), seed=0, passes=1, lexicon=lexicon))
    common = _digest([of_code(), versions(), of_marks(marks), choices])
    weights = {folder: _of_encoder(folder) for folder in set(encoders.values())}
    chosen = settings.judge or chosen_judge()

    def of_run(run: Run) -> str:
        encoder = weights[encoders[run.model]] if run.model in encoders else None
        seed = run.seed if info(run.model).uses_seed else None
        judge = chosen if info(run.model).learns_explanations else None
        return _digest([common, run.model, encoder, seed, judge, run.learn.tolist(), run.test.tolist()])

    return list(map(of_run, runs))


def _of_encoder(folder: Path) -> str:
    return _digest([checksum(path) for path in encoder_files(folder)])


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:24]
