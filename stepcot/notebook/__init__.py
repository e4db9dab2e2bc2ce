"""What the tutorial notebooks call. It needs the `notebook` extra."""

try:
    import anywidget  # noqa: F401
    import ipywidgets  # noqa: F401
except ImportError as error:
    raise ImportError('The notebooks need an extra: pip install "stepcot[notebook]"') from error

from stepcot.notebook.commands import run, workspace
from stepcot.notebook.display import show
from stepcot.notebook.explorer import explorer
from stepcot.notebook.lessons import advantages, dimensions, examples, faults
from stepcot.notebook.results import accuracy, calibration, figure
from stepcot.notebook.sliders import searching, voting

__all__ = [
    "accuracy",
    "advantages",
    "calibration",
    "dimensions",
    "examples",
    "explorer",
    "faults",
    "figure",
    "run",
    "searching",
    "show",
    "voting",
    "workspace",
]
