"""A game as a store or a table records it, before it is checked against the rules."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field

from opaque_ros.errors import InputError
from opaque_ros.games import State, state_from_plain
from opaque_ros.people.fitting.pilot import Recorded


@dataclass
class GameRecord:
    """`where` names it in messages.

    Each of `probes` has the moves played before it, and a share by type.
    """

    where: str
    participant: str
    number: float
    task: str
    robot_type: str
    moves: list[Recorded]
    reward: float | None
    probes: list[tuple[int, Mapping[str, float]]] = field(default_factory=list)


@dataclass
class Records:
    """`left_out` has the participants whom the analysis leaves out too, and why."""

    games: list[GameRecord] = field(default_factory=list)
    simulated: bool = False
    left_out: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def outcome_of(logged: str) -> tuple[State, float] | None:
    """The next state and the reward, from the JSON that a store and its export hold."""
    if not logged:
        return None
    try:
        state, reward = json.loads(logged)
        return state_from_plain(state), float(reward)
    except (ValueError, TypeError, RecursionError):
        raise InputError(f"outcome must be JSON such as [2, -1.0], found {logged[:60]!r}") from None
