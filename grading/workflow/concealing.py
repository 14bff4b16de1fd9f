"""Taking examinees' identities out of what markers and viewers are given."""

import secrets
from dataclasses import replace

import pandas as pd

from grading.reports import anonymity
from grading.store.exams import Sitting
from grading.store.marks import Kind
from grading.workflow import people

_KEY = secrets.token_hex(8)
"""Never stored, so that nobody can work a pseudonym out from a class list."""


def sitting(held: Sitting) -> Sitting:
    """Its file's name, and what was noted as that was read, can name examinees."""
    return replace(held, file_name="", account=(), warnings=())


def sittings(held: list[Sitting]) -> list[Sitting]:
    return list(map(sitting, held))


def pseudonyms(examinee_ids: pd.Series) -> pd.Series:
    """Intervals and the check near the pass mark need to know which responses are one examinee's."""
    codes, distinct = examinee_ids.factorize()
    hashed = pd.util.hash_array(distinct.to_numpy(object), hash_key=_KEY).astype(str)
    return pd.Series(pd.array(hashed, "str").take(codes), examinee_ids.index)


def reasons(made: pd.DataFrame, examinee_ids: pd.Series) -> pd.Series:
    """The `why` of these decisions. An appeal's is about a person, so it goes. The reader's own are kept."""
    why = made["why"].mask(made["kind"] == Kind.APPEAL, "")
    others = made["who"] != people.marker_name()
    texts = [text for text in why[others].dropna().unique() if text]
    together = "\n".join(texts).lower()
    named = [name for name in examinee_ids.unique() if name.lower() in together] if texts else []
    hidden = {text: anonymity.without(named, text) for text in texts}
    return why.mask(others & why.isin(texts), why.map(hidden))
