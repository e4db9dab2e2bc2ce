"""What the tutorial notebooks call. It needs the `notebook` extra."""

try:
    import anywidget  # noqa: F401
    import ipywidgets  # noqa: F401
except ImportError as error:
    raise ImportError('The notebooks need an extra: pip install "stepcot[notebook]"') from error

from stepcot.notebook.checking import ballots, check, pay
from stepcot.notebook.commands import run, train_ppo, workspace
from stepcot.notebook.display import show
from stepcot.notebook.explorer import explorer
from stepcot.notebook.forms import forms
from stepcot.notebook.labelling import Samples
from stepcot.notebook.results import accuracy, calibration, curves, figure, report
from stepcot.notebook.sliders import searching, voting
from stepcot.notebook.student import Student, generated, written
from stepcot.notebook.tokens import colour, tokenise
from stepcot.notebook.views import advantages, dimensions, examples, faults
from stepcot.train.prm.batch import join
from stepcot.train.prm.fit import calibrate, label_loss
from stepcot.train.prm.training import fresh_head
from stepcot.train.rl.ppo import gae, policy_loss

__all__ = [
    "Samples",
    "Student",
    "accuracy",
    "advantages",
    "ballots",
    "calibrate",
    "calibration",
    "check",
    "colour",
    "curves",
    "dimensions",
    "examples",
    "explorer",
    "faults",
    "figure",
    "forms",
    "fresh_head",
    "gae",
    "generated",
    "join",
    "label_loss",
    "pay",
    "policy_loss",
    "report",
    "run",
    "searching",
    "show",
    "tokenise",
    "train_ppo",
    "voting",
    "workspace",
    "written",
]
