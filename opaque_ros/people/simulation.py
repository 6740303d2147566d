"""A simulated person in a game. A rehearsal gets every human move from here."""

import random
import weakref
from collections.abc import Sequence
from dataclasses import dataclass

from opaque_ros.people.game_view import Choice, GameView, ObservedMove, RecordedMove
from opaque_ros.people.model import (
    Experience,
    Memory,
    People,
    match_moves_to_game,
    move_probabilities,
    opening_memory,
)
from opaque_ros.people.rational import Rational, TablePosition
from opaque_ros.solver import PolicyTable

# A study plays thousands of games from a few tables, so each table's view is built once.
_VIEWS: weakref.WeakKeyDictionary[PolicyTable, GameView] = weakref.WeakKeyDictionary()


def view_of(table: PolicyTable) -> GameView:
    """Return the table's game as a participant sees it."""
    if table not in _VIEWS:
        _VIEWS[table] = GameView(table.game)
    return _VIEWS[table]


@dataclass(frozen=True)
class SimulatedPerson:
    """Someone who moves as a model of people says, at one point in one game.

    Attributes:
        people: The model.
        view: The game, as a participant sees it.
        state_index: The present state's index in the game's list of states.
        memory: What the person remembers.
        seen: The moves so far.
    """

    people: People
    view: GameView
    state_index: int
    memory: Memory
    seen: tuple[ObservedMove, ...] = ()

    @classmethod
    def begin(
        cls, people: People, table: PolicyTable, experience: Experience = None
    ) -> "SimulatedPerson":
        """Start a game with a robot that plays `table`. Only `Rational` people see the table.

        Raises:
            InputError: If the model names a move that the game does not have.
        """
        view = view_of(table)
        people = match_moves_to_game(people, table.game)
        if isinstance(people, Rational):
            memory = TablePosition(table, table.start)
        else:
            memory = opening_memory(people, table.game, experience)
        return cls(people, view, view.start, memory)

    @property
    def choice(self) -> Choice:
        """The decision that the person faces now."""
        return self.view.choice(self.state_index, len(self.seen) + 1 == self.view.game.steps)

    @property
    def belief(self) -> Sequence[float] | None:
        """The person's probability of each robot type, or None if the model has no belief."""
        return self.people.belief(self.memory)

    def probabilities(self) -> dict[str, float]:
        """Return the probability of each legal move."""
        probabilities = move_probabilities(self.people, self.memory, self.choice)
        return dict(zip(self.choice.actions, probabilities, strict=True))

    def draw_move(self, rng: random.Random) -> str:
        """Draw the person's next move."""
        return self.people.draw_move(self.memory, self.choice, rng)

    def after(self, move: RecordedMove) -> "SimulatedPerson":
        """Return the person once they have seen `move`.

        Raises:
            InputError: If the game does not allow that move now.
        """
        observed, transition = self.view.find_move(self.state_index, move)
        memory = self.people.remember(self.memory, observed)
        seen = (*self.seen, observed)
        return SimulatedPerson(self.people, self.view, transition.next_index, memory, seen)
