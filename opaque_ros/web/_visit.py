"""What the visitors' page is told beyond the tower in play: the rules, the ending and the day's
tally.
"""

import enum
from dataclasses import dataclass

from opaque_ros.games import Block, TowerGame, TowerReward
from opaque_ros.trial.aims import Aim
from opaque_ros.trial.ending import Ending, TallyRow
from opaque_ros.trial.events import Paused
from opaque_ros.trial.remedies import Remedy

IDLE = 90.0
"""Seconds without a sign of life after which the opening screen returns."""


class Stage(enum.Enum):
    OPENING = "opening"
    """A tower is set up behind this screen, so that a visitor who just stacks a block is
    playing.
    """
    PLAYING = "playing"
    ENDING = "ending"
    CLOSED = "closed"


@dataclass(frozen=True)
class Rules:
    """All that a visitor may know beforehand. `types` holds the blocks that each can lift."""

    steps: int
    blocks: tuple[Block, ...]
    rewards: TowerReward
    types: dict[str, tuple[str, ...]]

    @classmethod
    def of(cls, game: TowerGame) -> "Rules":
        return cls(
            game.steps,
            game.blocks,
            game.rewards,
            {name: game.blocks_of(name) for name in game.types},
        )


@dataclass(frozen=True)
class Visit:
    """One visitor's stay.

    Attributes:
        tower: the trial's number for the tower in play, or 0 while one is being set up.
        endings: this visitor's finished towers.
        offer: the aim of the robot that they may play next.
        last: the demo ends once this ending is dismissed.
        picked: the block that the simulated person is fetching.
        notice: why the last press came to nothing.
        pause: what holds the tower up, or keeps one from starting; `remedy` says what to do.
        leaving: nobody seems to be there, and the opening screen is about to return.
    """

    rules: Rules
    stage: Stage = Stage.OPENING
    tower: int = 0
    endings: tuple[Ending, ...] = ()
    offer: Aim | None = None
    last: bool = False
    tally: tuple[TallyRow, ...] = ()
    picked: str = ""
    notice: str = ""
    pause: Paused | None = None
    remedy: Remedy | None = None
    leaving: bool = False
