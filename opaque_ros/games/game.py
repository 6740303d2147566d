"""The stochastic Bayesian game of the paper's Section 3."""

import copy
import dataclasses
import itertools
import math
import numbers
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from opaque_ros.errors import InputError, choose
from opaque_ros.games.checks import (
    MAX_ACTIONS,
    MAX_STEPS,
    MAX_TYPES,
    check_distribution,
    check_names,
    check_number,
    check_probability,
    complement,
    exact,
)
from opaque_ros.games.exploration import Rules, tabulate
from opaque_ros.games.human_models import Bonus, Human, Transparency
from opaque_ros.games.states import State
from opaque_ros.games.tabulated import Turns, explore_turns, turns_of_rules

G = TypeVar("G", bound="Game")
_PAPERS_TYPES = ("confused", "capable")


@dataclass(frozen=True)
class RobotType:
    """A kind of robot: its prior probability, and the actions it can take in tie-breaking order.

    `likelihood` is the chance of each of those actions as the `likelihood` human sees it, by
    default uniform.
    """

    name: str
    prior: float
    actions: tuple[str, ...]
    likelihood: tuple[float, ...] | None = None

    def __post_init__(self) -> None:
        check_probability(self.prior, f"the prior of type {self.name!r}")
        check_names(self.actions, f"the actions of type {self.name!r}", MAX_ACTIONS)
        if self.likelihood is not None:
            if len(self.likelihood) != len(self.actions):
                raise InputError(
                    f"the likelihood of type {self.name!r} needs one chance for each of its actions"
                )
            check_distribution(self.likelihood, f"the likelihoods of type {self.name!r}")


