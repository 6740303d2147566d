"""What a game is, the built-in games, and the files that describe users' own."""

from opaque_ros.games.beliefs import Learner, Observation
from opaque_ros.games.builtin.grid import Axis, GridGame, RewardRule
from opaque_ros.games.builtin.tower import Block, FallibleTower, Size, TowerGame, TowerReward
from opaque_ros.games.checks import exact
from opaque_ros.games.exploration import Rules
from opaque_ros.games.files.loading import BUILT_IN, load_game, reporting_user_errors
from opaque_ros.games.files.schema import game_from_plain, game_to_plain
from opaque_ros.games.game import ChanceGame, Game, RobotType
from opaque_ros.games.human_models import Bonus, Human, HumanModel, Transparency
from opaque_ros.games.states import State, state_from_plain, state_to_plain
from opaque_ros.games.tabulated import Outcome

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
    "reporting_user_errors",
    "state_from_plain",
    "state_to_plain",
]
