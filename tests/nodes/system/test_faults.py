"""Each fault leaves the arm still, its cause on the screen and the score unchanged."""

import signal

import pytest
from std_msgs.msg import String

from opaque_ros.arm.job import Job
from opaque_ros.errors import InputError
from opaque_ros.nodes.common import messages
from opaque_ros.nodes.common.messages import SimulatedFault
from opaque_ros.trial.events import Cause

pytestmark = pytest.mark.system


def test_a_hand_that_comes_back_stops_the_arm(live):
    live.set_arm_moving()
    live.inject(SimulatedFault.REACH_IN)
    assert live.pause_cause() is Cause.HAND
    live.assert_still()
    live.assert_round_completes_after_resume()


def test_a_missed_grasp_pauses(live):
    live.inject(SimulatedFault.EMPTY_SUPPLY)
    live.set_arm_moving()
    assert live.pause_cause() is Cause.GRASP
    live.assert_still()
    assert live.client.score.gains == ()


def test_two_blocks_at_once_pause(live):
    live.client.request(messages.PersonStacks, ("red", "green"))
    assert live.pause_cause() is Cause.TWO_BLOCKS
    assert live.client.trial.placed == ""


def test_a_fallen_tower_pauses(live):
    live.set_arm_moving()
    live.finish_round()
    live.inject(SimulatedFault.KNOCK_OVER)
    assert live.pause_cause() is Cause.FALLEN
    assert live.client.score.gains == (-4,)


def test_a_silent_camera_stops_the_arm_and_refuses_resume(live):
    live.set_arm_moving()
    live.inject(SimulatedFault.CAMERA_OFF)
    assert live.watchdog_pause_cause(camera=False) is Cause.CAMERA
    live.assert_still()
    assert "not ready" in live.resume_refusal("no pictures")
    live.inject(SimulatedFault.CAMERA_ON)
    live.assert_round_completes_after_resume()


def test_a_dead_scoring_node_pauses_the_trial_until_it_is_back(live):
    live.end_node("scoring")
    assert live.watchdog_pause_cause() is Cause.NODE
    assert "scoring" in live.client.trial.pause.detail
    live.processes.start("scoring")
    live.resume()


@pytest.mark.parametrize(
    ("ending", "exit_code"), [(signal.SIGINT, 0), (signal.SIGKILL, -9)], ids=["ctrl-c", "kill -9"]
)
def test_a_dead_arm_node_is_braked_and_the_round_goes_on_after_a_restart(live, ending, exit_code):
    live.set_arm_moving()
    with live.in_mid_motion():
        assert live.end_node("arm", ending) == exit_code
        live.wait_for_brake()
    live.assert_stopped_smoothly()
    assert live.watchdog_pause_cause() is Cause.NODE
    assert "arm" in live.client.trial.pause.detail
    live.processes.start("arm")
    live.assert_round_completes_after_resume()


def test_the_arm_stops_by_itself_when_the_trial_node_dies(live):
    live.set_arm_moving()
    with live.in_mid_motion():
        live.end_node("trial")
        live.wait_for_brake()
    live.advance_watchdogs_until(
        "the page saying so", lambda: "trial node" in live.screen()["fault"]
    )
    live.processes.start("trial")
    assert live.pause_cause() is Cause.RESTARTED
    live.assert_stopped_smoothly()
    live.assert_round_completes_after_resume()


def test_a_command_for_another_run_or_a_malformed_one_moves_nothing(live):
    publish_command = live.client.node.publisher(messages.ARM_COMMAND)
    raw = live.client.node.create_publisher(String, messages.ARM_COMMAND.name, 1)
    live.client.wait("the arm to listen", raw.get_subscription_count)
    live.wait_simulated(1.0)
    live.start_recording()
    publish_command(messages.ArmCommand("an earlier run", "test", 999, Job("red", (), ())))
    raw.publish(String(data='{"run": '))
    assert live.assert_still().travel < 1e-3
    assert live.processes.running["arm"].poll() is None


def test_a_truncated_table_is_refused_by_the_trial_node(live, tables, tmp_path):
    (tmp_path / "cut.json").write_text(tables["opaque"].to_json()[:700])
    with pytest.raises(InputError, match=r"cut\.json"):
        live.client.request(messages.StartGame, str(tmp_path / "cut.json"), "capable")
