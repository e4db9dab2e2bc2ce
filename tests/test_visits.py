"""Visitors' state, its store and the queue, without a browser."""

import itertools
import json
import os
import pickle
import random
import re
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from pathlib import Path

import httpx
import pytest
from explorer import COLOURS, App, Fake, Visitor, colour_of, drain, write_image
from gradio.context import LocalContext
from gradio_client import Client, handle_file
from PIL import Image

from stepcot import StepcotError
from stepcot.app import fields, worker
from stepcot.app.examples import recorded
from stepcot.app.handlers import Explorer
from stepcot.app.limits import PRIVATE, PUBLIC
from stepcot.app.offers import read_offer
from stepcot.app.rows import Rows
from stepcot.app.site import ROUTE, Site
from stepcot.app.turns import Ticket, Turns
from stepcot.data.rows import read_rows
from stepcot.text import answers

SAMPLES = Path(__file__).parent / "samples"


@pytest.fixture(autouse=True)
def uploads(tmp_path, monkeypatch):
    """Whatever a test writes in its folder counts as uploaded."""
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path))


@pytest.fixture
def fake():
    yield (model := Fake())
    model.free.set()


@pytest.fixture
def start(fake, tmp_path):
    def site(limits=PRIVATE, load=fake.reasoner, lend=None, runs=()):
        return Site(Explorer(load, limits, lend), {}, Rows(runs), tmp_path / "kept")

    return site


@pytest.fixture
def red(tmp_path):
    return write_image(tmp_path, "red")


def test_a_restart_keeps_everything_but_the_job(start, fake, tmp_path):
    large = write_image(tmp_path, "red", size=(3000, 20))
    before = Visitor(start()).answer(large, "why").click("mark", node=1, right=False)
    before.fill(voters=3, choices="a\nb", seed=7)
    fake.hold()
    before.do("ask")
    after = Visitor(start()).do()
    assert "restarted before it finished" in after["status"] and not after.page["again"]
    assert all(text in after["lead"] for text in ("red why", "marked wrong", "over 3 chains"))
    assert [after.page["fields"][name] for name in ("choices", "seed")] == ["a\nb", 7]
    before.do("stop")
    fake.free.set()
    after.do("ask").wait()
    assert (fake.problems[-1].image.width, after.state.picture.image.width) == (3000, 2048)
    assert "red why" not in json.dumps(Visitor(after.site, 1).do().page)


@pytest.mark.parametrize("version", [1, 2])
def test_each_version_of_stored_work_opens(start, tmp_path, version):
    shutil.copytree(SAMPLES / f"visits-v{version}", tmp_path / "kept")
    visitor = Visitor(start()).do()
    assert "red why" in visitor["lead"] and "marked wrong" in visitor["lead"]
    assert visitor.page["fields"]["question"] == "why" and "red why" in visitor["recent"]


def test_each_tab_has_its_own_work_through_a_restart(start, red, fake, tmp_path):
    site = start()
    first, second = Visitor(site).answer(red, "why"), Visitor(site, tab=1)
    assert "red why" in second.do()["lead"]
    fake.hold()
    first.fill(question="how").do("ask")
    second.send("upload", write_image(tmp_path, "blue")).fill(question="when").do("ask")
    fake.free.set()
    first.wait().click("mark", node=1, right=False)
    again = start()
    for place, answer in enumerate(["red how", "blue when"]):
        visitor = Visitor(again, tab=place).do("save", value="trace.json")
        assert json.loads(visitor.page["file"])["answer"] == answer
        assert all(text in visitor["recent"] for text in ("red how", "blue when", "are marked"))


def test_recent_questions_say_how_they_were_asked(start, red):
    visitor = Visitor(start()).answer(red, "vary").fill(n=3, seed=7).do("ask").wait()
    assert [entry.how.partition(", ")[2] for entry in visitor.state.shared.recent] == [
        "3 chains, seed 7",
        "8 chains",
    ]


