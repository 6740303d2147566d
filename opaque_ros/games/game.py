"""The stochastic Bayesian game of the paper's Section 3: rules, plus a human who learns."""

import copy
import dataclasses
import enum
import itertools
import math
from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from opaque_ros.errors import InputError, choose
from opaque_ros.games.checks import (
    MAX_TYPES,
    check_names,
    check_number,
    check_probability,
    complement,
    exact,
)
from opaque_ros.games.exploration import tabulate, tabulate_plain
from opaque_ros.games.human_models import Human, load_human_model
from opaque_ros.games.rules import Rules
from opaque_ros.games.states import State, format_state
from opaque_ros.games.tabulated import TabulatedGame

GameT = TypeVar("GameT", bound="Game")

_PAPER_RANKING = ("confused", "capable")
_OPTION_NAMES = ("rate", "weight", "bonus", "prior")
"""The command-line options that `Game.replace` takes as well as a game's fields."""


class Bonus(enum.Enum):
    """What the transparent baseline adds to each step's reward, times its weight."""

    DISTANCE = "distance"
    """The distance between the actions assigned to the two types, as in the paper."""
    LEGIBILITY = "legibility"
    """The human's belief in the true type after the move."""
    TELLING = "telling"
    """1 if the action is among the type's rarest: those that the fewest other types share."""

    @classmethod
    def _missing_(cls, value: object) -> "Bonus":
        return cls(choose(str(value), (bonus.value for bonus in cls), "bonus"))


@dataclass(frozen=True)
class Transparency:
    """The settings of the transparent baseline.

    Attributes:
        weight: the reward for one unit of bonus.
        bonus: by default the distance for two types, and legibility for any other number.

    Raises:
        InputError: for a negative weight or an unknown bonus.
    """

    weight: float = 1.0
    bonus: Bonus | None = None

    def __post_init__(self) -> None:
        if self.bonus is not None:
            object.__setattr__(self, "bonus", Bonus(self.bonus))
        if check_number(self.weight, "the weight") < 0:
            raise InputError(f"the weight must not be negative, found {self.weight:g}")


