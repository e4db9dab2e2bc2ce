"""The page tells the truth and loses no work: in Chromium, on a model that can be held still."""

import json
import random
import re

import numpy as np
import pytest
from explorer import (
    COLOURS,
    App,
    ask,
    card,
    check,
    choose,
    colour_of,
    download,
    open_trace,
    settle,
    tab,
    unfold,
    upload,
    write_image,
)
from playwright.sync_api import expect

from stepcot import Trace
from stepcot.analysis.measurement import Measurement
from stepcot.app.examples import recorded
from stepcot.app.limits import Limits
from stepcot.data.rows import read_rows
from stepcot.evaluate.figures.shipped import ASSETS
from stepcot.models import checkpoint
from stepcot.pipeline import Pipeline

ANSWER, ERROR, STATUS = ".stepcot-answer", ".stepcot-error", "#status"
LIMITS = Limits(file_bytes=2_000_000)
SEEN = """async () => {
  const text = (selector) => document.querySelector(selector)?.textContent ?? null;
  async function corner(url) {
    if (!url) return null;
    const image = Object.assign(new Image(), { src: url });
    await image.decode();
    const pen = new OffscreenCanvas(1, 1).getContext("2d");
    pen.drawImage(image, 0, 0);
    return [...pen.getImageData(0, 0, 1, 1).data];
  }
  const style = document.querySelector("#cards [data-picture]")?.getAttribute("style");
  const urls = [document.querySelector("#image img")?.src, style?.match(/url\\((.*?)\\)/)[1]];
  const seen = {
    typed: document.querySelector("#question textarea").value,
    named: text("#cards .stepcot-problem p"),
    answer: text(".stepcot-answer"),
    steps: [...document.querySelectorAll(".stepcot-text")].map((step) => step.textContent),
    earlier: text("#earlier .stepcot-earlier"),
    error: text(".stepcot-error"),
  };
  return { ...seen, uploaded: await corner(urls[0]), shown: await corner(urls[1]) };
}"""


@pytest.fixture(scope="module")
def app(tmp_path_factory, audit_run):
    started = App(tmp_path_factory.mktemp("kept"), LIMITS, [audit_run])
    yield started
    started.close()


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    folder = tmp_path_factory.mktemp("colours")
    return {colour: write_image(folder, colour) for colour in COLOURS}


@pytest.fixture(scope="module")
def window(browser, app):
    """Loading the page costs more than most tests, so they share one."""
    page = browser.new_context(reduced_motion="reduce").new_page()
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(app.url)
    yield page
    page.close()


@pytest.fixture
def page(window, app):
    app.model.free.set()
    window.context.set_offline(False)
    window.set_viewport_size({"width": 1280, "height": 900})
    settle(window)
    window.evaluate("stepcot.send('forget')")
    settle(window)
    return window


@pytest.fixture
def red(page, images):
    """The page, with the answer to a question about a red image."""
    answer(page, images["red"], "why")
    return page


def answer(page, image, question):
    upload(page, image)
    ask(page, question)
    expect(page.locator(ANSWER)).to_have_text(f"{image.stem} {question}")


def held(page, app, start):
    """Start a job, and return once the model hangs in it."""
    app.model.hold()
    start()
    expect(page.locator(STATUS).get_by_text("Stop")).to_be_visible()
    assert app.model.held.wait(60)


def release(page, app):
    """Let the model go on, and return when it has nothing left to do."""
    app.model.free.set()
    app.drain()
    page.evaluate("dispatchEvent(new Event('focus'))")
    settle(page)


def mark(page, text, word):
    (step := card(page, text)).get_by_role("button", name=word).click()
    expect(step).to_contain_text(f"marked {word.lower()}")


