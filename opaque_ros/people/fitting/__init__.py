"""Fitting models of people to a pilot's moves. This needs SciPy."""
