"""Tells a tower that has fallen from one that was taken down or cleared away."""

from opaque_ros.perception.images import Box
from opaque_ros.perception.reading.result import Reading


class FallDetector:
    """Follows steady readings, and notices when blocks leave the tower and appear around it.

    Args:
        spare_blocks: where loose blocks lay at calibration, such as the robot's supply.
        block_width: in pixels.
    """

    def __init__(self, spare_blocks: tuple[Box, ...], block_width: float) -> None:
        self._spare_blocks = spare_blocks
        self._block_width = block_width
        self._last_standing = Reading()
        self._touched = False
        self._fallen = False

    def note_touch(self) -> None:
        """Note that a hand or a gripper has been at the tower."""
        self._touched = True

    def update(self, reading: Reading) -> bool:
        """Take the next steady reading, and return whether the tower has fallen.

        One block that a hand has set aside is not a fall. A fall lasts until the scattered blocks
        are gone, or a hand has left a tower that can be read.
        """
        expected = self._spare_blocks + self._last_standing.loose
        scattered = any(not _is_centred_in_any(box, expected) for box in reading.loose)
        rebuilt_by_hand = self._touched and reading.sure
        if self._fallen:
            self._fallen = (scattered or not reading.sure) and not rebuilt_by_hand
        elif self._last_standing.blocks:
            may_lose = 1 if rebuilt_by_hand else 0
            self._fallen = scattered and self._blocks_lost(reading) > may_lose
        if self._fallen or reading.sure:
            self._touched = False
        if reading.sure and not self._fallen:
            self._last_standing = reading
        return self._fallen

    def _blocks_lost(self, reading: Reading) -> int:
        """How many blocks of the last standing tower were above the top of this one."""
        before = self._last_standing.boxes
        top = reading.boxes[-1][1] if reading.boxes else before[0][3]
        return sum(bottom <= top + self._block_width / 2 for _, _, _, bottom in before)


def _is_centred_in_any(box: Box, others: tuple[Box, ...]) -> bool:
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    return any(left <= x <= right and top <= y <= bottom for left, top, right, bottom in others)
