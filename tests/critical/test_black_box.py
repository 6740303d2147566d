import pytest

from opaque_ros.errors import InputError
from tests.critical.thermostat import Thermostat


def test_a_policy_with_only_probabilities_is_briefed():
    briefing = Thermostat().briefing()
    hottest, coldest = briefing.critical
    assert (hottest.key, hottest.action, coldest.key, coldest.action) == ("40", "cool", "1", "heat")
    assert [option.probability for option in coldest.options] == [0.975, 0.025]
    assert [state.key for state in briefing.rollout] == ["18", "19"]
    assert len(briefing.random) == 2


def test_only_the_states_shown_are_drawn():
    policy = Thermostat()
    policy.briefing()
    assert len(policy.drawn) <= 6


def test_a_state_met_twice_counts_once():
    with_repeats = [*range(1, 41), *[40] * 50]
    assert Thermostat().briefing(states=with_repeats) == Thermostat().briefing()


def test_an_empty_list_of_states_is_refused():
    with pytest.raises(InputError, match="no states"):
        Thermostat().briefing(states=[])
