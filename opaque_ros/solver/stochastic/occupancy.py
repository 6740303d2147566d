"""Where each type may be after some moves, in exact fractions, and linear algebra on that."""

from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple, TypeAlias

Effect: TypeAlias = tuple[tuple[tuple[int, Fraction], ...], ...]
"""What a joint action does at a node: for each type, its (next node, probability) pairs."""


class TypeAtNode(NamedTuple):
    """A type at the node `target` or, once it `is_settled`, bound for the final belief `target`."""

    type_index: int
    target: int
    is_settled: bool = False


Occupancy: TypeAlias = dict[TypeAtNode, Fraction]
"""Each type's probability of being at each node, or at each final belief once that is fixed."""


def is_pooled(effect: Effect) -> bool:
    """Whether every type gets the same distribution of next nodes."""
    return all(distribution == effect[0] for distribution in effect[1:])


def split_by_node(occupancy: Occupancy) -> dict[int, Occupancy]:
    """The part of an occupancy at each node, leaving out what has settled."""
    parts: dict[int, Occupancy] = {}
    for position, probability in occupancy.items():
        if not position.is_settled:
            parts.setdefault(position.target, {})[position] = probability
    return parts


def subtract(occupancy: Occupancy, other: Occupancy, factor: Fraction = Fraction(1)) -> Occupancy:
    """`occupancy - factor × other`, without its zeros."""
    difference = {
        position: occupancy.get(position, 0) - factor * other.get(position, 0)
        for position in occupancy | other
    }
    return {position: value for position, value in difference.items() if value}


def basis_of(occupancies: Iterable[Occupancy]) -> list[Occupancy]:
    """A basis of their span, by Gaussian elimination. At one node it has at most one per type."""
    basis: list[Occupancy] = []
    for occupancy in occupancies:
        for vector in basis:
            pivot = next(iter(vector))
            occupancy = subtract(occupancy, vector, occupancy.get(pivot, 0) / vector[pivot])
        if occupancy:
            basis.append(occupancy)
    return basis
