"""Weighing thresholds on held-out examinees, and saving one as a policy."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from sqlalchemy import Connection

from grading.common.cache import Cache, derived
from grading.evaluation import comparison, tradeoff
from grading.policy.thresholds import Thresholds
from grading.reports.figures import counted
from grading.store import exams, history, models, policies
from grading.store.database.transactions import reading, writing
from grading.store.exams import Exam
from grading.store.history import Action
from grading.store.models import ModelRecord
from grading.store.policies import Policy
from grading.workflow.access import people
from grading.workflow.access.rights import Role, needs
from grading.workflow.exams import versions
from grading.workflow.models import fair_marks, training

_STOPS = np.arange(1001) / 1000
_TRIALS, _SHARED = Cache(12), Cache(1)


@dataclass(frozen=True, eq=False)
class Trial:
    """A model's predictions beside the marks of examinees that it did not train on."""

    tested: ModelRecord
    """The model that the figures describe: for a refitted one, the model that it came from."""
    rows: pd.DataFrame
    """A held-out frame, as `grading.evaluation.tradeoff` takes; empty when nobody could be held out."""
    has_other_guards: bool = False
    """Whether a refitted model has newer guards than the one that was tested."""
    marked_at_desk: int = 0
    """How many of the marks were not uploaded."""

    @cached_property
    def source(self) -> str:
        """Where the figures come from, to be shown beside them."""
        examinees = self.rows["examinee_id"].nunique()
        caveat = ". The refitted copy that scores has newer guards, so its errors may differ"
        return (
            f"{len(self.rows):,} marked responses from {counted(examinees, 'held-out examinee')}, "
            f"whom model {self.tested.number} did not train on"
            f"{' (as far as Second Marker can tell: it was trained elsewhere)' if self.tested.origin else ''}"
            f"{fair_marks.origin_in_words(self.marked_at_desk, len(self.rows))}"
            f"{caveat if self.has_other_guards else ''}"
        )

    def curve(self, rules: Thresholds, slider_of: ModelRecord | None = None) -> pd.DataFrame:
        """The trade-off at each stop of that model's slider, or of its own. `rules.overall` plays no part."""
        return self._curve(replace(rules, overall=1), _first_stop(slider_of or self.tested))

    @derived
    def _curve(self, rules: Thresholds, first_stop: int) -> pd.DataFrame:
        return tradeoff.curve(self.rows, _STOPS[first_stop:], rules)

    @derived
    def figures(self, thresholds: Thresholds) -> tradeoff.Figures:
        return tradeoff.figures(self.rows, thresholds)

    @derived
    def errors(self, thresholds: Thresholds) -> pd.DataFrame:
        return tradeoff.errors(self.rows, thresholds)

    @derived
    def at_equal_error(self, error_rate: float, *, guards: bool) -> pd.DataFrame:
        return comparison.at_equal_error(self.rows, error_rate, guards=guards)

    @derived
    def by_item(self, thresholds: Thresholds) -> pd.DataFrame:
        return tradeoff.by_item(self.rows, thresholds)

    @derived
    def stopped_by_guards(self, thresholds: Thresholds) -> pd.DataFrame:
        return tradeoff.stopped_by_guards(self.rows, thresholds)


def stops_for(model: ModelRecord) -> np.ndarray:
    """The thresholds at which the model's slider can stop."""
    return _STOPS[_first_stop(model) :]


def _first_stop(model: ModelRecord) -> int:
    """Under a half is never worth scoring on, but the majority baseline lives there."""
    return 500 if model.info.default_threshold >= 0.5 else 0


@needs(Role.ADMINISTRATOR)
def trial(model: ModelRecord, marks_of: ModelRecord | None = None) -> Trial:
    """`marks_of` is a comparable model whose held-out marks to use, so that both face the same truth."""
    with reading() as db:
        tested = models.model(db, model.refit_of_id) if model.refit_of_id else model
        marked = marks_of or tested
        differs = tested.settings.guards_version != model.settings.guards_version

        def read() -> Trial:
            predictions = models.predictions(db, tested.id, with_evidence=True, held_out_of=marked.id)
            rows = models.held_out(db, marked.id).merge(predictions, on="answer_id")
            uploaded = exams.uploaded_marks(db, model.exam_id)["response_id"] if len(rows) else []
            return Trial(tested, rows, differs, int((~rows["response_id"].isin(uploaded)).sum()))

        as_of = (tested, exams.revisions(db, model.exam_id), models.count_predictions(db, tested.id))
        return _TRIALS.get((tested.folder, marked.folder, differs), read, as_of=as_of)


