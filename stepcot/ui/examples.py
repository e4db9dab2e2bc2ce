"""The app's examples: generated images that training never saw, and Gradio's sample photos."""

from importlib.resources import files
from pathlib import Path

from stepcot.core.images import load_image
from stepcot.data.tasks import make_task

_GENERATED = {
    116: "How much higher is HR than Research?",
    115: "Ada has $20. How much is left if she buys a white vase and a small candle?",
    114: "What do Cows and Dogs add up to?",
    107: "How many more squares than triangles are there?",
}
_PHOTOS = {"cheetah1.jpg": "What is this?", "bus.png": "What colour is the bus?"}


def write_examples(folder: Path) -> dict[Path, str]:
    """Save the images in `folder`, and return each one's question."""
    examples = {}
    for index, question in _GENERATED.items():
        make_task("tune", index).image.save(file := folder / f"generated-{index}.png")
        examples[file] = question
    for name, question in _PHOTOS.items():
        photo = files("gradio") / "media_assets" / "images" / name
        if photo.is_file():
            load_image(photo.read_bytes()).save(file := folder / name)
            examples[file] = question
    return examples
