"""The pages, and links between them."""

from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

import streamlit as st

from grading.common.paths import APP_FOLDER
from grading.ui.common import text
from grading.workflow.access import rights
from grading.workflow.access.rights import Role
from grading.workflow.exams.next_steps import NextStep


@dataclass(frozen=True)
class Destination:
    title: str
    icon: str
    other_roles: tuple[Role, ...] = ()
    """The roles that may use the page, besides administrators."""
    in_menu: bool = field(default=True, compare=False)
    is_open: bool = field(default=True, compare=False)

    def admits(self, role: Role | None) -> bool:
        return role == Role.ADMINISTRATOR or role in self.other_roles

    def page(self) -> Any:
        name = self.title.lower()
        return st.Page(
            APP_FOLDER / "pages" / f"{name}.py" if self.is_open else self._refuse,
            title=self.title,
            icon=f":material/{self.icon}:",
            url_path=name,
            default=self == HOME,
            visibility="visible" if self.in_menu else "hidden",
        )

    def link(self, label: str, **query: object) -> None:
        st.page_link(self.page(), label=label, icon=":material/arrow_forward:", query_params=_as_text(query))

    def go(self, **query: object) -> NoReturn:
        st.switch_page(self.page(), query_params=_as_text(query))

    def _refuse(self) -> None:
        st.title(self.title, anchor=False)
        if not rights.roles_held():
            say_whom_to_ask()
        turn_away("Your role does not include this page. If you need it, ask an administrator of your exam.")


def _as_text(query: dict[str, object]) -> dict[str, str]:
    return {name: str(value) for name, value in query.items()}


HOME = Destination("Home", "home", (Role.MARKER, Role.VIEWER))
RESPONSES = Destination("Responses", "upload_file")
SCHEME = Destination("Scheme", "checklist")
MODELS = Destination("Models", "model_training")
THRESHOLD = Destination("Threshold", "tune")
AUDIT = Destination("Audit", "fact_check", (Role.MARKER,))
MARKING = Destination("Marking", "edit_note", (Role.MARKER,))
RESULTS = Destination("Results", "download")
STUDIES = Destination("Studies", "science")
OFFICE = Destination("Office", "business_center")
SUMMARY = Destination("Summary", "bar_chart", (Role.VIEWER,))
ALL = (HOME, RESPONSES, SCHEME, MODELS, THRESHOLD, AUDIT, MARKING, RESULTS, SUMMARY, STUDIES, OFFICE)

FOR_STEP: dict[NextStep, tuple[Destination, dict[str, str]]] = {
    NextStep.UPLOAD: (RESPONSES, {}),
    NextStep.ADD_SCHEME: (SCHEME, {"tab": "Items"}),
    NextStep.TRAIN: (MODELS, {"tab": "Train"}),
    NextStep.WAIT: (MODELS, {}),
    NextStep.CHOOSE_THRESHOLD: (THRESHOLD, {}),
    NextStep.APPLY_POLICY: (RESULTS, {"tab": "Release"}),
    NextStep.AUDIT: (AUDIT, {}),
    NextStep.ADD_MARKS: (MARKING, {"task": "Mark"}),
    NextStep.MARK: (MARKING, {"task": "Mark"}),
    NextStep.MARK_SAMPLE: (MARKING, {"task": "Check"}),
    NextStep.UPLOAD_MORE: (RESPONSES, {}),
    NextStep.SET_PASS_MARK: (RESULTS, {"tab": "Pass mark and items"}),
    NextStep.CHECK: (MARKING, {"task": "Check"}),
    NextStep.RELEASE: (RESULTS, {"tab": "Release"}),
    NextStep.SEE_RELEASE: (RESULTS, {"tab": "Release"}),
    NextStep.NOTHING: (AUDIT, {}),
}
"""The page for each step, and the tab on it."""


EVERY_WORDING = "every-wording"
"""The key of the table on Scheme that shows the whole answer key, as the last release's tab did."""
_MOVED_TO_SCHEME = {(MODELS, "tab", "Lexicon"): "Synonyms", (MARKING, "task", "Answer key"): "Items"}
"""Tabs of the last release, and the tab of Scheme that does each one's job now."""


def follow_moved_tab(page: Destination, exam_id: int) -> None:
    for (old_page, name, old_tab), tab in _MOVED_TO_SCHEME.items():
        if page == old_page and st.query_params.get(name) == old_tab and rights.administers(exam_id):
            st.session_state[EVERY_WORDING] = tab == "Items"
            SCHEME.go(exam=exam_id, tab=tab)


def visible() -> list[Destination]:
    """Every page as this person meets it. One that they cannot use is not in the menu, and refuses a link."""
    held, pages = rights.roles_held(), []
    for destination in ALL:
        is_open = destination.title == "Home" or any(map(destination.admits, held))
        # Results tells an administrator all that Summary does.
        in_menu = Role.VIEWER in held if destination == SUMMARY else is_open
        pages.append(replace(destination, in_menu=in_menu, is_open=is_open))
    return pages


def turn_away(message: str, link: str = "See your exams") -> NoReturn:
    text.notice("info", message)
    HOME.link(link)
    st.stop()


def say_whom_to_ask() -> NoReturn:
    who = rights.person()
    text.notice(
        "info",
        f"You have no role in any exam yet. Ask your exam's administrator, or whoever runs Second Marker here, "
        f"to add {who.address if who else 'you'} on the Office page.",
    )
    st.stop()
