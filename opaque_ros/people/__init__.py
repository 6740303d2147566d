"""How people really play: models of them, and the best policy for them.

Fitting needs SciPy, and is imported apart.
"""

from opaque_ros.people._file import load_people
from opaque_ros.people._model import People
from opaque_ros.people._parameters import Chance, Positive, Rate, Shares
from opaque_ros.people._planning import plan_for
from opaque_ros.people._views import Choice, SeenMove

__all__ = [
    "Chance",
    "Choice",
    "People",
    "Positive",
    "Rate",
    "SeenMove",
    "Shares",
    "load_people",
    "plan_for",
]
