"""An audit: scoring and grading the replies that other models wrote, into a run folder."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from operator import itemgetter
from pathlib import Path

from tqdm.auto import tqdm

from stepcot.core import team
from stepcot.core.errors import StepcotError
from stepcot.core.picture import Picture
from stepcot.core.problem import Problem, pose
from stepcot.data.options import DEFAULTS, ReadOptions
from stepcot.data.replies import read_replies, read_reply, reply_of
from stepcot.data.rows import BadRow, DataRow, by_image, fingerprint
from stepcot.evaluate.faults import summarise_models
from stepcot.evaluate.predictions import grade
from stepcot.evaluate.report import write_audit_report
from stepcot.pipeline import Pipeline
from stepcot.reasoner import Reasoner, pipeline_of
from stepcot.runs import METRICS, PREDICTIONS, SUMMARY, Row, Run, locks_out, open_run
from stepcot.trace import chain_of, json_of

_SHARED_CHARS = 1500  # A problem keeps the tokens of its chains, and each new one passes over them.

_key = itemgetter("model", "id")

Audited = tuple[Row, str]
"""A row of predictions, and its trace as JSON if the reply has a step."""


@locks_out
def audit(
    files: Mapping[str, Path],
    out: Path,
    load: Callable[[], Reasoner],
    tolerance: float = 0.0,
    limit: int | None = None,
    options: ReadOptions = DEFAULTS,
) -> Row:
    """Audit the first `limit` rows of each file, going on from any that `out` has, and summarise.

    A file's name in `files` stands for the model, in each row that names none.
    """
    read, bad = _read_files(files, options)
    items = [item for own in read for item in own]
    wanted = [item for own in read for item in own[:limit]]
    for row in bad:
        print(row, file=sys.stderr)
    pipeline = pipeline_of(load())
    pipeline.use_disk_cache()
    settings, policy = pipeline.settings | {"tolerance": tolerance, "seed": 0}, pipeline.policy
    run = open_run(out, "audit", settings, policy.revision, policy.device, resume=True)
    digests = {(item.model, item.id): fingerprint([item]) for item in items}
    rows = {_key(row): row for row in run.finished_rows(digests, _key)}
    waiting = [item for item in wanted if (item.model, item.id) not in rows]
    results = _audit_images(pipeline, team.share(by_image(waiting)), tolerance)
    done = len(wanted) - len(waiting)
    with tqdm(desc="Auditing", total=len(wanted), initial=done, unit="chain") as bar:
        while batch := list(filter(None, team.everyone(lambda: next(results, None)))):
            for result in batch:
                if isinstance(result, BadRow):
                    bad.append(result)
                    tqdm.write(str(result), sys.stderr)
                else:
                    rows[_key(result[0])] = _store(run, len(rows) + 1, *result)
            bar.update(len(batch))
    data = ", ".join(file.name for file in files.values())
    if not rows:
        raise StepcotError(f"No row of {data} could be used.")
    ordered = [rows[item.model, item.id] for item in items if (item.model, item.id) in rows]
    run.rewrite(PREDICTIONS, ordered)
    run.rewrite(METRICS, [{k: row.get(k) for k in ("id", "model", "right")} for row in ordered])
    summary = {"data": data, "chains": len(ordered), "models": summarise_models(ordered)}
    summary["skipped"] = [asdict(row) for row in sorted(bad, key=lambda row: row.row)]
    run.write(SUMMARY, summary)
    write_audit_report(run, summary, ordered)
    run.update(status="finished")
    return summary


def _read_files(
    files: Mapping[str, Path], options: ReadOptions
) -> tuple[list[list[DataRow]], list[BadRow]]:
    """Each file's rows. No two rows share both a model and an id."""
    read: list[list[DataRow]] = []
    bad: list[BadRow] = []
    for name, file in files.items():
        items, unread = read_replies(file, options)
        own = [replace(item, model=item.model or name) for item in items]
        taken = {(item.model, item.id) for earlier in read for item in earlier}
        if any((item.model, item.id) in taken for item in own):  # One model, before and after.
            own = [replace(item, model=f"{item.model} ({name})") for item in own]
        where = f"{file.name}: " if len(files) > 1 else ""
        read.append(own)
        bad += [BadRow(row.row, where + row.reason) for row in unread]
    return read, bad


def _audit_images(
    pipeline: Pipeline, groups: Iterable[Sequence[DataRow]], tolerance: float
) -> Iterator[Audited | BadRow]:
    """Each group is the rows of one image, which is loaded once and then let go."""
    for group in groups:
        picture: Picture | None = None
        for alike in _by_question(group):
            item = alike[0]
            try:
                problem = (
                    pose(picture.image, item.question, item.choices) if picture else item.problem()
                )
            except StepcotError as error:
                yield from (BadRow(item.row, str(error)) for item in alike)
                continue
            picture = picture or Picture(problem.image)
            for item in alike:
                yield _audit_row(pipeline, item, problem, picture, tolerance)


def _by_question(items: Iterable[DataRow]) -> list[list[DataRow]]:
    """Rows that can share a problem, so that a model reads its prompt once for them all."""
    questions: dict[object, list[list[DataRow]]] = {}
    for item in items:
        parts = questions.setdefault((item.question, item.choices), [[]])
        if sum(len("".join(reply_of(one))) for one in parts[-1]) > _SHARED_CHARS:
            parts.append([])
        parts[-1].append(item)
    return [part for parts in questions.values() for part in parts]


def _audit_row(
    pipeline: Pipeline, item: DataRow, problem: Problem, picture: Picture, tolerance: float
) -> Audited:
    """An empty reply is a row with no answer: to skip it would flatter its model."""
    steps, shortened = read_reply(reply_of(item))
    row: Row = {"id": item.id, "model": item.model, "answers": {"default": None}}
    row |= {"first_wrong": None, "steps": len(steps), "shortened": shortened}
    saved = ""
    if steps:
        trace = pipeline.audit(problem, steps, picture)
        trace = replace(trace, settings={"model": item.model, **trace.settings})
        row["answers"], saved, chain = {"default": trace.answer}, json_of(trace), chain_of(trace)
        if wrong := chain.first_wrong:
            row |= {"first_wrong": wrong.step.text, "first_wrong_kind": wrong.step.kind}
            row["first_wrong_step"] = chain.nodes.index(wrong) + 1
    row |= {"question": item.question, "type": item.type, "image": item.image_key}
    row |= {"digest": fingerprint([item]), "reply": item.reasoning}
    return row | grade(item, row["answers"], tolerance), saved


def _store(run: Run, number: int, row: Row, trace: str) -> Row:
    """The trace goes first, so that a kill never leaves a row without its trace."""
    if trace:
        row = row | {"trace": f"traces/{number:05}.json"}
        run.write(row["trace"], trace)
    run.append(PREDICTIONS, [row])
    return row
