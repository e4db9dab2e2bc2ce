"""Many visitors at once, and runs that are killed."""

import json
import re
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest

from stepcot import Reasoner
from stepcot.cli import main
from stepcot.engine.adapter import load_adapter
from stepcot.runs import METRICS, PREDICTIONS, Run
from stepcot.ui import web
from stepcot.ui.handlers import Explorer
from stepcot.ui.limits import PRIVATE, Limits


@pytest.fixture
def launch(serve, tmp_path, monkeypatch):
    """Starts the app on a mock server whose steps repeat the question."""
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path / "uploads"))
    mock, started = serve(), []
    mock.chain = ["It asks QUESTION", "Again, QUESTION", "Answer: QUESTION"]

    def start(before=lambda: None, limits=PRIVATE):
        explorer = Explorer(
            lambda: before() or Reasoner(server=mock.url, scorer="confidence"), limits
        )
        started.append(blocks := web.build(explorer, {}, []))
        blocks.launch(server_name="127.0.0.1", prevent_thread_lock=True, quiet=True, ssr_mode=False)
        return blocks

    yield start
    for blocks in started:
        blocks.close(verbose=False)


class Visitor:
    def __init__(self, blocks, name, image):
        self.http = httpx.Client(
            base_url=f"{blocks.local_url}gradio_api", timeout=120, trust_env=False
        )
        index = next(number for number, fn in blocks.fns.items() if fn.api_name == "ask")
        self.name, self.call = name, {"fn_index": index, "session_hash": name}
        (path,) = self.http.post("/upload", files={"files": ("a.png", image.read_bytes())}).json()
        self.image = {"path": path, "meta": {"_type": "gradio.FileData"}}

    def ask(self):
        data = [None, self.image, self.name, 2, "weighted", "product", 0.7, 0, "sample"]
        return self.http.post("/queue/join", json=self.call | {"data": data})

    def messages(self):
        with self.http.stream("GET", "/queue/data", params={"session_hash": self.name}) as stream:
            for line in filter(None, stream.iter_lines()):
                yield (message := json.loads(line.removeprefix("data: ")))
                if message["msg"] == "process_completed":
                    return


def test_twenty_visitors_see_only_their_own_steps_though_some_leave(launch, bars, capsys):
    blocks = launch()

    def visit(number):
        visitor, seen = Visitor(blocks, f"visitor{number}x", bars), []
        event = visitor.ask().json()["event_id"]
        for message in visitor.messages():
            seen.append(message)
            if message["msg"] == "process_generating" and number % 4 < 2:
                if number % 4:
                    visitor.http.post("/cancel", json=visitor.call | {"event_id": event})
                break
        visitor.http.close()
        return seen

    with ThreadPoolExecutor(20) as pool:
        visits = list(pool.map(visit, range(20)))
    for number, seen in enumerate(visits):
        text = json.dumps(seen)
        assert set(re.findall(r"visitor(\d+)x", text)) <= {str(number)}
        assert all(message.get("success", True) for message in seen) and "stepcot-error" not in text
        assert number % 4 < 2 or f'stepcot-answer\\">visitor{number}x' in text
    assert "Traceback" not in capsys.readouterr().err


def test_a_full_queue_says_so(launch, bars):
    loaded = threading.Event()
    blocks = launch(lambda: loaded.wait(60) and None, Limits(queue=2))
    replies = [Visitor(blocks, f"v{number}", bars).ask() for number in range(5)]
    loaded.set()
    assert (replies[0].status_code, replies[-1].status_code) == (200, 503)
    assert "Queue is full" in replies[-1].text


def killed(command, file, rows):
    """Run the command until `file` has some rows, and then kill it."""
    script = Path(__file__).with_name("commands_in_turn.py")
    with subprocess.Popen([sys.executable, script, json.dumps([command])]) as process:
        while process.poll() is None and not (
            file.exists() and file.read_bytes().count(b"\n") >= rows
        ):
            time.sleep(0.002)
        process.kill()
    assert Run(file.parent).header["status"] == "running"
    (file.parent / ".checkpoint.pt.0.partial").write_text("cut short")


@pytest.mark.usefixtures("short_chains")
def test_a_killed_training_run_ends_as_an_unbroken_one(tiny, tmp_path):
    command = ["train", "sft", "--model", tiny, "--images", "8", "--questions", "1", "--out"]
    broken, whole = tmp_path / "broken", tmp_path / "whole"
    killed([*command, str(broken)], broken / METRICS, 3)
    kept = Run(broken).rows(METRICS)[:2]
    assert main([*command, str(broken), "--resume"]) == main([*command, str(whole)]) == 0
    assert Run(broken).rows(METRICS)[:2] == kept and not list(broken.glob("**/*.partial"))
    assert load_adapter(broken).digest == load_adapter(whole).digest


@pytest.mark.usefixtures("short_chains")
def test_a_killed_evaluation_keeps_its_rows(tiny, adapter, data, tmp_path):
    command = ["eval", str(data), "--model", tiny, "--adapter", adapter, "--scorer", "confidence"]
    command += ["--methods", "best", "--out", str(run := tmp_path / "run")]
    killed(command, run / PREDICTIONS, 1)
    kept = Run(run).rows(PREDICTIONS)
    assert main(command) == 0
    rows = Run(run).rows(PREDICTIONS)
    assert kept and rows[: len(kept)] == kept and [row["id"] for row in rows] == list("abcde")
