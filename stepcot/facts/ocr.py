"""The text of an image, with its place, read by RapidOCR."""

import hashlib
import json
import math
import os
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from statistics import median
from typing import Any

import cv2
import numpy as np
import torch
from PIL import Image

from stepcot.core import interrupts
from stepcot.core.files import disk_cached
from stepcot.core.known import known_of

_AREA = 800 * 600  # The detector sees an image at about this many pixels,
_MAX_AREA = 2560 * 1600  # or at up to this many if its text would be lost.
_MAX_ZOOM = 2.0
_LOST, _LEGIBLE = 6.0, 11.0  # The height of a word's letters as the detector sees them, in pixels.
_BAND, _OVERLAP = 384, 32  # In pixels.
_MAX_LINES = 800
_READ = 0.5  # The score above which a line counts as read.
_PROSE = 14  # Times as wide as high.
_REMEMBERED = 64
_SETTINGS = {
    "Global.log_level": "critical",
    "Global.use_preprocess_img": False,
    "Global.use_vertical_padding": False,
    "Det.limit_type": "max",
    "Det.limit_side_len": 4096,
    "Det.box_thresh": 0.4,
    "Det.use_dilation": False,
    # The default pads each line to 320 px, which is most of the work on a page of short numbers.
    "Rec.rec_img_shape": [3, 48, 48],
    "Rec.rec_batch_num": 4,
    "EngineConfig.onnxruntime.enable_cpu_mem_arena": False,
}

Point = tuple[float, float]
Quad = tuple[Point, ...]  # Clockwise from the top left of the text as it is read, in pixels.


@dataclass(frozen=True)
class Line:
    text: str  # Empty if it was not read.
    corners: Quad
    score: float = 1.0
    long: bool = False  # Prose, such as a title or a note, which is slow to read.

    @property
    def thickness(self) -> float:
        return min(_sides(self.corners))


class _Crops(list[np.ndarray]):
    """RapidOCR takes these a batch at a time, which is the only chance to stop it."""

    def __getitem__(self, index: Any) -> Any:
        interrupts.check()
        return super().__getitem__(index)


