"""Users' data sets: questions about images, with answers and steps where they are known."""

import functools
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from PIL import Image

from stepcot.core.errors import StepcotError
from stepcot.core.pdfs import is_pdf
from stepcot.core.problem import Problem, pose
from stepcot.core.steps import Step
from stepcot.data.identity import digest_of, file_digest, join_digests
from stepcot.data.layouts import Entry
from stepcot.data.options import DEFAULTS, ReadOptions
from stepcot.data.pictures import Embedded, Finder
from stepcot.data.records import find_file
from stepcot.data.survey import BadRow, Source, Survey
from stepcot.data.truths import true_answers, usual_forms

File = Path | Embedded
RowImage = File | tuple[File, ...] | None
"""Several are joined into one. None is for marked steps about a text alone."""


@dataclass(frozen=True)
class DataRow:
    id: str
    row: int
    image: RowImage
    question: str
    answers: tuple[str, ...] = ()  # Any of them is right.
    choices: tuple[str, ...] = ()
    steps: tuple[Step, ...] = ()
    type: str = ""
    marks: tuple[bool | None, ...] = ()  # Whether each step is right, where the row says so.
    reasoning: str = ""  # A model's reply, as it wrote it.
    model: str = ""  # The one that wrote `reasoning` or `steps`.
    errors: tuple[tuple[str, ...], ...] = ()  # The kinds of error in each marked step.
    pages: tuple[int, ...] = ()  # Of a PDF, from 1.

    def problem(self) -> Problem:
        image = self.image or Image.new("RGB", (64, 64), "white")
        problem = pose(image, self.question, self.choices, self.pages)
        return replace(problem, choices=self.choices)

    @functools.cached_property
    def image_key(self) -> str:
        """A digest of the image's content: the same for all rows that share one."""
        if not self.image:
            return digest_of(self.question.encode("utf-8", "replace"))
        files = self.image if isinstance(self.image, tuple) else [self.image]
        first, *more = (file_digest(f) if isinstance(f, Path) else f.digest for f in files)
        return join_digests([first, *more, *self.pages]) if more or self.pages else first


def read_rows(path: Path, options: ReadOptions = DEFAULTS) -> tuple[list[DataRow], list[BadRow]]:
    """The usable rows of a data file or a folder, and the reason for each other one.

    A reading that is in doubt is told on standard error, with the option that settles it.
    """
    file = find_file(path := path.expanduser())
    folder = file if file.is_dir() else file.parent
    finder, survey = Finder(folder, options.image_folder), Survey(path, options)
    items = list(_rows(survey, finder, options))
    bad = sorted(dict.fromkeys(survey.bad), key=lambda row: row.row)
    if not items:
        first = f" Row {bad[0].row}: {bad[0].reason}" if bad else ""
        lacking = re.search(r"It has no (question|image)\.", first)
        hint = survey.hint(lacking[1]) if lacking else ""
        raise StepcotError(f"{file} has no usable row.{first}{hint}")
    for doubt, rows in survey.doubts.items():
        more = f" and {len(rows) - 1} more" if len(rows) > 1 else ""
        print(f"{file.name}, row {rows[0]}{more}: {doubt}", file=sys.stderr)
    if not any(item.answers or item.marks for item in items) and (hint := survey.hint("answer")):
        print(f"{file.name}: no row has a true answer.{hint}", file=sys.stderr)
    return items, bad


def usable_rows(
    files: Sequence[Path], check: Callable[[DataRow], None], options: ReadOptions = DEFAULTS
) -> list[DataRow]:
    """The rows whose image opens and that `check` does not refuse. Each other one is reported."""
    usable = []
    for file in files:
        items, bad = read_rows(file, options)
        for item in items:
            try:
                check(item)
                item.problem()
                usable.append(item)
            except StepcotError as error:
                bad.append(BadRow(item.row, str(error)))
        for row in sorted(bad, key=lambda row: row.row):
            print(f"{file.name}: {row}", file=sys.stderr)
    return usable


def by_image(items: Iterable[DataRow]) -> list[list[DataRow]]:
    groups: dict[str, list[DataRow]] = {}
    for item in items:
        groups.setdefault(item.image_key, []).append(item)
    return list(groups.values())


def fingerprint(items: Sequence[DataRow]) -> str:
    """A digest that changes when the rows or their images do, and not when they are moved."""

    def texts(i: DataRow) -> list[object]:
        image = i.image.name if isinstance(i.image, Path) else i.image_key
        lines = [*(step.line for step in i.steps), *i.marks]
        return [i.id, image, i.question, i.answers, i.choices, lines]

    images, replies = [i.image_key for i in items], [[i.reasoning, i.model] for i in items]
    return join_digests(map(texts, items), images, replies)


def _rows(survey: Survey, finder: Finder, options: ReadOptions) -> Iterator[DataRow]:
    """The second pass: a row may borrow another's image, and answers show their form together."""
    given = [(t, entry.choices) for _, entry in survey.entries for t in entry.truths]
    usual, taken = usual_forms(pair for pair in given if pair[1]), set()
    for source, entry in survey.entries:
        try:
            image = _image(source, entry, survey, finder) if options.images else None
            answers, doubt = true_answers(entry.truths, entry.choices, options.answer_as, usual)
        except StepcotError as error:
            survey.bad.append(BadRow(source.row, str(error)))
            continue
        if doubt:
            survey.doubt(source.row, doubt)
        # Several models' replies to one question share its id.
        name, writer = entry.id, entry.model if options.replies else ""
        while (writer, name) in taken:
            name = f"{name}#{source.number}"
        taken.add((writer, name))
        yield DataRow(
            name,
            source.row,
            image,
            entry.question,
            answers,
            entry.choices,
            entry.steps,
            type=entry.type,
            marks=entry.marks,
            reasoning=entry.reasoning,
            model=entry.model,
            errors=entry.errors,
            pages=source.pages if source.pages and _has_pdf(image) else (),
        )


def _image(source: Source, entry: Entry, survey: Survey, finder: Finder) -> RowImage:
    def located(image: str | Embedded) -> File:
        if isinstance(image, Embedded):
            return image
        if source.saved_labels and re.fullmatch("[0-9a-f]{16}", image):
            raise StepcotError(f"No row holds its image, {image}.")
        return finder.locate(image)

    lent = (survey.lent.get(one, [one]) if isinstance(one, str) else [one] for one in source.images)
    if files := tuple(located(one) for own in lent for one in own):
        return files if files[1:] else files[0]
    if entry.marks:
        return None
    if source.by_id and (found := finder.search(entry.id)):
        return found
    named = f" Give --image-folder DIR, with one named {entry.id[:60]}.png or the like."
    raise StepcotError("It has no image." + named * source.by_id)


def _has_pdf(image: RowImage) -> bool:
    """Sets of scanned pages name the page that each image shows, and that chooses nothing."""
    if isinstance(image, tuple):
        return any(map(_has_pdf, image))
    if isinstance(image, Path):
        return image.suffix.lower() == ".pdf"
    return image is not None and is_pdf(bytes(image))
