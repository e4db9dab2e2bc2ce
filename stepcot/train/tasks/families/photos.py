"""Questions about a photo, answered from people's boxes or by the untuned model.

The model's own answers are there so that tuning does not wear away what it knew. With a script, a
question that tools can help with is solved by them, and keeps its chain by sight as a second.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from stepcot.core.errors import StepcotError
from stepcot.core.images import load_image
from stepcot.core.problem import Problem
from stepcot.core.steps import Step
from stepcot.data.records import read_records
from stepcot.models.tuned.untuned import Untuned
from stepcot.train.tasks import words
from stepcot.train.tasks.chains import Question, question, step, verdict
from stepcot.train.tasks.content import SceneObject
from stepcot.train.tasks.families.solids import HOW_MANY, IS_THERE, TAIL
from stepcot.train.tasks.script import Script
from stepcot.train.tasks.task import Task
from stepcot.train.tasks.voice import Voice

Objects = Mapping[str, Sequence[SceneObject]]
"""By category, the largest category first."""

_MOST = 8  # People stop drawing boxes in a crowd, so larger counts cannot be trusted.

# Kinds that the detector lacks, for which the untuned model's own count is kept.
_OTHERS = "lamp|window|door|pillow|picture|shelf|drawer|tree|towel|wheel|box|plate|sign|cloud|pole"
_PARTS = "collar|hat|handle|tail|label|lid|top|cover"
# A question that takes a thing for granted, and the step that the untuned model's answer goes into.
_ABOUT = {
    f"What {{is the {{color|colour}} of|color is|colour is}} the <o>{TAIL}?": "The <o> is <a>",
    "What {color|colour} is the <o>'s <p>?": "The <o>'s <p> is <a>",
    "What is the <o> {doing|made of|holding|sitting on|near}?|Where is the <o>?|What "
    "{kind|type} of <o> is it?"
    "|~How old is the <o>?": "Of the <o> I can tell: <a>",
}
# The same for questions that no tool helps with, with the step's kind and the question's weight.
_OPEN_ENDED = (
    (f"What is the {{color|colour}} of the <p>{TAIL}?", "The <p> is <a>", "perception", 2),
    (f"What is {{|the object}} <r> the <o>{TAIL}?", "<r> the <o> I see: <a>", "localization", 7),
    (
        f"What {{is|object is found}} <r> the <p>{TAIL}?",
        "<r> the <p> I see: <a>",
        "localization",
        2,
    ),
    (f"What is the largest object{TAIL}?", "The largest object is: <a>", "comparison", 1),
    (
        "Where {was this taken|is this}?|What {place|kind of place} is this?",
        "The place looks like: <a>",
        "inference",
        1,
    ),
)
_WHY = (
    "Why {is the <o> here|might someone take this photo|does it look like this}?|What "
    "is {happening|"
    "going on} here?|What {time of day|season} is it?|Is this indoors or "
    "outdoors?|What is the weather like?"
    "|What {might|will} happen next?|What is the mood of this picture?|Is this place "
    "safe for a child?"
)
_RELATIONS = (
    "on|on|on top of|behind|in front of|next to|under|above|to the left of|on the right side of"
)


@dataclass(frozen=True)
class _Photo:
    image: Image.Image
    objects: Objects
    absent: Sequence[str]  # Categories that other photos have.
    model: Untuned

    @property
    def lone(self) -> list[SceneObject]:
        return [found[0] for found in self.objects.values() if len(found) == 1]

    def reply(self, text: str) -> str:
        return self.model.direct([Problem(self.image, text)])[0].answer


def read_boxes(boxes: Path) -> Iterator[tuple[Path, Objects]]:
    """Each photo that has boxes: its file, and its objects."""
    for record in read_records(boxes):
        try:
            width, height = record.fields["width"], record.fields["height"]
            named = sorted(
                record.fields["boxes"].items(),
                key=lambda item: -max((x1 - x0) * (y1 - y0) for x0, y0, x1, y1 in item[1]),
            )
            objects = {
                name: [
                    SceneObject(name, "", "", (x0 + x1) / 2 / width, (y0 + y1) / 2 / height)
                    for x0, y0, x1, y1 in corners
                ]
                for name, corners in named
            }
            file = (boxes.parent / record.fields["image"]).resolve()
        except (KeyError, TypeError, ValueError, AttributeError, ZeroDivisionError) as error:
            raise StepcotError(
                f"Row {record.row} of {boxes} needs image, width, height, and boxes by category."
            ) from error
        if objects:
            yield file, objects


def photo_tasks(
    photos: Sequence[tuple[Path, Objects]], model: Untuned, grounded: bool
) -> Iterator[Task]:
    categories = sorted({name for _, objects in photos for name in objects})
    menu = {kind: weights[grounded] for kind, weights in _WEIGHTS.items()}
    for file, objects in photos:
        absent = [name for name in categories if name not in objects] or ["giraffe"]
        photo = _Photo(load_image(file), objects, absent, model)
        name = f"{file.stem}-tools" if grounded else file.stem
        yield Task("photo", photo.image, photo, menu, id=name, file=file, grounded=grounded)


def _locate(one: SceneObject) -> Step:
    return step("localization", f"The {one.shape} is at the {one.place}")


def _search(script: Script, name: str) -> None:
    """A look over the whole image follows if the detector finds none."""
    script.call(f"I look for {name}:")
    if not script.count:
        script.call(f"Looking over the whole image for {name}:")


def _count(photo: _Photo, voice: Voice, script: Script | None = None) -> Question:
    names = [name for name, found in photo.objects.items() if len(found) <= _MOST]
    if not names or voice.chance(0.07):
        names = [voice.rng.choice(photo.absent)]
    weights = [min(len(photo.objects.get(name, ())), 3) or 1 for name in names]
    (name,) = voice.rng.choices(names, weights)
    many, truth = words.plural(name), len(photo.objects.get(name, ()))
    text, seen = voice.say(HOW_MANY, x=many), step("counting", f"The number of {many} is {truth}")
    if script is None:
        return question("count", text, [seen], truth)
    script.call(f"I look for {many}:")
    if not (answer := script.count):
        script.sees, answer = truth > 0, truth
        script.call(f"Looking over the whole image for {many}:")
        script.steps += (seen,) if truth else ()
    elif answer > 1:
        script.call("That makes")
        script.sees = answer <= truth
        script.call("Looking closely at")
        answer = script.count
    return script.solved("count", text, answer, seen, truth=truth)


def _count_other(photo: _Photo, voice: Voice, script: Script) -> Question | None:
    many = words.plural(voice.say(_OTHERS))
    said = photo.reply(text := voice.say(HOW_MANY, x=many))
    if not said.isdigit() or said == "0":
        return None
    script.call(f"I look for {many}:")
    script.say("counting", f"The number of {many} is {said}")
    return script.solved("unlabelled", text, said, script.steps[-1])


def _exists(photo: _Photo, voice: Voice, script: Script | None = None) -> Question:
    name = voice.rng.choice(list(photo.objects) if voice.chance(0.5) else photo.absent)
    one, there = words.indefinite(name), name in photo.objects
    text = voice.say(IS_THERE, a=one, x=words.plural(name))
    seen = step("perception", f"There is {one if there else f'no {name}'}")
    if script is None:
        return question("yes or no", text, [seen], verdict(there))
    script.sees = there
    _search(script, one)
    answer = verdict(there or len(script.steps) == 1)
    return script.solved("yes or no", text, answer, seen, truth=verdict(there))


def _where(photo: _Photo, voice: Voice) -> Question | None:
    if not photo.lone:
        return None
    one = voice.rng.choice(photo.lone)
    text = voice.say(f"Where is the <o>{TAIL}?", o=one.shape)
    return question("spatial", text, [_locate(one)], one.place.capitalize())


def _side(photo: _Photo, voice: Voice, script: Script | None = None) -> Question | None:
    if len(photo.lone) < 2:
        return None
    a, b = voice.rng.sample(photo.lone, 2)
    if abs(a.x - b.x) < 0.1:
        return None
    side, actual = voice.say("left|right"), "left" if a.x < b.x else "right"
    template = "Is the <a> {to the|} <s> of the <b>?"
    answers = {way: verdict(way == side) for way in ("left", "right")}
    if voice.chance(0.6):
        template = (
            f"Is the <a> {{to the|on the|}} left or {{to the|}} right of the <b>{TAIL}?"
            "|Which side of the <b> is the <a> on?"
        )
        answers = {"left": "Left", "right": "Right"}
    text = voice.say(template, a=a.shape, b=b.shape, s=side)
    seen = _locate(a), _locate(b), step("inference", f"The {a.shape} is {actual} of the {b.shape}")
    if script is None:
        return question("spatial", text, seen, answers[actual])
    for one in (a, b):
        script.call(f"I look for {words.indefinite(one.shape)}:")
    said = script.call(f"Relative to the {b.shape}, the {a.shape} is").split()[2]
    return script.solved("spatial", text, answers[said], *seen, truth=answers[actual])


def _about(photo: _Photo, voice: Voice, script: Script | None = None) -> Question | None:
    slots = {"o": voice.rng.choice(list(photo.objects)[:4]), "p": voice.say(_PARTS)}
    asked = _ask_model(photo, voice, *voice.rng.choice(list(_ABOUT.items())), "perception", slots)
    if asked is None or script is None:
        return asked
    _search(script, words.indefinite(slots["o"]))
    script.steps += asked.chain[:1]
    return script.solved(asked.type, asked.text, asked.answer, asked.chain[0])


def _about_absent(photo: _Photo, voice: Voice, script: Script) -> Question | None:
    name = voice.rng.choice(photo.absent)
    text = voice.say(voice.rng.choice(list(_ABOUT)), o=name, p=voice.say(_PARTS))
    script.call(f"I look for {words.indefinite(name)}:")
    return None if script.count else script.absent(text, words.indefinite(name))


def _open_ended(photo: _Photo, voice: Voice, *_: Script) -> Question | None:
    template, claim, kind = voice.rng.choices(_OPEN_ENDED, [one[3] for one in _OPEN_ENDED])[0][:3]
    slots = {"o": voice.rng.choice(list(photo.objects)[:3]), "r": voice.say(_RELATIONS)}
    slots["p"] = voice.say("wall|floor|ground|table|background")
    return _ask_model(photo, voice, template, claim, kind, slots)


def _ask_model(
    photo: _Photo, voice: Voice, template: str, claim: str, kind: str, slots: dict[str, str]
) -> Question | None:
    answer = photo.reply(text := voice.say(template, **slots))
    if not 0 < len(answer.split()) <= 5:
        return None
    said = step(kind, voice.say(claim, a=answer.lower(), **slots))
    return question("unlabelled", text, [said], answer)


def _why(photo: _Photo, voice: Voice, *_: Script) -> Question:
    problem = Problem(photo.image, text := voice.say(_WHY, o=next(iter(photo.objects))))
    reason = photo.model.observe(problem, f"{text}\nExplain in one sentence.")
    steps = [step("perception", photo.model.observe(problem)), step("inference", reason)]
    return question("open", text, steps, photo.reply(text))


def _describe(photo: _Photo, voice: Voice, *_: Script) -> Question:
    text, main = voice.say(words.OPEN), next(iter(photo.objects.values()))[0]
    answer = seen = photo.model.observe(Problem(photo.image, text))
    if text.startswith("What is this"):
        answer = photo.reply("What is the main subject of this image?")
    steps = [step("perception", seen), _locate(main)]
    return question("open", text, steps, answer.removesuffix("."))


_WEIGHTS: dict[Callable[..., Question | None], tuple[float, float]] = {  # Without tools, and with.
    _count: (5.5, 8),
    _count_other: (0, 2),
    _exists: (1.5, 2),
    _where: (1.5, 0),
    _side: (1.5, 2.5),
    _about: (3, 2.5),
    _about_absent: (0, 2.5),
    _open_ended: (5.5, 4),
    _why: (0, 1.3),
    _describe: (1.5, 0.9),
}
