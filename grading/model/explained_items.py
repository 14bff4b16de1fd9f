"""A model's suggestions for items that are answered in sentences.

Nothing is saved for them. They follow from the model's references and scheme, so an erased answer leaves no trace.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from grading.common.errors import UserError
from grading.common.progress import Progress
from grading.explanations.rubric import Rubric, rubric_for
from grading.scheme.rows import ItemScheme, Wording
from grading.scorers.per_item import PerItem
from grading.training.encoders.download import fetch, local_folder
from grading.training.judge_choice import can_read, chosen_judge
from grading.values.judge import ENTAILMENT, JUDGE_VARIABLE, NO_JUDGE, Judge
from grading.values.predictions import Basis, Prediction, percent
from grading.values.references import Item
from grading.values.settings import Settings

MANY_ANSWERS = 50
"""With this many marked answers, a plain key adds little, and the fine-tuned encoder decides."""
JUDGE_MISSING = "The language model that this model reads explanations with is not on this computer."
_CHUNK = 256


def rubrics_of(items: Sequence[Item], schemes: Sequence[ItemScheme]) -> dict[str, Rubric]:
    """Find the items that ask for an explanation. An item with no marks is left out: the learner needs some."""
    by_item, found = {scheme.item_id: scheme for scheme in schemes}, {}
    for item in items:
        marked = {r.text: r.examinees for r in item.references if r.marks and r.is_settled}
        scheme = by_item.get(item.item_id)
        if scheme and scheme.points:
            found[item.item_id] = rubric_for(scheme.wordings, scheme.full_marks, marked)
        elif 0 < len(marked) < MANY_ANSWERS:
            rows = [Wording(r.response, r.score) for r in item.references if r.key_scores and r.is_settled]
            found[item.item_id] = rubric_for(rows, item.full_credit, marked)
    return {item_id: rubric for item_id, rubric in found.items() if rubric}


def with_judge(settings: Settings, rubrics: Mapping[str, Rubric], progress: Progress) -> tuple[Settings, str]:
    """Settle the judge and download it. If the usual one cannot be had, do without and give a notice."""
    name = settings.judge or chosen_judge()
    if not any(_judge_can_read(name, settings, *each) for each in rubrics.items()):
        return replace(settings, judge=NO_JUDGE), ""
    try:
        folder = fetch(name, progress)
    except UserError as error:
        if name != ENTAILMENT:
            raise
        notice = f"Explanations are read without the entailment model. {error}"
        return replace(settings, judge=NO_JUDGE), notice
    return replace(settings, judge=str(folder.resolve()) if Path(name).expanduser().is_dir() else name), ""


class ExplainedItems:
    """Revises a scorer's predictions on the items that have a rubric, and passes the others through."""

    def __init__(self, items: Sequence[Item], schemes: Sequence[ItemScheme], scorer: Any) -> None:
        """`scorer` must have an `embed` method unless its `settings.judge` is None."""
        self._scorer, self._settings = scorer, scorer.settings
        self._rubrics = rubrics_of(items, schemes) if self._settings.judge else {}
        self._learner = PerItem(self._new_learner)
        self._is_missing = False

    def keep_to_known_judges(self) -> str:
        """Give a notice if a loaded model's judge is not here. Its new explanations are then held for a person.

        A model's file could name any judge. So none is downloaded, and a folder is read only if staff chose it.
        """
        name = self._settings.judge
        if not self._rubrics or name == NO_JUDGE:
            return ""
        folder = local_folder(name)
        is_allowed = not Path(name).expanduser().is_dir() or folder == _resolved(local_folder(chosen_judge()))
        self._is_missing = folder is None or not is_allowed
        remedy = (
            f"It is {name}: get it with `second-marker fetch`, or, if it is a folder, name it in {JUDGE_VARIABLE}. "
            "Until then, new explanations go to a person."
        )
        return f"{JUDGE_MISSING} {remedy}" if self._is_missing else ""

    def revise(self, item: Item, texts: Sequence[str], own: Iterable[Prediction]) -> Iterator[Prediction]:
        """Replace the scorer's `own` predictions, except where a marked answer or the key says the same."""
        if item.item_id not in self._rubrics:
            yield from own
            return
        from grading.explanations.opinions import ask  # Brings in scikit-learn.

        learner, wordings = self._learner(item), self._rubrics[item.item_id].texts
        marks = {
            r.text: r.score for r in item.references if r.is_settled and (r.marks or r.text not in wordings)
        }
        wants_judge = _judge_can_read(self._settings.judge, self._settings, item.item_id, learner.rubric)
        is_judged = wants_judge and not self._is_missing
        count, pairs = sum(r.examinees for r in item.references), zip(texts, own, strict=True)
        opinions: dict[str, Any] = {}
        while chunk := dict(islice(pairs, _CHUNK)):
            new = [text for text, each in chunk.items() if _may_be_revised(each)]
            if new:
                if is_judged:
                    unjudged = [text for text in [*marks, *new] if text not in opinions]
                    opinions |= zip(unjudged, ask(self._judge, wordings, unjudged), strict=True)
                estimates = learner.estimate(new, marks, opinions if is_judged else None)
                chunk |= {
                    t: self._prediction(chunk[t], e, count) for t, e in zip(new, estimates, strict=True)
                }
            yield from chunk.values()

    def _prediction(self, own: Prediction, estimate: Any, marks: int) -> Prediction:
        hold = JUDGE_MISSING if self._is_missing else own.hold
        if own.basis == Basis.REWORDED:
            # People often mark near-copies of a sentence differently, so the marked one lends its score and no more.
            return own._replace(
                confidence=dict(estimate.probabilities).get(own.suggested_score, 0.0), hold=hold
            )
        reason = (
            f"It is {percent(estimate.confidence)} sure of {estimate.score:g}, from how closely it follows the "
            f"scheme, weighed by this item's {marks} mark{'s' * (marks != 1)}."
        )
        return own._replace(
            suggested_score=estimate.score,
            confidence=estimate.confidence,
            basis=Basis.EXPLANATION,
            reason=reason,
            hold=hold,
            evidence=replace(
                own.evidence, rival=None, probabilities=estimate.probabilities, likely=estimate.likely
            ),
        )

    def _new_learner(self, item: Item) -> Any:
        from grading.explanations.learner import ExplanationLearner  # Brings in scikit-learn.

        return ExplanationLearner(
            item.item_id, self._rubrics[item.item_id], self._scorer.embed, self._settings
        )

    @cached_property
    def _judge(self) -> Judge:
        from grading.training.judges import load_judge  # Brings in torch.

        return load_judge(fetch(self._settings.judge))


def _judge_can_read(judge: str, settings: Settings, item_id: str, rubric: Rubric) -> bool:
    return can_read(
        judge, dict(settings.item_languages).get(item_id, settings.language), rubric.points_needed
    )


def _may_be_revised(own: Prediction) -> bool:
    if own.basis == Basis.REWORDED:
        return not own.evidence.neighbours[0].in_key
    return own.basis in (Basis.BLEND, Basis.NEAREST)


def _resolved(folder: Path | None) -> Path | None:
    return folder and folder.resolve()
