"""The solver's array types, and a few array operations that numpy does too slowly."""

import functools
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Indices: TypeAlias = NDArray[np.intp]
Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
Actions: TypeAlias = NDArray[np.int8]
"""Indices of actions."""


def are_dense(keys: Indices, largest: int) -> bool:
    """Whether a look-up array over 0 to `largest` is faster than sorting and searching `keys`."""
    return largest < 2 * keys.size


def sorted_unique(keys: Indices) -> Indices:
    """`np.unique` for keys from 0. That one's first call takes longer than solving most games."""
    if not keys.size:
        return keys.ravel()
    if are_dense(keys, keys.max()):
        return np.flatnonzero(np.bincount(keys.ravel()))
    ordered = np.sort(keys, axis=None)
    is_first = np.concatenate(([True], ordered[1:] != ordered[:-1]))
    return ordered.compress(is_first)


def least(numbers: NDArray[Any], count: int) -> Indices:
    """The start of a stable `argsort`, without sorting the rest."""
    limit = np.partition(numbers, count)[count] if len(numbers) > count else np.inf
    indices = np.flatnonzero(numbers <= limit)
    return indices[numbers[indices].argsort(kind="stable")[:count]]


def first_true(mask: Mask) -> Actions:
    """`mask.argmax(axis=0)` for a matrix with a true row in each column, only much faster."""
    first: Actions = len(mask) - np.maximum.reduce(mask.view(np.int8) * _countdown(len(mask)))
    return first


@functools.cache
def _countdown(rows: int) -> NDArray[np.int8]:
    return np.arange(rows, 0, -1, dtype=np.int8)[:, None]


def take_per_node(array: NDArray[Any], rows: Actions) -> NDArray[Any]:
    """`array[..., rows[node], node]` for every node."""
    cells = np.multiply(rows, array.shape[-1], dtype=np.intp)
    cells += np.arange(len(rows))
    # No index is out of range. Here and elsewhere, "wrap" only skips numpy's bounds check.
    return array.reshape(*array.shape[:-2], -1).take(cells, axis=-1, mode="wrap")


def split_into_blocks(size: int, block_size: int) -> list[slice]:
    """Consecutive slices that cover `range(size)`, so that work can stay in the CPU's cache."""
    block_size = max(block_size, 1)
    return [slice(begin, min(begin + block_size, size)) for begin in range(0, size, block_size)]
