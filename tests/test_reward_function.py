import itertools
import shutil
from pathlib import Path

import pytest
from PIL import Image

from stepcot import StepcotError, reward_function
from stepcot.core.settings import FAST_MODEL
from stepcot.data.replies import read_reply
from stepcot.evaluate import reward
from stepcot.reasoner import pipeline_of

RED, BLUE = (Image.new("RGB", (40, 30), colour) for colour in ("red", "blue"))
SOUND = "Japan is 43. Peru is 12. The answer is 31."


def rewards(reasoner, completions, options=None, **columns):
    count = len(completions)
    columns = {name: [value] * count for name, value in ({"images": [RED]} | columns).items()}
    function = reward_function(reasoner, **options or {})
    return function(["The gap?"] * count, completions, trainer_state=object(), **columns)


def test_length_and_repeats_change_nothing_and_a_false_step_costs(doubter):
    long = "".join(f"Row {n} shows a price of {n} dollars.\n" for n in range(300, 500, 2))
    false = "Peru is 21. The answer is 22."
    padded = "Peru is 21. Japan is 43. Japan is 43. Japan is 43. The answer is 22."
    found = rewards(doubter, ["Answer: 31", SOUND, long + "Answer: 31", false, padded])
    assert found == pytest.approx([0.9, 0.9, 0.9, (0.5 + 0.9) / 2, (1.9 / 3 + 0.9) / 2])


def test_no_answer_gets_nothing(doubter):
    tool = [{"role": "assistant", "content": None, "tool_calls": []}]
    empty = ["", " \n", None, [], tool, "<think>Hmm", "Let me look.", "\ud83d<image>"]
    assert rewards(doubter, [*empty, "and so on " * 20_000]) == [0] * 9


@pytest.mark.parametrize("column", ["answer", "ground_truth", "solution"])
def test_a_true_answer_puts_any_right_completion_above_any_wrong_one(doubter, column):
    completions = ["Peru is 21. The answer is 31.", "Answer: 30", ""]
    assert rewards(doubter, completions, **{column: 31}) == pytest.approx([0.85, 0.225, 0])
    near = rewards(doubter, completions, {"tolerance": 0.05}, **{column: "<answer>31</answer>"})
    assert near == pytest.approx([0.85, 0.95, 0])
    blind = rewards(doubter, completions, {"answer_column": None}, **{column: 31})
    assert blind == pytest.approx([0.7, 0.9, 0])


@pytest.mark.parametrize("truth", ["down", "B", 1])
def test_a_choice_is_named_by_its_text_letter_or_index(doubter, truth):
    found = rewards(doubter, ["Answer: B", "Answer: up"], choices=["up", "down"], answer=truth)
    assert found == pytest.approx([0.95, 0.225])


def test_chat_and_plain_completions_score_alike_on_their_own_image(doubter):
    function, scorer = reward_function(doubter), pipeline_of(doubter).scorer._scorer
    parts = [{"type": "image", "image": BLUE}, {"type": "text", "text": "<image>The gap?"}]
    prompt = [{"role": "system", "content": "Think."}, {"role": "user", "content": parts}]
    for content in (SOUND, [{"type": "text", "text": SOUND}]):
        chat = [[{"role": "assistant", "content": content}]]
        assert function(prompts=[prompt], completions=chat) == pytest.approx([0.9])
        assert (scorer.problem.question, scorer.problem.image) == ("The gap?", BLUE)
    function(["Be brief. " * 500 + "The gap?"], [SOUND], image=[RED])
    assert scorer.problem.question.endswith("The gap?") and scorer.problem.image == RED
    assert function.__name__ == "stepcot"


def test_a_data_set_that_does_not_fit_is_named(doubter):
    with pytest.raises(StepcotError, match="1 to 4 images"):
        rewards(doubter, [SOUND], images=[RED, BLUE] * 3)
    with pytest.raises(StepcotError, match="no column 'gold'"):
        rewards(doubter, [SOUND], {"answer_column": "gold"})
    with pytest.raises(StepcotError, match="one item for each completion"):
        reward_function(doubter)(["?"] * 2, [SOUND] * 2, images=[RED])
    with pytest.warns(UserWarning, match="no image"):
        rewards(doubter, [SOUND], images=[])


def test_the_manual_s_example_trains_for_two_steps(tiny, doubter, bars, tmp_path, monkeypatch):
    """A random model states no answer, so each completion that it samples is given one."""
    pytest.importorskip("trl", reason="TRL is no dependency: pip install trl")
    manual = (Path(__file__).parent.parent / "docs" / "audit.md").read_text("utf-8")
    (code,) = [block for block in manual.split("```") if "GRPOTrainer(" in block]
    ends = itertools.cycle(["31", "21"])
    monkeypatch.setattr(reward, "read_reply", lambda _: read_reply(f"Answer: {next(ends)}"))
    monkeypatch.setattr(reward, "Reasoner", lambda: doubter)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.chdir(tmp_path)
    shutil.copy(bars, "chart.png")
    code = code.removeprefix("python").replace(FAST_MODEL, tiny)
    exec(code.replace("length=64", "length=4, logging_steps=1"), names := {})
    logs = names["trainer"].state.log_history[:2]
    assert [log["rewards/stepcot/mean"] for log in logs] == pytest.approx([(0.95 + 0.025) / 2] * 2)
    assert all(log["grad_norm"] > 0 for log in logs)
    assert pipeline_of(doubter).scorer._scorer.problem.image.size == (500, 400)
