"""Claims about charts and tables. Their text is in lower case."""

import re

from stepcot.language.arithmetic import CONDITION
from stepcot.language.times import TIME
from stepcot.tasks.claims.numbers import VALUE, same, test_of
from stepcot.tasks.facts import Grid, amount

_FOR = r"(?: for (.+?))?"
_COUNTS = {"two": 2, "three": 3, "four": 4}
_READING = (
    rf"(.+?) (?:is|was|has|costs|shows|is labelled) ({VALUE}|{TIME})(?: ?[a-z]+)?(?:, (?:and )?"
    r"| and |$)"
)


def _line(grid: Grid, name: str | None) -> list[tuple[str, str]]:
    """The names and cells of the row or column with this name or colour; without one, all cells."""
    if name is None:
        return [
            (row, cell) for row, cells in zip(grid.rows, grid.cells, strict=True) for cell in cells
        ]
    for index, column in enumerate(grid.columns):
        if name in (column.casefold(), grid.colours.get(column)):
            return list(zip(grid.rows, grid.column(index), strict=True))
    row = [label.casefold() for label in grid.rows].index(name)
    return list(zip(grid.columns, grid.cells[row], strict=True))


def _cells(grid: Grid, name: str | None) -> list[str]:
    return [cell for _, cell in _line(grid, name)]


def _ranked(grid: Grid, name: str | None, end: str) -> list[str]:
    return sorted(_cells(grid, name), key=amount, reverse=end == "highest")


def _listed(text: str, cells: list[str]) -> bool:
    stated = text.split(", ")
    return len(stated) == len(cells) and all(map(same, stated, cells))


def _few(grid: Grid, which: str, count: str, name: str | None, text: str) -> bool:
    cells = _cells(grid, name) if which in ("first", "last") else _ranked(grid, name, which)
    return _listed(text, cells[-_COUNTS[count] :] if which == "last" else cells[: _COUNTS[count]])


def _extreme(
    grid: Grid, second: str | None, end: str, part: str, name: str | None, text: str
) -> bool:
    cell = _ranked(grid, name, end)[bool(second)]
    if part == "value":
        return same(text, cell)
    return any(same(text, label) and same(cell, other) for label, other in _line(grid, name))


def _place(grid: Grid, place: str, text: str) -> bool:
    row = {"first": 0, "last": -1, "middle": len(grid.rows) // 2}[place]
    return same(text.removeprefix("stem "), grid.rows[row])


def _colour(grid: Grid, name: str, colour: str) -> bool:
    shown = {
        (key or "the data").casefold().rstrip("."): value for key, value in grid.colours.items()
    }
    return shown.get(name.rstrip(".")) == colour


def _belongs(grid: Grid, value: str, name: str) -> bool:
    return any(
        same(value, cell) and (same(name, row) or same(name, column))
        for row, cells in zip(grid.rows, grid.cells, strict=True)
        for column, cell in zip(grid.columns, cells, strict=True)
    )


def _kept(grid: Grid, condition: str, text: str = "") -> bool:
    """The step does not say which column it filters, so any may do."""
    stated = sorted(map(amount, text.split(", "))) if text else []
    columns = (filter(test_of(condition), grid.column(i)) for i in range(len(grid.columns)))
    return any(stated == sorted(map(amount, kept)) for kept in columns)


def _leaves(grid: Grid, condition: str, text: str) -> bool:
    return _listed(text, [cell[-1] for cell in filter(test_of(condition), grid.column(0))])


def _stems(grid: Grid, text: str) -> bool:
    """A stem's values may be given whole, or as leaves."""

    def holds(stem: str, said: str) -> bool:
        cells = [cell for row, cell in _line(grid, None) if row == stem]
        return said in (", ".join(own) or "none" for own in (cells, [cell[-1] for cell in cells]))

    return all(holds(*found) for found in re.findall(r"stem (\d+) has ([^;]+)", text))


def _readings(grid: Grid, within: str | None, text: str) -> bool | None:
    """Values by name. A name counts if it holds a row's label and, where needed, a column's."""
    verdicts = []
    for name, value in re.findall(_READING, text):
        row, column = (
            _named(f"{name} for {within or ''}", names) for names in (grid.rows, grid.columns)
        )
        if row is None and not re.fullmatch(r"[\w.'+$-]+( [\w.'+$-]+){0,3}", name):
            return None  # Some other sentence, and not a misread label.
        rows = [
            i for i, label in enumerate(grid.rows) if row is not None and label == grid.rows[row]
        ]
        columns = range(len(grid.columns)) if column is None else [column]
        verdicts.append(any(same(value, grid.cells[r][c]) for r in rows for c in columns))
    return all(verdicts)


def _named(text: str, names: tuple[str, ...]) -> int | None:
    parts = [part.removeprefix("row ") for part in text.split(" for ")]
    for index, name in enumerate(names):
        if name and name.casefold() in parts:
            return index
    inside = [n for n in names if n and re.search(rf"(?<!\w){re.escape(n.casefold())}(?!\w)", text)]
    return names.index(max(inside, key=len)) if inside else None


def _sort(grid: Grid, name: str, title: str | None) -> bool:
    return name == grid.sort and title in (None, grid.title.casefold())


CLAIMS = (
    (rf"the values{_FOR} are (.+)", lambda grid, name, text: _listed(text, _cells(grid, name))),
    (rf"the (first|last|highest|lowest) (two|three|four) values{_FOR} are (.+)", _few),
    (rf"the (second )?(highest|lowest) (value|one){_FOR} is (.+)", _extreme),
    (r"the (first|last|middle) one is (.+)", _place),
    (r"the labels are (.+)", lambda grid, text: _listed(text, list(grid.rows))),
    (r"the series are (.+)", lambda grid, text: _listed(text, list(grid.columns))),
    (r"there are (\d+) labels", lambda grid, count: int(count) == len(grid.rows)),
    (r"there are (\d+) series", lambda grid, count: int(count) == len(grid.columns)),
    (
        r"(.+) is (not )?among them",
        lambda grid, name, no: any(same(name, r) for r in grid.rows) != bool(no),
    ),
    (r"no label appears twice", lambda grid: len(set(grid.rows)) == len(grid.rows)),
    (r"(.+) appears twice", lambda grid, name: sum(same(name, row) for row in grid.rows) > 1),
    (r"(.+) is drawn in (.+)", _colour),
    (r"(.+) stands for (.+)", lambda grid, colour, name: _colour(grid, name, colour)),
    (r"(.+) belongs to (.+)", _belongs),
    (rf"values ({CONDITION}): count\((.+)\) = \d+", _kept),
    (rf"leaves of values ({CONDITION}): count\((.+)\) = \d+", _leaves),
    (rf"no value is ({CONDITION})", _kept),
    (
        rf"the rows ({CONDITION}) are (.+)",
        lambda grid, condition, text: _listed(text, list(filter(test_of(condition), grid.rows))),
    ),
    (r"(stem \d+ has .+)", _stems),
    (r'this is an? ([a-z -]+?)(?: titled "(.*)")?', _sort),
    (
        rf"(?:for ([^:]+): )?([^=]+ (?:is|was|has|costs|shows|labelled) (?:{VALUE}|{TIME})(?: "
        r"?[a-z]+)?)",
        _readings,
    ),
)