def test_a_key_goes_to_its_server_and_is_written_nowhere(start, red, serve, tmp_path, monkeypatch):
    mock, visitor = serve(), Visitor(start()).send("upload", red)
    monkeypatch.setenv("STEPCOT_API_KEY", "the-owner-s")
    visitor.do("connect", address=mock.url, key="s3cret").wait().fill(question="why", n=2)
    assert 'stepcot-answer">31<' in visitor.do("ask").wait()["lead"]
    assert mock.keys == {"Bearer s3cret"}
    kept = b"".join(file.read_bytes() for file in tmp_path.glob("kept/*/*"))
    saved = visitor.do("save", value="trace.html").page
    assert b"s3cret" not in kept and "s3cret" not in json.dumps(saved)
    stranger = Visitor(visitor.site, 1).send("upload", red).fill(question="why", model="big")
    assert "no longer offered" in stranger.do("ask")["status"]


def test_in_public_only_the_owner_s_models_can_be_chosen(fake, red, serve, monkeypatch):
    listed, other = serve(), serve()
    monkeypatch.setenv("STEPCOT_KEY_127_0_0_1", "the-owner-s")
    explorer = Explorer(fake.reasoner, PUBLIC, offers=[read_offer(f"big@{listed.url}")])
    visitor = Visitor(Site(explorer, {}, Rows(), None)).send("upload", red).fill(question="why")
    assert "only the models that its owner" in visitor.do("connect", address=other.url)["status"]
    assert "no longer offered" in visitor.fill(model=f"big@{other.url}").do("ask")["status"]
    assert 'stepcot-answer">31<' in visitor.fill(model="big", n=1).do("ask").wait()["lead"]
    assert listed.keys == {"Bearer the-owner-s"} and not other.fetched + other.requests
    assert "127.0.0.1" not in json.dumps(visitor.do("save", value="trace.json").page)


def test_work_expires_can_be_forgotten_and_never_locks_its_visitor_out(start, red, tmp_path):
    def folders():
        return sorted((tmp_path / "kept").iterdir(), key=os.path.getmtime)

    site = start(PUBLIC)
    visitors = [Visitor(site, number).answer(red, "why") for number in range(4)]
    Visitor(site, 9).do()
    old, damaged, forgotten, kept = folders()
    visitors[2].do("forget")
    assert [file.name for file in forgotten.iterdir()] == ["visit.json"]
    assert "why" not in (forgotten / "visit.json").read_text()
    os.utime(old, (time.time() - 25 * 3600,) * 2)
    (damaged / "visit.json").write_text('{"format": "stepcot.vi')
    (site := start(PUBLIC)).visits.expire()
    assert ["red why" in Visitor(site, n).do()["lead"] for n in range(4)] == [False] * 3 + [True]
    assert "could not be read back" in Visitor(site, 1).do()["status"]
    os.utime(kept, (time.time() + 5,) * 2)
    room = sum(file.stat().st_size for file in kept.iterdir())
    start(replace(PUBLIC, stored_bytes=room)).visits.expire()
    assert folders() == [kept]


def test_a_disk_that_cannot_be_written_is_named_and_stops_nothing(start, red, tmp_path):
    (tmp_path / "kept").write_text("a file in the folder's place")
    visitor = Visitor(start()).answer(red, "why")
    assert "red why" in visitor["lead"] and "cannot write to its disk" in visitor["recent"]


def test_labels_outlast_the_recent_questions_and_hold_a_photo_once(start, tmp_path):
    noise = Image.frombytes("RGB", (1100, 1000), random.Random(0).randbytes(3_300_000))
    noise.save(photo := tmp_path / "photo.bmp")
    visitor = Visitor(start(replace(PUBLIC, recent=2))).send("upload", photo)
    for number in range(6):
        visitor.fill(question=f"q{number}").do("ask").wait().click("mark", node=1, right=True)
    assert [entry.question for entry in visitor.state.shared.recent] == ["q5", "q4"]
    text = visitor.do("save", value="labels.jsonl").page["file"]
    (file := tmp_path / "labels.jsonl").write_text(text)
    assert text.count("data:image") == 1 and 6 * len(text) > PUBLIC.label_bytes
    assert [row.problem().image.size for row in read_rows(file)[0]] == [noise.size] * 6
    tight = Visitor(start(replace(PUBLIC, label_bytes=10**6))).click("mark", node=2, right=True)
    assert "limit of 1 MB" in tight["status"]
    assert "No step is marked" in tight.do("unlabel").do("save", value="labels.jsonl")["status"]


