"""Looking at why responses got their scores, and agreeing or overruling."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from grading.common.cache import derived
from grading.evaluation import totals
from grading.language.normalising import tidy
from grading.language.symbols import normalise_keeping_symbols
from grading.policy.thresholds import MATCHED, UNMATCHED
from grading.store import models
from grading.store.database.transactions import reading
from grading.store.exams import Sitting
from grading.store.marks import Kind
from grading.values.predictions import Basis, Evidence
from grading.workflow.access.rights import Role, needs, open_to_all
from grading.workflow.marking import decisions, possible_scores
from grading.workflow.marking.decisions import Conflict
from grading.workflow.results.scores import Scores

CREDITED = "credited"
"""The status of what the machine scored above zero, whether or not a person has checked it since."""
REFUSED = "refused"
"""The same for what it gave less than full marks. A partial score has both, as it can be wrong either way."""


@dataclass(frozen=True)
class AuditProgress:
    """How far the audit has come, in distinct answers that the machine scored and that came with no mark."""

    answers: int
    checked: int
    overruled: int
    wrongly_credited: int
    wrongly_refused: int


@dataclass(frozen=True, kw_only=True)
class Filter:
    item_id: str | None = None
    status: str | None = None
    """A response's status, `CREDITED` or `REFUSED`."""
    confidence: tuple[float, float] = (0, 1)
    disagreement: bool = False
    """Whether to keep only the responses whose mark is not the model's suggestion."""
    examinee: str = ""
    """Part of an identifier. A whole one finds only its own examinee: "N1" does not bring "N10" with it."""
    text: str = ""


@open_to_all
@derived
def cards(scores: Scores, wanted: Filter) -> pd.DataFrame:
    """One row of `scores.rows` for each answer and outcome, with how many `examinees` share it.

    The least certain matches come first, be they zeros, partial scores or full marks, and the scheme's
    follow. Then comes what the machine left, and last what `counts` in nobody's total. Marks play no part in
    the order, so a decision does not shuffle the list.
    """
    rows = scores.rows
    facts = pd.DataFrame({"card": _card_numbers(scores), "matched": rows["machine_status"] == MATCHED})
    facts["examinees"] = np.bincount(facts["card"])[facts["card"]]
    facts["counts"] = np.bincount(facts["card"], _counts(scores))[facts["card"]] > 0
    is_inferred = rows["basis"].isin([Basis.SCHEME, Basis.MARKED_ALIKE])
    is_certain = facts["matched"] & (rows["confidence"] >= 1) & ~is_inferred
    facts["group"] = (~facts["matched"]).astype(int) + 2 * is_certain
    facts["within"] = rows["confidence"].where(facts["matched"], -rows["confidence"])
    listed = facts[_passes(scores, wanted)].drop_duplicates("card")
    listed = listed.sort_values(["counts", "group", "within"], ascending=[False, True, True], kind="stable")
    return rows.loc[listed.index].join(listed[["card", "examinees", "counts"]]).reset_index(drop=True)


@derived
def _card_numbers(scores: Scores) -> np.ndarray:
    return scores.rows.groupby(["answer_id", "status", "score"], dropna=False, sort=False).ngroup().to_numpy()


@derived
def _counts(scores: Scores) -> pd.Series:
    rows, standard = scores.rows, scores.sitting.standard
    highest = rows.groupby("item_id")["score"].max().dropna()
    items = standard.items(list(rows["item_id"].unique()), {item: [score] for item, score in highest.items()})
    return totals.with_counts(rows, items, standard.attempt)["counts"]


@open_to_all
def is_listed(scores: Scores, wanted: Filter, response_id: int) -> bool:
    return bool(_holds(scores, cards(scores, wanted), response_id).any())


def _holds(scores: Scores, listed: pd.DataFrame, response_id: int | None) -> pd.Series:
    return listed["card"].isin(_card_numbers(scores)[scores.rows["response_id"] == response_id])


