"""A simulated person, who stacks imperfectly and can be asked to make mistakes."""

import math
import random
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace

from opaque_ros.errors import InputError
from opaque_ros.rig.geometry import Pose
from opaque_ros.sim.scene import Scene, SceneBlock
from opaque_ros.sim.world import World, standing

MAX_OFFSET = 0.005
MAX_TURN = 10.0
_HAND_SPEED = 0.7
_DROP = 0.0005

_Errand = Iterator[None]


class SimulatedPerson:
    """Runs errands one after another, a little on each `act`."""

    def __init__(self, scene: Scene, world: World) -> None:
        self._scene, self._world = scene, world
        self.hand = scene.hand_rest
        self._errands: deque[_Errand] = deque()
        self.reset(seed=0)

    @property
    def busy(self) -> bool:
        return bool(self._errands)

    def reset(self, seed: int) -> None:
        """Drop every errand, and place blocks from now on with the errors that `seed` gives."""
        self._random = random.Random(seed)
        self._unused = [block for block in self._scene.blocks if block.for_person]
        self._errands.clear()
        self._put_hand(self._scene.hand_rest)

    def act(self) -> None:
        """Move to where the current errand has the hand at the world's present time."""
        while self._errands and next(self._errands[0], StopIteration) is StopIteration:
            self._errands.popleft()

    def stack(self, *names: str) -> None:
        """Stack a block or, by mistake, a pile of several."""
        if names:
            self._errands.extend(
                [
                    self._stack([self._take(name) for name in names]),
                    self._move(self._scene.hand_rest),
                ]
            )

    def reach_in(self, seconds: float) -> None:
        """Hold a hand near the tower for a while."""
        near = replace(self._scene.hand_rest, x=self._scene.rig.tower.x + 0.12)
        self._errands.extend(
            [self._move(near), self._wait(seconds), self._move(self._scene.hand_rest)]
        )

    def knock_over(self) -> None:
        """Pull the bottom block out, so that the rest fall."""
        self._errands.extend([self._pull_bottom(), self._move(self._scene.hand_rest)])

    def empty_supply(self) -> None:
        """Move the first block of each of the robot's supplies to the far end of its row."""
        for kind in self._scene.rig.blocks:
            for first in [
                block
                for block in self._scene.blocks
                if block.name == kind.name and not block.for_person
            ][:1]:
                self._world.carry(first.id, replace(kind.supply[-1], y=kind.supply[-1].y + 0.09))

    def _take(self, name: str) -> SceneBlock:
        name = self._scene.rig.block(name).name
        block = next((block for block in self._unused if block.name == name), None)
        if block is None:
            raise InputError(f"the simulated person has no {name!r} block left")
        self._unused.remove(block)
        return block

    def _stack(self, pile: list[SceneBlock]) -> _Errand:
        rig = self._scene.rig
        top = rig.top_of(placed.name for placed in standing(self._scene, self._world.blocks()))
        offset, heading = (
            MAX_OFFSET * math.sqrt(self._random.random()),
            self._random.uniform(0, math.tau),
        )
        yaw = top.yaw + self._random.uniform(-MAX_TURN, MAX_TURN)
        height = sum(block.height + _DROP for block in pile)
        goal = Pose(
            top.x + offset * math.cos(heading),
            top.y + offset * math.sin(heading),
            top.z + height,
            yaw,
        )
        grip, above = pile[0].start.raised(height), goal.raised(0.05)

        def carry() -> None:
            underside = self.hand.raised(_DROP - height)
            for block in pile:
                self._world.carry(block.id, underside)
                underside = underside.raised(block.height + _DROP)

        yield from self._move(grip)
        for waypoint in (grip.at_height(max(above.z, grip.z + 0.08)), above, goal):
            yield from self._move(waypoint, carry)
        yield from self._wait(0.15)
        yield from self._move(replace(self.hand, x=self.hand.x + 0.07, z=self.hand.z + 0.02))

    def _pull_bottom(self) -> _Errand:
        tower = standing(self._scene, self._world.blocks())
        if not tower:
            return
        height = self._scene.rig.block(tower[0].name).height
        grip = tower[0].pose.raised(height + _DROP)
        yield from self._move(grip)
        yield from self._move(
            replace(grip, x=grip.x + 0.07),
            lambda: self._world.carry(tower[0].id, self.hand.raised(-height)),
        )

    def _move(self, goal: Pose, each: Callable[[], None] = lambda: None) -> _Errand:
        start, began = self.hand, self._world.time
        seconds = 0.15 + math.dist(start.position, goal.position) / _HAND_SPEED
        done = 0.0
        while done < 1:
            done = min(1.0, (self._world.time - began) / seconds)
            eased = done * done * (3 - 2 * done)
            ends = zip((*start.position, start.yaw), (*goal.position, goal.yaw), strict=True)
            self._put_hand(Pose(*(old + eased * (new - old) for old, new in ends)))
            each()
            yield

    def _wait(self, seconds: float) -> _Errand:
        until = self._world.time + seconds
        while self._world.time < until:
            yield

    def _put_hand(self, pose: Pose) -> None:
        self.hand = pose
        self._world.move_hand(pose)
