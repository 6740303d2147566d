"""The preflight, `opaque check`: tests a rig before a session, without moving the arm.

`checklist` samples the drivers, and runs the `camera_checks` and the `arm_checks` to give
`findings`.
"""
