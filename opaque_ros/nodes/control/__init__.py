"""Commanding the arm's ros2_control controllers, and stopping the arm.

The arm node drives the controllers through `topic_hardware` or `action_hardware`, as `backends`
chooses, and its `safety_monitor` decides when to brake. Those read `joint_states`,
`controller_link` and `controller_manager`. The trial node commands the arm node through
`arm_client`, and its `stop_guard` brakes if the arm node cannot. `latency` limits the speed, and
`joy_input` reads a joystick.
"""
