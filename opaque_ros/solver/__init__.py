"""Solves a game (the paper's Eq. 4-6), and says whether its robot should be transparent.

Start at `solution.solve`. `methods` chooses between the exact `deterministic` and `stochastic`
methods and the approximate `continuous` one, which share `core`. `verdicts` applies Section 4.1's
definitions of opacity, and `sweeps` counts them as Section 5 does. `advice` tells a designer what
to do, `tables` stores a policy for a robot to play, and `figures` draws the results.
"""

from opaque_ros.solver.advice.crossover import crossover
from opaque_ros.solver.situations import Situation
from opaque_ros.solver.solution import Solution, solve
from opaque_ros.solver.sweeps import classify, sweep
from opaque_ros.solver.tables.table import PolicyTable, load_table
from opaque_ros.solver.timing import Timing
from opaque_ros.solver.verdicts import Verdicts

__all__ = [
    "PolicyTable",
    "Situation",
    "Solution",
    "Timing",
    "Verdicts",
    "classify",
    "crossover",
    "load_table",
    "solve",
    "sweep",
]
