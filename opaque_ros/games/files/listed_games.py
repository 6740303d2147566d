"""Games and human models written out move by move: how a policy table holds Python ones.

There are two layouts, and their field names are the keys of table files. A plain game has a matrix
of next states for each state. Any other game has a list of outcomes.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

from opaque_ros.errors import InputError
from opaque_ros.games.beliefs import Learner, Observation, Odds, as_odds
from opaque_ros.games.drawing.listed import ListedDrawings
from opaque_ros.games.drawing.plane import Plane
from opaque_ros.games.drawing.sketch import Locate, Sketch
from opaque_ros.games.game import ChanceGame, Game
from opaque_ros.games.human_models import HumanModel
from opaque_ros.games.states import State, state_from_plain, state_to_plain


@dataclass(frozen=True)
class ListedUpdate:
    """One change of belief.

    Attributes:
        belief, after: odds such as "4:1". They are text because they outgrow JSON's exact numbers.
        seen: the state, action, assignment, outcome and chances of an `Observation`.
    """

    belief: str
    seen: Any
    after: str


@dataclass(frozen=True)
class ListedLearner(Learner):
    """A human model that looks its updates up. It knows only those that its table needs."""

    model: str
    sees_outcome: bool = False
    knows_policy: bool = False
    updates: tuple[ListedUpdate, ...] = field(default=(), compare=False, repr=False)

    @classmethod
    def recording(
        cls, learner: Learner, updates: Iterable[tuple[Odds, Observation, Odds]]
    ) -> "ListedLearner":
        """A substitute for `learner` that repeats these (belief, observation, next belief)."""
        listed = [
            ListedUpdate(_format_odds(before), _key(observation), _format_odds(after))
            for before, observation, after in updates
        ]
        return cls(
            model=learner.name,
            sees_outcome=bool(learner.sees_outcome),
            knows_policy=bool(learner.knows_policy),
            updates=tuple(dict.fromkeys(listed)),
        )

    @property
    def name(self) -> str:
        return self.model

    def update(self, belief: tuple[Fraction, ...], seen: Observation) -> Sequence[Fraction]:
        after = self._next_beliefs.get((_format_odds(as_odds(belief)), _key(seen)))
        if after is None:
            raise InputError(
                f"the {self.name} human is code, and the table lacks its answer to {seen.action!r}"
            )
        try:
            return [Fraction(int(weight)) for weight in after.split(":")]
        except ValueError:
            raise InputError(
                f"own_human.updates: expected odds such as 4:1, found {after[:80]!r}"
            ) from None

    @cached_property
    def _next_beliefs(self) -> dict[tuple[str, State], str]:
        # The round trip turns a file's lists into tuples, which can be hashed.
        return {
            (update.belief, state_from_plain(state_to_plain(update.seen))): update.after
            for update in self.updates
        }


def _key(seen: Observation) -> State:
    return seen.state, seen.action, seen.assigned, seen.outcome, seen.chances


def _format_odds(odds: Odds) -> str:
    return ":".join(map(str, odds))


_Matrix = tuple[tuple[float, ...], ...]


@dataclass(frozen=True)
class ListedState:
    """One state of a plain game.

    Attributes:
        next: the next state's index, by [human action][robot action]. Empty if there are no moves.
        reward: by [human action][robot action].
        likelihood: by [robot action][type], if the game has the `likelihood` human.
    """

    state: Any
    final_reward: float
    next: tuple[tuple[int, ...], ...] = ()
    reward: _Matrix = ()
    likelihood: _Matrix = ()


@dataclass(frozen=True)
class ListedOutcome:
    """One outcome of a move.

    Attributes:
        next: the next state's index.
        chances: the outcome's probability for each type; 0 if the type cannot make the move.
    """

    human: str
    robot: str
    next: int
    reward: float
    chances: tuple[float, ...]


@dataclass(frozen=True)
class ListedTurn:
    """One state of any game. The legal moves are those with outcomes; with none, the game ends."""

    state: Any
    final_reward: float
    words: str = ""
    outcomes: tuple[ListedOutcome, ...] = ()
    likelihood: _Matrix = ()


@dataclass(frozen=True, kw_only=True, repr=False)
class _LookUpGame(Game):
    """What the two layouts share. `listed_distances` is by [robot action][robot action]."""

    states: tuple[Any, ...]
    listed_distances: _Matrix
    drawings: ListedDrawings | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        robots = len(self.robot_actions)
        _check_shape(self.listed_distances, robots, robots, "distances")
        for index, entry in enumerate(self.states):
            if entry.likelihood:
                key = f"states[{index}].likelihood"
                _check_shape(entry.likelihood, robots, len(self.types), key)
        if self.drawings and len(self.drawings.states) not in (0, len(self.states)):
            raise InputError(f"drawings.states: expected one for each of {len(self.states)} states")

    def draw(self, sketch: Sketch, state: State) -> Locate | None:
        if not (self.drawings and self.drawings.states):
            return super().draw(sketch, state)
        self.drawings.draw(sketch, {self._indices[state]: 1.0})
        return None

    @cached_property
    def plane(self) -> Plane | None:
        return self.drawings.plane if self.drawings else None

    def final_reward(self, state: State) -> float:
        return float(self._entry(state).final_reward)

    def distance(self, first: str, second: str) -> float:
        row, column = self.robot_actions.index(first), self.robot_actions.index(second)
        return self.listed_distances[row][column]

    def likelihood(self, state: State, robot_type: str, action: str) -> float:
        listed: _Matrix = self._entry(state).likelihood
        if not listed:
            return super().likelihood(state, robot_type, action)
        return listed[self.robot_actions.index(action)][self.types.index(robot_type)]

    @cached_property
    def _indices(self) -> Mapping[State, int]:
        return {state_from_plain(entry.state): index for index, entry in enumerate(self.states)}

    def _entry(self, state: State) -> Any:
        if state not in self._indices:
            raise InputError(f"the game does not list the state {state!r}")
        return self.states[self._indices[state]]

    def _state_at(self, index: int) -> State:
        return state_from_plain(self.states[index].state)

    def _check_state_index(self, index: int, key: str) -> None:
        if not 0 <= index < len(self.states):
            raise InputError(f"{key}: there is no state number {index}")


@dataclass(frozen=True, kw_only=True, repr=False)
class ListedGame(_LookUpGame):
    """A plain game that looks its moves up."""

    states: tuple[ListedState, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        humans, robots = len(self.human_actions), len(self.robot_actions)
        for index, entry in enumerate(self.states):
            if entry.next:
                _check_shape(entry.next, humans, robots, f"states[{index}].next")
                _check_shape(entry.reward, humans, robots, f"states[{index}].reward")
            for row in entry.next:
                for next_index in row:
                    self._check_state_index(next_index, f"states[{index}].next")

    def move(self, state: State, human: str, robot: str) -> State:
        row = self._entry_with_moves(state).next[self.human_actions.index(human)]
        return self._state_at(row[self.robot_actions.index(robot)])

    def reward(self, state: State, human: str, robot: str) -> float:
        row = self._entry_with_moves(state).reward[self.human_actions.index(human)]
        return row[self.robot_actions.index(robot)]

    def _entry_with_moves(self, state: State) -> ListedState:
        entry: ListedState | None = self._entry(state) if state in self._indices else None
        if entry is None or not entry.next:
            raise InputError(f"the game lists no moves from the state {state!r}")
        return entry


@dataclass(frozen=True, kw_only=True, repr=False)
class ListedChanceGame(_LookUpGame, ChanceGame):
    """Any game that looks its outcomes up. It knows the states that `listed_steps` moves reach."""

    states: tuple[ListedTurn, ...]
    listed_steps: int

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.steps > self.listed_steps:
            raise InputError(
                f"the game lists its moves for {self.listed_steps} steps; "
                "solve it from its own file"
            )
        for index, entry in enumerate(self.states):
            key = f"states[{index}].outcomes"
            chances = tuple(outcome.chances for outcome in entry.outcomes)
            _check_shape(chances, len(chances), len(self.types), f"the chances of {key}")
            for outcome in entry.outcomes:
                self._check_state_index(outcome.next, key)

    def outcomes(
        self, state: State, human: str, robot: str, robot_type: str
    ) -> Sequence[tuple[float, State, float]]:
        type_index = self.types.index(robot_type)
        return [
            (outcome.chances[type_index], self._state_at(outcome.next), outcome.reward)
            for outcome in self._entry(state).outcomes
            if (outcome.human, outcome.robot) == (human, robot)
        ]

    def human_can(self, state: State) -> Sequence[str]:
        return list(dict.fromkeys(outcome.human for outcome in self._entry(state).outcomes))

    def robot_can(self, state: State, robot_type: str) -> Sequence[str]:
        type_index = self.types.index(robot_type)
        outcomes = self._entry(state).outcomes
        actions = [outcome.robot for outcome in outcomes if outcome.chances[type_index]]
        return list(dict.fromkeys(actions))

    def over(self, state: State) -> bool:
        return not self._entry(state).outcomes

    def state_in_words(self, state: State) -> str:
        return str(self._entry(state).words)


def list_states(game: Game) -> tuple[ListedState, ...]:
    """A plain game in the layout of `ListedGame`."""
    tabulated = game.tabulated
    entries = []
    for index, state in enumerate(tabulated.states):
        next_indices, rewards = [], []
        if tabulated.has_moves[index]:
            transitions = tabulated.turn(index).transitions
            for human in game.human_actions:
                row = [transitions[human, robot][0] for robot in game.robot_actions]
                next_indices.append(tuple(transition.next_index for transition in row))
                rewards.append(tuple(transition.reward for transition in row))
        entries.append(
            ListedState(
                state=state_to_plain(state),
                final_reward=float(tabulated.final_reward[index]),
                next=tuple(next_indices),
                reward=tuple(rewards),
                likelihood=_likelihoods_if_needed(game, index),
            )
        )
    return tuple(entries)


def list_turns(game: Game) -> tuple[ListedTurn, ...]:
    """Any game in the layout of `ListedChanceGame`."""
    tabulated = game.tabulated
    entries = []
    for index, state in enumerate(tabulated.states):
        outcomes = []
        if tabulated.has_moves[index]:
            for (human, robot), transitions in tabulated.turn(index).transitions.items():
                outcomes += [ListedOutcome(human, robot, *transition) for transition in transitions]
        entries.append(
            ListedTurn(
                state=state_to_plain(state),
                final_reward=float(tabulated.final_reward[index]),
                words=str(game.state_in_words(state)),
                outcomes=tuple(outcomes),
                likelihood=_likelihoods_if_needed(game, index),
            )
        )
    return tuple(entries)


def _likelihoods_if_needed(game: Game, state_index: int) -> _Matrix:
    if game.human.model is HumanModel.LIKELIHOOD and game.tabulated.has_moves[state_index]:
        return game.likelihoods(game.tabulated.states[state_index])
    return ()


def _check_shape(matrix: _Matrix, rows: int, columns: int, key: str) -> None:
    expected = [columns] * rows
    found = [len(row) for row in matrix]
    if found != expected:
        raise InputError(f"{key}: expected lists of lengths {expected}, found {found}")
