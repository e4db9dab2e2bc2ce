"""Finishing chains without scoring them."""

from collections.abc import Sequence
from dataclasses import replace

from stepcot.core.protocols import Policy, Request
from stepcot.core.steps import ANSWER, Path


def finish(policy: Policy, requests: Sequence[Request]) -> list[Path]:
    """Each request's path, continued to its answer."""
    paths = [request.path for request in requests]
    while waiting := [i for i, path in enumerate(paths) if not path or path[-1].kind != ANSWER]:
        asks = [
            replace(requests[i], path=paths[i], seed=f"{requests[i].seed}/{len(paths[i])}")
            for i in waiting
        ]
        for index, proposal in zip(waiting, policy.propose(asks), strict=True):
            paths[index] = (*paths[index], proposal.step)
    return paths
