"""Augmented states, and stepping from one to the next (Eq. 3).

The methods of solving do this for all states at once, in arrays. Whatever plays a game one move at
a time uses `AugmentedDynamics`: policy tables, rollouts, and robots that play with people.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from opaque_ros.games.beliefs import Belief, BuiltInLearner, Observation
from opaque_ros.games.files.listed_games import ListedLearner
from opaque_ros.games.game import Game
from opaque_ros.games.human_models import Human
from opaque_ros.games.observer import Observer
from opaque_ros.games.states import State
from opaque_ros.games.tabulated import Transition


@dataclass(frozen=True, slots=True)
class Situation:
    """The paper's augmented state, at one step of a game.

    Attributes:
        step: the number of moves made so far.
        state: the game's state.
        belief: the human's probability for each type, in the order of the game's `types`.
        memory: in a table that was planned for people, the index of what they remember.
    """

    step: int
    state: State
    belief: tuple[float, ...]
    memory: int | None = None

    def __str__(self) -> str:
        state = "" if self.state is None else f", state {self.state}"
        memory = "" if self.memory is None else f", memory {self.memory}"
        return f"step {self.step}{state}, belief {list(self.belief)}{memory}"


@dataclass(frozen=True, slots=True)
class Decision:
    """Eq. 5's joint action.

    Attributes:
        human: the rational human's action, or the one that people most often take.
        robot: the action assigned to each type.
        chances: for people, the probability of each of the game's human actions.
    """

    human: str
    robot: tuple[str, ...]
    chances: tuple[float, ...] = ()


class AugmentedDynamics:
    """Eq. 3 for one situation at a time. Each belief update is computed once.

    States are indices into `game.tabulated`. `assigned` is the action that the policy gives each
    type, which a human who knows the policy compares with the action seen.
    """

    def __init__(self, game: Game) -> None:
        self._human = game.human
        self._tabulated = game.tabulated
        self._observer = Observer(game, game.human.learner)
        self.initial_belief = self._observer.initial_belief(
            robot_type.prior for robot_type in game.robot_types
        )
        # Observations are numbered, since a number is much faster to hash.
        self._observations: list[Observation] = []
        self._observation_indices: dict[Observation, int] = {}
        self._updates: dict[tuple[Belief, int], Belief] = {}
        self._next_states: dict[tuple[int, tuple[str, ...]], dict[int, set[int]]] = {}

    def next_belief(
        self,
        state_index: int,
        belief: Belief,
        assigned: tuple[str, ...],
        robot: str,
        transition: Transition,
    ) -> Belief:
        """The belief after the robot has taken the action `robot`, with this outcome."""
        return self._update(belief, self._observe(state_index, assigned, robot, transition))

    def reachable(
        self, state_index: int, belief: Belief, assigned: tuple[str, ...]
    ) -> Iterator[tuple[Belief, set[int]]]:
        """Each belief that a legal move leads to, with the states where play continues with it."""
        key = state_index, assigned if self._observer.learner.knows_policy else ()
        if key not in self._next_states:
            self._next_states[key] = self._next_states_by_observation(state_index, assigned)
        for observation, next_states in self._next_states[key].items():
            yield self._update(belief, observation), next_states

    def human_without_code(self) -> Human:
        """The game's human. A user's model is replaced by a record of its updates so far."""
        learner = self._observer.learner
        if isinstance(learner, BuiltInLearner):
            return self._human
        updates = [
            (before.odds, self._observations[observation], after.odds)
            for (before, observation), after in self._updates.items()
        ]
        return Human(ListedLearner.recording(learner, updates))

    def _update(self, belief: Belief, observation: int) -> Belief:
        updated = self._updates.get((belief, observation))
        if updated is None:
            updated = self._observer.update(belief, self._observations[observation])
            self._updates[belief, observation] = updated
        return updated

    def _observe(
        self, state_index: int, assigned: tuple[str, ...], robot: str, transition: Transition
    ) -> int:
        was_assigned = tuple([action == robot for action in assigned])
        observation = self._observer.observe(state_index, robot, transition, was_assigned)
        index = self._observation_indices.setdefault(observation, len(self._observations))
        if index == len(self._observations):
            self._observations.append(observation)
        return index

    def _next_states_by_observation(
        self, state_index: int, assigned: tuple[str, ...]
    ) -> dict[int, set[int]]:
        by_observation: dict[int, set[int]] = {}
        for (_, robot), transitions in self._tabulated.turn(state_index).transitions.items():
            for transition in transitions:
                observation = self._observe(state_index, assigned, robot, transition)
                next_states = by_observation.setdefault(observation, set())
                if self._tabulated.has_moves[transition.next_index]:
                    next_states.add(transition.next_index)
        return by_observation
