"""Pick and place: from the trial's job to the trajectories that stack one block.

`pick_and_place` does a `job`. It lays out a `route` of straight segments, has `planning` turn them
into trajectories, has `control` execute them, and uses the camera for `centring` the block.
`moveit` holds the planner for a lab's arm, and `teaching` records that arm's poses. `kinematics`,
`trajectory` and `time_scaling` are the mathematics that they share. In a game in a plane,
`steering` does the job instead, and checks that plane against the camera's `person_zone`.
"""
