"""The app on a fake model that a test can hold still, and the moves of a visitor to it."""

import itertools
import json
import threading
from types import SimpleNamespace

from PIL import Image
from playwright.sync_api import expect

from stepcot.app import web
from stepcot.app.examples import recorded
from stepcot.app.fields import REPLIES
from stepcot.app.handlers import Explorer
from stepcot.app.limits import PRIVATE
from stepcot.app.rows import Rows
from stepcot.app.site import Site
from stepcot.app.turns import Ticket
from stepcot.core.protocols import Proposal
from stepcot.core.steps import Step
from stepcot.core.tree import Score
from stepcot.pipeline import Pipeline
from stepcot.verify.custom import CustomScorer

COLOURS = {"red": (255, 0, 0), "green": (0, 255, 0), "blue": (0, 0, 255)}


def colour_of(pixel):
    return next((name for name, rgb in COLOURS.items() if _near(rgb, pixel)), "mixed")


def _near(one, other):
    return all(abs(a - b) < 40 for a, b in zip(one, other, strict=False))


def write_image(folder, colour, suffix="png", size=(60, 40)):
    Image.new("RGB", size, COLOURS[colour]).save(file := folder / f"{colour}.{suffix}")
    return file


class Fake:
    """A policy and a scorer. Its answer is the image's colour, the question and any last choice.

    While `free` is clear, it hangs before a chain's second step.
    """

    stepwise = reads_any_chain = arithmetic = True
    needs_probabilities = False
    routes = ("",)
    toolbox = SimpleNamespace(start=lambda image: None)

    def __init__(self):
        self.free, self.held, self.problems = threading.Event(), threading.Event(), []
        self.free.set()
        self._shades = itertools.count()

    def hold(self):
        self.held.clear()
        self.free.clear()

    def reasoner(self):
        scorer = CustomScorer(SimpleNamespace(note="", start=lambda problem: self))
        settings = {"scorer": "fake", "witnesses": []}
        return SimpleNamespace(_pipeline=Pipeline(self, scorer, settings))

    def prepare(self, problem):
        pass

    anticipate = prepare

    def start(self, problem):
        self.problems.append(problem)
        return problem

    def note(self, problem):
        return ""

    def calls(self, problem):
        return SimpleNamespace(stated=lambda steps, new, old: new)

    def read(self, problem, steps):
        return steps

    def propose(self, requests):
        if any(request.steps for request in requests) and not self.free.is_set():
            self.held.set()
            assert self.free.wait(120)
        return [Proposal(self._step(request), 1) for request in requests]

    def _step(self, request):
        problem = request.context
        if problem.question == "crash":
            raise RuntimeError("out of memory")
        colour = colour_of(problem.image.getpixel((0, 0)))
        if not request.steps and problem.question == "vary":
            return Step("perception", f"It is {colour}, in shade {next(self._shades)}.")
        if not request.steps:
            return Step("perception", f"It {'looks' if request.temperature else 'is'} {colour}.")
        if len(request.steps) == 1:
            return Step("calculation", "2 + 3 = 5", ((8, 9),))
        return Step("answer", " ".join([colour, problem.question, *problem.choices[-1:]]))

    def score(self, chains):
        return [Score(0.9, 0.9) for _ in chains]


class App:
    def __init__(self, folder, limits=PRIVATE, runs=(), load=None):
        self.folder, self.limits, self.runs, self.model = folder, limits, runs, Fake()
        self.load = load or self.model.reasoner
        self.start()

    def start(self, port=None):
        explorer = Explorer(self.load, self.limits)
        self.site = Site(explorer, recorded(), Rows(self.runs), self.folder)
        self.blocks = web.launch(self.site, "127.0.0.1", port)
        self.url = self.blocks.local_url

    def drain(self):
        drain(self.site.visits.turns)

    def close(self):
        self.model.free.set()
        self.blocks.close(verbose=False)


class Visitor:
    """What link.js does, less the drawing."""

    def __init__(self, site, number=0, tab=0):
        self.site, self.key, self.tab = site, f"{number:032x}", f"{tab:032x}"

    def do(self, name=None, /, **data):
        action = {"do": name, **data} if name else {}
        self.page = json.loads(self.site.sync(self.key, self.tab, action, {}))
        return self

    def fill(self, **values):
        return [self.do("fill", name=name, value=value) for name, value in values.items()][-1]

    def send(self, name, file):
        return self.do(name, files=[{"path": str(file)}])

    def click(self, name, **data):
        return self.do(name, result=self.state.shown and self.state.shown.id, **data)

    def answer(self, image, question):
        return self.send("upload", image).fill(question=question).do("ask").wait()

    def wait(self):
        drain(self.site.visits.turns)
        return self.do()

    def __getitem__(self, part):
        return self.page["parts"][part]

    @property
    def state(self):
        return self.site.visits.of(self.key).tab(self.tab).look()[0]


def drain(turns):
    """Return once no job runs or waits."""
    while True:
        done, left = threading.Event(), []
        ticket = Ticket("test", "test", lambda: (left.extend(turns._waiting), done.set()))  # noqa: B023
        with turns._changed:
            places, turns._places = turns._places, 1000
            turns.add(ticket)
            turns._places = places
        assert done.wait(120)
        if not left:
            return


def settle(page, *states):
    """Wait until the server has taken all actions, and the page shows their effect."""
    wanted = ", ".join(f'#link [data-state="{state}"]' for state in states or ["idle"])
    expect(page.locator(wanted)).to_be_attached()


def upload(page, file):
    page.locator("#image input[type=file]").set_input_files(file)


def ask(page, question):
    page.locator("#question textarea").fill(question)
    page.locator("#ask").click()


def drawn(page):
    """Gradio draws a tab when it is first opened, and empties its fields a few frames later."""
    for _ in range(4):
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done, 20)))")


def tab(page, name):
    """A narrow page keeps some tabs in a menu."""
    own = page.get_by_role("tab", name=name, exact=True)
    if page.viewport_size["width"] < 720 and not own.is_visible():
        page.get_by_role("button", name="More tabs").click()
        own = page.locator(".overflow-dropdown:visible").get_by_text(name)
    own.click()
    drawn(page)


def choose(page, button, *files):
    with page.expect_file_chooser() as chooser:
        page.locator(button).click()
    chooser.value.set_files(files)


def unfold(page, title, inside):
    if not page.locator(inside).is_visible():
        page.get_by_text(title).first.click()
        drawn(page)


def open_trace(page, file):
    unfold(page, "Settings", "#open")
    choose(page, "#open", file)


def check(page, *replies):
    tab(page, "Check a reply")
    for name, reply in zip(REPLIES, replies, strict=False):
        page.locator(f"#{name} textarea").fill(reply)
    page.locator("#audit").click()
    settle(page)
    tab(page, "Ask a model")


def card(page, text):
    """The leading chain's first card with this text, opened."""
    found = page.locator("#cards .stepcot-step", has_text=text).first
    if not found.evaluate("card => card.open"):
        found.locator("summary").click()
    return found


def download(page, button, folder):
    with page.expect_download() as started:
        page.get_by_role("button", name=button).click()
    started.value.save_as(file := folder / started.value.suggested_filename)
    return file
