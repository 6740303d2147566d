"""What a policy makes of some states, and the two measures of how much its choice matters in
each.
"""

import itertools
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from opaque_ros.errors import InputError

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]

ROUNDING = 1e-12
"""Numbers that differ by less than this share of their size are equal."""
MAX_GRID_ACTIONS = 4096


class Assessment:
    """A policy's view of some states, a row for each. Give `q_values`, `probabilities` or both.

    Args:
        actions: the actions' names, one for each column of `q_values` and `probabilities`.
        features: any numbers by which like states lie close together, such as a network's last
        hidden layer.
        q_values: the return that the policy expects of each action.
        probabilities: how likely the policy is to take each action.
        chosen: the column of the action taken. By default the likeliest or, without probabilities,
        the best.
        legal: whether each action is open in each state. By default all are; the others' numbers
        are ignored.

    Raises:
        InputError: for shapes that disagree, numbers that are not finite, or probabilities that do
        not sum to 1.
    """

    def __init__(
        self,
        actions: Sequence[str],
        features: ArrayLike,
        *,
        q_values: ArrayLike | None = None,
        probabilities: ArrayLike | None = None,
        chosen: ArrayLike | None = None,
        legal: ArrayLike | None = None,
    ) -> None:
        self.actions = tuple(actions)
        if not all(isinstance(name, str) for name in actions) or len(set(actions)) != len(actions):
            raise InputError(
                f"each action needs a name of its own, as text; found {str(self.actions)[:200]}"
            )
        self.features = _matrix(features, "features")
        shape = len(self.features), len(self.actions)
        self.q_values = None if q_values is None else _matrix(q_values, "q_values", shape)
        self.probabilities = None if probabilities is None else _chances(probabilities, shape)
        preference = self.q_values if self.probabilities is None else self.probabilities
        if preference is None:
            raise InputError("an assessment needs q_values, probabilities or both")
        self.legal = None if legal is None else _legal(legal, shape)
        best = _without_illegal(preference, self.legal).argmax(axis=1) if chosen is None else chosen
        self.chosen: Indices = np.asarray(best)
        is_column = self.chosen.dtype.kind in "iu" and np.isin(self.chosen, range(shape[1])).all()
        if self.chosen.shape != shape[:1] or not is_column:
            raise InputError(f"chosen: expected {shape[0]} whole numbers from 0 to {shape[1] - 1}")

    def __len__(self) -> int:
        return len(self.features)


def value_gap(q_values: ArrayLike, legal: ArrayLike | None = None) -> Floats:
    """Eq. 2: the best Q less the mean Q of each row's `legal` actions, which is what acting at
    random would lose.
    """
    values = _matrix(q_values, "q_values")
    losses = _without_illegal(values, legal).max(axis=1, keepdims=True) - values
    losses[losses <= ROUNDING * np.abs(values)] = 0
    gap: Floats = losses.mean(axis=1, where=True if legal is None else np.asarray(legal, bool))
    return gap


def entropy(probabilities: ArrayLike) -> Floats:
    """Eq. 1's H of each row, in nats."""
    chances = _chances(probabilities)
    nats: Floats = 0.0 - (chances * np.log(np.where(chances > 0, chances, 1))).sum(axis=1)
    return nats


def soft_policy(
    q_values: ArrayLike, temperature: float = 1.0, legal: ArrayLike | None = None
) -> Floats:
    """The maximum-entropy policy, π(a) ∝ exp(Q(a) / temperature).

    The temperature is in units of reward.
    """
    check_temperature(temperature)
    values = _matrix(q_values, "q_values")
    values = _without_illegal(values, legal)
    with np.errstate(over="ignore"):
        weights = np.exp((values - values.max(axis=1, keepdims=True)) / temperature)
    chances: Floats = weights / weights.sum(axis=1, keepdims=True)
    return chances


def discretise(low: ArrayLike, high: ArrayLike, bins: int) -> Floats:
    """A box of continuous actions as a grid, an action to a row: `bins` even values an axis, both
    ends included.

    Raises:
        InputError: for a box without bounds, fewer than 2 bins, or more than 4,096 actions.
    """
    lows, highs = np.ravel(low).astype(float), np.ravel(high).astype(float)
    if lows.shape != highs.shape or not (np.isfinite([lows, highs]).all() and (lows < highs).all()):
        raise InputError(
            f"each action axis needs finite bounds, the lower first; found {lows} to {highs}"
        )
    if bins < 2 or bins ** len(lows) > MAX_GRID_ACTIONS:
        raise InputError(
            f"{bins} bins on each of {len(lows)} axes will not do: use at least 2, "
            f"and at most {MAX_GRID_ACTIONS:,} actions in all"
        )
    return np.array(list(itertools.product(*np.linspace(lows, highs, bins).T)))


def check_temperature(temperature: float) -> None:
    if not 0 < temperature < np.inf:
        raise InputError(f"the temperature must be a number above 0, found {temperature:g}")


def _matrix(numbers: ArrayLike, what: str, shape: tuple[int, int] | None = None) -> Floats:
    try:
        matrix = np.asarray(numbers, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what}: expected a row of numbers for each state ({error})") from error
    if matrix.ndim != 2 or not matrix.size or matrix.shape != (shape or matrix.shape):
        wanted = f"shape {shape} (states, actions)" if shape else "a row of numbers for each state"
        raise InputError(f"{what}: expected {wanted}, found shape {matrix.shape}")
    for row in np.flatnonzero(~np.isfinite(matrix).all(axis=1)):
        raise InputError(f"{what}: row {row} holds a number that is not finite")
    return matrix


def _without_illegal(values: Floats, legal: ArrayLike | None) -> Floats:
    return values if legal is None else np.where(_legal(legal, values.shape), values, -np.inf)


def _legal(legal: ArrayLike, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    is_open = np.asarray(legal, bool)
    if is_open.shape != shape or not is_open.any(axis=1).all():
        raise InputError(
            f"legal: expected shape {shape} (states, actions), with an action open in every state"
        )
    return is_open


def _chances(probabilities: ArrayLike, shape: tuple[int, int] | None = None) -> Floats:
    """Scaled to sum to 1 exactly, which a network's single-precision output does not."""
    matrix = _matrix(probabilities, "probabilities", shape)
    totals = matrix.sum(axis=1)
    for row in np.flatnonzero((matrix < 0).any(axis=1) | (np.abs(totals - 1) > 1e-3)):
        raise InputError(
            f"probabilities: row {row} must sum to 1 with none negative, found {matrix[row]}"
        )
    chances: Floats = matrix / totals[:, None]
    return chances
