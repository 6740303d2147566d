"""Random rooms, cameras, towers and hands for the perception benchmark, as shapes and paints."""

import enum
import functools
from dataclasses import dataclass, replace

import cv2
import numpy as np

# Lengths are in metres, and colours are RGB from 0 to 1.
WIDTH = 0.04
HEIGHTS = {"red": 0.04, "green": 0.04, "blue": 0.06, "yellow": 0.06}
PAINTS = {
    "red": (0.78, 0.14, 0.12),
    "green": (0.14, 0.55, 0.24),
    "blue": (0.13, 0.3, 0.75),
    "yellow": (0.9, 0.77, 0.15),
}
TABLES = [(0.85, 0.85, 0.83), (0.55, 0.56, 0.58), (0.68, 0.56, 0.42), (0.2, 0.2, 0.22)]
SKINS = [(0.93, 0.76, 0.66), (0.8, 0.58, 0.44), (0.55, 0.37, 0.25), (0.28, 0.18, 0.13)]
GLOVES = [(0.3, 0.5, 0.85), (0.95, 0.95, 0.95), (0.08, 0.08, 0.08)]
SLEEVES = [
    *PAINTS.values(),
    (0.95, 0.95, 0.95),
    (0.5, 0.5, 0.52),
    (0.08, 0.08, 0.1),
    (0.2, 0.25, 0.4),
]
WOODS = [
    (0.76, 0.6, 0.36),
    (0.62, 0.4, 0.2),
    (0.5, 0.24, 0.14),
    (0.8, 0.62, 0.3),
    (0.55, 0.3, 0.12),
]
CLOTHS = [(0.25, 0.33, 0.55), (0.3, 0.5, 0.36), (0.55, 0.22, 0.24), (0.8, 0.74, 0.42)]
LAMPS = [(1.0, 0.8, 0.55), (0.7, 0.85, 1.0), (0.85, 1.0, 0.8), (1.0, 0.8, 0.9)]
GLOWS = [(0.05, 0.1, 0.9), (0.8, 0.1, 0.05), (0.1, 0.6, 0.15)]
PALE_PAINTS = {"red": (0.95, 0.68, 0.72), "green": (0.62, 0.85, 0.66), "yellow": (0.95, 0.9, 0.55)}
DARK_PAINTS = {"red": (0.38, 0.08, 0.08), "green": (0.08, 0.22, 0.13), "blue": (0.1, 0.12, 0.26)}

CORNERS = np.array([[x, y, z] for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (0, 1)])


class Difficulty(enum.Flag):
    """What real rooms add to a plain bench."""

    NONE = 0
    MIRROR = enum.auto()
    BACKGROUND = enum.auto()
    STEEP = enum.auto()
    TURNED = enum.auto()
    LAMP = enum.auto()
    ALL_FIVE = MIRROR | BACKGROUND | STEEP | TURNED | LAMP
    UNEVEN_FACES = enum.auto()
    OBJECT_BEHIND = enum.auto()


@dataclass(frozen=True)
class Pose:
    """A camera that looks at `target`. Angles are in degrees."""

    distance: float
    pitch: float
    azimuth: float
    roll: float
    field_of_view: float
    target: tuple[float, float, float]

    @classmethod
    def random(cls, rng, difficulty):
        """Any pose that keeps the tallest tower in view."""
        field = rng.uniform(35, 55)
        distance = rng.uniform(0.52, 0.72) / 2 / np.tan(np.radians(field / 2))
        target = (rng.uniform(-0.06, 0.06), 0.0, rng.uniform(0.17, 0.2))
        pitch = rng.uniform(30, 50) if Difficulty.STEEP in difficulty else rng.uniform(2, 30)
        if Difficulty.UNEVEN_FACES in difficulty:
            pitch = rng.uniform(15, 40)
        return cls(distance, pitch, rng.uniform(-30, 30), rng.uniform(-2, 2), field, target)

    def shaken(self, rng):
        """As a tripod might stand on another day."""
        return replace(
            self,
            distance=self.distance * rng.uniform(0.99, 1.01),
            pitch=self.pitch + rng.uniform(-1, 1),
            azimuth=self.azimuth + rng.uniform(-2, 2),
            target=tuple(self.target + rng.uniform(-0.003, 0.003, 3)),
        )

    def frame(self):
        """The camera's position, and its right, up and backward axes as columns."""
        pitch, azimuth, roll = np.radians([self.pitch, self.azimuth, self.roll])
        back = np.array(
            [np.sin(azimuth) * np.cos(pitch), -np.cos(azimuth) * np.cos(pitch), np.sin(pitch)]
        )
        level = np.array([np.cos(azimuth), np.sin(azimuth), 0])
        right = np.cos(roll) * level + np.sin(roll) * np.cross(back, level)
        return self.target + self.distance * back, np.stack([right, np.cross(back, right), back], 1)

    def box(self, placed, size):
        """The box in a picture of `size` that holds the blocks `placed`."""
        points = [
            at + CORNERS * (WIDTH, WIDTH, HEIGHTS[name]) @ yaw_matrix(yaw).T
            for name, at, yaw in placed
        ]
        seen = self.project(np.concatenate(points), size)
        return tuple(round(edge) for edge in (*seen.min(0), *seen.max(0)))

    def project(self, points, size):
        """The column and row of each point."""
        position, axes = self.frame()
        x, y, z = ((points - position) @ axes).T
        focal = size[1] / 2 / np.tan(np.radians(self.field_of_view / 2))
        return np.stack([size[0] / 2 - focal * x / z, size[1] / 2 + focal * y / z], 1)


