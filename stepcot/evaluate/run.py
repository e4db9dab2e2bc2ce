"""An evaluation: answering a data set into a run folder."""

import itertools
import re
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

from stepcot.auditor import Auditor
from stepcot.core.errors import StepcotError
from stepcot.core.settings import RULES, Sampling
from stepcot.data.options import DEFAULTS, ReadOptions
from stepcot.data.replies import reply_of
from stepcot.data.rows import BadRow, DataRow, read_rows
from stepcot.evaluate.audit import open_audit
from stepcot.evaluate.loop import Done, Posed, complete
from stepcot.evaluate.methods import Answers, Methods, choose
from stepcot.evaluate.predictions import grade
from stepcot.evaluate.steps import score_steps, summarise_steps
from stepcot.evaluate.summary import summarise
from stepcot.pipeline import DROPPED, Pipeline
from stepcot.reasoner import Reasoner, pipeline_of
from stepcot.runs import Json, Row, locks_out, open_run
from stepcot.search.select import score_chain
from stepcot.text.grading import is_right
from stepcot.trace import json_of, note_of, outcome_of

# A local model decodes many chains at once for little more than one, but a kill loses the batch.
_BATCH = 16
_BATCH_CHAINS = 64
_AUTO_TILES = 2  # What an image counts for when its tiles are not known yet.
_NO_PRUNING = "This model cannot go on from a step, so whole chains are sampled in place of {}."
_UNMARKED = "Its steps have no labels, and those of other rows have."


@locks_out
def evaluate(
    data: Path,
    out: Path,
    load: Callable[[], Reasoner],
    sampling: Sampling,
    methods: Sequence[str],
    tolerance: float = 0.0,
    limit: int | None = None,
    options: ReadOptions = DEFAULTS,
    load_auditor: Callable[[], Auditor] | None = None,
) -> Json:
    """Answer the first `limit` usable rows, going on from any that `out` has, and summarise.

    Rows with marked steps grade the scorer instead, which `load_auditor` may give without a model.
    """
    items, bad = read_rows(data, options)
    if marked := [item for item in items if item.marks]:
        items, bad = marked, bad + [BadRow(i.row, _UNMARKED) for i in items if not i.marks]
    gold = all(item.steps and item.steps[-1].text in item.answers for item in items)
    if not marked and not gold and any(map(reply_of, items)):
        print(
            f"The rows of {data.name} carry reasoning or steps, and `eval` answers their questions "
            "afresh. To score and grade those steps, run: "
            f"stepcot audit {shlex.quote(str(data))} --out RUN",
            file=sys.stderr,
        )
    wanted = list(itertools.islice(_usable(items, bad), limit)) if limit else items
    if marked:
        auditor = load_auditor() if load_auditor else pipeline_of(load()).auditor
        run = open_audit(out, "steps", auditor, tolerance)
        mark = partial(map, partial(score_steps, auditor))
        return complete(run, data.name, items, wanted, bad, lambda b: [*mark(b)], summarise_steps)
    pipeline = pipeline_of(load())
    policy, asked, sampling = pipeline.policy, sampling.strategy, pipeline.possible(sampling)
    if asked != sampling.strategy:
        print(_NO_PRUNING.format(asked), file=sys.stderr)
    pipeline.use_disk_cache()
    settings = pipeline.settings | asdict(sampling) | {"methods": methods, "tolerance": tolerance}
    run = open_run(out, "eval", settings, policy.revision, policy.device, resume=True)
    go = partial(complete, run, data.name, items, wanted, bad)
    answerer = Methods(pipeline, sampling, methods)

    def answer(batch: Sequence[Posed]) -> list[Done]:
        results = zip(batch, answerer.answer([one.problem for one in batch]), strict=True)
        return [_done(one.item, result, sampling, tolerance) for one, result in results]

    return go(answer, partial(summarise, methods=methods), _batch(pipeline, answerer.chains))


def _usable(items: Iterable[DataRow], bad: list[BadRow]) -> Iterator[DataRow]:
    """The others are added to `bad`."""
    for item in items:
        try:
            item.problem()
        except StepcotError as error:
            bad.append(BadRow(item.row, str(error)))
        else:
            yield item


def _batch(pipeline: Pipeline, chains: int) -> int:
    """How many questions are answered together."""
    if pipeline.policy.device == "server":
        return 1
    tiles = pipeline.settings.get("tiles")
    bulk = tiles if isinstance(tiles, int) else _AUTO_TILES
    return max(1, min(_BATCH, _BATCH_CHAINS // chains) // bulk)


def _done(item: DataRow, result: Answers, sampling: Sampling, tolerance: float) -> Done:
    def right(answer: str | None) -> bool:
        return is_right(answer, item.answers, item.choices, tolerance)

    row: Row = {"answers": result.by_method, "replies": result.replies, "costs": result.costs}
    row |= grade(item, result.by_method, tolerance)
    if (trace := result.trace) is None:
        return Done(row)
    outcome = outcome_of(trace)
    if failed := int(trace.usage.get("failed_chains", 0)):
        row["failed_chains"] = failed
    chains = outcome.voters
    if outcome.winner:
        scores = [round(score_chain(chain, sampling.chain_score), 4) for chain in chains]
        row["chain_scores"] = {"all": scores, "selected": [round(outcome.winner.best, 4)]}
    if item.answers and sampling.strategy == "sample" and (failed or len(chains) == sampling.n):
        sizes = sorted({sampling.n, *(2**k for k in range(sampling.n.bit_length()))})
        row["curve"] = {
            str(n): {
                rule: right(choose(chains[:n], rule, sampling, item.choices)) for rule in RULES
            }
            | {"oracle": any(right(chain.answer) for chain in chains[:n])}
            for n in sizes
        }
    # Which chains were dropped is true of this question alone, and not of the run.
    note = re.split(rf"\d+ {DROPPED}", note_of(trace))[0].strip()
    return Done(row, note, json_of(trace))
