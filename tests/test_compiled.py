"""The default model's fast path, on a tiny model that stands in for it."""

import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from stepcot.core import interrupts
from stepcot.core.problem import Problem
from stepcot.core.protocols import Request
from stepcot.core.settings import FAST_MODEL
from stepcot.models.adapter import load_adapter
from stepcot.models.fast import tower
from stepcot.models.fast.speculation import Speculator, recall
from stepcot.models.tuned.cache import ROOT, TokenTree
from stepcot.models.tuned.model import Model
from stepcot.models.tuned.policy import TunedPolicy
from stepcot.models.tuned.untuned import Untuned


@pytest.fixture
def compiled(tiny, monkeypatch, tmp_path):
    monkeypatch.setenv("STEPCOT_CACHE", str(tmp_path))
    monkeypatch.setattr("stepcot.models.tuned.model.is_preset", lambda name: True)
    return lambda: Model(tiny, "cpu", int8=None)


@pytest.fixture
def changed(adapter):
    """Makes adapters that change the model, each in its own way."""

    def make(seed):
        found = load_adapter(Path(adapter))
        torch.manual_seed(seed)
        for tensor in found.tensors.values():
            tensor.normal_(0, 0.2)
        return found

    return make


def logits(decoder):
    tree = TokenTree()
    return decoder.logits([(tree, tree.extend(ROOT, [7, 8, 9]))])


def test_branches_forks_and_long_prompts_are_close_to_the_exact_decoders(
    compiled, model, chart, changed
):
    found = []
    for own in (compiled(), model):
        decoder, prompt = own.decoder(changed(0)), own.prompt(chart, "Which? " * 500, 1)
        tree = prompt.tree
        places = [(tree, tree.extend(start, [50, 60])) for start in (3, 20, prompt.end)]
        rows = [decoder.logits(places)]
        places.append((tree.fork(), 20))
        for token in (70, 80):  # One token at a time, in two trees that grow apart.
            places = [(t, t.extend(slot, [token + i])) for i, (t, slot) in enumerate(places)]
            rows.append(decoder.logits(places))
        found.append(torch.cat(rows))
    assert torch.cosine_similarity(*found).min() > 0.97
    plain = logits(model.decoder())
    assert torch.cosine_similarity(logits(compiled().decoder()), plain) > 0.99
    assert torch.cosine_similarity(logits(compiled().decoder(changed(0))), plain) < 0.9


@pytest.mark.parametrize("count", [3, 8, 11])
def test_trees_in_a_batch_get_what_they_get_alone(compiled, count):
    decoder = compiled().decoder()

    def grow(numbers):
        trees = [TokenTree() for _ in numbers]
        passages = (range(100 * number, 101 * number + 1) for number in numbers)
        places = [(t, t.extend(ROOT, own)) for t, own in zip(trees, passages, strict=True)]
        decoder.run(trees)
        return decoder.logits([(tree, tree.extend(slot, [5, 6])) for tree, slot in places])

    alone = torch.cat([grow([number]) for number in range(count)])
    assert torch.cosine_similarity(grow(range(count)), alone).min() > 0.9999
    assert torch.tensor(1e-40) * 2 > 0  # The caller's arithmetic is left as it was.


