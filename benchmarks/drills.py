"""Training rows for the kinds of table whose plans one pass of step tuning leaves unlearned.

Run `python benchmarks/drills.py FOLDER > FOLDER.jsonl`. The images, of the `train` split, go into
FOLDER.
"""

import itertools
import json
import random
import sys
from collections import Counter
from pathlib import Path

from stepcot.core.files import replacing
from stepcot.data.facts import Grid
from stepcot.data.tasks import make_task

# For each form of table: its images, and the questions for each.
FORMS = {"stem": (32, 6), "two-way": (18, 4), "function": (20, 2), "schedule": (8, 4)}
FORMS |= {"table": (40, 6), "prices": (8, 5)}
PLANS = ("change", "sum of a list", "extreme's label", "mode of a list", "difference")


def main() -> None:
    folder, wanted = Path(sys.argv[1]), Counter({form: n for form, (n, _) in FORMS.items()})
    turns = [index for index in range(12) if make_task("train", index).family == "table"]
    for task in (make_task("train", i) for i in itertools.count() if i % 12 in turns):
        form = task.facts.form if isinstance(task.facts, Grid) else ""
        if wanted[form]:
            wanted[form] -= 1
            asked = [one for one in task.questions(24, "drills") if not one.slips]
            if form == "table":
                asked = [one for one in asked if one.type in PLANS]
                random.Random(task.id).shuffle(asked)
            with replacing(folder / f"{task.id}.png") as partial:
                task.image.save(partial, "png")
            for number, one in enumerate(asked[: FORMS[form][1]]):
                row = {"id": f"{task.id}-{number}", "image": f"{folder.name}/{task.id}.png"}
                row |= {"question": one.text, "answer": one.answer, "type": f"{form}: {one.type}"}
                steps = [step.line for step in one.chain]
                print(json.dumps(row | {"choices": list(one.choices), "steps": steps}))
        if not wanted.total():
            return


if __name__ == "__main__":
    main()
