"""The process reward model as a reward function for TRL's trainers. It does not import TRL."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from PIL import Image

from stepcot.core.errors import StepcotError
from stepcot.core.problem import MAX_QUESTION_CHARS, Problem, pose
from stepcot.core.tree import Chain
from stepcot.data.conversations import without_markers
from stepcot.data.replies import read_reply
from stepcot.data.truths import read_choices, read_truths, true_answers, usual_forms
from stepcot.pipeline import Pipeline
from stepcot.reasoner import Reasoner, pipeline_of
from stepcot.text.answers import answer_key
from stepcot.text.grading import is_right
from stepcot.trace import chain_of

_TRUTHS = ("answer", "answers", "ground_truth", "solution")


def reward_function(
    reasoner: Reasoner | None = None,
    *,
    answer_column: str | None = "auto",
    tolerance: float = 0.0,
    **options: Any,
) -> "Reward":
    """A function `f(prompts, completions, images=..., **columns)` of rewards from 0 to 1.

    A completion that states no answer gets 0, and any other the soundness of its steps. Where the
    true answer is known, a right one gets 0.5 + soundness / 2, and a wrong one soundness / 4.

    Args:
        reasoner: The one that scores. Without it, `options` are the arguments of a new one.
        answer_column: The data set's column of true answers. "auto" is the first of `answer`,
            `answers`, `ground_truth` and `solution` that it has, if any. None uses none.
        tolerance: Relative, for numbers.
    """
    if reasoner and options:
        raise StepcotError(f"Give either a reasoner or its options ({', '.join(options)}).")
    return Reward(pipeline_of(reasoner or Reasoner(**options)), answer_column, tolerance)


@dataclass(frozen=True)
class Reward:
    __name__ = "stepcot"  # TRL logs a reward under its function's name.

    pipeline: Pipeline
    answer_column: str | None
    tolerance: float

    def __call__(
        self, prompts: Sequence[Any], completions: Sequence[Any], images: Any = None, **columns: Any
    ) -> list[float]:
        """Each argument has one item for each completion. TRL passes a data set's columns so."""
        count, truths = len(completions), self._truths(columns)
        given = {
            "prompts": prompts,
            "images": columns.get("image") if images is None else images,
            "question": columns.get("question"),
            "choices": columns.get("choices", columns.get("options")),
            "answer": truths,
        }
        rows = zip(*(_column(name, own, count) for name, own in given.items()), strict=True)
        return [
            self._reward(_text(_turns(completion, "assistant")), _problem(*asked), truth)
            for completion, (*asked, truth) in zip(completions, rows, strict=True)
        ]

    def _truths(self, columns: Mapping[str, Any]) -> Any:
        name = self.answer_column
        if name == "auto":
            return next((columns[name] for name in _TRUTHS if name in columns), None)
        if name is not None and name not in columns:
            raise StepcotError(f"There is no column {name!r} of true answers.")
        return columns[name] if name else None

    def _reward(self, reply: str, problem: Problem, truth: Any) -> float:
        given = read_truths(truth, "", problem.choices)
        try:
            truths, _ = true_answers(given, problem.choices, None, usual_forms(()))
        except StepcotError as error:
            raise StepcotError(f"The question {problem.question[:60]!r}: {error}") from error
        steps, _ = read_reply(reply)
        chain = chain_of(self.pipeline.auditor.audit(problem, steps)) if steps else None
        if chain is None or answer_key(chain.answer, problem.choices) is None:
            return 0.0
        if not truths:
            return soundness(chain)
        right = is_right(chain.answer, truths, problem.choices, self.tolerance)
        return 0.5 + soundness(chain) / 2 if right else soundness(chain) / 4


def soundness(chain: Chain) -> float:
    """Half the answer's correctness, and half the mean correctness of the distinct steps.

    A product or a minimum would fall with every step that is added, and a sum would rise. The other
    dimensions are left out because they mark prose down for its style.
    """
    distinct = {node.step.text.casefold(): node for node in reversed(chain.nodes)}.values()
    mean = fmean(node.score.correctness for node in distinct)
    return (mean + chain.nodes[-1].score.correctness) / 2


def _column(name: str, values: Any, count: int) -> Sequence[Any]:
    if values is None:
        return [None] * count
    if isinstance(values, str | bytes) or not hasattr(values, "__len__") or len(values) != count:
        raise StepcotError(f"`{name}` must be a list with one item for each completion.")
    return values


def _turns(messages: Any, role: str) -> list[list[Mapping[str, Any]]]:
    """The parts of each turn that `role` takes. A plain text is one turn of any role."""
    listed = messages if isinstance(messages, list | tuple) else [messages]
    turns = [turn if isinstance(turn, Mapping) else {"content": turn} for turn in listed]
    contents = [turn.get("content") or "" for turn in turns if turn.get("role", role) == role]
    return [[{"text": content}] if isinstance(content, str) else content for content in contents]


def _text(turns: Sequence[Sequence[Mapping[str, Any]]]) -> str:
    return "\n".join(part.get("text") or "" for turn in turns for part in turn)


def _problem(prompt: Any, images: Any, question: Any, choices: Any) -> Problem:
    """A prompt's last turn is its question, and of an overlong one the end is kept."""
    turns = _turns(prompt, "user")
    if images is None:
        images = [part.get("image") for turn in turns for part in turn]
    listed = read_choices(choices, {})
    text = question if isinstance(question, str) else _text(turns[-1:])
    room = max(1, MAX_QUESTION_CHARS - sum(map(len, listed)))
    return pose(_image(images), without_markers(text)[-room:] or "?", listed)


def _image(images: Any) -> Any:
    listed = images if isinstance(images, list | tuple) else [images]
    found = [image for image in listed if image is not None]
    if not found:
        warnings.warn(
            "A prompt has no image, so its steps are scored against a blank one. Images are taken "
            "from the column `image` or `images`.",
            stacklevel=1,
        )
        return Image.new("RGB", (64, 64), "white")
    return [i.get("bytes") or i.get("path") if isinstance(i, Mapping) else i for i in found]
