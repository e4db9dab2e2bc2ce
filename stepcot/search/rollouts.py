"""The one loop that finishes chains. Searches, rollouts and PPO all run on it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from stepcot.core.protocols import Policy, Proposal, Request
from stepcot.core.steps import ANSWER, Steps


def rounds(
    policy: Policy, requests: Sequence[Request], seed: Callable[[int, int], str]
) -> Iterator[dict[int, Proposal]]:
    """The next step of each chain that has not answered, by its request's index, until all have.

    `seed` takes that index and the chain's length so far. A caller may change the dictionary that
    it is given, and the chains go on from what it then holds.
    """
    chains = [request.steps for request in requests]
    while waiting := [i for i, steps in enumerate(chains) if not steps or steps[-1].kind != ANSWER]:
        asks = [
            replace(requests[i], steps=chains[i], seed=seed(i, len(chains[i]))) for i in waiting
        ]
        proposals = dict(zip(waiting, policy.propose(asks), strict=True))
        yield proposals
        for index, proposal in proposals.items():
            chains[index] += (proposal.step,)


def finish(policy: Policy, requests: Sequence[Request]) -> list[Steps]:
    """Each request's chain, continued to its answer, without scores."""
    chains = [request.steps for request in requests]
    for proposals in rounds(policy, requests, lambda i, depth: f"{requests[i].seed}/{depth}"):
        for index, proposal in proposals.items():
            chains[index] += (proposal.step,)
    return chains
