"""A fitted scorer with its references, guards and marking scheme."""

import hashlib
import json
import random
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from math import isnan
from pathlib import Path
from typing import Self, get_args

import numpy as np
import pandas as pd

from grading.common import paths
from grading.common.errors import UserError
from grading.common.progress import Progress, silent
from grading.files.corpus import read_corpus
from grading.files.reading.item_names import in_known_case
from grading.guards.registry import ItemGuards
from grading.language.lexicon import check_entries, own_or_shipped
from grading.language.registry import language_for, with_languages
from grading.model.explained_items import ExplainedItems, rubrics_of, with_judge
from grading.model.folder import FORMAT, FORMAT_VERSION, checksums, damaged, read_manifest, write_whole_folder
from grading.model.references import gather_items
from grading.scheme.rows import ItemScheme, item_schemes, whole_answers
from grading.scheme.scoring import SchemeScorer
from grading.scorers import PLAIN_CLASSIFIER, encoder_for, scorer_info
from grading.scorers.holds import BLANK_WAS_SCORED, NO_REFERENCES
from grading.scorers.per_item import PerItem
from grading.scorers.protocol import Scorer
from grading.scorers.tuning_sample import TUNED_ON_A_SAMPLE, needs_sampling
from grading.training.adaptation.record import adaptation_in
from grading.values.predictions import Basis, Prediction, as_frame
from grading.values.references import Item
from grading.values.settings import Recipe, Settings

EPOCHS = (1, 100)
PASSES = (1, 100)
LEARNING_RATES = (1e-7, 1e-2)
ERASED = "[erased]"
"""What stands for a response whose text has been erased. No model learns from it or scores it."""

_WAS_ERASED = "The text of this response has been erased."
_DEFAULTS = Settings()
_TEXTS_A_REPORT = 256


