"""Whether the machine errs, or leaves work to people, more for some groups of examinees than for others."""

from collections.abc import Sequence
from html import escape

import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from streamlit.column_config import NumberColumn, TextColumn

from grading.evaluation.fairness import FLAG_ABOVE, Accuracy, Workload
from grading.reports import figures
from grading.ui.common import charts, tables, text
from grading.workflow.results import fairness
from grading.workflow.results.fairness import Accuracies, Workloads
from grading.workflow.results.standings import Standings

_PLAIN, _FLAGGED = (charts.BLUE, "circle"), (charts.ORANGE, "diamond")
_INTERVAL = "The 95% interval in brackets allows for one examinee's responses being alike."
_COLUMNS = {
    "group": TextColumn("Group"),
    "examinees": NumberColumn("Examinees", format="localized", help="How many the row's figures come from."),
    "unmatched": TextColumn(
        "Need a human", help=f"Responses that the machine left to people. They are not zeros. {_INTERVAL}"
    ),
    "wrongly_credited": TextColumn("Wrongly credited", help=f"{tables.CREDITED_HELP} {_INTERVAL}"),
    "wrongly_refused": TextColumn("Wrongly refused", help=f"{tables.REFUSED_HELP} {_INTERVAL}"),
    "difference": TextColumn(
        "Difference",
        help="The group's mean machine score less its mean mark, each in standard deviations from everyone's mean. "
        f"Above zero, the machine is kinder to this group than to examinees as a whole. {_INTERVAL}",
    ),
    "flag": TextColumn(
        "Flag", help=f"A difference above {FLAG_ABOVE:.2f} either way. It is a reason to look, and not proof."
    ),
}


def show_fairness(standings: Standings) -> None:
    columns = fairness.attributes(standings)
    if columns.empty:
        text.notice(
            "info",
            "This sitting's file has no column that sorts examinees into groups. Add one, such as campus or first "
            "language, and upload the file on the Responses page.",
        )
        return
    if standings.policy is None:
        text.notice(
            "info",
            "The machine has scored nothing here, so there is nothing to compare. Save a policy on the Threshold "
            "page, and apply it to this sitting.",
        )
        return
    attribute = st.selectbox(
        "Compare groups by", list(columns), width=320, key=f"fairness-{standings.sitting.id}"
    )
    (breakdown,) = fairness.break_down(standings, columns[[attribute]])
    for flagged in (True, False):
        if sentences := [finding.sentence for finding in breakdown.findings if finding.flagged == flagged]:
            text.notice("warning" if flagged else "info", "\n".join(sentences))
    if not breakdown.accuracies:
        text.notice(
            "info",
            "Errors cannot be compared until machine scores have been checked fairly. Mark the blind sample on the "
            "Marking page.",
        )
    for part in breakdown.accuracies:
        _show_accuracies(part, attribute)
    _show_workloads(breakdown.workloads, attribute)


def _show_accuracies(part: Accuracies, attribute: str) -> None:
    if not part.groups:
        return
    text.heading(f"The machine against people, on {part.basis}")
    text.quiet(part.source)
    rows = [
        {
            "group": group.group,
            "examinees": group.examinees,
            "wrongly_credited": figures.share(group.wrongly_credited),
            "wrongly_refused": figures.share(group.wrongly_refused),
            "difference": figures.difference(group.difference),
            "flag": figures.flag(group.difference),
        }
        for group in part.groups
    ]
    tables.show(pd.DataFrame(rows), _COLUMNS)
    if part.withheld:
        text.quiet(figures.withheld(part.withheld))
    if part.overall:
        text.quiet(f"Standardised mean difference for everyone together: {figures.difference(part.overall)}.")
    charts.show(_difference_chart(part.groups, attribute), key=f"fairness-{part.basis}")


def _show_workloads(part: Workloads, attribute: str) -> None:
    if not part.groups:
        return
    text.heading("How often a human is needed")
    text.quiet(part.source)
    rows = [
        {"group": g.group, "examinees": g.examinees, "unmatched": figures.share(g.unmatched)}
        for g in part.groups
    ]
    table, chart = st.columns(2)
    with table:
        tables.show(pd.DataFrame(rows), _COLUMNS)
    with chart:
        charts.show(_workload_chart(part.groups, attribute), key="fairness-workload")
    if part.withheld:
        text.quiet(figures.withheld(part.withheld))


def _difference_chart(groups: Sequence[Accuracy], attribute: str) -> go.Figure:
    points = [(g.group, g.difference.value, g.difference.low, g.difference.high) for g in groups]
    figure = _intervals(points, [group.difference.flagged for group in groups], attribute)
    for limit in (-FLAG_ABOVE, FLAG_ABOVE):
        figure.add_vline(limit, line={"dash": "dash", "color": "grey"})
    return figure.update_xaxes(
        title="Difference in standard deviations: harsher to the left. Beyond a dashed line is flagged.",
        zeroline=True,
        tickformat=".2f",
    )


def _workload_chart(groups: Sequence[Workload], attribute: str) -> go.Figure:
    points = [(g.group, g.unmatched.value, g.unmatched.low, g.unmatched.high) for g in groups]
    return _intervals(points, [False] * len(groups), attribute).update_xaxes(
        title="Need a human. Where lines overlap, a gap could be chance.",
        tickformat=".1~%",
        rangemode="tozero",
    )


def _intervals(
    points: list[tuple[str, float, float, float]], flagged: list[bool], attribute: str
) -> go.Figure:
    """Groups are placed by number, so that Plotly never takes their names for dates or numbers."""
    names, values, lows, highs = zip(*points, strict=True)
    colours, symbols = zip(*(_FLAGGED if flag else _PLAIN for flag in flagged), strict=True)
    places = list(range(len(names)))
    figure = go.Figure().add_scatter(
        x=values,
        y=places,
        mode="markers",
        marker={"color": colours, "symbol": symbols, "size": 12},
        error_x={
            "array": [high - value for value, high in zip(values, highs, strict=True)],
            "arrayminus": [value - low for value, low in zip(values, lows, strict=True)],
            "color": "grey",
        },
        hoverinfo="skip",
    )
    figure.update_yaxes(
        title=_label(attribute),
        tickvals=places,
        ticktext=[_label(name) for name in names],
        range=[len(names) - 0.5, -0.5],
        zeroline=False,
    )
    return figure.update_layout(height=110 + 34 * len(names), margin=charts.MARGIN)


def _label(name: str) -> str:
    return escape(name if len(name) <= 40 else f"{name[:39]}…", quote=False)
