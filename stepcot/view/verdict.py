"""What is said of the final answer: how it was chosen, and whether to trust it."""

import math
from collections import Counter
from typing import Literal

from stepcot.core.settings import RULES
from stepcot.core.tree import Chain
from stepcot.search import select
from stepcot.search.outcome import Outcome
from stepcot.search.select import Candidate
from stepcot.text.answers import vote_keys
from stepcot.text.grading import is_right
from stepcot.view.captions import chains, counted, score

Standing = Literal["trusted", "distrusted", "wrong"]

TITLES: dict[Standing, str] = {
    "trusted": "Final answer",
    "distrusted": "Final answer, in doubt",
    "wrong": "Final answer, wrong",
}

_LIKELIHOODS = {8: "high", 5: "fair", 0: "low"}  # From so many in ten.
_LOW_SCORE = 0.05  # Six steps that are each rated 0.6 multiply to less.
_SHOWN_ANSWERS = 8
_SHOWN_PRUNED = 3
_QUOTED_CHARS = 80


def no_answer(outcome: Outcome) -> str:
    if len(outcome.voters) == 1:
        return "The chain does not end in a stated answer, such as “Answer: 31”."
    return "No chain reached an answer."


def standing(outcome: Outcome, winner: Candidate) -> Standing:
    if outcome.truth and not _is_true(outcome, winner):
        return "wrong"
    return "distrusted" if _doubt(outcome, winner) else "trusted"


def remarks(outcome: Outcome, winner: Candidate) -> list[str]:
    """What a reader must know before taking the answer, in sentences."""
    truth = ""
    if outcome.truth and _is_true(outcome, winner):
        truth = "It matches the true answer."
    elif outcome.truth:
        truth = f"This is wrong: the true answer is {' or '.join(map(_quoted, outcome.truth[:3]))}."
    shares = _writers(outcome) or [_confidence(outcome, winner)]
    return list(filter(None, (truth, *shares, _doubt(outcome, winner), _moved(outcome, winner))))


def mistake(outcome: Outcome) -> str:
    """The first contradicted step of the leading chain that has one, with what refutes it."""
    for group in (group for group in outcome.groups() if group.voting):
        node = group.chain.first_wrong
        if node and node.verdict == "contradicted":
            name = outcome.writer(group.chain) or chains(group).lower()
            whose = f" of {name}" if outcome.chains[1:] else ""
            found = f" Found: {node.score.finding}." if node.score.finding else ""
            said = _quoted(node.step.replaces or node.step.text)
            return f"Step {group.chain.nodes.index(node) + 1}{whose} says {said}{found}"
    return ""


def rule(outcome: Outcome) -> str:
    voters = counted(len(outcome.voters), "new chain" if outcome.vote_from else "chain")
    early = not outcome.vote_from and len(outcome.chains) < outcome.planned
    stop = f"; it was settled early, before all {outcome.planned} were written" * early
    return f"by {RULES[outcome.rule]} over {voters}{stop}"


def tally(outcome: Outcome) -> tuple[list[Candidate], str]:
    """The leading answers, and a line for those that are left out."""
    rest = len(outcome.candidates) - _SHOWN_ANSWERS
    line = f"and {counted(rest, 'other answer')}" if rest > 0 else ""
    return outcome.candidates[:_SHOWN_ANSWERS], line


def support(outcome: Outcome, candidate: Candidate) -> str:
    """An answer's votes, with the number that the rule decides by."""
    votes = counted(candidate.votes, "vote")
    if outcome.rule == "best":
        return f"best score {score(candidate.best)}, {votes}"
    if outcome.rule == "majority" or not outcome.candidates[0].weight:
        return votes
    share = outcome.share(candidate)
    if 0.01 <= share <= 0.99 or share == 0 or len(outcome.candidates) == 1:
        return f"{votes}, {share:.0%} of the weight"
    return f"{votes}, {'under 1%' if share < 0.01 else 'over 99%'} of the weight"


