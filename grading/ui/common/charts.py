"""Plotly charts. Plotly reads tags in text, so users' text is escaped."""

from collections.abc import Mapping
from functools import lru_cache
from html import escape
from itertools import cycle
from textwrap import shorten
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from grading.reports.histogram import Histogram
from grading.reports.lines import LineChart

_MOST_POINTS = 2000
BLUE, ORANGE, _GREY = "#0072B2", "#D55E00", "#8a8f98"
_DASHES = ["solid", "dash", "dot", "dashdot", "longdash"]
_LEGEND_ABOVE = {"orientation": "h", "y": 1.02, "yanchor": "bottom"}
MARGIN = {"t": 10, "b": 10}
_PARTIAL = [("#009E73", "diamond"), ("#CC79A7", "square"), ("#E69F00", "triangle-up")]


def item_map(cards: pd.DataFrame, x: float, y: float) -> go.Figure:
    """The map has a point for each of an item's distinct answers, with a shape and colour by score.

    The answer in view is at `x` and `y`.
    """
    points = cards.dropna(subset="map_x").nlargest(_MOST_POINTS, "examinees")
    levels = sorted(points["score"].dropna().unique())
    figure = go.Figure()
    for place, (score, group) in enumerate(points.groupby("score", dropna=False)):
        colour, symbol = _colour_and_symbol(score, place, levels)
        figure.add_scatter(
            x=group["map_x"],
            y=group["map_y"],
            mode="markers",
            name="Needs a human" if pd.isna(score) else f"Score {score:g}",
            marker={
                "color": colour,
                "symbol": symbol,
                "size": 9 + 4 * np.log(group["examinees"]),
                "opacity": 0.8,
            },
            customdata=group["response_id"].tolist(),
            hovertext=[
                f"{escape(shorten(response, 90), quote=False)} ({number})"
                for response, number in zip(group["response"], group["examinees"], strict=True)
            ],
            hoverinfo="text+name",
        )
    if pd.notna(x):
        figure.add_annotation(x=x, y=y, text="<b>This one</b>", arrowhead=2, ay=45)
    figure.update_xaxes(title="Main direction in which answers differ", showticklabels=False, zeroline=False)
    figure.update_yaxes(title="Second direction", showticklabels=False, zeroline=False, showgrid=False)
    return figure.update_layout(
        height=315, margin=MARGIN, showlegend=True, legend={"orientation": "h", "y": 1.12}
    )


def _colour_and_symbol(score: float, place: int, levels: list[float]) -> tuple[str, str]:
    if pd.isna(score):
        return _GREY, "circle-open"
    if score == 0:
        return ORANGE, "x"
    return (BLUE, "circle") if score == levels[-1] else _PARTIAL[(place - 1) % len(_PARTIAL)]


def trade_offs(curves: Mapping[str, pd.DataFrame]) -> go.Figure:
    figure = go.Figure()
    for (label, curve), dash in zip(curves.items(), cycle(_DASHES)):
        points = curve.dropna(subset="f1").drop_duplicates("unmatched")
        figure.add_scatter(
            x=points["unmatched"],
            y=points["f1"],
            name=label,
            mode="lines" if len(points) > 1 else "markers",
            line={"dash": dash},
            marker={"size": 11},
            customdata=points["threshold"],
            hovertemplate="Threshold %{customdata}: F1 %{y:.3f}, %{x} need a human",
        )
    total, macro = curve["responses"].iloc[0], curve["macro"].iloc[0]
    figure.update_xaxes(title=f"Need a human, of {total:,}. Higher and further left is better.")
    figure.update_yaxes(title=f"Agreement with people ({'macro F1' if macro else 'F1'})")
    return figure.update_layout(height=320, margin=MARGIN, legend=_LEGEND_ABOVE)


def reliability_diagram(bins: pd.DataFrame) -> go.Figure:
    start = np.floor(10 * min(bins["confidence"].min(), 0.5)) / 10
    figure = go.Figure()
    figure.add_scatter(
        x=[start, 1], y=[start, 1], mode="lines", name="Perfect", line={"dash": "dot", "color": "grey"}
    )
    figure.add_scatter(
        x=bins["confidence"],
        y=bins["accuracy"],
        mode="lines+markers+text",
        name="This model (number of responses)",
        text=bins["responses"].astype(str),
        textposition="top center",
        line={"color": BLUE},
        cliponaxis=False,
    )
    figure.update_xaxes(title="The model's confidence", tickformat=".0%")
    figure.update_yaxes(title="How often it was right", tickformat=".0%")
    return figure.update_layout(height=320, margin={"t": 25, "b": 10})


@lru_cache(maxsize=8)
def totals(chart: Histogram, possible: float, pass_mark: float | None) -> go.Figure:
    shift = 0 if chart.exact else chart.width / 2
    figure = go.Figure()
    figure.add_bar(
        x=[bar.start + shift for bar in chart.bars],
        y=[bar.count for bar in chart.bars],
        width=0.9 * chart.width,
        marker_color=BLUE,
        hoverinfo="y",
    )
    if pass_mark is not None:
        left = chart.bars[0].start + shift - chart.width / 2
        at = left + chart.place(pass_mark) * chart.width * len(chart.bars)
        label = f"Totals from here reach the pass mark of {pass_mark:g}"
        figure.add_vline(at, line={"dash": "dash", "color": _GREY}, annotation_text=label)
    figure.update_xaxes(title=f"Total, of {possible:g}", tickvals=[round(bar.start, 9) for bar in chart.bars])
    figure.update_yaxes(title="Examinees", range=[0, 1.15 * max(bar.count for bar in chart.bars)])
    return figure.update_layout(height=300, margin=MARGIN)


def lines(chart: LineChart) -> go.Figure:
    figure = go.Figure()
    for line in chart.lines:
        figure.add_scatter(
            x=line.points["x"],
            y=line.points["y"],
            error_y={"array": line.points["spread"], "thickness": 1, "width": 0},
            name=line.name,
            mode="lines+markers",
            line={"color": line.colour, "dash": ",".join(f"{length}px" for length in line.dashes)},
        )
    figure.update_xaxes(title=chart.x_title, rangemode="tozero")
    if chart.lines:
        ticks = chart.y_ticks
        room = (ticks[-1] - ticks[0]) / 25
        figure.update_yaxes(range=[ticks[0] - room, ticks[-1] + room], tickvals=ticks)
    figure.update_yaxes(title=chart.y_title, tickformat=".1~%" if chart.percentages else None)
    return figure.update_layout(height=310, margin=MARGIN, showlegend=True, legend=_LEGEND_ABOVE)


def show(figure: go.Figure, **options: Any) -> None:
    # Plotly's own sizes cannot be read on a projector.
    if figure.layout.font.size is None:  # It is slow, and a figure that is kept needs it only once.
        axis = {"tickfont_size": 14, "title_font_size": 15}
        figure.update_layout(font_size=14, legend_font_size=14, xaxis=axis, yaxis=axis)
    st.plotly_chart(figure, config={"displayModeBar": False}, **options)
