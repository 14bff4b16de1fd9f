"""One response with the reasons for its score, as escaped HTML."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from html import escape
from itertools import pairwise

import pandas as pd

from grading.language.symbols import normalise_keeping_symbols
from grading.policy.thresholds import MATCHED, UNMATCHED
from grading.scheme.applied import OpenPhrase
from grading.scheme.segments import Segment, State
from grading.ui.common import text
from grading.values.predictions import NEIGHBOUR_DECIDED, Basis, Evidence, Neighbour
from grading.workflow.marking.decisions import Kind

_ON_PURPOSE = (Kind.OVERRULE, Kind.ADJUDICATE)
_PIECES = re.compile(r"\d*\.\d+|\d+|[^\W\d]+|\S")

_PART_STYLES = {State.EARNS: "sm-earns", State.UNKNOWN: "sm-open", State.CRITICAL: "sm-critical"}
_PART_LABELS = {
    State.EARNS: "✓ in the scheme",
    State.NOTHING: "✗ earns nothing",
    State.UNKNOWN: "unknown",
    State.CRITICAL: "! dangerous",
}


def in_parts(parts: Sequence[Segment], asked: OpenPhrase | None = None) -> str:
    """The response as HTML, with each part underlined and labelled, and the `asked` phrase boxed."""
    html = []
    for part in parts:
        style, label = _PART_STYLES.get(part.state, ""), _PART_LABELS.get(part.state, "")
        if part.points:
            label = f"✓ {', '.join(part.points)}"
        elif asked and part.phrase == asked.key:
            style, label = "sm-asked", "?"
        shown = escape(part.text)
        html.append(
            f'<span class="sm-part {style}" data-label="{escape(label)}">{shown}</span>' if label else shown
        )
    return "".join(html)


def highlight(shown: str, other: str) -> str:
    """`shown` as HTML, with the words that `other` lacks, or has elsewhere, marked."""
    if normalise_keeping_symbols(shown) == normalise_keeping_symbols(other):
        return escape(shown)
    pieces, others = (
        [piece for piece in _PIECES.finditer(side) if piece[0] != "."] for side in (shown, other)
    )
    words, other_words = _compared(pieces), _compared(others)
    html, done = [], 0
    for change, first, last, _, _ in SequenceMatcher(None, words, other_words, autojunk=False).get_opcodes():
        if change in ("replace", "delete"):
            start, end = pieces[first].start(), pieces[last - 1].end()
            html += [escape(shown[done:start]), f"<mark>{escape(shown[start:end])}</mark>"]
            done = end
    return "".join(html) + escape(shown[done:])


def _compared(pieces: list[re.Match[str]]) -> list[str]:
    """Each piece is normalised after the one before it, since a number is what makes "mIU" a unit."""
    words = [piece[0] for piece in pieces]
    return [
        normalise_keeping_symbols(
            f"{before} {word}" if before.isdecimal() and word.isalpha() else word
        ).rpartition(" ")[2]
        for before, word in pairwise(["", *words])
    ]


def titled(item_id: str, question: str) -> str:
    """As HTML. An item that is named after its question is not named twice."""
    start = item_id.partition("…")[0].split()
    if question and len(start) > 1 and question.split()[: len(start)] == start:
        return escape(question)
    return f"<b>{escape(item_id)}.</b> {escape(question)}"


def response_html(
    card: pd.Series, question: str, evidence: Evidence, parts: Sequence[Segment] = (), *, named: bool = True
) -> str:
    nearest = evidence.neighbours[0].response if evidence.neighbours else card["response"]
    # A classifier's evidence is its own words, not a difference from a neighbour.
    if card["basis"] == Basis.CLASSIFIER:
        nearest = card["response"]
    shown = highlight(card["response"], nearest) if card["response"].strip() else "<i>(blank)</i>"
    below = ""
    if parts:
        is_reason = card["status"] == MATCHED and card["basis"] == Basis.SCHEME
        role = (
            "the reason"
            if is_reason
            else "not the reason for its score"
            if pd.notna(card["score"])
            else "not enough for a score"
        )
        below = f'<div class="sm-text sm-quiet">Underlined: what the marking scheme finds ({role}).</div>'
        if evidence.neighbours:
            below = f'<div class="sm-text">{in_parts(parts)}</div>{below}'
        else:
            shown = in_parts(parts)
    size = " sm-long" if len(card["response"]) > 160 else ""
    others = f" and {text.count(card['examinees'] - 1, 'other')}" if card["examinees"] > 1 else ""
    writers = (
        f"Examinee {card['examinee_id']}{others}" if named else text.count(card["examinees"], "examinee")
    )
    return (
        f'<div class="sm-card"><div class="sm-text sm-question">{titled(card["item_id"], question)}</div>'
        f'<div class="sm-text sm-response{size}">{shown}</div>{below}'
        f'<div class="sm-text sm-quiet">{escape(writers)}</div></div>'
    )


def outcome_html(card: pd.Series, *, settled: bool = False) -> str:
    """Unless it is `settled`, a mark that differs from the machine's score is shown as one to check."""
    suggestion = "" if pd.isna(card["suggested_score"]) else f" It would suggest {card['suggested_score']:g}."
    if card["status"] == MATCHED:
        return text.notice_html("info", f"Scored {card['score']:g} by the machine. {card['reason']}")
    if card["status"] == UNMATCHED and not card.get("counts", True):
        return text.notice_html("info", f"This counts in no total, so it needs no score.{suggestion}")
    if card["status"] == UNMATCHED:
        return text.notice_html("info", f"Needs a human. {card['reason']}{suggestion}")
    if card["machine_status"] == MATCHED:
        machine = f"\nThe machine gives {card['suggested_score']:g}."
    else:
        machine = f"\nThe machine leaves it to a human.{suggestion}" if suggestion else ""
    differs = card["machine_status"] == MATCHED and card["suggested_score"] != card["score"]
    counts = " The person's mark counts." if differs else ""
    return text.notice_html(
        "warning" if differs and not settled and card["kind"] not in _ON_PURPOSE else "success",
        f"Score {card['score']:g}. {card['reason']}{machine}{counts}",
    )


