"""From a pilot study to the next one: fit models of people to its moves, and simulate power.

`fit` is the entry point. It reads the data through `pilot_reader`, which takes `records` from
`store_reader` or `table_reader`, and `fit_report` renders its result. `power` simulates whole
studies with `game_sampler`, `sample_size` has the formulas, and `power_report` renders the result.
"""

from opaque_ros.people.fitting.result import FitResult
from opaque_ros.study.piloting.fit import fit_people

__all__ = ["FitResult", "fit_people"]
