"""Views of what each phase of training learns from."""

import random
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import fmean

from matplotlib.figure import Figure

from stepcot.core.images import ImageSource
from stepcot.core.problem import pose
from stepcot.core.tree import DIMENSIONS, QUALITIES
from stepcot.data.rows import by_image, read_rows
from stepcot.models.tuned.vocabulary import Vocabulary
from stepcot.notebook.display import picture, show, table
from stepcot.notebook.tokens import colour
from stepcot.reasoner import Reasoner
from stepcot.runs import Run
from stepcot.trace import Trace, chain_of
from stepcot.train.prm.labels.constructed import corrupt, true_steps
from stepcot.train.prm.labels.corruptions import CORRUPTIONS
from stepcot.train.rl.inspection import resample
from stepcot.train.rl.ppo import LAMBDA, Estimate
from stepcot.train.tasks.catalogue import TWO_STEP, make_task
from stepcot.train.tasks.voice import Voice
from stepcot.view.plot import Panel, Plot, Series
from stepcot.view.static import render, styled


@styled
def examples(data: str, count: int = 3) -> None:
    """The first images of a data set, each with a question and its steps."""
    rows = [alike[0] for alike in by_image(read_rows(Path(data))[0])][:count]
    figure = Figure((11, 2.7 * len(rows)), layout="constrained")
    grid = figure.subplots(len(rows), 2, squeeze=False, width_ratios=[2, 3])
    for row, (left, right) in zip(rows, grid, strict=True):
        left.imshow(row.problem().image)
        left.set(xticks=[], yticks=[], frame_on=False)
        answer = [f"True answer: {text}" for text in row.answers[:1]]
        lines = [row.question, "", *(step.line for step in row.steps), "", *answer]
        text = "\n".join(textwrap.fill(line, 76, max_lines=3) for line in lines[:12])
        right.text(0, 0.5, text, va="center", size=10.5)
        right.set_axis_off()
    picture(figure)


def dimensions(trace: Trace, node_id: int | None = None) -> None:
    """The PRM's five numbers for each step of the winning chain, or of the one through a node."""
    lines = [
        [node.step.text, *(node.score.dimensions.get(d, "") for d in DIMENSIONS), node.score.reward]
        for node in chain_of(trace, node_id).nodes
    ]
    table([["step", *DIMENSIONS, "reward"], *lines], trace.question)


def faults(reasoner: Reasoner, index: int = 0, seed: int = 0) -> None:
    """A gold chain for a held-out generated image, and each kind of bad step built from it."""
    task = make_task("tune", index)
    asked = task.questions(30, seed)
    question = next((q for q in asked if q.type in TWO_STEP and not q.slips), asked[0])
    show(reasoner.audit(task.image, question.text, [step.line for step in question.chain]))
    voice, rows = Voice(random.Random(seed), held_out=False), []
    for name, corruption in CORRUPTIONS.items():
        if found := corrupt(question, task.content, true_steps(task), voice, name):
            place, bad = found
            lines = [step.line for step in (*question.chain[:place], bad)]
            scores = reasoner.score(task.image, question.text, lines)[-1]["scores"]
            row = {"fault": name, "step": f"{place + 1}. {bad.text}"}
            row["labelled bad in"] = corruption.dimension
            rows.append(row | {quality: scores.get(quality, "") for quality in QUALITIES})
    show(rows)


def advantages(
    run: str,
    image: ImageSource,
    question: str,
    answer: str,
    lam: float = LAMBDA,
    seed: int = 0,
    reward: Callable | None = None,
) -> None:
    """Sample chains as a PPO run does, and follow its best and worst from reward to advantage.

    A run that had a `reward` of your own needs it again.
    """
    chains, vocabulary = resample(Run(Path(run)), pose(image, question), answer, lam, seed, reward)
    ranked = sorted(chains, key=lambda chain: -sum(chain.rewards))
    pieces: list[tuple[str, float | None]] = []
    for chain in {chain.rollout.steps[-1].text: chain for chain in ranked}.values():
        pieces += [(f"Return {sum(chain.rewards):.2f}\n", None), *_pieces(chain, vocabulary)]
    caption = (
        "The advantage of each sampled token, in a chain for each answer. Grey is not sampled."
    )
    colour([piece for piece, _ in pieces], [value for _, value in pieces], caption)
    lines, panels = [], []
    for name, chain in (("best", ranked[0]), ("worst", ranked[-1])):
        lines += [[name, *line] for line in _by_step(chain)]
        places = range(1, len(chain.rewards) + 1)
        curves = {"reward": chain.rewards, "value": chain.values, "advantage": chain.advantages}
        series = [Series(label, places, values) for label, values in curves.items()]
        title = f"The {name} chain: return {sum(chain.rewards):.2f}"
        panels.append(Panel(title, "sampled token", "", series))
    header = ["chain", "step", "reward", "value", "advantage", "centred and scaled"]
    table(
        [header, *lines], f"Of {len(chains)} chains. A step's last three are means over its tokens."
    )
    note = f"A step's reward falls on its last sampled token. Lambda is {lam:g}."
    picture(render(Plot("From rewards to advantages", note, panels)))


def _pieces(chain: Estimate, vocabulary: Vocabulary) -> Iterator[tuple[str, float | None]]:
    """The chain's text, cut at each sampled token. What was forced has no advantage."""
    found = iter(chain.normalised)
    for step, actions in zip(chain.rollout.steps, chain.rollout.actions, strict=True):
        rest = f" {step.line}\n"
        for action, advantage in zip(actions, found, strict=False):
            forced, piece, after = rest.partition(vocabulary.decode([action.token]) or "\0")
            if piece:  # Part of a character has no text of its own.
                yield from ((forced, None), (piece, advantage))
                rest = after
        yield rest, None


def _by_step(chain: Estimate) -> list[list[object]]:
    lines: list[list[object]] = []
    start = 0
    for step, actions in zip(chain.rollout.steps, chain.rollout.actions, strict=True):
        own, start = slice(start, start + len(actions)), start + len(actions)
        means = [fmean(c[own] or [0]) for c in (chain.values, chain.advantages, chain.normalised)]
        lines.append([step.line, float(sum(chain.rewards[own])), *means])
    return lines