@needs(Role.ADMINISTRATOR)
def shared_trials(chosen: Sequence[ModelRecord]) -> list[Trial]:
    """Trials on the responses held out from all these models, in one order and with the first's marks."""
    trials = tuple(trial(model, chosen[0]) for model in chosen)

    def read() -> list[Trial]:
        with reading() as db:
            shared = set.intersection(
                *(set(models.held_out(db, model.id)["response_id"]) for model in chosen)
            )
        return [
            Trial(t.tested, t.rows[t.rows["response_id"].isin(shared)].reset_index(drop=True)) for t in trials
        ]

    return list(_SHARED.get(trials, read)) if trials else []


@needs(Role.ADMINISTRATOR)
def comparable(tested: ModelRecord) -> list[ModelRecord]:
    """The other models that had the same responses held out."""
    with reading() as db:
        others = [model for model in models.models(db, tested.exam_id) if model.id != tested.id]
    return [m for m in others if m.held_out_digest and m.held_out_digest == tested.held_out_digest]


@needs(Role.ADMINISTRATOR)
def draft(model: ModelRecord) -> Thresholds:
    with reading() as db:
        return policies.draft(db, model)


@needs(Role.ADMINISTRATOR)
def save_draft(model: ModelRecord, thresholds: Thresholds) -> None:
    with writing() as db:
        policies.save_draft(db, model, thresholds)


@needs(Role.ADMINISTRATOR)
def set_by_item(model: ModelRecord, typed: Mapping[str, float], unguarded: frozenset[str]) -> str:
    """Save the items' thresholds in the draft. One that is out of range stays as it was, and the result says so."""
    bad = {item: value for item, value in typed.items() if not 0 <= value <= 1}
    with writing() as db:
        rules = policies.draft(db, model)
        by_item = {item: value for item, value in typed.items() if item not in bad}
        by_item |= {item: value for item, value in rules.by_item.items() if item in bad}
        policies.save_draft(db, model, replace(rules, by_item=by_item, unguarded=unguarded))
    named = ", ".join(f"{value:g} for {item}" for item, value in bad.items())
    return (
        named
        and f"Not saved: {named}. A threshold is from 0 to 1, so type it again. Any other change was saved."
    )


@needs(Role.ADMINISTRATOR)
def saved_policies(exam: Exam) -> list[Policy]:
    with reading() as db:
        return policies.policies(db, exam.id)


@needs(Role.ADMINISTRATOR)
def save_policy(
    model: ModelRecord,
    thresholds: Thresholds,
    sitting_ids: Collection[int],
    who: str,
    *,
    why: str = "",
    seen: int | None = None,
    is_draft: bool = False,
) -> Policy:
    """Saving the newest policy again, unchanged, only applies it.

    With `is_draft`, `thresholds` are the model's draft as a page showed it, and the draft must not have moved.
    """
    with writing() as db:
        if is_draft:
            refuse_if_draft_moved(db, model, thresholds)
        saved = policies.policies(db, model.exam_id)
        if not saved or (saved[0].model.id, saved[0].thresholds) != (model.id, thresholds):
            policies.add_policy(db, model, thresholds, who)
        policy = policies.policies(db, model.exam_id)[0]
        if why.strip():
            history.add(db, model.exam_id, who, Action.EXPLAIN, detail=policy.label, why=why.strip())
        _apply(db, policy, sitting_ids, seen)
    training.start_scoring(model)
    return policy


@needs(Role.ADMINISTRATOR)
def apply_policy(policy: Policy, sitting_ids: Collection[int], *, seen: int | None = None) -> None:
    with writing() as db:
        _apply(db, policy, sitting_ids, seen)
    training.start_scoring(policy.model)


def refuse_if_draft_moved(db: Connection, model: ModelRecord, shown: Thresholds) -> None:
    """Everyone shares a model's draft. It is not in the history, so its version is its value."""
    before, now = _settings_in(shown), _settings_in(policies.draft(db, model))
    changes = [
        f"{name} from {before.get(name, 'the usual')} to {now.get(name, 'the usual')}"
        for name in before | now
        if before.get(name) != now.get(name)
    ]
    if changes:
        raise versions.refusal(f"someone changed {', '.join(changes)}")


def _settings_in(rules: Thresholds) -> dict[str, str]:
    return (
        {"the threshold": f"{rules.overall:g}", "the guards": "on" if rules.guards else "off"}
        | {f"the threshold of {item}": f"{value:g}" for item, value in rules.by_item.items()}
        | {f"the guards of {item}": "off" for item in sorted(rules.unguarded)}
    )


def _apply(db: Connection, policy: Policy, sitting_ids: Collection[int], seen: int | None) -> None:
    for sitting in exams.sittings(db, policy.model.exam_id):
        if sitting.id not in sitting_ids or sitting.policy_id == policy.id:
            continue
        versions.refuse_if_changed(db, sitting.exam_id, seen, [Action.POLICY], sitting_id=sitting.id)
        history.add_for(db, sitting, people.marker_name(), Action.POLICY, detail=policy.label)
        policies.apply_policy(db, policy.id, sitting.id)
