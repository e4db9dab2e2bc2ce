"""Time each search strategy on one question at a time, with the image already read.

Run `python benchmarks/search.py DATA`. It takes the first question of each of the first images.
"""

import json
import sys
from pathlib import Path
from statistics import fmean

import torch

from stepcot import Reasoner
from stepcot.core.settings import FAST_MODEL
from stepcot.data.rows import by_image, read_rows
from stepcot.reasoner import pipeline_of

QUESTIONS = 12
SEARCHES = (("sample", 16), ("adaptive", 16), ("sample", 8), ("beam", 8), ("first-step", 16))


def main() -> None:
    reasoner, usage = Reasoner(FAST_MODEL), {search: [] for search in SEARCHES}
    pipeline_of(reasoner).use_disk_cache()
    for item, *_ in by_image(read_rows(Path(sys.argv[1]))[0])[:QUESTIONS]:
        reasoner.score(item.image, item.question, ["Answer: 0"])
        for strategy, n in SEARCHES:
            trace = reasoner.solve(item.image, item.question, n, strategy=strategy)
            usage[strategy, n].append(trace.usage)
    means = {
        f"{strategy}-{n}": {key: round(fmean(row[key] for row in rows), 2) for key in rows[0]}
        for (strategy, n), rows in usage.items()
    }
    print(json.dumps({"questions": QUESTIONS, "threads": torch.get_num_threads()} | means))


if __name__ == "__main__":
    main()
