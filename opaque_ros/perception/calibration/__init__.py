"""What is known of one camera and one set of blocks, and how that is learnt.

`model` defines a calibration and `file` stores it; reading a tower needs only those two. The rest
make a calibration, by running the stages of `reading` on a tower whose blocks are known:

- `fitting`: `calibrate`, and the functions that add to a calibration;
- `sample`: finds the known tower in its box;
- `geometry`: estimates the blocks' heights and the camera's perspective;
- `surroundings`: learns the background's colours;
- `review`: questions the user's list of blocks, and warns of a weak calibration.
"""

from opaque_ros.perception.calibration.file import load_calibration

__all__ = ["load_calibration"]
