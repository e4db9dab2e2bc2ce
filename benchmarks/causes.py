"""How often an audit names the same cause of a wrong answer as a reader of the reply and its chart.

Run `python benchmarks/causes.py REPLIES RUN`, where REPLIES is the `items.jsonl` of four models'
replies to ChartQA. `causes.json` has model-labelled causes for 60 wrong replies of the test part,
drawn at random, and written without sight of the audit's. The label "right" is for a sound reply
whose answer the source has garbled, or whose true answer is wrong.
"""

import json
import sys
from collections import Counter
from pathlib import Path

from sets import read, write

from stepcot.assembly import verifying
from stepcot.core.intervals import share
from stepcot.evaluate.audit import audit
from stepcot.runs import PREDICTIONS, Row, Run


def measure(replies: Path, out: Path) -> Row:
    labels = json.loads(Path(__file__).with_suffix(".json").read_text("utf-8"))
    write(file := out / "replies.jsonl", [row for row in read(replies) if row["id"] in labels])
    audit({"": file}, out / "run", lambda: verifying(None, "cpu"), 0.05)
    rows = Run(out / "run").rows(PREDICTIONS)
    pairs = [(row.get("cause", "right"), labels[row["id"]], row["image"]) for row in rows]
    named = [pair for pair in pairs if pair[0] != "unknown"]
    agreed = share([found == label for found, label, _ in named], [pair[2] for pair in named])
    counts = Counter(f"{found}, labelled {label}" for found, label, _ in pairs)
    return {"rows": len(rows), "agreement": agreed, "counts": dict(sorted(counts.items()))}


if __name__ == "__main__":
    print(json.dumps(measure(*map(Path, sys.argv[1:3])), indent=1))
