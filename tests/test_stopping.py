"""Stop, the time limit and a signal end the app's action in the middle of a step."""

import os
import subprocess
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

import httpx
import pytest
from explorer import Fake, Visitor, write_image

from stepcot.app import worker
from stepcot.app.handlers import Explorer
from stepcot.app.limits import PRIVATE, PUBLIC
from stepcot.app.rows import Rows
from stepcot.app.site import ROUTE, Site
from stepcot.core import interrupts

APP = """
import sys, threading
from test_stopping import Stalling
from stepcot.app.handlers import Explorer
from stepcot.app.web import serve

threading.Thread(target=threading.Event().wait).start()  # As a download's, it is no daemon.
serve(Explorer(Stalling().reasoner), "127.0.0.1", int(sys.argv[1]))
"""


class Stalling(Fake):
    """It never finishes a step of the question "stall", and polls as a server's client does."""

    def propose(self, requests):
        if self.problems[-1].question == "stall":
            print("stalled", flush=True)
            self.held.set()
            try:
                while True:
                    interrupts.check()
                    time.sleep(0.01)
            finally:
                print("ended", flush=True)
        return super().propose(requests)


@pytest.fixture
def red(tmp_path, monkeypatch):
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path))
    return write_image(tmp_path, "red")


def stalled(red, limits=PRIVATE):
    site = Site(Explorer((fake := Stalling()).reasoner, limits), {}, Rows(), None)
    visitor = Visitor(site).send("upload", red).fill(question="stall").do("ask")
    assert fake.held.wait(60)
    return visitor


@pytest.mark.parametrize("action", ["stop", "remove", "forget"])
def test_an_action_that_is_dropped_frees_the_worker(red, action):
    visitor = stalled(red).do(action)
    assert "red next" in Visitor(visitor.site, 1).answer(red, "next")["lead"]


def test_the_time_limit_frees_the_worker(red, monkeypatch):
    visitor = stalled(red, PUBLIC)
    monkeypatch.setattr(worker, "monotonic", lambda: time.monotonic() + 61)
    assert "red next" in Visitor(visitor.site, 1).answer(red, "next")["lead"]
    assert "limit of 60 s" in visitor.do()["status"]


def test_neither_a_loading_model_nor_a_lent_gpu_holds_the_worker(red):
    begun, never = threading.Event(), threading.Event()

    def hang(*_, **__):
        begun.set()
        yield never.wait()

    for explorer in (
        Explorer(lambda: next(hang())),
        Explorer(Fake().reasoner, lend=lambda _: hang),
    ):
        begun.clear()
        visitor = Visitor(Site(explorer, {}, Rows(), None)).send("upload", red)
        visitor.fill(question="why").do("ask")
        assert begun.wait(60) and "Stopped." in visitor.do("stop").wait()["lead"]
    brief = Explorer(lambda: next(hang()), replace(PUBLIC, seconds=0))
    assert "still loading" in Visitor(Site(brief, {}, Rows(), None)).answer(red, "why")["status"]


@pytest.mark.skipif(sys.platform == "win32", reason="It has no such signals")
def test_a_signal_ends_the_action_and_the_process(red, port):
    paths = {"PYTHONPATH": os.pathsep.join(map(str, Path(__file__).parents[:2]))}
    options = {"env": os.environ | paths, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", APP, str(port)], **options) as app:
        try:
            url = next(line.split()[-1] for line in app.stdout if "running at" in line)
            for action in (
                {"do": "upload", "files": [{"path": str(red)}]},
                {"do": "fill", "name": "question", "value": "stall"},
                {"do": "ask"},
            ):
                message = {"key": "0" * 32, "tab": "0" * 32, "action": action}
                httpx.post(url + ROUTE[1:], json=message, trust_env=False, timeout=60)
            assert app.stdout.readline() == "stalled\n"
            app.terminate()
            assert (app.wait(60), app.stdout.read()) == (0, "ended\n")
        finally:
            app.kill()


def test_the_app_looks_for_servers_without_torch_which_another_thread_is_importing():
    modules = "stepcot.app.web, stepcot.app.offers, stepcot.models.server.connection"
    code = f"import sys, {modules}; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
