"""The scheme as a whole: choosing an item, uploading, downloading, and saving the draft."""

import streamlit as st

from grading import files
from grading.common.quoting import list_some
from grading.scheme.editable import stored_rows
from grading.ui.common import controls, layout, navigation, tables, text, upload
from grading.ui.common.differences import show_differences
from grading.ui.scheme import item_form, live_effect
from grading.workflow.exams import exams
from grading.workflow.exams.exams import Exam, Sitting
from grading.workflow.schemes import drafts, effects
from grading.workflow.schemes.drafts import Draft
from grading.workflow.schemes.effects import Effect

_MOST_ROWS = 2000
_FILE_HELP = (
    "CSV or Excel, with a row for each wording. It needs the columns item_id and response, and may have question, "
    "point, score, max_score, tolerance, critical, feedback and topic."
)


def show_scheme(exam: Exam, sitting: Sitting | None) -> None:
    draft = drafts.current(exam)
    top = st.container(gap="xsmall")
    left, right = st.columns([2, 1], gap="medium")
    with left, st.container(gap="xsmall"):
        if item_id := _choose_item(exam, draft):
            item_form.show_item(exam, draft.items[item_id])
    effect, is_sound = None, False
    with top:
        with text.errors_shown():
            effect = effects.of(sitting, draft) if sitting else None
            if draft.changed:
                effects.check(draft)
            is_sound = True
        if draft.changed:
            _offer_to_save(exam, draft, effect, is_sound=is_sound)
        elif _has_wordings(draft):
            # It stands where the draft's notice will, so that the first edit does not move the form.
            with controls.row(height=40, border=False):
                text.quiet("There are no unsaved changes.")
                layout.link_to_next_step(exam, sitting)
        else:
            _ask_for_file(exam)
    with right, st.container(gap="xsmall"):
        if effect and item_id:
            live_effect.show_effect(exam, effect, draft.items[item_id])
        elif not sitting:
            text.quiet("Once the exam has responses, what the scheme settles is shown here.")
    if _has_wordings(draft):
        controls.fold("Every item's wordings", navigation.EVERY_WORDING, lambda: _show_every_wording(draft))


def _show_every_wording(draft: Draft) -> None:
    rows = stored_rows(draft.items.values())
    columns = ["item_id", "point", "response", "score", "max_score", "tolerance", "critical"]
    tables.show(rows[columns].head(_MOST_ROWS), item_form.COLUMNS | {"max_score": "Full marks"})
    if len(rows) > _MOST_ROWS:
        text.quiet(f"The first {_MOST_ROWS:,} of {len(rows):,}. The download has them all.")


def _has_wordings(draft: Draft) -> bool:
    return any(item.rows for item in draft.items.values())


def _choose_item(exam: Exam, draft: Draft) -> str | None:
    """The address holds the item's place in the list, so that no name of the user's goes there."""
    names = list(draft.items)
    with controls.row():
        place = names and layout.choose("Item", {at: f"Item: {name}" for at, name in enumerate(names, 1)})
        with st.popover("New item", icon=":material/add:"), st.form("new-item", True, border=False):
            st.text_input("Item name", key="new-item-name", help="As in the file of responses, such as Q1.")
            st.form_submit_button("Add the item", on_click=_add_item, args=(exam, len(names) + 1))
        if draft.changed or _has_wordings(draft):
            with st.popover(
                "Upload", icon=":material/upload:", key=f"open-{controls.fresh_key('scheme-file')}"
            ):
                _ask_for_file(exam)
        if names:
            controls.download(
                "Download", lambda: files.to_excel({"Scheme": drafts.as_file(exam)}), "scheme.xlsx"
            )
    return names[place - 1] if place else None


def _add_item(exam: Exam, place: int) -> None:
    with layout.errors_remembered():
        drafts.add_item(exam, st.session_state["new-item-name"])
        st.query_params["item"] = str(place)


def _ask_for_file(exam: Exam) -> None:
    label = "Upload a marking scheme or an answer key"
    key = f"{controls.fresh_key('scheme-file')}-{exam.id}"
    if file := st.file_uploader(label, upload.FILE_TYPES, key=key, help=_FILE_HELP):
        with text.errors_shown():
            table = upload.table_from(file)
            if table.encoding:
                tables.show(table.head())
            is_clear = len(table.sheets) < 2 and not table.encoding
            if is_clear or st.button("Use this file" if table.encoding else "Use this sheet"):
                drafts.upload(exam, table)
                if not drafts.current(exam).changed:
                    layout.remember(" ".join([f"{file.name} changes nothing.", *table.warnings]), "info")
                controls.reset("scheme-file")
                st.rerun()


def _offer_to_save(exam: Exam, draft: Draft, effect: Effect | None, *, is_sound: bool) -> None:
    what = draft.file or f"changes to {text.count(len(draft.changed), 'item')}"
    moved = effect and effect.differences
    if moved and moved.totals.empty and len(moved.scores) and moved.scores["before"].isna().all():
        outcome = f"It would score {text.count(len(moved.scores), 'more response')}."
    else:
        outcome = moved.summary if moved else ""
    with controls.notice_row("info", f"Not saved yet: {what}. {outcome}"):
        is_open = bool(effect) and st.toggle("Show changes", key="scheme-changes")
        if st.button("Discard"):
            drafts.discard(exam)
            st.rerun()
        leads_on = bool(draft.file and effect and effect.by_item["unmatched"].any())
        if leads_on:
            layout.prepare_for_marking()
        is_pressed = st.button(
            "Save, and start marking" if leads_on else "Save", type="primary", disabled=not is_sound
        )
    if is_pressed:
        with text.errors_shown():
            _save(exam, draft, effect, leads_on=leads_on)
    for warning in draft.warnings:
        text.notice("warning", warning)
    if effect:
        _show_changes(exam, draft, effect, in_full=is_open)


def _save(exam: Exam, draft: Draft, effect: Effect | None, *, leads_on: bool) -> None:
    unworded = drafts.save(exam, draft, seen=controls.version_seen())
    said = ["The scheme is saved.", *([live_effect.settled(effect)] if effect else [])]
    if unworded:
        said.append(f"New items stay in the draft until they have a wording: {list_some(unworded)}.")
    if effect and effect.now.policy:
        said.append("The model keeps what it learnt from the old one until it is updated, on Marking.")
    layout.remember(" ".join(said))
    if effect and leads_on:
        navigation.MARKING.go(exam=exam.id, sitting=effect.now.sitting.id)
    st.rerun()


def _show_changes(exam: Exam, draft: Draft, effect: Effect, *, in_full: bool) -> None:
    others = [each for each in exams.sittings(exam) if each.id != effect.now.sitting.id]
    if effect.after.possible != effect.now.possible and effect.now.standard.pass_mark is not None:
        text.notice(
            "warning",
            f"The points available go from {effect.now.possible:g} to {effect.after.possible:g}. "
            f"The pass mark stays at {effect.now.standard.pass_mark:g}.",
        )
    if in_full:
        show_differences(effect.differences)
        for other in others:
            text.quiet(f"In {other.name}: {effects.of(other, draft).differences.summary}")
    elif others:
        text.quiet(f"The scheme also holds in {text.count(len(others), 'other sitting')}: see Show changes.")
