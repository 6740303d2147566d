"""Counterbalancing: which conditions each seat meets, and in what order.

It depends on the seed and the seat alone.
"""

import functools
import itertools
import math
import random
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from opaque_ros.study.design.factorial import Design
from opaque_ros.study.protocol.factors import ROBOT_TYPE, TASK, Order

T = TypeVar("T")

_BLOCKS_REMEMBERED = 256
_MAX_BALANCED = 32
"""Orders of more conditions than this are drawn by seed: few studies would fill the seats that
balance them.
"""

Condition = dict[str, str]
"""A level for each of some factors."""
Run = tuple[Condition, ...]
"""The conditions of one game, or of a pair."""


class _Group(NamedTuple):
    """`order` is that of the levels of a factor ordered by group."""

    levels: Condition
    order: tuple[Condition, ...]


def group_of(design: Design, seat: int) -> Condition:
    """The seat's levels of the between factors."""
    return _assigned(design, seat)[0].levels


def blocks_of(design: Design, seat: int) -> list[list[Run]]:
    """All that a seat meets, block by block. Each group goes through the orders by itself."""
    group, rank = _assigned(design, seat)
    blocks = []
    for given in group.order:
        for shared in _order(
            _cells(design, design.ordered(Order.BLOCKED), group.levels), rank, design.seed
        ):
            runs = _runs(design, group.levels | given | shared)
            seeds = [
                (design.seed, *given.values(), *shared.values(), repeat)
                for repeat in range(design.repeats)
            ]
            blocks.append([run for seed in seeds for run in _order(runs, rank, seed)])
    return blocks


def seats_to_balance(design: Design) -> int:
    """The fewest complete participants who make the groups equal, and every counterbalanced order
    even in each.
    """
    groups = count_groups(design)
    orders = math.lcm(
        *(block_size(count) for count in _order_lengths(design) if count <= _MAX_BALANCED)
    )
    return math.lcm(groups * orders, block_size(groups))


def is_randomised(design: Design) -> bool:
    """Whether any order is drawn by seed, and not counterbalanced."""
    return max(_order_lengths(design)) > _MAX_BALANCED


def count_groups(design: Design) -> int:
    orders = (
        math.factorial(len(design.crossed[name].levels)) for name in design.ordered(Order.BY_GROUP)
    )
    return math.prod(len(design.crossed[name].levels) for name in design.between) * math.prod(
        orders
    )


def _order_lengths(design: Design) -> set[int]:
    blocks = _cells(design, design.ordered(Order.BLOCKED), {})
    return {len(blocks), *(len(_runs(design, shared)) for shared in blocks)}


def _assigned(design: Design, seat: int) -> tuple[_Group, int]:
    """The seat's group, and how many earlier seats have it.

    Each block of seats has every group equally often.
    """
    orders = [
        tuple({name: level} for level in order)
        for name in design.ordered(Order.BY_GROUP)
        for order in itertools.permutations(design.crossed[name].levels)
    ]
    cells = _cells(design, [name for name, factor in design.crossed.items() if factor.between], {})
    groups = [_Group(levels, order) for levels in cells for order in orders or [({},)]]
    block, row = divmod(seat, block_size(len(groups)))
    firsts = [order[0] for order in _block(len(groups), f"{design.seed}/{block}")]
    return groups[firsts[row]], block * len(firsts) // len(groups) + firsts[:row].count(firsts[row])


def _runs(design: Design, shared: Condition) -> list[Run]:
    pairs: list[Run] = [
        ({name: first}, {name: second})
        for name in design.ordered(Order.PAIRED)
        for first, second in itertools.permutations(design.crossed[name].levels, 2)
    ]
    cells = _cells(design, design.ordered(Order.MIXED), shared)
    return [
        tuple(shared | cell | own for own in pair) for cell in cells for pair in pairs or [({},)]
    ]


def _cells(design: Design, names: Sequence[str], settled: Mapping[str, str]) -> list[Condition]:
    """Every combination of these factors' levels."""
    levels = {name: design.crossed[name].levels for name in names}
    if ROBOT_TYPE in levels and TASK in settled:
        levels[ROBOT_TYPE] = design.types[settled[TASK]]
    return [dict(zip(names, cell, strict=True)) for cell in itertools.product(*levels.values())]


def _order(conditions: Sequence[T], seat: int, seed: object) -> list[T]:
    if len(conditions) > _MAX_BALANCED:
        return _shuffled(conditions, random.Random(f"{seed}/seat {seat}"))
    return balanced_order(conditions, seat, seed)


def block_size(conditions: int) -> int:
    """How many seats it takes for `balanced_order` to come out even."""
    return conditions * (1 + conditions % 2) if conditions > 1 else 1


def balanced_order(conditions: Sequence[T], seat: int, seed: object) -> list[T]:
    """One seat's row of a Williams design.

    Within each block of seats, every condition stands in every position equally often, and follows
    every other equally often. Each block has its own shuffle of the conditions and the rows.
    """
    block, row = divmod(seat, block_size(len(conditions)))
    return [conditions[place] for place in _block(len(conditions), f"{seed}/{block}")[row]]


@functools.lru_cache(maxsize=_BLOCKS_REMEMBERED)
def _block(count: int, seed: str) -> list[list[int]]:
    first = [
        (-(place // 2) if place % 2 == 0 else place // 2 + 1) % count for place in range(count)
    ]
    rows = [[(entry + shift) % count for entry in first] for shift in range(count)]
    rows = (rows + [row[::-1] for row in rows])[: block_size(count)]
    draw = random.Random(seed)
    places = _shuffled(range(count), draw)
    return [[places[entry] for entry in row] for row in _shuffled(rows, draw)]


def _shuffled(items: Sequence[T], draw: random.Random) -> list[T]:
    # Python promises the same sequence across versions for `random` alone, not for `shuffle`.
    return sorted(items, key=lambda _: draw.random())


PositionCounts = dict[tuple[str, ...], Counter[int]]
"""By the levels of some factors, how often they come in each place, counted from 1."""


@dataclass(frozen=True)
class Balance:
    """`groups` counts seats by their levels of the between factors.

    `blocks` has the places of the blocks, by the levels of the `blocked` factors. `games` has the
    places of the games within one repeat of their block, by the levels of all within factors.
    """

    blocked: tuple[str, ...]
    groups: Counter[tuple[str, ...]] = field(default_factory=Counter)
    blocks: PositionCounts = field(default_factory=lambda: defaultdict(Counter))
    games: PositionCounts = field(default_factory=lambda: defaultdict(Counter))


def balance_of(design: Design, seats: int) -> Balance:
    """Of the first `seats`."""
    in_blocks = (Order.BLOCKED, Order.BY_GROUP)
    balance = Balance(
        tuple(name for name in design.within if design.factors[name].order in in_blocks)
    )
    for seat in range(seats):
        balance.groups[_levels(group_of(design, seat), design.between)] += 1
        for place, runs in enumerate(blocks_of(design, seat), 1):
            games = [condition for run in runs for condition in run]
            balance.blocks[_levels(games[0], balance.blocked)][place] += 1
            for number, condition in enumerate(games):
                balance.games[_levels(condition, design.within)][
                    number % (len(games) // design.repeats) + 1
                ] += 1
    return balance


def _levels(condition: Condition, factors: Collection[str]) -> tuple[str, ...]:
    return tuple(condition[name] for name in factors)
