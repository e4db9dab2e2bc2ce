"""Time each search strategy on one question at a time, with the image already read.

Run `python benchmarks/search.py DATA`. It takes the first question of each of the first images.
"""

import itertools
import json
import sys
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import torch
from problems import problems

from stepcot import Reasoner
from stepcot.core.settings import FAST_MODEL
from stepcot.reasoner import pipeline_of

QUESTIONS = 12
SEARCHES = (("sample", 16), ("adaptive", 16), ("sample", 8), ("beam", 8), ("first-step", 16))


def main() -> None:
    reasoner, usage = Reasoner(FAST_MODEL), defaultdict(list)
    pipeline_of(reasoner).use_disk_cache()
    for problem in itertools.islice(problems(Path(sys.argv[1])), QUESTIONS):
        reasoner.score(problem.image, problem.question, ["Answer: 0"])
        for strategy, n in SEARCHES:
            trace = reasoner.solve(problem.image, problem.question, n, strategy=strategy)
            usage[strategy, n].append(trace.usage)
    means = {
        f"{strategy}-{n}": {key: round(fmean(row[key] for row in rows), 2) for key in rows[0]}
        for (strategy, n), rows in usage.items()
    }
    print(json.dumps({"questions": QUESTIONS, "threads": torch.get_num_threads()} | means))


if __name__ == "__main__":
    main()