def test_an_action_that_is_sent_again_or_meant_for_another_result_does_nothing(start, red, fake):
    visitor = Visitor(start()).answer(red, "why")
    old = visitor.state.shown.id
    for _ in range(2):
        visitor.click("branch", node=2, id="once").wait()
    visitor.answer(red, "how").do("branch", result=old, node=1).wait()
    assert [problem.question for problem in fake.problems] == ["why", "why", "how"]


def test_a_failed_job_leaves_the_earlier_result_and_the_next_one_works(start, red, fake, capsys):
    loads = iter([StepcotError("The model could not be downloaded."), None])

    def load():
        if error := next(loads):
            raise error
        return fake.reasoner()

    visitor = Visitor(start(load=load)).answer(red, "why")
    assert "could not be downloaded" in visitor["status"]
    visitor.do("ask").wait().fill(question="crash").do("ask").wait()
    assert "failed unexpectedly" in visitor["status"] and "out of memory" in capsys.readouterr().err
    assert "red why" in visitor["lead"] and "earlier question" in visitor["earlier"]


def test_public_mode_refuses_what_a_private_app_takes(start, red, tmp_path, monkeypatch):
    Image.new("1", (6000, 5000)).save(large := tmp_path / "large.png")
    chain = "".join(f"{number}. A step.\n" for number in range(1, 18))
    private = Visitor(start()).send("upload", red).fill(question="why", pasted=chain).do("audit")
    assert "A step" in private.wait()["lead"]
    visitor = Visitor(start(PUBLIC))
    assert (
        "16 steps" in visitor.do("audit")["status"] and "16 steps" in visitor.do("roll")["status"]
    )
    assert "25 megapixels" in visitor.send("upload", large)["status"]
    assert "from 1 to 16" in visitor.fill(n=17).do("ask")["status"]
    assert "500 characters" in visitor.fill(n=2, choices="x|" + "y" * 497).do("ask")["status"]
    monkeypatch.setattr(worker, "monotonic", itertools.count(1, 40).__next__)
    assert "limit of 60 s" in visitor.fill(choices="").do("ask").wait()["status"]
    assert "A step" in visitor["lead"]


def test_a_wide_trace_opens_in_a_few_passes_or_is_refused(start, tmp_path, monkeypatch):
    node = {"parent": None, "kind": "answer", "reward": 0.5, "confidence": 0.5}
    data = json.loads((SAMPLES / "trace-v1.json").read_text())
    data["nodes"] = [node | {"id": n, "text": str(n % 50)} for n in range(1, 4001)]
    (file := tmp_path / "wide.json").write_text(json.dumps(data))
    assert "limit of 2,000 steps" in Visitor(start(PUBLIC)).send("load", file)["status"]
    calls, key = itertools.count(), answers.answer_reading
    monkeypatch.setattr(answers, "answer_reading", lambda *given: next(calls) * 0 or key(*given))
    assert "over 4,000 chains" in Visitor(start()).send("load", file)["lead"]
    assert next(calls) < 20 * 50


def test_no_action_reads_a_file_that_was_not_uploaded(start, red, bars, audit_run, serve):
    mock, visitor = serve(), Visitor(start(runs=[audit_run])).answer(red, "why")
    for name, file in (("upload", bars), ("load", SAMPLES / "trace-v1.json")):
        for path in (file, f"{red}/{'../' * 20}{file}", f"{mock.url}/models"):
            assert "did not arrive" in visitor.send(name, path)["status"]
    for value in (str(audit_run), "../traces/00001.json", -1, 7):
        assert "whole number from 0 to 6" in visitor.do("row", value=value)["status"]
    assert "red why" in visitor["lead"] and not mock.fetched


