"""Where images come from, and the faults of real cameras.

- `capture`: webcams and video files;
- `image_files`, `encodings`: compressed images, and the raw pixel formats of ROS drivers;
- `timestamps`, `latency`: whether a frame's timestamp can be trusted, and how late frames arrive;
- `flicker`: the bands that mains lighting leaves in an image.
"""

from opaque_ros.perception.camera.capture import Camera

__all__ = ["Camera"]
