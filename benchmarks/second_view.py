"""Measures the arm's reaction and its stop, with and without the view of the arm in turn.

python -m benchmarks.second_view --pairs 4
"""

import argparse
import random
import tempfile
import threading
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from scipy import stats

from benchmarks.stops import StopBench
from benchmarks.towers import Stopwatch, draw_tower
from opaque_ros.io.resources import shipped_path
from opaque_ros.nodes.bringup.local import local_rig
from opaque_ros.nodes.bringup.node_sets import simulated_nodes
from opaque_ros.nodes.clients.towers import play_tower
from opaque_ros.nodes.common import messages

VIEWS = {"without": ("camera.jpg",), "with": ("camera.jpg", "arm.jpg")}
POLL = 0.1
"""Seconds between two requests, as the page makes them."""
SWITCHING = 4.0
"""Seconds in which the simulator starts or ceases to draw."""
RESUMES = 10
"""A pause on a busy machine counts as a slow reaction, and does not end the run."""


@contextmanager
def watching(address, pictures):
    """Ask for `pictures` as an open page does. Yields the set of the different ones of the arm."""
    seen, closed = set(), threading.Event()

    def poll():
        while not closed.wait(POLL):
            for name in pictures:
                with urllib.request.urlopen(address + name, timeout=30) as answer:
                    if (picture := answer.read()) and name == "arm.jpg":
                        seen.add(hash(picture))

    thread = threading.Thread(target=poll)
    thread.start()
    try:
        yield seen
    finally:
        closed.set()
        thread.join()


def reactions(bench, watch, seed):
    """Seconds from the hand leaving to the arm moving, in each round of one tower."""
    algorithm, robot_type, blocks = draw_tower(seed)
    bench.client.request(messages.AbandonTower)
    bench.resume()
    before = len(watch.turns)
    table = shipped_path("policies", f"tower-{algorithm}.json")
    play_tower(
        bench.client, table, robot_type, blocks, seed, say=lambda line: None, resumes=RESUMES
    )
    return [turn["began"] - turn["left"] for turn in watch.turns[before:] if "began" in turn]


def stops(bench, count, seed):
    """Seconds from Stop to slowing, in those of `count` stops that began at speed."""
    rng, delays = random.Random(seed), []
    for _ in range(count):
        bench.get_moving(rng)
        delays.append(bench.measure_stop_service(lock_store=False)[1])
    return [delay for delay in delays if not np.isnan(delay)]


def report(what, seconds):
    print(f"{what}, in ms:")
    if min(map(len, seconds.values())) < 2:
        print("  too few were timed; give more --pairs or --stops")
        return
    for view, times in seconds.items():
        median, worst = 1000 * np.median(times), 1000 * max(times)
        print(f"  {view} the view: median {median:.0f}, worst {worst:.0f}, of {len(times)}")
    low, high = stats.ttest_ind(
        seconds["with"], seconds["without"], equal_var=False
    ).confidence_interval()
    print(f"  the view adds {1000 * low:+.0f} to {1000 * high:+.0f} to the mean (95% interval)")


def main(arguments):
    reacted, stopped, drawn = ({view: [] for view in VIEWS} for _ in range(3))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        nodes = simulated_nodes("simulation", folder / "events.sqlite", {}, {}, {"port": 0})
        with local_rig(nodes, folder) as (client, processes):
            bench = StopBench(client, processes)
            watch = Stopwatch(client, bench.rig.tower.x)
            for pair in range(arguments.pairs):
                for view in sorted(VIEWS, reverse=pair % 2):
                    with watching(client.display_url, VIEWS[view]) as pictures:
                        bench.wait_simulated(SWITCHING)
                        began = bench.time
                        reacted[view] += reactions(bench, watch, pair)
                        drawn[view].append(len(pictures) / (bench.time - began))
                        stopped[view] += stops(bench, arguments.stops, pair)
    report("From the hand leaving to the arm moving", reacted)
    report("From Stop to 2% slower", stopped)
    print(f"The view showed {np.mean(drawn['with']):.1f} new pictures a second during a tower.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--pairs", type=int, default=4, help="turns with the view, and as many without"
    )
    parser.add_argument("--stops", type=int, default=12, help="in each turn, after one tower")
    main(parser.parse_args())
