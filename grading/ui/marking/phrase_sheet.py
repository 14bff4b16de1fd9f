"""The sheet on which many open phrases are ticked at once."""

from html import escape

import streamlit as st

from grading.common.errors import UserError
from grading.scheme.applied import OpenPhrase
from grading.scheme.segments import Segment
from grading.ui.common import controls, evidence, layout, text
from grading.ui.marking import card_address, card_keys
from grading.ui.marking.card_view import UNIT_ALONE
from grading.workflow.marking import dealing
from grading.workflow.marking.desk import Desk
from grading.workflow.marking.tasks import Task
from grading.workflow.schemes import phrases
from grading.workflow.schemes.phrases import ACCEPTED, DANGEROUS, NOTHING, Verdict


def show_sheet(desk: Desk, item_id: str) -> None:
    """A tick belongs to its phrase, so it stays there while colleagues' decisions change the sheet."""
    sheet, state = dealing.take_sheet(desk, item_id), st.session_state
    name = controls.fresh_key(f"sheet-{desk.now.sitting.id}-{item_id}")
    boxes = [f"{name}-{phrases.key_of(phrase)}" for phrase in sheet]

    def save() -> None:
        with layout.errors_remembered():
            ticked = [
                (phrase, _joined(phrase, state[box]))
                for phrase, box in zip(sheet, boxes, strict=True)
                if state.get(box)
            ]
            if disputes := phrases.decide(desk.now.sitting, item_id, ticked, who=desk.who):
                layout.remember("\n".join(map(str, disputes)), "warning")
            controls.reset(f"sheet-{desk.now.sitting.id}-{item_id}")
            card_address.leave()

    examples = desk.waiting(Task.MARK)["response"]
    with st.form(name, enter_to_submit=False):
        advice = "Tick what each phrase earns. Leave any that depends on its context."
        text.quiet(UNIT_ALONE if all(phrase.is_unit for phrase in sheet) else advice)
        for number, (phrase, box) in enumerate(zip(sheet, boxes, strict=True), 1):
            example, ticks = st.columns([1, 2], vertical_alignment="center")
            with example:
                _show_example(desk, phrase, examples[phrase.answer_ids[0]])
            choices = _choices(desk, item_id, phrase)
            ticks.pills(
                f"What phrase {number} earns",
                list(choices),
                selection_mode="multi",
                format_func=choices.__getitem__,
                key=box,
                label_visibility="collapsed",
                wrap=True,
            )
        st.form_submit_button("Save the ticked phrases", type="primary", on_click=save)


def _show_example(desk: Desk, phrase: OpenPhrase, response: str) -> None:
    parts = [
        part if part.phrase == phrase.key else Segment(part.text)
        for part in desk.parts_of(phrase.item_id, response)
    ]
    st.html(
        f'<div class="sm-text"><b>{escape(phrases.named(phrase))}</b>, {text.count(phrase.examinees, "examinee")}'
        f'<div class="sm-quiet">{evidence.in_parts(parts, phrase)}</div></div>'
    )


def _choices(desk: Desk, item_id: str, phrase: OpenPhrase) -> dict[Verdict, str]:
    if phrase.is_unit:
        return {ACCEPTED: "Accept", NOTHING: "Do not accept"}
    points = {
        Verdict((point,)): text.as_label(card_keys.shortened(point))
        for point in desk.schemes[item_id].scheme.points
    }
    return points | {NOTHING: "Earns nothing", DANGEROUS: "Dangerous"}


def _joined(phrase: OpenPhrase, ticks: list[Verdict]) -> Verdict:
    if len(ticks) == 1:
        return ticks[0]
    if not all(tick.points for tick in ticks):
        raise UserError(
            f"The ticks for {phrases.named(phrase)} contradict each other. Take one off, and save again."
        )
    return Verdict(tuple(tick.points[0] for tick in ticks))
