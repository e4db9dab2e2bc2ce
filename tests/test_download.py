"""`stepcot download` fetches all that is needed later, here from a stand-in for the hub."""

import errno
import inspect
import json
import re
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

from stepcot.cli import main
from stepcot.core import hub
from stepcot.core.settings import FAST_MODEL, MODEL
from stepcot.facts import detector, matcher
from stepcot.models import checkpoint, offline, sentences

HELPERS = [detector.MODEL, matcher.MODEL, sentences.MODEL]


@pytest.fixture(autouse=True)
def fetched(tmp_path, monkeypatch):
    """The names that were asked of the hub, on which each weights file has 2 MB."""
    asked = []

    def file(model, name, **_):
        asked.append(model)
        (folder := tmp_path / model).mkdir(parents=True, exist_ok=True)
        if name.endswith(".safetensors"):
            save_file({"weight": np.zeros(2_000_000, np.uint8)}, folder / name)
        else:
            (folder / name).write_text(json.dumps({"model_type": "idefics3"}))
        return folder / name

    def snapshot(model, local_files_only=False, **_):
        names = () if local_files_only else ("config.json", "tokenizer.json", "model.safetensors")
        for name in names:
            file(model, name)
        return tmp_path / model

    def cached(model, name):
        return str(found) if (found := tmp_path / model / name).exists() else None

    monkeypatch.setattr(checkpoint, "snapshot_download", snapshot)
    monkeypatch.setattr(hub, "hf_hub_download", file)
    monkeypatch.setattr(hub, "try_to_load_from_cache", cached)
    monkeypatch.setattr(offline.Ocr, "load", lambda _: None)
    return asked


@pytest.mark.parametrize(
    ("flags", "models"),
    [
        ([], [MODEL]),
        (["--model", FAST_MODEL, MODEL, MODEL], [FAST_MODEL, MODEL]),
        (["--model", "me/other"], ["me/other"]),
    ],
)
def test_each_model_is_fetched_once_and_listed(flags, models, fetched, capsys):
    for wanted in ({*models, *HELPERS}, set()):
        assert main(["download", *flags]) == 0
        listed = [line.split() for line in capsys.readouterr().out.splitlines()[:-1]]
        assert listed == [["2", "MB", name] for name in [*models, *HELPERS]]
        assert set(fetched) == wanted
        fetched.clear()


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (RuntimeError("peer closed connection"), "could not be downloaded"),
        (OSError(errno.ENOSPC, "full"), "no room"),
        (OSError(errno.EROFS, "read-only"), "set HF_HOME to a folder of yours"),
    ],
)
def test_a_failure_names_its_model_and_its_cause(error, cause, monkeypatch, capsys):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(hub, "hf_hub_download", fail)
    assert main(["download"]) == 1
    out, err = capsys.readouterr()
    assert cause in err and detector.MODEL in err and "offline" not in out


def test_no_model_or_file_that_the_engine_fetches_is_left_out():
    sources = {file.stem: file.read_text() for file in Path(hub.__file__).parents[1].rglob("*.py")}
    fetching = {name for name, text in sources.items() if "download(MODEL" in text}
    assert fetching == {"detector", "matcher", "sentences"}
    for module in (detector, matcher):
        used = re.findall(r'download\(MODEL, "(.*?)"', inspect.getsource(module))
        assert set(used) == set(module.FILES)
