"""Which states count as critical, and which few of them to show."""

import enum
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from opaque_ros.critical.kmeans import cluster
from opaque_ros.critical.scores import (
    ROUNDING,
    Assessment,
    Floats,
    Indices,
    check_temperature,
    entropy,
    soft_policy,
    value_gap,
)
from opaque_ros.errors import InputError, choose

DEFAULT_TOP = 0.1
MAX_COUNT = 100


class CriticalityMethod(enum.Enum):
    """The two definitions of a critical state."""

    VALUE = "value"
    """Eq. 2: the best Q is far above the mean Q. That gap is the criticality."""
    ENTROPY = "entropy"
    """Eq. 1: the policy's entropy is low.

    The criticality is ln |A| less the entropy, so more is more critical.
    """

    @classmethod
    def _missing_(cls, value: object) -> "CriticalityMethod":
        return cls(choose(str(value), (method.value for method in cls), "method"))


@dataclass(frozen=True, kw_only=True)
class Selection:
    """How to find critical states.

    With neither `threshold` nor `top`, the top tenth count, or `count` if that is more.

    Attributes:
        threshold: the equations' t. A state is critical with a gap above it, or an entropy (in
        nats) below it.
        top: the fraction of states that are critical. Ties with the last are kept, and a
        criticality of 0 never is.
        count: how many clusters, and so states to show.
        temperature: of the soft policy, in units of reward, for a policy with no probabilities of
        its own.
        seed: for the clusters and the random baseline.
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
                "the top fraction must be above 0 and at most 1 (0.1 is a tenth), found "
                f"{self.top:g}"
            )
        if not 1 <= self.count <= MAX_COUNT:
            raise InputError(f"the count must be from 1 to {MAX_COUNT}, found {self.count}")
        if self.seed < 0:
            raise InputError(f"the seed must not be negative, found {self.seed}")


@dataclass(frozen=True, eq=False)
class CriticalStates:
    """What `find_critical` found. States are known by their rows in the assessment.

    Attributes:
        criticality: each state's score.
        entropy: each state's entropy in nats, whatever the method.
        cut: the criticality above which a state is critical.
        shown: the most critical state of each cluster, the most critical first.
        random: as many states as the selection's count, drawn evenly from all, for the baseline.
    """

    criticality: Floats
    entropy: Floats
    cut: float
    shown: Indices
    random: Indices

    @property
    def critical(self) -> NDArray[np.bool_]:
        """Whether each state is critical."""
        return self.criticality > self.cut


def find_critical(assessment: Assessment, selection: Selection | None = None) -> CriticalStates:
    """Score every state, keep the critical ones, cluster them, and pick the most critical of each
    cluster.

    Raises:
        InputError: for the value method and a policy without Q-values.
    """
    selection = selection or Selection()
    nats, uniform = (
        entropy(_probabilities(assessment, selection)),
        math.log(len(assessment.actions)),
    )
    if selection.method is CriticalityMethod.ENTROPY:
        choices = (
            len(assessment.actions) if assessment.legal is None else assessment.legal.sum(axis=1)
        )
        # A threshold is on the entropy itself, so then every state with a choice is measured from
        # the same top.
        top = np.log(choices) if selection.threshold is None else np.where(choices > 1, uniform, 0)
        scores = np.where(top - nats > ROUNDING, top - nats, 0)
    elif assessment.q_values is None:
        raise InputError(
            "the value method needs Q-values, and this policy has none; use the entropy method"
        )
    else:
        scores = value_gap(assessment.q_values, assessment.legal)
    cut = _cut(scores, selection, uniform)
    clustering, sampling = np.random.default_rng(selection.seed).spawn(2)
    ranked = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores > cut)]
    shown = ranked[_leaders(assessment.features[ranked], selection.count, clustering)]
    random = sampling.choice(len(scores), min(selection.count, len(scores)), replace=False)
    return CriticalStates(scores, nats, cut, shown, random)


def explain(assessment: Assessment, selection: Selection, findings: CriticalStates) -> str:
    """The method and its yield in two sentences, for a briefing's reader."""
    if selection.method is CriticalityMethod.VALUE:
        measure = "the return of the best action less the mean return of all actions"
    else:
        soft = f"a soft policy at temperature {selection.temperature:g}"
        source = soft if assessment.probabilities is None else "the policy"
        measure = f"how far the entropy of {source} lies below that of acting at random, in nats"
    scores = findings.criticality[findings.critical]
    found = f"{len(scores):,} of {len(assessment):,}"
    least = f", the least of them scoring {scores.min():.4g}" if len(scores) else ""
    return f"Criticality is {measure}. Critical states: {found}{least}."


def _probabilities(assessment: Assessment, selection: Selection) -> Floats:
    if assessment.probabilities is not None:
        return assessment.probabilities
    assert assessment.q_values is not None
    return soft_policy(assessment.q_values, selection.temperature, assessment.legal)


def _cut(scores: Floats, selection: Selection, uniform: float) -> float:
    """Nudged so that rounding never lifts a score over a threshold, or parts two that tie."""
    if selection.threshold is not None:
        bound = (
            selection.threshold
            if selection.method is CriticalityMethod.VALUE
            else uniform - selection.threshold
        )
        return bound + ROUNDING * abs(bound)
    kept = max(math.ceil(round((selection.top or DEFAULT_TOP) * len(scores), 9)), 1)
    if selection.top is None:
        kept = max(kept, selection.count)
    return (
        0.0 if kept >= len(scores) else float(np.partition(scores, -kept)[-kept]) * (1 - ROUNDING)
    )


def _leaders(features: Floats, count: int, rng: np.random.Generator) -> Indices:
    """The first row of each cluster.

    Where too few rows differ, the earliest of the rest make up the count.
    """
    if len(features) <= count:
        return np.arange(len(features))
    leaders = np.unique(cluster(features, count, rng), return_index=True)[1]
    rest = np.setdiff1d(np.arange(count), leaders)[: count - len(leaders)]
    return np.sort(np.concatenate([leaders, rest]))
