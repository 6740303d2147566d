"""Flat pictures of towers and hands, quick to make and exactly known."""

import itertools
import struct
import zlib
from dataclasses import dataclass, field

import cv2
import numpy as np

from opaque_ros.perception.calibration.fitting import calibrate

PAINTS = {
    "red": (200, 35, 30),
    "green": (35, 140, 60),
    "blue": (30, 75, 195),
    "yellow": (225, 190, 35),
}
KNOWN = ("red", "green", "blue", "yellow")
ZONE = (430, 20, 640, 440)
SKIN = (205, 150, 115)


@dataclass
class PaintedScene:
    """A wall with posters, a table, and a tower's place on it.

    Colours are RGB; pictures are BGR.
    """

    paints: dict = field(default_factory=lambda: dict(PAINTS))
    width: int = 40
    foot: tuple = (320, 430)
    seams: bool = True
    noise: int = 4
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    def height(self, name):
        return round(self.width * (1.5 if name in ("blue", "yellow") else 1))

    def box(self, blocks):
        (x, y), half = self.foot, self.width // 2
        return x - half - 3, y - sum(map(self.height, blocks)) - 3, x + half + 3, y + 3

    def scene(self, blocks=(), offsets=(), loose=()):
        image = np.full((480, 640, 3), (168, 162, 158), np.uint8)
        image[340:] = (180, 188, 194)
        for x, y, grey in (
            (30, 40, 90),
            (130, 170, 220),
            (25, 250, 60),
            (470, 60, 100),
            (550, 230, 215),
        ):
            image[y : y + 55, x : x + 65] = grey
        x, y = self.foot
        for index, name in enumerate(blocks):
            self.block(image, name, x + (offsets[index] if offsets else 0), y)
            y -= self.height(name)
        for name, across in loose:
            self.block(image, name, x + across, self.foot[1] + 6)
        return image

    def block(self, image, name, x, bottom):
        paint, top, left = (
            np.array(self.paints[name][::-1]),
            max(0, bottom - self.height(name)),
            x - self.width // 2,
        )
        image[top:bottom, left : left + self.width] = paint
        if self.seams:
            image[bottom - 1 : bottom, left : left + self.width] = 0.6 * paint

    def hand(self, image, x, y, skin=SKIN, sleeve=(50, 60, 80)):
        """From the right, with its fingertips at (x, y)."""
        cv2.line(image, (x + 5, y), (x + 50, y - 14), skin[::-1], 15)
        cv2.ellipse(image, (x + 75, y - 14), (40, 24), 0, 0, 360, skin[::-1], -1)
        cv2.line(image, (x + 140, y - 18), (900, y - 40), sleeve[::-1], 62)
        return image

    def shot(self, image, gain=1.0):
        """`image` with exposure or white balance, and fresh noise."""
        exposed = cv2.transform(image, np.diag(np.broadcast_to(gain, 3).astype(float)))
        return cv2.add(exposed, self.rng.integers(0, self.noise + 1, image.shape, np.uint8))

    def picture(self, blocks=(), **more):
        return self.shot(self.scene(blocks, **more))

    def calibration(self, blocks=KNOWN, person_zone=None):
        return calibrate(self.picture(blocks), blocks, self.box(blocks), person_zone)


def cubes(turns, pitch, paint=PAINTS["red"]):
    """A tower of shaded cubes, each turned by so many degrees, seen from `pitch` degrees above; and
    its box.
    """
    image, seen = PaintedScene().scene(), []
    down, up = np.sin(np.radians(pitch)), np.cos(np.radians(pitch))

    def face(corners, shade):
        x, y, z = (np.array(corners) - (0, 0, 1.5)).T
        points = np.stack([x, -y * down - z * up], 1) * 600 / (14 + y * up - z * down)[:, None] + (
            320,
            240,
        )
        cv2.fillConvexPoly(
            image, np.int32(points * 16), np.multiply(paint[::-1], shade).tolist(), cv2.LINE_AA, 4
        )
        seen.extend(points)

    for level, turn in enumerate(turns):
        angles = np.radians(turn + np.array([135, 225, 315, 45, 135]))
        corners = np.stack([np.cos(angles), np.sin(angles)], 1) / 2**0.5
        for first, second in itertools.pairwise(corners):
            if (facing := first + second)[1] < -0.01:
                for shade, lift in ((0.5, 0), (0.8 + 0.15 * facing[0], 0.03)):
                    ends = (level + lift, level + lift, level + 1, level + 1)
                    face(
                        [
                            (*at, z)
                            for at, z in zip((first, second, second, first), ends, strict=True)
                        ],
                        shade,
                    )
        face([(*corner, level + 1) for corner in corners[:4]], 1.1)
    return PaintedScene().shot(image), tuple(
        np.int32([*np.min(seen, 0) - 2, *np.max(seen, 0) + 3]).tolist()
    )


def claiming(width, height, suffix):
    """A small picture file whose header gives it another size."""
    data = bytearray(cv2.imencode(suffix, np.zeros((8, 8, 3), np.uint8))[1])
    if suffix == ".png":
        data[16:24] = struct.pack(">II", width, height)
        data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    elif suffix == ".jpg":
        struct.pack_into(">HH", data, data.index(b"\xff\xc0") + 5, height, width)
    else:
        struct.pack_into("<II", data, 18, width, height)
    return bytes(data)


def write_video(path, frames, rate=10, codec="MJPG"):
    writer = cv2.VideoWriter(
        str(path), cv2.VideoWriter_fourcc(*codec), rate, frames[0].shape[1::-1]
    )
    for frame in frames:
        writer.write(frame)
    writer.release()
    return path
