"""A program that draws pages of the PDF on its standard input, and prints them as JSON.

It runs apart, since PDFium is not safe for threads, and a bad file may hang it or fill the memory.
Its arguments are a page's longer side in pixels, and the pages' numbers from 1.
"""

import base64
import contextlib
import io
import json
import sys
from typing import Any

import pypdfium2 as pdfium

_MEMORY = 3 * 2**30
_RUNS = 4000  # Of text, on a page.


def drawn(page: Any, side: int) -> dict[str, Any]:
    bitmap = page.render(scale=side / max(page.get_size()))
    image, place, text = bitmap.to_pil(), bitmap.get_posconv(page), page.get_textpage()
    runs = []
    for index in range(min(text.count_rects(), _RUNS)):
        left, bottom, right, top = rect = text.get_rect(index)
        xs, ys = zip(place.to_bitmap(left, top), place.to_bitmap(right, bottom), strict=True)
        runs.append([text.get_text_bounded(*rect), [min(xs), min(ys), max(xs), max(ys)]])
    image.convert("RGB").save(buffer := io.BytesIO(), "png", compress_level=1)
    return {"image": base64.b64encode(buffer.getvalue()).decode(), "text": runs}


def main(side: int, *numbers: int) -> dict[str, Any]:
    with contextlib.suppress(ImportError, ValueError, OSError):  # Windows and macOS have no limit.
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))
    try:
        document = pdfium.PdfDocument(sys.stdin.buffer.read())
    except pdfium.PdfiumError as error:
        return {"locked": any(word in str(error).lower() for word in ("password", "security"))}
    document.init_forms()
    pages = [drawn(document[n - 1], side) for n in numbers if 0 < n <= len(document)]
    return {"count": len(document), "pages": pages}


if __name__ == "__main__":
    print(json.dumps(main(*map(int, sys.argv[1:]))))
