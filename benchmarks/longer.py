"""Whether thinking longer pays, on the questions whose answer is in doubt.

Run `python benchmarks/longer.py SETS RUN...`, on the least sure answers of each tuning run.
"""

import json
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from calibration import answered
from gains import gain
from sets import read

from stepcot import Reasoner, Trace
from stepcot.core.problem import pose
from stepcot.reasoner import pipeline_of
from stepcot.runs import SUMMARY, Row, Run
from stepcot.text.answers import vote_keys
from stepcot.text.grading import is_right
from stepcot.trace import outcome_of

DOUBTED, CHAINS = 10, 24


def tries(reasoner: Reasoner, image: str, trace: Trace) -> Iterator[tuple[str, str | None]]:
    """The untuned model at its full resolution wins if any chain gave its answer."""
    yield "more chains", reasoner.solve(image, trace.question, CHAINS).answer
    (reply,) = pipeline_of(reasoner).policy.untuned.native([pose(image, trace.question)])
    given = [one["answer"] for one in trace.tally]
    keys = vote_keys([*given, reply.answer])
    yield "native", next((a for a in given if keys[a] == keys.get(reply.answer)), trace.answer)


def main(sets: Path, folders: list[Path]) -> Row:
    reasoner, changes, seconds = Reasoner(), defaultdict(list), defaultdict(list)
    for folder in folders:
        name = Run(folder).read(SUMMARY)["data"]
        files = {row["id"]: row["image"] for row in read(sets / name)}
        doubted = sorted(answered([folder]), key=lambda pair: pair[1].confidence or 0)[:DOUBTED]
        for row, trace in doubted:
            own, started = outcome_of(trace), time.process_time()
            for way, answer in tries(reasoner, files[row["id"]], trace):
                right = is_right(answer, own.truth, own.choices, own.tolerance)
                changes[way].append((row["image"], right - row["right"]["default"]))
                seconds[way].append(time.process_time() - started)
                started = time.process_time()
    return {way: gain(changes[way]) | {"seconds": round(fmean(seconds[way]))} for way in changes}


if __name__ == "__main__":
    sets, *runs = map(Path, sys.argv[1:])
    print(json.dumps(main(sets, runs), indent=1))
