"""Times scoring and clustering 100,000 states beside SciPy and scikit-learn, and exits 1 if any case takes 5 s.

    python benchmarks/critical.py

scikit-learn comes with the `benchmark` extra. Inertia is the clusters' summed squared spread, where less is better.
"""

import platform
import sys
from collections.abc import Iterator

import numpy as np
import scipy.special
import scipy.stats
from sklearn.cluster import KMeans
from solver import timed

from opaque_ros.critical import Assessment, Method, Selection, find_critical
from opaque_ros.critical._clusters import cluster

STATES, ACTIONS, CLUSTERS = 100_000, 11, 10
TARGET_SECONDS = 5


def cases() -> Iterator[tuple[str, np.ndarray, Selection]]:
    """A network's last layer, which has structure, and noise, on which k-means is slowest to settle."""
    rng = np.random.default_rng(0)
    layer = np.maximum(rng.normal(size=(STATES, 10)) @ rng.normal(size=(10, 256)), 0)
    yield "256 features, value, top tenth", layer, Selection()
    yield "256 features, entropy, top tenth", layer, Selection(method=Method.ENTROPY)
    yield "64 features, all clustered", layer[:, :64].copy(), Selection(top=1)
    yield "256 features, all clustered", layer, Selection(top=1)
    yield "64 features of noise, all clustered", rng.normal(size=(STATES, 64)), Selection(top=1)


def ours(q_values: np.ndarray, features: np.ndarray, selection: Selection) -> np.ndarray:
    assessment = Assessment([str(action) for action in range(ACTIONS)], features, q_values=q_values)
    return find_critical(assessment, selection).shown


def peer(q_values: np.ndarray, features: np.ndarray, selection: Selection) -> np.ndarray:
    if selection.method is Method.VALUE:
        scores = q_values.max(axis=1) - q_values.mean(axis=1)
    else:
        scores = -scipy.stats.entropy(scipy.special.softmax(q_values, axis=1), axis=1)
    ranked = np.argsort(-scores)[: round(STATES * (selection.top or 0.1))]
    return ranked[np.unique(peer_labels(features[ranked]), return_index=True)[1]]


def peer_labels(features: np.ndarray) -> np.ndarray:
    return KMeans(CLUSTERS, n_init=1, random_state=0).fit_predict(features)


def inertia(features: np.ndarray, labels: np.ndarray) -> float:
    return sum(features[labels == label].var(axis=0).sum() * np.sum(labels == label) for label in set(labels))


def main() -> int:
    q_values = np.random.default_rng(1).normal(size=(STATES, ACTIONS))
    print(f"{STATES:,} states, {ACTIONS} actions; {platform.machine()}, NumPy {np.__version__}; medians of 3\n")
    print("| Case | opaque_ros | SciPy and scikit-learn | Inertia, ours ÷ theirs |\n| --- | --- | --- | --- |")
    slowest = 0.0
    for name, features, selection in cases():
        given = q_values, features, selection
        own, theirs = timed(lambda given=given: ours(*given), lambda given=given: peer(*given), repeats=3)
        sample = features[: STATES // 10]
        ratio = inertia(sample, cluster(sample, CLUSTERS, np.random.default_rng(0))) / inertia(
            sample, peer_labels(sample)
        )
        print(f"| {name} | {own} | {theirs} | {ratio:.3f} |", flush=True)
        slowest = max(slowest, own.wall)
    print(f"\nThe slowest took {slowest:.2f} s, and the target is under {TARGET_SECONDS} s.")
    return int(slowest >= TARGET_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
