"""The chance that a chain's answer is right, from its steps, its tools and the verifier.

The head judges each step alone, and a chain of true steps may still answer another question.
`benchmarks/calibration.py` fits the weights, which are kept in `prm.json`.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from stepcot.core.settings import OF_FACTS
from stepcot.core.steps import Steps
from stepcot.core.tree import QUALITIES, Score
from stepcot.search.calibration import log_odds, logistic
from stepcot.text.words import content, squeeze
from stepcot.verify.prm.relations import find_relations

SIGNS = (
    *("bias", "head", "verifier", "doubt", "steps", "least token", "least score"),
    *("plain", "sight", "looked up", "outlined"),
    *("not stated", "other kind", "unused", "operations left", "per cent", "words left"),
)
_FLOOR = 0.01


def answer_signs(
    question: str, steps: Steps, scores: Sequence[Score], verified: float | None
) -> dict[str, float] | None:
    """`verified` is the verifier's chance of the answer, if the image has facts.

    With neither facts nor outlines there are no signs. The head is the better judge of photos.
    """
    work, facts = steps[:-1], verified is not None
    outlined = any(score.witness == "shapes" for score in scores)
    if not facts and not outlined:
        return None
    calls = [step.call for step in work if step.call and step.call.score]
    plain = steps[0].route == "plain"
    *cues, last = (find_relations(question, steps[: end + 1]) for end in range(len(steps)))
    text, per_cent = " ".join(step.text for step in work), "percent" in squeeze(question)
    asked, said = content(question), content(text)
    chances = [chance for step in steps for chance in step.probabilities]
    signs = {
        "bias": 1,
        "head": log_odds(scores[-1].correctness),
        "verifier": log_odds(verified or 0) * facts,
        "doubt": min(-sum(math.log(max(score.reward, _FLOOR)) for score in scores[:-1]), 6),
        "steps": min(len(work), 6) / 3,
        "least token": math.log(max(min(chances, default=1), _FLOOR)),
        "least score": log_odds(min((call.score for call in calls), default=0.5)),
        "plain": plain,
        "sight": not calls and not plain,
        "looked up": any(call.tool in OF_FACTS for call in calls),
        "outlined": outlined,
        "not stated": bool(work) and not last["polar answer"] and not last["answer is latest"],
        "other kind": last["polar question"] != last["polar answer"]
        or last["naming question"] * last["numeric answer"],
        "unused": next((cue["numbers unused"] > 0 for cue in cues[::-1] if cue["sum"]), 0),
        "operations left": bool(work) and last["operations left"] > 0,
        "per cent": ("× 100" in text) * (1 if per_cent or "%" in question else -1),
        "words left": len(asked - said) / len(asked) if work and asked else 0,
    }
    return {name: float(signs[name]) for name in SIGNS}


def weighed(score: Score, signs: Mapping[str, float], weights: Mapping[str, float]) -> Score:
    """An answer's score, with that chance in it. Evidence keeps it on its side of even."""
    chance = logistic(signs, weights)
    if score.finding:
        chance = min(chance, score.correctness) if score.correctness < 0.5 else max(chance, 0.5)
    found = {**score.dimensions, "correctness": chance}
    return replace(score, reward=math.prod(found[name] for name in QUALITIES), dimensions=found)
