"""The flags that say how to read a data file, for every command that reads one."""

import argparse
from collections.abc import Callable
from pathlib import Path

from stepcot.data.options import ANSWER_FORMS, DECIMAL_MARKS, FIELDS, ReadOptions


def add_read_flags(add: Callable[..., object]) -> None:
    add(
        "--column",
        type=_mapping,
        action="append",
        default=[],
        metavar="FIELD=NAME",
        help=f"read a field from this column; may be repeated. The fields: {', '.join(FIELDS)}",
    )
    add("--question", default="", help="for a folder of images, or for rows that have none")
    add("--image-folder", type=Path, metavar="DIR", help="where the images are (beside the file)")
    add("--requests", type=Path, metavar="FILE", help="the input of a batch whose output is read")
    add("--truths", type=Path, metavar="FILE", help="true answers, in the columns id and answer")
    add("--encoding", help="of a text file, such as cp1251 (UTF-8, UTF-16 or Windows-1252)")
    add(
        "--answer-as",
        choices=ANSWER_FORMS,
        help="how an answer names its choice: an index counts from 0, and a position from 1",
    )
    add("--decimal", choices=DECIMAL_MARKS, help="with comma, the answer 1,200 is 1.2")


def read_options(arguments: argparse.Namespace, replies: bool = False) -> ReadOptions:
    """`replies` is for a command that judges the replies in a file."""
    return ReadOptions(
        columns=dict(arguments.column),
        question=arguments.question.strip(),
        encoding=arguments.encoding,
        answer_as=arguments.answer_as,
        decimal=arguments.decimal,
        image_folder=arguments.image_folder,
        requests=arguments.requests,
        truths=arguments.truths,
        replies=replies,
    )


def _mapping(text: str) -> tuple[str, str]:
    field, _, column = (part.strip() for part in text.partition("="))
    if field not in FIELDS or not column:
        raise argparse.ArgumentTypeError(
            f"it must be FIELD=NAME, where FIELD is one of {', '.join(FIELDS)}"
        )
    return field, column
