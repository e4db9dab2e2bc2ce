"""What a user can say about a data file, where the file itself does not."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from stepcot.core.errors import StepcotError
from stepcot.core.settings import one_of

FIELDS = (
    *("id", "image", "page", "question", "answer", "choices"),
    *("steps", "reasoning", "thinking", "model", "type"),
)
ANSWER_FORMS = ("text", "letter", "index", "position")  # An index is from 0, a position from 1.
DECIMAL_MARKS = ("point", "comma")


@dataclass(frozen=True)
class ReadOptions:
    columns: Mapping[str, str] = field(default_factory=dict)  # From one of `FIELDS` to a column.
    question: str = ""  # For the rows that have none, and for a folder of images.
    encoding: str | None = None
    answer_as: str | None = None  # How an answer names one of its choices.
    decimal: str | None = None  # What stands before the fraction in an answer such as 1,200.
    image_folder: Path | None = None  # Where the images are, if not beside the data file.
    requests: Path | None = None  # The input of a batch, whose output is the data file.
    truths: Path | None = None  # A file of true answers, by the rows' ids.
    images: bool = True  # Without them, no file is looked for.
    replies: bool = False  # A conversation's last turn is a reply to be judged, and not the truth.

    def __post_init__(self) -> None:
        for name in self.columns:
            one_of("field", name, FIELDS)
        if self.answer_as is not None:
            one_of("form of an answer", self.answer_as, ANSWER_FORMS)
        if self.decimal is not None:
            one_of("decimal mark", self.decimal, DECIMAL_MARKS)
        try:
            b"text".decode(self.encoding or "utf-8", "ignore")
        except (LookupError, ValueError) as error:
            raise StepcotError(
                f"There is no encoding {self.encoding!r}: try utf-8, utf-16 or cp1252."
            ) from error


DEFAULTS = ReadOptions()