def test_the_result_goes_with_its_image_and_can_be_returned_to(red, images):
    upload(red, images["blue"])
    expect(red.locator("#cards")).to_contain_text("pick an example")
    expect(red.locator("#lens")).to_be_hidden()
    red.get_by_role("button", name="Line chart: ").click()
    expect(red.locator(".stepcot-recorded")).to_contain_text("Recorded example")
    expect(red.locator(".stepcot-verdict")).to_contain_text("true answer")
    red.get_by_label("Remove Image").click()
    expect(red.locator(f"{ANSWER}, .stepcot-step, #image img")).to_have_count(0)
    red.locator("#recent").get_by_text("red why").click()
    expect(red.locator(ANSWER)).to_have_text("red why")
    expect(red.locator("#question textarea")).to_have_value("why")
    red.locator("#question textarea").fill("how")
    expect(red.locator("#earlier")).to_contain_text("earlier question")


def test_stop_says_so_and_the_next_run_is_clean(red, app):
    held(red, app, lambda: ask(red, "first"))
    red.locator("#stop").click()
    for place in ("#cards", STATUS):
        expect(red.locator(place)).to_contain_text("Stopped.")
    ask(red, "second")
    expect(red.locator("#cards .stepcot-problem")).to_contain_text("second")
    release(red, app)
    expect(red.locator(ANSWER)).to_have_text("red second")
    expect(red.locator(f"{STATUS} .stepcot-message")).to_have_count(0)


def test_ask_ask_stop_leaves_one_stopped_job(red, app):
    held(red, app, lambda: ask(red, "first"))
    started = len(app.model.problems)
    ask(red, "second")
    red.locator("#stop").click()
    expect(red.locator("#cards")).to_contain_text("Stopped.")
    release(red, app)
    expect(red.locator("#cards .stepcot-problem")).to_contain_text("second")
    assert (red.locator(ANSWER).count(), len(app.model.problems)) == (0, started)


def test_a_trace_that_is_opened_during_a_job_stands(red, app, images, tmp_path):
    tab(red, "Save")
    saved = download(red, "Save as JSON", tmp_path)
    for start in (
        lambda: ask(red, "late"),
        lambda: card(red, "It is").get_by_text("Resample").click(),
    ):
        answer(red, images["blue"], "how")
        held(red, app, start)
        open_trace(red, saved)
        expect(red.locator(ANSWER)).to_have_text("red why")
        release(red, app)
        seen = red.evaluate(SEEN)
        assert (seen["answer"], seen["typed"], colour_of(seen["uploaded"])) == (
            "red why",
            "why",
            "red",
        )


def test_a_double_click_branches_once_and_a_mark_meanwhile_is_kept(red, app):
    started, step = len(app.model.problems), card(red, "2 + 3")
    step.locator("textarea").fill("It is a card.")
    held(red, app, step.get_by_text("Continue").dblclick)
    step.locator("textarea").press("Enter")
    mark(red, "It is red", "Wrong")
    expect(step.locator("textarea")).to_have_value("It is a card.")
    release(red, app)
    expect(red.locator("#cards")).to_contain_text("branched here")
    expect(red.locator("#cards .stepcot-step").first).to_contain_text("marked wrong")
    assert len(app.model.problems) == started + 1


def test_an_edited_operand_is_recomputed(red):
    step = card(red, "2 + 3")
    step.locator("textarea").fill("20 + 3 = 5")
    step.get_by_text("Continue").click()
    expect(red.locator("#cards .stepcot-computed")).to_contain_text([re.compile("^23$")])


def test_a_question_has_one_row_of_labels_with_its_latest_marks(red, images, tmp_path):
    mark(red, "It is", "Right")
    mark(red, "2 + 3", "Right")
    tab(red, "Save")
    saved = download(red, "Save as a page", tmp_path)
    assert [node["mark"] for node in Trace.load(saved).nodes if "mark" in node] == [True, True]
    answer(red, images["blue"], "how")
    answer(red, images["red"], "why")
    mark(red, "2 + 3", "Wrong")
    red.get_by_label("Remove Image").click()
    open_trace(red, saved)
    expect(card(red, "2 + 3")).to_contain_text("marked wrong")
    expect(red.locator("#recent")).to_contain_text("Steps of 1 question")
    (row,), _ = read_rows(download(red, "Save labels", tmp_path))
    assert (row.question, row.marks) == ("why", (True, False))


