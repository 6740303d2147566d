"""From a pilot study to the next one: fit models of people to its moves, and simulate power.

`fit` reads its data through `pilot_reader`. `power` simulates whole studies with `game_sampler`,
`sample_size` has the formulas, and `power_report` renders the result.
"""

from opaque_ros.people.fitting.result import FitResult
from opaque_ros.study.piloting.fit import fit_people

__all__ = ["FitResult", "fit_people"]
