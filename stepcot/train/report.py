"""What `train all` found: accuracy after each phase, and the questions that were won and lost."""

from collections.abc import Sequence

from stepcot.core.intervals import estimate, percent
from stepcot.runs import Row
from stepcot.train import skills
from stepcot.train.checks import accuracy
from stepcot.train.drafts import describe_sources

TITLES = {"start": "the start", "drafts": "drafting", "sft": "step tuning", "prm": "PRM tuning"}
TITLES |= {"ppo": "PPO", "checks": "checks"}

_LISTED = 8  # Questions that are won, and that are lost.


def right(marks: Sequence[Row]) -> int:
    return sum(mark["right"] for mark in marks)


def summarise(checks: Sequence[Row], sources: dict[str, int]) -> Row:
    """Each phase is set against the last one that was kept, and the result against the start."""
    start = kept = checks[0]
    phases = []
    for one in checks:
        phase = {name: one[name] for name in ("phase", "kept", "note", "seconds")}
        if "held_out" in one:
            phase |= {part: accuracy(one[part]) for part in ("tuning", "held_out")}
            phase |= _change(kept["held_out"], one["held_out"])
        if "skills" in one:
            phase["skills"] = skills.compare(start["skills"], one["skills"])
        phases.append(phase)
        kept = one if one["kept"] else kept
    sizes = {part: len(start[part]) for part in ("tuning", "held_out")}
    summary: Row = {"questions": {"training": sum(sources.values())} | sizes, "chains": sources}
    summary |= {"start": accuracy(start["held_out"]), "final": accuracy(kept["held_out"])}
    summary["graded"] = bool(start["held_out"][0]["truth"])
    if "skills" in kept:
        summary["skills"] = skills.compare(start["skills"], kept["skills"])
    return summary | _change(start["held_out"], kept["held_out"]) | {"phases": phases}


def table(summary: Row) -> list[list[str]]:
    lines = [["after", "tuning, %", "held out, %", "won", "lost", "skills, %", "minutes", "kept"]]
    for phase in summary["phases"]:
        figures = [""] * 4
        if "held_out" in phase:
            figures[:2] = f"{100 * phase['tuning']['mean']:.1f}", percent(phase["held_out"])
        if "held_out" in phase and phase["phase"] != "start":
            figures[2:] = str(len(phase["won"])), str(len(phase["lost"]))
        figures.append(f"{100 * phase['skills']['after']['mean']:.1f}" if "skills" in phase else "")
        kept = "yes" if phase["kept"] else "no"
        lines.append([TITLES[phase["phase"]], *figures, f"{phase['seconds'] / 60:.1f}", kept])
    return lines


def remarks(summary: Row) -> list[str]:
    lines = [describe_sources(summary["chains"])]
    lines += [phase["note"] for phase in summary["phases"] if phase["note"]]
    measure = "accuracy" if summary["graded"] else "the share that the verifier accepts"
    lines.append(
        f"On {summary['questions']['held_out']} held-out questions, {measure} went from "
        f"{100 * summary['start']['mean']:.1f}% to {100 * summary['final']['mean']:.1f}%: "
        f"{percent(summary['gain'], signed=True)} points, with {len(summary['won'])} won and "
        f"{len(summary['lost'])} lost. Intervals are 95%, over images."
    )
    if not summary["graded"]:
        lines.append(
            "Accuracy is not measured, and training aims at that very share. To measure it, give "
            "true answers for some images."
        )
    lines += [skills.describe(summary["skills"])] if "skills" in summary else []
    for change in ("won", "lost"):
        lines += [
            f"{change.capitalize()} {one['id']}: {one['question'][:70]} "
            f"{one['before']!r} became {one['after']!r}."
            for one in summary[change][:_LISTED]
        ]
    return lines


def _change(before: Sequence[Row], after: Sequence[Row]) -> Row:
    pairs = list(zip(before, after, strict=True))
    gains = [new["right"] - old["right"] for old, new in pairs]
    change: Row = {"gain": estimate(gains, [mark["image"] for mark in after], floor=-1)}
    for name, sign in (("won", 1), ("lost", -1)):
        change[name] = [
            {key: new[key] for key in ("id", "question", "truth")}
            | {"before": old["answer"], "after": new["answer"]}
            for (old, new), gain in zip(pairs, gains, strict=True)
            if gain == sign
        ]
    return change
