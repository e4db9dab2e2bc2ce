"""Generated tasks, written as an ordinary data set."""

import json
from pathlib import Path

from stepcot.core.errors import StepcotError
from stepcot.core.files import replacing, write_text
from stepcot.tasks.catalogue import TWO_STEP, make_task

_POOL = 60


def export_tasks(out: Path, split: str, images: int, questions: int, two_step: bool) -> int:
    """Write `items.jsonl` and `images/` into `out`, and return the number of rows."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise StepcotError(f"{out} is not an empty folder: choose another.")
    rows = []
    for index in range(images):
        task = make_task(split, index)
        asked = task.questions(_POOL if two_step else questions)
        asked = [one for one in asked if one.type in TWO_STEP or not two_step][:questions]
        if asked:
            with replacing(out / "images" / f"{task.id}.png") as partial:
                task.image.save(partial, "png")
        for number, one in enumerate(asked):
            row = {
                "id": f"{task.id}-{number}",
                "image": f"images/{task.id}.png",
                "question": one.text,
            }
            row |= {"answer": one.answer, "type": f"{task.family}: {one.type}"}
            # A slip teaches only where its loss is masked, which a file of steps cannot say.
            steps = [] if one.slips else [step.line for step in one.chain]
            rows.append(row | {"choices": list(one.choices), "steps": steps})
    write_text(out / "items.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    return len(rows)
