"""Which marks can test a model, and what the model must not learn if that test is to be fair.

What people choose to mark is a biased sample. Marks are fair when they were uploaded, when their examinees were drawn
at random and then marked in full, or when people have marked a whole sitting.
"""

from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd
from sqlalchemy import Connection

from grading.common.cache import Cache
from grading.evaluation.totals import with_counts
from grading.language.symbols import normalise_keeping_symbols
from grading.model.fitted import ERASED
from grading.scheme.origins import Said
from grading.store import drawn_examinees, exams, history, marks, schemes
from grading.store.exams import Sitting
from grading.workflow.access.rights import open_to_all

_SITTINGS = Cache(4)


@dataclass(frozen=True, eq=False)
class SittingMarks:
    rows: pd.DataFrame
    """`marks.marked_responses`, with sitting_id and:

    lacks_mark        whether a person must mark it before its examinee is marked in full
    first_mark        the mark as it was uploaded or first given, before anyone could compare it with the machine's
    first_decision_id the decision that first scored its answer in this sitting
    """
    drawn: pd.DataFrame
    """The blind sample, as `drawn_examinees.drawn` gives it."""

    @property
    def marked(self) -> pd.DataFrame:
        return self.rows.dropna(subset="mark")

    @property
    def is_marked_in_full(self) -> bool:
        return not self.rows["lacks_mark"].any()

    @property
    def finished(self) -> list[str]:
        """The drawn examinees before the first who lacks a mark. Passing over a hard one would flatter a model."""
        names = self.drawn["examinee_id"]
        unfinished = names.isin(self.rows.loc[self.rows["lacks_mark"], "examinee_id"].unique())
        return names[~unfinished.cummax()].tolist()

    @property
    def sample(self) -> pd.DataFrame:
        """The marked responses of the `finished` examinees."""
        return self.rows[self.rows["examinee_id"].isin(self.finished)].dropna(subset="mark")

    def owed_to_sample(self, withheld: Collection[str]) -> pd.Series:
        """Say which rows may have a mark only because a drawn examinee gave the same answer.

        A model that learnt those would know its test's answers better than it will know a new cohort's. An answer
        is exempt if it was marked before the draw, or if more of the other examinees gave it than gave any answer
        to the item that is still unmarked: marking the commonest first would have reached it without the sample.
        """
        rows = self.rows
        if self.drawn.empty:
            return pd.Series(False, rows.index)
        drawn_after = rows["examinee_id"].map(self.drawn.set_index("examinee_id")["last_decision_id"])
        marked_since = rows["first_decision_id"] > drawn_after.groupby(rows["answer_id"]).transform("min")
        others = (~rows["examinee_id"].isin(withheld)).groupby(rows["answer_id"]).transform("sum")
        commonest_unmarked = others.where(rows["lacks_mark"], 0).groupby(rows["item_id"]).transform("max")
        return marked_since & rows["uploaded_mark"].isna() & (others <= commonest_unmarked)


def of_exam(db: Connection, exam_id: int) -> list[SittingMarks]:
    return [of_sitting(db, sitting) for sitting in exams.sittings(db, exam_id)]


def of_sitting(db: Connection, sitting: Sitting) -> SittingMarks:
    return _SITTINGS.get(sitting.id, lambda: _read(db, sitting), as_of=history.moment(db, sitting.exam_id))


def whole_cohorts(sittings: list[SittingMarks]) -> pd.DataFrame:
    """The fair marks that need no draw: those uploaded, or failing that, those of sittings marked in full.

    A sitting that has a blind sample is not among the latter, since its sample tests the model.
    """
    marked = pd.concat([each.marked for each in sittings], ignore_index=True)
    uploaded = marked.dropna(subset="uploaded_mark")
    if uploaded["examinee_id"].nunique() > 1:
        return uploaded
    in_full = [each.marked for each in sittings if each.is_marked_in_full and each.drawn.empty]
    return pd.concat([uploaded, *in_full], ignore_index=True).drop_duplicates("response_id")