def grounds_html(card: pd.Series, evidence: Evidence) -> str:
    """The model's probabilities and the closest marked answers, where it has any."""
    return _probabilities(card, evidence) + _references(card, evidence)


def _probabilities(card: pd.Series, evidence: Evidence) -> str:
    if not evidence.probabilities or (card["basis"] == Basis.BLEND and card["status"] == MATCHED):
        return ""  # A blend's reason, which is then on show, has said it all.
    chances = "; ".join(
        f"score {score:g}: <b>{_percent(chance)}</b>" for score, chance in evidence.probabilities
    )
    lines = [f"The model's probabilities are {chances}."]
    lines += [
        f"<mark>{escape(passage)}</mark> probably makes the point: {escape(wording)}"
        for passage, wording in evidence.likely
    ]
    for direction, sign in [("towards", 1), ("away from", -1)]:
        if words := [f"<mark>{escape(word)}</mark>" for word, weight in evidence.words if sign * weight > 0]:
            lines.append(
                f"Words that moved it most {direction} {card['suggested_score']:g}: {', '.join(words)}"
            )
    if card["basis"] == Basis.CLASSIFIER and not any(weight > 0 for _, weight in evidence.words):
        lines.append(
            "No word here pushed it towards that score: it leans on the question and the item's usual marks."
        )
    return f'<div class="sm-card sm-text">{"<br>".join(lines)}</div>'


def _percent(chance: float) -> str:
    return "over 99.9%" if chance > 0.999 else "under 0.1%" if chance < 0.001 else f"{chance:.1%}"


def _references(card: pd.Series, evidence: Evidence) -> str:
    """A reference is called the reason only when it gave the response the score that it has."""
    if not evidence.neighbours:
        return ""
    decided = card["status"] == MATCHED and card["basis"] in NEIGHBOUR_DECIDED
    roles = ["The reason" if decided else "Closest", *["Also close"] * (len(evidence.neighbours) - 1)]
    rows = dict(zip(evidence.neighbours, roles, strict=True))
    if evidence.rival and evidence.rival != evidence.neighbours[0]:
        rows[evidence.rival] = "Closest with another score"
    title = "Marked answer"
    if card["basis"] == Basis.BLEND:
        title = "Closest marked answers (part of the reason)"
    elif card["basis"] == Basis.EXPLANATION:
        title = "Similar marked answers (for comparison; not the reason)"
    elif card["basis"] not in NEIGHBOUR_DECIDED:
        title = "Similar marked answers (by spelling; not the reason)"
    body = "".join(_row(role, neighbour, card["response"]) for neighbour, role in rows.items())
    differ = any(
        normalise_keeping_symbols(neighbour.response) != normalise_keeping_symbols(card["response"])
        for neighbour in rows
    )
    legend = (
        "<caption><mark>Highlighted</mark> words differ or have moved. The response is compared with the closest."
        "</caption>"
    )
    return (
        f'<table class="sm-card sm-references">{legend if differ else ""}<tr><td></td><th>{title}</th>'
        '<th title="1 means identical.">Similarity</th><th>Mark</th><th>Written by</th></tr>'
        f"{body}</table>"
    )


def _row(role: str, neighbour: Neighbour, response: str) -> str:
    sources = [text.count(neighbour.examinees, "examinee")] if neighbour.examinees else []
    sources += ["answer key" if neighbour.score else "key, as wrong"] if neighbour.in_key else []
    dissent = f" ({neighbour.dissent} marked otherwise)" if neighbour.dissent else ""
    similarity = neighbour.similarity if neighbour.similarity == 1 else min(neighbour.similarity, 0.999)
    style = ' class="sm-reason"' if role == "The reason" else ""
    return (
        f'<tr{style}><th>{role}</th><td class="sm-text">{highlight(neighbour.response, response)}</td>'
        f"<td>{similarity:.3f}</td><td><b>{neighbour.score:g}</b>{dissent}</td><td>{', '.join(sources)}</td></tr>"
    )
