"""The keys that decide a card of the Marking page."""

from collections.abc import Sequence

from grading.scheme.applied import OpenPhrase
from grading.ui.common.deck.cards import OTHERS, Form, Key, other_score, shortcut_for
from grading.ui.marking import card_address
from grading.workflow.marking.cards import Card
from grading.workflow.marking.choices import Action, Choice
from grading.workflow.marking.tasks import Task

CONFIRM = "confirm"
"""The slot for the key that confirms a dangerous answer."""
_POINT_KEYS = "BEGIJKLNPQTVXZ"
"""The letters that nothing else uses, but for O, which looks like 0. A digit is a score on the next card."""
_LONGEST_LABEL = 40


def for_scores(card: Card, scores: Sequence[float], *, suggest: bool) -> list[Key]:
    keys = [Key(f"Score {score:g}", shortcut_for(score), Choice(Action.SCORE, score)) for score in scores]
    if suggest and card.suggestion is not None:
        label = f"Accept the {'machine' if card.task == Task.NEAR else 'suggestion'}: {card.suggestion:g}"
        keys.append(Key(label, "A", Choice(Action.SCORE, card.suggestion), primary=True))
    if not card.answer_ids[1:]:
        return [*keys, Key("Dangerous", "D", Choice(Action.DANGEROUS)), other_score()]
    return [*keys, other_score(), *(_pull_out(card, member) for member in range(len(card.answer_ids)))]


def for_danger(scores: Sequence[float]) -> list[Key]:
    """The scores have no shortcut, or a marker who presses 0 from habit would dismiss the flag."""
    return [
        Key("Confirm: it is dangerous", "D", Choice(Action.DANGEROUS), slot=CONFIRM, primary=True),
        *(Key(f"Score {score:g}", "", Choice(Action.SCORE, score)) for score in scores),
        other_score(),
    ]


def for_phrase(phrase: OpenPhrase, points: Sequence[str]) -> list[Key]:
    if phrase.is_unit:
        return [
            Key("Accept", "Y", Choice(Action.ACCEPT_UNIT)),
            Key("Do not accept", "0", Choice(Action.NOTHING)),
        ]
    shortcuts = point_keys(points)
    keys = [
        *(
            Key(shortened(each), shortcuts.get(each, ""), Choice(Action.POINTS, points=(each,)))
            for each in points
        ),
        Key("Earns nothing", "0", Choice(Action.NOTHING)),
        Key("Dangerous", "D", Choice(Action.DANGEROUS)),
    ]
    several = Form("points", "It makes", "Give these points", points)
    return [*keys, Key("Several points", "", Choice(Action.POINTS), form=several)] if points[1:] else keys


def on_every_card(card: Card, *, is_whole: bool) -> list[Key]:
    """A comment for the examinee has a box of its own, so that no private comment gets there by a slip."""
    given = "any answer on this card" if card.answer_ids[1:] else "this answer"
    reach = f"It goes on the feedback sheet of everyone who gave {given}. Name and quote nobody else."
    feedback = Form("text", "Comment for the examinee", "Save the comment", help=reach)
    keys = [Key("Skip", "S", Choice(Action.SKIP), slot=OTHERS)]
    if card.phrase:
        keys.insert(
            0, Key("Decide the phrase" if is_whole else "Mark it whole", "W", slot=OTHERS, flips=True)
        )
    if card.task != Task.ADJUDICATE:
        keys.append(Key("Flag for an adjudicator", "F", Choice(Action.FLAG), slot=OTHERS))
    return [
        *keys,
        Key("To the examinee", "", Choice(Action.FEEDBACK), slot=OTHERS, form=feedback, stays=True),
    ]


def point_keys(points: Sequence[str]) -> dict[str, str]:
    """Each point gets the first free letter of its name, or else any free one, while they last."""
    keys: dict[str, str] = {}
    for letters_of in (lambda name: name[:1], lambda name: name + _POINT_KEYS):
        for point in points:
            free = (
                key for key in letters_of(point.upper()) if key in _POINT_KEYS and key not in keys.values()
            )
            if point not in keys and (key := next(free, None)):
                keys[point] = key
    return keys


def shortened(point: str) -> str:
    name = " ".join(point.split())
    return name if len(name) <= _LONGEST_LABEL else f"{name[: _LONGEST_LABEL - 1]}…"


def member_slot(member: int) -> str:
    return f"member-{member}"


def _pull_out(card: Card, member: int) -> Key:
    rest = card.answer_ids[:member] + card.answer_ids[member + 1 :]
    return Key(
        "Pull out",
        f"Shift+{member + 1}",
        Choice(Action.PULL_OUT, member=member),
        card_address.place_of(rest),
        member_slot(member),
        help="Leave this one out of the group. It comes back last, by itself.",
    )
