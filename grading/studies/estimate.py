"""How long a study will take on this computer. Imports no torch."""

from dataclasses import replace

from grading.model.estimate import seconds_to_train, shape_of
from grading.studies.design import Marks, runs_of
from grading.studies.plan import ADAPTED, SCORER_OF, StudyPlan, info
from grading.values.speed import Speed

_ANSWER = ["item_id", "response"]
_SECONDS_A_RUN = 0.5
_SECONDS_A_RESPONSE = 5e-4
"""This is the cost apart from the encoder: matching by spelling, the rules and the tables."""


def seconds_for(plan: StudyPlan, marks: Marks, speed: Speed, corpus_words: int) -> float | None:
    """The time with no run stored, apart from downloads; None for an encoder of unknown size."""
    runs = [run for run in runs_of(plan, marks) if run.seed == plan.seeds[0]]
    warm, nothing, seconds = replace(speed, startup_seconds=0), marks.rows.iloc[:0], speed.startup_seconds
    for model in plan.models:
        own = [run for run in runs if run.model == model]
        repeats = [1 if run.fold else len(plan.seeds) for run in own]
        seconds += sum(
            times * (_SECONDS_A_RUN + _SECONDS_A_RESPONSE * (len(run.learn) + len(run.test)))
            for run, times in zip(own, repeats, strict=True)
        )
        if (encoder := plan.encoder(model)) is None:
            continue
        if (shape := shape_of(encoder)) is None:
            return None
        common = (warm, SCORER_OF[model], plan.settings, shape)
        if model in ADAPTED:
            seconds += seconds_to_train(*common, learn=nothing, to_score=nothing, corpus_words=corpus_words)
        seconds += seconds_to_train(*common, learn=nothing, to_score=marks.rows.drop_duplicates(_ANSWER))
        if not info(model).uses_seed:
            continue
        for run, times in zip(own, repeats, strict=True):
            learn, tested = marks.rows.loc[run.learn], marks.rows.loc[run.test]
            to_score = tested.drop_duplicates(_ANSWER)
            seconds += times * seconds_to_train(*common, learn=learn, to_score=to_score, shared=True)
    return seconds
