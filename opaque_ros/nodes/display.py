"""The display node: gathers what a participant may see, and serves it as a web page."""

import sys
from dataclasses import replace
from typing import Any

from rclpy.qos import qos_profile_sensor_data
from rclpy.subscription import Subscription
from sensor_msgs.msg import CompressedImage

from opaque_ros.io.records import from_plain
from opaque_ros.nodes.common import messages
from opaque_ros.nodes.common.node import RigNode, run_node
from opaque_ros.nodes.common.watchdog import WATCHDOG_PERIOD, HeartbeatMonitor
from opaque_ros.perception.sight import Sight, View
from opaque_ros.study.pages.page import Page
from opaque_ros.trial.public import PublicState
from opaque_ros.web.screen import Controls, Screen

_TRIAL_TIMEOUT = 1.5  # s
_ARM_VIEW_CHECK_PERIOD = 0.25  # s
_NORMAL_VIEWS = (View.CLEAR, View.MOVING, View.BLOCKED)


class DisplayNode(RigNode):
    def __init__(self) -> None:
        # Imported here so that `run_node` can name a missing extra.
        from opaque_ros.web.display import Display
        from opaque_ros.web.server import LOOPBACK

        super().__init__("display")
        host = self.parameter(
            "host", LOOPBACK, "The address to serve on. Anyone who can reach it sees the camera."
        )
        port = self.parameter("port", 8080, "The port to serve on; 0 takes a free one.")
        controls_name = self.parameter("controls", "none", "none, pick, guess or tap")
        controls = from_plain(Controls, controls_name, "controls")

        self._display = Display(
            host,
            port,
            self.publisher(messages.PRESS),
            self.publisher(messages.SHEET),
            self.publisher(messages.MOVE),
        )
        self._display.screen = Screen(controls=controls)
        self._score = messages.Score(0, (), 0.0)
        self._trial: PublicState | None = None
        self._arm_view: Subscription | None = None
        self._heartbeats = HeartbeatMonitor(
            self, ["trial"], _TRIAL_TIMEOUT, clock=self.watchdog_clock
        )

        self.subscribe(messages.TRIAL_STATE, self._on_trial_state)
        self.subscribe(messages.SCORE, self._on_score)
        self.subscribe(messages.PAGE, self._on_page)
        if controls is not Controls.NONE:
            self.subscribe(messages.VISIT, lambda visit: self._show(visit=visit))
        self.subscribe(messages.SIGHT, self._on_sight)
        self.create_subscription(
            CompressedImage, messages.PREVIEW, self._on_preview, qos_profile_sensor_data
        )
        self.create_steady_timer(WATCHDOG_PERIOD, self._show_trial)
        self.create_steady_timer(_ARM_VIEW_CHECK_PERIOD, self._update_arm_view)
        url = self._display.server.url
        self.publisher(messages.ADDRESS)(messages.Address(url))
        self.get_logger().info(f"The display is at {url}")

    def close(self) -> None:
        self._display.server.close()

    def _on_trial_state(self, trial: PublicState) -> None:
        self._trial = trial
        self._show_trial()

    def _on_score(self, score: messages.Score) -> None:
        self._score = score
        self._show_trial()

    def _on_page(self, page: Page) -> None:
        self._show(page=page)
        self._show_trial()

    def _on_sight(self, sight: Sight) -> None:
        # In a plane the arm is often in the picture, and no tower is read.
        is_normal = sight.view in _NORMAL_VIEWS or (self._trial and self._trial.plane)
        self._show(camera_note="" if is_normal else sight.reason)

    def _on_preview(self, image: CompressedImage) -> None:
        self._display.picture = bytes(image.data)

    def _on_arm_view(self, image: CompressedImage) -> None:
        self._display.arm_picture = bytes(image.data)

    def _show(self, **changes: Any) -> None:
        self._display.screen = replace(self._display.screen, **changes)

    def _show_trial(self) -> None:
        trial = self._trial
        trial_lost = self._heartbeats.why_lost()
        if trial is None or self._awaits_study_page():
            return
        is_scored = self._score.game_number == trial.game_number
        gains = self._score.gains[: len(trial.rounds)] if is_scored else ()
        self._show(trial=trial, gains=gains, fault=trial_lost if trial.game_number else "")

    def _awaits_study_page(self) -> bool:
        """A study's first page brings its language, and nothing can be shown before that."""
        if self._display.screen.page is not None:
            return False
        return bool(self.count_publishers(self.resolve_topic_name(messages.PAGE.name)))

    def _update_arm_view(self) -> None:
        """Subscribe only while a browser wants the view, since a subscriber makes it be drawn."""
        self._show(arm_view=bool(self.count_publishers(messages.ARM_VIEW)))
        wanted = self._display.arm_is_watched
        if wanted and not self._arm_view:
            self._arm_view = self.create_subscription(
                CompressedImage, messages.ARM_VIEW, self._on_arm_view, qos_profile_sensor_data
            )
        elif self._arm_view and not wanted:
            self.destroy_subscription(self._arm_view)
            self._arm_view = None
            self._display.arm_picture = b""


def main() -> int:
    return run_node(DisplayNode)


if __name__ == "__main__":
    sys.exit(main())
