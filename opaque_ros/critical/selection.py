"""Decides which states are critical, and which few of them to show."""

import enum
import math
from dataclasses import dataclass

import numpy as np

from opaque_ros.critical.kmeans import cluster
from opaque_ros.critical.scores import (
    RELATIVE_TOLERANCE,
    Assessment,
    check_temperature,
    entropy,
    soft_policy,
    value_gap,
)
from opaque_ros.errors import InputError, choose
from opaque_ros.solver.core.arrays import Floats, Indices, Mask

DEFAULT_TOP_FRACTION = 0.1
MAX_COUNT = 100


class CriticalityMethod(enum.Enum):
    """The two definitions of a critical state."""

    VALUE = "value"
    """Eq. 2: the best Q is far above the mean Q. The criticality is that gap."""
    ENTROPY = "entropy"
    """Eq. 1: the policy's entropy is low. The criticality is ln |A| minus the entropy."""

    @classmethod
    def _missing_(cls, value: object) -> "CriticalityMethod":
        return cls(choose(str(value), (method.value for method in cls), "method"))


@dataclass(frozen=True, kw_only=True)
class Selection:
    """The settings for finding critical states.

    With neither `threshold` nor `top`, the top tenth are critical, or `count` states if more.

    Attributes:
        method: "value" or "entropy".
        threshold: A state is critical if its value gap is above this (in units of reward), or its
            entropy is below this (in nats).
        top: The fraction of states that are critical. Ties with the last are included, but a state
            with a criticality of 0 never is.
        count: The number of clusters, and so of states to show.
        temperature: That of the softmax policy, in units of reward. It is used only for a policy
            that gives no probabilities.
        seed: Seeds the clustering and the random baseline.

    Raises:
        InputError: If a setting is out of range, or both `threshold` and `top` are given.
    """

    method: CriticalityMethod = CriticalityMethod.VALUE
    threshold: float | None = None
    top: float | None = None
    count: int = 10
    temperature: float = 1.0
    seed: int = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "method", CriticalityMethod(self.method))
        check_temperature(self.temperature)
        if self.threshold is not None and self.top is not None:
            raise InputError("give a threshold or a top fraction, not both")
        if self.threshold is not None and not 0 <= self.threshold < math.inf:
            raise InputError(f"the threshold must be a number from 0 up, found {self.threshold:g}")
        if self.top is not None and not 0 < self.top <= 1:
            raise InputError(
                "the top fraction must be above 0 and at most 1 (0.1 is a tenth), "
                f"found {self.top:g}"
            )
        if not 1 <= self.count <= MAX_COUNT:
            raise InputError(f"the count must be from 1 to {MAX_COUNT}, found {self.count}")
        if self.seed < 0:
            raise InputError(f"the seed must not be negative, found {self.seed}")


@dataclass(frozen=True, eq=False)
class CriticalStates:
    """The result of `find_critical`. A state is identified by its row in the assessment.

    Attributes:
        criticality: Each state's score, in units of reward or in nats, depending on the method.
        entropy: Each state's entropy in nats, whatever the method.
        cutoff: The criticality above which a state is critical.
        shown: The row of the most critical state in each cluster, most critical first.
        random: As many rows as the selection's count, drawn uniformly as a baseline.
    """

    criticality: Floats
    entropy: Floats
    cutoff: float
    shown: Indices
    random: Indices

    @property
    def critical(self) -> Mask:
        """Whether each state is critical."""
        return self.criticality > self.cutoff

    def __repr__(self) -> str:
        return (
            f"<CriticalStates: {self.critical.sum():,} of {len(self.criticality):,} states score "
            f"above {self.cutoff:.4g}; the rows to show are {self.shown.tolist()}>"
        )


