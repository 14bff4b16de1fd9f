"""Beside the editor: what the draft settles in the sitting, and what the cohort wrote that it lacks."""

from functools import reduce
from textwrap import shorten

import streamlit as st

from grading.scheme.editable import EditableItem, Row
from grading.ui.common import controls, text
from grading.ui.scheme import item_form
from grading.workflow.exams.exams import Exam
from grading.workflow.schemes import effects
from grading.workflow.schemes.effects import Effect

_MOST_PHRASES, _MOST_PROPOSED, _MOST_DANGEROUS = 6, 15, 3
_LONGEST = 200


def settled(effect: Effect) -> str:
    counts = effect.by_item.sum()
    marked = f", {counts['marked']:,} of them marked by people" if counts["marked"] else ""
    done = counts["matched"] + counts["marked"]
    return f"{done:,} of {text.count(counts['responses'], 'response')} settled{marked}."


def show_effect(exam: Exam, effect: Effect, item: EditableItem) -> None:
    text.heading(settled(effect))
    if dangerous := effect.by_item["dangerous"].sum():
        where = ", ".join(effect.by_item.index[effect.by_item["dangerous"] > 0])
        text.quiet(f"Dangerous answers: {dangerous:,}, in {where}.")
    if item.item_id not in effect.by_item.index:
        text.notice("warning", "No response in this sitting is to this item. Check its name.")
        return
    own = effect.by_item.loc[item.item_id].to_dict()
    text.heading(f"In this item: {own['responses'] - own['unmatched']:,} of {own['responses']:,}.")
    if len(found := effect.dangerous(item.item_id)):
        examples = "; ".join(f'"{response}"' for response in found.index[:_MOST_DANGEROUS])
        text.quiet(f"{text.count(found.sum(), 'dangerous answer')}, such as {examples}.")
    if item.rows:
        _offer_phrases(exam, effect, item)
    else:
        _offer_points(exam, effect, item)


def _offer_phrases(exam: Exam, effect: Effect, item: EditableItem) -> None:
    options = item_form.meanings(item)

    def add(phrase: str, key: str) -> None:
        item_form.edit(exam, item, lambda: item.with_wording(options[st.session_state[key]](phrase)))
        controls.reset("phrases")

    if phrases := effect.open_phrases(item.item_id)[:_MOST_PHRASES]:
        text.quiet("The commonest phrases that it lacks, with how many wrote each:")
    for place, (phrase, examinees) in enumerate(phrases, 1):
        key = f"{controls.fresh_key('phrases')}-{exam.id}-{item.item_id}-{phrase}"
        with controls.row(wrap=False):
            st.text(f"{shorten(phrase, _LONGEST)} ({examinees:,})", width="stretch")
            st.selectbox(
                f"Phrase {place} counts as",
                options,
                None,
                key=key,
                on_change=add,
                args=(phrase, key),
                placeholder="Counts as",
                label_visibility="collapsed",
                width=190,
            )


def _offer_points(exam: Exam, effect: Effect, item: EditableItem) -> None:
    proposed = effects.proposals(effect.now.sitting, item.item_id)[:_MOST_PROPOSED]
    keys = {each.text: f"propose-{exam.id}-{item.item_id}-{each.text}" for each in proposed}
    ticked = [wording for wording, key in keys.items() if st.session_state.get(key)]

    def add(rows: list[Row]) -> None:
        item_form.edit(exam, item, lambda: reduce(EditableItem.with_wording, rows, item))

    if not proposed:
        return
    text.quiet("Examinees wrote these most often. Tick those that earn credit.")
    with st.container(gap="xxsmall", height=305 if len(proposed) > 10 else "content", border=False):
        for wording, examinees in proposed:
            st.checkbox(f"{text.as_label(shorten(wording, _LONGEST))} ({examinees:,})", key=keys[wording])
    with controls.row():
        points = [Row(wording, min(1.0, item.max_score or 1), point=wording) for wording in ticked]
        st.button("Add as points", on_click=add, args=(points,), disabled=not ticked)
        answers = [Row(wording, item.max_score or 1.0) for wording in ticked]
        st.button("Add as right answers", on_click=add, args=(answers,), disabled=not ticked)
