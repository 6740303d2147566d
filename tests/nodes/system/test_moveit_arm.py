"""The MoveIt arm in the running system, on the simulator's controllers and on real ones."""

import os
import signal

import pytest
from action_msgs.msg import GoalStatus, GoalStatusArray
from rclpy.qos import qos_profile_action_status_default

from opaque_ros.nodes.common.messages import SimulatedFault
from opaque_ros.nodes.common.realtime import realtime_priority_allowed
from opaque_ros.trial.events import Cause
from tests.support.controllers import KINDS, set_active
from tests.support.live_rig import live_rig, policies
from tests.support.patient_rig import needs

pytestmark = needs("moveit", "control_msgs")


@pytest.fixture(scope="module", params=KINDS)
def running(tmp_path_factory, rig, request):
    with live_rig(
        tmp_path_factory.mktemp("goals"), 1.0, {"controllers": request.param}, {"planner": "moveit"}
    ) as live:
        live.client.check, live.goals, live.kind = lambda: None, [], request.param
        live.client.node.create_subscription(
            GoalStatusArray,
            f"{rig.arm.controllers.action}/_action/status",
            lambda message: setattr(live, "goals", [goal.status for goal in message.status_list]),
            qos_profile_action_status_default,
        )
        yield live


@pytest.fixture
def moving(live):
    live.set_arm_moving()
    return live


def assert_halted(live):
    live.assert_still()
    assert GoalStatus.STATUS_EXECUTING not in live.goals
    assert live.client.score.gains == ()


def test_real_controllers_and_the_simulator_under_them_run_first_where_they_may(live):
    real = live.kind == "ros2_control"
    for role in {"simulator", "controller_manager"} & set(live.processes.running):
        assert (os.SCHED_OTHER not in policies(live.processes.running[role].pid)) == (
            real and realtime_priority_allowed()
        )


def test_stop_brakes_without_a_cancel_and_the_round_goes_on(moving):
    assert moving.client.trigger("stop")[0]
    assert moving.paused() is Cause.STOPPED
    assert_halted(moving)
    assert moving.stops[0].stamp
    moving.assert_one_round_follows()


def test_a_returning_hand_ends_the_goal(moving):
    moving.cause(SimulatedFault.REACH_IN)
    assert moving.paused() is Cause.HAND
    assert_halted(moving)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill -9"])
def test_the_goal_does_not_outlive_the_arm_node(moving, number):
    assert moving.send_signal("arm", number) == (0 if number is signal.SIGINT else -number)
    assert moving.paused_by_watchdog() is Cause.NODE
    assert_halted(moving)
    moving.processes.start("arm")


def test_a_frozen_arm_node_is_braked_and_then_finishes_its_job(moving):
    moving.send_signal("arm", signal.SIGSTOP)
    moving.await_brake()
    assert_halted(moving)
    moving.send_signal("arm", signal.SIGCONT)
    assert moving.finish_round().standing == ("blue", "red")


def test_an_inactive_controller_pauses_and_refuses_resume_until_it_is_back(moving):
    set_active(moving.client, moving.kind, "arm", False)
    assert moving.paused_by_watchdog() is Cause.CONTROLLER
    assert "panda_arm_controller is not active" in moving.refusal("set_controller_state")
    set_active(moving.client, moving.kind, "gripper", False)
    set_active(moving.client, moving.kind, "arm", True)
    gripper = "panda_gripper" if moving.kind == "simulated" else "panda_hand_controller"
    assert f"{gripper} is not active" in moving.refusal(gripper)
    set_active(moving.client, moving.kind, "gripper", True)
    moving.assert_one_round_follows()
