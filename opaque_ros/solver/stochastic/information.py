"""The mutual information between the type and all that the human sees, in a game of chance."""

from collections.abc import Sequence

import numpy as np

from opaque_ros.solver import limits
from opaque_ros.solver.core.arrays import Floats, Indices, Mask, sorted_unique
from opaque_ros.solver.stochastic.graph import ChanceGraph

_DECIMALS = 10
"""Histories are merged if the logarithms of their posteriors agree to so many places."""
_ROUNDING = 1e-14


class Histories:
    """What the human may have seen so far, from each of some starts.

    Histories that lead to one node and leave an ideal observer with one posterior have the same
    future, so they are merged. One that leaves no doubt is dropped, as nothing later can add to it.

    Attributes:
        nodes: where each history has led.
        followed: how many histories have been followed in all.
    """

    def __init__(self, starts: Indices, prior: Floats) -> None:
        self.nodes, self.followed = starts, 0
        self._start = np.arange(len(starts))
        self._joint = prior
        """The chance of the type and the history together, by [type, history]."""
        self._unexplained = _doubt(prior)

    def extend(self, taken: Sequence[tuple[Indices, Indices]], graph: ChanceGraph) -> None:
        """Add a move, given for each type the histories that go on and the edges by which they do.

        Raises:
            TooLarge: if the histories have become too many.
        """
        self._unexplained -= self._doubt_at_each_start(graph.is_over[self.nodes])
        keys = [history * len(graph.successor) + edges for history, edges in taken]
        extended = sorted_unique(np.concatenate(keys))
        self.followed += len(extended)
        limits.HISTORIES.check(self.followed * len(taken))
        joint = np.zeros((len(taken), len(extended)))
        for place, (history, edges) in enumerate(taken):
            joint[place, extended.searchsorted(keys[place])] = (
                self._joint[place, history] * graph.chance[place, edges]
            )
        in_doubt = (joint > 0).sum(axis=0) > 1
        history, edges = np.divmod(extended[in_doubt], max(len(graph.successor), 1))
        self._merge(self._start[history], graph.successor[edges], joint[:, in_doubt])

    def bits(self) -> Floats:
        """The prior's entropy less the posterior's expected entropy, at each start."""
        bits = self._unexplained - self._doubt_at_each_start(slice(None))
        return np.where(bits > _ROUNDING, bits, 0)

    def _doubt_at_each_start(self, histories: Mask | slice) -> Floats:
        doubt = np.bincount(
            self._start[histories], _doubt(self._joint[:, histories]), len(self._unexplained)
        )
        return np.asarray(doubt, np.float64)

    def _merge(self, start: Indices, nodes: Indices, joint: Floats) -> None:
        with np.errstate(divide="ignore"):
            keys = np.array([start, nodes, *np.log(joint / joint.sum(axis=0)).round(_DECIMALS)])
        order = np.lexsort(keys)
        is_new = np.ones(len(order), bool)
        is_new[1:] = (keys[:, order[1:]] != keys[:, order[:-1]]).any(axis=0)
        firsts = np.flatnonzero(is_new)
        self._start, self.nodes = start[order[firsts]], nodes[order[firsts]]
        self._joint = np.add.reduceat(joint[:, order], firsts, axis=1)


def _doubt(joint: Floats) -> Floats:
    """Each history's chance times the entropy of its posterior, in bits."""
    posterior = joint / joint.sum(axis=0)
    return np.asarray(-(joint * np.log2(np.where(posterior, posterior, 1))).sum(axis=0))
