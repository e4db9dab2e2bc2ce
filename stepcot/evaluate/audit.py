"""An audit: scoring and grading the replies that other models wrote, into a run folder."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from stepcot.auditor import Auditor
from stepcot.core.steps import ANSWER, MAX_STEP_CHARS, Step
from stepcot.core.tree import Chain
from stepcot.data.options import DEFAULTS, ReadOptions
from stepcot.data.replies import read_replies, read_reply, reply_of
from stepcot.data.rows import BadRow, DataRow, by_image
from stepcot.evaluate.causes import cause_of
from stepcot.evaluate.faults import summarise_models
from stepcot.evaluate.loop import Done, Posed, complete
from stepcot.evaluate.predictions import grade, verdict
from stepcot.runs import Json, Row, Run, locks_out, open_run
from stepcot.search.select import score_chain
from stepcot.text.grading import ambiguity
from stepcot.trace import chain_of, json_of, note_of
from stepcot.verify.verifier import Verifier


@locks_out
def audit(
    files: Mapping[str, Path],
    out: Path,
    load: Callable[[], Auditor],
    tolerance: float = 0.0,
    limit: int | None = None,
    options: ReadOptions = DEFAULTS,
) -> Json:
    """Audit the first `limit` rows of each file, going on from any that `out` has, and summarise.

    A file's name in `files` stands for the model, in each row that names none.
    """
    read, bad = _read_files(files, options)
    auditor = load()
    return complete(
        open_audit(out, "audit", auditor, tolerance),
        ", ".join(file.name for file in files.values()),
        [item for own in read for item in own],
        _alike_together(item for own in read for item in own[:limit]),
        bad,
        lambda batch: [_audit(auditor, one, tolerance) for one in batch],
        summarise_models,
    )


def open_audit(out: Path, kind: str, auditor: Auditor, tolerance: float) -> Run:
    auditor.use_disk_cache()
    settings = auditor.settings | {"tolerance": tolerance, "seed": 0}
    return open_run(out, kind, settings, *auditor.machine, resume=True)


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


def _alike_together(items: Iterable[DataRow]) -> list[DataRow]:
    """So that an image is loaded once, and a question is read once."""
    groups = (sorted(own, key=lambda one: (one.question, one.choices)) for own in by_image(items))
    return [item for group in groups for item in group]


def _audit(auditor: Auditor, posed: Posed, tolerance: float) -> Done:
    """An empty reply is a row with no answer: to skip it would flatter its model."""
    item = posed.item
    steps, shortened = read_reply(reply_of(item))
    row: Row = {"model": item.model, "answers": {"default": None}, "reply": item.reasoning}
    row |= {"first_wrong": None, "steps": len(steps), "shortened": shortened}
    row |= _doubt_of_truth(auditor, posed)
    if not steps:
        return Done(_graded(row, item, None, tolerance))
    trace = auditor.audit(posed.problem, steps, posed.picture)
    trace = replace(trace, settings={"model": item.model, **trace.settings})
    row["answers"], chain = {"default": trace.answer}, chain_of(trace)
    row["score"] = round(score_chain(chain, auditor.settings["chain_score"]), 5)
    if wrong := chain.first_wrong:
        row |= {"first_wrong": wrong.step.text, "first_wrong_kind": wrong.step.kind}
        row |= {"first_wrong_step": chain.nodes.index(wrong) + 1, "finding": wrong.score.finding}
    return Done(_graded(row, item, chain, tolerance), note_of(trace), json_of(trace))


def _graded(row: Row, item: DataRow, chain: Chain | None, tolerance: float) -> Row:
    """An ambiguous answer is not right, and is counted apart from the other wrong ones."""
    row = row | grade(item, row["answers"], tolerance)
    if verdict(row) is not False:
        return row
    if chain and (unclear := ambiguity(chain.answer, item.answers, item.choices, tolerance)):
        return row | {"cause": "ambiguous", "ambiguity": unclear}
    return row | {"cause": cause_of(chain, row["answers"]["default"], item.question)}


def _doubt_of_truth(auditor: Auditor, posed: Posed) -> Row:
    """What the facts have in place of every true answer. Only the verifier is asked."""
    if not posed.item.answers or not isinstance(auditor.scorer, Verifier):
        return {}
    chains = [(Step(ANSWER, truth[:MAX_STEP_CHARS]),) for truth in posed.item.answers[:3]]
    scores = auditor.scorer.start(posed.problem).score(chains)
    against = all(score.finding and score.correctness < 0.5 for score in scores)
    return {"truth_finding": scores[0].finding} if against else {}
