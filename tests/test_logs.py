"""Other harnesses' logs. Each sample has the same three invented questions."""

import csv
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from stepcot import StepcotError, inspect_scorer
from stepcot.cli import main
from stepcot.data.options import ReadOptions
from stepcot.data.replies import read_replies
from stepcot.runs import PREDICTIONS, SUMMARY, Run

LOGS = Path(__file__).parent / "samples" / "logs"
BATCH = LOGS / "openai-batch"
JOINED = ["--requests", str(BATCH / "input.jsonl"), "--truths", str(BATCH / "truths.jsonl")]
FILES = [*LOGS.glob("lmms-eval/*.jsonl"), *LOGS.glob("inspect/*"), *LOGS.glob("vlmevalkit/*.*")]


@pytest.mark.parametrize("log", [*sorted(FILES), BATCH / "output.jsonl"], ids=lambda log: log.name)
def test_a_log_is_audited_as_it_was_written(log, tmp_path):
    assert main(["audit", str(log), "--out", str(tmp_path), *JOINED * (log.parent == BATCH)]) == 0
    rows = Run(tmp_path).rows(PREDICTIONS)
    found = [
        (row["answers"]["default"].removeprefix("B. "), row["right"]["default"], row["steps"])
        for row in rows
    ]
    assert found == [("31", True, 4), ("Elm", True, 2), ("57", False, 4)]
    assert len({row["image"] for row in rows}) == 3 and rows[2]["cause"] == "miscalculated"


def test_a_log_without_its_images_names_the_flag(tmp_path):
    log = Path(shutil.copy(LOGS / "vlmevalkit" / "demo-vlm_Bars.xlsx", tmp_path))
    with pytest.raises(StepcotError, match="--image-folder DIR, with one named 0.png"):
        read_replies(log)
    items, _ = read_replies(log, ReadOptions(image_folder=LOGS / "vlmevalkit" / "images"))
    assert [item.image.name for item in items] == ["0.png", "1.png", "2.png"]


@pytest.mark.parametrize("log", [log for log in FILES if log.suffix in (".json", ".eval", ".xlsx")])
def test_a_cut_log_is_called_so(log, tmp_path):
    (cut := tmp_path / log.name).write_bytes(log.read_bytes()[:3000])
    with pytest.raises(StepcotError, match="is cut short"):
        read_replies(cut)


def test_what_a_batch_lacks_is_named(tmp_path):
    for name, cause in (("output", "give its input as --requests"), ("input", "give its output")):
        with pytest.raises(StepcotError, match=cause):
            read_replies(BATCH / f"{name}.jsonl")
    lines = map(json.loads, (BATCH / "output.jsonl").read_text().splitlines())
    replies = {line["custom_id"]: line for line in lines}
    replies["q1"]["response"] = {"status_code": 400, "body": {"error": {"message": "Too large."}}}
    replies["q2"]["custom_id"] = "q9"
    (file := tmp_path / "output.jsonl").write_text("\n".join(map(json.dumps, replies.values())))
    (truths := tmp_path / "truths.csv").write_text("ID;Answer\nq0;31\n")
    (item,), bad = read_replies(file, ReadOptions(requests=BATCH / "input.jsonl", truths=truths))
    assert (item.id, item.model, item.answers) == ("q0", "demo-vlm", ("31",))
    assert sorted(row.reason for row in bad) == [
        "Its request failed: Too large.",
        "input.jsonl has no request 'q9'.",
        "input.jsonl: The request 'q2' has no reply in the output.",
    ]


REPLIES = {
    "misread": "Japan is 43. Peru is 21. 43 - 21 = 22\nAnswer: 22",
    "miscalculated": "Japan is 43. Peru is 12. 43 - 12 = 21\nAnswer: 21",
    "plan": "Japan is 43. Peru is 12. 43 + 12 = 55\nAnswer: 55",
    "no answer": "=I cannot tell from this image.",
    "ambiguous": "Answer: 31 or 32",
    "unknown": "Answer: 9",
    "lucky": "Japan is 53. Peru is 22. 53 - 22 = 31\nAnswer: 31",
}
QUESTION = "What is the difference between Japan and Peru?"


def test_wrong_answers_are_broken_down_listed_and_exported(bars, tmp_path, capsys):
    asked = {"image": str(bars), "question": QUESTION, "answer": "31"}
    rows = [asked | {"id": name, "response": reply} for name, reply in REPLIES.items()]
    rows.append(rows[0] | {"id": "doubtful", "answer": "22"})
    rows = [row | {"model": model} for row in rows for model in "abc"]
    (file := tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert main(["audit", str(file), "--out", str(out := tmp_path / "run")]) == 0
    causes = Run(out).read(SUMMARY)["models"]["b"]["causes"]
    expected = {name: [name] for name in causes} | {"lucky": ["lucky", "doubtful"]}
    assert {k: [one["id"] for one in v["examples"]] for k, v in causes.items()} == expected
    assert causes["plan"]["low"] < causes["plan"]["mean"] == pytest.approx(1 / 6, abs=1e-3)
    assert "What the wrong answers come from" in capsys.readouterr().out.splitlines()[2]
    with (out / "rows.csv").open(encoding="utf-8-sig", newline="") as text:
        lines = {line["id"]: line for line in csv.DictReader(text)}
    assert lines["no answer"]["reply"] == f"'{REPLIES['no answer']}"
    assert (lines["misread"]["cause"], lines["lucky"]["right"]) == ("misread the image", "yes")
    assert main(["compare", str(out), "--json"]) == 0
    pairs = json.loads(capsys.readouterr().out)["pairs"]
    assert [pair["a"]["name"] + pair["b"]["name"] for pair in pairs] == ["ab", "ac", "bc"]


def test_inspect_runs_the_scorer_and_its_log_is_read_back(bars, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    inspect = pytest.importorskip("inspect_ai")
    from inspect_ai import dataset, model

    content = [model.ContentImage(image=str(bars)), model.ContentText(text=QUESTION)]
    sample = dataset.Sample([model.ChatMessageUser(content=content)], target="31")
    reply = model.ModelOutput.from_content("mockllm/model", REPLIES["misread"])
    reply.usage = model.ModelUsage()
    mock = model.get_model("mockllm/model", custom_outputs=[reply])
    task = inspect.Task([sample], scorer=inspect_scorer())
    options = {"model": mock, "log_dir": str(tmp_path / "logs"), "display": "none"}
    with ThreadPoolExecutor() as apart:  # The browser's tests hold this thread's event loop.
        (log,) = apart.submit(inspect.eval, task, **options).result()
    score = log.samples[0].scores["stepcot"]
    assert (score.value, score.metadata["first_wrong"]) == ({"right": 0, "flagged": 1}, 2)
    assert score.metadata["steps"][0]["verdict"] == "supported" and "12" in score.explanation
    (item,), _ = read_replies(Path(log.location))
    assert (item.reasoning, item.problem().image.size) == (REPLIES["misread"], (500, 400))
