"""The `facts` command, which reads an image without the vision-language model."""

import json
import sys
from argparse import Namespace
from typing import Any

from stepcot.cli.flags import add_image_flags, command
from stepcot.cli.tables import print_table
from stepcot.core.errors import StepcotError
from stepcot.core.images import load_image
from stepcot.view.terminal import printable


def add_commands(top: Any) -> None:
    add = command(top, "facts", facts, "List the values of an image's charts, tables and fields.")
    add_image_flags(add)
    add("--json", action="store_true", help="print the facts as a JSON list, and nothing else")


def facts(arguments: Namespace) -> None:
    image = load_image(arguments.image, arguments.page)
    from stepcot.facts import captions
    from stepcot.facts.ocr import Ocr
    from stepcot.facts.store import Specialists

    ocr = Ocr()
    try:
        ocr.load()
    except (ImportError, OSError) as error:
        raise StepcotError(f"OCR cannot be loaded: {error}") from error
    evidence = Specialists(ocr).evidence(image)
    if arguments.json:
        print(json.dumps([fact.as_dict() for fact in evidence.facts]))
    elif not evidence.facts:
        print("No facts were found.")
    else:
        about = {
            "Title": captions.title(evidence.lines, evidence.facts, image.height),
            "Values": "; ".join(dict.fromkeys(f.heading for f in evidence.facts if f.heading)),
            "Credit": captions.source(evidence.lines),
        }
        for name, text in about.items():
            if text:
                print(f"{name}: {printable(text)}")
        rows = [
            (f.row, f.column, f.value, f"±{f.error:g}" if f.error else "", f"{f.score:.2f}")
            for f in evidence.facts
        ]
        print_table([("row", "column", "value", "error", "score"), *rows])
    if unread := len(ocr.unread(image)):
        print(
            f"Not read in full: {unread} of the image's lines. They may be faint, slanted, or in a "
            "script that the recogniser lacks, such as Cyrillic or Arabic.",
            file=sys.stderr,
        )
