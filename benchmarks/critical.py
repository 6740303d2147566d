"""Times scoring and clustering 100,000 states beside SciPy and scikit-learn, and exits 1 if any
case takes 5 s.

    python benchmarks/critical.py [--repeats N]

scikit-learn comes with the `benchmark` extra. Inertia is the clusters' summed squared spread, where
less is better.
"""

import argparse
import platform
import sys
from collections.abc import Iterator
from functools import partial

import numpy as np
import scipy.special
import scipy.stats
from sklearn.cluster import KMeans
from solver import timed

from opaque_ros.critical import Assessment, Selection, find_critical
from opaque_ros.critical.kmeans import cluster
from opaque_ros.critical.selection import CriticalityMethod

STATES, ACTIONS, CLUSTERS = 100_000, 11, 10
TARGET_SECONDS = 5


def cases() -> Iterator[tuple[str, np.ndarray, Selection]]:
    """A network's last layer, which has structure, and noise, on which k-means is slowest to
    settle.
    """
    rng = np.random.default_rng(0)
    layer = np.maximum(rng.normal(size=(STATES, 10)) @ rng.normal(size=(10, 256)), 0)
    yield "256 features, value, top tenth", layer, Selection()
    yield "256 features, entropy, top tenth", layer, Selection(method=CriticalityMethod.ENTROPY)
    yield "256 features, all clustered", layer, Selection(top=1)
    yield "64 features of noise, all clustered", rng.normal(size=(STATES, 64)), Selection(top=1)


def ours(q_values: np.ndarray, features: np.ndarray, selection: Selection) -> np.ndarray:
    assessment = Assessment([str(action) for action in range(ACTIONS)], features, q_values=q_values)
    return find_critical(assessment, selection).shown


def peer(
    q_values: np.ndarray, features: np.ndarray, selection: Selection, outcome: dict[str, np.ndarray]
) -> None:
    if selection.method is CriticalityMethod.VALUE:
        scores = q_values.max(axis=1) - q_values.mean(axis=1)
    else:
        scores = -scipy.stats.entropy(scipy.special.softmax(q_values, axis=1), axis=1)
    ranked = np.argsort(-scores)[: round(STATES * (selection.top or 0.1))]
    labels = KMeans(CLUSTERS, n_init=1, random_state=0).fit_predict(features[ranked])
    outcome.update(
        ranked=ranked, labels=labels, shown=ranked[np.unique(labels, return_index=True)[1]]
    )


def inertia(features: np.ndarray, labels: np.ndarray) -> float:
    return sum(
        features[labels == label].var(axis=0).sum() * np.sum(labels == label)
        for label in set(labels)
    )


def main() -> int:
    parser = argparse.ArgumentParser(
        description="Time scoring and clustering beside SciPy and scikit-learn."
    )
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    q_values = np.random.default_rng(1).normal(size=(STATES, ACTIONS))
    print(
        f"{STATES:,} states, {ACTIONS} actions; {platform.machine()}, NumPy {np.__version__}; "
        f"medians of {repeats}\n"
    )
    print(
        "| Case | opaque_ros | SciPy and scikit-learn | Inertia, ours ÷ theirs |\n| --- | --- | ---"
        " | --- |"
    )
    slowest = 0.0
    for name, features, selection in cases():
        outcome: dict[str, np.ndarray] = {}
        given = q_values, features, selection
        own, theirs = timed(partial(ours, *given), partial(peer, *given, outcome), repeats=repeats)
        kept = features[outcome["ranked"]]
        labels = cluster(kept, CLUSTERS, np.random.default_rng(0))
        ratio = inertia(kept, labels) / inertia(kept, outcome["labels"])
        print(f"| {name} | {own} | {theirs} | {ratio:.3f} |", flush=True)
        slowest = max(slowest, own.wall)
    print(f"\nThe slowest took {slowest:.2f} s, and the target is under {TARGET_SECONDS} s.")
    return int(slowest >= TARGET_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
