"""Recorded sessions as rosbag2 bags, with no need of ROS.

- `contents`: what this package puts in a bag beside the rig's own topics;
- `bag_writer` and `bag_reader`: the bag's files;
- `transforms`: the arm's and the bench's frames, for TF;
- `watching`: runs perception over a bag's frames;
- `replay`: makes towers of what was seen, and compares them with the log;
- `page` and `video`: show a replay.
"""