@pytest.mark.parametrize(
    ("text", "choices"),
    [
        ("", ()),
        (" red \r\n\r\nblue | green\n", ("red", "blue | green")),
        ("a, b | c", ("a, b", "c")),
        ("1,5; 2,5", ("1,5", "2,5")),
        ("1,200, 3,400, 7", ("1,200", "3,400", "7")),
    ],
)
def test_choices_are_split_as_they_were_typed(text, choices):
    assert fields.choices({"choices": text}) == choices


def test_all_that_passes_to_a_lent_gpu_and_back_can_be_pickled(start, reasoner, red):
    def copied(thing):
        return pickle.loads(pickle.dumps(thing))

    def lend(job):
        return lambda *arguments, **options: map(copied, job(*copied(arguments), **copied(options)))

    visitor = Visitor(start(PUBLIC, lambda: reasoner, lend)).fill(n=2, rollouts=1)
    assert "stepcot-answer" in visitor.answer(red, "Why?")["lead"]
    assert "Mine." in visitor.click("branch", node=1, text="Mine.").wait()["lead"]
    assert "likelihood" in visitor.click("mask").wait()["masked"]
    assert "Theirs." in visitor.fill(pasted="Theirs.\nAnswer: 2").do("audit").wait()["lead"]
    assert "of 1" in visitor.do("roll").wait()["rolled"]
    assert "regions" in visitor.click("mask", regions=[[1, 1, 0, 0]]).wait()["status"]


def test_addresses_take_turns_and_so_do_their_visitors_and_a_hog_gives_way():
    turns, ran, go, begun = Turns(6), [], threading.Event(), threading.Event()

    def add(name):
        turns.add(ticket := Ticket(name[0], name[:2], lambda: ran.append(name)))
        return ticket

    turns.add(Ticket("a", "a1", lambda: begun.set() or go.wait(60)))
    assert begun.wait(60)
    hog = [add(f"a1-{number}") for number in range(6)]
    with pytest.raises(StepcotError, match="queue is full"):
        add("a1-6")
    list(map(add, ["a2-0", "b1-0", "b1-1"]))
    assert [ticket.evicted for ticket in hog] == [False] * 3 + [True] * 3
    go.set()
    drain(turns)
    assert ran == ["b1-0", "a2-0", "b1-1", "a1-0", "a1-1", "a1-2"]


def test_a_visitor_holds_one_place_and_can_save_when_the_queue_is_full(start, red, fake):
    site = start(replace(PUBLIC, queue=2))
    first, second, third, last = (Visitor(site, n).answer(red, f"v{n}") for n in range(4))
    fake.hold()
    first.do("ask")
    assert fake.held.wait(60)
    for number in range(20):
        second.fill(question=f"again{number}").do("ask")
    assert "behind 1" in third.do("ask")["status"]
    assert "queue is full" in last.do("ask")["status"]
    last.click("mark", node=1, right=True)
    assert json.loads(last.do("save", value="trace.json").page["file"])["answer"] == "red v3"
    assert json.loads(last.do("save", value="labels.jsonl").page["file"])["labels"] == [True]
    fake.free.set()
    assert "red again19" in second.wait()["lead"] and len(fake.problems) == 7


def test_visitors_who_act_at_random_and_at_once_see_only_their_own_results(start, tmp_path, capsys):
    site, images = start(), [write_image(tmp_path, colour) for colour in COLOURS]

    def walk(number):
        rng, visitor, answers = random.Random(number), Visitor(site, number), 0
        moves = [
            lambda: visitor.send("upload", rng.choice(images)),
            *[lambda: visitor.fill(question=f"v{number}x{rng.randrange(9)}").do("ask")] * 2,
            lambda: visitor.do(rng.choice(["stop", "remove", "roll", "close"])),
            lambda: visitor.click(rng.choice(["branch", "mark", "select"]), node=1, leaf=1),
            lambda: visitor.do(
                "recall", value=rng.choice([e.id for e in visitor.state.shared.recent] or [0])
            ),
            lambda: visitor.fill(voters=rng.randrange(4)),
            visitor.wait,
        ]
        visitor.fill(n=2, rollouts=1).send("upload", images[0])
        for _ in range(40):
            rng.choice(moves)()
            assert set(re.findall(r"v(\d+)x\d\b", visitor["lead"] + visitor["recent"])) <= {
                str(number)
            }
            if (state := visitor.state).shown:
                trace, answers = state.shown.trace, answers + 1
                colour = colour_of(state.picture.image.getpixel((0, 0)))
                assert trace.answer == f"{colour} {trace.question}"
        return answers

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(walk, range(4))) > 10
    assert "Traceback" not in capsys.readouterr().err


