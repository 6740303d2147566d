"""The block tower of the paper's Section 6.2."""

import enum
from dataclasses import dataclass, field
from functools import cached_property

from opaque_ros.errors import InputError, choose
from opaque_ros.games._checks import MAX_ACTIONS, check_names, check_number
from opaque_ros.games._game import Game
from opaque_ros.games._rules import State


class Size(enum.Enum):
    """A block's height. A large one earns more."""

    SMALL = "small"
    LARGE = "large"


@dataclass(frozen=True)
class Block:
    """A kind of block, of which there is an endless supply."""

    name: str
    size: Size


@dataclass(frozen=True)
class TowerReward:
    """Points for choosing the same block, for choosing different ones, and for each large one."""

    match: float
    mismatch: float
    large: float

    def __post_init__(self) -> None:
        for name, points in vars(self).items():
            check_number(points, name)

    def of(self, human: Block, robot: Block) -> float:
        """One round's reward."""
        agreement = self.match if human.name == robot.name else self.mismatch
        return float(agreement + self.large * [human.size, robot.size].count(Size.LARGE))


@dataclass(frozen=True, kw_only=True)
class TowerGame(Game):
    """Each round, both stack a block. Earlier blocks change no reward, so the only state is None."""

    blocks: tuple[Block, ...]
    rewards: TowerReward
    start: State = field(init=False, default=None)
    human_actions: tuple[str, ...] = field(init=False)

    def __post_init__(self) -> None:
        names = tuple(block.name for block in self.blocks)
        check_names(names, "blocks", MAX_ACTIONS)
        object.__setattr__(self, "human_actions", names)
        super().__post_init__()
        for unknown in (name for name in self.robot_actions if name not in names):
            raise InputError(f"write the block {unknown!r} as {choose(unknown, names, 'block')!r}")

    def blocks_of(self, robot_type: str) -> tuple[str, ...]:
        """The names of the blocks that a type can stack."""
        return self.actions_of(robot_type)

    def move(self, state: State, human: str, robot: str) -> State:
        return None

    def reward(self, state: State, human: str, robot: str) -> float:
        return self.rewards.of(self.blocks[self._places[human]], self.blocks[self._places[robot]])

    def distance(self, first: str, second: str) -> float:
        """How far apart two blocks are in the block list."""
        return abs(self._places[first] - self._places[second])

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.human_actions)}
