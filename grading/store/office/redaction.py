"""Taking one examinee's identifier and words out of an exam, and leaving every stored score as it is.

Their responses stay as rows, under a pseudonym. An answer that only they gave loses its text. One that others gave
too keeps it, in another's spelling, because marks and predictions rest on it.
"""

import json
import re
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, select, update

from grading.common.quoting import quote
from grading.language.symbols import normalise_keeping_symbols
from grading.model.fitted import ERASED, examinee_digest
from grading.store import history
from grading.store.database import published, schema
from grading.store.marks import CONFIRMED_ON_APPEAL, Kind
from grading.store.office import scheme_redaction
from grading.store.office.rewriting import rewrite
from grading.store.office.traces import Traces, in_sittings, words

GUARD_REASON = "A guard stopped it. The reason quoted an answer that has been erased."

# Guards quote between quotation marks, but for sentences that begin like these.
_QUOTED = re.compile(r'"(.*)"|the marked answer says (.*)|^(?:Swaps|Pairs) (.*)', re.S)
_LONG_ENOUGH = 8
"""The shortest answer that is looked for in comments. A shorter one may be there as an ordinary word."""


def examinees(db: Connection, exam_id: int) -> list[str]:
    """The identifiers of those who have not been erased."""
    r = published.responses
    query = select(r.c.examinee_id).where(in_sittings(r, exam_id), r.c.tag.is_not(None))
    return sorted(db.scalars(query.distinct()))


def tagged(db: Connection, exam_id: int, tags: Collection[int]) -> str | None:
    r = schema.responses
    return db.scalar(select(r.c.examinee_id).where(in_sittings(r, exam_id), r.c.tag.in_(tags)).limit(1))


def erase(db: Connection, found: Traces, pseudonym: str, who: str) -> None:
    r, a = schema.responses, schema.answers
    scrub = _scrubber(found, pseudonym)
    _erase_comments(db, found, scrub)
    _erase_evidence(db, found)
    scheme_redaction.erase(db, found, pseudonym)
    _erase_identifier(db, found, pseudonym, scrub)
    for row in found.rows.itertuples():
        blank = {"examinee_id": pseudonym, "response": row.stand_in, "attributes": {}, "tag": None}
        # A response's place holds the time at which its attempt began.
        db.execute(update(r).filter_by(id=row.id).values(**blank, submitted_at=None, place=""))
    for answer_id in found.own_answers:
        unique = f"{ERASED} {pseudonym} {answer_id}"
        db.execute(update(a).filter_by(id=answer_id).values(text=unique, other_texts=None))
    # Those erased earlier may have been lent this examinee's spelling.
    for row in found.rows.itertuples():
        lent = update(r).filter_by(answer_id=row.answer_id, response=row.response, tag=None)
        db.execute(lent.values(response=row.stand_in))
    model_ids = select(schema.models.c.id).filter_by(exam_id=found.exam_id)
    db.execute(delete(schema.reports).where(schema.reports.c.model_id.in_(model_ids)))
    db.execute(delete(schema.jobs).filter_by(exam_id=found.exam_id))
    history.add(db, found.exam_id, who, history.Action.ERASE, examinee_id=pseudonym)


def _scrubber(found: Traces, pseudonym: str) -> Callable[[str], str]:
    """A function that cleans free text. An identifier such as "A" or "12" is taken for one only when quoted."""
    names = [name for name in found.names if len(name) > (3 if name.isdigit() else 2)]
    answers = [text for (_, text), stand_in in found.stand_ins.items() if stand_in == ERASED]
    answers = [
        form
        for text in answers
        for form in (text.strip(), normalise_keeping_symbols(text), quote(text)[1:-1])
    ]
    sought = sorted({*names, *(text for text in answers if len(text) >= _LONG_ENOUGH)}, key=len, reverse=True)
    whole = [rf"(?<![^\W_]){re.escape(text)}(?![^\W_])" for text in sought]
    pattern = re.compile("|".join([*whole, f'(?<="){re.escape(found.examinee_id)}(?=")']), re.I)
    return partial(
        pattern.sub, lambda hit: pseudonym if hit[0].lower() == found.examinee_id.lower() else ERASED
    )


def _erase_comments(db: Connection, found: Traces, scrub: Callable[[str], str]) -> None:
    """What was said of their own answers, or on their appeals, goes whole. The rest loses their name and words."""
    d, h, s = schema.decisions, schema.history, schema.released_scores
    exam_id, releases = found.exam_id, schema.releases
    about_them = d.c.answer_id.in_(found.own_answers) | d.c.response_id.in_(found.rows["id"].tolist())
    said = select(d.c.answer_id, d.c.kind, d.c.why).where(
        about_them, d.c.why.not_in(["", CONFIRMED_ON_APPEAL])
    )
    appeals = set()
    for answer_id, kind, why in db.execute(said.where(d.c.kind != Kind.UNDO).distinct()).all():
        for table in (d, h):
            db.execute(update(table).filter_by(answer_id=answer_id, why=why).values(why=ERASED))
        rewrite(db, s, _released([answer_id]), reason=partial(_with_ending, f": {why}", f": {ERASED}"))
        if kind == Kind.APPEAL:
            appeals.add(f"Appeal: {why}")

    def reason(text: str) -> str:
        return f"Appeal: {ERASED}" if text in appeals else scrub(text)

    rewrite(db, d, in_sittings(d, exam_id) & (d.c.why != ""), why=scrub)
    rewrite(db, h, h.c.exam_id == exam_id, why=reason)
    # The other lines' details are the product's own words, and these may hold a file's name or a waiver.
    quoting = [history.Action.UPLOAD, history.Action.UPLOAD_MARKS, history.Action.RELEASE]
    rewrite(db, h, (h.c.exam_id == exam_id) & h.c.action.in_(quoting), detail=scrub)
    rewrite(db, releases, in_sittings(releases, exam_id), why=reason, waiver=scrub)
    released = s.c.release_id.in_(select(releases.c.id).where(in_sittings(releases, exam_id)))
    rewrite(db, s, released & s.c.who.is_not(None), reason=partial(_after_colon, scrub))


