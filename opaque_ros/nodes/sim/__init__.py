"""The simulator node's drivers, which make a simulation look like real hardware.

`cameras` publishes its images. The joints are driven either by the built-in `controllers`, with
their `action_servers`, or by real ones through `ros2_control`, which `ros2_control_config` sets
up.
"""
