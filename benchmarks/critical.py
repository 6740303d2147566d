"""Times scoring and clustering 100,000 states, beside SciPy and scikit-learn.

    python benchmarks/critical.py [--repeats N]

It exits with 1 if a case takes 5 s or more. scikit-learn comes with the `benchmark` extra. Inertia
is the sum of squared distances from the cluster centres, so less is better.
"""

import argparse
import platform
import sys
import time
from collections.abc import Iterator

import numpy as np
import scipy.special
import scipy.stats
from sklearn.cluster import KMeans

from opaque_ros.critical import Assessment, Selection, find_critical
from opaque_ros.critical.kmeans import cluster
from opaque_ros.critical.selection import DEFAULT_TOP_FRACTION, CriticalityMethod

STATES, ACTIONS, CLUSTERS = 100_000, 11, 10
TARGET_SECONDS = 5


def cases() -> Iterator[tuple[str, np.ndarray, Selection]]:
    """Yield a network's last layer, which has structure, and noise, where k-means is slowest."""
    rng = np.random.default_rng(0)
    layer = np.maximum(rng.normal(size=(STATES, 10)) @ rng.normal(size=(10, 256)), 0)
    yield "256 features, value, top tenth", layer, Selection()
    yield "256 features, entropy, top tenth", layer, Selection(method=CriticalityMethod.ENTROPY)
    yield "256 features, all clustered", layer, Selection(top=1)
    yield "64 features of noise, all clustered", rng.normal(size=(STATES, 64)), Selection(top=1)


def run_ours(q_values: np.ndarray, features: np.ndarray, selection: Selection) -> None:
    actions = [str(action) for action in range(ACTIONS)]
    find_critical(Assessment(actions, features, q_values=q_values), selection)


def run_scikit_learn(
    q_values: np.ndarray, features: np.ndarray, selection: Selection
) -> tuple[np.ndarray, np.ndarray]:
    """Return the critical states' features, and their cluster labels."""
    if selection.method is CriticalityMethod.VALUE:
        scores = q_values.max(axis=1) - q_values.mean(axis=1)
    else:
        scores = -scipy.stats.entropy(scipy.special.softmax(q_values, axis=1), axis=1)
    count = round(STATES * (selection.top or DEFAULT_TOP_FRACTION))
    critical = features[np.argsort(-scores)[:count]]
    return critical, KMeans(CLUSTERS, n_init=1, random_state=0).fit_predict(critical)


def inertia(features: np.ndarray, labels: np.ndarray) -> float:
    clusters = (features[labels == label] for label in np.unique(labels))
    return sum(len(members) * members.var(axis=0).sum() for members in clusters)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    q_values = np.random.default_rng(1).normal(size=(STATES, ACTIONS))
    machine = f"{platform.machine()}, NumPy {np.__version__}"
    print(f"{STATES:,} states, {ACTIONS} actions; {machine}; medians of {repeats}\n")
    print("| Case | opaque_ros | SciPy and scikit-learn | Inertia, ours ÷ theirs |")
    print("| --- | --- | --- | --- |")

    slowest = 0.0
    for name, features, selection in cases():
        durations = []
        for _ in range(repeats):  # In turn, so that both meet the same load on the machine.
            start = time.perf_counter()
            run_ours(q_values, features, selection)
            middle = time.perf_counter()
            critical, their_labels = run_scikit_learn(q_values, features, selection)
            durations.append((middle - start, time.perf_counter() - middle))
        ours, theirs = np.median(durations, axis=0)
        our_labels = cluster(critical, CLUSTERS, np.random.default_rng(0))
        ratio = inertia(critical, our_labels) / inertia(critical, their_labels)
        print(f"| {name} | {ours:.2f} s | {theirs:.2f} s | {ratio:.3f} |", flush=True)
        slowest = max(slowest, ours)
    print(f"\nThe slowest took {slowest:.2f} s, and the target is under {TARGET_SECONDS} s.")
    return int(slowest >= TARGET_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
