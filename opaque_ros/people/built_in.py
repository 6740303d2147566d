"""The models of people that come with the package. All are blind to the policy."""

import math
import operator
from abc import abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from opaque_ros.errors import InputError
from opaque_ros.games import Game, Learner
from opaque_ros.games.beliefs import Belief, BoundedMemory, Incremental, Likelihood, as_odds
from opaque_ros.people.game_view import Choice, ObservedMove
from opaque_ros.people.model import People
from opaque_ros.people.parameters import Chance, Positive, Rate, Shares


@dataclass(frozen=True)
class Uniform(People):
    """Picks evenly among the legal moves."""

    name = "uniform"

    def chances(self, memory: None, choice: Choice) -> Sequence[float]:
        return [1.0] * len(choice.actions)


class LastRound(NamedTuple):
    robot: str
    matched: bool

    @classmethod
    def of(cls, move: ObservedMove) -> "LastRound":
        return cls(move.robot, move.human == move.robot)

    def can_be_copied(self, choice: Choice) -> bool:
        """Whether copying is one option among others."""
        return self.robot in choice.actions and len(choice.actions) > 1


@dataclass(frozen=True)
class Copier(People):
    """Opens by fixed chances.

    Later repeats the robot's last move with some chance, and otherwise picks evenly.

    Where the person has no such move, they pick evenly among all.
    """

    opening: Shares
    after_match: Chance
    after_miss: Chance
    name = "copier"

    def chances(self, memory: LastRound | None, choice: Choice) -> Sequence[float]:
        evenly = [1.0] * len(choice.actions)
        if memory is None:
            opening = [self.opening.get(action, 0.0) for action in choice.actions]
            return opening if any(opening) else evenly
        if not memory.can_be_copied(choice):
            return evenly
        copying = self.after_match if memory.matched else self.after_miss
        other = (1 - copying) / (len(choice.actions) - 1)
        return [copying if action == memory.robot else other for action in choice.actions]

    def remember(self, memory: LastRound | None, move: ObservedMove) -> LastRound:
        return LastRound.of(move)

    def memory_in_words(self, memory: LastRound | None, game: Game) -> str:
        if memory is None:
            return ""
        return (
            f"The robot last chose {memory.robot}, and the person "
            f"{'did too' if memory.matched else 'did not'}."
        )

    @property
    def memory_key(self) -> Hashable:
        return ()


@dataclass(frozen=True)
class Believer(People):
    """Holds a belief, and picks by softmax on the next move's expected reward: P(a) ∝ exp(precision
    × reward).

    The prior, and the incremental belief's limits, are the game's.
    """

    precision: Positive

    @abstractmethod
    def learner(self, game: Game) -> Learner:
        """How the belief changes."""

    def chances(self, memory: Belief, choice: Choice) -> Sequence[float]:
        belief = memory.chances
        rewards = [sum(map(operator.mul, belief, by_type)) for by_type in choice.rewards]
        best = max(rewards)
        return [math.exp(self.precision * (reward - best)) for reward in rewards]

    def first_memory(self, game: Game) -> Belief:
        odds = as_odds(robot_type.prior for robot_type in game.robot_types)
        return Belief(odds, odds)

    def remember(self, memory: Belief, move: ObservedMove) -> Belief:
        return self.learner(move.game)._after(memory, move.observation)

    def belief(self, memory: Belief) -> Sequence[float]:
        return memory.chances

    def memory_in_words(self, memory: Belief, game: Game) -> str:
        shares = (
            f"{100 * share:.3g}% {name}"
            for name, share in zip(game.types, memory.chances, strict=True)
        )
        return f"The person's belief about the robot: {', '.join(shares)}."


@dataclass(frozen=True)
class LikelihoodBeliever(Believer):
    name = "likelihood-believer"

    def learner(self, game: Game) -> Learner:
        return Likelihood()

    @property
    def memory_key(self) -> Hashable:
        return ()


class UnsuitedModel(InputError):
    """A model of people can mean nothing in this game."""


@dataclass(frozen=True)
class _RatedBeliever(Believer):
    rate: Rate

    def first_memory(self, game: Game) -> Belief:
        try:
            game.check_learns_from_actions(self.name)
        except InputError:
            raise UnsuitedModel(
                f"{self.name} people learn only from actions that a less capable type cannot take, "
                "and this game's types do not differ in that way; likelihood-believer people "
                "suit it"
            ) from None
        return super().first_memory(game)

    @property
    def memory_key(self) -> Hashable:
        return self.rate


@dataclass(frozen=True)
class IncrementalBeliever(_RatedBeliever):
    name = "incremental-believer"

    def learner(self, game: Game) -> Learner:
        return Incremental(self.rate, game.human.limits)


@dataclass(frozen=True)
class BoundedMemoryBeliever(_RatedBeliever):
    name = "bounded-memory-believer"

    def learner(self, game: Game) -> Learner:
        return BoundedMemory(self.rate)


MODELS: dict[str, type[People]] = {
    model.name: model
    for model in (Uniform, Copier, IncrementalBeliever, BoundedMemoryBeliever, LikelihoodBeliever)
}
