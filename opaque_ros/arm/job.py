"""What the trial asks of the arm. Nothing here tells the robot's type, so its motion cannot."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Job:
    """Stack `block` on `tower` (bottom up), having `taken` these from the supplies before.

    With `park`, only go home: `block` is then what an interrupted job was about, and may be in the
    fingers, on the tower or still in its supply. With `resumed`, a block already in the fingers is
    taken to be `block`.
    """

    block: str
    tower: tuple[str, ...]
    taken: tuple[str, ...]
    park: bool = False
    resumed: bool = False
