"""Solves a game exactly (the paper's Eq. 4-6), and says whether the best robot is opaque.

The drawings are in `opaque_ros.solver.figures`, which is imported apart because matplotlib is slow
to load.
"""

from opaque_ros.solver.advice.recommendation import Advice, AdviceReason
from opaque_ros.solver.advice.trade_off import Performance, TradeOff
from opaque_ros.solver.advice.wording import advise, advise_on_length
from opaque_ros.solver.limits import TooLarge
from opaque_ros.solver.situations import Situation
from opaque_ros.solver.solution import Rollout, Solution, solve
from opaque_ros.solver.sweeps import (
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
from opaque_ros.solver.tables.table import PolicyTable, load_table
from opaque_ros.solver.timing import Timing
from opaque_ros.solver.verdicts import OptimalPolicies, Verdicts

__all__ = [
    "PAPER_HUMANS",
    "PAPER_LENGTHS",
    "TENTHS",
    "Advice",
    "AdviceReason",
    "Count",
    "Crossover",
    "Length",
    "OptimalPolicies",
    "Performance",
    "PolicyTable",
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
