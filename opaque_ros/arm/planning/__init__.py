"""Motion planning: straight tool segments become timed, collision-checked joint trajectories.

`planner` has the algorithm, which uses `timing` for each segment and `blending` for the corners.
Collision checks come from `embedded`, or from `opaque_ros.arm.moveit`.
"""
