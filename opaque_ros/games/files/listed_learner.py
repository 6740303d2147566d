"""A human model written out update by update, which is how a policy table holds a Python one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

from opaque_ros.errors import InputError
from opaque_ros.games.beliefs import Learner, Observation, Odds, as_odds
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
