"""Looking for weak spots: trying an answer, gaming a model, and finding suspect marks."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from grading.common.progress import Progress
from grading.evaluation import gaming
from grading.jobs import queue, resident
from grading.language.registry import language_for, lexicon_for
from grading.language.symbols import normalise_keeping_symbols
from grading.model.fitted import Model
from grading.model.references import gather_items
from grading.policy.thresholds import Thresholds, decide
from grading.store import exams, models
from grading.store.database.transactions import reading
from grading.store.models import ModelRecord
from grading.workflow.access.rights import Role, needs
from grading.workflow.models.training import gather
from grading.workflow.models.wording import reading_settings

_GAMING, _SUSPECTS = "gaming", "suspects"
SUSPECT_COLUMNS = ["sitting_id", "response_id", "item_id", "response", "mark", "priority", "why"]


@needs(Role.ADMINISTRATOR)
def try_answer(model: ModelRecord, rules: Thresholds, item_id: str, response: str) -> pd.Series:
    """The decided prediction for any text. Nothing is stored."""
    found = resident.call(f"{__name__}:predict", folder=str(model.path), item_id=item_id, response=response)
    row = pd.DataFrame([found]).assign(item_id=item_id, response=response)
    return decide(row, rules, model.info.measure).iloc[0]


def predict(folder: str, item_id: str, response: str) -> dict[str, Any]:
    asked = pd.DataFrame({"item_id": [item_id], "response": [response]})
    return _loaded(folder).predict(asked).to_dict("records")[0]


@lru_cache(maxsize=2)
def _loaded(folder: str) -> Model:
    return Model.load(folder)


@needs(Role.ADMINISTRATOR)
def gaming_report(model: ModelRecord, rules: Thresholds) -> pd.DataFrame | None:
    """How the gamed answers fare under these thresholds; None until `start_gaming` has run for the model."""
    with reading() as db:
        rows = models.report(db, model.id, _GAMING)
    return None if rows is None else gaming.judge(rows, rules)


@needs(Role.ADMINISTRATOR)
def start_gaming(model: ModelRecord) -> int:
    title = f"Trying to fool model {model.number}"
    return queue.submit(model.exam_id, title, f"{__name__}:try_gamed_answers", {"model_id": model.id})


def try_gamed_answers(scratch: Path, progress: Progress, *, model_id: int) -> queue.Finish:
    with reading() as db:
        model = Model.load(models.model(db, model_id).path)
    answers = gaming.gamed_answers(model.items)
    rows = answers.join(model.predict(answers, progress=progress).drop(columns="evidence"))
    return lambda db: models.save_report(db, model_id, _GAMING, rows)


@needs(Role.MARKER)
def suspect_marks(model: ModelRecord) -> pd.DataFrame | None:
    """The marks that may be wrong, most suspect first; None until the search for them has run."""
    with reading() as db:
        found, present = models.report(db, model.id, _SUSPECTS), exams.sittings(db, model.exam_id)
    return None if found is None else found[found["sitting_id"].isin([sitting.id for sitting in present])]


@needs(Role.ADMINISTRATOR)
def start_suspect_search(model: ModelRecord) -> int:
    title = "Looking for suspect marks"
    return queue.submit(model.exam_id, title, f"{__name__}:find_suspect_marks", {"model_id": model.id})


def find_suspect_marks(scratch: Path, progress: Progress, *, model_id: int) -> queue.Finish:
    from grading.evaluation.suspects import CONFIDENT, suspects  # Brings in scikit-learn.

    with reading() as db:
        record = models.model(db, model_id)
        data = gather(db, record.exam_id, hold_out=False)
        tested = models.held_out(db, model_id)[["response_id"]].merge(data.learn)
        tested = tested.merge(models.predictions(db, model_id), on="answer_id")
        settings = reading_settings(db, record.exam_id)
    items, found = gather_items(data.learn, data.key, language_for(settings)), []
    for done, item in enumerate(items):
        progress("Comparing the marks", done, len(items))
        found += [(item.item_id, *suspect) for suspect in suspects(item, lexicon_for(settings, item.item_id))]
    marked = data.learn.assign(text=data.learn["response"].map(normalise_keeping_symbols)).drop(columns="why")
    among_marks = pd.DataFrame(found, columns=["item_id", "text", "mark", "priority", "why"]).merge(marked)

    sure = tested["confidence"] >= max(CONFIDENT, record.info.default_threshold)
    disputed = tested[sure & (tested["suggested_score"] != tested["mark"]) & (tested["guard"] == "")]
    lead = f"Model {record.number}, which did not train on it, confidently gives"
    why = [f"{lead} {score:g}." for score in disputed["suggested_score"]]
    rows = pd.concat([among_marks, disputed.assign(priority=disputed["confidence"], why=why)])
    rows = rows.sort_values("priority", ascending=False, kind="stable")
    rows = rows.drop_duplicates(["sitting_id", "answer_id", "mark"])
    return lambda db: models.save_report(db, model_id, _SUSPECTS, rows[SUSPECT_COLUMNS])
