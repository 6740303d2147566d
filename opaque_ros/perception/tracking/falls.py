"""Tells a tower that has fallen from one that was taken down, or cleared away."""

from opaque_ros.perception.images import Box
from opaque_ros.perception.reader import Reading


class Falls:
    """Follows steady readings.

    `spares` are the places of loose blocks at calibration, such as the robot's supply.
    """

    def __init__(self, spares: tuple[Box, ...], block_width: float) -> None:
        self._spares, self._block_width = spares, block_width
        self._standing = Reading()
        self._touched = self._fallen = False

    def touch(self) -> None:
        """Note that something has been at the tower."""
        self._touched = True

    def has_fallen(self, reading: Reading) -> bool:
        """Whether blocks have left the tower and lie round it.

        One that a hand has set aside has only been removed.

        A fall lasts until those blocks are gone, or a hand has left a tower that can be read.
        """
        before, handled = self._standing, self._touched and reading.sure
        scattered = any(not _is_among(box, self._spares + before.loose) for box in reading.loose)
        if self._fallen:
            self._fallen = (scattered or not reading.sure) and not handled
        elif before.blocks:
            top = reading.boxes[-1][1] if reading.boxes else before.boxes[0][3]
            lost = sum(box[3] <= top + self._block_width / 2 for box in before.boxes)
            self._fallen = scattered and lost > int(handled)
        if self._fallen or reading.sure:
            self._touched = False
        if reading.sure and not self._fallen:
            self._standing = reading
        return self._fallen


def _is_among(box: Box, places: tuple[Box, ...]) -> bool:
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    return any(left <= x <= right and top <= y <= bottom for left, top, right, bottom in places)
