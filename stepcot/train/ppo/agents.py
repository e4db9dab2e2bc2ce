"""One policy as several agents, and what they leave behind for an update."""

from collections.abc import Sequence
from dataclasses import dataclass

from stepcot.core.problem import Problem
from stepcot.train.ppo.arena import Arena, Cue, Turn

PERSONAS = ("Be careful.", "Be direct.", "Be sceptical.", "Be thorough.")


@dataclass(frozen=True)
class Play:
    solutions: Sequence[Sequence[Turn]]  # For each question, the first chains that answer it.
    others: Sequence[Turn] = ()  # Any later turns that are trained on.

    @property
    def turns(self) -> list[Turn]:
        return [*(turn for turns in self.solutions for turn in turns), *self.others]

    def closed(self, name: str) -> "Play":
        """Ready to join the plays of other images: its groups are named, and its caches freed."""
        for turn in self.turns:
            turn.group = f"{name}/{turn.group}"
            turn.tree.keys_values = turn.tree.keys_values.new_empty(0)
        return self


def solve(arena: Arena, problems: Sequence[Problem], personas: Sequence[str]) -> Play:
    """A chain for each problem under each persona."""
    cues = [Cue(p, f"{n}/solve", persona) for n, p in enumerate(problems) for persona in personas]
    turns, size = arena.write(cues), len(personas)
    return Play([turns[start : start + size] for start in range(0, len(turns), size)])
