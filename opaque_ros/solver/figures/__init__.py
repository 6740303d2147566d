"""Figures: those of the `paper`, and those that support the `advice`, in one `style`.

Each function draws to PNG, PDF or SVG files. matplotlib takes longer to import than most games take
to solve, so import these modules only when a figure is wanted.
"""
