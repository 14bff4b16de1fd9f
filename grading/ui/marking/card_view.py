"""What a card of the Marking page shows: the question, the answers and the marking scheme."""

from dataclasses import dataclass, replace
from html import escape

import pandas as pd

from grading.common.cache import derived
from grading.scheme.applied import OpenPhrase
from grading.ui.common import evidence, text
from grading.ui.common.deck import cards
from grading.ui.common.deck.cards import BrowserCard, Key, Note, Side, row, slot, stack
from grading.ui.marking import card_address, card_keys
from grading.workflow.access import rights
from grading.workflow.marking import decisions, tickets
from grading.workflow.marking.cards import Card
from grading.workflow.marking.choices import Action
from grading.workflow.marking.desk import Desk
from grading.workflow.marking.tasks import Task
from grading.workflow.schemes import guide, phrases

UNIT_ALONE = "Judge the unit alone: a wrong number still scores 0."
_COMMENT = Note("Comment", "Comment: M, then Enter", Action.COMMENT)


@dataclass(frozen=True)
class CardView:
    desk: Desk
    card: Card
    suggest: bool

    def for_browser(self) -> BrowserCard:
        """A card with a phrase has two sides, one for the phrase and one for the whole response."""
        card = self.card
        asked = [card.phrase, None] if card.asks_phrase else [None, card.phrase]
        return BrowserCard(
            place=card_address.place_of(card.answer_ids),
            sides=[self._side(phrase) for phrase in asked] if card.phrase else [self._side(None)],
            answer_ids=card.answer_ids,
            item_id=card.item_id,
            note=_COMMENT,
        )

    def _side(self, phrase: OpenPhrase | None) -> Side:
        desk, card = self.desk, self.card
        key_rows, keys = self._deciding(phrase)
        work = stack(
            text.notice_html("info", card.why) if card.why else "",
            question_html(card),
            row(slot(cards.PICTURES)),
            self._answers(phrase),
            self._cautions(),
            key_rows,
            row(slot(cards.OTHERS), slot(cards.NOTE)),
            text.notice_html("info", "\n".join(card.notes)) if card.notes else "",
            row(slot(cards.UNDO)),
        )
        ticket = replace(
            tickets.blank(desk.now.sitting, desk.who),
            answer_ids=tuple(card.answer_ids),
            seen=desk.seen,
            task=card.task,
            critical=self._critical,
            phrase=phrase,
        )
        return Side(
            html=f'<div class="sm-beside">{work}{stack(self._scheme, self._advice(phrase))}</div>',
            keys=[*keys, *card_keys.on_every_card(card, is_whole=not phrase)],
            ticket=tickets.seal(ticket),
            name=_name_of(phrase) if phrase else cards.name_of(card.answers["response"].iloc[0]),
            asks=phrases.key_of(phrase) if phrase else card.why,
            settles=phrase.answer_ids if phrase else card.answer_ids,
        )

    @property
    def _critical(self) -> str:
        """The scheme's dangerous answer, if the card asks for a ruling on one."""
        return self.desk.critical_in(self.card.answer_ids[0]) if self.card.task == Task.ADJUDICATE else ""

    def _deciding(self, phrase: OpenPhrase | None) -> tuple[str, list[Key]]:
        """The rows of slots, and the keys that go in them."""
        desk, card, first = self.desk, self.card, self.card.answer_ids[0]
        if phrase:
            points = list(desk.schemes[card.item_id].scheme.points)
            return row(slot(cards.SCORES)), card_keys.for_phrase(phrase, points)
        scores = decisions.score_choices(desk.now.sitting, card.item_id)
        if not self._critical:
            return row(slot(cards.SCORES)), card_keys.for_scores(card, scores, suggest=self.suggest)
        mark = desk.danger_in(first)["mark"].fillna(0).max()
        is_unsettled = first in (*desk.disputed, *desk.flagged)
        outcome = f"keeps the {mark:g} that a person gave it" if mark and not is_unsettled else "scores 0"
        key_rows = (
            text.quiet_html(
                f"If you confirm that the answer gives it, it {outcome} and is listed for the board."
            ),
            row(slot(card_keys.CONFIRM)),
            row(text.quiet_html("It is not dangerous:"), slot(cards.SCORES)),
        )
        return "".join(key_rows), card_keys.for_danger(scores)

    def _answers(self, phrase: OpenPhrase | None) -> str:
        card, lines = self.card, []
        for member, (answer_id, response, examinees) in enumerate(card.answers.itertuples()):
            size = " sm-long" if len(response) > 160 else " sm-member" if card.answer_ids[1:] else ""
            shown = escape(response) if response.strip() else "<i>(blank)</i>"
            shown = evidence.in_parts(card.parts.get(answer_id, ()), phrase) or shown
            writers = "" if phrase else text.quiet_html(text.count(examinees, "examinee"))
            answer = f'<div class="sm-text sm-response{size}">{shown}</div>'
            lines.append(row(answer, writers, slot(card_keys.member_slot(member))))
        return stack(*lines, _phrase_question(phrase) if phrase else "", look="sm-answers")

    def _cautions(self) -> str:
        cautions = ""
        if self.card.was_skipped:
            cautions += text.quiet_html(
                "You put this one off earlier. If you cannot decide it, flag it for an adjudicator."
            )
        if self.card.own_dispute:
            how = "" if rights.are_checked() else ": they type their name at the top"
            cautions += text.notice_html(
                "warning",
                f"You gave one of the marks that differ. Leave this to a third person if you can{how}. "
                "If you settle it, the history shows that you did both.",
            )
        return cautions

    def _advice(self, phrase: OpenPhrase | None) -> str:
        card = self.card
        if self.suggest and card.doubt and not phrase:
            return text.notice_html("info", f"No score is suggested. {card.doubt}")
        if self.suggest and card.likely_points:
            return text.quiet_html("\n".join(["It probably says:", *card.likely_points]))
        return ""

    @property
    def _scheme(self) -> str:
        if self.card.scheme.empty:
            administers = rights.administers(self.desk.now.sitting.exam_id)
            typing = ", or write one on the Scheme page" if administers else ""
            return text.quiet_html(f"This item has no marking scheme. You can mark without one{typing}.")
        return _scheme_table(self.desk, self.card.item_id, self.card.task.is_blind)


