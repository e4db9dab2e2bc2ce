"""What specialist models find in an image: on demand, and once for each image."""

import functools
import hashlib
import warnings
from collections import Counter, OrderedDict
from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image
from torch import Tensor

from stepcot.core.files import cache_folder
from stepcot.core.known import known_of
from stepcot.core.problem import Problem
from stepcot.core.steps import Region
from stepcot.facts.bills import total_of
from stepcot.facts.detector import SURE, Detector, Detr
from stepcot.facts.fact import Fact
from stepcot.facts.lookup.table import Table
from stepcot.facts.matcher import Matcher
from stepcot.facts.ocr import Line, Ocr
from stepcot.facts.reading import counts, read_sheet
from stepcot.facts.shapes import Drawing, read_drawing
from stepcot.facts.text import as_corrected, in_rows
from stepcot.facts.things import Thing, colour_name, distinct, shared

_REMEMBERED = 16  # Images.
_PAGE = 6  # Lines of text.


class Specialists:
    """The models behind the tools. None of them is loaded until an image needs it."""

    def __init__(self, ocr: Ocr, device: str = "cpu") -> None:
        self.ocr, self.matcher = ocr, Matcher(device)
        self.detector: Detector = Detr(device)
        self._memory: OrderedDict[bytes, Evidence] = OrderedDict()

    def use_disk_cache(self) -> None:
        self.ocr.folder = cache_folder("text")
        if isinstance(self.detector, Detr):
            self.detector.folder = cache_folder("objects")

    def evidence(self, image: Image.Image) -> "Evidence":
        key = hashlib.sha256(
            repr((image.size, known_of(image))).encode() + image.tobytes()
        ).digest()
        self._memory[key] = found = self._memory.pop(key, None) or Evidence(image, self)
        if len(self._memory) > _REMEMBERED:
            self._memory.popitem(last=False)
        return found

    def facts_of(self, problem: Problem) -> list[Fact]:
        """The printed facts that a question's steps are held against."""
        return self.evidence(problem.image).printed


class Evidence:
    def __init__(self, image: Image.Image, specialists: Specialists) -> None:
        self.image, self.specialists = image, specialists
        self._embedded: dict[Region, Tensor] = {}

    @functools.cached_property
    def lines(self) -> list[Line]:
        ocr = self.specialists.ocr
        lines = [*ocr.read(self.image), *ocr.read(self.image, prose=True)]
        # An icon or an arrow's head is often read as one Chinese character.
        lines = [line for line in lines if len(line.text) > 1 or ord(line.text) < 0x2E80]
        for fact in known_of(self.image).facts or ():
            lines = [as_corrected(line, fact, self.image.size) for line in lines]
        return lines

    @functools.cached_property
    def printed(self) -> list[Fact]:
        """The facts of its charts, tables and fields."""
        if (given := known_of(self.image).facts) is not None:
            return list(given)
        try:
            return read_sheet(self.image, self.specialists.ocr)
        except (ArithmeticError, LookupError, ValueError, cv2.error) as error:
            # A question can be answered without facts, so a layout that defeats them is no failure.
            warnings.warn(f"The image's layout could not be read: {error!r}", stacklevel=2)
            return []

    @property
    def plotted(self) -> list[Fact]:
        """The facts of its charts, which its lines of text alone do not tie to their labels."""
        return [fact for fact in self.printed if fact.kind not in ("table", "field")]

    @functools.cached_property
    def table(self) -> Table:
        """The printed facts, to be looked up by their labels."""
        return Table(self.printed, [line.text for line in self.lines], worded=True)

    @functools.cached_property
    def total(self) -> Fact | None:
        """What it comes to, if it is a bill."""
        if self.plotted or known_of(self.image).parts:
            return None
        found = total_of(in_rows(self.lines), self.image.size)
        mended = (f for f in self.printed if found and f.read and shared(f.box, found.box))
        return next(mended, found)

    @functools.cached_property
    def facts(self) -> list[Fact]:
        """Those that are printed; or, of a drawing or a photo, the count of each kind of thing."""
        if self.printed or self.is_page:
            return self.printed
        if self.drawing.flat:
            return counts(self.drawing.shapes)
        try:
            return counts(distinct([thing for thing in self.objects if thing.score >= SURE]))
        except (ImportError, OSError) as error:
            warnings.warn(f"The detector cannot be loaded to count objects: {error}", stacklevel=2)
            return []

    @property
    def is_page(self) -> bool:
        """Whether it has so much text as to be a chart or a document."""
        return len(self.specialists.ocr.read(self.image)) >= _PAGE

    @functools.cached_property
    def drawing(self) -> Drawing:
        return read_drawing(self.image)

    @functools.cached_property
    def objects(self) -> list[Thing]:
        """All that the detector proposes, faint ones too, the surest first."""
        found = sorted(self.specialists.detector.detect(self.image), key=lambda one: -one.score)
        return [Thing(one.name, one.box, one.score, self._colour(one.box)) for one in found]

    def crop(self, box: Region, margin: float = 0.0) -> Image.Image:
        """`margin` is a share of the box's longer side, and is added all round."""
        width, height = self.image.size
        left, top, right, bottom = box[0] * width, box[1] * height, box[2] * width, box[3] * height
        extra = max(margin * max(right - left, bottom - top), 1)
        corner = int(max(left - extra, 0)), int(max(top - extra, 0))
        far = int(min(right + extra, width)), int(min(bottom + extra, height))
        return self.image.crop((*corner, *far))

    def fit(self, box: Region, phrases: Sequence[str]) -> list[float]:
        """How well each phrase describes what is in the box, as log-odds."""
        matcher = self.specialists.matcher
        if box not in self._embedded:
            self._embedded[box] = matcher.embed(self.crop(box, 0.08))
        return matcher.logits(self._embedded[box], phrases)

    def _colour(self, box: Region) -> str:
        """The commonest colour in the middle of the box. A vivid one counts for more."""
        pixels = np.asarray(self.crop(box).resize((10, 10), Image.Resampling.NEAREST))[2:8, 2:8]
        votes = Counter(map(colour_name, pixels.reshape(-1, 3).tolist()))
        return max(votes, key=lambda c: votes[c] * (1 if c in ("grey", "black", "white") else 1.6))
