"""Fits models of people to a pilot study's moves. This package needs SciPy.

`pilot` holds the data, `likelihood` scores a model on them, and `estimator` maximises that score.
`model_selection` cross-validates each model and returns a `result`. `uncertainty` has the
bootstrap, the differences between participants, and what the data cannot tell.
"""