def test_the_vote_the_rollouts_and_the_true_answer_follow_the_state(red):
    verdict, voters = red.locator(".stepcot-verdict"), red.locator("#voters input[type=number]")

    def roll_out():
        tab(red, "Rollouts")
        red.locator("#truth textarea, #truth input").fill("42")
        red.locator("#roll").click()
        expect(red.locator("#rolled")).to_contain_text("42")

    roll_out()
    tab(red, "Vote")
    voters.fill("2")
    expect(verdict).to_contain_text("over 2 chains")
    expect(red.locator("#rolled table")).to_have_count(1)
    red.locator("#lens").get_by_label("majority vote").check()
    expect(verdict).to_contain_text("majority vote over 2 chains")
    roll_out()
    red.evaluate("stepcot.send('fill', {name: 'n', value: 12})")
    ask(red, "how")
    expect(verdict).to_contain_text("weighted vote over 12 chains")
    expect(red.locator("#truth textarea, #truth input")).to_have_value("")
    expect(red.locator("#rolled table, #rollout_plot .point")).to_have_count(0)
    tab(red, "Vote")
    expect(voters).to_have_value("12")
    voters.fill("3")
    expect(verdict).to_contain_text("over 3 chains")
    red.locator("#voters").get_by_label("Reset").click()
    expect(verdict).to_contain_text("over 12 chains")
    expect(voters).to_have_value("12")


def test_an_error_names_its_cause_and_goes_with_it(page, images, tmp_path):
    (tmp_path / "notes.png").write_text("not an image")
    (tmp_path / "big.json").write_bytes(bytes(2_000_001))
    error = page.locator(ERROR)
    ask(page, " ")
    expect(error).to_contain_text("There is no image")
    upload(page, tmp_path / "notes.png")
    expect(error).to_contain_text("not an image")
    upload(page, images["red"])
    expect(error).to_have_count(0)
    page.locator("#ask").click()
    expect(error).to_contain_text("question is empty")
    page.locator("#question textarea").fill("why")
    expect(error).to_have_count(0)
    for send in (upload, open_trace):
        send(page, tmp_path / "big.json")
        expect(error).to_contain_text("big.json is larger than the limit of 2 MB")
        page.locator(STATUS).get_by_text("Close").click()
        expect(error).to_have_count(0)


def test_work_survives_a_network_cut_a_reload_and_back(red, app, browser):
    held(red, app, lambda: card(red, "2 + 3").get_by_text("Resample").click())
    red.context.set_offline(True)
    card(red, "It is").get_by_text("Right").click()
    red.locator("#question textarea").fill("half typed")
    expect(red.locator("#link")).to_contain_text("out of reach")
    red.context.set_offline(False)
    expect(red.locator("#cards")).to_contain_text("marked right")
    red.goto("about:blank")
    app.model.free.set()
    for come_back in (red.go_back, red.reload):
        come_back()
        expect(red.locator("#cards")).to_contain_text("branched here")
        expect(red.locator("#cards")).to_contain_text("marked right")
        expect(red.locator("#question textarea")).to_have_value("half typed")
        assert colour_of(red.evaluate(SEEN)["uploaded"]) == "red"
    (stranger := browser.new_page()).goto(app.url)
    settle(stranger)
    expect(stranger.locator("#image img, #recent button, .stepcot-step")).to_have_count(0)
    stranger.close()


