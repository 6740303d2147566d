"""The MoveIt planner: Pilz's straight lines, checked in MoveIt's planning scene.

`config` builds MoveIt's parameters from the arm file, and `scene` builds each segment's planning
scene. MoveIt only plans: `opaque_ros.arm.control` executes.
"""
