"""A sample of anonymous scripts for an external examiner, and their verdict."""

import hashlib
import re
from base64 import b32encode
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import pandas as pd

from grading.common.errors import UserError
from grading.common.quoting import quote
from grading.evaluation import attempts, script_sample
from grading.model.fitted import ERASED
from grading.reports import page, pdf
from grading.reports.anonymity import hide_identifiers
from grading.reports.figures import counted, number
from grading.scheme.rows import with_every_column
from grading.store import exams, history, releases, schemes
from grading.store.database.transactions import reading, writing
from grading.store.exams import Sitting
from grading.store.history import Action
from grading.workflow.access import people
from grading.workflow.access.rights import Role, needs
from grading.workflow.feedback.disclosure import name_hider
from grading.workflow.results import standard_setting
from grading.workflow.results.standings import Standings
from grading.workflow.schemes import pictures

USUAL_SCRIPTS, MOST_SCRIPTS = 3, 25
"""How many scripts each band has by default, and at most."""
LONGEST_VERDICT = 5000
_CODE_LENGTH = 6
_SHORTEST_NAME_OF_ANOTHER = 6
"""Another examinee's shorter identifier, such as B12 or 1000, is more likely to be part of the answer."""


@dataclass(frozen=True, eq=False)
class Script:
    code: str
    total: float
    out_of: float
    result: str
    responses: dict[str, Any]
    """By item: the response, score, status, points, critical and is_confirmed of the one that counts."""


@dataclass(frozen=True)
class Verdict:
    source: str
    """The examiner's name, and which results the verdict is on."""
    words: str
    recorded_by: str
    recorded_at: datetime


@needs(Role.ADMINISTRATOR)
def not_ready(shown: Standings) -> str:
    """Why no sample can be drawn yet; empty if one can."""
    if shown.standard.pass_mark is None:
        return "The sample is drawn around the pass mark. Set one first."
    if incomplete := int(shown.totals["total"].isna().sum()):
        return f"The sample needs every total. Finish marking the scripts of {counted(incomplete, 'examinee')} first."
    return ""


@needs(Role.ADMINISTRATOR)
def sample(shown: Standings, each: int = USUAL_SCRIPTS) -> dict[str, list[Script]]:
    """The scripts of each band. The same results always give the same ones."""
    if problem := not_ready(shown):
        raise UserError(problem)
    if each not in range(1, MOST_SCRIPTS + 1):
        raise UserError(f"A band can have from 1 to {MOST_SCRIPTS} scripts. Type a number in that range.")
    codes = _codes(shown.sitting)
    table = shown.totals.assign(code=shown.totals["examinee_id"].map(codes)).dropna(subset="code")
    table = table.drop_duplicates("code", keep=False).set_index("code")
    bands = script_sample.choose(table["total"], shown.standard.pass_mark or 0, shown.margin, each)
    chosen = table.loc[[code for band in bands.values() for code in band]]
    responses = _anonymous_responses(shown, chosen["examinee_id"].tolist())
    scripts = {
        code: Script(str(code), row["total"], row["out_of"], row["result"], responses[row["examinee_id"]])
        for code, row in chosen.iterrows()
    }
    return {band: [scripts[code] for code in band_codes] for band, band_codes in bands.items()}


@needs(Role.ADMINISTRATOR)
def sample_file(shown: Standings, each: int = USUAL_SCRIPTS) -> bytes:
    """One PDF with the questions, the scheme and the scripts."""
    bands, sitting = sample(shown, each), shown.sitting
    with reading() as db:
        exam = next(exam for exam in exams.all_exams(db) if exam.id == sitting.exam_id)
        hide_names = name_hider(db, sitting)
        shown_with = {item: pictures.for_report(db, sitting.exam_id, item) for item in shown.items["item_id"]}
    # Markers' wordings are examinees' words, so only those that earn marks, and name nobody, are listed.
    scheme = _scheme(shown).assign(by_markers=lambda rows: rows["decision_id"].notna())
    is_safe = (scheme["response"].map(hide_names) == scheme["response"]) & (scheme["response"] != ERASED)
    scheme = scheme[~scheme["by_markers"] | (is_safe & (scheme["score"] > 0))]
    filled = page.render(
        "external_sample.html",
        exam=exam.name,
        shown=shown,
        how_set=standard_setting.how_set(shown),
        pass_rate=standard_setting.pass_rate(shown, shown.standard.pass_mark or 0),
        items=list(shown.items.itertuples()),
        scheme={item_id: _wordings_together(rows) for item_id, rows in scheme.groupby("item_id")},
        bands=bands,
        shown_with=shown_with,
        has_own_papers=attempts.has_own_papers(shown.rows),
    )
    return pdf.as_pdf(filled)


