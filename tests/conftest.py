import json
import os

import pytest
import torch
from PIL import Image
from transformers import Idefics3Config, Idefics3ForConditionalGeneration

from stepcot import Reasoner
from stepcot.data.tasks import make_task
from stepcot.engine.checkpoint import find_checkpoint
from stepcot.engine.model import Model
from stepcot.settings import MODEL


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["STEPCOT_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The folder of a tiny random SmolVLM, with the real tokenizer and chat template."""
    folder, real = tmp_path_factory.mktemp("tiny"), find_checkpoint(MODEL)
    processor = real.processor()
    processor.image_seq_len = 4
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
def reasoner(tiny):
    return Reasoner(tiny, device="cpu")


@pytest.fixture(scope="session")
def chart():
    return make_task("tune", 0).image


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
