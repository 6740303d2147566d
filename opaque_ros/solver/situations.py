"""The two halves of a policy's row."""

from collections.abc import Iterator
from dataclasses import dataclass

from opaque_ros.games import Game, Human, Observation, State
from opaque_ros.games.beliefs import Belief, BuiltInLearner
from opaque_ros.games.files.listed_learner import ListedLearner
from opaque_ros.games.observer import Observer
from opaque_ros.games.tabulated import Transition


@dataclass(frozen=True, slots=True)
class Situation:
    """The paper's augmented state, with the number of moves made so far.

    `belief` is in the order of the types.

    In a table that was planned for people, `memory` is the number of what they remember.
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
    """Eq. 5's joint action: the human's, and one for each type.

    People have `chances` of each of the game's human actions, and `human` is their likeliest.
    """

    human: str
    robot: tuple[str, ...]
    chances: tuple[float, ...] = ()


class AugmentedDynamics:
    """The beliefs that a game's moves lead to.

    A state is given by its `place`, and `robot` is each type's action.
    """

    def __init__(self, game: Game) -> None:
        self._game = game
        self._observer = Observer(game, game.human.learner)
        self.first_belief = self._observer.first_belief(
            robot_type.prior for robot_type in game.robot_types
        )
        self._tells_states_apart = self._observer.tells_states_apart or not game.is_plain
        self._actions_seen: dict[int, dict[str, Observation]] = {}
        self._numbers: dict[Observation, int] = {}
        self._sights: list[Observation] = []
        self._moves: dict[tuple[int, tuple[str, ...]], list[tuple[int, tuple[int, ...]]]] = {}
        self._updates: dict[tuple[Belief, int], tuple[Belief, tuple[float, ...]]] = {}

    def after(
        self, place: int, belief: Belief, robot: tuple[str, ...], action: str, branch: Transition
    ) -> Belief:
        """The belief once the robot's `action` has turned out as `branch`."""
        return self._update(belief, self._sight(place, robot, action, branch))[0]

    def onward(
        self, place: int, belief: Belief, robot: tuple[str, ...]
    ) -> Iterator[tuple[Belief, tuple[float, ...], tuple[int, ...]]]:
        """Each belief that a legal move can lead to, its chances, and the states in which the game
        goes on with it.
        """
        case = place, robot if self._observer.learner.knows_policy else ()
        if case not in self._moves:
            self._moves[case] = self._arrivals_by_sight(place, robot)
        for sight, arrivals in self._moves[case]:
            yield *self._update(belief, sight), arrivals

    def human_without_code(self) -> Human:
        """The game's human or, if that model is a user's own, one that looks up the updates made so
        far.
        """
        learner = self._observer.learner
        if isinstance(learner, BuiltInLearner):
            return self._game.human
        updates = self._updates.items()
        listed = [
            (before.odds, self._sights[sight], after.odds)
            for (before, sight), (after, _) in updates
        ]
        return Human(ListedLearner.of(learner, listed))

    def _update(self, belief: Belief, sight: int) -> tuple[Belief, tuple[float, ...]]:
        known = self._updates.get((belief, sight))
        if known is None:
            learnt = self._observer.after(belief, self._sights[sight])
            known = self._updates[belief, sight] = learnt, learnt.chances
        return known

    def _sight(self, place: int, robot: tuple[str, ...], action: str, branch: Transition) -> int:
        turns = self._game.turns
        context = place if self._tells_states_apart else 0
        if context not in self._actions_seen:
            turn = turns.at(place)
            assert turn is not None
            self._actions_seen[context] = self._observer.actions_seen(
                turns.states[place], turn.robot
            )
        assigned, arrival = tuple([own == action for own in robot]), turns.states[branch.arrival]
        seen = self._observer.move_seen(
            self._actions_seen[context][action], assigned, branch, arrival
        )
        if seen not in self._numbers:
            self._numbers[seen] = len(self._sights)
            self._sights.append(seen)
        return self._numbers[seen]

    def _arrivals_by_sight(
        self, place: int, robot: tuple[str, ...]
    ) -> list[tuple[int, tuple[int, ...]]]:
        turns = self._game.turns
        turn = turns.at(place)
        assert turn is not None
        by_sight: dict[int, set[int]] = {}
        for (_, action), branches in turn.branches.items():
            for branch in branches:
                arrivals = by_sight.setdefault(self._sight(place, robot, action, branch), set())
                if turns.goes_on[branch.arrival]:
                    arrivals.add(branch.arrival)
        return [(sight, tuple(arrivals)) for sight, arrivals in by_sight.items()]
