"""What a visitor types and chooses, by name, and what it means."""

from collections.abc import Mapping
from typing import Any

from stepcot.app.limits import Limits
from stepcot.core.errors import StepcotError
from stepcot.core.problem import well_formed
from stepcot.core.settings import Sampling, whole
from stepcot.text.lists import split_choices
from stepcot.text.questions import choices_for
from stepcot.trace import Trace, outcome_of

SETTINGS = ("n", "select", "score", "temperature", "seed", "strategy")
REPLIES = ("pasted", "pasted2", "pasted3", "pasted4")
MODELS = ("model", "rival")  # Empty is the app's own model, and no rival.
VOTE = ("voters", "rule", "chain_score")
"""These show the trace's own settings, so they are kept in it."""

DEFAULTS: dict[str, Any] = {
    **dict.fromkeys(("question", "choices", *REPLIES, *MODELS), ""),
    **dict.fromkeys(("truth", "reference", "names", "search"), ""),
    "n": Sampling.n,
    "select": Sampling.select,
    "score": "auto",
    "temperature": Sampling.temperature,
    "seed": Sampling.seed,
    "strategy": Sampling.strategy,
    "rollouts": 16,
    "filter": "all",
}

MAX_CHARS = 100_000


def checked(name: object, value: object) -> Any:
    """The value to keep for a field. What it must be to be used is checked when it is used."""
    if not isinstance(name, str) or name not in DEFAULTS:
        raise StepcotError("The page is out of date: reload it.")
    if not isinstance(DEFAULTS[name], str):
        return value if isinstance(value, int | float) and abs(value) < 2**64 else None
    text = well_formed(value) if isinstance(value, str) else ""
    if len(text) > MAX_CHARS:
        raise StepcotError(f"That text is longer than the limit of {MAX_CHARS:,} characters.")
    return text


def sampling(form: Mapping[str, Any], limits: Limits) -> Sampling:
    n = whole("The number of chains", form["n"], 1, limits.chains)
    seed, heat = form["seed"] or 0, form["temperature"]
    return Sampling(n, seed, heat, form["strategy"], form["select"], form["score"])


def replies(form: Mapping[str, Any]) -> dict[str, str]:
    """Those that are filled in, or else the first, by their names."""
    texts = {f"Reply {number}": form[name] for number, name in enumerate(REPLIES, 1)}
    return {name: text for name, text in texts.items() if text.strip()} or {"Reply 1": ""}


def choices(form: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(filter(None, split_choices(form["choices"])))


def of_question(trace: Trace) -> dict[str, str]:
    """Options that stand in the question are not repeated, so that they can be edited there."""
    typed = () if trace.choices == choices_for(trace.question) else trace.choices
    lines = (" ".join(choice.splitlines()) for choice in typed)
    return {"question": trace.question, "choices": "\n".join(lines)}


def of_vote(trace: Trace) -> dict[str, Any]:
    outcome = outcome_of(trace)
    values = max(1, len(outcome.voters)), outcome.rule, outcome.chain_score
    return dict(zip(VOTE, values, strict=True))


def asks_the_same(form: Mapping[str, Any], trace: Trace) -> bool:
    own = of_question(trace)
    try:
        same = len({choices_for(trace.question, choices(one)) for one in (form, own)}) == 1
    except StepcotError:  # Choices that cannot be read are refused when they are asked.
        same = form["choices"] == own["choices"]
    return same and form["question"].split() == own["question"].split()
