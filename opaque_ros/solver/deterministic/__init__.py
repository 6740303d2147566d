"""The fast method, for *plain* games like the paper's: every move is legal and has one outcome.

The stochastic method gives the same answers for these games. This one exists because it is up to
2,000 times faster. Its moves form a dense array, so a backup is one look-up for all nodes, and each
type has a single rollout, so opacity compares beliefs and not distributions of them.

`action_only` and `bayesian` solve Eq. 4-6 for the two kinds of human, and `policy` plays the
result. `final_beliefs` decides opacity. `tie_range` serves the advice.
"""
