"""Constrained backups in any game."""

import numpy as np

from opaque_ros.solver.core.arrays import Floats
from opaque_ros.solver.core.backups import LEAST_LEGAL
from opaque_ros.solver.core.constrained import ConstrainedBackups, has_several_types
from opaque_ros.solver.stochastic.backups import FULL_SET, StochasticBackups
from opaque_ros.solver.stochastic.graph import StochasticGraph


class StochasticConstrainedBackups(ConstrainedBackups[StochasticGraph]):
    """Values are by node, as in `StochasticPolicy`."""

    pooled_effort_share = 0.5

    def __init__(self, graph: StochasticGraph) -> None:
        super().__init__(graph)
        self._backups = StochasticBackups(graph, None, self.tolerance)
        self.effort = self._backups.effort
        self.final_values = graph.final_reward

    def pooled(self, steps_left: int, next_values: Floats) -> Floats:
        count = self.graph.node_count(steps_left)
        q_values = self._q_values(next_values, slice(0, count))
        by_node = q_values[:, self._believed_set[:count], :, np.arange(count)]
        return self._from_set_values(by_node.max(axis=(1, 2))[None], must_end_certain=False)

    def only_if_certain(self, values: Floats) -> Floats:
        is_unsure = has_several_types(self._believed_set[: len(values)])
        return np.where(is_unsure, -np.inf, values)

    def at_start(self, values: Floats) -> float:
        return float(values[self.graph.starts[0]])

    def _q_values(self, next_values: Floats, nodes: slice) -> Floats:
        return self._backups.set_q_values(next_values, nodes)

    def _from_set_values(self, set_values: Floats, must_end_certain: bool) -> Floats:
        values = set_values[FULL_SET]
        if_continuing = np.where(values > LEAST_LEGAL, values, -np.inf)
        if_over = self.final_values[: len(values)]
        if must_end_certain:
            if_over = self.only_if_certain(if_over)
        return np.where(self.graph.is_over[: len(values)], if_over, if_continuing)
