"""Staging and uploading a Space, and the staged app."""

import os
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import create_autospec

import gradio
import httpx
import pytest
from explorer import Fake, Visitor, write_image
from huggingface_hub import HfApi, SpaceCard

from stepcot import space
from stepcot.app.rows import Rows
from stepcot.app.site import ROUTE, Site
from stepcot.cli import main
from stepcot.core.settings import FAST_MODEL
from stepcot.pipeline import Pipeline


def test_a_staged_space_is_complete(tmp_path):
    assert main(["space", str(tmp_path)]) == 0
    card = SpaceCard.load(tmp_path / "README.md").data
    assert (card.sdk, card.sdk_version, card.python_version) == (
        "gradio",
        gradio.__version__,
        "3.12",
    )
    assert len(card.short_description) <= 60 and (tmp_path / card.app_file).exists()
    needed = (tmp_path / "requirements.txt").read_text().split()
    assert {"torch", "transformers>=5.27,<6"} <= set(needed)
    assert [line for line in needed if line.startswith(("gradio", "spaces", "stepcot", "-"))] == []
    for name in ("prm.safetensors", "5-balls.json", "summary.json", "cards.css", "LICENSE"):
        assert list(tmp_path.rglob(name))
    assert list(tmp_path.rglob("*.pyc")) == []


def test_staging_again_updates_our_files_and_keeps_the_user_s(tmp_path, monkeypatch):
    monkeypatch.setattr(space, "_files", lambda: dict.fromkeys(["a", "b", "old", "noted"], b"1"))
    space.stage(tmp_path)
    for name in ("b", "noted", "mine"):
        (tmp_path / name).write_text("edited")
    monkeypatch.setattr(space, "_files", lambda: dict.fromkeys(["a", "b"], b"2"))
    for _ in range(2):
        assert space.stage(tmp_path) == (["a", "b"], ["b"])
    found = {file.name: file.read_text() for file in tmp_path.glob("[!.]*")}
    assert found == {"a": "2", "b": "edited", "noted": "edited", "mine": "edited"}


def test_a_folder_in_use_is_refused(tmp_path, capsys):
    (tmp_path / "app.py").write_text("mine")
    for place in (tmp_path, tmp_path / "app.py"):
        assert main(["space", str(place)]) == 1
        assert "is not a staged Space" in capsys.readouterr().err
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_a_push_uploads_the_staged_files_alone(tmp_path, monkeypatch, capsys):
    api = create_autospec(HfApi, instance=True)
    monkeypatch.setattr(space, "HfApi", lambda: api)
    monkeypatch.setattr(space, "get_token", lambda: None)
    command = ["space", str(tmp_path), "--push"]
    for name, cause in (("demo", "OWNER/NAME"), ("me/demo", "hf auth login")):
        assert main([*command, name]) == 1
        assert cause in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []
    monkeypatch.setattr(space, "get_token", lambda: "token")
    (tmp_path / ".env").write_text("secret")
    assert main([*command, "me/demo"]) == 0
    assert api.create_repo.call_args.kwargs["space_hardware"] == "zero-a10g"
    sent = api.upload_folder.call_args.kwargs
    assert (sent["repo_id"], sent["repo_type"]) == ("me/demo", "space")
    assert "app.py" in sent["allow_patterns"] and ".env" not in sent["allow_patterns"]
    api.upload_folder.side_effect = OSError("403 Forbidden")
    assert main([*command, "me/demo"]) == 1
    assert "me/demo was not uploaded: 403" in capsys.readouterr().err


def test_all_models_are_loaded_at_import_and_an_action_asks_for_its_own_time(tmp_path, monkeypatch):
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path))
    monkeypatch.delenv("SPACE_ID", raising=False)
    events = []
    monkeypatch.setattr(Pipeline, "load", lambda _: events.append("loaded"), raising=False)

    def gpu(duration):
        return lambda work: lambda *a, **k: events.append(duration(*a, **k)) or work(*a, **k)

    explorer = space.public_explorer(Fake().reasoner, None, SimpleNamespace(GPU=gpu))
    assert events == ["loaded"]
    visitor = Visitor(Site(explorer, {}, Rows(), None)).answer(write_image(tmp_path, "red"), "why")
    visitor.fill(n=2).click("branch", node=1).wait().do("roll").wait()
    visitor.fill(pasted="Answer: 2").do("audit").wait()
    assert events[1:] == [16, 10, 40, 8]


@pytest.mark.real
@pytest.mark.skipif(sys.platform != "linux", reason="ZeroGPU forks, which is safe on Linux alone")
def test_the_staged_app_shows_a_recording_and_answers_from_a_fork(tmp_path, port, bars):
    main(["space", str(tmp_path)])
    platform = {
        "GRADIO_SERVER_NAME": "127.0.0.1",
        "GRADIO_SERVER_PORT": str(port),
        "CPU_CORES": "1",
        "STEPCOT_MODEL": FAST_MODEL,
    }
    platform |= {"PYTHONPATH": str(Path(__file__).parent / "zerogpu"), "CUDA_VISIBLE_DEVICES": ""}
    options = {"cwd": tmp_path, "env": os.environ | platform, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "app.py"], text=True, **options) as app:
        try:
            url = next(line.split()[-1] for line in app.stdout if "running at" in line)
            assert url == f"http://127.0.0.1:{port}/"
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as http:
                assert "Limits: 10 MB" in http.get("/config").text

                def do(name=None, /, **data):
                    message = dict.fromkeys(("key", "tab"), "0" * 32)
                    message["action"] = name and {"do": name, **data}
                    return http.post(ROUTE, json=message).json()

                assert "Recorded example" in do("example", value=0)["parts"]["lead"]
                (path,) = http.post("/gradio_api/upload", files={"files": bars.read_bytes()}).json()
                do("upload", files=[{"path": path}])
                do("fill", name="question", value="How much more than Peru has Japan?")
                do("fill", name="n", value=2)
                page = do("ask")
                while page["again"]:
                    time.sleep(1)
                    page = do()
                assert 'stepcot-answer">31<' in page["parts"]["lead"]
        finally:
            app.kill()
