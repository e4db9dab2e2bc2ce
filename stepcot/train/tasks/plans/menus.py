"""How often each kind of question is asked of a grid whose values are looked up."""

from collections.abc import Callable
from dataclasses import replace

from stepcot.train.tasks.canvas import Backgrounds
from stepcot.train.tasks.chains import Question
from stepcot.train.tasks.families.charts import chart, crowded_chart
from stepcot.train.tasks.families.tables import school_table, table
from stepcot.train.tasks.plans import amounts, names
from stepcot.train.tasks.plans.planner import Planner
from stepcot.train.tasks.plans.retold import retold
from stepcot.train.tasks.task import Menu, Task
from stepcot.train.tasks.voice import Voice


def _planned(kind: Callable[[Planner], Question | None]) -> Callable[..., Question | None]:
    return lambda grid, voice, script: kind(Planner(grid, voice, script))


_WEIGHTS: dict[Callable[[Planner], Question | None], float] = {
    amounts.value: 10,
    amounts.pointed: 6,
    amounts.statistic: 10,
    amounts.overall: 3,
    amounts.total: 7,
    amounts.mean: 3,
    amounts.difference: 9,
    amounts.spread: 5,
    amounts.ratio: 6,
    amounts.share: 1,
    amounts.change: 9,
    amounts.is_greater: 9,
    amounts.count_where: 4,
    amounts.how_many: 4,
    amounts.then_there: 2,
    names.extreme: 10,
    names.of_two: 2,
    names.where: 6,
    names.at_place: 2,
    names.colour: 6,
    names.moved: 7,
    names.across: 9,
    names.trend: 4,
}
PLANS: Menu = {_planned(kind): weight for kind, weight in _WEIGHTS.items()}


def looked_up_chart(voice: Voice, backgrounds: Backgrounds) -> Task:
    return replace(voice.rng.choice([chart, crowded_chart])(voice, backgrounds), menu=PLANS)


def looked_up_table(voice: Voice, backgrounds: Backgrounds) -> Task:
    task = voice.rng.choice([table, table, school_table])(voice, backgrounds)
    menu = {retold(kind): weight for kind, weight in task.menu.items()}
    if task.content.form == "table":
        menu |= {kind: weight / 2 for kind, weight in PLANS.items()}
    return replace(task, menu=menu, most=10 if task.content.form == "table" else 4)
