"""What a study is to try, and the three presets."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Self

from grading.common.errors import UserError
from grading.model.fitted import check_settings
from grading.policy.thresholds import Thresholds
from grading.scorers import SCORERS, ScorerInfo, encoder_for
from grading.values.settings import Settings

CONTROL = "control"
"""The control is DAPT, adapted on as many tokens of unrelated text."""
SCORER_OF = {name: name for name in SCORERS} | {CONTROL: "dapt"}
MODELS = {name: info.title for name, info in SCORERS.items()} | {CONTROL: "Control"}
ADAPTED = tuple(model for model, scorer in SCORER_OF.items() if SCORERS[scorer].needs_adaptation)
THRESHOLDS = (0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.98)
MOST_SEEDS = 100


class Unit(StrEnum):
    EXAMINEES = "examinees"
    PERCENT = "percent"
    PER_CLASS = "per-class"

    @property
    def words(self) -> str:
        return _UNIT_WORDS[self]


_UNIT_WORDS = {
    Unit.EXAMINEES: "examinees",
    Unit.PERCENT: "per cent of the training examinees",
    Unit.PER_CLASS: "right and as many wrong responses an item, at most",
}


class Split(StrEnum):
    EXAMINEE = "examinee"
    RESPONSE = "response"


@dataclass(frozen=True, kw_only=True)
class StudyPlan:
    models: tuple[str, ...]
    sizes: tuple[int, ...]
    unit: Unit = Unit.EXAMINEES
    split: Split = Split.EXAMINEE
    seeds: tuple[int, ...] = (0,)
    thresholds: tuple[float, ...] = THRESHOLDS
    folds: int = 0
    """The number of folds for cross-validation by examinee, beside the sizes; 0 for none."""
    error_rate: float = 0.01
    """The error rate at which the models' coverage is compared."""
    settings: Settings = field(default_factory=Settings)
    """All models share these, but only the adapted ones read the corpus, and each run has its own seed."""
    control: tuple[str, ...] = ()
    """Files of unrelated text."""

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        """The inverse of `dataclasses.asdict`, after a trip through JSON."""
        values: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()}
        values["unit"], values["split"] = Unit(fields["unit"]), Split(fields["split"])
        values["settings"] = Settings.from_dict(fields["settings"])
        return cls(**values)

    def encoder(self, model: str) -> str | None:
        """The encoder that this model starts from, before any adaptation."""
        return encoder_for(SCORER_OF[model], self.settings)

    def check(self) -> None:
        if not self.models or set(self.models) - set(MODELS):
            raise UserError(f"Choose one or more of these models: {', '.join(MODELS)}.")
        if not self.sizes or min(self.sizes) < 1 or (self.unit == Unit.PERCENT and max(self.sizes) > 100):
            raise UserError("Give one or more training sizes: whole numbers from 1, and per cents up to 100.")
        if not 1 <= len(self.seeds) <= MOST_SEEDS or min(self.seeds) < 0:
            raise UserError(f"Use from 1 to {MOST_SEEDS} seeds, none of them negative.")
        if not self.thresholds:
            raise UserError("Give one or more thresholds, from 0 to 1.")
        for threshold in self.thresholds:
            Thresholds(threshold)
        if self.folds < 0 or self.folds == 1:
            raise UserError("Cross-validation needs two or more folds. Use 0 for none.")
        if not 0 <= self.error_rate < 1:
            raise UserError("The error rate must be a share from 0 to below 1, such as 0.01.")
        if CONTROL in self.models and not (self.control and self.settings.corpus):
            raise UserError(
                "The control needs the teaching material, and at least as much text on another subject. "
                "Add both.",
                command_line_hint="Give --corpus FILE and --control FILE.",
            )
        for model in self.models:
            if model in ADAPTED and not self.settings.corpus:
                message = f"{MODELS[model]} needs teaching material. Add some."
                raise UserError(message, command_line_hint="Give --corpus FILE.")
            corpus = self.settings.corpus if model in ADAPTED else ()
            check_settings(replace(self.settings, corpus=corpus), SCORER_OF[model])


def info(model: str) -> ScorerInfo:
    return SCORERS[SCORER_OF[model]]


def numbers_in(text: str, what: str, kind: type[int] | type[float]) -> tuple[Any, ...]:
    """The numbers in a list with commas, ascending and without repeats."""
    try:
        return tuple(sorted({kind(part) for part in text.replace(",", " ").split()}))
    except ValueError as error:
        example = "whole numbers, such as 20,40,60" if kind is int else "numbers, such as 0.9,0.95"
        raise UserError(f"The {what} must be a list of {example}.") from error


@dataclass(frozen=True)
class Preset:
    title: str
    description: str
    plan: StudyPlan

    def fitted(self, examinees: int) -> StudyPlan:
        """The plan, with sizes that an exam of this many training examinees can fill."""
        if self.plan.unit != Unit.EXAMINEES:
            return self.plan
        return replace(self.plan, sizes=tuple(sorted({min(size, examinees) for size in self.plan.sizes})))


PRESETS = {
    "quick": Preset(
        "Quick",
        "Three models on a quarter, a half and all of the marks: which to use, and whether more marking would help.",
        StudyPlan(models=("incite", "acta-untuned", "acta-plus"), sizes=(25, 50, 100), unit=Unit.PERCENT),
    ),
    "acta": Preset(
        "ACTA paper",
        "The four models of Suen and others, trained on the earliest examinees, with five-fold cross-validation.",
        StudyPlan(
            models=("majority", "incite", "acta-untuned", "acta"), sizes=(20, 40, 60, 80, 120, 142), folds=5
        ),
    ),
    "dapt": Preset(
        "DAPT paper",
        "BERT with and without reading your teaching material, as in Lade and others: 26 sizes and 10 seeds.",
        StudyPlan(
            models=("bert", "dapt"),
            # The paper gives the number of sizes and the two ends, but no list.
            sizes=(*range(10, 101, 10), *range(120, 301, 20), *range(330, 451, 30), 470),
            unit=Unit.PER_CLASS,
            split=Split.RESPONSE,
            seeds=tuple(range(10)),
        ),
    ),
}
