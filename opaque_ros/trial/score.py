"""The score of the rounds played. It needs neither the robot's type nor its policy."""

from collections.abc import Iterable
from dataclasses import dataclass

from opaque_ros.games import Block, TowerReward


@dataclass(frozen=True)
class Round:
    """The two blocks of a round that the camera has confirmed."""

    person: str
    robot: str


def gains(
    rounds: Iterable[Round], blocks: Iterable[Block], rewards: TowerReward
) -> tuple[float, ...]:
    """What each round won or lost, in points."""
    named = {block.name: block for block in blocks}
    return tuple(float(rewards.of(named[played.person], named[played.robot])) for played in rounds)
