"""The rows of files that are not text: Excel's workbooks, and Inspect's .eval logs."""

import csv
import io
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stepcot.core.errors import StepcotError
from stepcot.data.cells import text_of
from stepcot.data.columns import Columns
from stepcot.data.tables import TITLE_LINES, Header, read_header

if sys.version_info >= (3, 14):
    import zipfile
else:  # Inspect compresses with Zstandard.
    from backports.zstd import zipfile

MAX_UNPACKED_BYTES = 2_000_000_000


def read_archive(file: Path, columns: Columns, needed: str) -> Iterator[tuple[int, Any]]:
    """Each row, after its number."""
    with file.open("rb") as stream:
        zipped = stream.read(2) == b"PK"
    try:
        if zipped:
            with zipfile.ZipFile(file) as archive:
                members = archive.infolist()
                # A sample that was run again is written again, under the same name.
                samples = {m.filename: m for m in members if m.filename.startswith("samples/")}
                sizes = [member.file_size for member in members]
                if (max(sizes) if samples else sum(sizes)) > MAX_UNPACKED_BYTES:
                    raise StepcotError(f"{file} unpacks to more than the limit of 2 GB.")
                for row, member in enumerate(samples.values(), 1):
                    yield row, json.loads(archive.read(member))
            if samples:
                return
            if not any(m.filename.startswith(("xl/", "content.xml")) for m in members):
                raise StepcotError(
                    f"{file} is a ZIP file, but no workbook and no log with samples."
                )
        yield from _workbook(file, columns, needed)
    except (StepcotError, OSError):
        raise
    except Exception as error:  # The ZIP, Zstandard, JSON and Excel readers each have their own.
        raise StepcotError(
            f"{file} is cut short, damaged or locked: it cannot be read as an Excel or ZIP file."
        ) from error


def _workbook(file: Path, columns: Columns, needed: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Of the one sheet that has a header of the kind that a CSV file needs."""
    from python_calamine import CalamineWorkbook

    with file.open("rb") as stream:
        book = CalamineWorkbook.from_filelike(stream)
    headers: dict[str, Header] = {}
    errors = []
    for name in book.sheet_names:
        top = book.get_sheet_by_name(name).to_python(False, TITLE_LINES)
        lines = csv.writer(text := io.StringIO())
        lines.writerows([" ".join(str(cell).split()) for cell in row] for row in top)
        try:
            headers[name] = read_header(iter(text.getvalue().splitlines()), file, columns, needed)
        except StepcotError as error:
            errors.append(error)
    if len(headers) > 1:
        raise StepcotError(f"{file} has several sheets of rows ({', '.join(headers)}): keep one.")
    if not headers:
        raise errors[0]
    ((name, header),) = headers.items()
    rows = book.get_sheet_by_name(name).to_python(False)[header.line :]
    for number, row in enumerate(rows, header.line + 1):
        if any(cells := [text_of(cell, "cell") for cell in row]):
            yield number, dict(zip(header.names, cells, strict=False))
