"""The shipped PRM, with the real model."""

import json
import math
import shutil
from pathlib import Path

import pytest
import torch
from PIL import Image

from stepcot import Reasoner, StepcotError
from stepcot.assembly import assemble
from stepcot.core.problem import pose
from stepcot.core.settings import FAST_MODEL
from stepcot.core.tree import DIMENSIONS, QUALITIES
from stepcot.text.prose import read_chain
from stepcot.trace import tree_of
from stepcot.verify.prm.weights import load_prm

QUESTION = "How much more than Peru has Japan?"
GOOD = ["Japan's bar is labelled 43.", "Peru shows 12.", "43 - 12 = 31", "The answer is 31."]


@pytest.fixture(scope="module")
def real():
    return Reasoner(FAST_MODEL, scorer="prm")


@pytest.fixture(scope="module")
def exact():
    """The same weights as they were trained, without int8."""
    return assemble(FAST_MODEL, "auto", "prm", None, None, "cpu", None, True, int8=False)


def value(nodes):
    return math.prod(node["reward"] for node in nodes)


@pytest.mark.real
def test_a_good_chain_scores_high_with_or_without_kinds(real, bars):
    nodes = real.score(bars, QUESTION, GOOD)
    for node in nodes:
        assert tuple(node["scores"]) == DIMENSIONS
        assert node["reward"] == pytest.approx(math.prod(node["scores"][d] for d in QUALITIES))
        assert node["confidence"] == node["scores"]["confidence"]
        assert node["reward"] > 0.7
    assert len(nodes[0]["evidence"]["ocr"]) == 2
    kinds = ["Inference", "Perception", "Calculation", "Answer"]
    labelled = real.score(bars, QUESTION, [f"{k}: {s}" for k, s in zip(kinds, GOOD, strict=True)])
    assert [n["scores"] for n in labelled] == [n["scores"] for n in nodes]


@pytest.mark.real
@pytest.mark.parametrize(
    ("depth", "bad", "dimension"),
    [
        (1, "Peru shows 27.", "correctness"),
        (2, "43 - 12 = 21", "correctness"),
        (1, "Chile shows 27.", "relevance"),
        (2, "43 + 12 = 55", "relevance"),
        (2, "58 - 12 = 46", "coherence"),
        (1, "The value of Japan is 43.", "informativeness"),
        (1, "I shall ponder this for a while.", "informativeness"),
    ],
)
def test_each_fault_lowers_its_own_dimension_most(real, exact, bars, depth, bad, dimension):
    scores = real.score(bars, QUESTION, [*GOOD[:depth], bad])[-1]["scores"]
    assert min(QUALITIES, key=scores.get) == dimension
    unquantised = exact.auditor.audit(pose(bars, QUESTION), read_chain([*GOOD[:depth], bad])).nodes[
        -1
    ]
    assert unquantised["scores"][dimension] < 0.5
    assert scores[dimension] == pytest.approx(unquantised["scores"][dimension], abs=0.15)


@pytest.mark.real
def test_tampering_lowers_a_chain_s_score(real, bars, chart):
    whole = value(real.score(bars, QUESTION, GOOD))
    padded = [*GOOD[:2], "Let me look closely.", GOOD[0], *GOOD[2:]]
    for steps in (padded, [GOOD[0], GOOD[-1]], GOOD[-1:]):
        assert value(real.score(bars, QUESTION, steps)) < whole / 2
    for image in (Image.new("RGB", (500, 400), "white"), chart):
        assert value(real.score(image, QUESTION, GOOD)) < whole / 2


@pytest.mark.real
def test_a_tree_gets_the_scores_that_its_chains_get_alone(real, bars):
    trace = real.solve(bars, QUESTION, n=4, temperature=1.5)
    assert trace.answer == "31"
    assert trace.settings["witnesses"] == ["arithmetic", "ocr", "shapes", "objects"]
    for chain in tree_of(trace).chains():
        alone = real.score(bars, QUESTION, [step.line for step in chain.steps])
        rewards = [node.score.reward for node in chain.nodes]
        assert [node["reward"] for node in alone] == pytest.approx(rewards, abs=0.01)


@pytest.mark.real
def test_it_scores_another_policy_and_works_without_witnesses(tiny, bars):
    other = Reasoner(tiny, scorer="prm", witnesses=())
    nodes = other.solve(bars, QUESTION, n=1).nodes
    assert all(len(node["scores"]) == 5 and "evidence" not in node for node in nodes)
    true, false = (other.score(bars, QUESTION, [f"Japan is {n}."])[0] for n in (43, 78))
    assert value(nodes) < false["reward"] + 0.1 < true["reward"]
    assert other.score(bars, QUESTION, []) == []


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda config: config.update(version=3), "format version 3"),
        (lambda config: config["features"].pop(), "belongs to it"),
        (lambda config: config["features"].__setitem__(0, "novel"), "upgrade stepcot"),
        (lambda config: config.update(answers={"novel": 1}), "upgrade stepcot"),
    ],
)
def test_a_head_is_loaded_strictly(change, cause, tmp_path):
    shutil.copytree(load_prm("auto").adapter.folder, tmp_path, dirs_exist_ok=True)
    config = json.loads((tmp_path / "prm.json").read_text())
    change(config)
    (tmp_path / "prm.json").write_text(json.dumps(config))
    with pytest.raises(StepcotError, match=cause):
        load_prm(tmp_path)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"scorer": "luck"}, "no scorer 'luck'"),
        ({"witnesses": ["oracle"]}, "no witness 'oracle'"),
        ({"scorer": "confidence", "witnesses": ["ocr"]}, "takes no witnesses"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(StepcotError, match=cause):
        Reasoner(**options)


def test_a_version_1_prm_computes_what_it_did_with_its_text_witness_silenced():
    weights = load_prm(Path(__file__).parent / "samples" / "prm-v1")
    assert len(weights.features) == 81 - 31
    states = torch.linspace(-1, 1, 16).view(2, 8)
    features = torch.linspace(0, 1, 2 * len(weights.features)).view(2, -1)
    logits = weights.head(states, features, torch.tensor([[-1], [0]]), torch.tensor([False, True]))
    expected = [0.4825, 0.5108, 0.5016, 0.5186, 0.4926]
    assert weights.head.probabilities(logits)[1].tolist() == pytest.approx(expected, abs=2e-4)


@pytest.mark.real
def test_beside_another_model_the_prm_only_tilts_the_vote(real, tiny, adapter, short_chains, bars):
    other = Reasoner(tiny, adapter, scorer="prm")
    trace = other.solve(bars, QUESTION, n=2)
    assert trace.settings["chain_score"] == "soft"
    assert "through SmolVLM-256M-Instruct" in trace.to_dict()["note"]
    assert all(row["weight"] >= 0.2 * row["votes"] for row in trace.tally)
    assert other.solve(bars, QUESTION, 1, chain_score="min").settings["chain_score"] == "min"
    assert real.solve(bars, QUESTION, n=1).settings["chain_score"] == "product"
    audited = other.audit(bars, QUESTION, ["Japan is 43."])
    assert other.branch(audited, 1, "Peru is 12.", n=1).settings["chain_score"] == "soft"
    with pytest.raises(StepcotError, match="no chain score 'auto'"):
        trace.revote(chain_score="auto")
