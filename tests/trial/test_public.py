"""What a participant may see of the trial's state."""

import json

from hypothesis import given
from hypothesis import strategies as st

from opaque_ros.io.records import to_plain
from opaque_ros.trial.public import public_state
from tests.support.played_trial import PlayedTrial

BLOCKS = st.sampled_from(["red", "green", "blue", "yellow"])


def test_the_robots_type_is_published_only_after_the_guess(tables):
    trial = PlayedTrial(tables["opaque"], ask_guess=True)
    trial.play("red", "red", "red")
    assert public_state(trial.state).explanation is None
    trial.guess("confused")
    answer = public_state(trial.state).explanation
    assert (answer.robot_type, answer.guess, answer.algorithm) == ("capable", "confused", "opaque")


@given(person=st.tuples(BLOCKS, BLOCKS, BLOCKS))
def test_the_public_state_is_the_same_for_robots_that_stack_the_same(tables, person):
    def shown(algorithm, robot_type):
        trial, states = PlayedTrial(tables[algorithm], robot_type), []
        for block in person:
            states.append(public_state(trial.state))
            trial.play(block)
        return json.dumps(to_plain([*states, public_state(trial.state)]))

    assert shown("opaque", "capable") == shown("opaque", "confused")
    assert shown("opaque", "capable") == shown("transparent", "confused")
