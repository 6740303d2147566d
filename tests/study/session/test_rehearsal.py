import pytest

from opaque_ros.study.session.rehearsal import KNOWING_KINDS, rehearse
from opaque_ros.study.session.study import Study
from opaque_ros.trial.events import RobotMoved
from tests.support.protocols import custom_plan


@pytest.mark.parametrize("game", ["tower", "plane"])
def test_whatever_a_bench_can_play_is_rehearsed_through_the_trial(log, tmp_path, game):
    plan = custom_plan(
        tmp_path,
        tasks={"task": {"game": game}},
        policies={"best": {"kind": "opaque", "require": "any"}, "wild": {"kind": "random"}},
    )
    rehearse(log, plan, 1, KNOWING_KINDS, seed=0)
    (participant,) = Study(log).roster.participants.values()
    rounds = sum(len(result.moves) for _, _, result in participant.plays())
    assert participant.step is None
    assert 0 < rounds <= sum(isinstance(stored.event, RobotMoved) for stored in log.read())
