"""Record the app's examples with the shipped weights, into `assets/examples`.

The generated images are of the `tune` split, which no weights were fitted to. Each trace is kept as
it comes, right or wrong, with the true answer, so that the page can say which.
"""

from dataclasses import replace

from stepcot import Reasoner
from stepcot.figures.shipped import ASSETS
from stepcot.tasks.catalogue import make_task
from stepcot.ui.examples import sample_photo

GENERATED = {
    "1-bars": (116, "How much higher is HR than Research?"),
    "2-prices": (115, "Ada has $20. How much is left if she buys a white vase and a small candle?"),
    "3-animals": (114, "What do Cows and Dogs add up to?"),
    "4-shapes": (107, "How many more squares than triangles are there?"),
}
PHOTOS = {"5-cheetah1.jpg": "What is this?", "6-bus.png": "What colour is the bus?"}
TRUTHS = {
    "1-bars": "25",
    "2-prices": "$6.36",
    "3-animals": "25%",
    "4-shapes": "2",
    "5-cheetah1.jpg": "cheetah",
    "6-bus.png": "red",
}


def main() -> None:
    reasoner = Reasoner()
    traces = {
        name: reasoner.solve(make_task("tune", index).image, question)
        for name, (index, question) in GENERATED.items()
    }
    for name, question in PHOTOS.items():
        if photo := sample_photo(name.partition("-")[2]):
            traces[name] = replace(reasoner.solve(photo.image, question), _picture=None)
    for name, trace in traces.items():
        trace = replace(trace, settings={**trace.settings, "truth": TRUTHS[name]})
        trace.save(ASSETS / "examples" / f"{name}.json")
        print(f"{name}: {trace.question} {trace.answer}")


if __name__ == "__main__":
    main()