def find_critical(assessment: Assessment, selection: Selection | None = None) -> CriticalStates:
    """Score every state, cluster the critical ones, and pick the most critical of each cluster.

    Raises:
        InputError: If the method is "value" and the assessment has no Q-values.
    """
    selection = selection or Selection()
    entropies = entropy(_action_probabilities(assessment, selection.temperature))
    if selection.method is CriticalityMethod.ENTROPY:
        scores = _entropy_scores(assessment, entropies, selection)
    elif assessment.q_values is None:
        raise InputError(
            "the value method needs Q-values, and this policy has none; use the entropy method"
        )
    else:
        scores = value_gap(assessment.q_values, assessment.legal)
    cutoff = _cutoff(scores, selection, len(assessment.actions))

    cluster_rng, baseline_rng = np.random.default_rng(selection.seed).spawn(2)
    ranked = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores > cutoff)]
    shown = ranked[
        _first_of_each_cluster(assessment.features[ranked], selection.count, cluster_rng)
    ]
    random = baseline_rng.choice(len(scores), min(selection.count, len(scores)), replace=False)
    return CriticalStates(scores, entropies, cutoff, shown, random)


def describe_method(assessment: Assessment, selection: Selection, found: CriticalStates) -> str:
    """Tell a briefing's reader how states were scored, and how many are critical."""
    if selection.method is CriticalityMethod.VALUE:
        measure = "the return of the best action less the mean return of all actions"
    else:
        soft = f"a soft policy at temperature {selection.temperature:g}"
        source = soft if assessment.probabilities is None else "the policy"
        measure = f"how far the entropy of {source} lies below that of acting at random, in nats"
    scores = found.criticality[found.critical]
    count = f"{len(scores):,} of {len(assessment):,}"
    lowest = f", the least of them scoring {scores.min():.4g}" if len(scores) else ""
    return f"Criticality is {measure}. Critical states: {count}{lowest}."


def _action_probabilities(assessment: Assessment, temperature: float) -> Floats:
    if assessment.probabilities is not None:
        return assessment.probabilities
    assert assessment.q_values is not None
    return soft_policy(assessment.q_values, temperature, assessment.legal)


def _entropy_scores(assessment: Assessment, entropies: Floats, selection: Selection) -> Floats:
    """Return how far each entropy lies below that of a uniformly random action."""
    action_count = len(assessment.actions)
    legal_count = action_count if assessment.legal is None else assessment.legal.sum(axis=1)
    if selection.threshold is None:
        max_entropy = np.log(legal_count)
    else:
        # A threshold bounds the entropy itself, so all states with a choice need the same origin.
        max_entropy = np.where(legal_count > 1, math.log(action_count), 0)
    shortfall = max_entropy - entropies
    return np.where(shortfall > RELATIVE_TOLERANCE, shortfall, 0)


def _cutoff(scores: Floats, selection: Selection, action_count: int) -> float:
    """Return the score to exceed, shifted so that rounding cannot cross it or split a tie."""
    if selection.threshold is not None:
        bound = selection.threshold
        if selection.method is CriticalityMethod.ENTROPY:
            bound = math.log(action_count) - selection.threshold
        return bound + RELATIVE_TOLERANCE * abs(bound)
    fraction = selection.top or DEFAULT_TOP_FRACTION
    wanted = math.ceil(round(fraction * len(scores), 9))  # Unrounded, 0.07 × 100 would give 8.
    kept = max(wanted, selection.count if selection.top is None else 1)
    if kept >= len(scores):
        return 0.0
    return float(np.partition(scores, -kept)[-kept]) * (1 - RELATIVE_TOLERANCE)


def _first_of_each_cluster(features: Floats, count: int, rng: np.random.Generator) -> Indices:
    """Return each cluster's first row. With too few clusters, the earliest other rows fill up."""
    if len(features) <= count:
        return np.arange(len(features))
    _, firsts = np.unique(cluster(features, count, rng), return_index=True)
    others = np.setdiff1d(np.arange(count), firsts)[: count - len(firsts)]
    return np.sort(np.concatenate([firsts, others]))
