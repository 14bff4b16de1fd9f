"""The registry of scorers. Importing it loads no machine-learning library."""

import os
import pkgutil
from dataclasses import dataclass
from typing import Literal

from grading.common.errors import UserError
from grading.scorers.protocol import Scorer
from grading.values.settings import BERT, ENCODER_VARIABLE, MINILM, Settings


@dataclass(frozen=True, kw_only=True)
class ScorerInfo:
    title: str
    description: str
    default_threshold: float
    measure: Literal["similarity", "confidence"]
    """What its threshold is compared with."""
    default_encoder: str | None
    class_path: str
    training: Literal["none", "contrastive", "classifier"] = "none"
    """Which loop fine-tunes its encoder."""
    training_cost: float = 1.0
    """How many examples that loop reads for each marked answer, counting any that are made up."""
    encoders: int = 1
    """How many encoders read each response."""
    options: tuple[Literal["recipe", "length_dependent"], ...] = ()
    """The settings that only this scorer reads."""
    calibrates: bool = False
    """Whether some examinees' answers are flagged as held back, for it to calibrate on and never learn from."""
    proves_itself: bool = False
    """Whether it holds back each score until the item's own marks bear it out. Guards then let more wordings pass."""
    learns_explanations: bool = False
    """Whether `grading.explanations` decides in its place on items that are answered in sentences."""
    takes_corpus: bool = False
    unadapted: str | None = None
    """For a scorer whose encoder must have read teaching material: the same scorer without that reading."""
    is_yardstick: bool = False
    """Whether it is only for comparing others with, and is never offered for real use."""

    @property
    def uses_seed(self) -> bool:
        return self.training != "none"

    def tunes_on_a_sample(self, settings: Settings) -> bool:
        """Whether its fine-tuning keeps to `tuning_sample.MOST_ANSWERS`."""
        return self.training == "contrastive" and not (
            "recipe" in self.options and settings.recipe == "paper"
        )

    @property
    def needs_adaptation(self) -> bool:
        return self.unadapted is not None

    @property
    def scorer_class(self) -> type[Scorer]:
        """The class is imported on first use, because that may bring in torch."""
        return pkgutil.resolve_name(self.class_path)


SCORERS: dict[str, ScorerInfo] = {
    "acta-plus": ScorerInfo(
        title="ACTA plus",
        description="ACTA that also allows for misspellings, has been taught near misses, "
        "and weighs right against wrong marked answers to say how sure it is.",
        default_threshold=0.8,
        measure="confidence",
        default_encoder=MINILM,
        class_path="grading.scorers.acta_plus:ActaPlus",
        training="contrastive",
        training_cost=1.2,
        encoders=2,
        calibrates=True,
        learns_explanations=True,
        takes_corpus=True,
    ),
    "acta": ScorerInfo(
        title="ACTA",
        description="Learns from your marks which answers count as the same, "
        "then gives each response the score of the closest marked answer.",
        default_threshold=0.95,
        measure="similarity",
        default_encoder=MINILM,
        class_path="grading.scorers.acta:Acta",
        training="contrastive",
        options=("recipe",),
        takes_corpus=True,
    ),
    "acta-untuned": ScorerInfo(
        title="Untuned ACTA",
        description="Gives each response the score of the marked answer closest in meaning, "
        "with no training, so it is ready in seconds but leaves more for people.",
        default_threshold=0.95,
        measure="similarity",
        default_encoder=MINILM,
        class_path="grading.scorers.acta:UntunedActa",
        takes_corpus=True,
    ),
    "desk": ScorerInfo(
        title="Marking desk",
        description="What the Marking page uses to score the rest of a new paper. It learns each item by itself, "
        "and scores only where the marks so far bear it out.",
        default_threshold=0.8,
        measure="confidence",
        default_encoder=MINILM,
        class_path="grading.marking.learnt_scorer:LearntScorer",
        proves_itself=True,
    ),
    "bert": ScorerInfo(
        title="BERT",
        description="A language model that reads the question with the response and gives each score a "
        "probability. It suits long answers and many marks; on short, repeated ones it leaves more for people.",
        default_threshold=0.9,
        measure="confidence",
        default_encoder=BERT,
        class_path="grading.scorers.classifier:Classifier",
        training="classifier",
    ),
    "dapt": ScorerInfo(
        title="DAPT",
        description="Domain-adaptive pre-training: BERT, after it has read your own teaching material. "
        "That may or may not help, so train BERT too and compare them.",
        default_threshold=0.9,
        measure="confidence",
        default_encoder=BERT,
        class_path="grading.scorers.classifier:Classifier",
        training="classifier",
        takes_corpus=True,
        unadapted="bert",
    ),
    "incite": ScorerInfo(
        title="INCITE-style",
        description="Like the INCITE exam scorer, it matches marked answers by spelling, "
        "allowing for your lexicon and small slips.",
        default_threshold=0.95,
        measure="similarity",
        default_encoder=None,
        class_path="grading.scorers.incite:Incite",
        options=("length_dependent",),
    ),
    "exact": ScorerInfo(
        title="Exact match",
        description="Scores only responses identical to a marked answer.",
        default_threshold=1.0,
        measure="similarity",
        default_encoder=None,
        class_path="grading.scorers.exact:Exact",
    ),
    "majority": ScorerInfo(
        title="Majority",
        description="Gives everyone the commonest mark. A yardstick for the others, never for real use.",
        default_threshold=0.0,
        measure="confidence",
        default_encoder=None,
        class_path="grading.scorers.majority:Majority",
        is_yardstick=True,
    ),
}
RECOMMENDED = "acta-plus"
LEARNT_AT_THE_DESK = "desk"
PLAIN_ENCODER = "acta-untuned"
"""The scorer that uses a sentence encoder as it is."""
PLAIN_CLASSIFIER = "bert"
"""The scorer that can use a classifier trained elsewhere."""


def scorer_info(name: str) -> ScorerInfo:
    if name not in SCORERS:
        raise UserError(f"There is no model called '{name}'. Choose one of: {', '.join(SCORERS)}.")
    return SCORERS[name]


def encoder_for(name: str, settings: Settings) -> str | None:
    """The hub name or folder that this scorer would start from; None if it uses no encoder."""
    default = scorer_info(name).default_encoder
    if default is None:
        return None
    return settings.encoder or (small_encoder() if default == MINILM else default)


def small_encoder() -> str:
    return os.environ.get(ENCODER_VARIABLE) or MINILM
