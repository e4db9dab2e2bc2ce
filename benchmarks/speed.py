"""Time stepcot beside its peers, on the same model, tiles and numbers of tokens.

Run `python benchmarks/speed.py [--llama-cpp CHECKOUT] [--generate]` on idle cores. Each image gets
two generated two-step questions. stepcot goes first, with everything on. transformers' `generate`
then samples as many chains, each of their mean length, in float32, and llama.cpp decodes as many.
The peers read and score nothing, so the seconds of stepcot's OCR are also given by themselves.
Each engine and N has a process of its own, so that its peak memory is its own.
"""

import argparse
import itertools
import json
import multiprocessing
import platform
import resource
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import fmean
from typing import Any

from llama_cpp_peer import Peer
from PIL import Image

import stepcot
from stepcot.core.settings import MODEL, Sampling
from stepcot.reasoner import pipeline_of
from stepcot.runs import Row
from stepcot.train.tasks.catalogue import TWO_STEP, make_task

TURNS = ("new image", "second question")


def work(images: int, each: int = 2) -> Iterator[tuple[Image.Image, str]]:
    tasks = (make_task("tune", index) for index in itertools.count())
    asked = ((t, [q for q in t.questions(60) if q.type in TWO_STEP][:each]) for t in tasks)
    for task, questions in itertools.islice((p for p in asked if len(p[1]) == each), images):
        yield from ((task.image, question.text) for question in questions)


def peak_gb() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def load(options: argparse.Namespace) -> "stepcot.Reasoner":
    return stepcot.Reasoner(options.model, tiles=options.tiles, device="cpu")


def time_stepcot(options: argparse.Namespace, n: int) -> tuple[list[Row], float]:
    reasoner = load(options)
    reasoner.solve(make_task("train", 0).image, "What is this?", n=1)
    rows, ocr = [], pipeline_of(reasoner).policy.toolbox.specialists.ocr
    for image, question in work(options.images):
        started = time.perf_counter()
        ocr.read(image)
        row = {"ocr": time.perf_counter() - started}
        events = [(time.perf_counter() - started, e) for e in reasoner.stream(image, question, n)]
        row |= {"first_step": events[0][0], "total": events[-1][0]}
        first, last = (events[i][1].trace.to_dict()["usage"]["generated_tokens"] for i in (0, -1))
        rows.append(row | {"first_step_tokens": round(first / n), "chain_tokens": round(last / n)})
    return rows, peak_gb()


def time_generate(options: argparse.Namespace, n: int, ours: list[Row]) -> tuple[list[Row], float]:
    import torch
    from peft import PeftModel
    from transformers import AutoModelForImageTextToText, AutoProcessor

    from stepcot.models.adapter import find_adapter
    from stepcot.models.tuned.tiles import tile_grid

    processor = AutoProcessor.from_pretrained(options.model)
    model = AutoModelForImageTextToText.from_pretrained(options.model, dtype=torch.float32)
    if adapter := find_adapter("auto", options.model):
        model = PeftModel.from_pretrained(model, adapter.folder).merge_and_unload()

    def sample(image: Image.Image, question: str, chains: int, tokens: int) -> list[float]:
        """The time at which each token was done."""
        started, times = time.perf_counter(), []

        def clock(ids: torch.Tensor, scores: object, **_: object) -> torch.Tensor:
            times.append(time.perf_counter() - started)
            return torch.zeros(len(ids), dtype=torch.bool)

        rows, columns = tile_grid(*image.size, options.tiles)
        turn = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": question}]}
        inputs = processor(
            text=processor.apply_chat_template([turn], add_generation_prompt=True),
            images=[image.resize((512 * columns, 512 * rows)) if rows else image],
            size={"longest_edge": 512 * max(rows, columns, 1)},
            do_image_splitting=bool(rows),
            return_tensors="pt",
        )
        model.generate(
            **inputs,
            do_sample=True,
            temperature=Sampling.temperature,
            top_k=0,
            num_return_sequences=chains,
            min_new_tokens=tokens,
            max_new_tokens=tokens,
            stopping_criteria=[clock],
        )
        return times

    sample(make_task("train", 0).image, "What is this?", 1, 4)
    rows = []
    for (image, question), own in zip(work(options.images), ours, strict=True):
        times = sample(image, question, n, own["chain_tokens"])
        first = times[own["first_step_tokens"] - 1]
        rows.append(own | {"ocr": 0, "first_step": first, "total": times[-1]})
    return rows, peak_gb()


def soak(options: argparse.Namespace) -> Row:
    """Resident memory, on Linux, over many questions: five to an image."""
    reasoner, resident = load(options), {}
    for done, (image, question) in enumerate(work(-(-options.soak // 5), 5), 1):
        reasoner.solve(image, question)
        if done % 20 == 0:
            pages = int(Path("/proc/self/statm").read_text().split()[1])
            resident[done] = round(pages * resource.getpagesize() / 1e9, 3)
    return {"resident_gb_by_question": resident, "peak_gb": round(peak_gb(), 3)}


def alone(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def summarise(engine: str, n: int, rows: list[Row], peak: float | None = None) -> Row:
    turns = {
        turn: {key: round(fmean(row[key] for row in rows[index::2]), 2) for key in rows[0]}
        for index, turn in enumerate(TURNS)
    }
    cells = (f"{t}: {own['first_step']:.2f} s, {own['total']:.2f} s" for t, own in turns.items())
    print(
        f"{engine:<9}N={n:<4}", *cells, f"{peak:.1f} GB" if peak else "", sep="   ", file=sys.stderr
    )
    lengths = [row["chain_tokens"] for row in rows]
    return {
        "engine": engine,
        "n": n,
        **turns,
        "peak_gb": peak and round(peak, 2),
        "chain_tokens": lengths,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=MODEL, help="a SmolVLM (%(default)s)")
    parser.add_argument("--tiles", type=int, default=1)
    parser.add_argument("--n", type=int, nargs="+", default=[1, 8])
    parser.add_argument("--images", type=int, default=3)
    parser.add_argument("--soak", type=int, metavar="K", help="instead, memory over K questions")
    parser.add_argument("--llama-cpp", type=Path, metavar="CHECKOUT", help="see llama_cpp_peer.py")
    parser.add_argument("--generate", action="store_true", help="race transformers too")
    options = parser.parse_args()
    if options.llama_cpp and options.tiles != 1:
        parser.error("llama.cpp is raced at one tile.")
    result: Row = {"model": options.model, "tiles": options.tiles, "machine": platform.machine()}
    if options.soak:
        result |= alone(soak, options)
    else:
        print("Seconds to the first step, then in all; and peak memory.", file=sys.stderr)
        result |= {"images": options.images, "rows": []}
        peer = options.llama_cpp and Peer(options.llama_cpp, options.model)
        for n in options.n:
            ours, peak = alone(time_stepcot, options, n)
            result["rows"].append(summarise("stepcot", n, ours, peak))
            if peer:
                theirs, setting = peer.time(n, ours)
                result["rows"].append(summarise("llama.cpp", n, theirs) | {"setting": setting})
            if options.generate:
                theirs, peak = alone(time_generate, options, n, ours)
                result["rows"].append(summarise("generate", n, theirs, peak))
    print(json.dumps(result, indent=1))


if __name__ == "__main__":
    main()
