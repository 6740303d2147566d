"""Games: a human and a robot of hidden type move at the same time for one shared reward.

`rules` and `game` define a game. `beliefs`, `human_models` and `observer` define how the human
learns the robot's type. `exploration` turns any game into the `tabulated` form that the solver
reads, and `continuous` has the games with too many states for that. `builtin` has the towers,
grids, handovers and reaching, `drawing` is how a game shows its state, and `files` reads and
writes games as data.
"""

from opaque_ros.games.beliefs import Learner, Observation
from opaque_ros.games.builtin.tower import TowerGame
from opaque_ros.games.continuous.game import ContinuousGame
from opaque_ros.games.drawing.plane import Goal, Plane
from opaque_ros.games.drawing.sketch import Sketch
from opaque_ros.games.files.loading import load_game
from opaque_ros.games.game import Bonus, ChanceGame, Game, Transparency
from opaque_ros.games.human_models import Human, HumanModel
from opaque_ros.games.rules import Outcome, RobotType
from opaque_ros.games.states import State

__all__ = [
    "Bonus",
    "ChanceGame",
    "ContinuousGame",
    "Game",
    "Goal",
    "Human",
    "HumanModel",
    "Learner",
    "Observation",
    "Outcome",
    "Plane",
    "RobotType",
    "Sketch",
    "State",
    "TowerGame",
    "Transparency",
    "load_game",
]