@open_to_all
def position_of(scores: Scores, listed: pd.DataFrame, response_id: int | None) -> int:
    """The place in `listed` of the card that holds this response, else of the first that nobody has marked."""
    holds = _holds(scores, listed, response_id)
    return int((holds if holds.any() else listed["mark"].isna()).argmax())


@open_to_all
@derived
def progress(scores: Scores) -> AuditProgress:
    rows = scores.rows
    scored = (rows["machine_status"] == MATCHED) & rows["uploaded_mark"].isna()
    checked = scored & rows["mark"].notna()
    excess = (rows["suggested_score"] - rows["mark"]).where(checked, 0)
    counted = (scored, checked, excess != 0, excess > 0, excess < 0)
    return AuditProgress(*(rows["answer_id"][chosen].nunique() for chosen in counted))


@needs(Role.MARKER)
def evidence(scores: Scores, answer_id: int) -> Evidence:
    """The model's evidence. There is none for an answer that was scored without the model."""
    basis = scores.rows.loc[scores.rows["answer_id"] == answer_id, "basis"]
    if scores.model is None or basis.isin([Basis.SCHEME, Basis.MARKED_ALIKE, Basis.MARKED_EARLIER]).any():
        return Evidence()
    with reading() as db:
        return models.evidence(db, scores.model.id, int(answer_id))


@needs(Role.MARKER)
def give_mark(
    sitting: Sitting,
    answer_id: int,
    score: float,
    *,
    proposed: float | None,
    seen: int,
    who: str,
    why: str = "",
) -> Conflict | None:
    """Mark every response that gives this answer. `proposed` and `seen` are those of the card that was in view."""
    kind = Kind.MARK if proposed is None else Kind.AGREE if score == proposed else Kind.OVERRULE
    return decisions.decide(sitting, [answer_id], kind, score, who=who, why=why, seen=seen)


@open_to_all
def proposal(card: pd.Series) -> float | None:
    """The score that agreeing would confirm: the one it has, else a suggestion that nothing has stopped."""
    if pd.notna(card["score"]):
        return float(card["score"])
    is_stopped = card["guard"] or card["hold"] or pd.isna(card["suggested_score"])
    return None if is_stopped else float(card["suggested_score"])


def _full_marks(scores: Scores) -> pd.Series:
    with reading() as db:
        limits = possible_scores.limits(db, scores.sitting.exam_id)
    item_ids = scores.rows["item_id"]
    return item_ids.map({item_id: limits.full_marks(item_id) for item_id in item_ids.unique()})


def _passes(scores: Scores, wanted: Filter) -> pd.Series:
    rows = scores.rows
    keep = pd.Series(True, index=rows.index)
    if wanted.item_id is not None:
        keep &= rows["item_id"] == wanted.item_id
    if wanted.status == CREDITED:
        keep &= (rows["machine_status"] == MATCHED) & (rows["suggested_score"] > 0)
    elif wanted.status == REFUSED:
        keep &= (rows["machine_status"] == MATCHED) & (rows["suggested_score"] < _full_marks(scores))
    elif wanted.status == UNMATCHED:
        keep &= (rows["status"] == UNMATCHED) & _counts(scores)
    elif wanted.status is not None:
        keep &= rows["status"] == wanted.status
    if wanted.confidence != Filter().confidence:
        keep &= rows["confidence"].clip(lower=0).between(*wanted.confidence)
    if wanted.disagreement:
        keep &= (rows["mark"] - rows["suggested_score"]).abs() > 0
    if part := wanted.examinee.strip().casefold():
        identifiers = rows["examinee_id"].str.casefold()
        whole = identifiers == part
        keep &= whole if whole.any() else identifiers.str.contains(part, regex=False)
    if sought := normalise_keeping_symbols(wanted.text):
        containing = [text for text in rows["response"].unique() if _contains(text, sought)]
        keep &= rows["response"].isin(containing)
    return keep


def _contains(response: str, sought: str) -> bool:
    """Letter case counts only if a symbol is sought: "co" finds "CO" and "Co", and "CO" does not find "Co"."""
    text = normalise_keeping_symbols(response)
    if sought == sought.casefold():
        return sought in text.casefold()
    return sought in text or sought in tidy(response)
