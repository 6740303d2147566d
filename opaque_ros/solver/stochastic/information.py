"""The mutual information between the robot's type and all that the human sees."""

from collections.abc import Sequence

import numpy as np

from opaque_ros.solver import limits
from opaque_ros.solver.core.arrays import Floats, Indices, Mask, sorted_unique
from opaque_ros.solver.stochastic.graph import StochasticGraph

_LOG_POSTERIOR_DECIMALS = 10
_NEGLIGIBLE_BITS = 1e-14


class Histories:
    """What the human may have seen so far, from each of a graph's starts.

    Histories that lead to the same node and the same ideal posterior have the same future, so they
    are merged. One that leaves no doubt about the type is dropped, as nothing can add to it.

    Attributes:
        nodes: where each history has led.
        count: how many histories have been followed in all.
    """

    def __init__(self, graph: StochasticGraph) -> None:
        self._graph = graph
        self.nodes = graph.starts
        self.count = 0
        self._start = np.arange(len(graph.starts))
        self._joint = graph.belief[:, graph.starts]
        """P(type, history), by [type, history]."""
        self._bits = _weighted_entropy(self._joint)
        """For each start, the prior's entropy less that left by histories which have ended."""

    def extend(self, edges_by_type: Sequence[tuple[Indices, Indices]]) -> None:
        """Add one move, given each type's (histories that continue, edges that they take).

        Raises:
            TooLarge: if there are too many histories.
        """
        graph = self._graph
        self._bits -= self._entropy_by_start(graph.is_over[self.nodes])

        # A longer history is known by the key `history × edge_count + edge`.
        edge_count = max(len(graph.successor), 1)
        keys_by_type = [history * edge_count + edges for history, edges in edges_by_type]
        keys = sorted_unique(np.concatenate(keys_by_type))
        self.count += len(keys)
        limits.HISTORIES.check(self.count * len(edges_by_type))

        joint = np.zeros((len(edges_by_type), len(keys)))
        for index, (history, edges) in enumerate(edges_by_type):
            columns = keys.searchsorted(keys_by_type[index])
            joint[index, columns] = self._joint[index, history] * graph.probability[index, edges]
        is_uncertain = (joint > 0).sum(axis=0) > 1
        history, edges = np.divmod(keys[is_uncertain], edge_count)
        self._merge(self._start[history], graph.successor[edges], joint[:, is_uncertain])

    def mutual_information(self) -> Floats:
        """For each start, the prior's entropy less the posterior's expected entropy, in bits."""
        bits = self._bits - self._entropy_by_start(slice(None))
        return np.where(bits > _NEGLIGIBLE_BITS, bits, 0)

    def _entropy_by_start(self, histories: Mask | slice) -> Floats:
        entropy = _weighted_entropy(self._joint[:, histories])
        return np.asarray(np.bincount(self._start[histories], entropy, len(self._bits)), np.float64)

    def _merge(self, start: Indices, nodes: Indices, joint: Floats) -> None:
        with np.errstate(divide="ignore"):
            log_posterior = np.log(joint / joint.sum(axis=0)).round(_LOG_POSTERIOR_DECIMALS)
        keys = np.array([start, nodes, *log_posterior])
        order = np.lexsort(keys)
        is_first = np.ones(len(order), bool)
        is_first[1:] = (keys[:, order[1:]] != keys[:, order[:-1]]).any(axis=0)
        firsts = np.flatnonzero(is_first)
        self._start = start[order[firsts]]
        self.nodes = nodes[order[firsts]]
        self._joint = np.add.reduceat(joint[:, order], firsts, axis=1)


def _weighted_entropy(joint: Floats) -> Floats:
    """Each history's probability times the entropy of its posterior, in bits."""
    posterior = joint / joint.sum(axis=0)
    return np.asarray(-(joint * np.log2(np.where(posterior, posterior, 1))).sum(axis=0))
