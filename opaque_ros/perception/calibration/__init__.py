"""What is known of one camera and one set of blocks, and how that is learnt.

`model` defines a calibration and `file` stores it; reading a tower needs only those two. The rest
make a calibration, by running the stages of `reading` on a tower whose blocks are known:

- `fitting`: `calibrate`, and the functions that add to a calibration;
- `sample`: finds the known tower in its box, starting from its `colour_bands`;
- `geometry`: estimates the blocks' heights and the camera's perspective;
- `surroundings`: learns the background's colours;
- `review`: questions the user's list of `block_names`, and warns of a weak calibration;
- `session`: takes these steps interactively, with undo, for the calibration page.
"""

from opaque_ros.perception.calibration.file import load_calibration

__all__ = ["load_calibration"]
