"""A person's verdict on a phrase or a unit, which joins the scheme and so settles it in every response."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import pandas as pd
from sqlalchemy import Connection

from grading.common.errors import UserError
from grading.common.quoting import quote
from grading.scheme.applied import AppliedScheme, OpenPhrase
from grading.scheme.rows import Wording
from grading.store import claims, exams, history, marks, schemes
from grading.store.database.transactions import as_text, from_text, writing
from grading.store.exams import Sitting
from grading.store.history import Action
from grading.store.marks import Kind
from grading.workflow.access import people
from grading.workflow.access.rights import Role, needs, open_to_all
from grading.workflow.schemes import applied


@dataclass(frozen=True)
class Verdict:
    """What a person says of a phrase. With nothing set, a phrase earns nothing and a unit is not accepted."""

    points: tuple[str, ...] = ()
    accepted: bool = False
    critical: bool = False


NOTHING, ACCEPTED, DANGEROUS = Verdict(), Verdict(accepted=True), Verdict(critical=True)


@dataclass(frozen=True)
class Dispute:
    """A colleague decided the phrase otherwise, while this person had it open."""

    who: str
    said: str

    def __str__(self) -> str:
        return (
            f"{self.who} decided that {self.said}. Yours is kept too, but the scheme stays as it was "
            "until someone settles the two on the Marking page, under Check."
        )


@open_to_all
def key_of(phrase: OpenPhrase) -> str:
    """What `decisions.phrase` holds for it, whichever response it was met in."""
    return f"{'unit' if phrase.is_unit else 'part'}:{' '.join(phrase.key)}"


@open_to_all
def named(phrase: OpenPhrase) -> str:
    if not phrase.is_unit:
        return quote(phrase.text)
    return f"the unit {quote(phrase.text)}" if phrase.text else "a number with no unit"


def in_words(phrase: OpenPhrase, verdict: Verdict) -> str:
    """Such as: "EtOH" makes the point alcohol."""
    if phrase.is_unit:
        return f"{named(phrase)} is {'' if verdict.accepted else 'not '}accepted"
    if verdict.points:
        plural = "s" if verdict.points[1:] else ""
        return f"{named(phrase)} makes the point{plural} {', '.join(verdict.points)}"
    return f"{named(phrase)} {'is dangerous' if verdict.critical else 'earns nothing'}"


@needs(Role.MARKER)
def decide(
    sitting: Sitting, item_id: str, verdicts: Sequence[tuple[OpenPhrase, Verdict]], *, who: str
) -> list[Dispute]:
    """Record these verdicts as one step, each on its phrase's first answer.

    A verdict that differs from a colleague's changes no score. It is kept as a flag, and returned as a dispute.
    """
    if not verdicts:
        raise UserError("Nothing was ticked, so nothing was saved. Tick what each phrase earns.")
    with writing() as db:
        sitting, batch = exams.afresh(db, sitting), marks.latest_id(db) + 1
        before = schemes.rows(db, sitting.exam_id)
        disputes = [_decide_one(db, sitting, item_id, before, *each, who, batch) for each in verdicts]
        _finish(db, sitting, item_id, before, who)
    return [dispute for dispute in disputes if dispute]


@needs(Role.MARKER)
def adjudicate(
    sitting: Sitting, item_id: str, phrase: OpenPhrase, verdict: Verdict, *, who: str, seen: int
) -> None:
    """Settle a flagged phrase, in place of what markers said. `seen` is the latest decision that the page knew."""
    with writing() as db:
        sitting, said = exams.afresh(db, sitting), in_words(phrase, verdict)
        earlier = _decisions_on(db, sitting, item_id, key_of(phrase))
        for unseen in earlier[earlier["decision_id"] > seen].tail(1).itertuples():
            if (unseen.kind, unseen.who, unseen.why) == (Kind.ADJUDICATE_PHRASE, who, said):
                return  # A key that is pressed twice can reach here twice.
            raise _changed_unseen(f"{unseen.who} decided that {unseen.why}")
        before = schemes.rows(db, sitting.exam_id)
        is_replaced = before["decision_id"].isin(earlier["decision_id"])
        wordings = _wordings(db, sitting, item_id, before[~is_replaced], phrase, verdict)
        if not _is_open(db, sitting, item_id, before[~is_replaced], phrase):
            raise _changed_unseen("The scheme changed")
        schemes.remove_added_by(db, earlier["decision_id"].tolist())
        answer_id, replaced = phrase.answer_ids[0], as_text(before[is_replaced])
        decision_id = marks.add_on_phrase(
            db,
            sitting,
            answer_id,
            Kind.ADJUDICATE_PHRASE,
            key_of(phrase),
            who=who,
            why=said,
            replaced_rows=replaced,
        )
        _add_rows(db, sitting, item_id, wordings, decision_id)
        _finish(db, sitting, item_id, before, who)


@needs(Role.MARKER)
def put_off(sitting: Sitting, phrase: OpenPhrase, kind: Kind, *, who: str) -> None:
    """Skip the phrase, or flag it for an adjudicator. Either way, the answers that have it come last."""
    with writing() as db:
        sitting, answer_id = exams.afresh(db, sitting), phrase.answer_ids[0]
        _check_is_here(db, sitting, answer_id)
        made = marks.decisions(db, sitting)
        last = made[made["who"] == who].tail(1)
        is_repeat = (last["kind"] == kind) & (last["phrase"] == key_of(phrase))
        if not is_repeat.any():
            why = f"About {named(phrase)}"
            marks.add_on_phrase(db, sitting, answer_id, kind, key_of(phrase), who=who, why=why)
        claims.hold(db, sitting, people.card_holder(who), ())


def add_critical_within(db: Connection, sitting: Sitting, batch: int, who: str) -> None:
    """Make critical answers of the whole answers that this batch of decisions has just marked."""
    made, responses = marks.decisions(db, sitting), exams.responses(db, sitting).drop_duplicates("answer_id")
    marked = made[made["batch"] == batch].merge(responses[["answer_id", "item_id", "response"]])
    for row in marked.to_dict("records"):
        if not (typed := row["response"].strip()):
            raise UserError("A blank cannot be a dangerous answer. Give it 0.")
        before, wordings = (
            schemes.rows(db, sitting.exam_id),
            [Wording(typed, 0.0, critical=True, from_marking=True)],
        )
        _add_rows(db, sitting, row["item_id"], wordings, row["decision_id"])
        _finish(db, sitting, row["item_id"], before, who)


def take_back_within(db: Connection, sitting: Sitting, decision_ids: Sequence[int], who: str) -> None:
    """Take out of the scheme what these decisions added, and put back what they replaced."""
    before = schemes.rows(db, sitting.exam_id)
    added = before[before["decision_id"].isin(decision_ids)]
    if added.empty:
        return
    schemes.remove_added_by(db, decision_ids)
    # A kept row has its item's name of that time, and the item may have been renamed since.
    item_of = marks.on_phrases(db, sitting.exam_id).set_index("decision_id")["item_id"]
    for replaced in map(from_text, marks.replaced_rows(db, decision_ids)):
        for row in replaced[replaced["decision_id"].isin(item_of.index)].to_dict("records"):
            wording = Wording(
                *(row[name] for name in ("response", "score", "point", "tolerance", "critical"))
            )
            decision_id = int(row["decision_id"])
            schemes.add_rows(db, sitting.exam_id, item_of[decision_id], [wording], decision_id)
    for item_id in added["item_id"].unique():
        history.add(db, sitting.exam_id, who, Action.KEY, item_id=item_id, detail="A decision was taken back")


def reopened(db: Connection, sitting: Sitting, item_id: str, key: str) -> OpenPhrase | None:
    """The phrase as it would be in the sitting, had nobody decided it."""
    rows = schemes.rows(db, sitting.exam_id)
    rows = rows[~rows["decision_id"].isin(_decisions_on(db, sitting, item_id, key)["decision_id"])]
    scheme = applied.by_item(db, sitting, rows).get(item_id)
    found = scheme.open_phrases(_having(key, scheme)) if scheme else []
    return next((phrase for phrase in found if key_of(phrase) == key), None)


def _having(key: str, scheme: AppliedScheme) -> list[int]:
    words = key.partition(":")[2]
    return [each for each in scheme.judgements if words in map(" ".join, scheme.open_keys(each))]


def _decide_one(
    db: Connection,
    sitting: Sitting,
    item_id: str,
    rows: pd.DataFrame,
    phrase: OpenPhrase,
    verdict: Verdict,
    who: str,
    batch: int,
) -> Dispute | None:
    """`rows` is the scheme from before this step, since one tick on a sheet may settle another's phrase."""
    answer_id, key, said = phrase.answer_ids[0], key_of(phrase), in_words(phrase, verdict)
    _check_is_here(db, sitting, answer_id)
    earlier = _decisions_on(db, sitting, item_id, key)
    standing = earlier[earlier["decision_id"].isin(rows["decision_id"])]
    is_standing = rows["decision_id"].isin(standing["decision_id"])
    wordings = _wordings(db, sitting, item_id, rows[~is_standing], phrase, verdict)
    if not _is_open(db, sitting, item_id, rows[~is_standing], phrase):
        raise _changed_unseen(f"The scheme came to settle {named(phrase)}")
    theirs = set(rows.loc[is_standing, ["point", "score", "critical"]].itertuples(index=False, name=None))
    differs = bool(theirs) and theirs != {(each.point, each.score, each.critical) for each in wordings}
    own = standing[standing["who"].str.casefold() == who.casefold()]
    if len(own) and differs:
        raise _changed_unseen(f"In another window, you decided that {own['why'].iloc[-1]}")
    dispute = Dispute(standing["who"].iloc[-1], standing["why"].iloc[-1]) if differs else None
    is_flagged = (earlier["kind"] == Kind.FLAG) & (earlier["who"] == who) & (earlier["why"] == said)
    if len(own) or (dispute and is_flagged.any()):
        return dispute  # A key that is pressed twice can reach here twice.
    kind = Kind.FLAG if dispute else Kind.PHRASE
    decision_id = marks.add_on_phrase(db, sitting, answer_id, kind, key, who=who, why=said, batch=batch)
    if not dispute:
        # Two who agree each own a row, so that it outlasts an undo by either.
        _add_rows(db, sitting, item_id, wordings, decision_id)
    return dispute


