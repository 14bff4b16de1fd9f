"""Bringing what markers decided in earlier exams to the responses that have just been uploaded.

A mark or a confirmed wording comes over only once someone in this exam has written the same. So this exam
never holds an earlier examinee's words, and its team, backups and models have none to show.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

import pandas as pd
from sqlalchemy import Connection

from grading.common.quoting import quote
from grading.reports.figures import counted
from grading.scheme.applied import OpenPhrase
from grading.scheme.editable import EditableItem, Row
from grading.scheme.rows import Wording
from grading.store import exams, history, marks, reuse, schemes
from grading.store.exams import Sitting
from grading.store.history import Action
from grading.store.marks import Kind
from grading.store.reuse import Link
from grading.workflow.access import people
from grading.workflow.marking import conflicts
from grading.workflow.schemes import applied, earlier_marks, phrases
from grading.workflow.schemes.phrases import Verdict


@dataclass(frozen=True, eq=False)
class Inheritance:
    """What one earlier exam has for one reused item."""

    link: Link
    scores: Mapping[int, float]
    """By answer_id, for the answers here that have no earlier mark yet."""
    verdicts: Mapping[str, Verdict]
    dangers: set[str]
    """The answers that markers called dangerous."""


def find(db: Connection, exam_id: int) -> list[Inheritance]:
    """Call this once the responses are staged. It is slow for a large exam, and needs no write transaction."""
    links = reuse.links(db, exam_id)
    sources = {link.id: exam.id for link in links if (exam := reuse.exam_of(db, link.source))}
    # An answer follows the latest exam in which people marked it, even if they could not agree there.
    settled, found = set(reuse.earlier_marks(db, exam_id).index), []
    earlier = set(sources.values())
    rules = {source_id: earlier_marks.rules(db, source_id) for source_id in earlier}
    given = {source_id: settled_marks(db, source_id).to_dict() for source_id in earlier}
    for link in (link for link in links if link.id in sources):
        source_id, earlier_item = sources[link.id], link.source.earlier_item
        if not earlier_marks.still_holds(link, rules[source_id].get(earlier_item, [])):
            continue
        theirs = reuse.answer_ids(db, source_id, earlier_item)
        marked = {
            answer_id: given[source_id][theirs[text]]
            for text, answer_id in reuse.answer_ids(db, exam_id, link.item_id).items()
            if answer_id not in settled and theirs.get(text) in given[source_id]
        }
        settled |= marked.keys()
        scores = {answer_id: score for answer_id, score in marked.items() if pd.notna(score)}
        rows = confirmed_rows(marks.scheme(db, source_id)[earlier_item])
        verdicts = _verdicts(marks.on_phrases(db, source_id), earlier_item, rows) if rows else {}
        found.append(Inheritance(link, scores, verdicts, {row.text for row in rows if row.critical}))
    return found


def carry_over(db: Connection, sitting: Sitting, found: Sequence[Inheritance]) -> None:
    """Call this in the transaction that published the sitting's responses, after its line of history."""
    if not found:
        return
    links = {link.id: link for link in reuse.links(db, sitting.exam_id)}
    # An item may have been matched with another since these were found.
    found = [each for each in found if links.get(each.link.id) == each.link]
    sitting, who = exams.afresh(db, sitting), people.marker_name()
    rules = earlier_marks.rules(db, sitting.exam_id) if any(e.verdicts or e.dangers for e in found) else {}
    reuse.add_earlier_marks(db, {each.link.id: each.scores for each in found})
    for each in found:
        link, wordings = each.link, 0
        if earlier_marks.still_holds(link, rules.get(link.item_id, [])):
            wordings = _carry_phrases(db, sitting, link, each.verdicts) + _carry_dangers(
                db, sitting, link, each.dangers
            )
        if each.scores or wordings:
            detail = (
                f"From {quote(link.source.exam_name)}: {counted(len(each.scores), 'earlier mark')} and "
                f"{counted(wordings, 'confirmed wording')}"
            )
            history.add_for(db, sitting, who, Action.KEY, item_id=link.item_id, detail=detail)


def settled_marks(db: Connection, exam_id: int) -> pd.Series:
    """People's mark for each answer_id that has one. It is NaN where they differ, or a flag is still open."""
    said = [pd.DataFrame({"answer_id": pd.Series(dtype="int64"), "score": pd.Series(dtype=float)})]
    for sitting in exams.sittings(db, exam_id):
        rows, made = marks.marked_responses(db, sitting).dropna(subset="mark"), marks.decisions(db, sitting)
        is_view = made["kind"].isin([*marks.OPINIONS, Kind.FLAG]) & made["phrase"].isna()
        said += [rows.assign(score=rows["mark"]), made[is_view & conflicts.since_last_revision(made)]]
    scores = pd.concat(each[["answer_id", "score"]] for each in said).groupby("answer_id")["score"]
    return scores.first().where(scores.nunique(dropna=False) == 1)


