"""Constrained backups in a plain game."""

import numpy as np

from opaque_ros.solver.core.arrays import Floats
from opaque_ros.solver.core.constrained import ConstrainedBackups, has_several_types
from opaque_ros.solver.deterministic.graph import DeterministicGraph


class DeterministicConstrainedBackups(ConstrainedBackups[DeterministicGraph]):
    """Values are by [set, node] and weighted by the set's probability, as in `BayesianPolicy`."""

    def __init__(self, graph: DeterministicGraph) -> None:
        super().__init__(graph)
        self.final_values = self._set_probability * graph.final_reward
        self.pooled_effort_share = 1 / len(self._set_probability)
        self._full_set = int(self._believed_set[0])
        self._shared_actions = graph.shared_actions(np.flatnonzero(graph.belief[:, 0]).tolist())

    def pooled(self, steps_left: int, next_values: Floats) -> Floats:
        # Without chance, pooled types stay one set. Only its value is found; every set gets it.
        graph = self.graph
        node_count = graph.node_count(steps_left)
        moves = self._shared_actions, slice(None), slice(0, node_count)
        q_values = next_values[self._full_set].take(graph.successor[moves])
        if graph.reward is not None:
            q_values += graph.reward[moves] * self._set_probability[self._full_set, :node_count]
        values = q_values.max(axis=(0, 1), initial=-np.inf)
        return np.broadcast_to(values, (len(self._set_probability), node_count))

    def only_if_certain(self, values: Floats) -> Floats:
        is_unsure = has_several_types(np.arange(len(values)))
        return np.where(is_unsure[:, None], -np.inf, values)

    def at_start(self, values: Floats) -> float:
        return float(values[self._full_set, self.graph.starts[0]])

    def _q_values(self, next_values: Floats, nodes: slice) -> Floats:
        return self.graph.set_q_values(self._set_probability, next_values, nodes)

    def _from_set_values(self, set_values: Floats, must_end_certain: bool) -> Floats:
        return set_values  # A plain game never ends early.
