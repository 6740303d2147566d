"""The built-in models of people. None of them knows the robot's policy."""

import math
import operator
from abc import abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from opaque_ros.errors import InputError
from opaque_ros.games import Game, Learner
from opaque_ros.games.beliefs import Belief, as_odds, update_belief
from opaque_ros.games.human_models import BoundedMemory, Incremental, Likelihood
from opaque_ros.people.game_view import Choice, ObservedMove
from opaque_ros.people.model import People
from opaque_ros.people.parameters import Chance, Positive, Rate, Shares


class UnsuitableModel(InputError):
    """A model of people has no meaning in this game."""


@dataclass(frozen=True)
class Uniform(People):
    """Chooses uniformly among the legal moves."""

    name = "uniform"

    def chances(self, memory: None, choice: Choice) -> Sequence[float]:
        return [1.0] * len(choice.actions)


class LastRound(NamedTuple):
    """The robot's last move, and whether the person made the same one."""

    robot: str
    matched: bool

    @classmethod
    def of(cls, move: ObservedMove) -> "LastRound":
        return cls(move.robot, move.human == move.robot)

    def can_be_copied(self, choice: Choice) -> bool:
        """Return whether the robot's move is one of several that the person can make now."""
        return self.robot in choice.actions and len(choice.actions) > 1


@dataclass(frozen=True)
class Copier(People):
    """Tends to repeat the robot's last move, and otherwise chooses uniformly among the others.

    Where the robot's move is not legal for the person, they choose uniformly among all.

    Attributes:
        opening: The probability of each first move.
        after_match: The probability of copying, after a round in which both made the same move.
        after_miss: The probability of copying, after a round in which they did not.
    """

    opening: Shares
    after_match: Chance
    after_miss: Chance
    name = "copier"

    def chances(self, memory: LastRound | None, choice: Choice) -> Sequence[float]:
        uniform = [1.0] * len(choice.actions)
        if memory is None:
            opening = [self.opening.get(action, 0.0) for action in choice.actions]
            return opening if any(opening) else uniform
        if not memory.can_be_copied(choice):
            return uniform
        copying = self.after_match if memory.matched else self.after_miss
        other = (1 - copying) / (len(choice.actions) - 1)
        return [copying if action == memory.robot else other for action in choice.actions]

    def remember(self, memory: LastRound | None, move: ObservedMove) -> LastRound:
        return LastRound.of(move)

    def memory_in_words(self, memory: LastRound | None, game: Game) -> str:
        if memory is None:
            return ""
        person = "did too" if memory.matched else "did not"
        return f"The robot last chose {memory.robot}, and the person {person}."

    @property
    def memory_key(self) -> Hashable:
        return ()


class PastRewards(NamedTuple):
    """What a person's own moves have earned in their earlier games.

    Attributes:
        gains: The sum of the positive rewards of each of the game's human actions.
        best_move: The first move to have earned `best_reward`, the most of any round so far.
    """

    gains: tuple[float, ...]
    best_move: str
    best_reward: float

    def gains_of(self, choice: Choice) -> list[float]:
        """Return the `gains` of the legal actions."""
        actions = choice.game.human_actions
        return [self.gains[actions.index(action)] for action in choice.actions]