def _erase_evidence(db: Connection, found: Traces) -> None:
    """Erase their answers where quoted: in the history, and as the references behind other people's scores."""
    p, a, h, s = schema.predictions, schema.answers, schema.history, schema.released_scores
    for item_id in {item_id for item_id, _ in found.stand_ins}:
        spelt = {text: stand_in for (item, text), stand_in in found.stand_ins.items() if item == item_id}
        respell = partial(_respelt, spelt)
        in_item = select(a.c.id).filter_by(exam_id=found.exam_id, item_id=item_id)
        lines = (h.c.exam_id == found.exam_id) & (h.c.item_id == item_id) & (h.c.action != history.Action.KEY)
        rewrite(db, h, lines, response=respell)
        guarded = select(p.c.answer_id, p.c.guard_reason).where(p.c.answer_id.in_(in_item))
        for answer_id, old in db.execute(guarded.where(p.c.guard_reason != "").distinct()).all():
            own = answer_id in found.own_answers
            new = GUARD_REASON if own else _guard_reason(old, spelt, found.own_words.get(item_id, set()))
            if new != old:
                quoting = update(p).filter_by(answer_id=answer_id, guard_reason=old)
                db.execute(quoting.values(guard_reason=new))
                rewrite(db, s, _released([answer_id]), reason=partial(_with_ending, old, new))
        rewrite(db, s, _released(in_item), nearest_response=respell)
        for own in (True, False):
            rows = p.c.answer_id.in_(in_item) & (p.c.answer_id.in_(found.own_answers) == own)
            rewrite(db, p, rows, nearest_response=respell, evidence=partial(_evidence, respell, own))


def _erase_identifier(db: Connection, found: Traces, pseudonym: str, scrub: Callable[[str], str]) -> None:
    exam_id, old, h, sittings = found.exam_id, found.examinee_id, schema.history, schema.sittings
    # Nothing says who gave an answer that has since been corrected or removed, so it may have been theirs.
    unowned = h.c.answer_id.is_not(None) & h.c.answer_id.not_in(select(schema.answers.c.id))
    db.execute(update(h).filter_by(exam_id=exam_id).where(unowned).values(response=ERASED))
    named = update(h).filter_by(exam_id=exam_id, examinee_id=old)
    # A line about a sitting that has been removed has no response to follow.
    db.execute(named.where(h.c.sitting_id.not_in(select(sittings.c.id))).values(response=ERASED))
    db.execute(named.values(examinee_id=pseudonym))
    rewrite(db, h, h.c.exam_id == exam_id, sitting=scrub)
    rewrite(
        db,
        sittings,
        sittings.c.exam_id == exam_id,
        name=scrub,
        file_name=scrub,
        warnings=lambda warnings: [scrub(warning) for warning in warnings],
        account=lambda lines: [
            line | {"what": scrub(line["what"]), "file": scrub(line["file"])} for line in lines
        ],
        revision=lambda _: schema.new_revision(),
    )

    def in_totals(stored: str) -> str:
        table = json.loads(stored)
        theirs = [row for row in table["data"] if row["examinee_id"] == old]
        for row in theirs:
            row["examinee_id"] = pseudonym
        return json.dumps(table) if theirs else stored

    def renamed(before: str, after: str, names: list[str]) -> list[str]:
        return [after if name == before else name for name in names]

    rewrite(db, schema.releases, in_sittings(schema.releases, exam_id), totals=in_totals)
    studies, models = schema.studies, schema.models
    rewrite(db, studies, studies.c.exam_id == exam_id, examinees=partial(renamed, old, pseudonym))
    digests = partial(renamed, examinee_digest(old), examinee_digest(pseudonym))
    rewrite(db, models, models.c.exam_id == exam_id, examinee_digests=digests, origin=scrub)


def _respelt(spelt: dict[str, str], text: str) -> str:
    return spelt.get(text, text)


def _with_ending(old: str, new: str, text: str) -> str:
    return text.removesuffix(old) + new if text.endswith(old) else text


def _after_colon(edit: Callable[[str], str], text: str) -> str:
    lead, colon, comment = text.partition(": ")
    return lead + colon + edit(comment)


def _guard_reason(reason: str, spelt: dict[str, str], own_words: set[str]) -> str:
    for text, stand_in in spelt.items():
        if stand_in == ERASED and f'"{text}"' in reason:
            return GUARD_REASON
        reason = reason.replace(f'"{text}"', f'"{stand_in}"')
    quoted = " ".join(part for parts in _QUOTED.findall(reason) for part in parts)
    return GUARD_REASON if own_words & words(quoted) else reason


def _evidence(respell: Callable[[str], str], own: bool, stored: str) -> str:
    before, after = json.loads(stored), json.loads(stored)
    for neighbour in filter(None, [*after["neighbours"], after["rival"]]):
        neighbour["response"] = respell(neighbour["response"])
    if own:
        after["words"] = []
    return stored if after == before else json.dumps(after, ensure_ascii=False, separators=(",", ":"))


def _released(answer_ids: Any) -> ColumnElement[bool]:
    r = schema.responses
    return schema.released_scores.c.response_id.in_(select(r.c.id).where(r.c.answer_id.in_(answer_ids)))
