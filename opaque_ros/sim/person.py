"""A simulated person, who stacks imperfectly and can be told to make mistakes.

Lengths are metres.
"""

import math
import random
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace

from opaque_ros.errors import InputError
from opaque_ros.rig.geometry import Pose
from opaque_ros.sim.restocking import random_pose_near
from opaque_ros.sim.scene import Scene, SceneBlock
from opaque_ros.sim.world import World, standing_blocks

_MAX_OFFSET = 0.005
"""For blocks of the usual size."""
_MAX_YAW = 10.0
"""Degrees by which a block may be stacked askew."""
_HAND_SPEED = 0.7
"""In m/s."""
_MIN_MOVE_DURATION = 0.15
"""Seconds."""
_LET_GO_DURATION = 0.15
"""Seconds for which the hand stays on a block that it has put down."""
_DROP_HEIGHT = 0.0005
_LIFT_HEIGHT = 0.08
_APPROACH_HEIGHT = 0.05
_RETREAT = 0.07
"""How far the hand draws back from the tower, to let go of a block or to pull one out."""
_REACH = 0.38
"""How far from its rest a hand reaches in toward the tower, for blocks of the usual size."""
_MISLAID_DISTANCE = 0.09
"""From the end of its supply to a mislaid block."""

_Task = Iterator[None]
"""A generator that moves the hand, and yields once for each step of the world."""


class ScriptedPerson:
    """Does what it is told. It queues tasks, and does a little of the first on each `act`."""

    def __init__(self, scene: Scene, world: World) -> None:
        self._scene, self._world = scene, world
        self.hand = scene.hand_rest
        self._tasks: deque[_Task] = deque()
        self.reset(seed=0)

    @property
    def busy(self) -> bool:
        return bool(self._tasks)

    def reset(self, seed: int) -> None:
        """Drop every task, and seed the errors with which later blocks are stacked."""
        self._rng = random.Random(seed)
        self._unused = self._scene.person_blocks
        self._tasks.clear()
        self._set_hand(self._scene.hand_rest)

    def act(self) -> None:
        """Move the hand to where the current task has it at the world's present time."""
        while self._tasks:
            try:
                next(self._tasks[0])
                return
            except StopIteration:
                self._tasks.popleft()

    def stack(self, *names: str) -> None:
        """Stack a block or, by mistake, a pile of several. Raises `InputError` if none is left."""
        if names:
            pile = [self._take(name) for name in names]
            self._queue(self._stack(pile))

    def reach_in(self, seconds: float) -> None:
        """Hold a hand near the tower for a while."""
        scene = self._scene
        near_tower = scene.toward_person(scene.hand_rest, -scene.rig.scale * _REACH)
        self._queue(self._move(near_tower), self._wait(seconds))

    def knock_over(self) -> None:
        """Pull the bottom block out, so that the rest fall."""
        self._queue(self._pull_bottom_block())

    def empty_supply(self) -> None:
        """Move the first block of each of the robot's supplies away, so that a grasp misses it."""
        for kind in self._scene.rig.blocks:
            blocks = [block for block in self._scene.robot_blocks if block.name == kind.name]
            if blocks:
                first, last = kind.supply[0], kind.supply[-1]
                along = math.degrees(math.atan2(last.y - first.y, last.x - first.x))
                beyond = replace(last, yaw=along).shifted(_MISLAID_DISTANCE)
                self._world.carry(blocks[0].id, beyond)

    def _queue(self, *tasks: _Task) -> None:
        """Do these tasks, and then take the hand away."""
        self._tasks.extend([*tasks, self._move(self._scene.hand_rest)])

    def _take(self, name: str) -> SceneBlock:
        name = self._scene.rig.block(name).name
        for block in self._unused:
            if block.name == name:
                self._unused.remove(block)
                return block
        raise InputError(f"the simulated person has no {name!r} block left")

    def _stack(self, pile: list[SceneBlock]) -> _Task:
        tower = [block.name for block in standing_blocks(self._scene, self._world)]
        offset = self._scene.rig.scale * _MAX_OFFSET
        top = random_pose_near(self._scene.rig.top_of(tower), offset, _MAX_YAW, self._rng)
        height = sum(block.height + _DROP_HEIGHT for block in pile)
        grip, goal = pile[0].start.raised(height), top.raised(height)
        above_goal = goal.raised(_APPROACH_HEIGHT)
        lifted = grip.at_height(max(above_goal.z, grip.z + _LIFT_HEIGHT))

        def carry_pile() -> None:
            underside = self.hand.raised(_DROP_HEIGHT - height)
            for block in pile:
                self._world.carry(block.id, underside)
                underside = underside.raised(block.height + _DROP_HEIGHT)

        yield from self._move(grip)
        for waypoint in (lifted, above_goal, goal):
            yield from self._move(waypoint, carry_pile)
        yield from self._wait(_LET_GO_DURATION)
        yield from self._move(self._scene.toward_person(self.hand, _RETREAT).raised(0.02))

    def _pull_bottom_block(self) -> _Task:
        tower = standing_blocks(self._scene, self._world)
        if not tower:
            return
        bottom = tower[0]
        height = self._scene.rig.block(bottom.name).height
        grip = bottom.pose.raised(height + _DROP_HEIGHT)

        def carry_block() -> None:
            self._world.carry(bottom.id, self.hand.raised(-height))

        yield from self._move(grip)
        yield from self._move(self._scene.toward_person(grip, _RETREAT), carry_block)

    def _move(self, goal: Pose, on_step: Callable[[], None] = lambda: None) -> _Task:
        start, began = self.hand, self._world.time
        seconds = _MIN_MOVE_DURATION + math.dist(start.position, goal.position) / _HAND_SPEED
        phase = 0.0
        while phase < 1:
            phase = min(1.0, (self._world.time - began) / seconds)
            eased = phase * phase * (3 - 2 * phase)
            self._set_hand(_between(start, goal, eased))
            on_step()
            yield

    def _wait(self, seconds: float) -> _Task:
        until = self._world.time + seconds
        while self._world.time < until:
            yield

    def _set_hand(self, pose: Pose) -> None:
        self.hand = pose
        self._world.move_hand(pose)


def _between(start: Pose, end: Pose, fraction: float) -> Pose:
    pairs = zip((*start.position, start.yaw), (*end.position, end.yaw), strict=True)
    return Pose(*(first + fraction * (last - first) for first, last in pairs))
