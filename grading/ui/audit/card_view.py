"""The cards of the Audit page: a response with the reasons for its score, and the keys that decide it."""

from dataclasses import dataclass, replace

import pandas as pd

from grading.common.cache import derived
from grading.ui.audit.place import Place, deck_name
from grading.ui.common import evidence, text
from grading.ui.common.deck import cards, deck
from grading.ui.common.deck.cards import BrowserCard, Key, Note, Side, row, slot, stack
from grading.workflow.access import people, rights
from grading.workflow.exams import exams
from grading.workflow.exams.exams import Exam
from grading.workflow.marking import audit, decisions, tickets
from grading.workflow.marking.audit import Filter
from grading.workflow.marking.choices import Action, Choice
from grading.workflow.marking.conflicts import Conflict
from grading.workflow.marking.dealing import CARDS_AHEAD
from grading.workflow.results.scores import Scores
from grading.workflow.schemes import parts

_REASON = Note("Reason", "Reason (optional): M")


def show_cards(current: Scores, here: Place, exam: Exam) -> None:
    reader = (people.marker_name(), rights.administers(exam.id))
    views = _around(current, exam, here.wanted, here.position, *reader)
    deck.show(deck_name(current), current.sitting, views, min(here.position, 1))


@derived
def _around(
    current: Scores, exam: Exam, wanted: Filter, position: int, who: str, administers: bool
) -> list[BrowserCard]:
    """The browser gets the card before the one in view too, so that Previous is as quick as Next."""
    listed, questions = audit.cards(current, wanted), exams.questions(exam)
    positions = range(max(0, position - 1), min(position + CARDS_AHEAD + 1, len(listed)))
    places = [Place(current.sitting.id, wanted, listed, at) for at in positions]
    return [_CardView(current, place, who, administers).for_browser(questions) for place in places]


def show_no_card(current: Scores, end: Place | None) -> None:
    deck.show_only_undo(
        deck_name(current), current.sitting, *(_movement_keys(end) if end and len(end.cards) else ())
    )


@dataclass(frozen=True)
class _CardView:
    current: Scores
    place: Place
    who: str
    administers: bool

    def for_browser(self, questions: dict[str, str]) -> BrowserCard:
        card, sitting, who = self.place.card, self.current.sitting, self.who
        answer_ids, proposed = (int(card["answer_id"]),), audit.proposal(card)
        held = decisions.colleagues_scores(sitting, answer_ids[0], who) if pd.notna(card["mark"]) else []
        ticket = replace(
            tickets.blank(sitting, who), answer_ids=answer_ids, seen=self.current.seen, proposed=proposed
        )
        side = Side(
            html=self._html(card, questions[card["item_id"]], held),
            keys=[*self._score_keys(card, proposed, held), *_movement_keys(self.place)],
            ticket=tickets.seal(ticket),
            name=cards.name_of(card["response"]),
            settles=answer_ids,
        )
        return BrowserCard(
            self.place.name_of(self.place.position), [side], answer_ids, card["item_id"], _REASON
        )

    def _html(self, card: pd.Series, question: str, held: list[Conflict]) -> str:
        sitting = self.current.sitting
        reasons = audit.evidence(self.current, card["answer_id"])
        found = parts.now(sitting, card["item_id"], card["response"])
        given = "; ".join(f"{other.who} gave {other.score:g}" for other in held)
        return stack(
            evidence.response_html(card, question, reasons, found, named=self.administers),
            row(slot(cards.PICTURES)),
            evidence.outcome_html(card),
            _danger_warning(card),
            row(slot(cards.SCORES), slot(cards.NOTE)),
            given
            and text.quiet_html(f"{given}. Another score does not replace it, but goes to adjudication."),
            row(slot(cards.OTHERS), slot(cards.UNDO)),
            evidence.grounds_html(card, reasons),
        )

    def _score_keys(self, card: pd.Series, proposed: float | None, held: list[Conflict]) -> list[Key]:
        then, has_score, keys = self.place.name_of(self.place.next_answer), pd.notna(card["score"]), []
        if proposed is not None:
            verb = "Keep" if pd.notna(card["mark"]) else "Agree" if has_score else "Accept"
            shortcut = "" if proposed and card["critical"] else "A"
            agree = Key(f"{verb} ({proposed:g})", shortcut, Choice(Action.SCORE, proposed), then)
            # A suggestion that the machine would not stand by is not urged on anyone.
            keys.append(replace(agree, alias=_shortcut(card, proposed), primary=has_score))
        for score in decisions.score_choices(self.current.sitting, card["item_id"]):
            if score != proposed:
                disputes = any(other.score != score for other in held)
                verb = "Dispute" if disputes else "Overrule" if has_score else "Mark"
                keys.append(
                    Key(f"{verb} ({score:g})", _shortcut(card, score), Choice(Action.SCORE, score), then)
                )
        return [*keys, cards.other_score(then)]


def _shortcut(card: pd.Series, score: float) -> str:
    """Credit for an answer that the scheme calls dangerous has none, or it could be given from habit."""
    return "" if score and card["critical"] else cards.shortcut_for(score)


def _danger_warning(card: pd.Series) -> str:
    said = f'It may give "{card["critical"]}", which the scheme calls dangerous. So credit has no key.'
    return text.notice_html("warning", said) if card["critical"] else ""


def _movement_keys(place: Place) -> list[Key]:
    return [
        Key(
            label,
            shortcut,
            opens=place.name_of(target),
            slot=cards.OTHERS,
            disabled=target not in range(len(place.cards)),
        )
        for label, shortcut, target in [
            ("Previous", "P", place.position - 1),
            ("Next", "N", place.position + 1),
        ]
    ]