@dataclass(frozen=True)
class LearningCopier(Copier):
    """A copier whose opening follows what has paid in earlier games.

    Attributes:
        opening: The probability of each first move in their first game.
        habit: What a unit of reward adds to the weight in `opening` of the move that earned it.
            This is Roth and Erev's reinforcement learning.
        ambition: The probability of opening instead with the move of their best-paid round.
    """

    habit: Positive
    ambition: Chance
    name = "learning-copier"

    def chances(self, memory: LastRound | PastRewards | None, choice: Choice) -> Sequence[float]:
        if not isinstance(memory, PastRewards):
            return super().chances(memory, choice)
        opening = super().chances(None, choice)
        total = sum(opening)
        gains = memory.gains_of(choice)
        ambition = self.ambition if memory.best_move in choice.actions else 0.0
        scale = (1 - ambition) / (1 + self.habit * sum(gains))
        return [
            scale * (weight / total + self.habit * gain) + ambition * (action == memory.best_move)
            for action, weight, gain in zip(choice.actions, opening, gains, strict=True)
        ]

    def learn(self, experience: PastRewards | None, moves: Sequence[ObservedMove]) -> PastRewards:
        actions = moves[0].game.human_actions
        earlier, best_move, best_reward = experience or ((0.0,) * len(actions), "", -math.inf)
        gains = list(earlier)
        for move in moves:
            if move.reward > 0:
                gains[actions.index(move.human)] += move.reward
            if move.reward > best_reward:
                best_move, best_reward = move.human, move.reward
        return PastRewards(tuple(gains), best_move, best_reward)

    def recall(self, experience: PastRewards, game: Game) -> PastRewards:
        return experience


@dataclass(frozen=True)
class Believer(People):
    """Holds a belief about the robot's type, and chooses by softmax on the next move's reward.

    That is, P(a) ∝ exp(precision × expected reward of a). The belief starts at the game's prior.

    Attributes:
        precision: The inverse temperature, per unit of reward. At 0, the choice is uniform.
    """

    precision: Positive

    @abstractmethod
    def learner(self, game: Game) -> Learner:
        """Return the rule by which the belief changes."""

    def chances(self, memory: Belief, choice: Choice) -> Sequence[float]:
        belief = memory.probabilities
        rewards = [sum(map(operator.mul, belief, by_type)) for by_type in choice.rewards]
        best = max(rewards)
        return [math.exp(self.precision * (reward - best)) for reward in rewards]

    def first_memory(self, game: Game) -> Belief:
        odds = as_odds(robot_type.prior for robot_type in game.robot_types)
        return Belief(odds, odds)

    def remember(self, memory: Belief, move: ObservedMove) -> Belief:
        return update_belief(self.learner(move.game), memory, move.observation)

    def belief(self, memory: Belief) -> Sequence[float]:
        return memory.probabilities

    def memory_in_words(self, memory: Belief, game: Game) -> str:
        belief = zip(game.types, self.belief(memory), strict=True)
        shares = ", ".join(f"{100 * share:.3g}% {name}" for name, share in belief)
        return f"The person's belief about the robot: {shares}."


@dataclass(frozen=True)
class LikelihoodBeliever(Believer):
    """Updates by Bayes' rule, with the game's likelihood of each action for each type."""

    name = "likelihood-believer"

    def learner(self, game: Game) -> Learner:
        return Likelihood()

    @property
    def memory_key(self) -> Hashable:
        return ()


@dataclass(frozen=True)
class _BelieverWithRate(Believer):
    rate: Rate

    def first_memory(self, game: Game) -> Belief:
        try:
            game.check_learns_from_actions(self.name)
        except InputError:
            raise UnsuitableModel(
                f"{self.name} people learn only from actions that a less capable type cannot take, "
                "and this game's types do not differ in that way; likelihood-believer people "
                "suit it"
            ) from None
        return super().first_memory(game)

    @property
    def memory_key(self) -> Hashable:
        return self.rate


@dataclass(frozen=True)
class IncrementalBeliever(_BelieverWithRate):
    """Updates like the paper's incremental human, within the game's limits on the belief."""

    name = "incremental-believer"

    def learner(self, game: Game) -> Learner:
        return Incremental(self.rate, game.human.limits)


@dataclass(frozen=True)
class BoundedMemoryBeliever(_BelieverWithRate):
    """Updates like the paper's bounded-memory human."""

    name = "bounded-memory-believer"

    def learner(self, game: Game) -> Learner:
        return BoundedMemory(self.rate)


MODELS: dict[str, type[People]] = {
    model.name: model
    for model in (
        Uniform,
        Copier,
        LearningCopier,
        IncrementalBeliever,
        BoundedMemoryBeliever,
        LikelihoodBeliever,
    )
}
"""The models that a people file can name."""
