import json
import random
from html.parser import HTMLParser
from pathlib import Path

import pytest

from stepcot import StepcotError, Trace
from stepcot.app.controls import card_tools
from stepcot.trace import outcome_of, tree_of
from stepcot.view import terminal
from stepcot.view.branches import branches
from stepcot.view.chart import score_chart
from stepcot.view.votes import ballots

SAMPLE = Path(__file__).parent / "samples" / "trace-v1.json"
SCORED = SAMPLE.with_name("trace-v1-prm.json")
HOSTILE = "</script><img src=x onerror=alert(1)> ${1+1} {{value}} \x1b[2J"


def load(tmp_path, change):
    data = json.loads(SCORED.read_text())
    change(data)
    (tmp_path / "t.json").write_text(json.dumps(data))
    return Trace.load(tmp_path / "t.json")


def fan_out(data):
    """Few nodes, but each of many chains runs through most of them."""
    parents = [None, *range(1, 150), *[150] * 150]
    data["nodes"] = [data["nodes"][0] | {"id": n, "parent": p} for n, p in enumerate(parents, 1)]


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("sample", [SAMPLE, SCORED])
@pytest.mark.parametrize("name", ["t.json", "new/t.HTML"])
def test_a_version_1_trace_opens_whole_and_saves_as_version_2(sample, name, tmp_path):
    Trace.load(sample).save(tmp_path / name)
    saved = Trace.load(tmp_path / name).to_dict()
    assert saved.pop("confidence") == 1  # These four are worked out from the rest.
    for node in saved["nodes"]:
        wrote = node.get("probabilities") or node["computed"]
        assert node.pop("author", None) == ("67a2c4ba" if wrote else None)
        assert node.pop("verdict") == ("supported" if node["computed"] else "unchecked")
    assert all(node.pop("checked") == bool(node["computed"]) for node in saved["nodes"])
    assert saved == json.loads(sample.read_text()) | {"version": 2, "facts": []}


def test_unknown_keys_are_ignored(tmp_path):
    assert load(tmp_path, lambda d: d.update(novel=1)).answer == Trace.load(SCORED).answer


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda d: d.update(version=3), "version 3"),
        (lambda d: d.update(format="other"), "not a stepcot trace"),
        (lambda d: d.update(image="/etc/passwd"), "not an embedded"),
        (lambda d: d["nodes"][0].update(parent=1), "no earlier step"),
        (lambda d: d["nodes"][1].update(id=1), "two nodes"),
        (lambda d: d["nodes"][0].update(kind='"><b>'), "unknown kind"),
        (lambda d: d["nodes"][0].update(reward=float("nan")), "reward"),
        (lambda d: d["nodes"][0].update(evidence={"ocr": [[0, 0, 1, "1;x"]]}), "evidence"),
        (lambda d: d["nodes"][0].update(mark="yes"), "mark"),
        (lambda d: d["settings"].update(voters=0), "voters"),
        (fan_out, "limit of 20000 steps"),
        (lambda d: d.pop("question"), "question"),
    ],
)
def test_a_bad_trace_is_refused_by_cause(change, cause, tmp_path):
    with pytest.raises(StepcotError, match=cause):
        load(tmp_path, change)


def test_a_trace_with_any_field_spoiled_is_refused_or_shown(tmp_path):
    rng, refused = random.Random(0), 0

    def spoil(data):
        place = rng.choice([data, data["settings"], *data["nodes"][:3]])
        place[rng.choice(list(place))] = rng.choice([None, -1, 2.5, "x", [], [[1]], [3], {}, True])

    for _ in range(300):
        try:
            assert "stepcot-chains" in load(tmp_path, spoil)._repr_html_()
        except StepcotError:
            refused += 1
    assert 100 < refused < 300


def test_text_stays_text_in_a_page_a_chart_and_a_terminal(tmp_path):
    def poison(data):
        data.update(question=HOSTILE, note=HOSTILE)
        for node in data["nodes"]:
            node.update(text=HOSTILE, computed=[], scores={HOSTILE: 1})
            node.update(evidence={HOSTILE: [[0, 0, 1, 1]]})

    trace = load(tmp_path, poison)
    trace.save(tmp_path / "t.html")
    page = Page((tmp_path / "t.html").read_text())
    assert [tag for tag, _ in page.tags if tag in ("img", "script")] == ["img", "script"]
    assert "</script><img src=x onerror=alert(1)> ${1+1} {{value}}" in page.text
    assert Trace.load(tmp_path / "t.html").question == HOSTILE
    assert "<img" not in branches(outcome_of(trace)) + ballots(outcome_of(trace))
    assert "<img" not in "".join(map(card_tools, tree_of(trace)))
    assert "<img" not in score_chart(outcome_of(trace)).data[0].text[0]
    assert "\x1b" not in terminal.render(outcome_of(trace), HOSTILE, colour=False)


def test_cards_and_chart_show_the_trace_s_own_numbers():
    trace = Trace.load(SAMPLE)
    outcome, page = outcome_of(trace), Page(trace._repr_html_())
    classes = [attributes.get("class") for _, attributes in page.tags]
    groups, winner = outcome.groups(), outcome.winner.chains[0]
    assert sum(len(group.numbers) for group in groups) == trace.settings["n"]
    assert classes.count("stepcot-step") == sum(len(group.chain.nodes) for group in groups)
    assert classes.count("stepcot-answer") == 1
    assert "stepcot-computed" in classes
    assert f"total reward {winner.total_reward:.2f}" in page.text
    assert "Training-free" in page.text
    rewards = [node.score.reward for node in winner.nodes]
    assert score_chart(outcome).data[-2].y == pytest.approx(rewards, abs=1e-4)


def test_only_the_first_wrong_step_of_a_chain_is_flagged(tmp_path):
    def doubt(data):
        good = dict.fromkeys(("correctness", "relevance", "coherence", "informativeness"), 1.0)
        rewards = [1.0, 0.2, 0.1]
        data["nodes"] = [
            {"id": i + 1, "parent": i or None, "kind": "perception", "text": f"Step {i + 1}"}
            | {"reward": r, "confidence": r, "scores": good | {"correctness": r}}
            for i, r in enumerate(rewards)
        ]

    trace = load(tmp_path, doubt)
    flagged = [a for _, a in Page(trace._repr_html_()).tags if "doubtful" in a.get("class", "")]
    assert [attributes["data-node"] for attributes in flagged] == ["2"]
    text = terminal.render(outcome_of(trace), "", colour=False)
    assert text.count("mistake") == text.count("Step 2 [first likely mistake]") == 1
