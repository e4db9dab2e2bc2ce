"""An image and a question about it."""

from collections.abc import Sequence
from dataclasses import dataclass

from PIL import Image

from stepcot.core.errors import StepcotError
from stepcot.core.images import Images, Pages, load_image
from stepcot.text.labels import unlabelled
from stepcot.text.questions import choices_for, stem

MAX_QUESTION_CHARS = 2000
MAX_CHOICES = 26


@dataclass(frozen=True, eq=False)
class Problem:
    image: Image.Image
    question: str
    choices: tuple[str, ...] = ()
    unmasked: Image.Image | None = None  # What a masked image was, so that it is tiled alike.


def pose(
    image: Images, question: str, choices: Sequence[str] | None = None, page: Pages = None
) -> Problem:
    """Check a user's input, cheapest part first, and load its image.

    Without `choices`, they are the options that the question holds, if it holds any.
    """
    if not isinstance(question, str) or not question.strip():
        raise StepcotError("The question is empty: type what you want to know about the image.")
    if isinstance(choices, str):
        raise StepcotError("The choices must be a list of texts, not one text.")
    options = tuple(well_formed(str(choice)).strip() for choice in choices or ())
    if len(options) > MAX_CHOICES:
        raise StepcotError(f"There are more choices than the limit of {MAX_CHOICES}.")
    if len(question) + sum(map(len, options)) > MAX_QUESTION_CHARS:
        raise StepcotError(
            f"The question is longer than the limit of {MAX_QUESTION_CHARS} characters."
        )
    question = well_formed(question).strip()
    return Problem(load_image(image, page), question, choices_for(question, options))


def needs_listing(choices: Sequence[str]) -> bool:
    """Whether a prompt must list these choices. Yes and no go without saying."""
    return {choice.lower() for choice in unlabelled(choices)} not in (set(), {"yes", "no"})


def question_text(question: str, choices: Sequence[str]) -> str:
    """The question as a step model reads it, in training and in use: no option has a label."""
    text = stem(question, choices)
    return f"{text}\nOptions: {' | '.join(unlabelled(choices))}" if needs_listing(choices) else text


def well_formed(text: str) -> str:
    """Replace lone surrogates, which neither a tokenizer nor a UTF-8 file accepts."""
    return text.encode("utf-8", "replace").decode()
