"""Times fitting and power by simulation, and counts the simulation's false alarms.

python benchmarks/people.py TOWERS.csv    # the published towers
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from statsmodels.stats.anova import AnovaRM

RUNS = 3
STUDIES, PARTICIPANTS = 1000, 40
PEER_STUDIES = 20
STUDIES_WITHOUT_EFFECT = 10_000


def opaque(folder, *words):
    command = [sys.executable, "-m", "opaque_ros", *map(str, words)]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def timed(label, folder, *words):
    seconds = []
    for _ in range(RUNS):
        began = time.monotonic()
        opaque(folder, *words)
        seconds.append(time.monotonic() - began)
    print(f"{label}: {np.median(seconds):.1f} s", flush=True)


def time_peer():
    cells = np.random.default_rng(0).normal(size=(PARTICIPANTS, 2, 2))
    frame = pd.DataFrame([(*index, value) for index, value in np.ndenumerate(cells)], columns=list("saby"))
    began = time.monotonic()
    for _ in range(PEER_STUDIES):
        AnovaRM(frame, "y", "s", list("ab")).fit()
    seconds = (time.monotonic() - began) * STUDIES / PEER_STUDIES
    print(f"Only their tests, at that one size, by statsmodels' AnovaRM (scaled from {PEER_STUDIES}): {seconds:.1f} s")


def count_false_alarms(folder, power):
    """The towers' own design, with the opaque robot under both names."""
    head = {"version": 1, "title": "No effect", "seed": 1, "repeats": 2, "tasks": {"tower": {"game": "tower"}}}
    policies = {name: {"kind": "opaque"} for name in ("one", "other")}
    texts = dict.fromkeys(("consent", "instructions", "debrief"), "None.")
    (folder / "null.yaml").write_text(json.dumps({**head, "policies": policies, "texts": texts}))
    found = json.loads(opaque(folder, *power, "null.yaml", "--studies", STUDIES_WITHOUT_EFFECT, "--json"))
    for effect, rates in found["power"].items():
        print(f"False alarms for {effect} in {STUDIES_WITHOUT_EFFECT:,} studies, at a level of 5%: {rates[-1]:.2%}")


def main(folder, towers):
    fit = "fit", towers, "--game", "tower", "--output", "people.yaml"
    power = "study", "power", "--people", "people.yaml", "--participants", PARTICIPANTS
    timed("Fitting, with resampling and the report", folder, *fit)
    timed(
        "Planning 12 lengths, with intervals",
        folder,
        "crossover",
        "tower",
        "--people",
        "people.yaml",
        "--max-steps",
        12,
    )
    timed(f"{STUDIES:,} studies of {PARTICIPANTS}, with the figure", folder, *power, "towers", "--studies", STUDIES)
    time_peer()
    count_false_alarms(folder, power)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), Path(sys.argv[1]).resolve())