@needs(Role.ADMINISTRATOR)
def examinee_of(sitting: Sitting, code: str) -> str:
    """Whose script has this code. A code stays the same whatever becomes of the marks."""
    wanted = code.upper().replace("SCRIPT", "").strip().translate(str.maketrans("018", "OIB"))
    for examinee_id, theirs in _codes(sitting).items():
        if theirs == wanted:
            return examinee_id
    raise UserError(
        f"No script in this sitting has the code {quote(code)}. Check the {_CODE_LENGTH} characters at the head of "
        "the script, and that the right sitting is chosen."
    )


@needs(Role.ADMINISTRATOR)
def record_verdict(shown: Standings, examiner: str, words: str) -> None:
    """A verdict is a line of the history, so it is never changed. A later one can add to it or correct it."""
    examiner, words = " ".join(examiner.split()), words.strip()
    if not examiner or not words:
        raise UserError("A verdict needs the examiner's name and their words. Type both, then record it.")
    if len(words) > LONGEST_VERDICT:
        raise UserError(f"A verdict can have {LONGEST_VERDICT:,} characters. Record a longer one in parts.")
    about = f"release {shown.release.number}" if shown.release else "unreleased results"
    if not shown.release and shown.standard.pass_mark is not None:
        about += f" with a pass mark of {number(shown.standard.pass_mark)}"
    with writing() as db:
        sitting, detail = exams.afresh(db, shown.sitting), f"{examiner}, on {about}"
        history.add_for(db, sitting, people.marker_name(), Action.VERDICT, detail=detail, why=words)


@needs(Role.ADMINISTRATOR)
def verdicts(shown: Standings) -> list[Verdict]:
    """All of the sitting's, oldest first, since one often comes after the release. They name no examinee."""
    with reading() as db:
        lines = history.verdicts(db, shown.sitting)
    examinees = shown.totals["examinee_id"].tolist()
    return [
        Verdict(source, hide_identifiers(examinees, words), who, when) for source, words, who, when in lines
    ]


def _codes(sitting: Sitting) -> dict[str, str]:
    """Each examinee's code comes from a random number stored with their responses, so no class list can give it."""
    with reading() as db:
        tags = exams.examinee_tags(db, sitting.id)
    return {
        examinee_id: b32encode(hashlib.sha256(str(tag).encode()).digest()).decode()[:_CODE_LENGTH]
        for examinee_id, tag in tags.items()
    }


def _scheme(shown: Standings) -> pd.DataFrame:
    with reading() as db:
        release = shown.release
        rows = releases.table(db, release, "key") if release else schemes.rows(db, shown.sitting.exam_id)
    return with_every_column(rows)


def _wordings_together(rows: pd.DataFrame) -> list[Any]:
    """One line for the wordings that earn the same."""
    alike = rows.groupby(["by_markers", "point", "score", "tolerance", "critical"], sort=False)
    return list(alike["response"].agg(list).reset_index().itertuples())


def _anonymous_responses(shown: Standings, examinee_ids: list[str]) -> dict[str, dict[str, Any]]:
    """By examinee and then by item, without any name or number that the examinee wrote into an answer."""
    rows = shown.rows[shown.rows["examinee_id"].isin(examinee_ids)]
    rows = attempts.chosen(rows)
    everyone = shown.rows.set_index("response_id")["examinee_id"]
    with reading() as db:
        about = exams.attributes(db, shown.sitting.id).reindex(everyone.index).groupby(everyone).first()
    others = [name for name in about.index if len(name) >= _SHORTEST_NAME_OF_ANOTHER and not name.isdigit()]
    # An examinee numbered S3, or named Graves, keeps that word where the paper uses it too.
    paper = " ".join([*_scheme(shown).query("decision_id.isna()")["response"], *shown.items["question"]])
    found = {}
    for examinee_id, theirs in rows.groupby("examinee_id"):
        names = [str(examinee_id), *_personal_details(about, str(examinee_id)), *others]
        written = " ".join(theirs["response"]).lower()
        names = [
            name for name in names if name.lower() in written and hide_identifiers([name], paper) == paper
        ]
        hidden = [hide_identifiers(names, response) for response in theirs["response"]]
        kept = theirs.assign(response=hidden)[
            ["item_id", "response", "score", "status", "points", "critical", "is_confirmed"]
        ]
        found[str(examinee_id)] = {row.item_id: row for row in kept.itertuples(index=False)}
    return found


def _personal_details(about: pd.DataFrame, examinee_id: str) -> list[str]:
    """The examinee's values in the upload's columns that mostly differ between people, such as a name or address."""
    values = [about.at[examinee_id, name] for name in about if about[name].nunique() > len(about) / 2]
    details = [value for value in map(str, values) if re.search(r"[^\W\d]|\d{5}", value)]
    return details + [
        word for value in details for word in re.findall(r"(?<!\S)[^\W\d]{3,}(?![^\s,])", value)
    ]
