"""The chance that an answer is right, from its votes and its scores.

`benchmarks/calibration.py` fits the weights, which are kept in the `prm.json` that they fit.
"""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean

from stepcot.core.tree import Chain
from stepcot.search.select import Candidate

SIGNS = ("bias", "votes", "confidence", "score", "routes", "checked", "share", "detected")
_FLOOR = 0.01


def signs(candidates: Sequence[Candidate], voters: int) -> dict[str, float]:
    """What speaks for the first answer. Different routes that agree say more than copies do."""
    candidate, total = candidates[0], sum(one.weight for one in candidates)
    chains = candidate.chains
    return {
        "bias": 1.0,
        "votes": log_odds((candidate.votes + 0.5) / (voters + 1)),
        "confidence": log_odds(fmean(chain.nodes[-1].score.confidence for chain in chains)),
        "score": math.log(max(candidate.best, _FLOOR)),
        "routes": len({chain.steps[0].route for chain in chains}) - 1,
        "checked": sum(map(_is_checked, chains)) / voters,
        "share": log_odds(candidate.weight / total) if total and voters > 1 else 0.0,
        "detected": any(_by_detector(chain) for one in candidates for chain in one.chains),
    }


def chance(candidates: Sequence[Candidate], voters: int, weights: Mapping[str, float]) -> float:
    return logistic(signs(candidates, voters), weights)


def logistic(found: Mapping[str, float], weights: Mapping[str, float]) -> float:
    return 1 / (1 + math.exp(-sum(weight * found[name] for name, weight in weights.items())))


def is_calibration(weights: object) -> bool:
    return isinstance(weights, dict) and all(
        name in SIGNS and type(weight) in (int, float) and abs(weight) < 20
        for name, weight in weights.items()
    )


def _is_checked(chain: Chain) -> bool:
    """Whether a tool gave its values, and nothing in it is judged false."""
    return any(step.call and step.call.score for step in chain.steps) and not chain.first_wrong


def _by_detector(chain: Chain) -> bool:
    """Whether it looked for things in a photo, where chains often agree on a miscount."""
    finds = [node for node in chain.nodes if node.step.call and node.step.call.tool == "find"]
    return bool(finds) and all(node.score.witness != "shapes" for node in finds)


def log_odds(share: float) -> float:
    share = min(max(share, _FLOOR), 1 - _FLOOR)
    return math.log(share / (1 - share))
