"""Taking examinees' identities out of what markers and viewers are given."""

import re
import secrets
from dataclasses import replace

import pandas as pd

from grading.common.cache import Cache
from grading.reports import anonymity
from grading.store import exams
from grading.store.database.transactions import reading
from grading.store.exams import Sitting
from grading.store.marks import Kind
from grading.workflow.access import people

_KEY = secrets.token_hex(8)
"""The key is never stored, so that nobody can work a pseudonym out from a class list."""
_WORD = re.compile(r"\w+")
_IDENTIFIERS = Cache(4)


def sitting(held: Sitting) -> Sitting:
    """The sitting without its file's name, or what was noted in reading it, which can name examinees."""
    return replace(held, file_name="", account=(), warnings=())


def pseudonyms(examinee_ids: pd.Series) -> pd.Series:
    """Intervals and the check near the pass mark need to know which responses are one examinee's."""
    codes, distinct = examinee_ids.factorize()
    hashed = pd.util.hash_array(distinct.to_numpy(object), hash_key=_KEY).astype(str)
    return pd.Series(pd.array(hashed, "str").take(codes), examinee_ids.index)


def reasons(made: pd.DataFrame, exam_id: int) -> pd.Series:
    """The `why` of these decisions. An appeal's is about a person, so it goes. The reader's own are kept."""
    why = made["why"].mask(made["kind"] == Kind.APPEAL, "")
    others = made["who"] != people.marker_name()
    texts = [text for text in why[others].dropna().unique() if text]
    named = _named_in("\n".join(texts).lower(), exam_id) if texts else []
    hidden = {text: anonymity.hide_identifiers(named, text) for text in texts}
    return why.mask(others & why.isin(texts), why.map(hidden))


def _named_in(text: str, exam_id: int) -> list[str]:
    """The examinees that the text names, from any sitting, since a mark and its reason carry over."""
    with reading() as db:

        def read() -> pd.DataFrame:
            held = exams.sittings(db, exam_id)
            names = {name for each in held for name in exams.responses(db, each)["examinee_id"].unique()}
            words = [max(_WORD.findall(name.lower()), key=len, default="") for name in names]
            return pd.DataFrame({"name": list(names), "word": words})

        known = _IDENTIFIERS.get(exams.revisions(db, exam_id), read)
    # Every card makes this search, so each identifier's longest word narrows it first.
    likely = known.loc[known["word"].isin(["", *set(_WORD.findall(text))]), "name"]
    return [name for name in likely if name.lower() in text]
