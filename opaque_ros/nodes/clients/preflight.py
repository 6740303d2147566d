"""The checks before a session. Each returns what it found, or raises an `OpaqueError` that ends with the remedy."""

import importlib.util
import multiprocessing
import os
import statistics
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from sensor_msgs.msg import CompressedImage, Image, JointState

from opaque_ros.arm.interface import ArmError, Joints
from opaque_ros.arm.job import Job
from opaque_ros.arm.route import plan_route
from opaque_ros.arm.stacking import check_reach, every_job
from opaque_ros.arm.trajectory import Floats
from opaque_ros.errors import OpaqueError
from opaque_ros.games import TowerGame
from opaque_ros.nodes.clients.remote import Remote
from opaque_ros.nodes.clients.watching import DISCOVERY, ArmWatch, Heard, listen
from opaque_ros.nodes.hardware.planners import make_planner
from opaque_ros.nodes.hardware.topics import TopicHardware
from opaque_ros.nodes.shell.conversions import seconds
from opaque_ros.perception.calibration import Calibration, load_calibration
from opaque_ros.perception.frames import decode_compressed, decode_image, save_picture
from opaque_ros.perception.learning import warnings_about
from opaque_ros.perception.sight import View
from opaque_ros.perception.watcher import TowerWatcher
from opaque_ros.rig import Rig
from opaque_ros.rig.fit import check_blocks, check_seen, check_supply

_LISTENING = 2.5
_MIN_FRAME_RATE = 5.0
_MIN_STATE_RATE = 20.0
_MAX_AGE = 0.5


@dataclass(frozen=True)
class Finding:
    item: str
    passed: bool
    detail: str


@dataclass(frozen=True)
class Feed:
    """How the perception node will subscribe to the camera."""

    image: str
    compressed: bool
    reliable: bool

    @property
    def topic(self) -> str:
        return f"{self.image}/compressed" if self.compressed else self.image