class Model:
    """A model is made by `fit`, `adopt` or `load`, and never changed afterwards."""

    def __init__(
        self,
        name: str,
        items: Sequence[Item],
        scorer: Scorer,
        examinees: Collection[str],
        schemes: Sequence[ItemScheme] = (),
    ) -> None:
        self.name = name
        self.items = tuple(items)
        self.questions = {item.item_id: item.question for item in items}
        self.examinees = frozenset(examinees)
        """Digests of the ids of those whose marks it learnt from."""
        self.settings = scorer.settings
        self._normalise = language_for(self.settings).normalise
        self._guards = PerItem(
            partial(ItemGuards, settings=self.settings, is_proved=scorer_info(name).proves_itself)
        )
        self.device = scorer.device
        self.full_credit = {item.item_id: item.full_credit for item in items}
        self._items = {item.item_id: item for item in items}
        # Files are read with each item's name on one line, which the first release's models may not have.
        self._items = {" ".join(item.item_id.split()): item for item in items} | self._items
        self._scorer = scorer
        self.schemes = {scheme.item_id: scheme for scheme in schemes}
        self.full_credit |= {scheme.item_id: scheme.full_marks for scheme in schemes}
        self._explained_items = ExplainedItems(items, schemes, scorer)
        self.notice = ""
        """What users should know about a judge that could not be had, or a sample that it was tuned on."""

    @classmethod
    def fit(
        cls,
        marked: pd.DataFrame,
        name: str,
        *,
        settings: Settings = _DEFAULTS,
        key: pd.DataFrame | None = None,
        progress: Progress = silent,
    ) -> Self:
        """Fit on the rows of `marked` and `key` that have a score. Both need item_id, response and score."""
        info = scorer_info(name)
        check_settings(settings, name)
        marked = _without_erased(marked)
        if key is not None:
            names = in_known_case(key["item_id"].unique().tolist(), marked["item_id"].unique().tolist())
            key = key.assign(item_id=key["item_id"].replace(names))
        schemes, every_row, key = item_schemes(key), key, whole_answers(key)
        items = gather_items(marked, key, language_for(settings))
        if not (items or schemes):
            raise UserError(
                "None of the responses has a mark, so there is nothing to learn from. "
                "Add a score column, or an answer key."
            )
        lexicon = own_or_shipped(settings.lexicon)
        written = gather_items(marked, every_row, language_for(settings)) if schemes else items
        settings = replace(
            with_languages(settings, written), encoder=encoder_for(name, settings), lexicon=lexicon
        )
        progress("Starting", 0, 0)
        settings = _adapted(settings, progress)
        rubrics = rubrics_of(items, schemes) if info.learns_explanations else {}
        settings, notice = (
            with_judge(settings, rubrics, progress) if rubrics else (replace(settings, judge=None), "")
        )
        if info.calibrates:
            items = _holding_back(items, marked, key, settings)
        scorer = info.scorer_class.fit(with_references(items), settings, progress)
        model = cls(name, items, scorer, _examinees_in(marked), schemes)
        is_sampled = info.tunes_on_a_sample(settings) and needs_sampling(items)
        model.notice = f"{notice} {TUNED_ON_A_SAMPLE * is_sampled}".strip()
        return model

    @classmethod
    def adopt(
        cls, folder: Path, marked: pd.DataFrame | None, *, key: pd.DataFrame | None, settings: Settings
    ) -> Self:
        """Take a classifier that was trained elsewhere, as it is. The marks give it its items and their scores."""
        from grading.scorers.classifier import Classifier  # Brings in torch.

        marked = None if marked is None else _without_erased(marked)
        items = gather_items(marked, whole_answers(key), language_for(settings))
        scorer = Classifier.adopt(folder, with_references(items), with_languages(settings, items))
        return cls(PLAIN_CLASSIFIER, items, scorer, _examinees_in(marked), item_schemes(key))

    def predict(self, responses: pd.DataFrame, *, progress: Progress = silent) -> pd.DataFrame:
        """The frame that `grading.values.predictions` describes, from item_id and response alone."""
        normalised = {response: self._normalise(response) for response in responses["response"].unique()}
        asked = pd.DataFrame({"item_id": responses["item_id"], "text": responses["response"].map(normalised)})
        total = len(asked.drop_duplicates())

        # A table for each item, because a table holds text far more tightly than Python's objects do.
        tables, rows, done = [as_frame([])], np.empty(len(asked), dtype=np.intp), 0
        for item_id, answers in asked.reset_index(drop=True).groupby("item_id", sort=False, dropna=False):
            item = self._items.get(item_id, Item(item_id))
            scheme = SchemeScorer(self.schemes[item_id], self.settings) if item_id in self.schemes else None
            marked = {reference.text for reference in item.references if reference.marks}
            found: dict[str, Prediction] = {}
            codes, texts = pd.factorize(answers["text"])
            for text, prediction in self._predict_item(item, texts.tolist()):
                if len(found) % _TEXTS_A_REPORT == 0:
                    progress("Scoring", done + len(found), total)
                found[text] = self._guarded(item, text, prediction)
                if scheme and text not in ("", ERASED):
                    found[text] = scheme.beside(found[text], text, is_marked=text in marked)
            tables.append(as_frame([found[text] for text in texts]))
            rows[answers.index] = done + codes
            done += len(texts)
        progress("Scoring", done, total)
        return pd.concat(tables).take(rows).set_axis(responses.index)

    def save(self, folder: str | Path) -> None:
        write_whole_folder(folder, self._write)

    @classmethod
    def load(cls, folder: str | Path, *, shown_as: str | None = None) -> Self:
        """`shown_as` is what messages call it, such as the file that it was unpacked from."""
        folder, where = Path(folder), shown_as or folder
        manifest = read_manifest(folder)
        if manifest is None and folder.parent == paths.home() / "models":
            raise damaged(folder, where, "model.json is missing or has changed")
        if manifest is None:
            raise UserError(
                f"{where} is not a model folder: its model.json is missing or damaged. "
                "Choose the folder that training wrote."
            )
        try:
            if manifest["format_version"] > FORMAT_VERSION:
                raise UserError(
                    f"The model in {where} was saved by a newer Second Marker. Update this one to use it."
                )
            info = scorer_info(manifest["name"])
            present = checksums(folder)
            for file, expected in manifest["files"].items():
                if present.get(file) != expected:
                    raise ValueError(f"{file} is missing or has changed")
            saved = json.loads((folder / "references.json").read_bytes())
            items = [Item.from_dict(fields) for fields in saved]
            scorer = info.scorer_class.load(
                folder / "scorer",
                with_references(items),
                Settings.from_dict(manifest["settings"]),
                manifest["device"],
            )
            schemes = [ItemScheme.from_dict(fields) for fields in manifest.get("schemes", ())]
            model = cls(manifest["name"], items, scorer, manifest["examinees"], schemes)
            model.notice = model._explained_items.keep_to_known_judges()
            return model
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise damaged(folder, where, str(error)) from error

    def _predict_item(self, item: Item, texts: Sequence[str]) -> Iterator[tuple[str, Prediction]]:
        if "" in texts:
            hold = BLANK_WAS_SCORED if any(item.blank_scores) else ""
            yield "", Prediction(0.0, 1.0, Basis.BLANK, "The response is blank.", hold)
        # Texts of like length go together, because an encoder wastes less on them.
        written = sorted(filter(None, texts), key=lambda text: (len(text), text))
        if item.references:
            predictions = self._explained_items.revise(item, written, self._scorer.predict(item, written))
            yield from zip(written, predictions, strict=True)
        else:
            yield from ((text, Prediction.none(NO_REFERENCES)) for text in written)

    def _guarded(self, item: Item, text: str, prediction: Prediction) -> Prediction:
        if text == ERASED:
            return Prediction.none(_WAS_ERASED)
        if prediction.basis in (Basis.IDENTICAL, Basis.BLANK) or isnan(prediction.suggested_score):
            return prediction
        found = self._guards(item).check(text, prediction.suggested_score)
        return prediction._replace(guard=found.guard, guard_reason=found.reason) if found else prediction

    def _write(self, folder: Path) -> None:
        (folder / "scorer").mkdir(parents=True)
        self._scorer.save(folder / "scorer")
        references = json.dumps(self.items, default=vars)
        (folder / "references.json").write_text(references, encoding="utf-8")
        manifest = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "name": self.name,
            "settings": asdict(self.settings),
            "device": self.device,
            "examinees": sorted(self.examinees),
            "schemes": [asdict(scheme) for scheme in self.schemes.values()],
            "files": checksums(folder),
        }
        (folder / "model.json").write_text(json.dumps(manifest, indent=2), encoding="utf-8")


