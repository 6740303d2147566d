"""How even a schedule is, counted from the seats themselves."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from opaque_ros.study.design._design import Design
from opaque_ros.study.design._factors import Order
from opaque_ros.study.design.schedule import Condition, blocks_of, group_of

Places = dict[tuple[str, ...], Counter[int]]
"""By the levels of some factors, how often they come in each place, counted from 1."""


@dataclass(frozen=True)
class Balance:
    """`groups` counts seats by their levels of the between factors.

    `blocks` has the places of the blocks, by the levels of the `blocked` factors. `games` has the
    places of the games within one repeat of their block, by the levels of all within factors.
    """

    blocked: tuple[str, ...]
    groups: Counter[tuple[str, ...]] = field(default_factory=Counter)
    blocks: Places = field(default_factory=lambda: defaultdict(Counter))
    games: Places = field(default_factory=lambda: defaultdict(Counter))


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