class Ocr:
    """RapidOCR behind a bounded memory cache and, if given a folder, a disk cache."""

    def __init__(self) -> None:
        self._engines: dict[int, Any] = {}
        self._memory: OrderedDict[str, list[Line]] = OrderedDict()
        self.folder: Path | None = None

    def load(self) -> Any:
        """This process's engine. A fork, such as ZeroGPU's, lacks the threads of its parent's."""
        if os.getpid() not in self._engines:
            self._engines[os.getpid()] = _load()
        return self._engines[os.getpid()]

    def read(self, image: Image.Image, prose: bool = False) -> list[Line]:
        """The short lines; or with `prose` the long ones, which are slow and seldom needed."""
        return [line for line in (self._prose(image) if prose else self.survey(image)) if line.text]

    def survey(self, image: Image.Image) -> list[Line]:
        """Every line that was found. The long ones and the illegible ones have no text."""
        seen, exact = self._cached(image, "short", lambda: self._survey(image)), _exact(image)
        return [*exact, *(line for line in seen if not _is_among(line, exact))]

    def unread(self, image: Image.Image) -> list[Line]:
        """The lines that were found but not made out in full, such as those of another script."""
        lines = [*(line for line in self.survey(image) if not line.long), *self._prose(image)]
        # What is no longer than it is thick is an icon.
        return [n for n in lines if n.score <= _READ and max(_sides(n.corners)) > 1.8 * n.thickness]

    def recognise(self, crops: Sequence[np.ndarray]) -> list[tuple[str, float]]:
        """The text and the score of each upright crop of one line, as `straighten` makes them."""
        if not crops:
            return []
        found = self.load().recognize_txt(_Crops(crops))
        return [(t.strip(), float(s)) for t, s in zip(found.txts, found.scores, strict=True)]

    def _cached(self, image: Image.Image, part: str, make: Callable[[], list[Line]]) -> list[Line]:
        digest = hashlib.sha256(repr((image.size, _SETTINGS)).encode() + image.tobytes())
        key = f"{digest.hexdigest()}-{part}"
        lines = self._memory.pop(key, None)
        if lines is None:
            lines = disk_cached(self.folder, f"{key}.json", make, _dump_lines, _load_lines)
        self._memory[key] = lines
        if len(self._memory) > _REMEMBERED:
            self._memory.popitem(last=False)
        return lines

    def _prose(self, image: Image.Image) -> list[Line]:
        def make() -> list[Line]:
            return [replace(line, long=True) for line in self._read(image, boxes)]

        boxes = [line.corners for line in self.survey(image) if line.long]
        return self._cached(image, "long" + f"-{len(boxes)}" * bool(known_of(image).text), make)

    def _survey(self, image: Image.Image) -> list[Line]:
        found = self._detect(image)
        boxes = found[:_MAX_LINES]
        prose = {box for box in boxes if _is_prose(box, boxes)}
        lines = self._read(image, [box for box in boxes if box not in prose])
        long = [box for box in boxes if box in prose]
        if self._is_upside_down(image, lines, long):
            lines = self._read(image, [_half_turn(box) for box in boxes if box not in prose])
            long = list(map(_half_turn, long))
        lines += [Line("", box, 0.0, long=True) for box in long]
        return lines + [Line("", box, 0.0) for box in found[_MAX_LINES:]]

    def _is_upside_down(self, image: Image.Image, lines: list[Line], long: list[Quad]) -> bool:
        """A few lines are tried both ways up, but only on a page that reads badly as it is."""
        level = [n for n in lines if abs(n.corners[1][0] - n.corners[0][0]) > 2.5 * n.thickness]
        if level and median(line.score for line in level) > 0.95:
            return False
        boxes = [line.corners for line in sorted(level, key=lambda line: -len(line.text))[:4]]
        boxes = boxes or sorted(long, key=lambda box: max(_sides(box)))[:1]
        ways = boxes, list(map(_half_turn, boxes))
        upright, turned = (
            sum(score for _, score in self.recognise([straighten(image, box) for box in way]))
            for way in ways
        )
        return turned > max(upright + 0.04 * len(boxes), 0.9 * len(boxes))

    def _read(self, image: Image.Image, boxes: list[Quad]) -> list[Line]:
        usual = median(min(_sides(box)) for box in boxes) if boxes else 0
        ways = []  # Each box, turned each way in which it might be read, with a handicap.
        for number, box in enumerate(boxes):
            width, height = _sides(box)
            if height < 1.3 * width or height < 2.2 * usual:
                ways.append((number, box, 0.0))
            if height >= 1.3 * width and height >= 1.4 * usual:
                ways += [(number, box[3:] + box[:3], 0.01), (number, box[1:] + box[:1], 0.03)]
        crops = [straighten(image, box) for _, box, _ in ways]
        best = [(_READ, Line("", box, 0.0)) for box in boxes]
        for (number, box, handicap), crop, (text, score) in zip(
            ways, crops, self.recognise(crops), strict=True
        ):
            if text and score - handicap > best[number][0]:
                kept = _READ if _has_more(crop, text) else round(score, 3)
                best[number] = score - handicap, Line(text, box, kept)
        return [line for _, line in best]

    def _detect(self, image: Image.Image) -> list[Quad]:
        zoom = min(_MAX_ZOOM, math.sqrt(_AREA / (image.width * image.height)))
        finer = _zoom_for_small_text(image, zoom) if zoom < 0.75 else None
        longest = 4096 if finer else 2048
        size = [min(max(32, round(s * (finer or zoom) / 32) * 32), longest) for s in image.size]
        pixels = np.asarray(image.resize((size[0], size[1]), Image.Resampling.BICUBIC))[..., ::-1]
        boxes = self._boxes_by_band(pixels) if finer else self._boxes(pixels)
        scaled = (np.reshape(boxes, (-1, 4, 2)) * image.size / size).round(1)
        quads = [tuple((x, y) for x, y in box) for box in scaled.tolist()]
        return [quad for quad in quads if min(_sides(quad)) >= 2]

    def _boxes(self, pixels: np.ndarray) -> list[np.ndarray]:
        interrupts.check()
        found = self.load()(np.ascontiguousarray(pixels), use_cls=False, use_rec=False)
        boxes = getattr(found, "boxes", None)
        return [] if boxes is None else list(np.asarray(boxes, float))

    def _boxes_by_band(self, pixels: np.ndarray) -> list[np.ndarray]:
        """The detector loses lines on a large image, above all on one that is mostly blank."""
        boxes = []
        for start in range(0, len(pixels), _BAND):
            top = max(0, start - _OVERLAP)
            band = pixels[top : start + _BAND + _OVERLAP]
            inked = np.flatnonzero(np.ptp(band[..., 1], axis=0) > 30) // 32
            if len(inked):
                left = 32 * max(0, inked[0] - 1)
                found = (b + (left, top) for b in self._boxes(band[:, left : 32 * inked[-1] + 64]))
                boxes += [box for box in found if start <= box[:, 1].mean() < start + _BAND]
        return boxes


