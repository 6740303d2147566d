"""The ROS 2 nodes: a thin shell of topics and parameters around the plain Python packages.

Each module here is one executable: `perception`, `trial`, `arm`, `scoring`, `display`,
`simulator` and `recorder`. No node imports another. The folders hold their parts:

- `common`: the base node, messages, heartbeats and watchdogs;
- `control`: the arm's ros2_control controllers, the safety monitor and the stop;
- `sim`: the simulator node's camera driver and controllers;
- `recording`: what the recorder node writes, and when the trial node asks it to;
- `bringup`: which nodes make up a rig, and how they are started;
- `clients`: what commands and the operator's console use to drive or check a running rig.
"""
