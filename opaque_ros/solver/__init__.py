"""Solves a game exactly (the paper's Eq. 4-6), and says whether the best robot is opaque.

The drawings are in `opaque_ros.solver.figures`, which is imported apart because matplotlib is slow
to load.
"""

from opaque_ros.solver._advice import advise, advise_on_length
from opaque_ros.solver._limits import TooLarge
from opaque_ros.solver._situation import Situation
from opaque_ros.solver._solution import Rollout, Solution, solve
from opaque_ros.solver._surveys import (
    PAPER_HUMANS,
    PAPER_LENGTHS,
    TENTHS,
    Count,
    Crossover,
    Length,
    Start,
    classify,
    crossover,
    sweep,
)
from opaque_ros.solver._table import PolicyTable, load_table
from opaque_ros.solver._trade_off import Performance, TradeOff
from opaque_ros.solver._verdicts import OptimalPolicies, Verdicts
from opaque_ros.solver.recommendation import Advice, Reason
from opaque_ros.solver.timing import Timing

__all__ = [
    "PAPER_HUMANS",
    "PAPER_LENGTHS",
    "TENTHS",
    "Advice",
    "Count",
    "Crossover",
    "Length",
    "OptimalPolicies",
    "Performance",
    "PolicyTable",
    "Reason",
    "Rollout",
    "Situation",
    "Solution",
    "Start",
    "Timing",
    "TooLarge",
    "TradeOff",
    "Verdicts",
    "advise",
    "advise_on_length",
    "classify",
    "crossover",
    "load_table",
    "solve",
    "sweep",
]
