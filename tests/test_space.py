"""Staging and uploading a Space, public mode, and the staged app in a browser."""

import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import create_autospec

import gradio
import pytest
from huggingface_hub import HfApi, SpaceCard
from playwright.sync_api import expect

from stepcot.cli import main
from stepcot.core.settings import FAST_MODEL
from stepcot.space import push, stage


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
    for name in ("prm.safetensors", "2-prices.json", "summary.json", "cards.css", "LICENSE"):
        assert list(tmp_path.rglob(name))
    assert list(tmp_path.rglob("*.pyc")) == []


def test_staging_again_updates_our_files_and_keeps_the_user_s(tmp_path, monkeypatch):
    monkeypatch.setattr(stage, "_files", lambda: dict.fromkeys(["a", "b", "old", "noted"], b"1"))
    stage.stage(tmp_path)
    for name in ("b", "noted", "mine"):
        (tmp_path / name).write_text("edited")
    monkeypatch.setattr(stage, "_files", lambda: dict.fromkeys(["a", "b"], b"2"))
    for _ in range(2):
        assert stage.stage(tmp_path) == (["a", "b"], ["b"])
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
    monkeypatch.setattr(push, "HfApi", lambda: api)
    monkeypatch.setattr(push, "get_token", lambda: None)
    command = ["space", str(tmp_path), "--push"]
    for name, cause in (("demo", "OWNER/NAME"), ("me/demo", "hf auth login")):
        assert main([*command, name]) == 1
        assert cause in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []
    monkeypatch.setattr(push, "get_token", lambda: "token")
    (tmp_path / ".env").write_text("secret")
    assert main([*command, "me/demo"]) == 0
    assert api.create_repo.call_args.kwargs["space_hardware"] == "zero-a10g"
    sent = api.upload_folder.call_args.kwargs
    assert (sent["repo_id"], sent["repo_type"]) == ("me/demo", "space")
    assert "app.py" in sent["allow_patterns"] and ".env" not in sent["allow_patterns"]
    api.upload_folder.side_effect = OSError("403 Forbidden")
    assert main([*command, "me/demo"]) == 1
    assert "me/demo was not uploaded: 403" in capsys.readouterr().err


@pytest.mark.real
@pytest.mark.skipif(sys.platform != "linux", reason="ZeroGPU forks, which is safe on Linux alone")
def test_the_staged_app_shows_a_recording_and_answers_from_a_fork(tmp_path, browser, port, bars):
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
            (page := browser.new_page()).goto(url)
            page.locator("#examples .gallery-item").nth(1).click()
            expect(page.locator(".stepcot-recorded")).to_contain_text("Recorded example")
            expect(page.locator(".stepcot-winner")).to_contain_text("candle")
            page.locator("#image").get_by_label("Remove Image").click()
            page.locator("#image input[type=file]").set_input_files(bars)
            expect(page.locator("#image img")).to_be_attached()
            page.locator("#question textarea").fill("How much more than Peru has Japan?")
            page.locator("#ask").click()
            expect(page.locator(".stepcot-answer")).to_have_text("31")
            expect(page.locator(".stepcot-recorded")).to_have_count(0)
            page.get_by_text("Settings").first.click()
            expect(page.get_by_text("Limits: 10 MB")).to_contain_text("16 chains")
            page.close()
        finally:
            app.kill()