def _decisions_on(db: Connection, sitting: Sitting, item_id: str, key: str) -> pd.DataFrame:
    """Those of every sitting, since the exam's sittings share one scheme."""
    made = marks.on_phrases(db, sitting.exam_id)
    return made[(made["item_id"] == item_id) & (made["phrase"] == key) & (made["kind"] != Kind.SKIP)]


def _is_open(db: Connection, sitting: Sitting, item_id: str, rows: pd.DataFrame, phrase: OpenPhrase) -> bool:
    return phrase.key in applied.by_item(db, sitting, rows)[item_id].open_keys(phrase.answer_ids[0])


def _wordings(
    db: Connection, sitting: Sitting, item_id: str, rows: pd.DataFrame, phrase: OpenPhrase, verdict: Verdict
) -> Sequence[Wording]:
    scheme = applied.by_item(db, sitting, rows).get(item_id)
    if scheme is None or not set(verdict.points) <= set(scheme.scheme.points):
        raise _changed_unseen("The item's points changed")
    if verdict.points and verdict.critical:
        raise UserError(f"{named(phrase)} cannot both make a point and be dangerous. Choose one.")
    return scheme.wordings_for(phrase, **asdict(verdict))


def _add_rows(
    db: Connection, sitting: Sitting, item_id: str, wordings: Sequence[Wording], decision_id: int
) -> None:
    """A critical answer is found within longer ones, so "calcium" must not become one beside "calcium gluconate"."""
    schemes.add_rows(db, sitting.exam_id, item_id, wordings, decision_id)
    if not (critical := {wording.response for wording in wordings if wording.critical}):
        return
    scheme = applied.by_item(db, sitting)[item_id]
    for credited in (wording.response for wording in scheme.scheme.wordings if wording.score):
        if scheme.judge(credited).prediction.evidence.critical in critical:
            raise UserError(
                f"That would make {quote(credited)} dangerous too, which earns credit, so nothing was saved. "
                "Give the whole response 0, and say why in a comment."
            )


def _finish(db: Connection, sitting: Sitting, item_id: str, before: pd.DataFrame, who: str) -> None:
    """The line of history is what stops a page that has the older scheme from saving over this one."""
    if not schemes.rows(db, sitting.exam_id).equals(before):
        history.add(db, sitting.exam_id, who, Action.KEY, item_id=item_id, detail="Added to while marking")
    claims.hold(db, sitting, people.card_holder(who), ())


def _check_is_here(db: Connection, sitting: Sitting, answer_id: int) -> None:
    if answer_id not in exams.responses(db, sitting)["answer_id"].to_numpy():
        raise UserError("That answer is no longer in this sitting. Reload the page.")


def _changed_unseen(happened: str) -> UserError:
    return UserError(
        f"{happened} while you had this open, so nothing was saved. Look again, and decide again if you need to."
    )
