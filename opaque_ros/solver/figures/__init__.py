"""The paper's Figures 2-4, and the figures that go past them.

Each function draws to a PNG, PDF or SVG file.
"""

from opaque_ros.solver.figures.advice import draw_crossover, draw_trade_off
from opaque_ros.solver.figures.curves import draw_curves
from opaque_ros.solver.figures.rollouts import draw_rollouts
from opaque_ros.solver.figures.sweeps import draw_opacity, draw_optimal_policies

__all__ = [
    "draw_crossover",
    "draw_curves",
    "draw_opacity",
    "draw_optimal_policies",
    "draw_rollouts",
    "draw_trade_off",
]
