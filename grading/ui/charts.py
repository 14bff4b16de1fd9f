"""Plotly charts. Plotly reads tags in text, so users' text is escaped."""

from html import escape
from textwrap import shorten

import numpy as np
import pandas as pd
import plotly.graph_objects as go

MOST_POINTS = 2000
_NO_CREDIT, _FULL_CREDIT, _UNSCORED = ("#D55E00", "x"), ("#0072B2", "circle"), ("#8a8f98", "circle-open")
_PARTIAL = [("#009E73", "diamond"), ("#CC79A7", "square"), ("#E69F00", "triangle-up")]


def item_map(cards: pd.DataFrame, in_view: pd.Series) -> go.Figure:
    """One point for each of an item's distinct answers, the commonest first, with a shape and colour by score."""
    points = cards.dropna(subset="map_x").nlargest(MOST_POINTS, "examinees")
    levels = sorted(points["score"].dropna().unique())
    figure = go.Figure()
    for place, (score, group) in enumerate(points.groupby("score", dropna=False)):
        colour, symbol = _look(score, place, levels)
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
    if pd.notna(in_view["map_x"]):
        figure.add_annotation(x=in_view["map_x"], y=in_view["map_y"], text="This response", arrowhead=2)
    figure.update_xaxes(title="Main direction in which answers differ", showticklabels=False, zeroline=False)
    figure.update_yaxes(title="Second direction", showticklabels=False, zeroline=False, showgrid=False)
    return figure.update_layout(
        height=370, margin={"t": 10, "b": 10}, showlegend=True, legend={"orientation": "h", "y": 1.12}
    )


def _look(score: float, place: int, levels: list[float]) -> tuple[str, str]:
    if pd.isna(score):
        return _UNSCORED
    if score == 0:
        return _NO_CREDIT
    return _FULL_CREDIT if score == levels[-1] else _PARTIAL[(place - 1) % len(_PARTIAL)]
