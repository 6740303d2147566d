"""Executes trajectories on the arm's controllers, and stops them.

`arm` monitors each motion, and `topic_arm` and `action_arm` are its two ways of sending one.
`hardware` is what they need from the controllers. `braking` is the software stop, which works from
the reports in `controller_state`. Nothing here imports ROS: the nodes supply the hardware.
"""
