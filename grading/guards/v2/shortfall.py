"""The key says "tension pneumothorax". A response that says "pneumothorax" goes to a person.

This guard stops every response that covers no credited answer, so the guards after it can count on one.
"""

from grading.guards.protocol import Finding
from grading.guards.v1.differences import contrast
from grading.guards.v2.case import Case
from grading.guards.v2.quoting import NOT_CLOSE, quoted
from grading.language.definition import Kind
from grading.language.terms import Term

_MOST_DIFFERENCES = 2
"""Beyond this many, to name one difference would hide that the answers are unlike."""


def check(case: Case) -> Finding | None:
    if case.covered:
        return None
    singles = case.credited.of_one_term if len(case.response.keys) == 1 else []
    closest = case.credited.closest(case.response)
    for answer in [closest] if closest else singles:
        typed = case.credited.typed[answer]
        added = [term for key, term in case.response.content.items() if key not in answer.keys]
        missing = [term for key, term in answer.content.items() if key not in case.response.keys]
        if max(len(added), len(missing)) <= _MOST_DIFFERENCES and (
            found := _name(case, added, missing, typed)
        ):
            return found
    return Finding("unfamiliar", NOT_CLOSE)


def _name(case: Case, added: list[Term], missing: list[Term], marked: str) -> Finding | None:
    if any(term.kind == Kind.NEGATION for term in (*added, *missing)):
        return Finding("negation", f'It differs from the marked answer "{marked}" by a negation.')
    for ours in added:
        for theirs in missing:
            if guard := _clash(case, ours, theirs):
                if guard == "no unit":
                    return Finding("unit", f'It gives no unit. The marked answer is "{marked}".')
                said = quoted([ours], case.text, case.reader) or f'"{case.text}"'
                return Finding(guard, f'It says {said}, and the marked answer is "{marked}".')
    if len(added) == len(missing) == 1 < len(case.response.keys) and (
        said := quoted(added, case.text, case.reader)
    ):
        return Finding("unsupported", f'It says {said}, and the marked answer is "{marked}".')
    if (
        not added
        and len(missing) == 1
        and (left_out := quoted(missing, case.reader.language.normalise(marked), case.reader))
    ):
        return Finding("incomplete", f'It leaves out {left_out} from the marked answer "{marked}".')
    return None


def _clash(case: Case, ours: Term, theirs: Term) -> str | None:
    said, marked = map(case.reader.quantities.get, (ours, theirs))
    if not (said and marked):
        found = contrast([ours], [theirs], case.reader.language)
        return found and found.guard
    if said.dimension == marked.dimension:
        return "number"
    return "unit" if said.dimension else "no unit"
