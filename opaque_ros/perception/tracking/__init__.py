"""What takes a background model or earlier frames to see. `watcher` combines these.

- `background`: background subtraction, on thumbnails;
- `camera_motion`: whether the camera has been bumped or covered;
- `hand_detection`: whether foreground is a solid object or only a shadow;
- `falls`: whether the tower has fallen;
- `held_block`: the offset and yaw of a block that the gripper is setting down.
"""
