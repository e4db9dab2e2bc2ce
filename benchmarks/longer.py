"""Whether thinking longer pays, on the questions whose answer is in doubt.

Run `python benchmarks/longer.py SETS RUN...`, on the least sure answers of each tuning run.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from calibration import answered
from gains import changes, gain
from sets import read

from stepcot import Reasoner
from stepcot.core.problem import pose
from stepcot.core.settings import Sampling
from stepcot.reasoner import pipeline_of
from stepcot.runs import SUMMARY, Row, Run
from stepcot.text.answers import vote_keys
from stepcot.text.grading import is_right
from stepcot.trace import outcome_of

DOUBTED, CHAINS = 12, 24


def tries(reasoner: Reasoner, image: str, question: str) -> dict[str, str | None]:
    """The untuned model at its full resolution wins if any chain gave its answer."""
    longer = reasoner.solve(image, question, CHAINS)
    usual = longer.revote(Sampling.n)
    (reply,) = pipeline_of(reasoner).policy.untuned.native([pose(image, question)])
    given = [one["answer"] for one in usual.tally]
    keys = vote_keys([*given, reply.answer])
    native = next((one for one in given if keys[one] == keys.get(reply.answer)), usual.answer)
    return {"usual": usual.answer, "more chains": longer.answer, "native": native}


def marked(sets: Path, folders: list[Path]) -> Iterator[Row]:
    pipeline_of(reasoner := Reasoner()).use_disk_cache()
    for folder in folders:
        files = {row["id"]: row["image"] for row in read(sets / Run(folder).read(SUMMARY)["data"])}
        doubted = sorted(answered([folder]), key=lambda pair: pair[1].confidence or 0)[:DOUBTED]
        for row, trace in doubted:
            own, answers = outcome_of(trace), tries(reasoner, files[row["id"]], trace.question)
            right = {k: is_right(a, own.truth, (), own.tolerance) for k, a in answers.items()}
            yield {"image": row["image"], "right": right}


def gains(rows: list[Row]) -> Row:
    return {way: gain(changes(rows, way, "usual")) for way in ("more chains", "native")}


if __name__ == "__main__":
    sets, *runs = map(Path, sys.argv[1:])
    print(json.dumps(gains([*marked(sets, runs)]), indent=1))
