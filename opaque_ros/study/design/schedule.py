"""Counterbalancing: which conditions each seat meets, and in what order.

A *seat* is a row of the schedule, which depends only on the design's seed and the seat's number.
Orders come from Williams designs: Latin squares in which every condition stands in every position,
and follows every other condition, equally often.
"""

import functools
import itertools
import math
import random
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, TypeVar

from opaque_ros.study.design.factorial import BLOCK_ORDERS, Design
from opaque_ros.study.design.steps import Levels
from opaque_ros.study.protocol.factors import ROBOT_TYPE, TASK, Order

T = TypeVar("T")

_CACHED_SQUARES = 256
_MAX_COUNTERBALANCED = 32
"""An order of more conditions is randomised: few studies would fill the seats that balance it."""

Condition = dict[str, str]
"""A level for each of some factors."""
Run = tuple[Condition, ...]
"""Games that stay together when a block is ordered: a single game, or a pair."""


PositionCounts = dict[tuple[str, ...], Counter[int]]
"""For each combination of some factors' levels, how often it comes in each position, from 1."""


class Balance(NamedTuple):
    """How even the first seats of a schedule are.

    Attributes:
        blocked: The names of the factors that make up the blocks.
        groups: The number of seats at each combination of the between factors' levels.
        blocks: The positions of the blocks, by the levels of the `blocked` factors.
        games: The positions of games in one repeat of a block, by the levels of all within factors.
    """

    blocked: tuple[str, ...]
    groups: Counter[tuple[str, ...]]
    blocks: PositionCounts
    games: PositionCounts


def group_of(design: Design, seat: int) -> Condition:
    """The seat's level of each between-participants factor."""
    return _assign_group(design, seat)[0]


def blocks_of(design: Design, seat: int) -> list[list[Run]]:
    """All the games of a seat, block by block. Orders are counterbalanced within each group."""
    group, block_order, rank = _assign_group(design, seat)
    blocked_cells = _cells(design, design.ordered(Order.BLOCKED), group)
    blocks = []
    for by_group in block_order:
        for blocked in _order(blocked_cells, rank, design.seed):
            runs = _runs(design, group | by_group | blocked)
            block = []
            for repeat in range(design.repeats):
                seed = (design.seed, *by_group.values(), *blocked.values(), repeat)
                block += _order(runs, rank, seed)
            blocks.append(block)
    return blocks


def count_groups(design: Design) -> int:
    """The combinations of between levels, times the orders of any `by_group` factor."""
    cells = math.prod(len(design.levels(name)) for name in design.between)
    by_group = design.ordered(Order.BY_GROUP)
    return cells * math.prod(math.factorial(len(design.levels(name))) for name in by_group)


def seats_to_balance(design: Design) -> int:
    """The fewest complete participants that make the groups equal, and the orders even in each."""
    groups = count_groups(design)
    lengths = [count for count in _order_lengths(design) if count <= _MAX_COUNTERBALANCED]
    orders = math.lcm(*map(williams_rows, lengths))
    return math.lcm(groups * orders, williams_rows(groups))


def is_randomised(design: Design) -> bool:
    """Whether any order is too long to counterbalance, and is shuffled by the seed instead."""
    return max(_order_lengths(design)) > _MAX_COUNTERBALANCED


def first_seats(design: Design) -> dict[Levels, int]:
    """The lowest seat at each combination of the between factors' levels."""
    seats: dict[Levels, int] = {}
    for seat in range(williams_rows(count_groups(design))):
        seats.setdefault(tuple(group_of(design, seat).items()), seat)
    return seats


def balance_of(design: Design, seats: int) -> Balance:
    """Count the groups and the positions over the first `seats`."""
    blocked = tuple(name for name in design.within if design.factors[name].order in BLOCK_ORDERS)
    balance = Balance(blocked, Counter(), defaultdict(Counter), defaultdict(Counter))
    for seat in range(seats):
        balance.groups[_levels(group_of(design, seat), design.between)] += 1
        for block_position, runs in enumerate(blocks_of(design, seat), 1):
            games = [condition for run in runs for condition in run]
            balance.blocks[_levels(games[0], blocked)][block_position] += 1
            games_per_repeat = len(games) // design.repeats
            for index, condition in enumerate(games):
                balance.games[_levels(condition, design.within)][index % games_per_repeat + 1] += 1
    return balance