@dataclass(frozen=True, kw_only=True)
class Game(ABC):
    """A human and a robot of hidden type make `steps` simultaneous moves for one shared reward.

    To write a game, subclass this and give it `move` and `reward`. Both must depend on their
    arguments alone. Actions are named by text, and listed in tie-breaking order. `ranked_types` may
    state the types' `ranking`, as their names from the least capable to the most.
    """

    steps: int
    start: State
    human_actions: tuple[str, ...]
    robot_types: tuple[RobotType, ...]
    human: Human = field(default_factory=Human)
    transparency: Transparency = field(default_factory=Transparency)
    ranked_types: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.steps, numbers.Integral) or not 1 <= self.steps <= MAX_STEPS:
            raise InputError(
                f"steps must be a whole number from 1 to {MAX_STEPS:,}, found {self.steps!r}"
            )
        if not isinstance(self.human, Human) or not isinstance(self.transparency, Transparency):
            raise InputError(
                f"expected a Human and a Transparency, found {self.human!r} and "
                f"{self.transparency!r}"
            )
        check_names(self.human_actions, "the human's actions", MAX_ACTIONS)
        check_names(self.types, "types", MAX_TYPES)
        check_names(self.robot_actions, "the robot's actions", MAX_ACTIONS)
        check_distribution([robot_type.prior for robot_type in self.robot_types], "the priors")
        if self.bonus is Bonus.DISTANCE and len(self.types) != 2:
            raise InputError(
                f"the distance bonus needs two types, not {len(self.types)}; use the legibility "
                "bonus"
            )
        if self.ranked_types:
            check_names(self.ranked_types, "ranking", MAX_TYPES)
            ranked = tuple(
                choose(name, self.types, "type in the ranking") for name in self.ranked_types
            )
            if sorted(ranked) != sorted(self.types):
                raise InputError(
                    f"ranking: list each of {', '.join(self.types)} once, found {', '.join(ranked)}"
                )
            object.__setattr__(self, "ranked_types", ranked)

    @abstractmethod
    def move(self, state: State, human: str, robot: str) -> State:
        """The state after both have acted (Eq. 1)."""

    @abstractmethod
    def reward(self, state: State, human: str, robot: str) -> float:
        """What the team earns for this move out of `state`."""

    def final_reward(self, state: State) -> float:
        """What the team earns for ending the game in `state`."""
        return 0.0

    def human_can(self, state: State) -> Sequence[str]:
        """The human's legal actions. One who must wait has one."""
        return self.human_actions

    def robot_can(self, state: State, robot_type: str) -> Sequence[str]:
        """A type's legal actions, from among its own."""
        return self.actions_of(robot_type)

    def over(self, state: State) -> bool:
        """Whether the game ends here, whatever steps are left.

        The `final_reward` is paid, and then nothing.
        """
        return False

    def state_in_words(self, state: State) -> str:
        """A state as participants and briefings read it."""
        return "" if state is None else str(state)

    def distance(self, first: str, second: str) -> float:
        """How different two robot actions look, for the transparent baseline."""
        return float(first != second)

    def likelihood(self, state: State, robot_type: str, action: str) -> float:
        """P(action | state, type) in Eq. 2, for the `likelihood` human.

        Asked only of legal actions.
        """
        robot = self.robot_types[self.types.index(robot_type)]
        legal = set(self.robot_can(state, robot_type))
        if not robot.likelihood:
            return 1 / len(legal)
        chances = dict(zip(robot.actions, robot.likelihood, strict=True))
        if len(legal) == len(chances) or not chances[action]:
            return chances[action]
        return chances[action] / math.fsum(chances[each] for each in legal)

    @property
    def starts(self) -> Sequence[State]:
        """The states that `classify` and `sweep` start from."""
        return (self.start,)

    @property
    def is_plain(self) -> bool:
        """Whether the game is of the paper's kind: no chance, no illegal action and no early
        ending.
        """
        return not any(map(self._overrides, ("human_can", "robot_can", "over")))

    @cached_property
    def rules(self) -> Rules:
        """A plain game's dynamics and rewards as arrays.

        Raises:
            InputError: for a reward that is not finite, a state that cannot be stored, or too many
            states.
        """
        return tabulate(self)

    @cached_property
    def turns(self) -> Turns:
        """Any game's legal actions and their outcomes, in each state that play can reach.

        Raises:
            InputError: as `rules` does, and for chances that are no distribution or a player with
            no legal action.
        """
        return turns_of_rules(self) if self.is_plain else explore_turns(self, [self.start])

    @cached_property
    def types(self) -> tuple[str, ...]:
        """The types' names. Every belief is in this order."""
        return tuple(robot_type.name for robot_type in self.robot_types)

    @cached_property
    def prior(self) -> tuple[float, ...]:
        """The types' priors, scaled to sum to 1."""
        chances = [exact(robot_type.prior) for robot_type in self.robot_types]
        return tuple(float(chance / sum(chances)) for chance in chances)

    @cached_property
    def robot_actions(self) -> tuple[str, ...]:
        """Every action that some type can take."""
        return tuple(
            dict.fromkeys(
                action for robot_type in self.robot_types for action in robot_type.actions
            )
        )

    @cached_property
    def ranking(self) -> tuple[int, ...]:
        """The types' places in `types`, from the least capable to the most.

        Unless `ranked_types` states it, that is the listed order, except that a type follows any
        whose actions it has and exceeds, and that two types named `confused` and `capable` are
        taken at their word.
        """
        return self._stated_ranking or _ranking_by_actions(self.robot_types)

    @property
    def is_ranked(self) -> bool:
        """Whether `ranking` is stated or follows from the actions, so that the listed order has no
        part in it.
        """
        actions = [set(self.robot_types[place].actions) for place in self.ranking]
        return bool(self._stated_ranking) or all(
            fewer < more for fewer, more in itertools.pairwise(actions)
        )

    @property
    def most_capable(self) -> int:
        """The place in `types` of the type that a single number for the prior is about.

        Raises:
            InputError: if only the listed order could say which that is.
        """
        if self.is_ranked:
            return self.ranking[-1]
        for place, name in enumerate(self.types):
            if all(self._outdoes(name, other) for other in self.types if other != name):
                return place
        raise self.ranking_needed("one number for the prior is the belief in the most capable type")

    def ranking_needed(self, reason: str) -> InputError:
        """The error for something that depends on a ranking which the game does not settle."""
        return InputError(
            f"{reason}, and nothing says how {', '.join(self.types)} rank; list them from the least"
            " capable to the most, as in `ranking: "
            f"[{', '.join(self.types[place] for place in self.ranking)}]` (in Python, "
            "`ranked_types`)"
        )

    def check_meaningful(self) -> None:
        """Refuse a game whose answer would mean nothing.

        Solving asks this; opening a stored table does not.

        Raises:
            InputError: saying what to change.
        """
        if self.human.uses_rate and self.human.rate:
            self.check_learns_from_actions(self.human.name)

    def check_learns_from_actions(self, model: str) -> None:
        """Refuse a human `model` that credits each action to the least capable type that could take
        it, where it errs.

        Raises:
            InputError: if the types have no ranking, or some type can do nothing that would earn it
            belief.
        """
        if self.is_plain:
            legal = {tuple(robot_type.actions for robot_type in self.robot_types)}
        else:
            turns = map(self.turns.at, range(len(self.turns.states)))
            legal = {turn.robot for turn in turns if turn}
        actions_differ = any(len(set(map(frozenset, by_type))) > 1 for by_type in legal)
        if actions_differ and not self.is_ranked:
            raise self.ranking_needed(
                f"the {model} human credits an action to the least capable type that has it"
            )
        for rank, place in enumerate(self.ranking[1:], 1):
            lower = self.ranking[:rank]
            telling = (
                set(by_type[place]).difference(*(by_type[other] for other in lower))
                for by_type in legal
            )
            if legal and not any(telling):
                raise InputError(
                    f"the {model} human learns only from actions that a less capable type cannot "
                    f"take, and {self.types[place]} has none, so this human would lose faith in it "
                    "whatever it did; use the bayesian or the likelihood human (--human bayesian)"
                )

    @property
    def bonus(self) -> Bonus:
        """The bonus that the transparent baseline uses in this game."""
        return self.transparency.bonus or (
            Bonus.DISTANCE if len(self.types) == 2 else Bonus.LEGIBILITY
        )

    @cached_property
    def distances(self) -> tuple[tuple[float, ...], ...]:
        """The `distance` between every two robot actions."""
        return tuple(
            tuple(
                check_number(self.distance(a, b), f"the distance from {a!r} to {b!r}")
                for b in self.robot_actions
            )
            for a in self.robot_actions
        )

    @cached_property
    def most_telling(self) -> tuple[tuple[bool, ...], ...]:
        """By [type][robot action], whether the type has that action, and none that fewer types
        have.
        """
        holders = Counter(
            action for robot_type in self.robot_types for action in robot_type.actions
        )
        rows = []
        for robot_type in self.robot_types:
            fewest = min(holders[action] for action in robot_type.actions)
            rows.append(
                tuple(
                    each in robot_type.actions and holders[each] == fewest
                    for each in self.robot_actions
                )
            )
        return tuple(rows)

    def likelihoods(self, state: State) -> tuple[tuple[float, ...], ...]:
        """Each `likelihood` in a state, indexed [robot action][type], and 0 where the action is not
        legal.
        """
        what = f"a likelihood in state {state!r}"
        legal = {name: set(self.robot_can(state, name)) for name in self.types}
        return tuple(
            tuple(
                check_probability(self.likelihood(state, t, a), what) if a in legal[t] else 0
                for t in self.types
            )
            for a in self.robot_actions
        )

    def actions_of(self, robot_type: str) -> tuple[str, ...]:
        """The actions that a type can take.

        Raises:
            InputError: for an unknown type.
        """
        return self.robot_types[
            self.types.index(choose(robot_type, self.types, "robot type"))
        ].actions

    def prior_from(self, *chances: float) -> tuple[float, ...]:
        """A prior from a chance for each type or, with two types, from the belief in the more
        capable alone.
        """
        if len(chances) == 1 and len(self.types) == 2:
            check_probability(chances[0], "the prior")
            rest = complement(chances[0])
            return (rest, chances[0]) if self.most_capable == 1 else (chances[0], rest)
        if len(chances) != len(self.types):
            raise InputError(
                f"the prior needs a number for each type ({', '.join(self.types)}), found "
                f"{len(chances)}"
            )
        return chances

    def replace(self: G, **changes: object) -> G:
        """This game with some fields changed.

        Unlike `dataclasses.replace`, it suits a subclass's own `__init__`.
        """
        game = copy.copy(self)
        for name in list(vars(game)):
            if isinstance(getattr(type(game), name, None), cached_property):
                del vars(game)[name]
        for name, value in changes.items():
            vars(game)[
                choose(name, (each.name for each in dataclasses.fields(self) if each.init), "field")
            ] = value
        game.__post_init__()
        return game

    def with_prior(self: G, *chances: float) -> G:
        """This game with another prior, given as for `prior_from`."""
        pairs = zip(self.robot_types, self.prior_from(*chances), strict=True)
        return self.replace(robot_types=tuple(dataclasses.replace(t, prior=p) for t, p in pairs))

    @property
    def _stated_ranking(self) -> tuple[int, ...]:
        names = self.ranked_types or (
            _PAPERS_TYPES if set(self.types) == set(_PAPERS_TYPES) else ()
        )
        return tuple(map(self.types.index, names))

    def _outdoes(self, robot_type: str, other: str) -> bool:
        """Whether a type can do all that the other can, and more."""
        return set(self.actions_of(robot_type)) > set(self.actions_of(other))

    def _overrides(self, method: str) -> bool:
        """Whether the game has its own `method`.

        One that only keeps a field of that name has not.
        """
        return callable(getattr(self, method)) and getattr(type(self), method) is not getattr(
            Game, method
        )

    def _ways_of_move(
        self, state: State, human: str, robot: str, robot_type: str
    ) -> Sequence[tuple[float, State, float]]:
        return [(1.0, self.move(state, human, robot), self.reward(state, human, robot))]