def test_an_open_page_goes_on_after_a_restart(red, app, tmp_path):
    mark(red, "It is", "Right")
    tab(red, "Save")
    app.close()
    try:
        card(red, "2 + 3").get_by_text("Wrong").click()
        expect(red.locator("#link")).to_contain_text("out of reach")
    finally:
        app.start(app.blocks.server_port)
    expect(red.locator("#cards .stepcot-step").nth(1)).to_contain_text("marked wrong")
    (row,), _ = read_rows(download(red, "Download the labels", tmp_path))
    assert (row.marks, colour_of(row.problem().image.getpixel((0, 0)))) == ((True, False), "red")


def test_choices_reach_the_model_and_heic_and_tiff_are_shown(page, tmp_path):
    for colour, suffix in (("blue", "tiff"), ("green", "heic")):
        upload(page, write_image(tmp_path, colour, suffix))
        settle(page)
        assert colour_of(page.evaluate(SEEN)["uploaded"]) == colour
    unfold(page, "Settings", "#choices")
    page.locator("#choices textarea").fill("this | that")
    ask(page, "which")
    expect(page.locator("#cards .stepcot-problem")).to_contain_text("Choices: this | that")
    expect(page.locator("#cards .stepcot-text").last).to_have_text("green which that")


def test_on_a_phone_ask_brings_progress_and_cards_into_view(page, app, images):
    page.set_viewport_size({"width": 390, "height": 750})
    upload(page, images["red"])
    held(page, app, lambda: ask(page, "why"))
    expect(page.locator("#cards .stepcot-message")).to_be_in_viewport(ratio=1)
    expect(page.locator("#cards .stepcot-step").first).to_be_in_viewport(ratio=1)
    release(page, app)
    expect(page.locator(ANSWER)).to_be_in_viewport(ratio=1)
    page.wait_for_function("document.documentElement.scrollWidth <= 390")


def test_a_run_s_failure_is_opened_labelled_and_branched(page, tmp_path):
    rows = page.locator("#rows .stepcot-list button")
    expect(rows).to_have_count(7)
    page.get_by_label("wrong answers").check()
    page.locator("#search input, #search textarea").fill("NEW")
    expect(rows).to_have_count(1)
    rows.click()
    expect(page.locator(".stepcot-verdict")).to_contain_text("the true answer is “31”")
    expect(page.locator("#cards")).to_contain_text("Row a of the run")
    mark(page, "Peru is 21", "Wrong")
    (step := card(page, "22")).locator("textarea").fill("31")
    step.get_by_text("Use this answer").click()
    expect(page.locator(".stepcot-verdict")).to_contain_text("It matches the true answer")
    assert json.loads(download(page, "Save labels", tmp_path).read_text())["labels"] == [
        None,
        False,
    ]


def test_a_download_s_progress_is_shown_with_or_without_a_job(red, app, monkeypatch):
    def fetch(*_, tqdm_class=None, **__):
        if not tqdm_class:
            raise OSError("Not on disk.")
        network, disk = (tqdm_class(total=513e6, unit="B", disable=True) for _ in range(2))
        tqdm_class(total=9, disable=True).update(8)  # Of the files.
        network.update(40e6), disk.update(30e6)
        red.evaluate("dispatchEvent(new Event('focus'))")
        expect(red.locator("#fetching")).to_contain_text("Downloading Tiny: 40 of 513 MB")
        network.update(60e6)
        expect(red.locator("#fetching")).to_contain_text("100 of 513 MB")
        held(red, app, lambda: ask(red, "how"))
        expect(red.locator(STATUS)).to_contain_text("100 of 513 MB")
        return "."

    monkeypatch.setattr(checkpoint, "snapshot_download", fetch)
    checkpoint.download("some/Tiny")
    release(red, app)
    expect(red.get_by_text("Downloading")).to_have_count(0)