def pruned(outcome: Outcome) -> str:
    """What a search gave up on; empty if it pruned nothing."""
    nodes = sorted((node for node in outcome.tree if node.pruned), key=lambda n: n.score.reward)
    if not nodes:
        return ""
    kept = {step.line for chain in outcome.chains for step in chain.steps}
    lost = Counter(node.step.text for node in nodes if node.step.line not in kept)
    named = list(lost)[:_SHOWN_PRUNED]
    parts = [f"{lost[text]:,} at {_quoted(text)}" for text in named]
    if others := lost.total() - sum(lost[text] for text in named):
        parts.append(f"{others:,} at other steps")
    if repeats := len(nodes) - lost.total():
        parts.append(f"{repeats:,} at a step that another chain went on from")
    return f"The search pruned {counted(len(nodes), 'unfinished chain')}: {'; '.join(parts)}"


def _is_true(outcome: Outcome, winner: Candidate) -> bool:
    return is_right(winner.answer, outcome.truth, outcome.choices, outcome.tolerance)


def _confidence(outcome: Outcome, winner: Candidate) -> str:
    """A chance is stated only for a model that it was measured for. One chain is no vote."""
    chance, voters = outcome.confidence or 0, len(outcome.voters)
    if not outcome.calibration:
        share = f"The vote's share is {chance:.0%}: {winner.votes:,} of {voters:,} chains gave it."
        return share if voters > 1 else ""
    words = next(words for least, words in _LIKELIHOODS.items() if _tenths(outcome) >= least)
    return f"Confidence is {words}: about {_tenths(outcome)} in 10 answers like this are right."


def _tenths(outcome: Outcome) -> int:
    return min(max(round(10 * (outcome.confidence or 0)), 1), 9)


def _writers(outcome: Outcome) -> list[str]:
    """What each writer answers by itself."""
    own: dict[str, list[Chain]] = {}
    for chain in outcome.voters if outcome.writers else ():
        own.setdefault(outcome.writer(chain), []).append(chain)
    said = []
    for name, its in own.items():
        found = select.tally(its, outcome.rule, outcome.chain_score, outcome.choices)
        votes = f" in {found[0].votes} of {len(its)} chains" if found and its[1:] else ""
        answer = f"answers {_quoted(found[0].answer)}{votes}" if found else "gives no answer"
        flagged = sum(chain.first_wrong is not None for chain in its)
        flags = f"{flagged} flagged" if its[1:] else "flagged" if flagged else "not flagged"
        said.append(f"{name or 'The edit'} {answer} ({flags}).")
    return said


def _doubt(outcome: Outcome, winner: Candidate) -> str:
    """Why the scorer distrusts the answer, going by the best chain that gave it."""
    chain = winner.chains[0]
    judged = math.prod(node.score.reward for node in chain.nodes if not node.unchecked)
    if wrong := chain.first_wrong:
        reason = f"it judges step {chain.nodes.index(wrong) + 1} of the winning chain to be wrong"
    elif max(winner.best, judged) < _LOW_SCORE:
        reason = "even the best chain that gave it scores very low"
    elif outcome.calibration and _tenths(outcome) < 5:
        reason = "its chance of being right is less than even"
    else:
        return ""
    return f"The scorer distrusts this answer: {reason}."


def _moved(outcome: Outcome, winner: Candidate) -> str:
    """What an edit did to the answer."""
    before = outcome.answer_before
    if before is None:
        return ""
    keys = vote_keys([before, winner.answer], outcome.choices)
    if keys.get(before) == keys.get(winner.answer):
        return "The edit left its chain's answer as it was."
    return f"The edit moved its chain's answer from {before or 'none'} to {winner.answer}."


def _quoted(text: str) -> str:
    return f"“{text}”" if len(text) <= _QUOTED_CHARS else f"“{text[:_QUOTED_CHARS]}…”"