@dataclass(frozen=True, kw_only=True, repr=False)
class Game(Rules):
    """A human and a robot of hidden type make simultaneous moves for one shared reward.

    To write a game, subclass this and define `move` and `reward`. `Rules` has those and the
    optional methods. Rewards are in any unit that you like.

    Attributes:
        steps: the number of joint moves.
        start: the state before the first move.
        human_actions: the human's actions, in tie-breaking order.
        robot_types: the types that the robot may have.
        human: how the human learns the type. By default they are Bayesian.
        transparency: the settings of the transparent baseline.
        ranked_types: optionally, the types' names from the least capable to the most.

    Raises:
        InputError: naming the field that is wrong.
    """

    human: Human = field(default_factory=Human)
    transparency: Transparency = field(default_factory=Transparency)
    ranked_types: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.human, Human) or not isinstance(self.transparency, Transparency):
            raise InputError(
                "expected a Human and a Transparency, "
                f"found {self.human!r} and {self.transparency!r}"
            )
        if self.bonus is Bonus.DISTANCE and len(self.types) != 2:
            raise InputError(
                f"the distance bonus needs two types, not {len(self.types)}; "
                "use the legibility bonus"
            )
        if self.ranked_types:
            object.__setattr__(self, "ranked_types", self._checked_ranked_types())

    def __str__(self) -> str:
        heading = f"{type(self).__name__}: {self.steps} step{'' if self.steps == 1 else 's'}"
        if self.start is not None:
            heading += f" from {format_state(self.start)}"
        lines = [f"{heading}, {self.human}", f"  human: {', '.join(self.human_actions)}"]
        for robot, prior in zip(self.robot_types, self.prior, strict=True):
            lines.append(f"  {robot.name} robot (prior {prior:.4g}): {', '.join(robot.actions)}")
        return "\n".join(lines)

    __repr__ = __str__

    # What a game may define, besides the methods of `Rules`.

    def distance(self, first: str, second: str) -> float:
        """How different two robot actions look, for the transparent baseline."""
        return float(first != second)

    def likelihood(self, state: State, robot_type: str, action: str) -> float:
        """P(action | state, type) in Eq. 2, for the `likelihood` human. The action is legal."""
        robot = self.robot_types[self.type_index(robot_type)]
        legal = set(self.robot_can(state, robot_type))
        if not robot.likelihood:
            return 1 / len(legal)
        stated = dict(zip(robot.actions, robot.likelihood, strict=True))
        if len(legal) == len(stated) or not stated[action]:
            return stated[action]
        return stated[action] / math.fsum(stated[other] for other in legal)

    # Variations of a game.

    def replace(self: GameT, **changes: Any) -> GameT:
        """A copy of this game with some fields changed.

        It also takes the command line's options, as in `replace(human="incremental", rate=0.2)`:
        `human` as a name or a `Learner`, `rate`, `weight`, `bonus` and `prior`.

        Raises:
            InputError: for an unknown name, or a value that makes the game invalid.
        """
        fields = [field.name for field in dataclasses.fields(self) if field.init]
        names = dict.fromkeys((*fields, *_OPTION_NAMES))
        changes = {choose(name, names, "field"): value for name, value in changes.items()}
        options = {name: changes.pop(name) for name in list(changes) if name not in fields}

        human = changes.get("human", self.human)
        changes["human"] = self._human_from(human, options.get("rate"))
        if baseline := {name: options[name] for name in ("weight", "bonus") if name in options}:
            transparency = changes.get("transparency", self.transparency)
            changes["transparency"] = dataclasses.replace(transparency, **baseline)

        # Unlike `dataclasses.replace`, copying works for a subclass with its own `__init__`.
        game = copy.copy(self)
        for name in list(vars(game)):
            if isinstance(getattr(type(game), name, None), cached_property):
                del vars(game)[name]
        vars(game).update(changes)
        game.__post_init__()

        if "prior" not in options:
            return game
        prior = options["prior"]
        return game.with_prior(*prior) if isinstance(prior, Sequence) else game.with_prior(prior)

    def with_prior(self: GameT, *probabilities: float) -> GameT:
        """A copy of this game with another prior.

        Give a probability for each type or, with two types, that of the more capable alone.

        Raises:
            InputError: for probabilities that are not a distribution over the types.
        """
        if len(probabilities) == 1 and len(self.types) == 2:
            capable = probabilities[0]
            other = complement(check_probability(capable, "the prior"))
            probabilities = (other, capable) if self.most_capable == 1 else (capable, other)
        if len(probabilities) != len(self.types):
            raise InputError(
                f"the prior needs a number for each type ({', '.join(self.types)}), "
                f"found {len(probabilities)}"
            )
        robot_types = tuple(
            dataclasses.replace(robot_type, prior=prior)
            for robot_type, prior in zip(self.robot_types, probabilities, strict=True)
        )
        return self.replace(robot_types=robot_types)

    def _human_from(self, human: Any, rate: float | None) -> Human:
        """A `Human` from one, or from a model that then keeps this game's rate and limits."""
        if isinstance(human, Human):
            return human if rate is None else dataclasses.replace(human, rate=rate)
        model = load_human_model(human) if isinstance(human, str) else human
        return Human(model, self.human.rate if rate is None else rate, self.human.limits)

    # What the solver reads.

    @cached_property
    def tabulated(self) -> TabulatedGame:
        """Every state that play can reach, with its legal moves and their outcomes.

        Raises:
            InputError: for a game whose methods give invalid answers, or that is too large.
        """
        return tabulate_plain(self) if self.is_plain else tabulate(self, [self.start])

    @cached_property
    def prior(self) -> tuple[float, ...]:
        """The types' priors, scaled to sum to 1."""
        weights = [exact(robot_type.prior) for robot_type in self.robot_types]
        return tuple(float(weight / sum(weights)) for weight in weights)

    @property
    def bonus(self) -> Bonus:
        """The bonus that the transparent baseline uses in this game."""
        default = Bonus.DISTANCE if len(self.types) == 2 else Bonus.LEGIBILITY
        return self.transparency.bonus or default

    @cached_property
    def distances(self) -> tuple[tuple[float, ...], ...]:
        """Every `distance`, by [robot action][robot action]."""

        def checked(first: str, second: str) -> float:
            what = f"the distance from {first!r} to {second!r}"
            return check_number(self.distance(first, second), what)

        actions = self.robot_actions
        return tuple(tuple(checked(first, second) for second in actions) for first in actions)

    @cached_property
    def most_telling(self) -> tuple[tuple[bool, ...], ...]:
        """Whether an action earns the telling bonus, by [type][robot action]."""
        type_counts = Counter(action for robot in self.robot_types for action in robot.actions)
        rows = []
        for robot in self.robot_types:
            fewest = min(type_counts[action] for action in robot.actions)
            rarest = [action for action in robot.actions if type_counts[action] == fewest]
            rows.append(tuple(action in rarest for action in self.robot_actions))
        return tuple(rows)

    def likelihoods(self, state: State) -> tuple[tuple[float, ...], ...]:
        """Every `likelihood` in a state, by [robot action][type]. An illegal action has 0."""
        legal = {name: set(self.robot_can(state, name)) for name in self.types}
        what = f"a likelihood in state {state!r}"

        def checked(robot_type: str, action: str) -> float:
            if action not in legal[robot_type]:
                return 0
            return check_probability(self.likelihood(state, robot_type, action), what)

        return tuple(
            tuple(checked(name, action) for name in self.types) for action in self.robot_actions
        )

    # Which types are more capable than which.

    @cached_property
    def ranking(self) -> tuple[int, ...]:
        """The types' indices, from the least capable to the most.

        Unless it is stated, a type comes after any whose actions are a proper subset of its own,
        and otherwise in listed order.
        """
        if self._stated_ranking:
            return self._stated_ranking
        unranked = {index: set(robot.actions) for index, robot in enumerate(self.robot_types)}
        ranking = []
        while unranked:
            for index, actions in unranked.items():
                if not any(other < actions for other in unranked.values()):
                    ranking.append(index)
                    break
            del unranked[ranking[-1]]
        return tuple(ranking)

    @property
    def is_ranked(self) -> bool:
        """Whether `ranking` is stated or follows from the actions, not the listed order."""
        if self._stated_ranking:
            return True
        actions = [set(self.robot_types[index].actions) for index in self.ranking]
        return all(fewer < more for fewer, more in itertools.pairwise(actions))

    @property
    def most_capable(self) -> int:
        """The index of the most capable type, which a prior given as one number refers to.

        Raises:
            InputError: if only the listed order could say which type that is.
        """
        if self.is_ranked:
            return self.ranking[-1]
        for index, name in enumerate(self.types):
            if all(self._is_more_capable(name, other) for other in self.types if other != name):
                return index
        raise self.ranking_needed("one number for the prior is the belief in the most capable type")

    def ranking_needed(self, reason: str) -> InputError:
        """The error to raise when something depends on a ranking that the game leaves open."""
        example = ", ".join(self.types[index] for index in self.ranking)
        return InputError(
            f"{reason}, and nothing says how {', '.join(self.types)} rank; list them from the "
            f"least capable to the most, as in `ranking: [{example}]` (in Python, `ranked_types`)"
        )

    @property
    def _stated_ranking(self) -> tuple[int, ...]:
        """From `ranked_types`, or from the paper's two names. Empty if there is neither."""
        names = self.ranked_types
        if not names and set(self.types) == set(_PAPER_RANKING):
            names = _PAPER_RANKING
        return tuple(map(self.types.index, names))

    def _checked_ranked_types(self) -> tuple[str, ...]:
        check_names(self.ranked_types, "ranking", MAX_TYPES)
        names = tuple(choose(name, self.types, "type in the ranking") for name in self.ranked_types)
        if sorted(names) != sorted(self.types):
            raise InputError(
                f"ranking: list each of {', '.join(self.types)} once, found {', '.join(names)}"
            )
        return names

    def _is_more_capable(self, robot_type: str, other: str) -> bool:
        return set(self.actions_of(robot_type)) > set(self.actions_of(other))

    # Games whose solution would mean nothing.

    def check_meaningful(self) -> None:
        """Raise `InputError`, saying what to change, if solving this game would be meaningless.

        Solving calls this. Opening a stored table does not.
        """
        if self.human.uses_rate and self.human.rate:
            self.check_learns_from_actions(self.human.name)

    def check_learns_from_actions(self, model: str) -> None:
        """Check that the game suits a `model` that credits an action to the least capable type.

        Raises:
            InputError: if the types have no ranking, or one could never gain the human's belief.
        """
        if self.is_plain:
            legal_actions = {tuple(robot_type.actions for robot_type in self.robot_types)}
        else:
            legal_actions = {turn.robot_actions for turn in self.tabulated.turns()}
        actions_differ = any(len(set(map(frozenset, by_type))) > 1 for by_type in legal_actions)
        if actions_differ and not self.is_ranked:
            raise self.ranking_needed(
                f"the {model} human credits an action to the least capable type that has it"
            )
        for rank, index in enumerate(self.ranking[1:], 1):
            telling_actions: set[str] = set()
            for by_type in legal_actions:
                of_less_capable = [by_type[other] for other in self.ranking[:rank]]
                telling_actions |= set(by_type[index]).difference(*of_less_capable)
            if legal_actions and not telling_actions:
                raise InputError(
                    f"the {model} human learns only from actions that a less capable type cannot "
                    f"take, and {self.types[index]} has none, so this human would lose faith in it "
                    "whatever it did; use the bayesian or the likelihood human (--human bayesian)"
                )


class ChanceGame(Game):
    """A game whose moves can turn out in several ways.

    Subclass this and define `outcomes` in place of `move` and `reward`, which raise `InputError`.
    """

    @abstractmethod
    def outcomes(
        self, state: State, human: str, robot: str, robot_type: str
    ) -> Sequence[tuple[float, State, float]]:
        """Each way that a legal move can turn out, as (probability, next state, reward).

        The probabilities must sum to 1.
        """

    def move(self, state: State, human: str, robot: str) -> State:
        raise InputError("a move in a game of chance has no single next state; use `outcomes`")

    def reward(self, state: State, human: str, robot: str) -> float:
        raise InputError("a move in a game of chance has no single reward; use `outcomes`")

    @property
    def is_plain(self) -> bool:
        return False

    def move_outcomes(
        self, state: State, human: str, robot: str, robot_type: str
    ) -> Sequence[tuple[float, State, float]]:
        return self.outcomes(state, human, robot, robot_type)