@pytest.mark.parametrize("name", ["layers-1.onnx", "head.onnx", "weights"])
def test_graphs_are_kept_and_a_damaged_file_is_made_again(compiled, tmp_path, name):
    first, (file,) = logits(compiled().decoder()), tmp_path.glob(f"weights/*/{name}")
    stamp, whole = file.stat().st_mtime_ns, file.read_bytes()
    assert logits(compiled().decoder()).equal(first) and file.stat().st_mtime_ns == stamp
    file.write_bytes(whole[: len(whole) // 2])
    assert logits(compiled().decoder()).equal(first) and file.read_bytes() == whole


def test_a_cache_that_cannot_be_written_is_done_without(compiled, tmp_path, monkeypatch):
    first = logits(compiled().decoder())
    (tmp_path / "file").touch()
    monkeypatch.setenv("STEPCOT_CACHE", str(tmp_path / "file"))
    assert logits(compiled().decoder()).equal(first)


def test_the_graphs_that_were_used_longest_ago_are_dropped(compiled, changed, tmp_path):
    own = compiled()
    for seed in (0, 1, 2, 3, 0, 4):
        own.decoder(changed(seed))
    kept = {folder.name.split("-")[1] for folder in tmp_path.glob("weights/*")}
    assert kept == {changed(seed).digest[:16] for seed in (0, 2, 3, 4)}


def test_a_head_start_stops_in_the_tower_and_before_a_pass(compiled, chart):
    own, done = compiled(), []
    decoder = own.decoder()
    for work in (lambda: own.vision.see(chart, 1), lambda: logits(decoder)):
        with interrupts.while_wanted(lambda: False):
            done.append(work())
    assert done == []


@pytest.mark.parametrize(("bfloat16", "amx"), [(True, True), (True, False), (False, False)])
def test_a_rounded_tower_is_close_to_the_exact_one(model, chart, monkeypatch, bfloat16, amx):
    monkeypatch.setattr(tower, "has_bfloat16", lambda: bfloat16)
    monkeypatch.setattr(tower, "has_amx", lambda: amx)
    monkeypatch.setattr(tower, "_ROWS", 5)
    tile = chart.resize((64, 64))
    found = tower.Tower(model.checkpoint)(tile)
    exact = model.vision.tower(tile)
    assert 0 < (found - exact).norm() < 0.02 * exact.norm()


def test_a_tile_need_not_be_a_whole_number_of_patches(tiny, model, chart, tmp_path):
    """As SmolVLM's 2B model has it."""
    folder, network = shutil.copytree(tiny, tmp_path / "model"), model.checkpoint.network().float()
    network.config.vision_config.image_size = 70
    network.config.save_pretrained(folder)
    tile = chart.resize((70, 70))
    pixels = torch.tensor(np.array(tile)).permute(2, 0, 1)[None] / 127.5 - 1
    theirs = network.model.connector(network.model.vision_model(pixels).last_hidden_state)[0]
    own = Model(str(folder), "cpu")
    assert (tower.Tower(own.checkpoint)(tile) - theirs).norm() < 0.02 * theirs.norm()
    assert torch.allclose(own.vision.tower(tile), theirs, atol=1e-4)


@pytest.mark.parametrize(
    ("tokens", "guess"),
    [
        ([1, 2, 3, 4, 5, 1], [2, 3, 4]),
        ([1, 2, 7, 9, 2, 8, 1, 2], [7, 9, 2]),  # The longer match, and not the later one.
        ([5, 6, 5, 7, 5], [7, 5, 7]),
        ([4, 4], [4, 4, 4]),
        ([1, 2, 3], []),
        ([150_000, 55_296, 150_000], [55_296, 150_000, 55_296]),
    ],
)
def test_a_guess_is_what_came_next_before(tokens, guess):
    assert recall(tokens, 3) == guess


def test_right_guesses_save_passes(model, monkeypatch):
    decoder, tree, passes = model.decoder(), TokenTree(), []
    forward = decoder._forward
    monkeypatch.setattr(decoder, "_forward", lambda spans: passes.append(1) or forward(spans))
    monkeypatch.setattr(decoder, "cheap_rows", 8)
    passage = random.Random(0).sample(range(1000, 2000), 13)
    speculator, slot, found = Speculator(decoder, model.vocabulary), tree.extend(ROOT, passage), {}
    for token in passage[:12]:
        slot = tree.extend(slot, [token])
        found |= speculator.logits([(tree, slot)])
    assert len(passes) == 3
    assert torch.allclose(torch.stack(list(found.values())), decoder.logits(list(found)), atol=1e-4)


def test_guesses_change_no_step_and_no_reply(model, chart, monkeypatch):
    monkeypatch.setattr("stepcot.models.tuned.untuned._REPLY_TOKENS", 30)
    policy, found = TunedPolicy(model, None, 1, True), []
    for rows in (0, 32):
        monkeypatch.setattr(policy.decoder, "cheap_rows", rows)
        problems = [Problem(chart, question) for question in ("The image shows 1984.", "Why?")]
        contexts = list(map(policy.start, problems))
        asked = [Request(one, (), heat, "seed") for one in contexts for heat in (0, 0.1, 0.2)]
        steps = [proposal.step.text for proposal in policy.propose(asked)]
        found.append(
            (steps, Untuned(model, 1).direct(problems), len(contexts[0].prompt.tree.tokens))
        )
    assert found[0][:2] == found[1][:2] and found[0][2] < found[1][2]


@pytest.mark.real
def test_a_preset_starts_again_without_transformers(tmp_path):
    code = f"""
import json, sys
from stepcot.models.tuned.model import Model
model = Model({FAST_MODEL!r}, "cpu", int8=None)
print(json.dumps([model.vocabulary.encode("Is 12 <image>?"), "transformers" in sys.modules]))
"""

    def start():
        own = os.environ | {"STEPCOT_CACHE": str(tmp_path)}
        return json.loads(subprocess.check_output([sys.executable, "-c", code], env=own))

    tokens, imported = start()
    assert imported and start() == [tokens, False]


def test_a_tunable_decoder_runs_each_adapter_that_it_is_given(compiled, model, changed):
    tunable = compiled().tunable
    first, second = (tunable.tuned(changed(seed)) for seed in (0, 1))
    exact = logits(model.decoder(changed(0)))
    assert torch.cosine_similarity(logits(first), exact) > 0.97
    assert torch.cosine_similarity(logits(second), exact) < 0.9
