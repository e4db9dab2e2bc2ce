"""Every plot that can be drawn from runs, and `stepcot figures`."""

from collections.abc import Callable, Sequence
from pathlib import Path

from stepcot.core.errors import StepcotError
from stepcot.core.files import replacing
from stepcot.figures import evaluations, training
from stepcot.figures.records import Record, read_record, shipped_records, shipped_similarity
from stepcot.view.plot import Plot
from stepcot.view.similarity import similarity_plot
from stepcot.view.static import png

PLOTS: dict[str, Callable[[Sequence[Record]], Plot]] = {
    "scaling": evaluations.scaling,
    "tokens": evaluations.tokens,
    "rules": evaluations.rules,
    "rewards": evaluations.rewards,
    "step-tuning": training.step_tuning,
    "prm": training.prm,
    "ppo": training.ppo,
    "reward-sources": training.reward_sources,
}


def draw(name: str, records: Sequence[Record]) -> Plot:
    try:
        return PLOTS[name](records)
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        for record in records if len(records) > 1 else ():
            draw(name, [record])  # To name the one at fault.
        names = ", ".join(record.name for record in records)
        raise StepcotError(f"The run {names} is damaged: bad or missing {error}.") from error


def write_figures(folders: Sequence[Path], out: Path) -> list[Path]:
    """A PNG of each plot that applies to the runs, or to the shipped ones if none is given."""
    records = [read_record(folder) for folder in folders] or shipped_records()
    plots = {name: draw(name, records) for name in PLOTS}
    if not folders:
        plots["similarity"] = similarity_plot(shipped_similarity())
    files = {out / f"{name}.png": plot for name, plot in plots.items() if plot.panels}
    if not files:
        raise StepcotError(
            "These runs hold nothing to draw: an evaluation must be finished, with true answers."
        )
    for file, plot in files.items():
        with replacing(file) as partial:
            partial.write_bytes(png(plot))
    return list(files)
