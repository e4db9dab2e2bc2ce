import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from stepcot import StepcotError, Trace, similarity
from stepcot.analysis import similarity as module
from stepcot.analysis.masking import hide
from stepcot.analysis.prefixes import roll_out
from stepcot.analysis.sources import gather
from stepcot.core.intervals import proportion
from stepcot.core.problem import Problem
from stepcot.core.protocols import Proposal
from stepcot.core.settings import Sampling
from stepcot.core.steps import Step
from stepcot.trace import chain_of, tree_of
from stepcot.verify.confidence import ConfidenceScorer

SAMPLE = Path(__file__).parent / "samples" / "trace-v1-prm.json"


@pytest.fixture(scope="module")
def audited(reasoner, chart):
    return reasoner.audit(chart, "Gap?", "1. Japan is 43.\n2. Peru is 22.\nAnswer: 21")


def test_an_audit_is_a_trace_that_saves_and_branches(reasoner, audited, tmp_path):
    assert [node["text"] for node in audited.nodes] == ["Japan is 43.", "Peru is 22.", "21"]
    audited.save(tmp_path / "t.html")
    branched = reasoner.branch(Trace.load(tmp_path / "t.html"), 3, "31")
    assert (audited.answer, branched.answer) == ("21", "31")
    assert "s answer from 21 to 31" in branched._repr_html_()


def test_resampling_gives_new_siblings_each_time(reasoner, audited):
    once = reasoner.branch(audited, 2, n=2)
    twice = reasoner.branch(once, 2, n=2)
    siblings = [node["text"] for node in twice.nodes if node["parent"] == 1]
    assert twice.nodes[: len(once.nodes)] == once.nodes
    assert len(set(siblings)) == 5
    assert sum(len(row["texts"]) for row in twice.tally) <= 2


def test_a_mask_covers_its_boxes_and_nothing_else():
    image = Image.new("RGB", (10, 10), "red")
    grey = np.asarray(hide(image, [(0, 0, 0.5, 0.2), (0.9, 0.9, 1, 1)], (128,) * 3))[..., 1] == 128
    assert grey.sum() == 11 and grey[:2, :5].all() and grey[9, 9]
    assert hide(image, None).getcolors() == [(100, (128, 128, 128))]
    assert image.getcolors() == [(100, (255, 0, 0))]


@pytest.mark.parametrize("regions", [[], (0, 0, 1), (0.5, 0, 0.5, 1), (0, 0, 9, 9), "all", 3])
def test_a_bad_region_is_refused(reasoner, audited, regions):
    with pytest.raises(StepcotError, match="left, top, right and bottom"):
        reasoner.mask(audited, regions=regions)


def test_masking_changes_a_likelihood_only_if_it_changes_the_image(reasoner, audited):
    rows = reasoner.mask(audited).rows
    wanted = [math.prod(node.step.probabilities) for node in tree_of(audited)]
    assert [
        row["likelihood"] / one for row, one in zip(rows, wanted, strict=True)
    ] == pytest.approx([1] * 3, rel=1e-3)
    assert all(row["masked_likelihood"] != row["likelihood"] for row in rows)
    grey = reasoner.audit(Image.new("RGB", (9, 9), (128,) * 3), "Gap?", "Japan is 43.")
    (row,) = reasoner.mask(grey).rows
    assert row["masked_likelihood"] == row["likelihood"]


class Misled:
    """Answers 31, unless it has read that Peru is 22."""

    routes = ("",)

    def start(self, problem):
        return None

    def propose(self, requests):
        wrong = [any("22" in step.text for step in request.steps) for request in requests]
        return [Proposal(Step("answer", "21" if one else "thirty-one"), 1) for one in wrong]


@pytest.mark.parametrize(
    ("truth", "reached", "verdict"),
    [(31, [8, 8, 0, 0], "“31” is lost mostly at step 2"), (None, [0, 0, 8, 8], "“21” is settled")],
)
def test_rollouts_find_the_step_that_decides(audited, truth, reached, verdict):
    problem = Problem(audited.image, "Gap?")
    *_, found = roll_out(
        Misled(), ConfidenceScorer(), problem, chain_of(audited), truth, Sampling(8)
    )
    assert [row["reached"] for row in found.rows] == reached
    assert verdict in found.summary
    assert list(found.figure.data[-1].y) == [100 * node["reward"] for node in audited.nodes]
    assert "data:image/png" in found._repr_html_()


