"""Whether a question needs an image's extra tiles, by how the policy begins with a single one."""

from stepcot.core.steps import ANSWER, KINDS
from stepcot.models.fast.speculation import Speculator
from stepcot.models.tuned.decoder import Decoder
from stepcot.models.tuned.grammar import Draft, Grammar, write_steps
from stepcot.models.tuned.model import Prompt
from stepcot.tools.toolbox import BUILT_IN

_SEEING = ("find", "read", "follow", "look up")  # Those that start from the full image.
_TOKENS = 3  # "I look up" is enough to tell.


def opening_tool(decoder: Decoder, grammar: Grammar, prompt: Prompt) -> str | None:
    """The tool with which the greedy chain sets out to see the image, if it does."""
    openings = {kind: "" for kind in KINDS if kind != ANSWER}
    budgets = dict.fromkeys(KINDS, _TOKENS)
    draft = Draft(grammar, prompt.tree, prompt.end, openings, budgets, False, 0.0, "")
    write_steps(Speculator(decoder, grammar.vocabulary), [draft])
    begun = draft.step.text.split()[:_TOKENS]
    return next((n for n in _SEEING if BUILT_IN[n].opening.split()[:_TOKENS] == begun), None)
