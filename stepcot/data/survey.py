"""The first pass over a data file, which reads each record once and keeps no image in memory."""

from dataclasses import dataclass, replace
from pathlib import Path

from stepcot.core.errors import StepcotError
from stepcot.data.cells import listed
from stepcot.data.columns import Columns
from stepcot.data.layouts import Entry, image_cells, label, read_entries
from stepcot.data.logs import read_log
from stepcot.data.marks import FORMAT
from stepcot.data.options import ReadOptions
from stepcot.data.pictures import Embedded, Spool, images_in
from stepcot.data.records import Record
from stepcot.data.truths import with_point

_DECIMAL = (
    "the answer may be written with a decimal comma, and is read as if it were not. "
    "Give --decimal comma or --decimal point."
)


@dataclass(frozen=True)
class BadRow:
    row: int
    reason: str

    def __str__(self) -> str:
        return f"Row {self.row} is skipped. {self.reason}"


@dataclass(frozen=True)
class Source:
    """Where an entry stands, and what its record says of its image."""

    row: int
    number: int  # Its place among the records.
    images: tuple[str | Embedded, ...]  # Their names, or the images themselves.
    pages: tuple[int, ...]  # They count only for a PDF.
    by_id: bool  # It has an id and no column for an image, as in TabMWP.
    saved_labels: bool


class Survey:
    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.entries: list[tuple[Source, Entry]] = []
        self.bad: list[BadRow] = []
        self.doubts: dict[str, list[int]] = {}  # The rows that each is about.
        self.lent: dict[str, tuple[str | Embedded, ...]] = {}  # By the ids that borrow them.
        self._options, self._columns, self._spool = options, Columns(options.columns), Spool()
        self._seen: dict[str, None] = {}  # The file's columns, in order.
        unmet = dict(self._columns.chosen)
        for number, record in enumerate(read_log(path, options), 1):
            self._seen |= dict.fromkeys(record.fields)
            unmet = {f: c for f, c in unmet.items() if not self._columns.find(record.fields, f)[0]}
            try:
                self._add(record, number)
            except StepcotError as error:
                self.bad.append(BadRow(record.row, str(error)))
            except RecursionError:
                self.bad.append(BadRow(record.row, "Its values are nested too deeply."))
        for field, column in unmet.items():
            raise StepcotError(
                f"{path} has nothing in a column {column!r} to read the {field} from. Its columns "
                f"are {', '.join(self._seen)[:300]}."
            )

    def hint(self, field: str) -> str:
        """How to use the columns that no field is read from, if there are any."""
        unused = ", ".join(name for name in self._seen if name not in self._columns.known)
        return unused and f" To read another column ({unused[:200]}), give --column {field}=NAME."

    def doubt(self, row: int, doubt: str) -> None:
        self.doubts.setdefault(doubt, []).append(row)

    def _add(self, record: Record, number: int) -> None:
        if record.error:
            raise StepcotError(record.error)
        fields, columns = record.fields, self._columns
        name = label(columns.value(fields, "id"))
        images = self._images(image_cells(fields, columns))
        saved_labels = fields.get("format") == FORMAT
        # VLMEvalKit names the row that holds an image, and saved labels name the image.
        key = label(fields.get("image_id")) if saved_labels else name if name.isdigit() else ""
        if key and images and images[0] != key and not str(images[0]).isdigit():
            self.lent[key] = images
        entries, shown = read_entries(fields, columns, self._options.replies)
        by_id = bool(name) and fields.keys().isdisjoint(columns.names["image"])
        numbers = map(label, listed(columns.value(fields, "page")))
        pages = tuple(int(page) for page in numbers if page.isdecimal() and len(page) < 9)
        images = images or self._images(shown)
        source = Source(record.row, number, images, pages, by_id, saved_labels)
        for turn, entry in enumerate(entries, 1):
            own = (name or str(number)) + (f"/{turn}" if turn > 1 else "")
            self.entries.append((source, self._with_points(replace(entry, id=own), record)))

    def _images(self, cells: list[object]) -> tuple[str | Embedded, ...]:
        found = images_in(cells)
        return tuple(self._spool.keep(one) if isinstance(one, bytes) else one for one in found)

    def _with_points(self, entry: Entry, record: Record) -> Entry:
        def settled(text: str) -> str:
            amount, unsure = with_point(text, self._options.decimal, record.semicolons)
            if unsure and not entry.choices:
                self.doubt(record.row, _DECIMAL)
            return amount

        truths = (t if t.number else replace(t, text=settled(t.text)) for t in entry.truths)
        return replace(entry, truths=tuple(truths), choices=tuple(map(settled, entry.choices)))