def _zoom_for_small_text(image: Image.Image, zoom: float) -> float | None:
    """The zoom that keeps the image's words legible, if `zoom` would lose many of them."""
    most = min(1.0, math.sqrt(_MAX_AREA / (image.width * image.height)))
    factor = max(1, int(1 / most))
    grey = np.asarray(image.reduce(factor).convert("L"))
    change = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    strokes = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((1, 2), np.uint8)) > 40
    words = cv2.morphologyEx(strokes.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((1, 7), np.uint8))
    x, y, width, height, area = cv2.connectedComponentsWithStats(words)[2][1:].T
    shaped = (height >= 6) & (height < 60) & (width > 1.5 * height) & (area > 0.4 * width * height)
    # Print has bare paper above it, which the texture of a photo has not.
    heights = [
        factor * h
        for left, top, w, h in np.stack([x, y, width, height], 1)[shaped].tolist()
        if change[max(top - 3, 0), left : left + w].mean() < 3
    ]
    lost = [h for h in heights if h * zoom < _LOST]
    if len(lost) < max(6, 0.3 * len(heights)):
        return None
    return min(most, _LEGIBLE / median(lost))


def _has_more(crop: np.ndarray, text: str) -> bool:
    """Whether there are far more letters than were read. Those of another script are left out."""
    grey = crop[8:40].mean(2)
    ink = (np.abs(grey - np.median(grey)) > 0.35 * np.ptp(grey)).any(0)
    letters = np.count_nonzero(np.diff(ink.astype(int)) > 0)
    read = sum(3 if ord(c) > 0x2E80 or c in "%mwMW" else 1 for c in text if c != " ")
    return bool(letters > 1.5 * read + 2)


def _exact(image: Image.Image) -> list[Line]:
    """A PDF's own lines. Those that run upwards are left to the recogniser, which turns them."""
    return [
        Line(text, ((left, top), (right, top), (right, bottom), (left, bottom)))
        for text, (left, top, right, bottom) in known_of(image).text
        if len(text) < 3 or right - left > bottom - top
    ]


def _is_among(line: Line, exact: list[Line]) -> bool:
    xs, ys = zip(*line.corners, strict=True)
    boxes = ((*one.corners[0], *one.corners[2]) for one in exact)
    level = (box for box in boxes if box[1] < (min(ys) + max(ys)) / 2 < box[3])
    covered = sum(max(0, min(max(xs), box[2]) - max(min(xs), box[0])) for box in level)
    return covered > 0.4 * (max(xs) - min(xs))


def _half_turn(box: Quad) -> Quad:
    return box[2:] + box[:2]


def _dump_lines(lines: list[Line]) -> bytes:
    return json.dumps([astuple(line) for line in lines]).encode()


def _load_lines(data: bytes) -> list[Line]:
    return [Line(text, tuple(map(tuple, box)), *rest) for text, box, *rest in json.loads(data)]


def _load() -> Any:
    from rapidocr import RapidOCR

    threads = {"EngineConfig.onnxruntime.intra_op_num_threads": torch.get_num_threads()}
    return RapidOCR(params=_SETTINGS | threads)


def _sides(box: Quad) -> tuple[float, float]:
    return math.dist(box[0], box[1]), math.dist(box[0], box[3])


def _is_prose(box: Quad, boxes: list[Quad]) -> bool:
    """Whether a box is a long line by itself, such as a title or a note, which is slow to read."""
    short, long = sorted(_sides(box))
    beside = (o for o in boxes if o is not box and abs(o[0][1] - box[0][1]) < 0.6 * short)
    return long > _PROSE * short and (long > 3 * _PROSE * short or not any(beside))


def straighten(image: Image.Image, box: Quad) -> np.ndarray:
    """The box's pixels, upright and at the recogniser's height."""
    width, height = _sides(box)
    quad = [value for corner in (box[0], box[3], box[2], box[1]) for value in corner]
    size = max(8, round(48 * width / height)), 48
    crop = image.transform(size, Image.Transform.QUAD, quad, Image.Resampling.BICUBIC)
    return np.ascontiguousarray(np.asarray(crop)[..., ::-1])
