"""Synthetic images of towers and hands, which are quick to make and exactly known.

Colours are given as RGB, and images are BGR.
"""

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

_POSTERS = (30, 40, 90), (130, 170, 220), (25, 250, 60), (470, 60, 100), (550, 230, 215)  # x y grey


@dataclass
class PaintedScene:
    """A flat 640×480 view of a wall with posters and a table, with a tower's `foot` on it."""

    paints: dict = field(default_factory=lambda: dict(PAINTS))
    width: int = 40
    foot: tuple = (320, 430)
    seams: bool = True
    noise: int = 4
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    def height(self, name):
        return round(self.width * (1.5 if name in ("blue", "yellow") else 1))

    def box(self, blocks):
        """A box around the tower, with three pixels to spare."""
        (x, y), half = self.foot, self.width // 2
        return x - half - 3, y - sum(map(self.height, blocks)) - 3, x + half + 3, y + 3

    def paint(self, blocks=(), offsets=(), loose=()):
        """A noise-free image. `loose` gives the names and offsets of blocks beside the tower."""
        image = np.full((480, 640, 3), (168, 162, 158), np.uint8)
        image[340:] = (180, 188, 194)
        for x, y, grey in _POSTERS:
            image[y : y + 55, x : x + 65] = grey
        self.paint_tower(image, blocks, offsets)
        for name, offset in loose:
            self.paint_block(image, name, self.foot[0] + offset, self.foot[1] + 6)
        return image

    def paint_tower(self, image, blocks, offsets=()):
        x, bottom = self.foot
        for index, name in enumerate(blocks):
            self.paint_block(image, name, x + (offsets[index] if offsets else 0), bottom)
            bottom -= self.height(name)
        return image

    def paint_block(self, image, name, x, bottom):
        colour = np.array(self.paints[name][::-1])
        top, left = max(0, bottom - self.height(name)), x - self.width // 2
        image[top:bottom, left : left + self.width] = colour
        if self.seams:
            image[bottom - 1 : bottom, left : left + self.width] = 0.6 * colour

    def paint_hand(self, image, x, y, skin=SKIN, sleeve=(50, 60, 80)):
        """A hand from the right, with its fingertips at (x, y)."""
        cv2.line(image, (x + 5, y), (x + 50, y - 14), skin[::-1], 15)
        cv2.ellipse(image, (x + 75, y - 14), (40, 24), 0, 0, 360, skin[::-1], -1)
        cv2.line(image, (x + 140, y - 18), (900, y - 40), sleeve[::-1], 62)
        return image

    def photograph(self, image, gain=1.0):
        """Apply an exposure or a white balance, and add fresh noise."""
        exposed = cv2.transform(image, np.diag(np.broadcast_to(gain, 3).astype(float)))
        return cv2.add(exposed, self.rng.integers(0, self.noise + 1, image.shape, np.uint8))

    def picture(self, blocks=(), **options):
        return self.photograph(self.paint(blocks, **options))

    def calibration(self, blocks=KNOWN, person_zone=None):
        return calibrate(self.picture(blocks), blocks, self.box(blocks), person_zone)


def shaded_cubes(yaws, pitch):
    """A picture of a tower of red cubes in perspective, and its box. Angles are in degrees."""
    painter = PaintedScene()
    image, outline = painter.paint(), []
    sin, cos = np.sin(np.radians(pitch)), np.cos(np.radians(pitch))

    def paint_face(corners, shade):
        x, y, z = (np.array(corners) - (0, 0, 1.5)).T
        depth = 14 + y * cos - z * sin
        points = np.stack([x, -y * sin - z * cos], 1) * 600 / depth[:, None] + (320, 240)
        colour = np.multiply(PAINTS["red"][::-1], shade).tolist()
        cv2.fillConvexPoly(image, np.int32(points * 16), colour, cv2.LINE_AA, shift=4)
        outline.extend(points)

    def paint_side(left, right, bottom, top, shade):
        paint_face([(*left, bottom), (*right, bottom), (*right, top), (*left, top)], shade)

    for level, yaw in enumerate(yaws):
        angles = np.radians(yaw + np.array([135, 225, 315, 45, 135]))
        corners = np.stack([np.cos(angles), np.sin(angles)], 1) / 2**0.5
        for left, right in itertools.pairwise(corners):
            normal = left + right
            if normal[1] < -0.01:  # it faces the camera
                paint_side(left, right, level, level + 1, shade=0.5)  # shows only as the seam
                paint_side(left, right, level + 0.03, level + 1, shade=0.8 + 0.15 * normal[0])
        paint_face([(*corner, level + 1) for corner in corners[:4]], shade=1.1)
    box = np.int32([*np.min(outline, 0) - 2, *np.max(outline, 0) + 3])
    return painter.photograph(image), tuple(box.tolist())


def file_claiming_size(width, height, suffix):
    """The bytes of a tiny image file whose header states another size."""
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
    size = frames[0].shape[1::-1]
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*codec), rate, size)
    for frame in frames:
        writer.write(frame)
    writer.release()
    return path
