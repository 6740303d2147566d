"""How people really play: models of their moves, and the best robot for them.

`model` is the interface, `built_in` and `rational` implement it, `population` is the people file,
and `simulation` plays a model through a game. `planning` finds the best policy for a model.
`fitting` estimates models from data; it needs SciPy, and is imported separately.
"""

from opaque_ros.people.model import People
from opaque_ros.people.parameters import Chance, Positive, Rate, Shares
from opaque_ros.people.planning.best_policy import plan_for
from opaque_ros.people.population import load_people

__all__ = ["Chance", "People", "Positive", "Rate", "Shares", "load_people", "plan_for"]
