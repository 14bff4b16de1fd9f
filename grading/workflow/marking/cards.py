"""What a marker is shown about an answer, and why it is put to them."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from grading.policy.thresholds import MATCHED
from grading.scheme.applied import OpenPhrase
from grading.scheme.segments import Segment
from grading.store.marks import COMMENTS, Kind
from grading.workflow.access.rights import open_to_all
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
    """The item's `schemes.rows`. A blind card lacks those that came of markers' decisions."""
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
    answers = waiting[waiting.index.isin(answer_ids)]
    if len(answers) != len(answer_ids) or len(answers[["item_id", "task"]].drop_duplicates()) != 1:
        return None
    answers, first = answers.loc[list(answer_ids)], answer_ids[0]
    item_id, task = answers["item_id"].iloc[0], Task(answers["task"].iloc[0])
    if answer_ids[1:] and not task.offers_a_score:
        return None
    offered = {Task.MARK: advice.rows["suggestion"].reindex(answer_ids), Task.NEAR: answers["machine"]}
    doubt = advice.doubt_about(answer_ids) if task == Task.MARK else ""
    suggested = offered[task].unique() if task in offered and not doubt else []
    suggestion = float(suggested[0]) if len(suggested) == 1 and pd.notna(suggested[0]) else None
    rows, phrase = desk.scheme_rows, _phrase(desk, task, item_id, answer_ids)
    hides = task.is_blind or (task == Task.ADJUDICATE and desk.is_in_blind_check(first))
    shown = {} if hides else answers["response"].to_dict()
    marked_by_me = desk.mine.loc[desk.mine["score"].notna(), "answer_id"].tolist()
    return Card(
        task=task,
        why=_why(desk, task, first),
        item_id=item_id,
        question=desk.now.items.set_index("item_id").loc[item_id, "question"],
        answers=answers[["response", "examinees"]],
        suggestion=suggestion,
        doubt=doubt,
        likely_points=advice.likely_points(first) if suggestion and task == Task.MARK else [],
        notes=_history(desk, first) if task == Task.ADJUDICATE else _comments(desk, task, answer_ids),
        own_dispute=task == Task.ADJUDICATE and first in desk.disputed and first in marked_by_me,
        was_skipped=task != Task.ADJUDICATE and first in desk.put_off(task),
        scheme=rows[(rows["item_id"] == item_id) & (rows["decision_id"].isna() | (not task.is_blind))],
        parts={answer_id: desk.parts_of(item_id, response) for answer_id, response in shown.items()},
        phrase=phrase,
        asks_phrase=bool(phrase) and (task == Task.ADJUDICATE or first in desk.asked_phrases),
    )


def _why(desk: Desk, task: Task, answer_id: int) -> str:
    if task.is_blind or task == Task.NEAR:
        return BLIND if task.is_blind else NEAR
    critical = desk.danger_in(answer_id)["critical"].head(1)
    if task != Task.ADJUDICATE:
        return "".join(f'It may give "{wording}", which the scheme calls dangerous.' for wording in critical)
    reasons = [f'Dangerous: the scheme calls "{wording}" dangerous.' for wording in critical]
    if answer_id in desk.disputed:
        reasons.append("Disagreement: two markers gave it different scores.")
    if answer_id in desk.flagged:
        reasons.append("Flagged: a marker asked for an adjudicator.")
    return " ".join(reasons)


def _phrase(desk: Desk, task: Task, item_id: str, answer_ids: Sequence[int]) -> OpenPhrase | None:
    first = answer_ids[0]
    if task == Task.ADJUDICATE:
        return None if len(desk.danger_in(first)) else desk.flagged_phrases.get(first)
    if task != Task.MARK or answer_ids[1:] or item_id not in desk.phrase_queues:
        return None
    phrase = desk.phrase_queues[item_id].first_in.get(first)
    return phrase and phrase_queue.shown_in(phrase, first)


def _comments(desk: Desk, task: Task, answer_ids: Sequence[int]) -> list[str]:
    made = desk.mine if task.is_blind else desk.made
    made = made[made["answer_id"].isin(answer_ids) & made["kind"].isin(COMMENTS)].drop_duplicates("batch")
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
