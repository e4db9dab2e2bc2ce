"""Step-level reasoning for vision-language models. The names in `__all__` are the public ones."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stepcot.analysis.similarity import similarity
    from stepcot.core.errors import StepcotError
    from stepcot.core.images import load_image
    from stepcot.evaluate.inspect import inspect_scorer
    from stepcot.evaluate.reward import reward_function
    from stepcot.reasoner import Reasoner
    from stepcot.text.answers import answer_key
    from stepcot.trace import Trace

__all__ = [
    "Reasoner",
    "StepcotError",
    "Trace",
    "answer_key",
    "inspect_scorer",
    "load_image",
    "reward_function",
    "similarity",
]
__version__ = "0.1.0"

# Imported on first use, so that `import stepcot` does not wait for torch.
_MODULES = {
    "Reasoner": "reasoner",
    "StepcotError": "core.errors",
    "Trace": "trace",
    "answer_key": "text.answers",
    "inspect_scorer": "evaluate.inspect",
    "load_image": "core.images",
    "reward_function": "evaluate.reward",
    "similarity": "analysis.similarity",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'stepcot' has no attribute {name!r}")
    return getattr(importlib.import_module(f"stepcot.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
