"""The list of checks, and the samples of the camera and the arm that they share."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

from sensor_msgs.msg import JointState

from opaque_ros.arm.person_zone import PersonZone
from opaque_ros.arm.trajectory import Floats
from opaque_ros.errors import OpaqueError
from opaque_ros.games import Game, TowerGame
from opaque_ros.nodes.clients.preflight import arm_checks, camera_checks
from opaque_ros.nodes.clients.preflight.findings import (
    CheckWarning,
    Finding,
    run_check,
    with_remedy,
)
from opaque_ros.nodes.clients.rig_client import RigClient
from opaque_ros.nodes.clients.sampling import JointSampler, TopicSample, sample_topic
from opaque_ros.nodes.common.images import CameraTopic
from opaque_ros.nodes.common.polling import best_effort
from opaque_ros.nodes.common.realtime import realtime_priority_allowed
from opaque_ros.perception.calibration.file import load_calibration
from opaque_ros.perception.calibration.model import Calibration
from opaque_ros.perception.camera.encodings import read_image
from opaque_ros.perception.camera.image_files import save_image
from opaque_ros.rig.checks import check_blocks, check_supply, check_supported
from opaque_ros.rig.rig_file import Rig

_QUEUE_DEPTH = 10
"""Joint states that are split over several messages come in bursts."""


class Preflight:
    """Checks a rig for these `games`, which are keyed by their policy table's file."""

    def __init__(
        self,
        client: RigClient,
        rig: Rig,
        games: dict[Path, Game],
        planner: str,
        camera: CameraTopic,
    ) -> None:
        self._client = client
        self._rig = rig
        self._games = {path: game for path, game in games.items() if isinstance(game, TowerGame)}
        self._needs_plane = len(self._games) < len(games)
        self._planner = planner
        self._camera = camera
        self._arm_angles: Floats | None = None

    def findings(self) -> Iterator[Finding]:
        """Run each check in turn."""
        client, rig = self._client, self._rig
        rounds = max((game.steps for game in self._games.values()), default=0)
        checks: dict[str, Callable[[], str]] = {
            "policy": self._check_policy,
            "blocks": self._check_supplies,
            "places": self._check_places,
            "colours": lambda: camera_checks.check_colours(self._calibration, rig, self._games),
            "frames": self._check_frames,
            "view": lambda: camera_checks.check_view(self._calibration, self._frames),
            "joint states": self._check_joint_states,
            "controllers": lambda: arm_checks.check_controllers(client, rig, self._planner),
            "limits": lambda: arm_checks.check_limits(rig.arm),
            "priority": lambda: arm_checks.check_latency(client, rig, realtime_priority_allowed()),
            "clocks": self._check_clocks,
            "reach": lambda: arm_checks.check_plans(rig, self._planner, rounds, self._arm_angles),
            "plane": self._check_plane,
        }
        if not self._games:
            for item in ("policy", "blocks", "colours", "reach"):
                del checks[item]
        for item, check in checks.items():
            yield run_check(item, check)

    def save_frame(self, path: Path) -> bool:
        """Write the camera's latest frame, and return whether there was one."""
        if self._frames:
            save_image(read_image(self._frames[-1].message), path)
        return bool(self._frames)

    @cached_property
    def _calibration(self) -> Calibration:
        with with_remedy("Make it with `opaque calibrate`"):
            return load_calibration(self._rig.calibration)

    @cached_property
    def _frames(self) -> list[TopicSample]:
        camera, seconds = self._camera, camera_checks.SAMPLING_TIME
        return sample_topic(self._client, camera.message_type, camera.name, camera.qos, seconds)

    @cached_property
    def _joint_states(self) -> list[TopicSample]:
        topic, seconds = self._rig.arm.controllers.joint_states, arm_checks.SAMPLING_TIME
        samples = sample_topic(self._client, JointState, topic, best_effort(_QUEUE_DEPTH), seconds)
        return arm_checks.of_slowest_joint(samples, self._rig.arm)

    def _check_policy(self) -> str:
        with with_remedy("Solve the game with this rig's blocks, or change the rig"):
            for path, game in self._games.items():
                check_blocks(game, path, self._rig)
        return f"the rig has the blocks of {', '.join(path.name for path in self._games)}"

    def _check_supplies(self) -> str:
        with with_remedy("Add places to its `supply`, and teach them"):
            for path, game in self._games.items():
                check_supply(game, path, self._rig)
        counts = [f"{len(block.supply)} {block.name}" for block in self._rig.blocks]
        return f"lay out {', '.join(counts)}"

    def _check_places(self) -> str:
        check_supported(self._rig)
        return "the tower and every supply stand on something"

    def _check_plane(self) -> str:
        try:
            zone = PersonZone.of(self._calibration)
            if zone is None:
                raise OpaqueError("no person zone guards it. Calibrate with --person-zone")
            return arm_checks.check_plane_plans(self._rig, self._planner, zone)
        except OpaqueError as error:
            if self._needs_plane:
                raise
            raise CheckWarning(f"only towers can be played: {error}") from None

    def _check_frames(self) -> str:
        node = self._client.node
        if not self._frames:
            raise camera_checks.no_frames_error(node, self._camera)
        read_image(self._frames[-1].message)  # It raises for an encoding that cannot be read.
        topic = node.resolve_topic_name(self._camera.name)
        return camera_checks.check_frame_rate(self._frames, topic, self._rig.limits)

    def _check_joint_states(self) -> str:
        sampler = JointSampler(self._client, self._rig.arm)
        with with_remedy("Start the arm's driver, or correct the names in the arm file"):
            reading = sampler.sample()[-1]
        self._arm_angles = reading.positions
        rate = arm_checks.check_joint_state_rate(self._joint_states)
        if warning := sampler.relay_warning():
            raise CheckWarning(warning)
        if math.isnan(reading.finger):
            raise CheckWarning(
                f"{rate}, but the fingers' do not come. That is right for a gripper that reports "
                "only while it moves; for any other, correct `finger_states` in the arm file"
            )
        width = self._rig.arm.gripper.width(reading.finger)
        return f"{rate}; the fingers are {1000 * width:.0f} mm apart"

    def _check_clocks(self) -> str:
        try:
            camera = camera_checks.check_timestamps(self._frames, self._rig.limits)
        except CheckWarning:
            arm_checks.check_timestamps(self._joint_states)  # A failure outranks a warning.
            raise
        return f"{camera}; {arm_checks.check_timestamps(self._joint_states)}"
