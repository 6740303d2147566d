"""What every node shares.

`node` has the base classes and the main loop, `messages` the JSON topics, and `watchdog` the
timeouts and the heartbeat monitor. `polling` and `realtime` keep a stop quick. `clocks`,
`trajectories`, `images` and `markers` translate standard ROS messages.
"""
