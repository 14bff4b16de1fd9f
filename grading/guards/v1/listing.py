"""The key says "gout", and "sepsis" was marked wrong. A response that says "gout or sepsis" goes to a person."""

from grading.guards.protocol import Finding
from grading.guards.v1.case import Case


def check(case: Case) -> Finding | None:
    response, said, credited, refused = case.response, case.covered_keys, case.credited, case.refused
    for entry in response.clauses:
        for wrong in refused.within(entry):
            if wrong.keys == entry.keys and not wrong.keys <= said:
                return Finding("list", f'Also offers "{refused.typed[wrong]}", which was marked lower.')
    for wrong in refused.within(response):
        if said.isdisjoint(wrong.keys) and said.isdisjoint(credited.companions(wrong.keys)):
            return Finding("list", f'Also says "{refused.typed[wrong]}", which was marked lower.')
    alternatives = case.reader.language.alternatives
    is_offered = any(term.key in alternatives for term in response.terms)
    options = response.split(lambda term: term.key in alternatives) if is_offered else []
    if len(options) > 1 and not all(credited.within(option) for option in options):
        return Finding("list", "Offers alternatives, and not every one is a credited answer.")
    return None