def confirmed_rows(item: EditableItem) -> list[Row]:
    """The wordings that markers added to the item's scheme."""
    return [row for row in item.rows if row.decision_id]


def _verdicts(made: pd.DataFrame, item_id: str, rows: Sequence[Row]) -> dict[str, Verdict]:
    """What stands for each phrase, by `phrases.key_of`, after the decisions `made` in the earlier exam.

    `rows` are the item's `confirmed_rows`. A disputed phrase has no verdict.
    """
    verdicts = {}
    for key, own in made[(made["item_id"] == item_id) & (made["kind"] != Kind.SKIP)].groupby("phrase"):
        added = [row for row in rows if row.decision_id in set(own["decision_id"])]
        if not added or own["kind"].iloc[-1] == Kind.FLAG:
            continue
        if str(key).startswith("unit:"):
            verdicts[str(key)] = Verdict(accepted=any(row.score for row in added))
        else:
            points = tuple(dict.fromkeys(row.point for row in added if row.point))
            verdicts[str(key)] = Verdict(points, critical=any(row.critical for row in added))
    return verdicts


def _carry_phrases(db: Connection, sitting: Sitting, link: Link, verdicts: Mapping[str, Verdict]) -> int:
    """Decide each open phrase as it was decided before, in this sitting's own spelling. Returns how many."""
    if not verdicts:
        return 0
    here = marks.on_phrases(db, sitting.exam_id)
    decided = set(here.loc[here["item_id"] == link.item_id, "phrase"])
    waiting = {key: verdict for key, verdict in verdicts.items() if key not in decided}
    before = len(waiting)
    # Settling one phrase of a response can leave another open that was decided too.
    while known := _open_among(db, sitting, link.item_id, waiting):
        scheme = applied.by_item(db, sitting)[link.item_id]
        for key, phrase in known.items():
            verdict = waiting.pop(key)
            wordings, why = scheme.wordings_for(phrase, **asdict(verdict)), phrases.in_words(phrase, verdict)
            _add_wordings(db, sitting, link, phrase.answer_ids[0], key, wordings, why)
    return before - len(waiting)


def _open_among(
    db: Connection, sitting: Sitting, item_id: str, verdicts: Mapping[str, Verdict]
) -> dict[str, OpenPhrase]:
    if not (verdicts and (scheme := applied.by_item(db, sitting).get(item_id))):
        return {}
    every = sum(len(scheme.open_keys(answer_id)) for answer_id in scheme.judgements)
    return {
        key: each for each in scheme.open_phrases(most=every) if (key := phrases.key_of(each)) in verdicts
    }


def _carry_dangers(db: Connection, sitting: Sitting, link: Link, dangers: set[str]) -> int:
    """Add the answers that markers called dangerous, where a response has one among other words too."""
    if not dangers:
        return 0
    dangers = dangers - {row.text for row in marks.scheme(db, sitting.exam_id)[link.item_id].rows}
    given, added = set(exams.responses(db, sitting)["answer_id"]), 0
    answers = reuse.answer_ids(db, sitting.exam_id, link.item_id)
    for danger in sorted(dangers):
        within = re.compile(rf"(?<!\w){re.escape(danger)}(?!\w)")
        if having := [each for text, each in answers.items() if each in given and within.search(text)]:
            wording, why = Wording(danger, 0.0, critical=True), f"{quote(danger)} is dangerous"
            _add_wordings(db, sitting, link, having[0], f"part:{danger}", [wording], why)
            added += 1
    return added


def _add_wordings(
    db: Connection, sitting: Sitting, link: Link, answer_id: int, key: str, wordings: list[Wording], why: str
) -> None:
    """They rest on a decision here, as a marker's would, so erasing this exam's examinee takes them out."""
    who = f"A marker of {quote(link.source.exam_name)}"
    decision_id = marks.add_on_phrase(db, sitting, answer_id, Kind.PHRASE, key, who=who, why=why)
    schemes.add_rows(db, sitting.exam_id, link.item_id, wordings, decision_id)
    history.add_for(db, sitting, who, Action.KEY, item_id=link.item_id, detail="Confirmed in that exam")
