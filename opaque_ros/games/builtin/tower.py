"""The block tower of the paper's Section 6.2."""

import enum
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from opaque_ros.errors import InputError, choose
from opaque_ros.games.checks import (
    MAX_ACTIONS,
    check_names,
    check_number,
    check_probability,
    complement,
)
from opaque_ros.games.game import ChanceGame, Game
from opaque_ros.games.states import State

DROPPED = "dropped"
"""The state after a round in which the robot's grasp failed."""


class Size(enum.Enum):
    """A block's height. A large block earns more."""

    SMALL = "small"
    LARGE = "large"


@dataclass(frozen=True)
class Block:
    """A kind of block, of which there is an endless supply.

    Attributes:
        colour: how screens paint it, as a CSS name or `#rrggbb`. It is optional.
    """

    name: str
    size: Size
    colour: str = ""

    def __post_init__(self) -> None:
        if not self.colour or re.fullmatch("#[0-9a-fA-F]{6}", self.colour):
            return
        # matplotlib is slow to import, and most games name no colour.
        from matplotlib.colors import CSS4_COLORS

        if self.colour.lower() not in CSS4_COLORS:
            raise InputError(
                'colour: expected a name such as tan, or "#c8a165" in quotes, '
                f"found {self.colour!r}"
            )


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
        """The reward of a round in which these two blocks are stacked."""
        agreement = self.match if human.name == robot.name else self.mismatch
        large_blocks = [human.size, robot.size].count(Size.LARGE)
        return float(agreement + self.large * large_blocks)


@dataclass(frozen=True, kw_only=True, repr=False)
class TowerGame(Game):
    """In each round, the human and the robot stack one block each.

    An action is a block's name. Earlier blocks change no reward, so the only state is None.

    Attributes:
        blocks: the kinds of block, in tie-breaking order. The human can stack any of them.
        rewards: the points that a round earns.

    Raises:
        InputError: as `Game` does, and for a type with an action that is not a block.
    """

    blocks: tuple[Block, ...]
    rewards: TowerReward
    start: State = field(init=False, default=None)
    human_actions: tuple[str, ...] = field(init=False)

    def __post_init__(self) -> None:
        names = tuple(block.name for block in self.blocks)
        check_names(names, "blocks", MAX_ACTIONS)
        object.__setattr__(self, "human_actions", names)
        super().__post_init__()
        for action in self.robot_actions:
            spelling = choose(action, names, "block")
            if spelling != action:
                raise InputError(f"write the block {action!r} as {spelling!r}")

    def blocks_of(self, robot_type: str) -> tuple[str, ...]:
        """The names of the blocks that a type can stack."""
        return self.actions_of(robot_type)

    def move(self, state: State, human: str, robot: str) -> State:
        return None

    def reward(self, state: State, human: str, robot: str) -> float:
        return self.rewards.of(self._block(human), self._block(robot))

    def distance(self, first: str, second: str) -> float:
        """How far apart two blocks are in the list of blocks."""
        return abs(self.human_actions.index(first) - self.human_actions.index(second))

    def _block(self, name: str) -> Block:
        return self.blocks[self.human_actions.index(name)]


@dataclass(frozen=True, kw_only=True, repr=False)
class FallibleTower(TowerGame, ChanceGame):
    """A tower in which the robot's grasp can fail.

    A failed grasp stacks nothing, so the round pays as a mismatch with only the human's block.
    The human sees the failure whatever it pays, because the next state is `DROPPED`.

    Attributes:
        fails: the probability of a failed grasp, by type and then by block.
    """

    fails: Mapping[str, Mapping[str, float]] = field(hash=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        checked = {
            choose(name, self.types, "robot type"): self._checked_failures(name, by_block)
            for name, by_block in self.fails.items()
        }
        fails = {name: by_block for name, by_block in checked.items() if by_block}
        object.__setattr__(self, "fails", fails)

    def outcomes(
        self, state: State, human: str, robot: str, robot_type: str
    ) -> Sequence[tuple[float, State, float]]:
        failure = self._failure_probability(robot_type, robot)
        reward_if_stacked = self.rewards.of(self._block(human), self._block(robot))
        reward_if_dropped = self.rewards.mismatch
        if self._block(human).size is Size.LARGE:
            reward_if_dropped += self.rewards.large
        return [
            (complement(failure), None, reward_if_stacked),
            (failure, DROPPED, reward_if_dropped),
        ]

    def state_in_words(self, state: State) -> str:
        return "The robot dropped its block." if state == DROPPED else ""

    def _failure_probability(self, robot_type: str, block: str) -> float:
        return self.fails.get(robot_type, {}).get(block, 0.0)

    def _checked_failures(self, robot_type: str, by_block: Mapping[str, float]) -> dict[str, float]:
        key = f"types.{robot_type}.fails"
        checked: dict[str, float] = {}
        for typed, probability in by_block.items():
            block = choose(typed, self.blocks_of(robot_type), f"block in {key}")
            if block in checked:
                raise InputError(f"{key}: the block {block!r} is given twice")
            checked[block] = check_probability(probability, f"{key}.{typed}")
        return checked

    def _is_more_capable(self, robot_type: str, other: str) -> bool:
        """With the same blocks, a type is more capable if it drops some less and none more."""
        blocks = self.blocks_of(robot_type)
        if set(blocks) != set(self.blocks_of(other)):
            return super()._is_more_capable(robot_type, other)
        margins = [
            self._failure_probability(other, block) - self._failure_probability(robot_type, block)
            for block in blocks
        ]
        return min(margins) >= 0 and max(margins) > 0
