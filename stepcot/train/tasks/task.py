"""A task: an image, what is true of it, and the kinds of question that can be asked about it."""

import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from PIL import Image

from stepcot.facts.store import Specialists
from stepcot.train.tasks import words
from stepcot.train.tasks.chains import Question, verify
from stepcot.train.tasks.content import Grid
from stepcot.train.tasks.script import Script
from stepcot.train.tasks.voice import Voice

Menu = Mapping[Callable[..., Question | None], float]
"""Kinds of question, by weight. A kind takes the task's content and a voice, and also a script if
there are tools. It gives None where the image does not suit it."""

_VERIFIED = 0.05
_WITHOUT_STORY = ("prices", "rates", "receipt", "pattern")
_STORY = (
    "{<p>|<p>'s class|A teacher|The manager|A club|Some friends|A researcher|The owner of a small "
    "shop|"
    "{For a school project|As part of a survey|Out of curiosity|To plan for next year}, <p>} "
    "{counted|recorded|kept track of|wrote down|compared|looked at|is studying|made a table of} "
    "{the number of <m>|how many <m> there were|the <m>} "
    "{for each <n>|per <n>|over the past <k> <ns>|last {week|year|season}|in <k> different <ns>|}."
    "|Look at the {table|data|following {table|figures}}. {Then answer the question.|}"
    "|~Here are some notes that <p> took on <m>."
)


@dataclass(frozen=True)
class Task:
    family: str
    image: Image.Image
    content: Any  # What its menu's kinds ask about: a `Grid`, a `Scene`, or the family's own.
    menu: Menu
    most: int = 100  # The questions that one image is worth.
    id: str = ""
    split: str = "train"
    grounded: bool = False  # Its questions are solved with tools.
    file: Path | None = None  # Of an image that was not generated.

    @property
    def held_out(self) -> bool:
        return self.split == "test"

    def questions(
        self, count: int, seed: object = 0, tools: Specialists | None = None
    ) -> list[Question]:
        """Up to `count` different questions. Each seed asks others. A grounded task needs tools."""
        voice = Voice(random.Random(f"{self.id}/questions/{seed}"), self.held_out)
        found: dict[object, Question] = {}
        count = min(count, self.most)
        for kind in voice.rng.choices(list(self.menu), list(self.menu.values()), k=6 * count):
            script = [Script(self.image, tools)] if tools else []
            try:
                asked = kind(self.content, voice, *script) if len(found) < count else None
            except (ZeroDivisionError, LookupError):  # Or the tools missed what a later call needs.
                continue
            if asked:
                found.setdefault(asked.text if tools else asked.chain, asked)
        return [self._dress(asked, voice) for asked in found.values()]

    def _dress(self, asked: Question, voice: Voice) -> Question:
        """By chance with a story before it, slips of the pen, and a verification in its chain."""
        text, grid = asked.text, self.content
        told = self.split == "drill" and ". " in text  # It has a story of its own.
        suits = isinstance(grid, Grid) and grid.form not in _WITHOUT_STORY and not told
        if suits and voice.chance(0.05 if grid.chart else 0.65):
            slots = {"m": grid.measure, "n": grid.noun, "ns": words.plural(grid.noun)}
            person, count = voice.rng.choice(words.PEOPLE), len(set(grid.rows))
            text = f"{voice.say(_STORY, p=person, k=count, **slots)} {text}"
        asked = replace(asked, text=voice.roughen(text.replace(" ?", "?").replace(" .", ".")))
        return verify(asked, voice) if voice.chance(_VERIFIED) and not asked.truth else asked