def test_wilson_s_interval_against_a_published_table():
    assert proportion(0, 10) == {"mean": 0, "low": 0, "high": 0.2775}
    assert proportion(8, 10) == {"mean": 0.8, "low": 0.4902, "high": 0.9433}


def test_what_cannot_be_rolled_out_is_refused(reasoner, audited, chart):
    with pytest.raises(StepcotError, match="no final answer"):
        reasoner.rollouts(reasoner.audit(chart, "Gap?", "Japan is 43."))
    with pytest.raises(StepcotError, match="no image"):
        reasoner.rollouts(replace(audited, _picture=None))
    with pytest.raises(StepcotError, match="no node 99"):
        reasoner.rollouts(audited, 99)
    data = tree_of(audited).change({1}, step=Step("perception", "x" * 9000))
    with pytest.raises(StepcotError, match="too long"):
        reasoner.rollouts(replace(audited, _tree=data))


@pytest.fixture
def angles(monkeypatch):
    """A text's vector is at the angle that it names, and a conclusion's at 0."""

    def embed(texts):
        turns = [math.radians(float(t.split()[1])) if t.startswith("At") else 0 for t in texts]
        return np.array([[math.cos(turn), math.sin(turn)] for turn in turns])

    monkeypatch.setattr(module, "embed_sentences", embed)


@pytest.mark.usefixtures("angles")
def test_chains_are_resampled_to_one_length_and_averaged():
    short, long = ["At 0", "At 90", "Answer: 1"], ["At 60", "At 0", "At 180", "Answer: 1"]
    rows = similarity({"both": [short, long], "short": [short]}, points=3).rows
    assert [row["mean"] for row in rows] == [75, 75, -50, 100, 50, 0]
    assert (rows[0]["low"], rows[0]["high"], rows[0]["chains"]) == (50, 100, 2)
    assert "low" not in rows[-1]
    against = similarity([short], reference=["At 60", "At 90"]).rows
    assert [row["mean"] for row in against] == [50, 100]


@pytest.mark.usefixtures("angles")
def test_a_long_imported_chain_keeps_every_step():
    text = "\n".join(f"{n + 1}. At {n} degrees" for n in range(90)) + "\nSo it ends just here."
    means = [row["mean"] for row in similarity(text).rows]
    assert means == pytest.approx([100 * math.cos(math.radians(n)) for n in range(90)], abs=0.02)
    with pytest.raises(StepcotError, match="No chain of 'bare'"):
        similarity({"bare": "Answer: 3"})


@pytest.mark.usefixtures("angles")
def test_each_model_and_each_file_gets_a_line(audit_run, tmp_path, bars):
    def lines(chains):
        return {row["name"]: row["chains"] for row in similarity(chains).rows}

    assert lines(audit_run) == lines(audit_run.parent / "replies.jsonl") == {"old": 3, "new": 2}
    files = [tmp_path / "large.txt", tmp_path / "small.md", tmp_path / "large.md"]
    for file in files:
        file.write_text("At 60 it starts.\nAnswer: 1", "utf-16")
    assert lines(files) == {"large": 1, "small": 1, "large (3)": 1}
    assert lines({"mine": files}) == {"mine": 3}
    with pytest.raises(StepcotError, match="bars.png is not text"):
        similarity(bars)


def test_a_bare_answer_is_made_a_sentence():
    question = json.loads(SAMPLE.read_text())["question"]
    first = gather(SAMPLE)[0]
    assert first.conclusion.startswith(f"The answer to the question “{question}” is ")


@pytest.mark.real
def test_the_real_sentence_model_ranks_by_meaning():
    steps = ["The cat sleeps.", "Japan's bar is the tallest.", "Japan has the highest value."]
    off, near, same = (row["mean"] for row in similarity([[*steps, steps[-1]]]).rows)
    assert off < 20 < 45 < near < 90 and same == pytest.approx(100, abs=0.1)
