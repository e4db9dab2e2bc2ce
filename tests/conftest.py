import copy
import importlib
import json
import os
import shutil
import socket
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from drawings import draw
from matplotlib.figure import Figure
from matplotlib.patches import Circle, RegularPolygon
from mock_server import Mock
from PIL import Image
from playwright.sync_api import Error, expect, sync_playwright
from replies import ROWS, Doubter, write_replies
from tiny_families import shorten_random_replies
from transformers import AutoProcessor, Idefics3Config, Idefics3ForConditionalGeneration

from stepcot import Reasoner
from stepcot.core.settings import FAST_MODEL
from stepcot.evaluate.audit import audit
from stepcot.models.adapter import copy_adapter
from stepcot.models.checkpoint import find_checkpoint
from stepcot.models.tuned import policy as local
from stepcot.models.tuned.model import Model
from stepcot.models.tuned.trainable import Trainable
from stepcot.train.tasks.catalogue import make_task
from stepcot.verify.custom import CustomScorer
from stepcot.verify.prm.features import FEATURES
from stepcot.verify.prm.head import Head
from stepcot.verify.prm.weights import save_prm

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
CHEAP = ["--disable-gpu", "--disable-software-rasterizer"]  # No GPU is emulated.
expect.set_options(timeout=60_000)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["STEPCOT_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session", autouse=True)
def short_replies():
    shorten_random_replies()


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The folder of a tiny random SmolVLM, with the real tokenizer and chat template."""
    folder, real = tmp_path_factory.mktemp("tiny"), find_checkpoint(FAST_MODEL)
    processor = AutoProcessor.from_pretrained(real.folder)
    processor.image_seq_len = 4
    processor.image_processor.size = {"longest_edge": 128}
    processor.image_processor.max_image_size = {"longest_edge": 64}
    processor.save_pretrained(folder)
    sizes = {"hidden_size": 32, "intermediate_size": 48, "num_attention_heads": 4}
    text = {"model_type": "llama", "num_hidden_layers": 2, "num_key_value_heads": 2}
    config = Idefics3Config(
        text_config=sizes | text | {"vocab_size": 49280, "initializer_range": 0.2},
        vision_config=sizes | {"num_hidden_layers": 1, "image_size": 64, "patch_size": 16},
        image_token_id=processor.tokenizer.convert_tokens_to_ids("<image>"),
        pad_token_id=2,
        scale_factor=2,
    )
    torch.manual_seed(0)
    Idefics3ForConditionalGeneration(config).half().save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def model(tiny):
    return Model(tiny, "cpu")


@pytest.fixture(scope="session")
def adapter(model, tmp_path_factory):
    """The folder of an untrained adapter for the tiny model."""
    torch.manual_seed(0)
    Trainable(model, 2, None).save(folder := tmp_path_factory.mktemp("adapter"))
    return str(folder)


@pytest.fixture
def taught(model, adapter, tmp_path):
    """The flags for a tiny adapter that knows the tools, and a PRM that does not."""
    torch.manual_seed(0)
    Trainable(model, 2, None, tools=True).save(tmp_path / "taught")
    copy_adapter(Path(adapter), tmp_path / "prm")
    head = Head(32, len(FEATURES))
    head.calibration[1] = 9  # It doubts no step.
    save_prm(tmp_path / "prm", head, FEATURES, "nothing", 1)
    return ["--adapter", str(tmp_path / "taught"), "--scorer", str(tmp_path / "prm")]


@pytest.fixture
def short_chains(monkeypatch):
    """A random model fills every budget, so these are small."""
    for name, value in {"MAX_STEPS": 2, "STEP_TOKENS": 4, "ANSWER_TOKENS": 2}.items():
        monkeypatch.setattr(local, name, value)


@pytest.fixture(scope="session")
def reasoner(tiny):
    return Reasoner(tiny, scorer="confidence", device="cpu")


@pytest.fixture(scope="session")
def doubter(reasoner):
    """A reasoner whose scorer calls a step false if it says 21."""
    found = copy.copy(reasoner)
    found._pipeline = replace(reasoner._pipeline, scorer=CustomScorer(Doubter()))
    return found


@pytest.fixture(scope="session")
def audit_run(doubter, tmp_path_factory):
    """The run folder of an audit of two models."""
    folder = tmp_path_factory.mktemp("audited")
    audit({"": write_replies(folder, ROWS)}, folder / "run", lambda: doubter._pipeline.auditor)
    return folder / "run"


@pytest.fixture(scope="session")
def chart():
    return make_task("tune", 0).image


@pytest.fixture(scope="session")
def bars(tmp_path_factory):
    """A chart that owes nothing to stepcot's own generators."""
    figure = Figure((5, 4))
    axes = figure.add_subplot()
    axes.bar_label(axes.bar(["Japan", "Peru", "Chile"], [43, 12, 27]))
    figure.savefig(file := tmp_path_factory.mktemp("images") / "bars.png")
    return file


@pytest.fixture(scope="session")
def dots():
    def paint(axes):
        for x, colour in enumerate(["red", "blue", "red", "red", "blue"], 1):
            axes.add_patch(Circle((x, 1 + x % 2), 0.3, color=colour))
        axes.add_patch(RegularPolygon((2, 3.3), 3, radius=0.4, color="red"))

    return draw(paint)


@pytest.fixture
def data(tmp_path):
    """A data file of five rows on two images. The last row has no answer."""
    for colour in ("red", "blue"):
        Image.new("RGB", (40, 30), colour).save(tmp_path / f"{colour}.png")
    rows = [
        {"id": "a", "image": "red.png", "question": "Which colour?", "answer": "red"},
        {"id": "b", "image": "blue.png", "question": "Which colour?", "answer": "blue"},
        {
            "id": "c",
            "image": "red.png",
            "question": "Red?",
            "answer": "A",
            "choices": ["so", "not"],
        },
        {"id": "d", "image": "blue.png", "question": "How <b>many</b>?", "answer": 1},
        {"id": "e", "image": "blue.png", "question": "What is this?"},
    ]
    file = tmp_path / "items.jsonl"
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return file


@pytest.fixture
def script(monkeypatch):
    """Imports a script of `benchmarks` by its name."""
    monkeypatch.syspath_prepend(Path(__file__).parent.parent / "benchmarks")
    return importlib.import_module


@pytest.fixture
def port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="session")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    with sync_playwright() as playwright:
        try:
            yield playwright.chromium.launch(executable_path=path, args=QUIET + CHEAP)
        except Error:
            if path:
                raise
            pytest.skip("Install Chromium, or run `playwright install chromium`.")


@pytest.fixture
def serve(monkeypatch):
    """Starts mock servers. No real key or address can reach a test."""
    for name in ("STEPCOT_API_KEY", "OPENAI_API_KEY", "STEPCOT_SERVER"):
        monkeypatch.delenv(name, raising=False)
    started = []
    yield lambda **habits: started.append(Mock(**habits)) or started[-1]
    for mock in started:
        mock.shutdown()
        mock.server_close()
