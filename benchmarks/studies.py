"""Times rehearsal, analysis, export and the reopening of a large store.

python benchmarks/studies.py
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
from statsmodels.stats.anova import AnovaRM

from opaque_ros.io.resources import shipped_path
from opaque_ros.study.analysis.stats.anova import fit_model
from opaque_ros.study.design.loading import load_plan
from opaque_ros.study.session.rehearsal import KNOWING_KINDS, rehearse
from opaque_ros.study.store.event_log import EventLog

REOPEN = """
import sys, time
from pathlib import Path
from opaque_ros.study.session.study import Study
from opaque_ros.study.store.event_log import EventLog
began = time.monotonic()
Study(log := EventLog(Path(sys.argv[1])))
print(f"{time.monotonic() - began:.2f} s, {len(log.read()):,} events")
"""


def processor_seconds():
    spent = os.times()
    return time.process_time() + spent.children_user + spent.children_system


def timed(label, work):
    """On a busy machine, processor time is the steadier figure."""
    began, spent = time.monotonic(), processor_seconds()
    work()
    wall, processor = time.monotonic() - began, processor_seconds() - spent
    print(f"{label}: {wall:.3f} s, {processor:.3f} s of processor time", flush=True)


def python(folder, *arguments):
    return subprocess.run(
        [sys.executable, *arguments], cwd=folder, check=True, capture_output=True, text=True
    ).stdout


def add_participants(store, protocol, count):
    with closing(EventLog(store, durable=False)) as log:
        rehearse(log, load_plan(protocol), count, KNOWING_KINDS, seed=0)


def main(folder):
    def command(*arguments):
        return lambda: python(folder, "-m", "opaque_ros", *arguments)

    timed("Rehearsing 100, report included", command("study", "rehearse", "--participants", "100"))
    protocols = shipped_path("config", "protocols").glob("*.yaml")
    for protocol in sorted(path.stem for path in protocols):
        store = folder / f"{protocol}.sqlite"
        add_participants(store, protocol, 1000)
        timed(f"Analysing 1,000 of {protocol}, report included", command("analyze", store))
        timed(
            f"Exporting 1,000 of {protocol}",
            command("study", "export", store, "--output", protocol),
        )
    store = folder / "driving.sqlite"
    add_participants(store, "driving", 1000)
    reopening = python(folder, "-c", REOPEN, store).strip()
    print(f"Reopening 2,000 of driving, in a new process: {reopening}")

    cells = np.random.default_rng(0).normal(size=(100, 2, 3, 2))
    frame = pd.DataFrame(
        [(*index, value) for index, value in np.ndenumerate(cells)], columns=list("sabcy")
    )
    within = {"a": "01", "b": "012", "c": "01"}
    timed("Three-way ANOVA of 100", lambda: fit_model(cells, within, {}).effects())
    timed("The same by statsmodels' AnovaRM", AnovaRM(frame, "y", "s", list("abc")).fit)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
