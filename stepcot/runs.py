"""The only reader and writer of run folders."""

import json
import os
import platform
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stepcot.core import team
from stepcot.core.errors import StepcotError
from stepcot.core.files import remove_partials, write_text

FORMAT = "stepcot.run"
VERSION = 1
CHECKS = "checks.jsonl"
METRICS = "metrics.jsonl"
PREDICTIONS = "predictions.jsonl"
SUMMARY = "summary.json"

Row = dict[str, Any]


@dataclass(frozen=True)
class Run:
    folder: Path

    @property
    def header(self) -> Row:
        """The content of `run.json`."""
        try:
            header = self.read("run.json")
            known, newer = header["format"] == FORMAT, header["version"] > VERSION
        except (OSError, ValueError, KeyError, TypeError):
            known = newer = False
        if not known:
            raise StepcotError(f"{self.folder} is not a run folder: it has no readable run.json.")
        if newer:
            raise StepcotError(
                f"The run in {self.folder} has format version {header['version']}, and this "
                f"stepcot reads up to version {VERSION}: upgrade stepcot."
            )
        return header

    @property
    def checkpoint(self) -> Path:
        return self.folder / "checkpoint.pt"

    @property
    def adapter(self) -> Path:
        return self.folder / "adapter"

    @property
    def prm(self) -> Path:
        return self.folder / "prm"

    def traces(self) -> list[Path]:
        """The files of an evaluation's traces."""
        if self.header["kind"] != "eval" or not (
            files := sorted(self.folder.glob("traces/*.json"))
        ):
            raise StepcotError(f"The run in {self.folder} holds no traces.")
        return files

    def update(self, **fields: object) -> None:
        self.write("run.json", self.header | fields)

    def write(self, name: str, content: Mapping[str, Any] | str) -> None:
        text = content if isinstance(content, str) else json.dumps(content, indent=1) + "\n"
        team.lead(lambda: write_text(self.folder / name, text))

    def read(self, name: str) -> Row:
        try:
            return json.loads((self.folder / name).read_bytes())
        except (ValueError, RecursionError) as error:
            raise StepcotError(f"{self.folder / name} is damaged: {error}.") from error

    def rows(self, name: str) -> list[Row]:
        """The rows of a JSON Lines file, less a last one that a kill cut short."""
        file = self.folder / name
        lines = file.read_bytes().split(b"\n")[:-1] if file.exists() else []
        try:
            return [json.loads(line) for line in lines if line.strip()]
        except (ValueError, RecursionError) as error:
            raise StepcotError(f"{file} is damaged: {error}.") from error

    def append(self, name: str, rows: Iterable[Row]) -> None:
        def add() -> None:
            with (self.folder / name).open("a", encoding="utf-8") as file:
                file.writelines(json.dumps(row) + "\n" for row in rows)

        team.lead(add)

    def rewrite(self, name: str, rows: Iterable[Row]) -> None:
        self.write(name, "".join(json.dumps(row) + "\n" for row in rows))


def check_folder(folder: Path, resume: bool) -> None:
    """Refuse a folder in which a run would overwrite something."""
    if (folder / "run.json").exists():
        if not resume:
            raise StepcotError(f"{folder} already holds a run: add --resume, or choose another.")
    elif folder.exists() and (not folder.is_dir() or any(folder.glob("[!.]*"))):
        raise StepcotError(f"{folder} is in use and is not a run folder: choose another.")


def open_run(
    folder: Path, kind: str, settings: Row, revision: str, device: str, resume: bool
) -> Run:
    """Start a run, or with `resume` go on with the one in `folder`, whose settings must match."""
    check_folder(folder, resume)
    run, settings = Run(folder), json.loads(json.dumps(settings))
    if (folder / "run.json").exists():
        header = run.header
        before = header["settings"] | {"kind": header["kind"]}
        for name, value in ({"kind": kind} | settings).items():
            if before.get(name, value) != value:
                raise StepcotError(
                    f"The run in {folder} was started with {name} = {before[name]}, not {value}: "
                    "repeat its settings, or choose another folder."
                )
        team.lead(lambda: remove_partials(folder))
        run.update(status="running")
        return run
    hardware = {"device": device, "machine": platform.machine(), "cores": os.cpu_count()}
    hardware |= {"processes": team.size()} if team.size() > 1 else {}
    run.write(
        "run.json",
        {"format": FORMAT, "version": VERSION, "kind": kind, "status": "running"}
        | {"settings": settings, "seed": settings["seed"], "model_revision": revision}
        | {"hardware": hardware},
    )
    return run
