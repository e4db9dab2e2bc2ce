"""The tool that quotes printed text."""

import re
from typing import Annotated

from PIL import Image

from stepcot.facts import text
from stepcot.facts.bills import names_total
from stepcot.facts.things import region, shared
from stepcot.text.words import content
from stepcot.tools.state import Result, State

_BRIEF_CHARS, _CHARS = 330, 3000


class Read:
    name = "read"
    description = "Read the text that is printed in the image, such as a table, line by line."
    opening = "I read the text:"
    sentences = {
        opening: "perception",
        r'I read the lines about (?P<about>"[^"]{1,60}"(?: or "[^"]{1,60}"){0,3}):': "perception",
    }

    def run(
        self,
        image: Image.Image,
        state: State,
        about: Annotated[str, "For a long page, words that the lines must hold."] = "",
    ) -> Result:
        rows = text.in_rows(state.evidence.lines)
        room = _BRIEF_CHARS if state.brief else _CHARS
        if not state.brief:
            sides = image.size * 2
            for fact in reversed(state.evidence.plotted):
                left, top, right, bottom = (a * b for a, b in zip(fact.box, sides, strict=True))
                rows.insert(0, text.Passage(fact.sentence, (left, top, right, bottom)))
        quoted = re.findall('"([^"]+)"', about)
        if state.brief and names_total(" ".join(quoted)) and (total := state.evidence.total):
            # A small model cannot choose among the several lines that a bill calls a total.
            rows = [max(rows, key=lambda row: shared(region(row.box, image.size), total.box))]
        elif quoted:
            rows = text.about(rows, quoted)
        elif about and sum(len(row.text) + 4 for row in rows) > room:  # Or the headers come too.
            rows = text.about(rows, [about, *sorted(content(about))]) or rows
        kept = []
        for row in rows:
            if (room := room - len(row.text) - 4) >= 0:
                kept.append(row)
        if not kept:
            return Result("there are none." if quoted else "there is none.", state)
        said = "; ".join(f'"{row.text}"' for row in kept)
        more = f" and {len(rows) - len(kept)} more" if len(kept) < len(rows) else ""
        return Result(f"{said}{more}.", state, boxes=[region(row.box, image.size) for row in kept])
