"""Times the planning of whole jobs, by MoveIt and by the embedded planner.

It needs moveit_py.

    python -m benchmarks.moveit_planning
"""

import time

import numpy as np

from opaque_ros.arm.job import every_job
from opaque_ros.arm.route import group_into_motions, plan_route
from opaque_ros.nodes.control.backends import make_planner
from opaque_ros.rig.rig_file import load_rig


def measure(planner, route):
    """Seconds of wall time and of CPU time to plan `route`, and the seconds that it moves for."""
    wall_start, cpu_start = time.perf_counter(), time.process_time()
    motions = planner.plan_motions(group_into_motions(route.segments))
    wall, cpu = time.perf_counter() - wall_start, time.process_time() - cpu_start
    return wall, cpu, sum(motion.duration for motion in motions)


def main():
    rig = load_rig("simulation")
    routes = [plan_route(rig, job, rig.home, holding=False) for job in every_job(rig, rounds=3)]
    print(f"{len(routes)} jobs; seconds as median / worst")
    for name in ("moveit", "embedded"):
        planner = make_planner(rig, name)
        columns = np.transpose([measure(planner, route) for route in routes])
        figures = [
            f"{label} {np.median(seconds):.2f} / {seconds.max():.2f}"
            for label, seconds in zip(("wall", "CPU", "motion"), columns, strict=True)
        ]
        print(f"{name:<9}", ", ".join(figures))


if __name__ == "__main__":
    main()
