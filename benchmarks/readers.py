"""Race math-verify and Pint against stepcot's own grading, on the cases of the tests.

Run `python benchmarks/readers.py`, with `math-verify` and `pint` installed. Each library is given
only the pairs of its own field: those with a formula, or those that are a number and a unit.
"""

import functools
import json
import re
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from stepcot.runs import Row
from stepcot.text.grading import is_right

SAMPLES = Path(__file__).parents[1] / "tests" / "samples"


def pairs() -> Iterator[tuple[str, str, bool]]:
    for file in sorted(SAMPLES.glob("reading-*.jsonl")):
        for case in map(json.loads, file.read_text("utf-8").splitlines()):
            if case.get("choices") or case.get("tolerance"):
                continue
            if "same_key" in case:
                yield case["a"], case["b"], case["same_key"]
            elif "given" in case:
                yield case["given"], case["truth"], case["right"]
            elif case.get("key"):
                yield case["text"], case["key"], True


def by_math_verify(given: str, truth: str) -> bool:
    from math_verify import parse, verify

    return any(
        verify(parse(form.format(truth)), parse(other.format(given)))
        for form in ("{}", "${}$")
        for other in ("{}", "${}$")
    )


@functools.cache
def registry() -> Callable[[str], object]:
    import pint

    return pint.UnitRegistry().Quantity


def by_pint(given: str, truth: str) -> bool:
    try:
        return bool(registry()(given) == registry()(truth))
    except Exception:  # It raises errors of many kinds on words.
        return False


def race(same: Callable[[str, str], bool], field: str) -> Row:
    own = [pair for pair in pairs() if any(re.search(field, text) for text in pair[:2])]
    started = time.perf_counter()
    same("1 m", "1 m")
    return {
        "start, s": round(time.perf_counter() - started, 2),
        "n": len(own),
        "library": sum(same(given, truth) == wanted for given, truth, wanted in own),
        "stepcot": sum(is_right(given, [truth]) == wanted for given, truth, wanted in own),
    }


if __name__ == "__main__":
    found = {
        "math-verify": race(by_math_verify, r"[\\^√π]|\d ?/ ?\d"),
        "pint": race(by_pint, r"^-?[\d.,]+ ?[a-zA-Z°%][a-zA-Z/^2 ]{0,12}$"),
    }
    print(json.dumps(found, indent=1))
