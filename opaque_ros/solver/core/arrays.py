from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Indices: TypeAlias = NDArray[np.intp]
Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
_DENSE = 2
"""Keys that span no more than this many times their number are quicker to tabulate than to sort and
search.
"""


def sorted_unique(keys: Indices) -> Indices:
    """As `np.unique`, whose first call imports numpy.ma, which takes longer than solving most
    games.
    """
    if keys.size and keys.max() < _DENSE * keys.size:
        return np.flatnonzero(np.bincount(keys.ravel()))
    ordered = np.sort(keys, axis=None)
    return (
        ordered.compress(np.concatenate(([True], ordered[1:] != ordered[:-1])))
        if len(ordered)
        else ordered
    )


Actions: TypeAlias = NDArray[np.int8]