def _levels(condition: Condition, factors: Collection[str]) -> tuple[str, ...]:
    return tuple(condition[name] for name in factors)


def williams_rows(conditions: int) -> int:
    """The number of rows in a Williams design: twice the conditions if these are odd."""
    if conditions <= 1:
        return 1
    return 2 * conditions if conditions % 2 else conditions


def balanced_order(conditions: Sequence[T], seat: int, seed: object) -> list[T]:
    """A seat's row of a Williams design. Each `williams_rows` seats get a freshly shuffled one."""
    square, row = divmod(seat, williams_rows(len(conditions)))
    return [conditions[index] for index in _williams(len(conditions), f"{seed}/{square}")[row]]


def _assign_group(design: Design, seat: int) -> tuple[Condition, Sequence[Condition], int]:
    """The seat's between levels, its order of a `by_group` factor, and its rank in that group."""
    block_orders = [
        tuple({name: level} for level in order)
        for name in design.ordered(Order.BY_GROUP)
        for order in itertools.permutations(design.levels(name))
    ]
    between = [name for name, factor in design.all_factors.items() if factor.between]
    groups = list(itertools.product(_cells(design, between, {}), block_orders or [({},)]))
    # The first column of a Williams design has every group equally often.
    square, row = divmod(seat, williams_rows(len(groups)))
    column = [order[0] for order in _williams(len(groups), f"{design.seed}/{square}")]
    rank = square * len(column) // len(groups) + column[:row].count(column[row])
    return *groups[column[row]], rank


def _runs(design: Design, block_levels: Condition) -> list[Run]:
    """The games of one repeat of a block, before they are ordered."""
    pairs: list[Run] = [
        ({name: first}, {name: second})
        for name in design.ordered(Order.PAIRED)
        for first, second in itertools.permutations(design.levels(name), 2)
    ]
    return [
        tuple(block_levels | mixed | paired for paired in pair)
        for mixed in _cells(design, design.ordered(Order.MIXED), block_levels)
        for pair in pairs or [({},)]
    ]


def _cells(design: Design, factors: Sequence[str], fixed: Mapping[str, str]) -> list[Condition]:
    """Every combination of these factors' levels. A `fixed` task decides the robot types."""
    levels = {name: design.levels(name) for name in factors}
    if ROBOT_TYPE in levels and TASK in fixed:
        levels[ROBOT_TYPE] = design.types[fixed[TASK]]
    return [dict(zip(factors, cell, strict=True)) for cell in itertools.product(*levels.values())]


def _order_lengths(design: Design) -> set[int]:
    """The number of blocks, and the number of runs in each."""
    blocks = _cells(design, design.ordered(Order.BLOCKED), {})
    return {len(blocks), *(len(_runs(design, levels)) for levels in blocks)}


def _order(conditions: Sequence[T], rank: int, seed: object) -> list[T]:
    if len(conditions) > _MAX_COUNTERBALANCED:
        return _shuffled(conditions, random.Random(f"{seed}/seat {rank}"))
    return balanced_order(conditions, rank, seed)


@functools.lru_cache(maxsize=_CACHED_SQUARES)
def _williams(count: int, seed: str) -> list[list[int]]:
    """A Williams design over `range(count)`, with its labels and its rows shuffled."""
    first_row = [index // 2 + 1 if index % 2 else -(index // 2) for index in range(count)]
    rows = [[(entry + shift) % count for entry in first_row] for shift in range(count)]
    mirrored = [row[::-1] for row in rows]
    rows = (rows + mirrored)[: williams_rows(count)]
    rng = random.Random(seed)
    labels = _shuffled(range(count), rng)
    return [[labels[entry] for entry in row] for row in _shuffled(rows, rng)]


def _shuffled(items: Sequence[T], rng: random.Random) -> list[T]:
    # Python keeps the sequence of `random` the same across versions, but not that of `shuffle`.
    return sorted(items, key=lambda _: rng.random())
