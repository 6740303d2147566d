"""Solves a game exactly (the paper's Eq. 4-6), and says whether the best robot is opaque."""

from opaque_ros.solver._situation import Situation
from opaque_ros.solver._solution import Rollout, Solution, solve
from opaque_ros.solver._table import PolicyTable, load_table
from opaque_ros.solver._verdicts import OptimalPolicies, Verdicts

__all__ = ["OptimalPolicies", "PolicyTable", "Rollout", "Situation", "Solution", "Verdicts", "load_table", "solve"]
