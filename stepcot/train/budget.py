"""How much work each phase of `train all` does, and how a time budget is shared among them.

Costs are in units of one new question: the seconds that training's engine takes to answer one about
an image that it has not seen. They are rough, so the long phases also stop at a deadline.
"""

import math
import time
from dataclasses import dataclass

from stepcot.core import team

SHARES = {"drafts": 0.35, "sft": 0.35, "prm": 0.1, "ppo": 0.2}
"""Of the time that checks leave. What one phase does not use goes to those after it."""

PPO_BATCH = 4  # Images.

_CHECK = 0.6  # A question whose image is cached.
_SKILL = 0.3  # A question of the shipped skills.
_DRAFT = 1.0
_UPDATE = 0.7  # Of step tuning, on a cached image and a replayed one.
_GENERATED = 1.2  # An image, for the PRM.
_LABEL = 0.8  # A question, for the PRM.
_PPO_UPDATE = 10.0

_HELD_OUT = 0.25  # Of the images, for the tuning part and the held-out part together.
_MOST_CHECKED = 240  # Questions.
_FEWEST_CHECKED = 12
_CHECKS_SHARE = 0.25  # Of a budget.
_SKILLS_SHARE = 0.2
_FEWEST_SKILLS = 24  # Questions.
_UPDATES = 200  # That step tuning aims for, in 2 to 5 passes.
_REPLAY = 0.2  # Generated images for each of the user's questions, which keep the PRM's skills.
_MOST_LABELLED = 200
_MOST_PPO_UPDATES = 50


@dataclass(frozen=True)
class Budget:
    unit: float  # Seconds.
    end: float  # A reading of `time.monotonic`, or infinity.
    skills: int = 0  # The questions of the shipped skills in each check.

    def skills_to_check(self, most: int) -> int:
        affordable = _SKILLS_SHARE * self._left() / self.unit / (4 * _SKILL)
        return int(min(most, max(_FEWEST_SKILLS, affordable)))

    def images_to_hold(self, images: int, questions: int) -> int:
        """At least two: one to decide what is kept, and one to report on."""
        affordable = _CHECKS_SHARE * self._left() / self.unit / (1 + 3 * _CHECK)
        checked = min(_MOST_CHECKED, max(_FEWEST_CHECKED, affordable))
        return max(2, round(images * min(_HELD_OUT, checked / questions)))

    def seconds_for(self, phase: str, checked: int) -> float:
        """Its share of what is left, after the checks on `checked` questions that are to come."""
        coming = list(SHARES)[list(SHARES).index(phase) :]
        checks = (
            len(set(coming) - {"drafts"}) * (checked * _CHECK + self.skills * _SKILL) * self.unit
        )
        return (self._left() - checks) * SHARES[phase] / sum(SHARES[name] for name in coming)

    def sizes(self, phase: str, images: int, questions: int, seconds: float) -> dict[str, int]:
        """The most of a phase's full work that fits."""
        units = seconds / self.unit
        if phase == "sft":
            full = min(max(2, math.ceil(_UPDATES / images)), 5)
            return {"passes": max(1, int(min(full, units / (images * _UPDATE))))}
        if phase == "prm":
            fits = units / (_LABEL + _REPLAY * _GENERATED)
            labelled = max(1, int(min(questions, _MOST_LABELLED, fits)))
            return {"questions": labelled, "generated": int(_REPLAY * labelled)}
        return {"updates": min(math.ceil(images / PPO_BATCH), _MOST_PPO_UPDATES)}

    def estimate(self, images: int, questions: int, checked: int) -> dict[str, float]:
        """The seconds that each part of the full work would take."""
        sft, prm, ppo = (self.sizes(p, images, questions, math.inf) for p in ("sft", "prm", "ppo"))
        units = {
            "drafts": questions * _DRAFT,
            "sft": sft["passes"] * images * _UPDATE,
            "prm": prm["questions"] * _LABEL + prm["generated"] * _GENERATED,
            "ppo": ppo["updates"] * _PPO_UPDATE,
            "checks": checked * (1 + 3 * _CHECK) + 4 * self.skills * _SKILL,
        }
        return {name: count * self.unit for name, count in units.items()}

    def _left(self) -> float:
        return team.everyone(lambda: self.end - time.monotonic())[0]
