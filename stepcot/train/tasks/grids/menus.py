"""How often each kind of question is asked of a chart or a table.

A change to a menu, even to its order, changes the generated test questions.
"""

from stepcot.train.tasks.grids import drills, lookups, money, schoolbook, sums
from stepcot.train.tasks.task import Menu

_WEIGHTS = {  # For a chart, a table, a chart in a drill, and a table in a drill.
    lookups.value: (14, 9, 10, 9),
    lookups.read_out: (14, 6, 8, 6),
    sums.line_gap: (2, 2, 2, 2),
    lookups.pointed_value: (8, 2, 8, 2),
    lookups.extreme_label: (10, 10, 10, 22),
    lookups.label_of_value: (3, 2, 5, 2),
    lookups.label_of_place: (1.5, 1, 1.5, 1),
    lookups.colour: (5, 0, 7, 0),
    lookups.how_many_parts: (4, 1, 5, 1),
    lookups.is_extreme: (1.5, 0, 1.5, 0),
    lookups.trend: (2, 0, 2, 0),
    lookups.absent: (1.5, 1, 1.5, 1),
    lookups.describe: (1, 1, 1, 1),
    sums.total: (9, 8, 9, 8),
    sums.difference: (11, 14, 11, 14),
    sums.ratio: (4.5, 2, 4.5, 2),
    sums.mean_of_named: (3, 1, 3, 1),
    sums.change: (3, 16, 3, 16),
    sums.statistic: (8, 26, 11, 26),
    sums.line_total: (1.5, 8, 1.5, 14),
    sums.which_of_two: (2, 2, 2, 2),
    sums.is_greater: (6, 2, 8, 2),
    sums.count_where: (3, 3, 4, 3),
    drills.loose_value: (0, 0, 8, 0),
    drills.wide_extreme: (0, 0, 10, 0),
    drills.gap_within: (0, 0, 3, 20),
    drills.total_where: (0, 0, 4, 0),
    drills.span_total: (0, 0, 5, 0),
    drills.pick_of_two: (0, 0, 0, 8),
}
CHART, _TABLE, DRILL_CHART, _DRILL_TABLE = (
    dict(zip(_WEIGHTS, column, strict=True)) for column in zip(*_WEIGHTS.values(), strict=True)
)
_PRICES: dict = {
    money.price: 4,
    money.basket: 6,
    money.quantities: 7,
    money.dearer: 4,
    money.purse: 9,
    money.dearest: 1,
    money.discount: 0.4,
    lookups.describe: 0.5,
}
TABLES: dict[str, Menu] = {  # By their form.
    "table": _TABLE,
    "prices": _PRICES,
    "receipt": _PRICES | {money.price: 10, lookups.describe: 2},
    "rates": {money.price: 1, money.quantities: 8, money.dearer: 1},
    "stem": {schoolbook.stem_extreme: 3, schoolbook.stem_count: 7, lookups.describe: 0.1},
    "frequency": {schoolbook.frequency: 1},
    "schedule": {schoolbook.time_of: 6, schoolbook.time_between: 4, lookups.describe: 0.2},
    "function": {schoolbook.is_function: 1, schoolbook.is_linear: 1},
    "pattern": {schoolbook.pattern: 1},
    "market": {schoolbook.market: 4, lookups.value: 1},
    "two-way": {schoolbook.probability: 3, lookups.value: 1, sums.line_total: 1},
}
DRILL_TABLES: dict[str, Menu] = TABLES | {
    "table": _DRILL_TABLE,
    "stem": {schoolbook.stem_extreme: 3, schoolbook.varied_stem_count: 8},
    "prices": {money.basket: 3, money.quantities: 4, money.purse: 10},
    "market": {schoolbook.market: 1},
    "pattern": {schoolbook.varied_pattern: 1},
    "two-way": {schoolbook.varied_probability: 1},
    "changes": {schoolbook.greater_change: 1},
}
