"""The parts of recording that need ROS.

`bag_recording` fills one bag in the recorder node, through one of the `writers`. `client` is the
trial node's side, which says when to record.
"""