def for_study(sittings: list[SittingMarks]) -> pd.DataFrame:
    """Every fair mark. A study makes its own split, so a sitting that is marked in full goes in whole."""
    sampled = [each.marked if each.is_marked_in_full else each.sample for each in sittings if len(each.drawn)]
    return pd.concat([whole_cohorts(sittings), *sampled], ignore_index=True).drop_duplicates("response_id")


@open_to_all
def origin_in_words(at_desk: int, total: int) -> str:
    """A clause to follow a count of fair marks, of which `at_desk` were not uploaded. It is empty if all were."""
    if not at_desk:
        return ""
    which = "all" if at_desk == total else f"{at_desk:,} of them"
    return (
        f" ({which} given on the Marking page, to a blind random sample or a whole sitting; "
        "unmarked blanks and the scheme's own wordings are left out)"
    )


def scheme_without(db: Connection, exam_id: int, withheld: Collection[str]) -> pd.DataFrame:
    """The scheme, with each item's question, less the wordings that markers took from these examinees alone."""
    scheme = schemes.rows(db, exam_id)
    added = scheme[scheme["decision_id"].notna()]
    if len(added) and len(withheld):
        rows = pd.concat([exams.responses(db, sitting) for sitting in exams.sittings(db, exam_id)])
        rows = rows[~rows["examinee_id"].isin(withheld) & rows["item_id"].isin(added["item_id"])]
        others = Said.in_rows(rows.drop_duplicates("answer_id"))
        theirs = [label for label, row in added.iterrows() if not others.has(row["item_id"], row["response"])]
        scheme = scheme.drop(index=theirs).reset_index(drop=True)
    return scheme.assign(question=scheme["item_id"].map(exams.questions(db, exam_id)))


def _read(db: Connection, sitting: Sitting) -> SittingMarks:
    sitting = exams.afresh(db, sitting)
    rows, made = marks.marked_responses(db, sitting), marks.decisions(db, sitting)
    scored = made[made["score"].notna() & (made["kind"] != marks.Kind.APPEAL)]
    first = scored.drop_duplicates("answer_id").set_index("answer_id")
    opinions = scored[scored["kind"].isin(marks.OPINIONS)].drop_duplicates("answer_id")
    first_opinion = rows["answer_id"].map(opinions.set_index("answer_id")["score"]).astype(float)
    items = marks.items(db, sitting, rows["item_id"].unique().tolist())
    counts = with_counts(rows.assign(score=rows["mark"]), items, sitting.standard.attempt)["counts"]
    unmarked = rows[rows["mark"].isna() & counts]
    return SittingMarks(
        rows.assign(
            sitting_id=sitting.id,
            lacks_mark=rows["answer_id"].isin(_worth_asking(db, sitting, unmarked))
            & rows.index.isin(unmarked.index),
            first_mark=rows["uploaded_mark"].fillna(first_opinion).fillna(rows["mark"]),
            first_decision_id=rows["answer_id"].map(first["decision_id"]).astype(float),
        ),
        drawn_examinees.drawn(db, sitting.id),
    )


def _worth_asking(db: Connection, sitting: Sitting, rows: pd.DataFrame) -> list[int]:
    """Nobody is asked about a blank or the examiners' own wording. Unless marked anyway, those test nothing."""
    scheme = schemes.rows(db, sitting.exam_id)
    written = scheme[scheme["decision_id"].isna()]
    wordings = set(zip(written["item_id"], map(normalise_keeping_symbols, written["response"]), strict=True))
    answers = rows.drop_duplicates("answer_id")
    texts = map(normalise_keeping_symbols, answers["response"])
    return [
        answer_id
        for answer_id, item_id, text in zip(answers["answer_id"], answers["item_id"], texts, strict=True)
        if text not in ("", ERASED) and (item_id, text) not in wordings
    ]
