"""The app's examples: generated images that training never saw, and Gradio's sample photos."""

from importlib.resources import files
from pathlib import Path

from stepcot.core.images import load_image
from stepcot.data.tasks import make_task

_GENERATED = ((2, "difference"), (1, "money left"), (4, "sum"), (0, "extreme's label"))
_PHOTOS = (("cheetah1.jpg", "What is this?"), ("bus.png", "What colour is the bus?"))


def write_examples(folder: Path) -> list[list[str]]:
    """Save the images in `folder`, and return rows of an image's path and its question."""
    rows = []
    for index, wanted in _GENERATED:
        task = make_task("tune", index)
        asked = task.questions(60)
        tidy = [
            q for q in asked if q.text[0].isupper() and q.text[-2].isalnum() and q.text[-1] == "?"
        ]
        question = next((q for q in tidy if q.type == wanted and not q.choices), asked[0])
        rows.append((f"{task.id}.png", task.image, question.text))
    for name, text in _PHOTOS:
        photo = files("gradio") / "media_assets" / "images" / name
        if photo.is_file():
            rows.append((name, load_image(photo.read_bytes()), text))
    for name, image, _ in rows:
        image.save(folder / name)
    return [[str(folder / name), text] for name, _, text in rows]
