"""Starting a rig.

`node_sets` says which nodes make up each kind of rig. `launch_actions` starts their
`executables` under `ros2 launch`. `local` and `processes` start them without it, for the demos,
with the `isolation` that keeps a demo away from a lab's robots.
"""
