"""An image is worked on while its visitor types, and that work gives way."""

import queue
import threading
from types import SimpleNamespace

import pytest
import torch
from explorer import Fake, Visitor, colour_of, write_image

from stepcot import Reasoner
from stepcot.app.handlers import Explorer
from stepcot.app.rows import Rows
from stepcot.app.site import Site
from stepcot.core.images import load_image
from stepcot.core.interrupts import while_wanted
from stepcot.facts.ocr import Ocr
from stepcot.reasoner import pipeline_of


@pytest.fixture(autouse=True)
def uploads(tmp_path, monkeypatch):
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path))


def start(load, lend=None):
    (explorer := Explorer(load, lend=lend)).worker.ready()
    return Site(explorer, {}, Rows(), None)


@pytest.fixture
def slow():
    """A model whose encoder runs layer after layer, until the test lets it finish."""
    fake, log, finish = Fake(), queue.Queue(), threading.Event()

    def encode(problem):
        log.put(f"began {(colour := colour_of(problem.image.getpixel((0, 0))))}")
        while not finish.wait(0.01):
            torch.nn.Identity()(None)
        log.put(f"finished {colour}")

    fake.prepare = encode
    fake.start = lambda problem: log.put(f"asked {problem.question}") or problem
    told = lambda count: [log.get(timeout=60) for _ in range(count)]  # noqa: E731
    yield SimpleNamespace(fake=fake, load=fake.reasoner, told=told, finish=finish)
    finish.set()


def test_it_ends_with_its_image_and_gives_way_to_others_but_not_to_its_own_question(slow, tmp_path):
    site, (red, green, blue) = (
        start(slow.load),
        (write_image(tmp_path, colour) for colour in ("red", "green", "blue")),
    )
    typist, other = Visitor(site), Visitor(site, 1)
    typist.send("upload", red)
    assert slow.told(1) == ["began red"]
    typist.send("upload", green)
    assert slow.told(1) == ["began green"]
    other.send("upload", blue).fill(question="theirs").do("ask")
    assert slow.told(2) == ["asked theirs", "began green"]
    assert "blue theirs" in other.do()["lead"]
    assert "Looking at the image" in typist.fill(question="mine").do("ask")["status"]
    slow.finish.set()
    assert slow.told(2) == ["finished green", "asked mine"]


def test_what_a_question_may_not_need_gives_way_to_it(slow, tmp_path):
    slow.fake.anticipate, slow.fake.prepare = slow.fake.prepare, slow.fake.anticipate
    typist = Visitor(start(slow.load)).send("upload", write_image(tmp_path, "red"))
    assert slow.told(1) == ["began red"]
    typist.fill(question="mine").do("ask")
    assert slow.told(1) == ["asked mine"]


def test_a_lent_gpu_is_not_asked_for_it(slow, tmp_path):
    visitor = Visitor(start(slow.load, lambda job: lambda *given: job(*given))).send(
        "upload", write_image(tmp_path, "red")
    )
    assert visitor.site.explorer.head_start(visitor.state) is None


@pytest.mark.usefixtures("short_chains")
def test_a_question_finds_its_image_encoded_with_all_its_pixels(
    tiny, adapter, short_chains, tmp_path, monkeypatch
):
    reasoner = Reasoner(tiny, adapter, "confidence")
    vision, encoded = pipeline_of(reasoner).policy.model.vision, queue.Queue()
    encode = vision._encode
    monkeypatch.setattr(vision, "_encode", lambda tile: encoded.put(tile) or encode(tile))
    (image := load_image(write_image(tmp_path, "red", size=(2500, 60)))).paste(
        "blue", (9, 9, 999, 30)
    )
    image.save(file := tmp_path / "wide.png")
    visitor = Visitor(start(lambda: reasoner)).send("upload", file)
    assert encoded.get(timeout=60)
    assert "stepcot-answer" in visitor.fill(question="Why?", n=1).do("ask").wait()["lead"]
    assert encoded.empty()


def test_the_encoder_and_the_ocr_stop_midway_and_keep_nothing_wrong(model, bars):
    image, ocr = load_image(bars).rotate(1), Ocr()
    for work in (lambda: model.vision.see(image, 1), lambda: ocr.read(image)):
        answers = iter([True, True, False])
        with while_wanted(answers.__next__):
            work()
            pytest.fail("It ran to its end.")
    assert {"Japan", "43"} <= {line.text for line in ocr.read(image)}
    assert model.vision.see(image, 1).features.isfinite().all()
