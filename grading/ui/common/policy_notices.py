"""What several pages say of a policy: its guarantee, and sittings that it has not seen or was not set on."""

import streamlit as st

from grading.policy.thresholds import Thresholds
from grading.ui.common import controls, text
from grading.workflow.models import newer_guards, training
from grading.workflow.policies import guarantees
from grading.workflow.policies.guarantees import GuaranteeTest, ModelRecord
from grading.workflow.results.scores import Scores


def offer_scoring(scores: Scores, *, busy: bool) -> None:
    """Offers to score the responses that came after the model was trained, unless a job is at work."""
    if busy or not (scores.model and scores.awaiting_model):
        return
    with controls.notice_row(
        "info", f"The model has not yet seen {text.count(scores.awaiting_model, 'response')} here."
    ):
        if st.button("Score them"):
            training.start_scoring(scores.model)
            st.rerun()


def offer_leaving_preview(scores: Scores) -> None:
    """A link can ask for a draft's scores in a sitting that has a policy, whose scores are the ones that count."""
    if scores.model and not scores.policy and scores.sitting.policy_id:
        with controls.notice_row(
            "warning",
            f"This is a preview of model {scores.model.number}. Only the policy's scores count.",
        ):
            if st.button("Show the policy's scores"):
                st.query_params.pop("preview", None)
                st.rerun()


def warn_of_drift(scores: Scores) -> None:
    if signs := guarantees.drift_in(scores):
        text.notice(
            "warning",
            "This sitting looks unlike the examinees that its policy was set on, so their figures and any "
            f"guarantee may not hold. Audit more than usual. {' '.join(signs[:4])}",
        )


def guards_in_words(model: ModelRecord) -> str:
    version = model.settings.guards_version
    if version == 1:
        return "Version 1 of the guards checks only credit, so a right answer in unfamiliar words can get 0."
    return (
        f"Version {version} of the guards sends a response to a human when it differs from the credited answers "
        "in a way that could matter, or when nothing shows that it deserves a low score."
    )


def promise_in_words(test: GuaranteeTest) -> str:
    promise = test.promise
    limits = {"credited": promise.max_credited, "refused": promise.max_refused}
    separate = "".join(f", and at most {100 * most:g} wrongly {way}" for way, most in limits.items() if most)
    return f"{100 * promise.confidence:g}% sure of at most {100 * promise.max_error:g} wrong scores in 100{separate}"


def guarantee_status(model: ModelRecord, rules: Thresholds) -> str:
    test = guarantees.guarantee(model, rules)
    if test:
        return f"Guaranteed: {promise_in_words(test)}."
    last = guarantees.last_test(model)
    changed = last and last.outcome.threshold is not None
    return f"No guarantee{': it was tested with other thresholds or guards' if changed else ''}."


def offer_newer_guards(model: ModelRecord) -> None:
    """Offers a model that has older guards the newest, unless it has been given them already."""
    if not newer_guards.has_older_guards(model) or newer_guards.successor(model):
        return
    weakness = guards_in_words(model)
    if not newer_guards.can_be_trained_again(model):
        text.notice("info", f"{weakness} {newer_guards.LOAD_AGAIN}")
        return
    with (
        controls.notice_row("info", weakness),
        st.popover("Use the newer guards", key=controls.fresh_key(f"guards-{model.id}")),
        text.errors_shown(),
    ):
        st.write(
            "The newer guards read text differently, so this **trains a new model** with the same settings and "
            "marks. This one stays as it is, with its policies, guarantee and releases. The guarantee does not "
            "carry over. No score changes until you have seen a preview and applied it."
        )
        if download := newer_guards.download_notice(model):
            text.quiet(download)
        if st.button("Train the new model", f"renew-{model.id}", type="primary"):
            newer_guards.start(model)
            controls.reset(f"guards-{model.id}")
            st.rerun()
