"""The one thing to do next in an exam."""

from enum import Enum

from grading.policy.thresholds import MATCHED, UNMATCHED
from grading.store import exams, history, marks, models, policies, releases, schemes
from grading.store.database.transactions import reading
from grading.store.exams import Exam, Sitting
from grading.workflow.access import people, rights
from grading.workflow.access.rights import Role, needs
from grading.workflow.exams import background_jobs, step_memory
from grading.workflow.marking import blind_check
from grading.workflow.marking.desk import Desk, open_desk
from grading.workflow.marking.tasks import Task
from grading.workflow.results import scores, standings
from grading.workflow.results.releases import Rule, is_unchanged, obstacles


class NextStep(Enum):
    UPLOAD = "Upload responses"
    ADD_SCHEME = "Add the marking scheme"
    TRAIN = "Train a model"
    WAIT = "Wait for the model"
    CHOOSE_THRESHOLD = "Choose a threshold"
    APPLY_POLICY = "Score the new responses"
    AUDIT = "Audit the scores"
    ADD_MARKS = "Start marking"
    MARK = "Mark what is left"
    MARK_SAMPLE = "Mark the blind sample"
    UPLOAD_MORE = "Add the responses to be scored"
    SET_PASS_MARK = "Set the pass mark"
    CHECK = "Check before the release"
    RELEASE = "Release the results"
    SEE_RELEASE = "See the released results"
    NOTHING = "Nothing waits for you"
    """Only a marker has nothing to do."""


@needs(Role.MARKER)
def next_step(exam: Exam, sitting: Sitting | None = None) -> tuple[NextStep, int | None]:
    """This person's step in `sitting`, or else in the newest, and that sitting's id."""
    who, administers = people.marker_name(), rights.administers(exam.id)
    is_busy = background_jobs.is_model_at_work(exam.id)
    with reading() as db:
        held = exams.sittings(db, exam.id)
        if not held:
            return NextStep.UPLOAD if administers else NextStep.NOTHING, None
        chosen = next((each for each in held if sitting and each.id == sitting.id), held[-1])
        # The models and policies by which the machine takes over from markers serve one sitting, and do not count.
        has_model = any(not model.info.proves_itself for model in models.models(db, exam.id))
        has_policy = any(not each.is_takeover for each in policies.policies(db, exam.id))
        policy = policies.policy(db, exam.id, chosen.policy_id)
        predicted = policy and models.count_predictions(db, policy.model.id)
        as_of = (history.moment(db, exam.id), chosen, is_busy, has_model, has_policy, predicted)

    def work_out() -> NextStep:
        desk = open_desk(chosen, who)
        if not administers:
            return _marking_step(desk) or NextStep.NOTHING
        return _step(desk, has_model=has_model, has_policy=has_policy, is_busy=is_busy)

    # The list of steps is part of the key, so a step that another version of Second Marker kept is not used.
    name = step_memory.recall((chosen.id, who, administers), (as_of, list(NextStep)), lambda: work_out().name)
    return NextStep[name], chosen.id


def _step(desk: Desk, *, has_model: bool, has_policy: bool, is_busy: bool) -> NextStep:
    now = desk.now
    with reading() as db:
        made = releases.releases(db, now.sitting.id)
        if made and is_unchanged(standings.frozen(db, now.sitting, made[0]), now):
            return NextStep.SEE_RELEASE
        _, uploaded_marks = exams.count_responses(db, now.sitting.exam_id)
        given = {score for each in marks.given_scores(db, now.sitting.exam_id).values() for score in each}
        has_scheme = not schemes.rows(db, now.sitting.exam_id).empty
    # A system's exact matching leaves credit alone, from which a model cannot learn what is wrong.
    can_teach = len(given) > 1
    has_scheme_or_marks = has_scheme or can_teach or (bool(given) and not uploaded_marks)
    if len(desk.for_sample):
        return NextStep.MARK_SAMPLE
    counting = now.rows[now.rows["counts"]]
    waiting = counting[counting["status"] == UNMATCHED]
    is_untouched = desk.made.empty and not made
    if is_untouched and len(waiting) and not (has_scheme_or_marks or has_model or is_busy):
        return NextStep.ADD_SCHEME
    # Marks that were only uploaded, with no pass mark, are there for a model to learn from.
    is_for_teaching = is_untouched and now.standard.pass_mark is None and not has_policy
    if now.policy is None and (len(waiting) or is_for_teaching):
        if has_policy:
            return NextStep.APPLY_POLICY
        if has_model:
            return NextStep.CHOOSE_THRESHOLD
        if is_busy or (uploaded_marks and can_teach and is_untouched):
            return NextStep.WAIT if is_busy else NextStep.TRAIN
    if (waiting["hold"] == scores.NOT_SCORED_YET).any():
        return NextStep.WAIT if is_busy else NextStep.APPLY_POLICY
    if (
        now.policy
        and is_untouched
        and (counting["status"] == MATCHED).any()
        and now.standard.pass_mark is None
    ):
        return NextStep.AUDIT
    if (
        is_untouched
        and has_policy
        and now.standard.pass_mark is None
        and (now.rows["status"] == scores.MARKED).all()
    ):
        return NextStep.UPLOAD_MORE
    step = _marking_step(desk)
    # The pass mark decides which scores need checking, so with it first there is one visit to the Check queue.
    if step in (None, NextStep.CHECK) and any(each.rule is Rule.PASS_MARK for each in obstacles(now)):
        return NextStep.SET_PASS_MARK
    return step or NextStep.RELEASE


def _marking_step(desk: Desk) -> NextStep | None:
    if len(desk.for_sample):
        return NextStep.MARK_SAMPLE
    if len(desk.waiting(Task.MARK)):
        return NextStep.MARK if desk.now.rows["score"].notna().any() else NextStep.ADD_MARKS
    checks = [Task.ADJUDICATE, Task.NEAR, Task.SECOND]
    if blind_check.holds_up_release(desk.now):
        checks.append(Task.BLIND_CHECK)
    return NextStep.CHECK if any(len(desk.waiting(task)) for task in checks) else None
