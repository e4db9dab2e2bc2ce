"""The tool that finds things."""

from dataclasses import replace
from typing import Annotated

from PIL import Image

from stepcot.facts import objects, traits
from stepcot.tools.state import Result, State, least_score, listed, stated_count


class Find:
    name = "find"
    description = "Find and number the objects or shapes of one kind in the image."
    opening = "I look for {things}:"
    sentences = {r"I look for (?P<things>[^:.]{1,80}):": "localization"}

    def run(
        self, image: Image.Image, state: State, things: Annotated[str, "What to look for."]
    ) -> Result:
        wanted = things.removesuffix(" there")
        found = objects.find(state.evidence, wanted)
        panels = state.panels if wanted != things and found is not None else None
        noun = objects.parse(objects.unplaced(wanted)).noun
        state = replace(state.stating(None), noun=noun, panels=panels)
        if found is None:
            return Result("the detector knows no such kind.", state, score=0.0)
        if panels is not None:
            found = [thing for thing in found if traits.panel_of(state.evidence, thing) in panels]
        state = replace(state.numbering(found).choosing(found), found=tuple(found))
        said = f"{len(found)} found ({state.names(found)})." if found else "none found."
        return Result(said, state, found, score=least_score(found))

    def amend(self, state: State, result: str) -> State:
        """A user may change the count, or the list behind it, and leave the other as it was."""
        count, _, names = result.partition("(")
        stated, numbers = stated_count(count), listed(names)
        state = state.stating(
            len(numbers) if numbers and stated == state.count else stated, numbers
        )
        return replace(state, found=state.chosen)