def check_settings(settings: Settings, name: str) -> None:
    """Raise the UserError that `Model.fit` would, without starting work."""
    if settings.recipe not in get_args(Recipe):
        raise UserError(f"The recipe must be one of: {', '.join(get_args(Recipe))}.")
    if settings.epochs is not None and settings.epochs not in range(EPOCHS[0], EPOCHS[1] + 1):
        raise UserError(f"Epochs must be a whole number from {EPOCHS[0]} to {EPOCHS[1]}.")
    low, high = LEARNING_RATES
    if settings.learning_rate is not None and not low <= settings.learning_rate <= high:
        raise UserError(f"The learning rate must be from {low:.7f} to {high:g}.")
    if settings.passes not in range(PASSES[0], PASSES[1] + 1):
        raise UserError(
            f"Passes over the teaching material must be a whole number from {PASSES[0]} to {PASSES[1]}."
        )
    check_entries(settings.lexicon or (), language_for(settings))
    info, encoder = scorer_info(name), encoder_for(name, settings)
    if settings.corpus and not info.takes_corpus:
        raise UserError(f"{info.title} reads no teaching material. Leave it out, or choose DAPT.")
    if info.needs_adaptation and not (settings.corpus or adaptation_in(str(encoder))):
        raise UserError(
            f"{info.title} needs teaching material to read first.",
            command_line_hint="Give it with --corpus FILE.",
        )


def examinee_digest(examinee_id: str) -> str:
    return hashlib.sha256(examinee_id.encode()).hexdigest()[:16]


def has_seen(digests: frozenset[str], examinee_ids: pd.Series) -> pd.Series:
    """Say which of these examinees are among a model's `examinees`."""
    return examinee_ids.isin([name for name in examinee_ids.unique() if examinee_digest(name) in digests])


def _adapted(settings: Settings, progress: Progress) -> Settings:
    """Exchange the corpus for an encoder that has read it."""
    if not settings.corpus:
        return settings
    documents = read_corpus([Path(file) for file in settings.corpus])
    from grading.training.adaptation.adapt import adapt  # Brings in torch.

    adaptation = adapt(str(settings.encoder), documents, passes=settings.passes, progress=progress)
    return replace(settings, encoder=str(adaptation.folder), corpus=())


def _holding_back(
    items: Sequence[Item], marked: pd.DataFrame, key: pd.DataFrame | None, settings: Settings
) -> list[Item]:
    """Flag the answers that only a seeded fifth of the examinees gave, unless an item needs them for a score."""
    names = sorted(marked.dropna(subset="score")["examinee_id"].unique())
    back = marked["examinee_id"].isin(random.Random(settings.seed).sample(names, len(names) // 5))
    learnt = {
        item.item_id: {reference.text for reference in item.references}
        for item in gather_items(marked[~back], key, language_for(settings))
    }

    def flagged(item: Item) -> Item:
        if item.has_few_marks:  # It cannot spare any, and the guards let no confidence score there.
            return item
        texts = learnt.get(item.item_id, set())
        scores = {r.score for r in item.references if r.text in texts and r.is_settled}
        references = (
            replace(r, held_back=r.text not in texts and r.score in scores) for r in item.references
        )
        return replace(item, references=tuple(references))

    return [flagged(item) for item in items]


def _examinees_in(marked: pd.DataFrame | None) -> set[str]:
    if marked is None or "examinee_id" not in marked:
        return set()
    return set(map(examinee_digest, marked.dropna(subset="score")["examinee_id"].unique()))


def _without_erased(marked: pd.DataFrame) -> pd.DataFrame:
    return marked[marked["response"] != ERASED]


def with_references(items: Sequence[Item]) -> list[Item]:
    return [item for item in items if item.references]
