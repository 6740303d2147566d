"""Times the planning of whole turns by MoveIt, beside the embedded planner.

python benchmarks/moveit_planning.py     # where moveit_py imports
"""

import time

import numpy as np

from opaque_ros.arm.job import every_job
from opaque_ros.arm.route import group_into_motions, plan_route
from opaque_ros.nodes.control.backends import make_planner
from opaque_ros.rig.rig_file import load_rig


def main() -> None:
    rig = load_rig("simulation")
    routes = [
        plan_route(rig, job, rig.home, holding=False).segments for job in every_job(rig, rounds=3)
    ]
    print(f"{len(routes)} turns; seconds as median / worst")
    for name in ("moveit", "embedded"):
        planner, rows = make_planner(rig, name), []
        for segments in routes:
            wall, cpu = time.perf_counter(), time.process_time()
            plans = planner.plan_motions(group_into_motions(segments))
            rows.append(
                (
                    time.perf_counter() - wall,
                    time.process_time() - cpu,
                    sum(plan.times[-1] for plan in plans),
                )
            )
        figures = zip(
            ("wall", "CPU", "motion"), np.median(rows, axis=0), np.max(rows, axis=0), strict=True
        )
        print(
            f"{name:<9}",
            ", ".join(f"{what} {median:.2f} / {worst:.2f}" for what, median, worst in figures),
        )


if __name__ == "__main__":
    main()