@dataclass(frozen=True)
class Light:
    """One lamp that casts shadows and glints, and light from all round."""

    direction: tuple[float, float, float]
    lamp: float
    ambient: float
    tint: tuple[float, float, float]

    @classmethod
    def random(cls, rng, difficulty):
        direction = rng.uniform(-1, 1), rng.uniform(0.1, 1), -1
        lamp, ambient = rng.uniform(0.25, 0.55), rng.uniform(0.3, 0.45)
        if Difficulty.UNEVEN_FACES in difficulty:
            lamp, ambient = rng.uniform(0.5, 0.9), rng.uniform(0.15, 0.3)
        tint = LAMPS[rng.integers(len(LAMPS))] if Difficulty.LAMP in difficulty else (1, 1, 1)
        return cls(direction, lamp, ambient, tint)


@dataclass(frozen=True)
class Sensor:
    """What a camera does to a perfect picture. `gain` is exposure times white balance."""

    gain: tuple[float, float, float]
    blur: float
    noise: float
    quality: int

    @classmethod
    def random(cls, rng):
        gain = rng.uniform(0.65, 1.25) * rng.uniform(0.93, 1.07, 3)
        return cls(
            tuple(gain), rng.uniform(0.4, 1.5), rng.uniform(0.5, 6), int(rng.integers(40, 96))
        )

    def capture(self, image, rng):
        """The JPEG file."""
        exposed = cv2.transform(cv2.GaussianBlur(image, (0, 0), self.blur), np.diag(self.gain))
        start = rng.integers(len(_noise()) - image.size)
        noise = _noise()[start : start + image.size].reshape(image.shape)
        noisy = cv2.addWeighted(exposed, 1, noise, self.noise, 0, dtype=cv2.CV_8U)
        return cv2.imencode(".jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, self.quality])[1]


@dataclass(frozen=True)
class Room:
    """A table, a wall, clutter and a set of blocks.

    Attributes:
        bevel: the brightness of the blocks' edges. At 1 they have no seams.
        gloss: the table's reflectance.
        glow: where a coloured lamp shines on the table, and its colour.
        sheen: how much of the ceiling's white the blocks' top faces reflect.
    """

    shapes: tuple
    paints: dict
    bevel: float
    gloss: float = 0.0
    glow: tuple | None = None
    sheen: float = 0.0

    @classmethod
    def random(cls, rng, difficulty):
        wall = rng.uniform(0.35, 0.85) * rng.uniform(0.95, 1.05, 3)
        shapes = [
            _cuboid((0, 0, -0.02), (4, 1.2, 0.04), 0, TABLES[rng.integers(len(TABLES))]),
            _cuboid((0, 0.6, 0.5), (8, 0.02, 3), 0, wall),
        ]
        for _ in range(7):
            size = rng.uniform(0.04, 0.2, 3)
            paint = rng.uniform(0.1, 0.9) * rng.uniform(0.88, 1.12, 3)
            at = (rng.uniform(-0.7, 0.7), rng.uniform(0.3, 0.5), size[2] / 2)
            shapes.append(_cuboid(at, size, rng.uniform(0, 90), paint))
        paints = {
            name: np.array(paint) + rng.uniform(-0.05, 0.05, 3) for name, paint in PAINTS.items()
        }
        room = cls(tuple(shapes), paints, 1.0 if rng.random() < 0.2 else rng.uniform(0.55, 0.9))
        if Difficulty.BACKGROUND in difficulty:
            room = replace(room, shapes=_furnished(shapes, rng))
        if Difficulty.MIRROR in difficulty:
            room = replace(room, gloss=rng.uniform(0.1, 0.4))
        if Difficulty.LAMP in difficulty:
            at = rng.uniform(-0.08, 0.08), rng.uniform(0.02, 0.2), 0
            room = replace(
                room, glow=(at, np.multiply(GLOWS[rng.integers(len(GLOWS))], rng.uniform(0.3, 0.7)))
            )
        if Difficulty.UNEVEN_FACES in difficulty:
            pale, dark = rng.choice(list(PALE_PAINTS)), rng.choice(list(DARK_PAINTS))
            paints = paints | {pale: np.array(PALE_PAINTS[pale]), dark: np.array(DARK_PAINTS[dark])}
            room = replace(room, paints=paints, sheen=rng.uniform(0.15, 0.45))
        return room

    def with_object_behind(self, pose, rng):
        """Add a box of any colour right behind the tower, which a tall tower partly hides."""
        away = -pose.frame()[0][:2] / np.linalg.norm(pose.frame()[0][:2])
        size = rng.uniform((0.02, 0.02, 0.03), (0.09, 0.05, 0.14))
        paint = rng.uniform(0.05, 0.95, 3)
        at = away * rng.uniform(0.1, 0.25) + (rng.uniform(-0.02, 0.02), 0)
        return replace(
            self,
            shapes=(*self.shapes, _cuboid((*at, size[2] / 2), size, rng.uniform(-30, 30), paint)),
        )

    def blocks(self, placed):
        """The shapes of the blocks `placed`."""
        shapes = []
        for name, at, yaw in placed:
            paint, height = self.paints[name], HEIGHTS[name]
            centre = np.add(at, (0, 0, height / 2))
            edges = WIDTH - 0.0004, WIDTH - 0.0004, height - 0.0004
            sides = WIDTH, WIDTH, height - 0.002
            top = WIDTH - 0.002, WIDTH - 0.002, height
            shapes += [
                _cuboid(centre, edges, yaw, paint * self.bevel),
                _cuboid(centre, sides, yaw, paint),
                _cuboid(centre, top, yaw, paint + self.sheen * (1 - paint)),
            ]
        return shapes


def _furnished(shapes, rng):
    """Add a table of planks, and wood or cloth in nearly a block's colour behind the tower."""
    table, *rest = shapes
    wood = np.array(WOODS[rng.integers(len(WOODS))])
    planks = [
        _cuboid((0, y, -0.0005), (4, 0.04, 0.0012), 0, wood * rng.uniform(0.85, 1.1))
        for y in np.arange(-0.2, 0.5, 0.09)
    ]
    objects = []
    for _ in range(3):
        size = rng.uniform((0.04, 0.02, 0.05), (0.3, 0.08, 0.35))
        paint = (WOODS + CLOTHS)[rng.integers(9)]
        objects.append(
            _cuboid((rng.uniform(-0.2, 0.2), rng.uniform(0.15, 0.4), size[2] / 2), size, 0, paint)
        )
    return ((*table[:-1], wood), *rest, *planks, *objects)


def stacked(names, rng, difficulty):
    """Each block's name, the centre of its underside and its yaw.

    Every other block is up to 5 mm and 10° off. With `TURNED`, half of the towers are turned as a
    whole, and in the rest each block has its own yaw.
    """
    placed, level = [], 0.0
    for index, name in enumerate(names):
        is_off = index % 2 == 0
        reach, heading = 0.005 * np.sqrt(rng.random()) * is_off, rng.uniform(0, 2 * np.pi)
        position = np.array([reach * np.cos(heading), reach * np.sin(heading), level])
        placed.append((name, position, rng.uniform(-10, 10) * is_off))
        level += HEIGHTS[name]
    if Difficulty.TURNED in difficulty:
        turns = np.broadcast_to(rng.uniform(-45, 45, rng.choice([1, len(names)])), len(names))
        placed = [
            (name, at, yaw + turn) for (name, at, yaw), turn in zip(placed, turns, strict=True)
        ]
    return placed


def random_tower(rng, count):
    """The names of a tower's blocks. A third of the towers are of one colour."""
    names, stay = [rng.choice(list(HEIGHTS))], 1.0 if rng.random() < 1 / 3 else 0.35
    while len(names) < count:
        names.append(names[-1] if rng.random() < stay else rng.choice(list(HEIGHTS)))
    return [str(name) for name in names]


def hand(grip, skin, sleeve):
    """The shapes of a hand from the right that pinches a block whose top is at `grip`."""
    limbs = [
        ((0.06, 0, 0.02), (0.11, 0, 0.025), 0.03, skin),
        ((0.11, 0, 0.025), (0.17, 0, 0.035), 0.024, skin),
        ((0.19, 0, 0.04), (0.9, -0.05, 0.12), 0.038, sleeve),
        ((0.07, -0.02, 0.005), (0.008, -0.028, -0.012), 0.009, skin),
        *(
            ((0.05, 0.02, 0.025), (along, 0.028, -0.012), 0.008, skin)
            for along in (-0.01, 0.005, 0.02)
        ),
    ]
    return [
        ("capsule", np.add(grip, start), np.add(grip, end), radius, paint)
        for start, end, radius, paint in limbs
    ]


@functools.cache
def _noise():
    """Drawing fresh noise for each frame would take longer than reading it."""
    return np.random.default_rng(0).standard_normal(8_000_000, np.float32)


def yaw_matrix(degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


def _cuboid(centre, size, yaw, paint):
    return "box", np.array(centre, float), np.array(size, float) / 2, yaw, paint
