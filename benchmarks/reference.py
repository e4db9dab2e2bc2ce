"""Write `docs/reference.md` from the docstrings and from each command's `--help`."""

import argparse
import inspect
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from types import FunctionType

import stepcot
from stepcot import notebook
from stepcot.cli.arguments import parser

PAGE = Path(__file__).resolve().parent.parent / "docs" / "reference.md"

_OPENING = """# Reference

This page is written by `benchmarks/reference.py`, from the docstrings and from `--help`.
All bad input raises `StepcotError`, which is a `ValueError`.
A command prints it as one line, and exits with status 1.
"""
_MEMBERS = FunctionType, property, classmethod
_SHARED = 3  # Commands. A flag that so many have is described once.


def _describe(name: str, thing: object) -> str:
    if callable(thing) and not (inspect.isclass(thing) and issubclass(thing, Exception)):
        own = [p for p in inspect.signature(thing).parameters.values() if p.name != "self"]
        bare = (p.replace(annotation=p.empty) for p in own)
        name += str(inspect.Signature(list(bare)))
    summary, _, arguments = (inspect.getdoc(thing) or "").partition("Args:\n")
    lines = [f"- **`{name}`** {' '.join(summary.split())}".rstrip()]
    for line in arguments.splitlines():
        if line.startswith(" " * 8):
            lines[-1] += f" {line.strip()}"
        else:
            lines.append("  - `{}`:{}".format(*line.strip().split(":", 1)))
    return "\n".join(lines)


def _library() -> Iterator[str]:
    yield "## The library\n"
    for name in stepcot.__all__:
        thing = getattr(stepcot, name)
        if name not in ("Trace", "StepcotError"):
            yield _describe(name, thing)
        for member, own in vars(thing).items() if inspect.isclass(thing) else ():
            if member[0] != "_" and isinstance(own, _MEMBERS) and own.__doc__:
                yield _describe(f"{name.lower()}.{member}", getattr(thing, member))
    yield "\n## The notebooks' helpers\n\nImport them with `from stepcot import notebook as nb`.\n"
    for name in notebook.__all__:
        thing = getattr(notebook, name)
        said = inspect.getdoc(thing) or inspect.getdoc(thing.__init__)
        yield f"- **`{name}`** {str(said).splitlines()[0]}"


def _commands(of: argparse.ArgumentParser) -> Iterator[argparse.ArgumentParser]:
    groups = [one.choices for one in of._actions if one.nargs == argparse.PARSER]  # noqa: SLF001
    yield from (leaf for group in groups for one in group.values() for leaf in _commands(one))
    yield from () if groups else [of]


def _flags(command: argparse.ArgumentParser) -> list[str]:
    lines = []
    for one in command._actions[1:]:  # noqa: SLF001
        name = (one.option_strings or [str(one.metavar or one.dest.upper())])[0]
        choices = f" One of {', '.join(map(str, one.choices))}." if one.choices else ""
        said = (one.help or "") % vars(one)
        lines.append(f"- `{name}`{': ' * bool(said)}{said}{'.' * bool(said)}{choices}")
    return lines


def _command_line() -> Iterator[str]:
    commands = {command: _flags(command) for command in _commands(parser())}
    counts = Counter(line for lines in commands.values() for line in lines)
    yield "\n## The commands\n\nDefaults are in brackets. Several commands share these flags:\n"
    yield from (line for line, count in counts.items() if count >= _SHARED and ":" in line)
    for command, lines in commands.items():
        yield f"\n### {command.prog}\n\n{command.description}\n"
        yield from (line for line in lines if counts[line] < _SHARED)


def text() -> str:
    return "\n".join([_OPENING, *_library(), *_command_line()]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(text(), "utf-8")
