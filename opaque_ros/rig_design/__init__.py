"""Works out a rig from an arm's URDF, for `opaque rig new`.

`design` is the whole method. `chain` finds the arm's joints, `hand` measures its gripper, and
`layout` arranges the bench. `trial_run` tries the result in simulation, and `files` writes it.
"""
