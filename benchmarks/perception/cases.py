"""The benchmark's seeded cases: rigs, towers and hand sequences, as JPEG files in memory."""

from dataclasses import dataclass, replace

import numpy as np
from scenes import (
    GLOVES,
    HEIGHTS,
    SKINS,
    SLEEVES,
    Difficulty,
    Light,
    Pose,
    Room,
    Sensor,
    hand,
    random_tower,
    stacked,
)

FRAME_RATE = 10


@dataclass(frozen=True)
class TowerImage:
    """A picture, its blocks from the bottom up, and the box around them."""

    jpeg: np.ndarray
    blocks: tuple
    box: tuple


@dataclass(frozen=True)
class SequenceFrame:
    """One frame of a sequence. `standing` leaves out a block that the hand still holds.

    `in_zone` is None while the hand is at the far end of its way, where it may be out of the
    picture.
    """

    jpeg: np.ndarray
    standing: tuple
    in_zone: bool | None
    gone: bool


class RenderedRig:
    """A room and a camera, with the image of each block once that it is calibrated from."""

    def __init__(self, renderer, seed, difficulty):
        self._renderer, self._rng, self._difficulty = (
            renderer,
            np.random.default_rng(seed),
            difficulty,
        )
        self._game_seed = [*seed, 1]
        rng = self._rng
        self._room = Room.random(rng, difficulty)
        self._pose = Pose.random(rng, difficulty)
        self._light = Light.random(rng, difficulty)
        if Difficulty.OBJECT_BEHIND in difficulty:
            self._room = self._room.with_object_behind(self._pose, rng)
        self._sensor = Sensor((1, 1, 1), rng.uniform(0.4, 1.0), rng.uniform(0.5, 3), 90)
        placed = stacked(rng.permutation(list(HEIGHTS)).tolist(), rng, difficulty)
        self.known = self._shot(placed, self._pose, self._light, self._sensor)
        tall = self._pose.box(stacked(["blue"] * 6, rng, difficulty), renderer.size)
        self.zone = (tall[2] + round(1.2 * (tall[2] - tall[0])), 0, renderer.size[0], tall[3])

    def empty(self):
        """The JPEG of the place with no tower, as it was when calibrated."""
        image = self._renderer.render(self._room, [], self._pose, self._light)
        return self._sensor.capture(image, np.random.default_rng(0))

    def tower(self, moved):
        """A tower in new light, from the same place or, if `moved`, from anywhere."""
        rng = self._rng
        pose = Pose.random(rng, self._difficulty) if moved else self._pose.shaken(rng)
        loose = []
        if rng.random() < 0.3:
            at = np.array(
                [rng.choice([-1, 1]) * rng.uniform(0.09, 0.16), rng.uniform(-0.05, 0.02), 0]
            )
            loose.append((rng.choice(list(HEIGHTS)), at, rng.uniform(0, 90)))
        placed = stacked(
            random_tower(rng, rng.choice([1, 2, 3, 4, 5, 6, 6, 6])), rng, self._difficulty
        )
        return self._shot(
            placed, pose, Light.random(rng, self._difficulty), Sensor.random(rng), loose
        )

    def growth(self):
        """A tower after each of its six blocks, and then with one of them changed."""
        rng = self._rng
        names, changed = random_tower(rng, 6), rng.integers(6)
        placed = stacked(names, rng, self._difficulty)
        names[changed] = str(rng.choice([name for name in HEIGHTS if name != names[changed]]))
        towers = [*(placed[:count] for count in range(1, 7)), stacked(names, rng, self._difficulty)]
        return [self._shot(tower, self._pose, self._light, self._sensor) for tower in towers]

    def game(self):
        """Yield the JPEG and the blocks at each height of a game, from none to six.

        It begins with the calibration tower's bottom block, whose top face that tower hid.
        """
        rng = np.random.default_rng(self._game_seed)
        names = (self.known.blocks[0], *random_tower(rng, 5))
        placed = stacked(names, rng, self._difficulty)
        for height in range(len(names) + 1):
            image = self._renderer.render(
                self._room, self._room.blocks(placed[:height]), self._pose, self._light
            )
            yield self._sensor.capture(image, rng), names[:height]

    def sequence(self):
        """A hand brings a block, holds it for 1 to 2 s, and leaves it or takes it away again."""
        rng = self._rng
        *below, (name, goal, yaw) = stacked(
            random_tower(rng, rng.integers(1, 7)), rng, self._difficulty
        )
        skin, sleeve = (SKINS + GLOVES)[rng.integers(7)], SLEEVES[rng.integers(len(SLEEVES))]
        leaves_it = rng.random() < 0.6
        # A stop is the hand's and the block's offsets from the goal, and a number of frames. An
        # offset is None while out of sight.
        far, near, above, there = (0.2, 0, 0.04), (0.08, 0, 0.04), (0, 0, 0.015), (0, 0, 0)
        stops = [
            (None, None, 6),
            (far, far, 1),
            (near, near, 1),
            (above, above, 1),
            (there, there, rng.integers(10, 21)),
        ]
        if leaves_it:
            stops += [((0.05, 0, 0.01), there, 1), (far, there, 1), (None, there, 8)]
        else:
            stops += [(above, above, 1), (far, far, 1), (None, None, 8)]
        frames, gain = [], np.ones(3)
        drift = rng.uniform(-0.004, 0.004) + rng.uniform(-0.001, 0.001, 3)
        for offset, carried, count in stops:
            shapes = self._room.blocks(
                below if carried is None else [*below, (name, goal + carried, yaw)]
            )
            if offset is not None:
                shapes += hand(goal + offset + (0, 0, HEIGHTS[name]), skin, sleeve)
            image = self._renderer.render(self._room, shapes, self._pose, self._light)
            standing = tuple(block[0] for block in below)
            if carried == there and offset != there:
                standing += (name,)
            for _ in range(count):
                gain = gain + drift
                jpeg = replace(self._sensor, gain=tuple(gain)).capture(image, rng)
                in_zone = None if offset == far else offset is not None
                frames.append(
                    SequenceFrame(jpeg, standing, in_zone, offset is None and len(frames) > 6)
                )
        return frames

    def _shot(self, placed, pose, light, sensor, loose=()):
        image = self._renderer.render(self._room, self._room.blocks([*placed, *loose]), pose, light)
        box = np.add(
            pose.box(placed, self._renderer.size), self._rng.integers(0, 8, 4) * (-1, -1, 1, 1)
        )
        return TowerImage(
            sensor.capture(image, self._rng),
            tuple(block[0] for block in placed),
            tuple(box.tolist()),
        )
