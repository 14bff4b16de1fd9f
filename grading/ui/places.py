"""The pages, and links between them."""

from dataclasses import dataclass
from typing import Any, NoReturn

import streamlit as st

from grading.paths import APP_FOLDER
from grading.workflow import rights
from grading.workflow.exams import Step
from grading.workflow.rights import Role


@dataclass(frozen=True)
class Place:
    title: str
    icon: str
    others: tuple[Role, ...] = ()
    """Who may use it besides administrators."""

    def admits(self, role: Role | None) -> bool:
        return role == Role.ADMINISTRATOR or role in self.others

    def page(self) -> Any:
        path = APP_FOLDER / "pages" / f"{self.title.lower()}.py"
        return st.Page(path, title=self.title, icon=f":material/{self.icon}:", default=self == HOME)

    def link(self, label: str, **query: object) -> None:
        st.page_link(self.page(), label=label, icon=":material/arrow_forward:", query_params=_as_text(query))

    def go(self, **query: object) -> NoReturn:
        st.switch_page(self.page(), query_params=_as_text(query))


def _as_text(query: dict[str, object]) -> dict[str, str]:
    return {name: str(value) for name, value in query.items()}


HOME = Place("Home", "home", (Role.MARKER, Role.VIEWER))
RESPONSES = Place("Responses", "upload_file")
MODELS = Place("Models", "model_training")
THRESHOLD = Place("Threshold", "tune")
AUDIT = Place("Audit", "fact_check", (Role.MARKER,))
MARKING = Place("Marking", "edit_note", (Role.MARKER,))
RESULTS = Place("Results", "download")
STUDIES = Place("Studies", "science")
OFFICE = Place("Office", "business_center")
ALL = (HOME, RESPONSES, MODELS, THRESHOLD, AUDIT, MARKING, RESULTS, STUDIES, OFFICE)

FOR_STEP = {
    Step.UPLOAD: RESPONSES,
    Step.ADD_MARKS: MARKING,
    Step.TRAIN: MODELS,
    Step.CHOOSE_THRESHOLD: THRESHOLD,
    Step.APPLY_POLICY: RESULTS,
    Step.AUDIT: AUDIT,
    Step.SEE_RELEASE: RESULTS,
}


def visible() -> list[Place]:
    """Those that this person can use in some exam. Home is where someone with no role learns whom to ask."""
    held = rights.roles_held()
    return [place for place in ALL if place == HOME or any(map(place.admits, held))]