def test_pasted_text_stays_text_and_the_saved_page_opens_offline(red, browser, tmp_path):
    odd = "So <img src=x> {{1+1}} ${1+1}."
    check(red, f"1. {odd}\nThe answer is 7")
    expect(red.locator("#cards .stepcot-text").first).to_have_text(odd)
    (step := card(red, "So")).locator("textarea").fill(" ")
    step.get_by_text("Continue").click()
    expect(red.locator(ERROR)).to_contain_text("A step is empty")
    tab(red, "Save")
    saved, plain = (download(red, f"Save as {kind}", tmp_path) for kind in ("a page", "JSON"))
    assert Trace.load(plain).nodes == Trace.load(saved).nodes
    (offline := browser.new_page(offline=True)).goto(saved.as_uri())
    expect(offline.locator(".stepcot-text").first).to_have_text(odd)
    assert offline.locator(".stepcot-problem img").evaluate("image => image.naturalWidth") == 60
    offline.close()
    plain.write_text(json.dumps(json.loads(plain.read_text()) | {"version": 9}))
    open_trace(red, plain)
    expect(red.locator(ERROR)).to_contain_text("format version 9")
    expect(red.locator(ANSWER)).to_have_text("7")


def test_a_search_says_what_it_pruned_and_is_drawn_as_a_tree(page, images):
    unfold(page, "Settings", "#strategy")
    page.get_by_label("prune by first step").check()
    answer(page, images["red"], "vary")
    expect(page.locator(".stepcot-verdict")).to_contain_text("pruned")
    tab(page, "Tree")
    expect(page.locator(".stepcot-pruned").first).to_have_css("border-top-style", "dashed")


def test_a_drawn_box_is_the_one_that_is_hidden(red, monkeypatch):
    monkeypatch.setattr(Pipeline, "mask", lambda *given: Measurement([], json.dumps(given[-1])))
    tab(red, "Mask")
    size = (pad := red.locator("[data-regions]")).bounding_box()
    start, end = ({"x": size["width"] * at, "y": size["height"] * at} for at in (0.25, 0.75))
    pad.drag_to(pad, source_position=start, target_position=end)
    red.get_by_text("Hide what is boxed").click()
    (box,) = json.loads(red.locator("#masked p").inner_text().partition(". ")[2])
    assert box == pytest.approx([0.25, 0.25, 0.75, 0.75], abs=0.03)


def test_one_click_boxes_what_a_tool_found(page, monkeypatch):
    monkeypatch.setattr(Pipeline, "mask", lambda *given: Measurement([], json.dumps(given[-1])))
    page.get_by_role("button", name="Balls: How many").click()
    tab(page, "Mask")
    page.get_by_role("button", name="find").click()
    expect(page.locator("[data-regions] i")).to_have_count(7)
    page.get_by_text("Hide what is boxed").click()
    hidden = json.loads(page.locator("#masked p").inner_text().partition(". ")[2])
    node = next(one for one in recorded()["5-balls"].nodes if one.get("tool") == "find")
    assert np.array(hidden) == pytest.approx(np.array(node["evidence"]["find"]), abs=0.01)


def test_similarity_is_plotted_beside_an_imported_chain(red, tmp_path, monkeypatch):
    def embed(texts):
        return np.array([[1.0, 0.0] if "red" in text else [0.0, 1.0] for text in texts])

    monkeypatch.setattr("stepcot.analysis.similarity.embed_sentences", embed)
    text = "".join(f"{n}. Row {n} costs ${n}.\n" for n in range(1, 41))
    (tmp_path / "long.txt").write_text(text, "utf-16")
    tab(red, "Similarity")
    red.get_by_text("Compare with other chains").click()
    red.locator("#imports input[type=file]").set_input_files(tmp_path / "long.txt")
    expect(red.locator("#imports")).to_contain_text("long")
    red.locator("#reference textarea").fill("It is red.")
    red.locator("#names textarea").fill("my model")
    red.locator("#compare").click()
    expect(red.locator("#compared tr", has_text="It is red").first).to_contain_text("100.0")
    expect(red.locator("#similarity_plot .legend")).to_contain_text("my model (n=1)")
    red.set_viewport_size({"width": 375, "height": 700})
    red.wait_for_function("document.documentElement.scrollWidth <= 375")


