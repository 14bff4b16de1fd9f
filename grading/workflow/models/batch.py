"""Scoring and evaluating frames of responses, with no database: what the commands do with files."""

import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from grading.common.errors import UserError
from grading.common.progress import Progress, silent
from grading.common.quoting import quote, quote_some
from grading.evaluation.splits import held_out_examinees
from grading.files.reading.item_names import in_known_case, known_as
from grading.files.vocabulary import open_vocabularies
from grading.language.registry import SUPPORTED
from grading.language.vocabulary import Vocabulary, scored_answers, with_vocabulary
from grading.model.fitted import Model, has_seen
from grading.policy.thresholds import Thresholds, decide
from grading.scorers import scorer_info
from grading.training.encoders.catalogue import MULTILINGUAL, SUGGESTED
from grading.values.predictions import Evidence
from grading.values.settings import Settings

SCORE_COLUMNS = [
    "examinee_id",
    "item_id",
    "response",
    "status",
    "score",
    "reason",
    "suggested_score",
    "confidence",
    "nearest_response",
    "nearest_similarity",
]
OTHER_LANGUAGE = "other"
"""The code of a language that is not supported, for someone who does not name it."""


def language_code(given: str) -> str:
    """A code in its stored form: "de-CH" becomes "de". An empty one leaves the language to be detected."""
    if found := re.fullmatch(rf"(|{OTHER_LANGUAGE})|([a-z]{{2}})(?:[-_]\w+)?", given.strip().lower()):
        return found[2] or found[1]
    raise UserError(
        f"{quote(given)} is not a language code. Give {', '.join(SUPPORTED)}, "
        f"another language's two letters, or {OTHER_LANGUAGE}."
    )


def with_vocabulary_files(
    settings: Settings, files: Iterable[str | Path], marked: pd.DataFrame, key: pd.DataFrame | None = None
) -> Settings:
    """Give the settings those of the files' concepts that bear on the marked responses and the key."""
    return with_vocabulary(settings, Vocabulary(open_vocabularies(files)), scored_answers(marked, key))


def language_warning(settings: Settings) -> str | None:
    """What a model with these settings cannot do, if the exam or an item is in a language that is not supported."""
    items = [item_id for item_id, code in settings.item_languages if code not in SUPPORTED]
    if settings.language in SUPPORTED and not items:
        return None
    subject = f"Item{'s' if len(items) > 1 else ''} {quote_some(items)}" if items else "This exam"
    return (
        f"{subject} {'are' if len(items) > 1 else 'is'} not in English, German, French or Spanish. The guards "
        "cannot read negation in other languages, so only exact matches and vocabulary entries are scored there. "
        "Every other answer goes to a person."
    )


def encoder_warning(settings: Settings) -> str | None:
    """Advice for a model that reads another language with one of the suggested English encoders."""
    if settings.language == "en" or settings.encoder == MULTILINGUAL or settings.encoder not in SUGGESTED:
        return None
    return f"This exam is not in English, but its encoder is. The multilingual one is {MULTILINGUAL}."


def thresholds_for(name: str, threshold: float | None, *, guards: bool) -> Thresholds:
    return Thresholds(scorer_info(name).default_threshold if threshold is None else threshold, guards=guards)


def score(
    model: Model, responses: pd.DataFrame, thresholds: Thresholds, progress: Progress = silent
) -> pd.DataFrame:
    predictions = _predict(model, responses, progress)
    decided = decide(predictions, thresholds, scorer_info(model.name).measure)
    evidence = decided.loc[decided["item_id"].isin(model.schemes), "evidence"].map(Evidence.from_json)
    points, critical = (
        pd.Series(found, evidence.index, dtype="str").reindex(decided.index, fill_value="")
        for found in ([";".join(each.points) for each in evidence], [each.critical for each in evidence])
    )
    return decided[SCORE_COLUMNS].assign(points=points.where(decided["score"].notna(), ""), critical=critical)


def no_marks() -> pd.DataFrame:
    """An empty frame of marked responses, for an exam that has only its key or scheme."""
    return pd.DataFrame(columns=["examinee_id", "item_id", "response"], dtype="str").assign(
        score=float("nan")
    )


def predict_held_out(model: Model, held_out: pd.DataFrame, progress: Progress = silent) -> pd.DataFrame:
    """The frame that `grading.evaluation` takes, for the marked rows."""
    marked = held_out.dropna(subset="score")
    if marked.empty:
        raise UserError("The held-out responses have no marks to compare with. Add a score column.")
    return _predict(model, marked, progress).assign(mark=marked["score"].to_numpy())


def split(responses: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The marked rows to train on, and those of the last fifth of examinees."""
    marked = responses.dropna(subset="score")
    last = marked["examinee_id"].isin(held_out_examinees(marked))
    if not last.any():
        raise UserError(
            "Holding examinees out needs marked responses from two or more of them. Add more marks."
        )
    return marked[~last], marked[last]


def describe_split(model: Model, held_out: pd.DataFrame) -> str:
    """A figure from examinees that the model has seen must say so."""
    tested = held_out["examinee_id"].drop_duplicates()
    if shared := has_seen(model.examinees, tested).sum():
        return (
            f"by response: {shared:,} of the {len(tested):,} examinees tested are also in the training data"
        )
    return "by examinee"


def _predict(model: Model, responses: pd.DataFrame, progress: Progress) -> pd.DataFrame:
    asked = responses[["examinee_id", "item_id", "response"]].reset_index(drop=True)
    names = in_known_case(asked["item_id"].unique().tolist(), {*model.questions, *model.schemes}) | known_as(
        model.questions
    )
    as_trained = asked.assign(item_id=asked["item_id"].replace(names))
    return asked.join(model.predict(as_trained, progress=progress))
