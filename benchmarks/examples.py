"""Record the app's examples with the shipped weights, into `assets/examples`.

No weights were fitted to these images. The questions are chosen to show the parts at work, and
are no measure. Each trace keeps the true answer, so that the page can say whether it is right. The
audited replies are model-written.
"""

import random
import tempfile
from dataclasses import replace
from pathlib import Path

import drawings

from stepcot import Reasoner, Trace
from stepcot.app.examples import sample_photo
from stepcot.evaluate.figures.shipped import ASSETS

RAIN = {"Oslo": 76, "Rome": 58, "Cairo": 4, "Lima": 13, "Dublin": 81}
INVOICE = [("2 x Paint", "17.98"), ("Brush", "4.25"), ("Tax", "1.78"), ("Amount due", "24.01")]
MENU = [("Espresso", "2.40"), ("Flat white", "3.30"), ("Scone", "2.85"), ("Toastie", "5.50")]
SOUND = """Sure! Let me look at the chart.

1. **Oslo** had 76 mm of rain.
2. **Lima** had 13 mm.
3. The difference is $76 - 13 = 63$.

So the answer is **63**."""
MISREAD = """Happy to help! The flat white costs 3.30, and I can see that a scone is 2.35.
Together they come to 3.30 + 2.35 = 5.65.

Answer: 5.65"""
WRITTEN = (
    "Written example: a language model wrote these steps for this page{}. They are no run on this "
    "image: the verifier only scored them."
)


def keep(name: str, trace: Trace, truth: str, **source: str) -> None:
    settings = {**trace.settings, "truth": truth, **source}
    replace(trace, settings=settings).save(ASSETS / "examples" / f"{name}.json")
    print(f"{name}: {trace.question} {trace.answer}")


def main(folder: Path) -> None:
    reasoner = Reasoner()
    balls, rain, invoice, menu = (folder / f"{number}.png" for number in range(4))
    drawings.scatter(balls, "balls", ["red"] * 4 + ["blue"] * 3, random.Random(3))
    drawings.bars(rain, "Rain in October (mm)", RAIN)
    drawings.listing(invoice, "Hill Hardware", INVOICE, "black", "white")
    drawings.listing(menu, "Corner Cafe", MENU, "#3a2a1a", "#f6ecd9")
    keep("1-balls", reasoner.solve(balls, "How many red balls are in the image?"), "4")
    if photo := sample_photo("bus.png"):
        trace = reasoner.solve(photo.image, "What colour is the bus?")
        keep("2-bus.png", replace(trace, _picture=None), "red")
    keep("3-chart", reasoner.solve(rain, "How much wetter is Dublin than Rome?"), "23")
    keep("4-invoice", reasoner.solve(invoice, "How much change do I get from 50?"), "25.99")
    sound = reasoner.audit(rain, "How much more rain had Oslo than Lima?", SOUND)
    keep("5-audit", sound, "63", source=WRITTEN.format(""))
    misread = reasoner.audit(menu, "What do a flat white and a scone cost?", MISREAD)
    keep("6-misread", misread, "6.15", source=WRITTEN.format(", with a planted mistake"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
