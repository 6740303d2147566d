"""Counterbalancing: which conditions each seat meets, and in what order. It depends on the seed and the seat alone."""

import functools
import random
from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")

_BLOCKS_REMEMBERED = 256


def block_size(conditions: int) -> int:
    """How many seats it takes for `balanced_order` to come out even."""
    return conditions * (1 + conditions % 2) if conditions > 1 else 1


def balanced_order(conditions: Sequence[T], seat: int, seed: object) -> list[T]:
    """One seat's row of a Williams design.

    Within each block of seats, every condition stands in every position equally often, and follows every other
    equally often. Each block has its own shuffle of the conditions and the rows.
    """
    block, row = divmod(seat, block_size(len(conditions)))
    return [conditions[place] for place in _block(len(conditions), f"{seed}/{block}")[row]]


@functools.lru_cache(maxsize=_BLOCKS_REMEMBERED)
def _block(count: int, seed: str) -> list[list[int]]:
    first = [(-(place // 2) if place % 2 == 0 else place // 2 + 1) % count for place in range(count)]
    rows = [[(entry + shift) % count for entry in first] for shift in range(count)]
    rows = (rows + [row[::-1] for row in rows])[: block_size(count)]
    draw = random.Random(seed)
    places = _shuffled(range(count), draw)
    return [[places[entry] for entry in row] for row in _shuffled(rows, draw)]


def _shuffled(items: Sequence[T], draw: random.Random) -> list[T]:
    # Python promises the same sequence across versions for `random` alone, not for `shuffle`.
    return sorted(items, key=lambda _: draw.random())
