"""A rig is one physical or simulated bench, described as data.

`rig_file` and `arm_file` load the two YAML files that describe it, and `urdf` and `mujoco_arm` load
the arm's model. `checks` decides whether a game can be played on a rig, and `mat` draws the layout
for printing.
"""