@pytest.fixture
def app(tmp_path):
    yield (started := App(tmp_path / "kept", replace(PUBLIC, queue=2)))
    started.close()


def test_the_ask_route_answers_and_shares_the_queue(app, red):
    hog, other = (Client(app.url, verbose=False, analytics_enabled=False) for _ in range(2))

    def submit(client, question):
        settings = 2, "best", "min", 0.5, 0, "sample"
        return client.submit(handle_file(red), question, *settings, api_name="/ask")

    assert "question is empty" in submit(other, " ").result(60)[-1]
    app.model.hold()
    jobs = [submit(hog, "first")]
    assert app.model.held.wait(60)
    jobs += [submit(hog, f"more{number}") for number in range(3)]
    refused = as_completed([job.future for job in jobs], 60)
    assert "queue is full" in next(refused).result()[-1]
    fair = submit(other, "mine")
    assert "queue is full" in next(refused).result()[-1]
    app.model.free.set()
    lead, chart, ballots, _tree, _facts, status = fair.result(60)
    assert 'stepcot-answer">red mine' in lead and chart["type"] == "plotly"
    assert "red mine" in ballots and not status
    assert [problem.question for problem in app.model.problems][:2] == ["first", "mine"]
    assert not app.folder.exists()
    for client in (hog, other):
        client.close()


def test_the_ask_route_fetches_no_url(app, serve):
    mock, call = serve(), f"{app.url}gradio_api/call/ask"
    image = {"path": f"{mock.url}/models", "meta": {"_type": "gradio.FileData"}}
    inputs = [None, image, "What?", 1, "best", "min", 0.5, 0, "sample"]
    event = httpx.post(call, json={"data": inputs}, trust_env=False, timeout=60).json()["event_id"]
    assert "fetches no URLs" in httpx.get(f"{call}/{event}", trust_env=False, timeout=60).text
    assert not mock.fetched


def test_the_page_s_route_refuses_nonsense_and_gives_a_job_its_request(app, red):
    with httpx.Client(base_url=app.url, trust_env=False, headers={"x-ip-token": "mine"}) as http:
        key, tokens = "0" * 32, []
        odd = [{"key": "../x"}, {"key": key, "action": {"do": []}}, {"key": key, "have": 1}, [], 1]
        assert {http.post(ROUTE, json=body).status_code for body in odd} == {400}
        assert http.post(ROUTE, content=bytes(1_000_001)).status_code == 413
        app.model.start = lambda p: (
            tokens.append(LocalContext.request.get().headers["x-ip-token"]) or p
        )
        Visitor(app.site).send("upload", red).fill(question="why")
        ask = {"key": key, "tab": key, "action": {"do": "ask"}}
        assert http.post(ROUTE, content=json.dumps(ask)).status_code == 400  # As a form would.
        http.post(ROUTE, json=ask)
        app.drain()
    assert tokens == ["mine"]


def test_a_new_image_clears_the_choices_of_the_old_one(start, red, tmp_path):
    visitor = Visitor(start()).fill(choices="this\nthat").answer(red, "which")
    assert "red which that" in visitor["lead"]
    visitor.send("upload", write_image(tmp_path, "blue"))
    assert visitor.page["fields"]["choices"] == ""
    assert visitor.do("ask").wait().state.shown.trace.answer == "blue which"


def test_the_examples_are_runs_and_show_mistakes_being_caught(fake):
    visitor = Visitor(Site(Explorer(fake.reasoner), examples := recorded(), Rows(), None))
    leads = [visitor.do("example", value=number)["lead"] for number in range(len(examples))]
    assert all("SmolVLM-500M-Instruct gave this trace" in lead for lead in leads)
    assert sum("stepcot-mistake" in lead for lead in leads) >= 2
