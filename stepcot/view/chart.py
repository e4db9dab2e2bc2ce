"""Reward and confidence by step, as a plotly figure."""

from collections.abc import Sequence

from plotly.graph_objects import Figure
from plotly.subplots import make_subplots

from stepcot.core.tree import Node
from stepcot.search.outcome import Group, Outcome
from stepcot.view import captions
from stepcot.view.interactive import laid_out, plain
from stepcot.view.limits import drawn_groups
from stepcot.view.palette import FAINT, KIND_COLOURS, NEUTRAL

_MEASURES = ("reward", "confidence")


def score_chart(outcome: Outcome) -> Figure:
    """One line for each distinct chain. The winner's is solid, and the others are dotted."""
    figure = make_subplots(1, 2, shared_yaxes=True, subplot_titles=[*map(str.title, _MEASURES)])
    groups, left_out = drawn_groups(outcome)
    others = [group for group in groups if not group.winner]
    _draw(figure, others, f"{len(others)} of the other chains" if left_out else "other chains")
    _draw(figure, [group for group in groups if group.winner], "winner")
    longest = max((len(group.chain.nodes) for group in groups), default=0)
    figure.update_xaxes(title={"text": "Step", "standoff": 8}, automargin=True)
    figure.update_xaxes(dtick=1 + longest // 9, showgrid=False, linecolor=FAINT)
    figure.update_yaxes(range=[-0.06, 1.08], gridcolor=FAINT, zeroline=False)
    return laid_out(figure, 170, title_lines=1, legend_lines=1)


def _draw(figure: Figure, groups: Sequence[Group], name: str) -> None:
    """All as one series with gaps, since plotly takes milliseconds over each series."""
    if not groups:
        return
    points: list[tuple[int | None, Node | None, str]] = []
    for group in groups:
        for place, node in enumerate(group.chain.nodes, 1):
            points.append((place, node, f"{node.step.line[:80]} ({captions.chains(group)})"))
        points.append((None, None, ""))
    places, nodes, texts = zip(*points[:-1], strict=True)
    winner = groups[0].winner
    for column, measure in enumerate(_MEASURES, 1):
        figure.add_scatter(
            x=places,
            y=[getattr(node.score, measure) if node else None for node in nodes],
            name=name,
            legendgroup=name,
            showlegend=column == 1,
            text=list(map(plain, texts)),
            hovertemplate="%{y:.2f}  %{text}<extra></extra>",
            line={"color": NEUTRAL} | ({"width": 3} if winner else {"width": 1, "dash": "dot"}),
            marker={
                "color": [KIND_COLOURS[node.step.kind] if node else NEUTRAL for node in nodes],
                "size": 13 if winner else 7,
            },
            mode="lines+markers",
            row=1,
            col=column,
        )
