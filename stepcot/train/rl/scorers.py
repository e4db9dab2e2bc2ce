"""The scorer behind a reward."""

from stepcot.core.protocols import Scorer
from stepcot.core.settings import WITNESSES, Tiles
from stepcot.models.tuned.model import Model
from stepcot.tools.toolbox import Toolbox
from stepcot.train.rl.rewards import Reward
from stepcot.verify.prm.scorer import PrmScorer
from stepcot.verify.prm.weights import load_prm
from stepcot.verify.verifier import Verifier


def reward_scorer(
    reward: Reward, chosen: str, model: Model, tiles: Tiles, toolbox: Toolbox
) -> Scorer | None:
    """`chosen` is a PRM or "verifier". It counts only if the reward leaves the choice open."""
    name = chosen if reward.scorer == "auto" else reward.scorer
    if name is None:
        return None
    if name == "verifier":
        return Verifier(toolbox.specialists, WITNESSES)
    prm = load_prm(name, model.checkpoint.name)
    return PrmScorer(prm, model, WITNESSES, tiles, toolbox=toolbox)
