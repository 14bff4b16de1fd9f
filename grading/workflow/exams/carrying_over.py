"""Bringing what markers decided in earlier exams to the responses that have just been uploaded.

A mark or a confirmed wording comes over only once someone in this exam has written the same. So this exam
never holds an earlier examinee's words, and its team, backups and models have none to show.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict

import pandas as pd
from sqlalchemy import Connection

from grading.common.cache import Cache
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

_SETTLED = Cache(8)


def prepare(db: Connection, exam_id: int) -> None:
    """Read the earlier exams ahead of `carry_over`, which is slow for a large one and would keep markers waiting."""
    for source_id in set(_sources(db, reuse.links(db, exam_id)).values()):
        earlier_marks.rules(db, source_id)
        settled_marks(db, source_id)


def carry_over(db: Connection, sitting: Sitting) -> None:
    """Call this in the transaction that published the sitting's responses, after its line of history."""
    if not (links := reuse.links(db, sitting.exam_id)):
        return
    sitting = exams.afresh(db, sitting)
    sources = _sources(db, links)
    rules = {exam_id: earlier_marks.rules(db, exam_id) for exam_id in {sitting.exam_id, *sources.values()}}
    given = {exam_id: settled_marks(db, exam_id).to_dict() for exam_id in set(sources.values())}
    # An answer follows the latest exam in which people marked it, even if they could not agree there.
    settled = set(reuse.earlier_marks(db, sitting.exam_id).index)
    for link in (link for link in links if link.id in sources):
        source_id, earlier_item = sources[link.id], link.source.earlier_item
        if not earlier_marks.still_holds(link, rules[source_id].get(earlier_item, [])):
            continue
        theirs = reuse.answer_ids(db, source_id, earlier_item)
        found = {
            answer_id: given[source_id][theirs[text]]
            for text, answer_id in reuse.answer_ids(db, sitting.exam_id, link.item_id).items()
            if answer_id not in settled and theirs.get(text) in given[source_id]
        }
        settled |= found.keys()
        scores = {answer_id: score for answer_id, score in found.items() if pd.notna(score)}
        reuse.add_earlier_marks(db, link, scores)
        wordings = 0
        if earlier_marks.still_holds(link, rules[sitting.exam_id][link.item_id]):
            wordings = _carry_phrases(db, sitting, link, source_id) + _carry_dangers(
                db, sitting, link, source_id
            )
        if scores or wordings:
            detail = (
                f"From {quote(link.source.exam_name)}: {counted(len(scores), 'earlier mark')} and "
                f"{counted(wordings, 'confirmed wording')}"
            )
            history.add_for(
                db, sitting, people.marker_name(), Action.KEY, item_id=link.item_id, detail=detail
            )


def _sources(db: Connection, links: Sequence[Link]) -> dict[int, int]:
    """For each link whose earlier exam is still here, that exam's id."""
    return {link.id: exam.id for link in links if (exam := reuse.exam_of(db, link.source))}


def settled_marks(db: Connection, exam_id: int) -> pd.Series:
    """People's mark for each answer_id that has one. It is NaN where they differ, or a flag is still open."""
    return _SETTLED.get(exam_id, lambda: _settled_marks(db, exam_id), as_of=history.moment(db, exam_id))


def _settled_marks(db: Connection, exam_id: int) -> pd.Series:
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


def _verdicts(db: Connection, source_id: int, item_id: str) -> dict[str, Verdict]:
    """What stands in the earlier exam for each phrase, by `phrases.key_of`. A disputed phrase has none."""
    made, rows = marks.on_phrases(db, source_id), confirmed_rows(marks.scheme(db, source_id)[item_id])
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


def _carry_phrases(db: Connection, sitting: Sitting, link: Link, source_id: int) -> int:
    """Decide each open phrase as it was decided before, in this sitting's own spelling. Returns how many."""
    here = marks.on_phrases(db, sitting.exam_id)
    decided = set(here.loc[here["item_id"] == link.item_id, "phrase"])
    waiting = {
        k: v for k, v in _verdicts(db, source_id, link.source.earlier_item).items() if k not in decided
    }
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


def _carry_dangers(db: Connection, sitting: Sitting, link: Link, source_id: int) -> int:
    """Add the answers that markers called dangerous, where a response has one among other words too."""
    earlier = marks.scheme(db, source_id)[link.source.earlier_item]
    dangers = {row.text for row in confirmed_rows(earlier) if row.critical}
    if not dangers:
        return 0
    dangers -= {row.text for row in marks.scheme(db, sitting.exam_id)[link.item_id].rows}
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
