"""Seeded tasks. A family of images joins by a place in one of the rotations here."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace

from stepcot.train.tasks.canvas import Backgrounds
from stepcot.train.tasks.families.bills import bill
from stepcot.train.tasks.families.charts import chart, crowded_chart
from stepcot.train.tasks.families.flowcharts import flowchart
from stepcot.train.tasks.families.geometry import figure
from stepcot.train.tasks.families.handouts import food_label, roster, timetable
from stepcot.train.tasks.families.notices import notice
from stepcot.train.tasks.families.panels import panels
from stepcot.train.tasks.families.scenes import scene
from stepcot.train.tasks.families.solids import solids
from stepcot.train.tasks.families.tables import school_table, table
from stepcot.train.tasks.plans.menus import looked_up_chart, looked_up_table
from stepcot.train.tasks.task import Task
from stepcot.train.tasks.voice import Voice

TWO_STEP = (
    "sum",
    "difference",
    "ratio",
    "product",
    "mean of two or three",
    "change",
    "comparison",
    "price times quantity",
)
"""The types of question that read values, or count, and then combine what was found."""

Rotation = Sequence[Callable[[Voice, Backgrounds], Task]]

_PLAIN: Rotation = (
    *(chart, table, chart, table, scene, table),
    *(chart, table, chart, table, chart, scene),
)
_DRILL: Rotation = (
    *(school_table, crowded_chart, school_table, crowded_chart, school_table),
    *(school_table, crowded_chart, school_table, school_table, school_table),
)
FAMILIES: dict[str, Rotation] = {
    "charts": (looked_up_chart,),
    "tables": (looked_up_table,),
    "papers": (bill, food_label, notice, bill, timetable, notice, roster),
    "drawings": (solids, panels, figure, flowchart, panels, figure, solids),
    "panels": (panels,),
}
"""The images whose questions are solved with tools."""
_GROUNDED: Rotation = (
    *(solids, looked_up_chart, panels, bill, looked_up_table, notice, figure, looked_up_chart),
    *(food_label, flowchart, looked_up_chart, timetable, looked_up_table, panels, roster),
)


def make_task(
    split: str, index: int, grounded: bool = False, backgrounds: Backgrounds = (), family: str = ""
) -> Task:
    """Splits share no image. `test` has styles and wordings of its own, and `drill` is harder.

    The questions of a `grounded` task are solved by calling tools. `family` keeps it to one.
    """
    name = f"{split}-{family}-{index}" if family else f"{split}-{index}"
    rotation = (
        FAMILIES.get(family, _GROUNDED) if grounded else _DRILL if split == "drill" else _PLAIN
    )
    voice = Voice(random.Random(f"grounded/{name}" if grounded else name), split == "test")
    task = rotation[index % len(rotation)](voice, backgrounds)
    return replace(task, id=name, split=split, grounded=grounded)
