"""The paper's Figures 2-4 (`rollouts`, `sweeps`), and figures for the `advice` and its `curves`.

Each function draws to PNG, PDF or SVG files. matplotlib takes longer to import than most games take
to solve, so import these modules only when a figure is wanted.
"""
