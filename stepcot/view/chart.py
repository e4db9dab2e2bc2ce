"""Reward and confidence by step, as a plotly figure."""

import html

from plotly.graph_objects import Figure
from plotly.subplots import make_subplots

from stepcot.search.outcome import Outcome
from stepcot.view import captions
from stepcot.view.palette import FAINT, KIND_COLOURS, NEUTRAL


def score_chart(outcome: Outcome) -> Figure:
    """One line for each distinct chain. The winner's is solid, and the others are dotted."""
    figure = make_subplots(1, 2, shared_yaxes=True, subplot_titles=("Reward", "Confidence"))
    for group in reversed(outcome.groups()):
        nodes = group.chain.nodes
        series = [n.score.reward for n in nodes], [n.score.confidence for n in nodes]
        for column, values in enumerate(series, 1):
            figure.add_scatter(
                x=list(range(1, len(nodes) + 1)),
                y=values,
                name=captions.chains(group),
                text=[html.escape(node.step.line[:80], quote=False) for node in nodes],
                hovertemplate="%{y:.2f}  %{text}",
                line={"color": NEUTRAL}
                | ({"width": 3} if group.winner else {"width": 1, "dash": "dot"}),
                marker={
                    "color": [KIND_COLOURS[node.step.kind] for node in nodes],
                    "size": 13 if group.winner else 7,
                },
                mode="lines+markers",
                row=1,
                col=column,
            )
    figure.update_xaxes(title="Step", dtick=1, showgrid=False, linecolor=FAINT)
    figure.update_yaxes(range=[-0.06, 1.08], gridcolor=FAINT, zeroline=False)
    return figure.update_layout(
        template="none",
        height=250,
        showlegend=False,
        title={"text": "Solid: the winner. Dotted: other chains.", "font_size": 12, "y": 0.01},
        font={"color": NEUTRAL},
        margin={"l": 36, "r": 10, "t": 30, "b": 60},
        paper_bgcolor="rgba(0,0,0,0)",
        plot_bgcolor="rgba(0,0,0,0)",
    )
