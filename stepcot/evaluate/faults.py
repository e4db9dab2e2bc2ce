"""What an audit found of each model: its accuracy, and where its chains first go wrong."""

from collections import Counter
from collections.abc import Sequence

from stepcot.core.agreement import auroc
from stepcot.core.intervals import estimate, percent, resampled, share
from stepcot.core.steps import KINDS
from stepcot.evaluate.causes import breakdown, cause_tables, example_table
from stepcot.evaluate.predictions import verdict
from stepcot.evaluate.summary import measure_table
from stepcot.runs import Json, Row
from stepcot.text.answers import vote_keys
from stepcot.view.markup import Table

_PLACES = ("1", "2", "3", "4", "5", "6+")


def summarise_models(rows: Sequence[Row]) -> Json:
    models: dict[str, list[Row]] = {}
    for row in rows:
        models.setdefault(row["model"], []).append(row)
    summary = {
        "chains": len(rows),
        "models": {name: _summarise(own) for name, own in models.items()},
    }
    if not (graded := [row for row in rows if verdict(row) is not None]):
        return summary
    measures = {}
    for name, right in (("right_flagged", True), ("wrong_flagged", False)):
        own = [row for row in graded if verdict(row) is right]
        measures[name] = share(
            [r["first_wrong"] is not None for r in own], [r["image"] for r in own]
        )
    if any(row["steps"] and "score" not in row for row in graded):  # From an earlier release.
        return summary | {"measures": measures}
    columns = list(map(_score, graded)), [bool(verdict(row)) for row in graded]
    ranking = resampled(auroc, [row["image"] for row in graded], *columns)
    measures["auroc"] = {"n": len(graded)} | ranking
    return summary | {"measures": measures, "votes": _votes(graded)}


def _score(row: Row) -> float:
    """An empty reply has no chain, and scores nothing."""
    return row.get("score", 0.0)


def _votes(rows: Sequence[Row]) -> Json:
    """Over the questions that several models answered. Empty if there are none."""
    questions: dict[tuple[str, ...], list[Row]] = {}
    for row in rows:
        questions.setdefault((row["image"], row["question"], *row.get("choices", ())), []).append(
            row
        )
    shared = [own for own in questions.values() if len({row["model"] for row in own}) > 1]
    if not shared:
        return {}
    images = [own[0]["image"] for own in shared]
    plain, weighted = zip(*map(_vote, shared), strict=True)
    gains = [after - before for before, after in zip(plain, weighted, strict=True)]
    return {
        "majority": share(plain, images),
        "weighted": share(weighted, images),
        "gain": {"n": len(shared)} | estimate(gains, images, -1),
        "oracle": share([any(map(verdict, own)) for own in shared], images),
    }


def _vote(rows: Sequence[Row]) -> tuple[bool, bool]:
    """Whether the plain vote and the weighted one are right, by the rules of `select.tally`."""
    answers = [row["answers"]["default"] for row in rows]
    keys = vote_keys(dict.fromkeys(answers), rows[0].get("choices", ()))
    groups: dict[str, list[Row]] = {}
    for answer, row in zip(answers, rows, strict=True):
        if answer in keys:
            groups.setdefault(keys[answer], []).append(row)
    if not groups:
        return False, False
    plain = max(groups.values(), key=len)
    weighted = max(groups.values(), key=lambda own: (sum(map(_score, own)), len(own)))
    return bool(verdict(plain[0])), bool(verdict(weighted[0]))


def _summarise(rows: Sequence[Row]) -> Json:
    """A chain is flagged if the scorer judges one of its steps false."""
    graded = [row for row in rows if verdict(row) is not None]
    flagged = [row for row in rows if row["first_wrong"] is not None]
    marks = [bool(verdict(row)) for row in graded]
    places = Counter(_PLACES[min(row["first_wrong_step"], len(_PLACES)) - 1] for row in flagged)
    kinds = Counter(row["first_wrong_kind"] for row in flagged)
    return {
        "chains": len(rows),
        "graded": len(graded),
        "right": sum(marks),
        "accuracy": estimate(marks, [row["image"] for row in graded]) if graded else None,
        "no_answer": sum(row["answers"]["default"] is None for row in rows),
        "shortened": sum(row["shortened"] for row in rows),
        "flagged": len(flagged),
        "flagged_wrong": sum(verdict(row) is False for row in flagged),
        "flagged_right": sum(verdict(row) is True for row in flagged),
        "first_wrong_step": {place: places[place] for place in _PLACES if places[place]},
        "first_wrong_kind": dict(kinds.most_common()),
        "causes": breakdown(rows),
    }


def model_tables(summary: Json) -> dict[str, Table]:
    """By title, with the causes of the wrong answers first."""
    models = summary["models"]
    header = ["model", "chains", "accuracy, % (95% interval)", "no answer", "flagged"]
    lines = [[*header, "among wrong", "among right"]]
    for name, own in models.items():
        accuracy = percent(own["accuracy"]) if own["graded"] else "no true answers"
        if 0 < own["graded"] < own["chains"]:
            accuracy += f" of {own['graded']}"
        shares = [
            f"{own['flagged_wrong']} of {own['graded'] - own['right']}",
            f"{own['flagged_right']} of {own['right']}",
        ]
        cells = [name, own["chains"], accuracy, own["no_answer"], own["flagged"]]
        lines.append([*map(str, cells), *(shares if own["graded"] else ["", ""])])
    tables: dict[str, Table] = {"Answers, and chains that are flagged for a wrong step": lines}
    tables = cause_tables(models) | tables
    if (examples := example_table(models))[1:]:
        tables["An example of each"] = examples
    if summary.get("measures"):
        tables["Flags and scores, over all models"] = measure_table(summary["measures"], "chains")
    if summary.get("votes"):
        tables["The models' vote"] = measure_table(summary["votes"], "questions")
    if any(own["flagged"] for own in models.values()):
        (_, *places), *counts = _counts(models, "first_wrong_step", _PLACES)
        header = ["model", *(f"step {place}" for place in places)]
        tables["First wrong step, by its number"] = [header, *counts]
        tables["First wrong step, by its kind"] = _counts(models, "first_wrong_kind", KINDS)
    return tables


def _counts(models: Json, key: str, order: Sequence[str]) -> Table:
    columns = [name for name in order if any(name in own[key] for own in models.values())]
    lines = [[name, *(str(own[key].get(c, 0)) for c in columns)] for name, own in models.items()]
    return [["model", *columns], *lines]
