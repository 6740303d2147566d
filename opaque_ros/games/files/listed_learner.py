"""How a policy table carries a Python game with chance, legal actions, endings or words, and a
Python human model.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

from opaque_ros.errors import InputError
from opaque_ros.games.beliefs import Learner, Observation, Odds, as_odds
from opaque_ros.games.files.listed_games import check_shape
from opaque_ros.games.game import ChanceGame, Game
from opaque_ros.games.human_models import HumanModel
from opaque_ros.games.states import State, state_from_plain, state_to_plain


@dataclass(frozen=True)
class ListedOutcome:
    """`next` is a place in the list of states, and `chances` has one for each type: 0 where the
    move is not legal.
    """

    human: str
    robot: str
    next: int
    reward: float
    chances: tuple[float, ...]


@dataclass(frozen=True)
class ListedTurn:
    """One state. The legal moves are those with outcomes, and a state with none ends the game."""

    state: Any
    final_reward: float
    words: str = ""
    outcomes: tuple[ListedOutcome, ...] = ()
    likelihood: tuple[tuple[float, ...], ...] = ()
    """Indexed [robot action][type]."""


@dataclass(frozen=True, kw_only=True)
class ListedChanceGame(ChanceGame):
    """Plays by looking outcomes up.

    It knows only the states that `listed_steps` moves can reach.
    """

    states: tuple[ListedTurn, ...]
    listed_distances: tuple[tuple[float, ...], ...]
    listed_steps: int

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.steps > self.listed_steps:
            raise InputError(
                f"the game lists its moves for {self.listed_steps} steps; solve it from its own "
                "file"
            )
        robots, types = len(self.robot_actions), len(self.types)
        check_shape(self.listed_distances, [robots] * robots, "distances")
        for place, listed in enumerate(self.states):
            chances = tuple(each.chances for each in listed.outcomes)
            check_shape(chances, [types] * len(chances), f"the chances of states[{place}].outcomes")
            if listed.likelihood:
                check_shape(listed.likelihood, [types] * robots, f"states[{place}].likelihood")
            for stray in (
                each.next for each in listed.outcomes if not 0 <= each.next < len(self.states)
            ):
                raise InputError(f"states[{place}].outcomes: there is no state number {stray}")

    def outcomes(
        self, state: State, human: str, robot: str, robot_type: str
    ) -> Sequence[tuple[float, State, float]]:
        place = self.types.index(robot_type)
        listed = (
            each
            for each in self._listed(state).outcomes
            if (each.human, each.robot) == (human, robot)
        )
        return [
            (each.chances[place], state_from_plain(self.states[each.next].state), each.reward)
            for each in listed
        ]

    def human_can(self, state: State) -> Sequence[str]:
        return list(dict.fromkeys(each.human for each in self._listed(state).outcomes))

    def robot_can(self, state: State, robot_type: str) -> Sequence[str]:
        place = self.types.index(robot_type)
        return list(
            dict.fromkeys(
                each.robot for each in self._listed(state).outcomes if each.chances[place]
            )
        )

    def over(self, state: State) -> bool:
        return not self._listed(state).outcomes

    def final_reward(self, state: State) -> float:
        return self._listed(state).final_reward

    def state_in_words(self, state: State) -> str:
        return self._listed(state).words

    def distance(self, first: str, second: str) -> float:
        return self.listed_distances[self.robot_actions.index(first)][
            self.robot_actions.index(second)
        ]

    def likelihood(self, state: State, robot_type: str, action: str) -> float:
        if chances := self._listed(state).likelihood:
            return chances[self.robot_actions.index(action)][self.types.index(robot_type)]
        return super().likelihood(state, robot_type, action)

    @cached_property
    def _by_state(self) -> Mapping[State, ListedTurn]:
        return {state_from_plain(listed.state): listed for listed in self.states}

    def _listed(self, state: State) -> ListedTurn:
        if state not in self._by_state:
            raise InputError(f"the game does not list the state {state!r}")
        return self._by_state[state]


def list_turns(game: Game) -> tuple[ListedTurn, ...]:
    """Every state of `game` with its outcomes."""
    turns, weighs = game.turns, game.human.model is HumanModel.LIKELIHOOD
    listed = []
    for place, state in enumerate(turns.states):
        turn = turns.at(place)
        moves = turn.branches.items() if turn else ()
        outcomes = tuple(
            ListedOutcome(human, robot, *branch)
            for (human, robot), branches in moves
            for branch in branches
        )
        likelihood = game.likelihoods(state) if weighs and turn else ()
        words = str(game.state_in_words(state))
        listed.append(
            ListedTurn(
                state_to_plain(state), float(turns.final_reward[place]), words, outcomes, likelihood
            )
        )
    return tuple(listed)


@dataclass(frozen=True)
class ListedUpdate:
    """One change of belief.

    `seen` is the state, action, assignment, outcome and chances of an `Observation`.

    The beliefs are odds such as "4:1". They are text because they outgrow what JSON's readers keep
    exact.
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
    def of(
        cls, learner: Learner, updates: Sequence[tuple[Odds, Observation, Odds]]
    ) -> "ListedLearner":
        listed = {
            ListedUpdate(_spelt(before), _key(seen), _spelt(after)): None
            for before, seen, after in updates
        }
        return cls(
            learner.name, bool(learner.sees_outcome), bool(learner.knows_policy), tuple(listed)
        )

    @property
    def name(self) -> str:
        return self.model

    def update(self, belief: tuple[Fraction, ...], seen: Observation) -> Sequence[Fraction]:
        after = self._afters.get((_spelt(as_odds(belief)), _key(seen)))
        if after is None:
            raise InputError(
                f"the {self.name} human is code, and the table lacks its answer to {seen.action!r}"
            )
        try:
            return list(map(Fraction, map(int, after.split(":"))))
        except ValueError:
            raise InputError(
                f"own_human.updates: expected odds such as 4:1, found {after[:80]!r}"
            ) from None

    @cached_property
    def _afters(self) -> dict[tuple[str, State], str]:
        return {
            (each.belief, state_from_plain(state_to_plain(each.seen))): each.after
            for each in self.updates
        }


def _key(seen: Observation) -> State:
    return seen.state, seen.action, seen.assigned, seen.outcome, seen.chances


def _spelt(odds: Odds) -> str:
    return ":".join(map(str, odds))