class ChanceGame(Game):
    """A game whose moves can turn out in several ways. Subclass this and give it `outcomes`."""

    @abstractmethod
    def outcomes(
        self, state: State, human: str, robot: str, robot_type: str
    ) -> Sequence[tuple[float, State, float]]:
        """Each way that a legal move can turn out, as (chance, next state, reward).

        The chances sum to 1.
        """

    def move(self, state: State, human: str, robot: str) -> State:
        raise InputError("a move in a game of chance has no one next state; ask for its outcomes")

    def reward(self, state: State, human: str, robot: str) -> float:
        raise InputError("a move in a game of chance has no one reward; ask for its outcomes")

    @property
    def is_plain(self) -> bool:
        return False

    def _ways_of_move(
        self, state: State, human: str, robot: str, robot_type: str
    ) -> Sequence[tuple[float, State, float]]:
        return self.outcomes(state, human, robot, robot_type)


def _ranking_by_actions(robot_types: Sequence[RobotType]) -> tuple[int, ...]:
    waiting = {place: set(robot_type.actions) for place, robot_type in enumerate(robot_types)}
    ranked = []
    while waiting:
        ranked.append(
            next(
                p
                for p, own in waiting.items()
                if not any(other < own for other in waiting.values())
            )
        )
        del waiting[ranked[-1]]
    return tuple(ranked)
