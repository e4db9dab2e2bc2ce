"""The verifier on the test parts of the two real sets, as `stepcot eval` and `audit` report it.

Run `python benchmarks/verifier/measure.py DATA OUT [CHECKOUT]`, with scikit-learn installed. With
another CHECKOUT of stepcot, both audit the same replies from an empty cache, and are timed. The
figures go to `benchmarks/results/verifier.json`.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fit import logistic
from material import rows_of, steps_of, table_of

from stepcot.core.agreement import auroc
from stepcot.core.intervals import resampled
from stepcot.runs import SUMMARY, Row, Run
from stepcot.text.words import content, values

ROOT = Path(__file__).parents[2]
TIMED = 24  # Images.


def run(checkout: Path, words: list[str], rows: list[Row], out: Path, **environment: str) -> Row:
    file = out.with_suffix(".jsonl")
    file.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    command = [sys.executable, "-m", "stepcot", *words, str(file), "--out", str(out)]
    subprocess.run(command, cwd=checkout, env=os.environ | environment, check=True)
    return Run(out).read(SUMMARY)


def overlap(data: Path, part: str) -> list[tuple[str, list[float], bool]]:
    """For the baseline: how many of each sentence's words and numbers the OCR found."""
    found = []
    for row in rows_of(data, "chart-captions", part):
        text = " ".join(table_of(row["image"]).lines)
        for step, label in zip(steps_of(row), row["labels"], strict=True):
            counts = []
            for parts in (content, values):
                own, printed = set(parts(step.text)), set(parts(text))
                counts += [
                    len(own & printed),
                    len(own - printed),
                    len(own & printed) / (len(own) or 1),
                ]
            found.append((row["image"], counts, label))
    return found


def baseline(data: Path) -> Row:
    _, counts, labels = zip(*overlap(data, "tune"), strict=True)
    model = logistic().fit(counts, labels)
    images, counts, labels = zip(*overlap(data, "test"), strict=True)
    return resampled(auroc, images, model.predict_proba(counts)[:, 1].tolist(), labels)


def speed(replies: list[Row], other: Path) -> Row:
    """Seconds are those of the whole command."""
    images = list(dict.fromkeys(row["image"] for row in replies))[:TIMED]
    rows = [row for row in replies if row["image"] in images]
    found: Row = {"replies": len(rows), "images": len(images)}
    for name, checkout in (("this", ROOT), ("other", other)):
        with tempfile.TemporaryDirectory() as folder:
            started = time.perf_counter()
            run(checkout, ["audit"], rows, Path(folder, "run"), STEPCOT_CACHE=f"{folder}/cache")
            found[name] = round(time.perf_counter() - started, 1)
    return found


def main(data: Path, out: Path, other: Path | None = None) -> None:
    out.mkdir(parents=True, exist_ok=True)
    captions, replies = (rows_of(data, n, "test") for n in ("chart-captions", "chartqa-replies"))
    steps = run(ROOT, ["eval"], captions, out / "captions")
    chains = run(ROOT, ["audit", "--tolerance", "0.05"], replies, out / "replies")
    found = {
        "scorer": Run(out / "replies").header["settings"]["scorer"],
        "captions": steps["measures"] | steps["errors"] | {"word overlap": baseline(data)},
        "replies": chains["measures"] | chains["votes"],
    }
    found |= {"speed": speed(replies, other)} if other else {}
    (ROOT / "benchmarks/results/verifier.json").write_text(json.dumps(found, indent=1) + "\n")


if __name__ == "__main__":
    main(*(Path(word).resolve() for word in sys.argv[1:]))
