"""Scores a tower's rounds. That needs neither the robot's type nor its policy."""

from collections.abc import Iterable
from dataclasses import dataclass

from opaque_ros.games.builtin.tower import Block, TowerReward


@dataclass(frozen=True)
class Round:
    """The two moves of a complete round."""

    person: str
    robot: str


def gains(
    rounds: Iterable[Round], blocks: Iterable[Block], rewards: TowerReward
) -> tuple[float, ...]:
    """The points that each round won or lost."""
    named = {block.name: block for block in blocks}
    return tuple(float(rewards.of(named[played.person], named[played.robot])) for played in rounds)
