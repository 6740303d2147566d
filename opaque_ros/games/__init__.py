"""What a game is, the built-in games, and the files that describe users' own."""

from opaque_ros.games._checks import exact
from opaque_ros.games._forms import game_from_plain, game_to_plain
from opaque_ros.games._game import ChanceGame, Game, RobotType
from opaque_ros.games._grid import Axis, GridGame, RewardRule
from opaque_ros.games._learners import Learner, Observation
from opaque_ros.games._loading import BUILT_IN, load_game, running_code_of
from opaque_ros.games._rules import Rules
from opaque_ros.games._settings import Bonus, Human, HumanModel, Transparency
from opaque_ros.games._states import State, state_from_plain, state_to_plain
from opaque_ros.games._tower import Block, FallibleTower, Size, TowerGame, TowerReward
from opaque_ros.games._turns import Outcome

__all__ = [
    "BUILT_IN",
    "Axis",
    "Block",
    "Bonus",
    "ChanceGame",
    "FallibleTower",
    "Game",
    "GridGame",
    "Human",
    "HumanModel",
    "Learner",
    "Observation",
    "Outcome",
    "RewardRule",
    "RobotType",
    "Rules",
    "Size",
    "State",
    "TowerGame",
    "TowerReward",
    "Transparency",
    "exact",
    "game_from_plain",
    "game_to_plain",
    "load_game",
    "running_code_of",
    "state_from_plain",
    "state_to_plain",
]
