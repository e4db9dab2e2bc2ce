"""What the PRM knows of a chain's route, and of its calls, which it makes again itself."""

from stepcot.core.steps import Step, Steps
from stepcot.evidence.toolbox import Calls, failed

FEATURES = (
    *("agrees", "disagrees", "score", "least score", "after a false one"),
    *("after find", "after read", "after look", "by sight", "plain reply"),
)


def replay(calls: Calls, steps: Steps) -> Step | None:
    """The last step as its tool writes it, if it is a call that a tool can answer."""
    own = calls.complete(steps[:-1], steps[-1])
    return None if own is None or failed(own) else own


def call_features(calls: Calls, steps: Steps) -> dict[str, float]:
    replayed = [replay(calls, steps[:depth]) for depth in range(1, len(steps) + 1)]
    agreeing = [own and own.text == step.text for own, step in zip(replayed, steps, strict=True)]
    made = [own.call for own in replayed if own and own.call]
    found = {
        "agrees": agreeing[-1] is True,
        "disagrees": agreeing[-1] is False,
        "score": made[-1].score if agreeing[-1] else 0,
        "least score": min((call.score for call in made), default=0),
        "after a false one": False in agreeing[:-1],
        "by sight": steps[-1].route == "sight",
        "plain reply": steps[-1].route == "plain",
    }
    found |= {f"after {call.tool}": True for call in made}
    return {name: float(found.get(name, 0)) for name in FEATURES}
