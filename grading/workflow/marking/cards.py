"""What a marker is shown about an answer, and why it is put to them."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from grading.policy.thresholds import MATCHED
from grading.scheme.applied import OpenPhrase
from grading.scheme.segments import Segment
from grading.store.marks import Kind
from grading.workflow.access.rights import open_to_all
from grading.workflow.marking import conflicts
from grading.workflow.marking.desk import Desk
from grading.workflow.marking.suggestions import Advice
from grading.workflow.marking.tasks import Task
from grading.workflow.schemes import phrase_queue, phrases

BLIND = "Blind: give your own mark. Nothing else is shown, so that nothing sways you."
"""Every blind card says this, so none tells whether the machine or a colleague has scored it."""
NEAR = "Near the pass mark: a failing or near result rests on the machine's score for this."


@dataclass(frozen=True, eq=False)
class Card:
    """What a marker sees. It names no examinee, and on a blind task holds nothing that hints at a score."""

    task: Task
    why: str
    """Why it is in the Check queue; empty on a card for a first mark."""
    item_id: str
    question: str
    answers: pd.DataFrame
    """Each answer's `response` and number of `examinees`, by answer_id."""
    suggestion: float | None
    doubt: str
    """Why a guard keeps the suggestion off this card; empty if none does."""
    likely_points: list[str]
    """The scheme's wordings that an explanation probably earns its suggested score by."""
    notes: list[str]
    own_dispute: bool
    """Whether this person would be adjudicating between their own mark and another."""
    was_skipped: bool
    scheme: pd.DataFrame
    parts: dict[int, list[Segment]]
    """By answer_id, the response cut into the parts that the scheme finds. A blind card has none."""
    phrase: OpenPhrase | None
    """A phrase of the answer that can be decided in place of a mark. This answer is its first."""
    asks_phrase: bool
    """Whether deciding the phrase is the quicker way."""

    @property
    def answer_ids(self) -> list[int]:
        return self.answers.index.tolist()


@open_to_all
def card_for(desk: Desk, waiting: pd.DataFrame, answer_ids: Sequence[int], advice: Advice) -> Card | None:
    """The card for these answers; None unless they all still wait, for one task, and are of one item."""
    positions = waiting.index.get_indexer(pd.Index(answer_ids))
    if not len(positions) or positions.min() < 0 or len(set(positions)) < len(positions):
        return None
    answers, first = waiting.take(positions), answer_ids[0]
    (item_id, name), *others = set(zip(answers["item_id"], answers["task"], strict=True))
    task = Task(name)
    if others or (answer_ids[1:] and not task.offers_a_score):
        return None
    doubt = advice.doubt_about(answer_ids) if task == Task.MARK else ""
    suggestion = None if doubt else _suggestion(task, answers, advice)
    phrase = _phrase(desk, task, item_id, answer_ids)
    hides = task.is_blind or (task == Task.ADJUDICATE and desk.is_in_blind_check(first))
    shown = {} if hides else answers["response"].to_dict()
    is_disputed = task == Task.ADJUDICATE and first in desk.disputed
    return Card(
        task=task,
        why=_why(desk, task, first),
        item_id=item_id,
        question=desk.questions[item_id],
        answers=answers[["response", "examinees"]],
        suggestion=suggestion,
        doubt=doubt,
        likely_points=advice.likely_points(first) if suggestion and task == Task.MARK else [],
        notes=_history(desk, first) if task == Task.ADJUDICATE else _comments(desk, task, answer_ids),
        own_dispute=is_disputed and first in desk.mine.dropna(subset="score")["answer_id"].tolist(),
        was_skipped=task != Task.ADJUDICATE and first in desk.put_off(task),
        scheme=desk.scheme_of(item_id, is_blind=task.is_blind),
        parts={answer_id: desk.parts_of(item_id, response) for answer_id, response in shown.items()},
        phrase=phrase,
        asks_phrase=bool(phrase) and (task == Task.ADJUDICATE or first in desk.asked_phrases),
    )


def _suggestion(task: Task, answers: pd.DataFrame, advice: Advice) -> float | None:
    """The score that is offered for these answers, if it is the same for all of them."""
    if not task.offers_a_score:
        return None
    offered = advice.rows["suggestion"].reindex(answers.index) if task == Task.MARK else answers["machine"]
    score, *others = offered.unique()
    return None if others or pd.isna(score) else float(score)


def _why(desk: Desk, task: Task, answer_id: int) -> str:
    if task.is_blind or task == Task.NEAR:
        return BLIND if task.is_blind else NEAR
    critical = desk.critical_in(answer_id)
    if task != Task.ADJUDICATE:
        return critical and f'It may give "{critical}", which the scheme calls dangerous.'
    reasons = [f'Dangerous: the scheme calls "{critical}" dangerous.'] if critical else []
    if answer_id in desk.disputed:
        reasons.append("Disagreement: two markers gave it different scores.")
    if answer_id in desk.flagged:
        reasons.append("Flagged: a marker asked for an adjudicator.")
    return " ".join(reasons)


def _phrase(desk: Desk, task: Task, item_id: str, answer_ids: Sequence[int]) -> OpenPhrase | None:
    first = answer_ids[0]
    if task == Task.ADJUDICATE:
        return None if desk.critical_in(first) else desk.flagged_phrases.get(first)
    if task != Task.MARK or answer_ids[1:] or item_id not in desk.phrase_queues:
        return None
    phrase = desk.phrase_queues[item_id].first_in.get(first)
    return phrase and phrase_queue.shown_in(phrase, first)


def _comments(desk: Desk, task: Task, answer_ids: Sequence[int]) -> list[str]:
    if set(desk.comments["answer_id"]).isdisjoint(answer_ids):
        return []
    made = desk.comments[conflicts.by(desk.comments, desk.who)] if task.is_blind else desk.comments
    made = made[made["answer_id"].isin(answer_ids)].drop_duplicates("batch")
    to = {Kind.FEEDBACK.value: ", to the examinee"}
    return [f"{line.who}{to.get(str(line.kind), '')}: {line.why}" for line in made.itertuples()]


def _history(desk: Desk, answer_id: int) -> list[str]:
    """All that people have said of the answer, after its score now, unless the blind check must not see that."""
    made, rows = desk.made, desk.now.rows
    is_about = made["answer_id"] == answer_id
    if phrase := desk.flagged_phrases.get(answer_id):
        is_about |= made["answer_id"].isin(phrase.answer_ids) & (made["phrase"] == phrases.key_of(phrase))
    row = rows[rows["answer_id"] == answer_id].iloc[0]
    hidden = pd.isna(row["score"]) or (desk.is_in_blind_check(answer_id) and row["status"] == MATCHED)
    notes = [] if hidden else [f"It has {row['score']:g} now. {row['reason']}"]
    for line in made[is_about & (made["kind"] != Kind.SKIP)].itertuples():
        score = "" if pd.isna(line.score) else f" {line.score:g}"
        notes.append(f"{line.who}, {line.kind}{score}{f': {line.why}' if line.why else ''}")
    return notes
