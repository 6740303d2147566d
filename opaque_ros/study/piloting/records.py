"""A pilot's games as a store or a table records them, before they are checked against the rules."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field

from opaque_ros.errors import InputError
from opaque_ros.games import State
from opaque_ros.games.states import state_from_plain
from opaque_ros.people.game_view import RecordedMove


@dataclass
class RecordedGame:
    """One participant's game.

    Attributes:
        location: Where it is recorded, for messages.
        number: Its position among the participant's games.
        reward: The total reward, or None if it is not recorded.
        probes: For each stated belief, the number of moves before it and a share by robot type.
    """

    location: str
    participant: str
    number: float
    task: str
    robot_type: str
    moves: list[RecordedMove]
    reward: float | None
    probes: list[tuple[int, Mapping[str, float]]] = field(default_factory=list)


@dataclass
class PilotRecords:
    """All that a file holds. `excluded` gives the reason for each participant who is left out."""

    games: list[RecordedGame] = field(default_factory=list)
    simulated: bool = False
    excluded: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def parse_outcome(text: str) -> tuple[State, float] | None:
    """Return the next state and the reward from their stored JSON, or None for empty text."""
    if not text:
        return None
    try:
        state, reward = json.loads(text)
        return state_from_plain(state), float(reward)
    except (ValueError, TypeError, RecursionError):
        raise InputError(f"outcome must be JSON such as [2, -1.0], found {text[:60]!r}") from None