class Preflight:
    """`games` are the towers to be played, by their table's file. Nothing here moves the arm."""

    def __init__(self, remote: Remote, rig: Rig, games: dict[Path, TowerGame], planner: str, feed: Feed) -> None:
        self._remote, self._rig, self._games, self._planner, self._feed = remote, rig, games, planner, feed
        self._joints: Joints | None = None

    def findings(self) -> Iterator[Finding]:
        checks: dict[str, Callable[[], str]] = {
            "policy": self._policy,
            "blocks": self._blocks,
            "colours": self._colours,
            "frames": self._fresh_frames,
            "view": self._view,
            "joint states": self._joint_states,
            "controllers": self._controllers,
            "clocks": self._clocks,
            "reach": self._reach,
        }
        for item, check in checks.items():
            try:
                yield Finding(item, True, check())
            except OpaqueError as error:
                yield Finding(item, False, str(error))

    def save_frame(self, path: Path) -> bool:
        """Write the camera's latest picture, and say whether there was one."""
        if self._frames:
            save_picture(self._decode(self._frames[-1].message), path)
        return bool(self._frames)

    def _decode(self, image: Any) -> Any:
        if self._feed.compressed:
            return decode_compressed(image.data)
        return decode_image(image.data, image.encoding, image.width, image.height, image.step)

    def _policy(self) -> str:
        for path, game in self._games.items():
            try:
                check_blocks(game, path, self._rig)
            except OpaqueError as error:
                raise OpaqueError(f"{error}. Solve the game with this rig's blocks, or change the rig") from None
        return f"the rig has the blocks of {', '.join(path.name for path in self._games)}"

    def _blocks(self) -> str:
        for path, game in self._games.items():
            try:
                check_supply(game, path, self._rig)
            except OpaqueError as error:
                raise OpaqueError(f"{error}. Add places to its `supply`, and teach them") from None
        return "lay out " + ", ".join(f"{len(block.supply)} {block.name}" for block in self._rig.blocks)

    def _colours(self) -> str:
        calibration = self._calibration
        for path, game in self._games.items():
            try:
                check_seen(game, path, calibration.names, self._rig.calibration)
            except OpaqueError as error:
                raise OpaqueError(f"{error}. Calibrate again, with every block") from None
        if warnings := warnings_about(calibration):
            raise OpaqueError(" ".join(warnings))
        return f"{', '.join(calibration.names)} can be told apart"

    def _fresh_frames(self) -> str:
        frames, topic = self._frames, self._remote.node.resolve_topic_name(self._feed.topic)
        if not frames:
            raise OpaqueError(f"none come on {topic}. Start the camera's driver, or name its topic with --image")
        rate = _rate(frames)
        if rate < _MIN_FRAME_RATE or _longest_gap(frames) > self._rig.limits.camera_silence:
            raise OpaqueError(
                f"{rate:.1f} a second come on {topic}, with gaps of {_longest_gap(frames):.1f} s: too few to see a "
                "hand in time. Lower the resolution, or use --reliable or --compressed, and launch with the same"
            )
        return f"{rate:.0f} a second on {topic}"

    def _view(self) -> str:
        if self._calibration.person_zone is None:
            raise OpaqueError("no person zone is set, so a hand could not stop the arm. Calibrate with --person-zone")
        if not self._frames:
            raise OpaqueError("there are no frames to read. Put the frames right first")
        watcher = TowerWatcher(self._calibration)
        for frame in self._frames:
            sight = watcher.see(self._decode(frame.message), seconds(frame.message.header.stamp) or frame.received)
        if sight.person_near:
            raise OpaqueError("something is in the person zone, and would keep the arm from moving. Clear it")
        if sight.view is not View.CLEAR:
            raise OpaqueError(f"{sight.reason} Put that right, or calibrate again")
        return f"the camera sees {', '.join(sight.blocks) or 'no block'} at the tower's place"

    def _joint_states(self) -> str:
        arm = self._rig.arm
        try:
            self._joints = ArmWatch(self._remote, arm).sample()[-1]
        except ArmError as error:
            raise OpaqueError(f"{error}. Start the arm's driver, or correct the names in the arm file") from None
        if (rate := _rate(self._states)) < _MIN_STATE_RATE:
            raise OpaqueError(f"only {rate:.0f} come a second, too few to brake on. Publish at 30 Hz or more")
        return f"{rate:.0f} a second; the fingers are {1000 * arm.gripper.width(self._joints.finger):.0f} mm apart"

    def _controllers(self) -> str:
        remote, names = self._remote, self._rig.arm.controllers
        hardware = TopicHardware(remote.node, self._rig.arm)
        if self._planner == "moveit":
            if importlib.util.find_spec("control_msgs") is None:
                raise OpaqueError("control_msgs is not installed. Install this package's dependencies with rosdep")
            from control_msgs.msg import JointTrajectoryControllerState

            from opaque_ros.nodes.hardware.goals import ActionHardware

            hardware = ActionHardware(remote.node, self._rig.arm)
        if not remote.within(DISCOVERY, lambda: not hardware.absence()):
            raise OpaqueError(f"{hardware.absence()}. Start it, or correct `controllers` in the arm file")
        if self._planner != "moveit":
            return f"{names.arm} listens"
        # An inactive controller serves its action all the same, but reports no state.
        if not listen(remote, JointTrajectoryControllerState, names.state, 0.0):
            raise OpaqueError(f"{names.arm} is not active. Run `ros2 control set_controller_state {names.arm} active`")
        return f"{names.arm} is active, and {names.gripper} is served"

    def _clocks(self) -> str:
        ages = {}
        for source, heard in (("camera", self._frames), ("arm", self._states)):
            stamps = {seconds(each.message.header.stamp) for each in heard}
            if not heard:
                raise OpaqueError(f"nothing comes from the {source}, so its clock cannot be read. Start its driver")
            if stamps == {0.0}:  # The nodes time unstamped messages by their arrival.
                continue
            if len(stamps) == 1 < len(heard):
                raise OpaqueError(f"the {source}'s stamps do not advance. Start its driver without use_sim_time")
            age = ages[source] = statistics.median(each.age for each in heard)
            if abs(age) > _MAX_AGE:
                raise OpaqueError(
                    f"the {source}'s stamps are {abs(age):.1f} s {'behind' if age > 0 else 'ahead of'} this machine. "
                    "Synchronise the hosts with chrony; if they agree, its messages are arriving late"
                )
        return (
            "; ".join(f"the {name}'s stamps are {1000 * abs(age):.0f} ms off" for name, age in ages.items()) or "unused"
        )

    def _reach(self) -> str:
        rounds = max(game.steps for game in self._games.values())
        angles = self._joints.positions if self._joints else None
        # In a process of its own, which ends without tearing MoveIt down.
        with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as process:
            try:
                return process.submit(_plan_everything, self._rig, self._planner, rounds, angles).result()
            except BrokenExecutor:
                raise OpaqueError("the planner crashed. Run the arm node to see its log") from None

    @cached_property
    def _calibration(self) -> Calibration:
        try:
            return load_calibration(self._rig.calibration)
        except OpaqueError as error:
            raise OpaqueError(f"{error}. Make it with `opaque calibrate`") from None

    @cached_property
    def _frames(self) -> list[Heard]:
        kind = CompressedImage if self._feed.compressed else Image
        return listen(self._remote, kind, self._feed.topic, _LISTENING, self._feed.reliable)

    @cached_property
    def _states(self) -> list[Heard]:
        return listen(self._remote, JointState, self._rig.arm.controllers.joint_states, 1.0)


def _plan_everything(rig: Rig, name: str, rounds: int, angles: Floats | None) -> str:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # MoveIt's log would bury the findings.
    planner, jobs = make_planner(rig, name), list(every_job(rig, rounds))
    try:
        check_reach(planner.plan, rig, jobs)
    except OpaqueError as error:
        raise OpaqueError(f"{error}. Teach that place again, or correct the obstacles") from None
    found = f"{len(jobs)} jobs plan, for every supply block and tower height"
    if angles is None or not jobs:
        return found
    tool = planner.kinematics.tool_pose(planner.settled(angles))
    try:
        planner.plan(plan_route(rig, Job(jobs[0].block, (), ()), tool, holding=False).fetch, angles)
    except ArmError as error:
        raise OpaqueError(f"from where it is now, {error}. Guide it to {rig.home}") from None
    return f"{found}, and the arm can start from where it is"


def _rate(heard: list[Heard]) -> float:
    return (len(heard) - 1) / (heard[-1].received - heard[0].received) if len(heard) > 1 else 0.0


def _longest_gap(heard: list[Heard]) -> float:
    """Including the silence after the last frame."""
    return float(np.diff([*(each.received for each in heard), heard[0].received + _LISTENING]).max())
