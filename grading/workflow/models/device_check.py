"""Does this computer's device train and score as the processor does? It needs no network and no database."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from grading.common import paths
from grading.common.progress import Progress, silent
from grading.files import read_responses
from grading.files.corpus import Document, read_corpus
from grading.model.fitted import Model
from grading.scorers import scorer_info
from grading.training.adaptation.adapt import adapt
from grading.training.device import FLOAT32_VARIABLE
from grading.training.device_choice import DEVICE_VARIABLE
from grading.training.encoders.catalogue import Shape
from grading.training.encoders.random_encoder import write_random_encoder
from grading.values.settings import Settings

CHECKED_MODELS = ("acta", "acta-plus", "bert", "dapt")
SAME_MODEL_TOLERANCE = 0.001
"""The most that any one confidence may move when a saved model is loaded on the other device."""
RETRAINED_TOLERANCE = 0.05
"""The most that confidences may move on average when the other device trains with the same seed."""

_ON_THE_PROCESSOR = {DEVICE_VARIABLE: "cpu", FLOAT32_VARIABLE: "1"}
_SMALL = Shape(layers=2, width=64)


@dataclass(frozen=True)
class TrialExam:
    marked: pd.DataFrame
    new: pd.DataFrame
    teaching: Sequence[Document]

    @property
    def texts(self) -> list[str]:
        written = (frame[column] for frame in (self.marked, self.new) for column in ("question", "response"))
        return [*pd.concat(written).unique(), *(document.text for document in self.teaching)]


@dataclass(frozen=True)
class DeviceComparison:
    """One model on the chosen device, against the same on the processor in float32."""

    name: str
    same_model_difference: float = 0.0
    retrained_difference: float = 0.0
    error: str = ""

    @property
    def failure(self) -> str:
        """A sentence, or empty if the model passed. A difference that is not a number fails."""
        title = scorer_info(self.name).title
        if self.error:
            return f"{title} failed ({self.error})."
        if not self.same_model_difference <= SAME_MODEL_TOLERANCE:
            return (
                f"{title} scores differently from the processor, by up to {self.same_model_difference:.3f}."
            )
        if not self.retrained_difference <= RETRAINED_TOLERANCE:
            return f"{title} learns differently from the processor, by {self.retrained_difference:.3f} on average."
        return ""


def short_check(progress: Progress = silent) -> list[str]:
    """What failed, in sentences. It trains a very small encoder on a part of the demo."""
    rows = read_responses(paths.SAMPLE_DATA / "marked.csv").responses
    rows = rows[rows["item_id"].isin(rows["item_id"].unique()[:2])]
    exam = TrialExam(rows[:60], rows[60:120], read_corpus([paths.SAMPLE_DATA / "teaching.md"]))
    with tempfile.TemporaryDirectory() as scratch:
        encoder = write_random_encoder(Path(scratch), _SMALL, exam.texts)
        comparisons = compare_with_processor(exam, dict.fromkeys(CHECKED_MODELS, encoder), progress)
        return [comparison.failure for comparison in comparisons if comparison.failure]


def compare_with_processor(
    exam: TrialExam, encoders: Mapping[str, Path], progress: Progress = silent
) -> Iterator[DeviceComparison]:
    """Train, save, load and score each model, from its encoder. One that fails does not stop the others."""
    for done, (name, encoder) in enumerate(encoders.items()):
        progress("Comparing this computer's device with its processor", done, len(encoders))
        try:
            with tempfile.TemporaryDirectory() as scratch:
                comparison = _compare(exam, name, Settings(encoder=str(encoder)), Path(scratch))
        except Exception as error:  # Any fault at all is what this check is for.
            comparison = DeviceComparison(name, error=f"{type(error).__name__}: {error}".splitlines()[0])
        yield comparison


def _compare(exam: TrialExam, name: str, settings: Settings, scratch: Path) -> DeviceComparison:
    device, processor = scratch / "device", scratch / "processor"
    on_device = _train_and_score(exam, name, settings, device)
    with patch.dict(os.environ, _ON_THE_PROCESSOR):
        on_processor = _train_and_score(exam, name, settings, processor)
        moved_to_processor = _confidences(Model.load(device / "model"), exam)
    moved_to_device = _confidences(Model.load(processor / "model"), exam)
    moved = np.abs([moved_to_processor - on_device, moved_to_device - on_processor])
    return DeviceComparison(name, float(moved.max()), float(np.abs(on_device - on_processor).mean()))


def _train_and_score(exam: TrialExam, name: str, settings: Settings, folder: Path) -> np.ndarray:
    if scorer_info(name).needs_adaptation:
        adapted = adapt(str(settings.encoder), exam.teaching, home=folder)
        settings = replace(settings, encoder=str(adapted.folder))
    model = Model.fit(exam.marked, name, settings=settings)
    model.save(folder / "model")
    return _confidences(model, exam)


def _confidences(model: Model, exam: TrialExam) -> np.ndarray:
    """The confidences in the responses that the model had to read: a marked one is matched without it."""
    unseen = exam.new[~exam.new["response"].isin([*exam.marked["response"], ""])]
    return model.predict(unseen)["confidence"].to_numpy()
