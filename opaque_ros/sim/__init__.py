"""The simulated bench, which stands in for an arm, a camera and a person.

`simulation` steps everything together: a `world` (physics and camera, from `mujoco` or `gazebo`),
the arm's `controller` and the `person`. Both simulators build their world from one `scene`.
`restocking` misplaces the supply blocks, and `viewer` draws the arm for the display.
"""