def test_the_results_tab_draws_an_uploaded_run(page):
    tab(page, "Results")
    expect(page.locator("#panels")).to_contain_text("tabmwp (n=100)")
    page.get_by_label("Sources of reward compared").check()
    expect(page.locator("#panels .legend").first).to_contain_text("peer-review")
    choose(page, "#add_run", *(ASSETS / "results" / "coco").iterdir())
    expect(page.locator("#panels .gtitle")).to_have_text([re.compile(r"coco.*yours.*n=100")])
    choose(page, "#add_run", *(ASSETS / "results" / "nlvr").iterdir())
    expect(page.locator("#panels .gtitle")).to_have_count(2)
    page.reload()
    tab(page, "Results")
    expect(page.locator("#panels .gtitle")).to_have_count(2)
    for plot in page.locator("#panels .js-plotly-plot").all():
        assert plot.evaluate("p => p.querySelector('svg').clientWidth <= p.clientWidth + 1")
    tab(page, "Explore")


def test_a_second_tab_leaves_the_first_one_s_job_and_image_alone(red, app, tmp_path):
    held(red, app, lambda: ask(red, "how"))
    (second := red.context.new_page()).goto(app.url)
    second.get_by_role("button", name="Balls: How many").click()
    expect(second.locator(ANSWER)).to_have_text("4")
    release(red, app)
    assert colour_of(red.evaluate(SEEN)["uploaded"]) == "red"
    tab(red, "Save")
    assert Trace.load(download(red, "Save as JSON", tmp_path)).answer == "red how"
    expect(red.locator("#recent")).to_contain_text("red balls")
    second.close()


def test_a_reload_keeps_an_unsent_edit(red):
    card(red, "2 + 3").locator("textarea").fill("half typed")
    red.reload()
    expect(red.locator("#cards .stepcot-step[open] textarea")).to_have_value("half typed")


def test_on_a_random_walk_the_result_belongs_to_the_question_shown(red, app, images, tmp_path):
    page, rng, answers = red, random.Random(5), set()
    tab(page, "Save")
    saved = download(page, "Save as JSON", tmp_path)

    def press(selector):
        """Without waiting for the page to be ready for it, as an impatient person would."""
        script = "(all, at) => all[Math.floor(at * all.length)]?.click()"
        page.locator(selector).evaluate_all(script, rng.random())

    def word():
        return rng.choice(["why", "how", "when", "who"])

    moves = [
        lambda: upload(page, images[rng.choice(list(images))]),
        lambda: page.locator("#question textarea").fill(word()),
        *[lambda: (page.locator("#question textarea").fill(word()), press("#ask"))] * 3,
        lambda: press("#stop"),
        lambda: press("#image [data-send=remove], #recent [data-send=recall]"),
        lambda: press("[data-act=resample]"),
        lambda: press("[data-mark]"),
        lambda: open_trace(page, saved),
        app.model.hold,
        *[lambda: release(page, app)] * 2,
    ]
    for _ in range(70):
        rng.choice(moves)()
        if calm := rng.random() < 0.6:
            settle(page, "idle", "working")
        seen = page.evaluate(SEEN)
        assert "There is no image" in (seen["error"] or "There is no image")
        if seen["named"] is None:
            assert not seen["answer"] and not seen["steps"]
            continue
        colour = colour_of(seen["shown"])
        assert colour == colour_of(seen["uploaded"])
        assert seen["answer"] in (None, f"{colour} {seen['named']}")
        assert not [c for c in COLOURS if c != colour and c in " ".join(seen["steps"])]
        assert not calm or bool(seen["earlier"]) == (seen["typed"] != seen["named"])
        answers.add(seen["answer"])
    assert len(answers) > 3
