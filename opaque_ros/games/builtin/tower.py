"""The block tower of the paper's Section 6.2."""

import enum
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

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


class Size(enum.Enum):
    """A block's height. A large one earns more."""

    SMALL = "small"
    LARGE = "large"


@dataclass(frozen=True)
class Block:
    """A kind of block, of which there is an endless supply.

    Screens paint it `colour`: a CSS name, or `#rrggbb`.
    """

    name: str
    size: Size
    colour: str = ""

    def __post_init__(self) -> None:
        if self.colour and not re.fullmatch("#[0-9a-fA-F]{6}", self.colour):
            from matplotlib.colors import (
                CSS4_COLORS,
            )  # Slow to load, and most games name no colour.

            if self.colour.lower() not in CSS4_COLORS:
                raise InputError(
                    'colour: expected a name such as tan, or "#c8a165" in quotes, found'
                    f" {self.colour!r}"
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
        """One round's reward."""
        agreement = self.match if human.name == robot.name else self.mismatch
        return float(agreement + self.large * [human.size, robot.size].count(Size.LARGE))


@dataclass(frozen=True, kw_only=True)
class TowerGame(Game):
    """Each round, both stack a block.

    Earlier blocks change no reward, so the only state is None.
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


@dataclass(frozen=True, kw_only=True)
class FallibleTower(TowerGame, ChanceGame):
    """A tower in which a grasp can fail. `fails` holds the chances, by type and then by block.

    A failed grasp stacks nothing, so the round pays as a mismatch with only the human's block on
    the tower. The human sees it whatever it pays: the state is "dropped" after such a round, and
    otherwise None.
    """

    fails: Mapping[str, Mapping[str, float]] = field(hash=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        spelt: dict[str, dict[str, float]] = {}
        for name, chances in self.fails.items():
            own = spelt[choose(name, self.types, "robot type")] = {}
            for block, chance in chances.items():
                known = choose(block, self.blocks_of(name), f"block in types.{name}.fails")
                if known in own:
                    raise InputError(f"types.{name}.fails: the block {known!r} is given twice")
                own[known] = check_probability(chance, f"types.{name}.fails.{block}")
        object.__setattr__(self, "fails", {name: own for name, own in spelt.items() if own})

    def outcomes(
        self, state: State, human: str, robot: str, robot_type: str
    ) -> Sequence[tuple[float, State, float]]:
        failing = self.fails.get(robot_type, {}).get(robot, 0.0)
        persons, robots = self.blocks[self._places[human]], self.blocks[self._places[robot]]
        alone = self.rewards.mismatch + self.rewards.large * (persons.size is Size.LARGE)
        return [
            (complement(failing), None, self.rewards.of(persons, robots)),
            (failing, DROPPED, alone),
        ]

    def state_in_words(self, state: State) -> str:
        return "The robot dropped its block." if state == DROPPED else ""

    def _outdoes(self, robot_type: str, other: str) -> bool:
        """Of two types with the same blocks, the one that drops no block more often, and some block
        less often.
        """
        blocks = self.blocks_of(robot_type)
        if set(blocks) != set(self.blocks_of(other)):
            return super()._outdoes(robot_type, other)
        own, others = (self.fails.get(name, {}) for name in (robot_type, other))
        margins = [others.get(block, 0.0) - own.get(block, 0.0) for block in blocks]
        return min(margins) >= 0 and max(margins) > 0
