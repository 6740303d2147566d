"""The MoveIt planner: Pilz's straight lines, checked in MoveIt's planning scene.

`config` builds MoveIt's parameters from the arm file, and `planner` plans each segment in its
scene. MoveIt only plans: `opaque_ros.arm.control` executes.
"""
