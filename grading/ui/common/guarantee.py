"""A guarantee in words, for the Threshold and Results pages."""

from grading.policy.thresholds import Thresholds
from grading.workflow.policies import guarantees
from grading.workflow.policies.guarantees import GuaranteeTest, ModelRecord


def sentence(test: GuaranteeTest) -> str:
    promise = test.promise
    credited = (
        f", and at most {100 * promise.max_credited:g} wrongly credited" if promise.max_credited else ""
    )
    return f"{100 * promise.confidence:g}% sure of at most {100 * promise.max_error:g} wrong scores in 100{credited}"


def status(model: ModelRecord, rules: Thresholds) -> str:
    test = guarantees.guarantee(model, rules)
    if test:
        return f"Guaranteed: {sentence(test)}."
    last = guarantees.last_test(model)
    changed = last and last.outcome.threshold is not None
    return f"No guarantee{': it was tested with other thresholds or guards' if changed else ''}."
