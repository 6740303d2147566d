"""How people really play: models of them, and the best policy for them.

Fitting needs SciPy, and is imported apart.
"""

from opaque_ros.people.game_view import Choice, ObservedMove
from opaque_ros.people.model import People
from opaque_ros.people.parameters import Chance, Positive, Rate, Shares
from opaque_ros.people.planning.best_policy import plan_for
from opaque_ros.people.population import load_people

__all__ = [
    "Chance",
    "Choice",
    "ObservedMove",
    "People",
    "Positive",
    "Rate",
    "Shares",
    "load_people",
    "plan_for",
]
