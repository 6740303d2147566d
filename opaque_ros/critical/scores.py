"""A policy's assessment of some states, and two measures of how much its choice matters in each.

Equation numbers are those of Huang, Bhatia, Abbeel and Dragan, "Establishing Appropriate Trust via
Critical States".
"""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from opaque_ros.errors import InputError
from opaque_ros.solver.core.arrays import Floats, Indices, Mask

RELATIVE_TOLERANCE = 1e-12
"""Numbers that differ by less than this fraction of their size count as equal."""
MAX_GRID_ACTIONS = 4096
_PROBABILITY_SUM_TOLERANCE = 1e-3
"""Wide enough for a network's single-precision output."""


class Assessment:
    """What a policy computes for some states, one row per state.

    Give `q_values`, `probabilities` or both. Each argument is kept as an attribute, as an array.

    Args:
        actions: The actions' names, one per column of `q_values` and `probabilities`.
        features: Any numbers that place similar states close together, such as a network's last
            hidden layer. They are used for clustering.
        q_values: The return that the policy expects from each action, in units of reward.
        probabilities: The probability that the policy takes each action.
        chosen: The column of the action taken. By default, the most probable action or, without
            probabilities, the one with the highest Q-value.
        legal: Whether each action is legal in each state. By default, all are. The numbers of an
            illegal action are ignored.

    Raises:
        InputError: If shapes disagree, a number is not finite, or probabilities do not sum to 1.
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
                f"each action needs a distinct name, as text; found {str(self.actions)[:200]}"
            )
        self.features = _as_matrix(features, "features")
        shape = len(self.features), len(self.actions)
        self.q_values = None if q_values is None else _as_matrix(q_values, "q_values", shape)
        self.probabilities = None if probabilities is None else _normalised(probabilities, shape)
        preference = self.q_values if self.probabilities is None else self.probabilities
        if preference is None:
            raise InputError("an assessment needs q_values, probabilities or both")
        self.legal = None if legal is None else _as_legal_mask(legal, shape)
        if chosen is None:
            chosen = _mask_illegal(preference, self.legal).argmax(axis=1)
        self.chosen = _as_columns(chosen, shape)

    def __len__(self) -> int:
        return len(self.features)

    def __repr__(self) -> str:
        given = [name for name in ("q_values", "probabilities") if getattr(self, name) is not None]
        size = f"{len(self):,} states and {len(self.actions):,} actions"
        return f"<Assessment of {size}, with {' and '.join(given)}>"


def value_gap(q_values: ArrayLike, legal: ArrayLike | None = None) -> Floats:
    """Return each row's best Q minus its mean Q (Eq. 2): what a random legal action would lose."""
    values = _as_matrix(q_values, "q_values")
    losses = _mask_illegal(values, legal).max(axis=1, keepdims=True) - values
    losses[losses <= RELATIVE_TOLERANCE * np.abs(values)] = 0
    gap: Floats = losses.mean(axis=1, where=True if legal is None else np.asarray(legal, bool))
    return gap


def entropy(probabilities: ArrayLike) -> Floats:
    """Return each row's entropy in nats (H in Eq. 1)."""
    rows = _normalised(probabilities)
    logarithms = np.log(np.where(rows > 0, rows, 1))
    nats: Floats = 0.0 - (rows * logarithms).sum(axis=1)  # Plain negation would give -0.0.
    return nats


def soft_policy(
    q_values: ArrayLike, temperature: float = 1.0, legal: ArrayLike | None = None
) -> Floats:
    """Return the softmax policy π(a) ∝ exp(Q(a) / temperature), both in units of reward."""
    check_temperature(temperature)
    values = _mask_illegal(_as_matrix(q_values, "q_values"), legal)
    with np.errstate(over="ignore"):
        weights = np.exp((values - values.max(axis=1, keepdims=True)) / temperature)
    probabilities: Floats = weights / weights.sum(axis=1, keepdims=True)
    return probabilities


def discretise(low: ArrayLike, high: ArrayLike, bins: int) -> Floats:
    """Return a grid over a box of continuous actions, one action per row.

    Args:
        low: The lower bound of each action axis, in the environment's units.
        high: The upper bound of each axis.
        bins: The number of evenly spaced values on each axis, including both bounds.

    Raises:
        InputError: If the box is unbounded, `bins` is under 2, or there are over 4,096 actions.
    """
    lows, highs = np.ravel(low).astype(float), np.ravel(high).astype(float)
    if lows.shape != highs.shape or not (np.isfinite([lows, highs]).all() and (lows < highs).all()):
        raise InputError(
            f"each action axis needs finite bounds, the lower first; found {lows} to {highs}"
        )
    if bins < 2 or bins ** len(lows) > MAX_GRID_ACTIONS:
        raise InputError(
            f"cannot use {bins} bins on each of {len(lows)} axes: use at least 2, "
            f"and at most {MAX_GRID_ACTIONS:,} actions in all"
        )
    axes = np.linspace(lows, highs, bins).T
    return np.array(list(itertools.product(*axes)))


def check_temperature(temperature: float) -> None:
    """Raise `InputError` unless the temperature is positive and finite."""
    if not 0 < temperature < np.inf:
        raise InputError(f"the temperature must be a number above 0, found {temperature:g}")


def _as_matrix(numbers: ArrayLike, name: str, shape: tuple[int, int] | None = None) -> Floats:
    try:
        matrix = np.asarray(numbers, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: expected a row of numbers for each state ({error})") from error
    if matrix.ndim != 2 or not matrix.size or (shape and matrix.shape != shape):
        wanted = f"shape {shape} (states, actions)" if shape else "a row of numbers for each state"
        raise InputError(f"{name}: expected {wanted}, found shape {matrix.shape}")
    is_finite = np.isfinite(matrix).all(axis=1)
    if not is_finite.all():
        raise InputError(f"{name}: row {is_finite.argmin()} holds a number that is not finite")
    return matrix


def _normalised(probabilities: ArrayLike, shape: tuple[int, int] | None = None) -> Floats:
    """Check rows of probabilities, and scale each to sum to exactly 1."""
    matrix = _as_matrix(probabilities, "probabilities", shape)
    totals = matrix.sum(axis=1)
    is_invalid = (matrix < 0).any(axis=1) | (np.abs(totals - 1) > _PROBABILITY_SUM_TOLERANCE)
    if is_invalid.any():
        row = is_invalid.argmax()
        raise InputError(
            f"probabilities: row {row} must sum to 1 with none negative, found {matrix[row]}"
        )
    normalised: Floats = matrix / totals[:, None]
    return normalised


def _as_legal_mask(legal: ArrayLike, shape: tuple[int, ...]) -> Mask:
    mask = np.asarray(legal, bool)
    if mask.shape != shape or not mask.any(axis=1).all():
        raise InputError(
            f"legal: expected shape {shape} (states, actions), with a legal action in every state"
        )
    return mask


def _as_columns(chosen: ArrayLike, shape: tuple[int, int]) -> Indices:
    states, actions = shape
    columns = np.asarray(chosen)
    are_in_range = columns.dtype.kind in "iu" and np.isin(columns, range(actions)).all()
    if columns.shape != (states,) or not are_in_range:
        raise InputError(f"chosen: expected {states} whole numbers from 0 to {actions - 1}")
    return columns


def _mask_illegal(values: Floats, legal: ArrayLike | None) -> Floats:
    """Return `values` with -inf for each illegal action."""
    if legal is None:
        return values
    return np.where(_as_legal_mask(legal, values.shape), values, -np.inf)
