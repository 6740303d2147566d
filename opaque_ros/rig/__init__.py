"""A rig is one physical or simulated bench, described as data.

`rig_file`, `arm_file` and `gripper` load the two YAML files that describe it. `checks` decides
whether a game can be played on a rig, and `mat` draws the layout for printing. `tool_plane` is
where a game in a plane lies on it.

`urdf` reads the arm's description, with `packages` and `urdf_checks`. `links`, `shapes` and
`collision_pairs` answer questions about it, and `mujoco_arm` makes it a MuJoCo model.
"""