def question_html(card: Card) -> str:
    """The browser shows the badge when the card before was of another item."""
    badge = '<span class="sm-badge" hidden>Now a different item</span>'
    return f'<div class="sm-card sm-text sm-question">{badge}{evidence.titled(card.item_id, card.question)}</div>'


def _name_of(phrase: OpenPhrase) -> str:
    return phrases.named(phrase) if phrase.is_unit else f"the phrase {phrases.named(phrase)}"


def _phrase_question(phrase: OpenPhrase) -> str:
    named = phrases.named(phrase)
    asked = f"Is {named} accepted?" if phrase.is_unit else f"{named}: which point, or none?"
    reach = f"This decides it for {text.count(phrase.examinees, 'examinee')}, and joins the scheme."
    return text.heading_html(asked) + text.quiet_html(f"{reach} {UNIT_ALONE}" if phrase.is_unit else reach)


@derived
def _scheme_table(desk: Desk, item_id: str, is_blind: bool) -> str:
    scheme, body = desk.scheme_of(item_id, is_blind=is_blind), ""
    for line in guide.lines_of(scheme):
        others = [wording for wording in line.wordings if wording != line.label]
        shown = [f"<b>{escape(line.label)}</b>"] if line.label else []
        shown += [(" | " if line.label else "\n").join(map(escape, others))] if others else []
        notes = "".join(f'<div class="sm-quiet">Note: {escape(note)}</div>' for note in line.notes)
        body += f'<tr><td class="sm-text">{": ".join(shown)}{notes}</td><td><b>{line.score:g}</b></td></tr>'
    full = scheme["max_score"].max()
    title = "Marking scheme" if pd.isna(full) else f"Marking scheme, out of {full:g}"
    table = f'<table class="sm-references sm-scheme"><tr><th>{title}</th><th>Score</th></tr>{body}</table>'
    return f'<div class="sm-scrolling" tabindex="0">{table}</div>'
