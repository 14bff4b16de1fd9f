"""The live threshold slider. The browser gets the whole curve, so it redraws during a drag without Python."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from grading.ui.common import tables

_HELP = {
    "f1": tables.F1_HELP,
    "unmatched": "The machine gives these no score, and a person marks them. Even at the highest threshold it scores "
    "blanks, and copies of answers that people have marked.",
    "credited": tables.CREDITED_HELP,
    "refused": tables.REFUSED_HELP,
    "hours": "What is left for people, against marking every response by hand. Workload sets the number of responses "
    "and the seconds that each takes.",
}
_SOURCES: dict[str, Any] = {
    kind: Path(__file__).with_suffix(f".{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js")
}


@dataclass(frozen=True)
class Workload:
    responses: int
    seconds_each: float


def live_slider(
    *,
    key: str,
    threshold: float,
    measure: str,
    label: str,
    curve: pd.DataFrame,
    overlays: Mapping[str, pd.DataFrame],
    workload: Workload,
    on_release: Callable[[float], None],
) -> None:
    def released() -> None:
        if (value := st.session_state[key].get("released")) is not None:
            on_release(float(value))

    data = {
        "threshold": threshold,
        "measure": measure,
        "label": label,
        "workload": vars(workload),
        "help": _HELP,
    }
    # The curves go as text, since Streamlit would look through every number of them on every run.
    data["curve"] = _columns(curve)
    data["overlays"] = [
        {"label": name, "curve": _columns(other[["unmatched", "f1"]])} for name, other in overlays.items()
    ]
    # The registry belongs to the running server, which does not exist yet when this module is imported.
    mount = st.components.v2.component("threshold_slider", **_SOURCES)
    mount(key=key, data=data, on_released_change=released)


def _columns(curve: pd.DataFrame) -> str:
    """As JSON. That of pandas writes NaN as null."""
    return curve.astype(float).T.to_json(orient="split", double_precision=5)
