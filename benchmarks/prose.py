"""How the verifier does on what is not a chart: tables, receipts and photos.

Run `python benchmarks/prose.py SETS PART [SCORER]`, on the folder that `sets.py` wrote. PART is
`tune` or `test`. A text counts for the correctness of its weakest claim.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

from twins import read, twins

from stepcot import Reasoner
from stepcot.assembly import verifying
from stepcot.core.intervals import estimate
from stepcot.core.problem import pose
from stepcot.core.tree import Chain
from stepcot.reasoner import pipeline_of
from stepcot.runs import Row
from stepcot.text.prose import read_chain
from stepcot.trace import chain_of

_ROWS = 24  # Of each kind.


def weakest(chain: Chain) -> float:
    return min((n.score.correctness for n in chain.nodes if not n.score.remark), default=1)


def measure(sets: Path, part: str, scorer: str = "") -> Row:
    auditor = pipeline_of(Reasoner(scorer=scorer)).auditor if scorer else verifying(None, None)
    auditor.use_disk_cache()
    marks: dict[str, list[tuple[str, float]]] = defaultdict(list)

    def scored(row: Row, question: str, text: str) -> Chain:
        return chain_of(auditor.audit(pose(row["image"], question), read_chain(text)))

    for kind, one in twins(sets, part, _ROWS):
        true, false = (scored(one.row, one.question, text) for text in (one.true, one.false))
        found = {
            "ranked": weakest(true) > weakest(false),
            "false flagged": false.first_wrong is not None,
            "true flagged": true.first_wrong is not None,
        }
        for name, holds in found.items():
            marks[f"{kind}: {name}"].append((one.row["image"], float(holds)))
    for row in read(sets / f"tabmwp-{part}.jsonl"):
        flagged = scored(row, row["question"], row["solution"]).first_wrong is not None
        marks["TabMWP's solutions: flagged"].append((row["image"], float(flagged)))
    columns = {name: tuple(zip(*own, strict=True)) for name, own in marks.items()}
    return {name: estimate(held, ids) | {"n": len(ids)} for name, (ids, held) in columns.items()}


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1]), *sys.argv[2:]), indent=1))
