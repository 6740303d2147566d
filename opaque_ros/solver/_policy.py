"""What the two ways of solving a game have in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from opaque_ros.games import Bonus
from opaque_ros.solver._beliefs import Mind
from opaque_ros.solver._graph import Floats, Graph, Indices, Mask
from opaque_ros.solver._ties import Choices, Tolerance


class Policy(ABC):
    """Eq. 4-6, solved from every start of a graph.

    Time is counted in moves `left`. The last moves of a long game are a short game, so one policy answers for
    every length up to the game's own. A `spot` is the number by which the policy knows an augmented state.
    """

    starts: Indices
    """The spot of each of the graph's starts."""
    counted: list[int]
    """The types whose final beliefs the verdicts compare."""

    def __init__(self, graph: Graph, transparent: bool) -> None:
        self.graph = graph
        self.game = graph.game
        self.bonus: Bonus | None = self.game.bonus if transparent else None
        self._tolerance = Tolerance.of_one_step(self.game, transparent)

    @abstractmethod
    def value(self, left: int) -> Floats:
        """Eq. 4 at each start."""

    @abstractmethod
    def decide(self, left: int, spots: Indices) -> tuple[Choices, Choices]:
        """Eq. 6: the human's actions [spot] and the robot's [type, spot]."""

    @abstractmethod
    def advance(self, left: int, spots: Indices, human: Choices, robot: Choices) -> Indices:
        """Eq. 3."""

    @abstractmethod
    def node(self, spots: Indices) -> Indices:
        """The graph's node, and so the state, at each spot."""

    @abstractmethod
    def conviction(self, spots: Indices) -> Indices:
        """Numbers that, in plays from one start, are equal exactly where the beliefs are."""

    @abstractmethod
    def belief(self, spot: int) -> tuple[float, ...]:
        """The human's belief."""

    @abstractmethod
    def locate(self, states: Sequence[int], minds: Sequence[Mind]) -> Indices:
        """The spots with these states and minds, in a graph with one prior."""

    @abstractmethod
    def exposable(self, left: int) -> Mask:
        """For each start, whether some human policy ends at different beliefs with different types."""

    @abstractmethod
    def exposing_moves(self, left: int, start: int) -> dict[int, list[int]]:
        """For an exposable start, two types and the human's actions with each that tell them apart."""

    @abstractmethod
    def hangs_on_ties(self, left: int, opaque: Mask) -> Mask:
        """For each start, whether another optimal policy would overturn the verdict `opaque`."""
